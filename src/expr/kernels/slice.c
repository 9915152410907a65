// String functions whose result is a part of their first operand, and so is not copied.
#include "base/utf8.h"
#include "expr/kernels/kernel.h"

// The characters from `begin` up to `end`, counted from 0. Either may lie outside the text.
static Bytes characters(Bytes text, int128 begin, int128 end) {
    begin = begin < 0 ? 0 : begin;
    text = bytes_after(text, utf8_offset(text, begin));
    return (Bytes){text.data, utf8_offset(text, end - begin)};
}

static Bytes substring(const Call *call, size_t row, Bytes text) {
    const int128 start = operand_int64(&call->operands[1], row);
    const int128 begin = start < 0 ? (int128)utf8_length(text) + start : start - 1;
    if (call->count < 3)
        return bytes_after(text, utf8_offset(text, begin));
    const int128 count = operand_int64(&call->operands[2], row);
    return count < 0 ? characters(text, begin + count, begin) : characters(text, begin, begin + count);
}

static bool is_one_of(Bytes character, Bytes set) {
    for (Bytes member = utf8_first(set); member.size; member = utf8_first(set)) {
        if (bytes_compare(member, character) == 0)
            return true;
        set = bytes_after(set, member.size);
    }
    return false;
}

static Bytes trim(Operator op, Bytes text, Bytes set) {
    while (op != OP_RTRIM && text.size && is_one_of(utf8_first(text), set))
        text = bytes_after(text, utf8_first(text).size);
    while (op != OP_LTRIM && text.size && is_one_of(utf8_last(text), set))
        text.size -= utf8_last(text).size;
    return text;
}

// `index` counts from 1, or from the end when it is negative. An empty separator splits into characters.
static Bytes split_part(Bytes text, Bytes separator, int128 index) {
    if (index < 0 && !separator.size) {
        index += (int128)utf8_length(text) + 1;
    } else if (index < 0) {
        Bytes rest = text;
        for (size_t offset = 0; (offset = bytes_find(rest, separator)) != SIZE_MAX; index++)
            rest = bytes_after(rest, offset + separator.size);
        index += 2;
    }
    if (!separator.size)
        return characters(text, index - 1, index);
    for (; index > 0; index--) {
        const size_t offset = bytes_find(text, separator);
        if (index == 1)
            return (Bytes){text.data, min_u64(offset, text.size)};
        if (offset == SIZE_MAX)
            break;
        text = bytes_after(text, offset + separator.size);
    }
    return bytes_of("");
}

static Bytes side(Operator op, Bytes text, int128 count) {
    if (op == OP_LEFT)
        return characters(text, 0, count < 0 ? (int128)utf8_length(text) + count : count);
    return bytes_after(text, utf8_offset(text, count < 0 ? -count : (int128)utf8_length(text) - count));
}

ROW_KERNEL(kernel_substring, string, substring(call, row, call_subject(call, row)))
ROW_KERNEL(kernel_trim, string,
           trim(call->expr->op, call_subject(call, row),
                call->count > 1 ? operand_string(&call->operands[1], row) : bytes_of(" ")))
ROW_KERNEL(kernel_side, string, side(call->expr->op, call_subject(call, row), operand_int64(&call->operands[1], row)))
ROW_KERNEL(kernel_split_part, string,
           split_part(call_subject(call, row), operand_string(&call->operands[1], row),
                      operand_int64(&call->operands[2], row)))
