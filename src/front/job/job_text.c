#include "front/job/job_text.h"

#include "base/limits.h"
#include "front/run.h"
#include "shuffle/comm.h"

#include <errno.h>

enum { READ_BYTES = 64 << 10 };

static bool cannot_read(Context *ctx, const char *label) {
    return fail(ctx, STATUS_FAILED, "cannot read the job '%s': %s", label, strerror(errno));
}

// Stops just past the limit, which the parser then reports, so an endless stream is refused too.
static bool read_stream(Context *ctx, FILE *stream, const char *label, Buffer *text) {
    for (size_t got = READ_BYTES; got == READ_BYTES && text->size <= LIMIT_SQL_BYTES;) {
        char *room = buffer_extend(ctx, text, READ_BYTES);
        if (!room)
            return false;
        got = fread(room, 1, READ_BYTES, stream);
        text->size -= READ_BYTES - got;
    }
    return !ferror(stream) || cannot_read(ctx, label);
}

static bool read_file(Context *ctx, const char *path, Buffer *text) {
    if (strcmp(path, "-") == 0)
        return read_stream(ctx, stdin, path, text);
    FILE *file = fopen(path, "rb");
    if (!file)
        return cannot_read(ctx, path);
    const bool ok = read_stream(ctx, file, path, text);
    (void)fclose(file);
    return ok;
}

static bool begins_with(Bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

bool job_text_load(Context *ctx, const relmr_job *job, Buffer *storage, Source *source) {
    if (!job->text == !job->file)
        return fail(ctx, STATUS_USAGE, "a job needs either its text or a file");
    if (job->text) {
        *source = (Source){"the query", bytes_of(job->text)};
    } else {
        if ((ctx->rank == 0 && !read_file(ctx, job->file, storage)) || !comm_broadcast(ctx, storage, 0))
            return false;
        *source = (Source){strcmp(job->file, "-") == 0 ? "standard input" : job->file, buffer_bytes(storage)};
    }
    if (begins_with(source->text, "\xFF\xFE") || begins_with(source->text, "\xFE\xFF"))
        return fail(ctx, STATUS_USAGE, "%s is in UTF-16; save it as UTF-8", source->label);
    if (begins_with(source->text, "\x89HDF"))
        return fail(ctx, STATUS_USAGE, "%s is an HDF5 file, not SQL; name a table with -t NAME=TABLE", source->label);
    // The lexer would skip it, but it would count as a column in errors.
    static const char mark[] = "\uFEFF";
    if (begins_with(source->text, mark) && source->text.size <= LIMIT_SQL_BYTES)
        source->text = (Bytes){source->text.data + strlen(mark), source->text.size - strlen(mark)};
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Definition *)a)->name, ((const Definition *)b)->name);
}

static const Definition *split_definitions(Arena *arena, const char *option, const char *form, const char *const *texts,
                                           size_t count, bool has_types) {
    Definition *definitions = ARENA_NEW(arena, Definition, count);
    if (!definitions)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(texts[i], '=');
        if (!equals || equals == texts[i]) {
            record_failure(arena->ctx, STATUS_USAGE, "%s takes %s, not '%s'", option, form, texts[i]);
            return NULL;
        }
        char *rest = arena_copy(arena, texts[i], (size_t)(equals - texts[i]));
        if (!rest)
            return NULL;
        definitions[i] = (Definition){.name = strsep(&rest, has_types ? ":" : ""), .value = equals + 1};
        definitions[i].type = rest;
    }
    qsort(definitions, count, sizeof *definitions, compare_names);
    for (size_t i = 1; i < count; i++) {
        if (compare_names(&definitions[i - 1], &definitions[i]) == 0) {
            record_failure(arena->ctx, STATUS_USAGE, "%s gives the name '%s' twice", option, definitions[i].name);
            return NULL;
        }
    }
    return definitions;
}

bool job_names_load(const relmr_job *job, const relmr_options *options, Catalog *catalog) {
    Arena *arena = catalog->arena;
    catalog->tables = split_definitions(arena, "-t", "NAME=TABLE", job->tables, job->table_count, false);
    catalog->table_count = (uint32_t)job->table_count;
    catalog->parameters = split_definitions(arena, "-D", "NAME=VALUE", job->parameters, job->parameter_count, true);
    catalog->parameter_count = (uint32_t)job->parameter_count;
    return catalog->tables && catalog->parameters && read_options(arena, options, &catalog->read);
}
