#include "formats/text/record/formula.h"

#include <ctype.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MOST_COLUMN_LETTERS = 3 }; // the last column is XFD

static bool starts_with_any(Bytes text, const char *set) {
    return text.size > 0 && text.data[0] && strchr(set, text.data[0]);
}

static Bytes after(Bytes text, const char *set) {
    while (starts_with_any(text, set))
        text = (Bytes){text.data + 1, text.size - 1};
    return text;
}

static bool is_sign(char c) {
    return c == '=' || c == '+' || c == '-' || c == '@';
}

bool formula_has_sign(Bytes text) {
    const Bytes rest = after(text, BLANKS);
    return (rest.size > 0 && is_sign(rest.data[0])) || starts_with_any(text, "\t\r");
}

static bool is_cell(Bytes text) {
    const Bytes row = after(text, LETTERS);
    return row.size > 0 && row.size < text.size && text.size - row.size <= MOST_COLUMN_LETTERS &&
           after(after(row, DIGITS), BLANKS).size == 0;
}

static bool is_number(Bytes text) {
    Bytes rest = after(text, DIGITS "., ");
    if (rest.size < text.size && starts_with_any(rest, "eEdD"))
        rest = after(after((Bytes){rest.data + 1, rest.size - 1}, "+-"), DIGITS);
    return after(rest, "% ").size == 0;
}

// After a sign, a number or plain words compute nothing, and neither do marks without an operand, as in +/-.
static bool computes(Bytes text) {
    bool has_operand = false;
    bool has_operator = false;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char c = (unsigned char)text.data[i];
        has_operand |= isalnum(c) || c >= 0x80;
        has_operator |= ispunct(c) && c != '_' && c != '.' && c != ',';
    }
    return has_operand && !is_number(text) && (has_operator || is_cell(text));
}

bool formula_needs_escape(Bytes text) {
    // Nearly all strings end here.
    if (text.size == 0 || (unsigned char)text.data[0] > '@' || isdigit((unsigned char)text.data[0]))
        return false;
    text = after(after(text, "'"), BLANKS);
    if (text.size == 0 || !is_sign(text.data[0]))
        return false;
    const Bytes rest = after((Bytes){text.data + 1, text.size - 1}, BLANKS);
    return starts_with_any(text, "=@") ? rest.size > 0 : computes(rest);
}
