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

typedef unsigned char Lanes __attribute__((vector_size(16), aligned(1), may_alias));

// Beyond this, bytes_find() makes up for its setting up, and keeps the time linear.
enum { LONGEST_PLAIN_SEARCH = 256, LONGEST_EVEN_SEARCH = 128 };

// bytes_find(), by trying the part's first and last bytes in many places at once.
static size_t find_part(Bytes text, Bytes part) {
    if (part.size == 0 || text.size > LONGEST_PLAIN_SEARCH)
        return bytes_find(text, part);
    const size_t last = part.size - 1;
    const size_t places = text.size > last ? text.size - last : 0;
    for (size_t at = 0; places < sizeof(Lanes) && at < places; at++)
        if ((text.data[at] == part.data[0]) & (text.data[at + last] == part.data[last]) &&
            bytes_start_with(bytes_after(text, at), part))
            return at;
    for (size_t next = 0; places >= sizeof(Lanes) && next < places; next += sizeof(Lanes)) {
        const size_t start = min_u64(next, places - sizeof(Lanes));
        const Lanes hits = (Lanes)((*(const Lanes *)(text.data + start) == (unsigned char)part.data[0]) &
                                   (*(const Lanes *)(text.data + start + last) == (unsigned char)part.data[last]));
        for (size_t half = 0; half < sizeof hits; half += sizeof(uint64_t))
            for (uint64_t bits = load_little_endian((const char *)&hits + half) & 0x0101010101010101U; bits;
                 bits &= bits - 1) {
                const size_t at = start + half + (size_t)__builtin_ctzll(bits) / 8;
                if (bytes_start_with(bytes_after(text, at), part))
                    return at;
            }
    }
    return SIZE_MAX;
}

ALWAYS_INLINE bool holds_part(Operator op, Bytes text, Bytes part) {
    if (text.size < part.size)
        return false;
    switch (op) {
    case OP_STARTS_WITH: return bytes_start_with(text, part);
    case OP_ENDS_WITH: return bytes_start_with(bytes_after(text, text.size - part.size), part);
    case OP_CONTAINS: return find_part(text, part) != SIZE_MAX;
    default: return text.size == part.size && bytes_start_with(text, part);
    }
}

enum { MOST_PARTS = 16 };

// The first part begins the text and the last ends it. Each of the others is taken as early as it comes.
static bool holds_parts(Bytes text, const Bytes *parts, size_t count) {
    const Bytes first = parts[0];
    const Bytes last = parts[count - 1];
    if (count == 1)
        return holds_part(OP_EQUAL, text, first);
    if (text.size < first.size + last.size || (first.size && !holds_part(OP_STARTS_WITH, text, first)) ||
        (last.size && !holds_part(OP_ENDS_WITH, text, last)))
        return false;
    text = (Bytes){text.data + first.size, text.size - first.size - last.size};
    for (size_t i = 1; i + 1 < count; i++) {
        const size_t at = find_part(text, parts[i]);
        if (at == SIZE_MAX)
            return false;
        text = bytes_after(text, at + parts[i].size);
    }
    return true;
}

// Copies ASCII text in small letters. False for any other.
static bool fold_ascii(Bytes text, char room[LONGEST_PLAIN_SEARCH]) {
    if (text.size > LONGEST_PLAIN_SEARCH)
        return false;
    unsigned char seen = 0;
    for (size_t i = 0; i < text.size; i++) {
        seen |= (unsigned char)text.data[i];
        room[i] = ascii_change_case(text.data[i], false);
    }
    return seen < 0x80;
}

// The text between the wildcards. Returns the number of parts, or 0 for too many.
static size_t split_pattern(Bytes pattern, Bytes parts[MOST_PARTS]) {
    size_t count = 1;
    parts[0] = (Bytes){pattern.data, 0};
    for (size_t i = 0; i < pattern.size; i++) {
        if (pattern.data[i] != '%' && pattern.data[i] != '_')
            parts[count - 1].size++;
        else if (count == MOST_PARTS)
            return 0;
        else
            parts[count++] = (Bytes){pattern.data + i + 1, 0};
    }
    return count;
}

// Flags the texts that may hold `part`, by three of its bytes. Where a search ends cannot be predicted, so all texts
// take as many steps as the longest, and the last step of a shorter one is repeated.
VECTORISED static void find_candidates(const Bytes *texts, size_t rows, Bytes part, uint8_t *restrict flags) {
    const size_t last = part.size - 1;
    size_t longest = 0;
    for (size_t row = 0; row < rows; row++)
        longest = max_u64(longest, texts[row].size);
    const size_t most_places = longest > last ? longest - last : 0;
    const Lanes bytes[] = {(Lanes){0} + (unsigned char)part.data[0], (Lanes){0} + (unsigned char)part.data[last / 2],
                           (Lanes){0} + (unsigned char)part.data[last]};
    for (size_t row = 0; row < rows; row++) {
        const Bytes text = texts[row];
        if (text.size < last + sizeof(Lanes) || most_places > LONGEST_EVEN_SEARCH) {
            flags[row] = text.size > last;
            continue;
        }
        Lanes hits = {0};
        for (size_t next = 0; next < most_places; next += sizeof(Lanes)) {
            const char *at = text.data + min_u64(next, text.size - last - sizeof(Lanes));
            hits |= (Lanes)((*(const Lanes *)at == bytes[0]) & (*(const Lanes *)(at + last / 2) == bytes[1]) &
                            (*(const Lanes *)(at + last) == bytes[2]));
        }
        flags[row] =
            (load_little_endian((const char *)&hits) | load_little_endian((const char *)&hits + sizeof(uint64_t))) != 0;
    }
}

// Flags the rows that are worth a closer look.
static void sift_by_part(const Call *call, Bytes part, uint8_t *flags) {
    if (part.size > 0 && call->operands[0].mask)
        find_candidates(call->operands[0].values, call->rows, part, flags);
    else
        memset(flags, 1, call->rows);
}

// A text can match a constant pattern only if it holds the pattern's parts. Unless there is a _, that is enough.
static bool like_as_search(Call *call) {
    if (call->count > 2 || call->operands[1].mask)
        return false;
    const Pattern pattern = {operand_string(&call->operands[1], 0), bytes_of(""), call->expr->op == OP_ILIKE};
    char folded_pattern[LONGEST_PLAIN_SEARCH];
    char folded[LONGEST_PLAIN_SEARCH];
    if (pattern.ignores_case && !fold_ascii(pattern.text, folded_pattern))
        return false;
    Bytes parts[MOST_PARTS];
    const size_t count =
        split_pattern(pattern.ignores_case ? (Bytes){folded_pattern, pattern.text.size} : pattern.text, parts);
    const bool parts_suffice = !memchr(pattern.text.data, '_', pattern.text.size);
    uint8_t *result = call->values;
    Bytes longest = {0};
    for (size_t i = 1; !pattern.ignores_case && i + 1 < count; i++)
        longest = parts[i].size > longest.size ? parts[i] : longest;
    sift_by_part(call, longest, result);
    for (size_t row = 0; count && row < call->rows; row++) {
        if (!result[row])
            continue;
        const Bytes text = operand_string(&call->operands[0], row);
        if (pattern.ignores_case && !fold_ascii(text, folded))
            result[row] = matches(&pattern, text);
        else
            result[row] = holds_parts(pattern.ignores_case ? (Bytes){folded, text.size} : text, parts, count) &&
                          (parts_suffice || matches(&pattern, text));
    }
    return count > 0;
}

bool kernel_like(Call *call) {
    return like_as_search(call) || call_each_row(call, like_row);
}

static size_t position_of(Bytes text, Bytes part) {
    const size_t offset = find_part(text, part);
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
