#include "base/utf8.h"

#include <utf8proc.h>

enum { FIRST_BEYOND_ASCII = 0x80, SHARP_S = 0xdf };

// The bytes of the first code point, or a negative number where it is not valid.
static utf8proc_ssize_t decode(Bytes text, utf8proc_int32_t *code) {
    return utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, code);
}

bool utf8_is_valid(Bytes text) {
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t size =
            (unsigned char)text.data[at] < FIRST_BEYOND_ASCII ? 1 : decode(bytes_after(text, at), &code);
        if (size < 0)
            return false;
        at += (size_t)size;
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

Bytes utf8_change_case(Bytes character, bool upper, char room[UTF8_LONGEST]) {
    if (character.size == 1) {
        room[0] = ascii_change_case(character.data[0], upper);
        return (Bytes){room, 1};
    }
    utf8proc_int32_t code;
    // Unicode gives the sharp s no capital of one character, though utf8proc does.
    if (decode(character, &code) != (utf8proc_ssize_t)character.size || code == SHARP_S)
        return character;
    code = upper ? utf8proc_toupper(code) : utf8proc_tolower(code);
    return (Bytes){room, (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)room)};
}
