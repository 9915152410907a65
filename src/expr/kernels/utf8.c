#include "expr/kernels/utf8.h"

#include <errno.h>
#include <wctype.h>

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

static size_t encoded_size(uint32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

static unsigned lead_marker(size_t size) {
    return size == 1 ? 0 : 0xff00U >> size & 0xff;
}

// The code point, or 0 where the bytes are not the shortest form of one.
static uint32_t decode(Bytes character) {
    if (character.size > UTF8_LONGEST)
        return 0;
    uint32_t code = (unsigned char)character.data[0] ^ lead_marker(character.size);
    for (size_t i = 1; i < character.size; i++)
        code = code << 6 | ((unsigned char)character.data[i] & 0x3f);
    return code <= 0x10ffff && encoded_size(code) == character.size ? code : 0;
}

static Bytes encode(uint32_t code, char room[UTF8_LONGEST]) {
    const size_t size = encoded_size(code);
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        room[i] = (char)(0x80 | (code & 0x3f));
    room[0] = (char)(lead_marker(size) | code);
    return (Bytes){room, size};
}

static bool load_unicode(Workspace *workspace) {
    if (!workspace->unicode && !failed(workspace->text.ctx))
        workspace->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return workspace->unicode ||
           fail(workspace->text.ctx, STATUS_FAILED,
                "changing the case of text beyond ASCII needs the locale C.UTF-8: %s", strerror(errno));
}

Bytes utf8_change_case(Workspace *workspace, Bytes character, bool upper, char room[UTF8_LONGEST]) {
    const uint32_t code = decode(character);
    if (code < 0x80)
        return code - (upper ? 'a' : 'A') <= 'z' - 'a' ? encode(code ^ ('a' - 'A'), room) : character;
    if (!load_unicode(workspace))
        return character;
    return encode(upper ? towupper_l(code, workspace->unicode) : towlower_l(code, workspace->unicode), room);
}
