#include "base/utf8_valid.h"

// The length of the character at `bytes`, which is not ASCII; 0 where that is not valid UTF-8.
static size_t character_size(const unsigned char *bytes, size_t left) {
    const unsigned lead = bytes[0];
    const size_t size = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (size == 0 || size > left)
        return 0;
    for (size_t i = 1; i < size; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    return bytes[1] >= least && bytes[1] <= most ? size : 0;
}

bool utf8_is_valid(Bytes text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0, size = 0; i < text.size; i += size) {
        size = bytes[i] < 0x80 ? 1 : character_size(bytes + i, text.size - i);
        if (size == 0)
            return false;
    }
    return true;
}
