// Questions about strings: LIKE, lengths and positions.
#include "base/utf8.h"
#include "expr/kernels/kernel.h"

#include <utf8proc.h>

typedef struct {
    Bytes text;
    Bytes escape; // one character, or empty
    bool ignores_case;
} Pattern;

typedef enum { TOKEN_END, TOKEN_RUN, TOKEN_ONE, TOKEN_LITERAL, TOKEN_LONE_ESCAPE } TokenKind;

typedef struct {
    TokenKind kind;
    Bytes literal;
    size_t next;
} Token;

ALWAYS_INLINE Token token_at(const Pattern *pattern, size_t offset) {
    Bytes character = utf8_first(bytes_after(pattern->text, offset));
    offset += character.size;
    if (!character.size)
        return (Token){TOKEN_END, character, offset};
    if (character.size == pattern->escape.size && bytes_start_with(character, pattern->escape)) {
        character = utf8_first(bytes_after(pattern->text, offset));
        return (Token){character.size ? TOKEN_LITERAL : TOKEN_LONE_ESCAPE, character, offset + character.size};
    }
    const int symbol = character.size == 1 ? (unsigned char)character.data[0] : 0;
    return (Token){symbol == '%' ? TOKEN_RUN : symbol == '_' ? TOKEN_ONE : TOKEN_LITERAL, character, offset};
}

ALWAYS_INLINE bool same_character(const Pattern *pattern, Bytes a, Bytes b) {
    char rooms[2][UTF8_LONGEST];
    if (pattern->ignores_case) {
        a = utf8_change_case(a, false, rooms[0]);
        b = utf8_change_case(b, false, rooms[1]);
    }
    return a.size == b.size && (a.size == 1 ? a.data[0] == b.data[0] : bytes_start_with(a, b));
}

// Only the latest % is ever tried again, so the time is at most the product of the lengths.
static bool matches(const Pattern *pattern, Bytes text) {
    size_t position = 0;
    size_t after_run = 0; // in the pattern; 0 before any %
    Bytes retry = text;
    for (;;) {
        const Token token = token_at(pattern, position);
        const Bytes character = utf8_first(text);
        if (token.kind == TOKEN_RUN) {
            if (token.next == pattern->text.size)
                return true;
            position = after_run = token.next;
            retry = text;
        } else if (!character.size) {
            return token.kind == TOKEN_END;
        } else if (token.kind == TOKEN_ONE ||
                   (token.kind == TOKEN_LITERAL && same_character(pattern, token.literal, character))) {
            position = token.next;
            text = bytes_after(text, character.size);
        } else if (after_run) {
            position = after_run;
            text = retry = bytes_after(retry, utf8_first(retry).size);
        } else {
            return false;
        }
    }
}

static const char *pattern_error(const Pattern *pattern) {
    if (!pattern->escape.size)
        return NULL;
    if (utf8_length(pattern->escape) > 1)
        return "an escape of more than one character";
    Token token = token_at(pattern, 0);
    while (token.kind != TOKEN_END && token.kind != TOKEN_LONE_ESCAPE)
        token = token_at(pattern, token.next);
    return token.kind == TOKEN_END ? NULL : "a pattern that ends with its escape character";
}

static Value like_row(Call *call, size_t row) {
    const Pattern pattern = {operand_string(&call->operands[1], row),
                             call->count > 2 ? operand_string(&call->operands[2], row) : bytes_of(""),
                             call->expr->op == OP_ILIKE};
    const char *reason = pattern_error(&pattern);
    if (reason)
        call_fault(call, row, reason);
    return (Value){.integer = !reason && matches(&pattern, operand_string(&call->operands[0], row))};
}

ALWAYS_INLINE bool holds_part(Operator op, Bytes text, Bytes part) {
    if (text.size < part.size)
        return false;
    switch (op) {
    case OP_STARTS_WITH: return bytes_start_with(text, part);
    case OP_ENDS_WITH: return bytes_start_with(bytes_after(text, text.size - part.size), part);
    case OP_CONTAINS: return bytes_find(text, part) != SIZE_MAX;
    default: return text.size == part.size && bytes_start_with(text, part);
    }
}

// A constant pattern whose only wildcards are % at its ends is a search for bytes.
static bool like_as_search(Call *call) {
    if (call->expr->op != OP_LIKE || call->count > 2 || call->operands[1].mask)
        return false;
    Bytes part = operand_string(&call->operands[1], 0);
    const bool open_start = part.size && part.data[0] == '%';
    part = bytes_after(part, open_start);
    const bool open_end = part.size && part.data[part.size - 1] == '%';
    part.size -= open_end;
    if (memchr(part.data, '%', part.size) || memchr(part.data, '_', part.size))
        return false;
    const Operator op = open_start ? (open_end ? OP_CONTAINS : OP_ENDS_WITH) : (open_end ? OP_STARTS_WITH : OP_EQUAL);
    uint8_t *result = call->values;
    for (size_t row = 0; row < call->rows; row++)
        result[row] = holds_part(op, operand_string(&call->operands[0], row), part);
    return true;
}

bool kernel_like(Call *call) {
    return like_as_search(call) || call_each_row(call, like_row);
}

static size_t position_of(Bytes text, Bytes part) {
    const size_t offset = bytes_find(text, part);
    return offset == SIZE_MAX ? 0 : utf8_length((Bytes){text.data, offset}) + 1;
}

// A byte that begins no UTF-8 character stands for itself.
static int32_t first_code_point(Operator op, Bytes text) {
    if (!text.size)
        return op == OP_ASCII ? 0 : -1;
    utf8proc_int32_t code = 0;
    const bool is_valid = utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &code) > 0;
    return is_valid ? code : (unsigned char)text.data[0];
}

ROW_KERNEL(kernel_code_point, integer, first_code_point(call->expr->op, call_subject(call, row)))
ROW_KERNEL(kernel_length, integer, utf8_length(call_subject(call, row)))
ROW_KERNEL(kernel_byte_length, integer, call_subject(call, row).size)
ROW_KERNEL(kernel_strpos, integer, position_of(call_subject(call, row), operand_string(&call->operands[1], row)))
ROW_KERNEL(kernel_holds_part, integer,
           holds_part(call->expr->op, call_subject(call, row), operand_string(&call->operands[1], row)))
