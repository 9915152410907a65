#include "front/parse/lexer.h"

#include <strings.h>

// 0 past the end.
static char byte_at(Bytes text, size_t offset) {
    if (offset < text.size)
        return text.data[offset];
    return '\0';
}

// The size of the first of `choices`, which end with NULL, that stands at `offset`; else 0.
static size_t match_any(Bytes text, size_t offset, const char *const *choices) {
    for (; *choices; choices++) {
        const size_t size = strlen(*choices);
        if (size <= text.size - offset && memcmp(text.data + offset, *choices, size) == 0)
            return size;
    }
    return 0;
}

static size_t blank_size(Bytes text, size_t offset) {
    // Text pasted from a document brings no-break spaces and byte order marks.
    static const char *const wide_blanks[] = {"\u00A0", "\u202F", "\u200B", "\uFEFF", NULL};
    const char c = byte_at(text, offset);
    if ((unsigned char)c >= 0x80)
        return match_any(text, offset, wide_blanks);
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static size_t typographic_size(Bytes text, size_t offset) {
    static const char *const marks[] = {"\u2018", "\u2019", "\u201C", "\u201D", "\u2212",
                                        "\u2013", "\u2260", "\u2264", "\u2265", NULL};
    return (unsigned char)byte_at(text, offset) >= 0x80 ? match_any(text, offset, marks) : 0;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_byte(Bytes text, size_t offset) {
    const char c = byte_at(text, offset);
    if ((unsigned char)c >= 0x80)
        return !blank_size(text, offset) && !typographic_size(text, offset);
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Block comments nest. 0 when there is no comment, or it is never closed.
static size_t comment_size(Bytes text, size_t offset) {
    if (byte_at(text, offset) == '-' && byte_at(text, offset + 1) == '-') {
        size_t end = offset;
        while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
            end++;
        return end - offset;
    }
    size_t open = 0;
    for (size_t at = offset; at + 1 < text.size; at++) {
        if (text.data[at] == '/' && text.data[at + 1] == '*') {
            open++;
            at++;
        } else if (open == 0) {
            break;
        } else if (text.data[at] == '*' && text.data[at + 1] == '/') {
            at++;
            if (--open == 0)
                return at + 1 - offset;
        }
    }
    return 0;
}

size_t quoted_size(Bytes text) {
    for (size_t at = 1; at < text.size; at++) {
        if (text.data[at] != text.data[0])
            continue;
        if (byte_at(text, ++at) != text.data[0])
            return at;
    }
    return 0;
}

const char *unquote(Arena *arena, Bytes quoted) {
    char *text = arena_bytes(arena, quoted.size);
    if (!text)
        return NULL;
    size_t size = 0;
    for (size_t at = 1; at + 1 < quoted.size; at += quoted.data[at] == quoted.data[0] ? 2 : 1)
        text[size++] = quoted.data[at];
    text[size] = '\0';
    return text;
}

static size_t skip_digits(Bytes text, size_t at, const char *digits) {
    const size_t start = at;
    for (;; at++) {
        const bool separates = at > start && byte_at(text, at) == '_';
        const char c = byte_at(text, at + separates);
        if (!c || !strchr(digits, c))
            return at;
    }
}

static size_t number_end(Bytes text, size_t at) {
    static const char decimal[] = "0123456789";
    if (text.data[at] == '0' && (byte_at(text, at + 1) | ' ') == 'x') {
        const size_t end = skip_digits(text, at + 2, "0123456789abcdefABCDEF");
        return end > at + 2 ? end : at + 1;
    }
    at = skip_digits(text, at, decimal);
    if (byte_at(text, at) == '.')
        at = skip_digits(text, at + 1, decimal);
    if (byte_at(text, at) != 'e' && byte_at(text, at) != 'E')
        return at;
    const size_t exponent = at + 1 + (byte_at(text, at + 1) == '+' || byte_at(text, at + 1) == '-');
    return is_digit(byte_at(text, exponent)) ? skip_digits(text, exponent, decimal) : at;
}

static Token make_token(TokenKind kind, Bytes text, size_t offset, size_t size) {
    return (Token){kind, offset, {text.data + offset, size}, NULL};
}

static Token invalid(Bytes text, size_t offset, const char *problem) {
    return (Token){TOKEN_INVALID, offset, {text.data + offset, 0}, problem};
}

static Token number_token(Bytes text, size_t offset) {
    const size_t end = number_end(text, offset);
    if (is_word_byte(text, end) || byte_at(text, end) == '.')
        return invalid(text, offset, "this is not a number; a name that begins with a digit needs double quotes");
    return make_token(TOKEN_NUMBER, text, offset, end - offset);
}

static Token quoted_token(TokenKind kind, Bytes text, size_t offset) {
    const size_t size = quoted_size((Bytes){text.data + offset, text.size - offset});
    if (size == 0)
        return invalid(text, offset, "this quote is never closed");
    if (memchr(text.data + offset, '\0', size))
        return invalid(text, offset, "quoted text cannot hold a NUL byte");
    return make_token(kind, text, offset, size);
}

static Token symbol_token(Bytes text, size_t offset) {
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "<<", ">>", "||", "//", "**", "::", "!~", NULL};
    const char c = text.data[offset];
    if (c == '/' && byte_at(text, offset + 1) == '*')
        return invalid(text, offset, "this comment is never closed");
    if (c == '&' && byte_at(text, offset + 1) == '&')
        return invalid(text, offset, "SQL has no &&; write AND");
    if (strchr("<>!=|/*:", c) && match_any(text, offset, pairs))
        return make_token(TOKEN_SYMBOL, text, offset, 2);
    if (c && strchr("()[],.;+-*/%^&|~<>=", c))
        return make_token(TOKEN_SYMBOL, text, offset, 1);
    if (c == '!')
        return invalid(text, offset, "SQL has no !; write NOT");
    if (c == '#')
        return invalid(text, offset, "a comment begins with --, not #");
    if (c == ':')
        return invalid(text, offset,
                       "slices and `name: value` are not supported; write [a[0], a[1]], or value AS name. A table's "
                       "FILE:PATH needs single quotes");
    if (c == '$' || c == '?')
        return invalid(text, offset, "a parameter is written $name, and -D name=VALUE gives its value");
    if (c == '`')
        return invalid(text, offset, "put a name in double quotes, not backticks");
    if (typographic_size(text, offset))
        return invalid(text, offset, "this is a typographic mark; type a plain ', \", -, !=, <= or >= instead");
    return invalid(text, offset, "this character means nothing here; a name that holds it needs double quotes");
}

Token token_at(Bytes text, size_t offset) {
    for (size_t skipped = 1; skipped; offset += skipped)
        skipped = blank_size(text, offset) + comment_size(text, offset);
    const char c = byte_at(text, offset);
    if (offset == text.size)
        return make_token(TOKEN_END, text, offset, 0);
    if (is_digit(c) || (c == '.' && is_digit(byte_at(text, offset + 1))))
        return number_token(text, offset);
    if (c == '\'' || c == '"')
        return quoted_token(c == '"' ? TOKEN_QUOTED_NAME : TOKEN_STRING, text, offset);
    const size_t start = offset + (c == '$');
    size_t end = start;
    while (is_word_byte(text, end))
        end++;
    if (end == start)
        return symbol_token(text, offset);
    return make_token(c == '$' ? TOKEN_PARAMETER : TOKEN_WORD, text, offset, end - offset);
}

bool token_is(const Token *token, const char *spelling) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           (token->text.data[0] | ' ') == (spelling[0] | ' ') &&
           strncasecmp(token->text.data, spelling, token->text.size) == 0 && spelling[token->text.size] == '\0';
}

bool token_is_any(const Token *token, const char *const *spellings) {
    for (; *spellings; spellings++)
        if (token_is(token, *spellings))
            return true;
    return false;
}
