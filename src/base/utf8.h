// Strings as characters. A character is one byte and the continuation bytes after it, so any bytes are text, and
// valid UTF-8 is cut between its code points.
#pragma once

#include "base/bytes.h"

enum { UTF8_LONGEST = 4 };

// Refuses overlong forms and surrogates too, as Unicode does.
bool utf8_is_valid(Bytes text);

static inline bool utf8_continues(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

// The first character, which ends at the next boundary; empty for empty text.
static inline Bytes utf8_first(Bytes text) {
    size_t size = text.size > 0;
    while (size < text.size && utf8_continues(text.data[size]))
        size++;
    return (Bytes){text.data, size};
}

// The last boundary at or before `offset`, which may lie past the end: where to cut text to at most so many bytes.
static inline size_t utf8_boundary(Bytes text, size_t offset) {
    if (offset >= text.size)
        return text.size;
    while (offset && utf8_continues(text.data[offset]))
        offset--;
    return offset;
}

// The last character of text that is not empty.
static inline Bytes utf8_last(Bytes text) {
    return bytes_after(text, utf8_boundary(text, text.size - 1));
}

size_t utf8_length(Bytes text);

// The bytes in the first `count` characters, of which there may be fewer.
size_t utf8_offset(Bytes text, int128 count);

static inline char ascii_change_case(char byte, bool upper) {
    const bool changes = (unsigned char)(byte - (upper ? 'a' : 'A')) <= 'z' - 'a';
    return (char)(byte ^ (changes ? 'a' - 'A' : 0));
}

// utf8_change_case() for a character of several bytes.
Bytes utf8_change_wide_case(Bytes character, bool upper, char room[UTF8_LONGEST]);

// One character in the other case, written to `room`, or itself where it has none or is not valid UTF-8.
static inline Bytes utf8_change_case(Bytes character, bool upper, char room[UTF8_LONGEST]) {
    if (character.size > 1)
        return utf8_change_wide_case(character, upper, room);
    room[0] = ascii_change_case(character.data[0], upper);
    return (Bytes){room, 1};
}
