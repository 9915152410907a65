#include "front/parse/source.h"

#include "base/utf8.h"

#include <stdio.h>

enum { SHOWN_BEFORE = 70, SHOWN_AFTER = 40, PLACE_BYTES = 640 };

static bool ends_line(Bytes text, size_t at) {
    return text.data[at] == '\n' || (text.data[at] == '\r' && (at + 1 == text.size || text.data[at + 1] != '\n'));
}

void source_point(Context *ctx, const Source *source, size_t offset) {
    const char *text = source->text.data;
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < offset; i++) {
        if (ends_line(source->text, i)) {
            line++;
            line_start = i + 1;
        }
    }
    size_t line_end = offset;
    while (line_end < source->text.size && text[line_end] != '\n' && text[line_end] != '\r')
        line_end++;
    size_t from = offset - min_u64(offset - line_start, SHOWN_BEFORE);
    size_t to = min_u64(line_end, offset + SHOWN_AFTER);
    while (from < offset && utf8_continues(text[from]))
        from++;
    while (to > offset && to < line_end && utf8_continues(text[to]))
        to--;

    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1] = "";
    memcpy(shown, text + from, to - from);
    for (size_t i = 0; i < to - from; i++)
        if ((unsigned char)shown[i] < ' ')
            shown[i] = ' ';
    const char *cut = from > line_start ? "..." : "";
    const size_t used = strnlen(ctx->message, sizeof ctx->message - PLACE_BYTES);
    (void)snprintf(ctx->message + used, PLACE_BYTES, "\n  in %.256s, line %zu, column %zu:\n    %s%s%s\n    %*s^",
                   source->label, line, utf8_length((Bytes){text + line_start, offset - line_start}) + 1, cut, shown,
                   to < line_end ? "..." : "", (int)(strlen(cut) + utf8_length((Bytes){text + from, offset - from})),
                   "");
}
