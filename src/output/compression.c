#include "output/compression.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *name;
    int usual_level;
    int highest_level;
} METHODS[] = {[COMPRESS_GZIP] = {"gzip", USUAL_GZIP_LEVEL, 9}, [COMPRESS_ZSTD] = {"zstd", 3, 19}};

bool compression_parse(Context *ctx, const char *text, Compression *compression) {
    *compression = (Compression){0};
    if (!text)
        return true;
    const Bytes name = {text, strcspn(text, ":")};
    for (CompressionMethod method = COMPRESS_GZIP; method <= COMPRESS_ZSTD; method++) {
        if (!bytes_are_word(name, METHODS[method].name))
            continue;
        char *end = NULL;
        const long level = text[name.size] ? strtol(text + name.size + 1, &end, 10) : METHODS[method].usual_level;
        *compression = (Compression){method, (int)level};
        return (level >= 1 && level <= METHODS[method].highest_level &&
                (!end || (!*end && isdigit((unsigned char)text[name.size + 1])))) ||
               fail(ctx, STATUS_USAGE, "--compress %s takes a level from 1 to %d, not '%s'", METHODS[method].name,
                    METHODS[method].highest_level, text + name.size + 1);
    }
    return fail(ctx, STATUS_USAGE, "--compress takes gzip or zstd, or one with a level such as gzip:1, not '%s'", text);
}
