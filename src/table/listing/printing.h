// Text from files, for a terminal.
#pragma once

#include "base/memory.h"

// Names come from files, and must not be able to steer a terminal.
static inline bool print_text(Context *ctx, Buffer *text, const char *raw, int width) {
    const size_t start = text->size;
    if (!buffer_printf(ctx, text, "%-*s", width, raw))
        return false;
    for (size_t i = start; i < text->size; i++)
        if ((unsigned char)text->data[i] < ' ' || text->data[i] == '\x7F')
            text->data[i] = '?';
    return true;
}
