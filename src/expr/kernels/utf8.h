// Strings as characters. A character is one byte and the continuation bytes after it, so any bytes are valid text.
#pragma once

#include "expr/kernels/kernel.h"

enum { UTF8_LONGEST = 4 };

static inline bool utf8_continues(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static inline Bytes bytes_after(Bytes text, size_t offset) {
    return (Bytes){text.data + offset, text.size - offset};
}

static inline bool bytes_start_with(Bytes text, Bytes part) {
    return text.size >= part.size && memcmp(text.data, part.data, part.size) == 0;
}

// The offset of the first occurrence, or SIZE_MAX.
static inline size_t bytes_find(Bytes text, Bytes part) {
    const char *found = memmem(text.data, text.size, part.data, part.size);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}

// The first character; empty for empty text.
static inline Bytes utf8_first(Bytes text) {
    size_t size = text.size > 0;
    while (size < text.size && utf8_continues(text.data[size]))
        size++;
    return (Bytes){text.data, size};
}

size_t utf8_length(Bytes text);

// The bytes in the first `count` characters, of which there may be fewer.
size_t utf8_offset(Bytes text, int128 count);

// One character in the other case, written to `room`, or itself where it has none or is not valid UTF-8.
Bytes utf8_change_case(Workspace *workspace, Bytes character, bool upper, char room[UTF8_LONGEST]);
