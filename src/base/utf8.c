#include "base/utf8.h"

#include <utf8proc.h>

enum { SHARP_S = 0xdf };

static bool is_ascii(char byte) {
    return (unsigned char)byte < 0x80;
}

// The bytes of the first code point, or a negative number where it is not valid.
static utf8proc_ssize_t decode(Bytes text, utf8proc_int32_t *code) {
    return utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, code);
}

// Those at the start of the text, counted a word at a time while one is left.
static size_t ascii_bytes(Bytes text) {
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= text.size; at += sizeof(uint64_t)) {
        const uint64_t beyond = load_little_endian(text.data + at) & 0x8080808080808080U;
        if (beyond)
            return at + (size_t)__builtin_ctzll(beyond) / 8;
    }
    while (at < text.size && is_ascii(text.data[at]))
        at++;
    return at;
}

bool utf8_is_valid(Bytes text) {
    while (text.size) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t size =
            is_ascii(text.data[0]) ? (utf8proc_ssize_t)ascii_bytes(text) : decode(text, &code);
        if (size < 0)
            return false;
        text = bytes_after(text, (size_t)size);
    }
    return true;
}

size_t utf8_length(Bytes text) {
    size_t count = text.size > 0;
    for (size_t i = 1; i < text.size; i++)
        count += !utf8_continues(text.data[i]);
    return count;
}

size_t utf8_offset(Bytes text, int128 count) {
    size_t offset = 0;
    for (; count > 0 && offset < text.size; count--)
        offset += utf8_first(bytes_after(text, offset)).size;
    return offset;
}

Bytes utf8_change_wide_case(Bytes character, bool upper, char room[UTF8_LONGEST]) {
    utf8proc_int32_t code;
    // Unicode gives the sharp s no capital of one character, though utf8proc does.
    if (decode(character, &code) != (utf8proc_ssize_t)character.size || code == SHARP_S)
        return character;
    code = upper ? utf8proc_toupper(code) : utf8proc_tolower(code);
    return (Bytes){room, (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)room)};
}
