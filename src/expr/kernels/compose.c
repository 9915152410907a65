// String functions that make new text. Each measures its result first, so that one over the limit costs no memory.
#include "base/utf8.h"
#include "expr/kernels/kernel.h"

#include <utf8proc.h>

static const Bytes EMPTY = {"", 0};

static char *put(char *cursor, Bytes piece) {
    return mempcpy(cursor, piece.data, piece.size);
}

static Bytes written(const char *start, const char *end) {
    return (Bytes){start, (size_t)(end - start)};
}

static Bytes piece_of(const Operand *operand, size_t row) {
    return operand_is_null(operand, row) ? EMPTY : operand_string(operand, row);
}

static Bytes concatenate(Call *call, size_t row) {
    size_t size = 0;
    for (uint32_t i = 0; i < call->count; i++)
        size += piece_of(&call->operands[i], row).size;
    char *start = call_text(call, row, size);
    if (!start)
        return EMPTY;
    char *cursor = start;
    for (uint32_t i = 0; i < call->count; i++)
        cursor = put(cursor, piece_of(&call->operands[i], row));
    return written(start, cursor);
}

static Bytes separate(Call *call, size_t row) {
    const Bytes separator = call_subject(call, row);
    uint128 size = 0;
    for (uint32_t i = 1; i < call->count; i++)
        size += operand_is_null(&call->operands[i], row) ? 0 : separator.size + piece_of(&call->operands[i], row).size;
    if (operand_is_null(&call->operands[0], row))
        call_nulls(call)[row] = 1;
    char *start = size && !call_skips(call, row) ? call_text(call, row, size - separator.size) : NULL;
    if (!start)
        return EMPTY;
    char *cursor = NULL;
    for (uint32_t i = 1; i < call->count; i++)
        if (!operand_is_null(&call->operands[i], row))
            cursor = put(cursor ? put(cursor, separator) : start, piece_of(&call->operands[i], row));
    return written(start, cursor);
}

static bool is_ascii(Bytes text) {
    unsigned char bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= (unsigned char)text.data[i];
    return bits < 0x80;
}

// Returns the size, and only measures when `target` is NULL.
static size_t write_in_case(Bytes text, bool upper, char *target) {
    size_t size = 0;
    for (Bytes character = utf8_first(text); character.size; character = utf8_first(text)) {
        char room[UTF8_LONGEST];
        const Bytes changed = utf8_change_case(character, upper, room);
        if (target)
            put(target + size, changed);
        size += changed.size;
        text = bytes_after(text, character.size);
    }
    return size;
}

static Bytes change_case(Call *call, size_t row, Bytes text, bool upper) {
    const bool ascii = is_ascii(text);
    char *start = call_text(call, row, ascii ? text.size : write_in_case(text, upper, NULL));
    if (!start)
        return EMPTY;
    if (!ascii)
        return (Bytes){start, write_in_case(text, upper, start)};
    for (size_t i = 0; i < text.size; i++)
        start[i] = ascii_change_case(text.data[i], upper);
    return (Bytes){start, text.size};
}

static Bytes replace(Call *call, size_t row, Bytes text) {
    const Bytes from = operand_string(&call->operands[1], row);
    const Bytes to = operand_string(&call->operands[2], row);
    size_t count = 0;
    size_t offset = 0;
    for (Bytes rest = text; from.size && (offset = bytes_find(rest, from)) != SIZE_MAX; count++)
        rest = bytes_after(rest, offset + from.size);
    if (!count)
        return text;
    char *start = call_text(call, row, text.size - count * from.size + (uint128)count * to.size);
    if (!start)
        return EMPTY;
    char *cursor = start;
    while ((offset = bytes_find(text, from)) != SIZE_MAX) {
        cursor = put(put(cursor, (Bytes){text.data, offset}), to);
        text = bytes_after(text, offset + from.size);
    }
    return written(start, put(cursor, text));
}

// Fills `size` bytes with copies of `unit`, the last of which may be cut.
static char *put_copies(char *cursor, Bytes unit, size_t size) {
    size_t done = min_u64(unit.size, size);
    memcpy(cursor, unit.data, done);
    for (; done < size; done *= 2)
        memcpy(cursor + done, cursor, min_u64(done, size - done));
    return cursor + size;
}

static Bytes repeat(Call *call, size_t row, Bytes text) {
    const int64_t count = operand_int64(&call->operands[1], row);
    const uint128 size = count > 0 ? (uint128)count * text.size : 0;
    char *start = call_text(call, row, size);
    return start ? written(start, put_copies(start, text, (size_t)size)) : EMPTY;
}

static Bytes pad(Call *call, size_t row, Bytes text, bool on_left) {
    const int64_t length = operand_int64(&call->operands[1], row);
    const Bytes fill = call->count > 2 ? operand_string(&call->operands[2], row) : bytes_of(" ");
    const int128 missing = (int128)length - (int128)utf8_length(text);
    if (missing <= 0)
        return (Bytes){text.data, utf8_offset(text, length)};
    const size_t period = utf8_length(fill);
    if (!period) {
        call_fault(call, row, "nothing to pad with");
        return EMPTY;
    }
    const uint128 padding =
        (uint128)((uint64_t)missing / period) * fill.size + utf8_offset(fill, (uint64_t)missing % period);
    char *start = call_text(call, row, padding + text.size);
    if (!start)
        return EMPTY;
    return written(start, on_left ? put(put_copies(start, fill, (size_t)padding), text)
                                  : put_copies(put(start, text), fill, (size_t)padding));
}

static Bytes reverse(Call *call, size_t row, Bytes text) {
    char *start = call_text(call, row, text.size);
    if (!start)
        return EMPTY;
    for (Bytes rest = text; rest.size;) {
        const Bytes character = utf8_first(rest);
        rest = bytes_after(rest, character.size);
        put(start + rest.size, character);
    }
    return (Bytes){start, text.size};
}

static Bytes translated(Bytes character, Bytes from, Bytes to) {
    while (from.size) {
        if (bytes_compare(utf8_first(from), character) == 0)
            return utf8_first(to);
        from = bytes_after(from, utf8_first(from).size);
        to = bytes_after(to, utf8_first(to).size);
    }
    return character;
}

// Returns the size, and only measures when `target` is NULL.
static size_t write_translated(const Call *call, size_t row, char *target) {
    size_t size = 0;
    for (Bytes text = call_subject(call, row); text.size; text = bytes_after(text, utf8_first(text).size)) {
        const Bytes piece = translated(utf8_first(text), operand_string(&call->operands[1], row),
                                       operand_string(&call->operands[2], row));
        if (target)
            put(target + size, piece);
        size += piece.size;
    }
    return size;
}

static Bytes translate(Call *call, size_t row) {
    char *start = call_text(call, row, write_translated(call, row, NULL));
    return start ? (Bytes){start, write_translated(call, row, start)} : EMPTY;
}

static Bytes character_of(Call *call, size_t row, int64_t code) {
    if (code != (int32_t)code || !utf8proc_codepoint_valid((int32_t)code)) {
        call_fault(call, row, "a number that is no Unicode character");
        return EMPTY;
    }
    char *start = call_text(call, row, UTF8_LONGEST);
    return start ? (Bytes){start, (size_t)utf8proc_encode_char((int32_t)code, (utf8proc_uint8_t *)start)} : EMPTY;
}

ROW_KERNEL(kernel_concat_ws, string, separate(call, row))
ROW_KERNEL(kernel_translate, string, translate(call, row))
ROW_KERNEL(kernel_chr, string, character_of(call, row, operand_int64(&call->operands[0], row)))
ROW_KERNEL(kernel_concatenate, string, concatenate(call, row))
ROW_KERNEL(kernel_lower, string, change_case(call, row, call_subject(call, row), false))
ROW_KERNEL(kernel_upper, string, change_case(call, row, call_subject(call, row), true))
ROW_KERNEL(kernel_replace, string, replace(call, row, call_subject(call, row)))
ROW_KERNEL(kernel_repeat, string, repeat(call, row, call_subject(call, row)))
ROW_KERNEL(kernel_pad, string, pad(call, row, call_subject(call, row), call->expr->op == OP_LPAD))
ROW_KERNEL(kernel_reverse, string, reverse(call, row, call_subject(call, row)))
