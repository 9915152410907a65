// Conversions between numbers, and to and from text.
#include "expr/kernels/kernel.h"
#include "types/convert.h"
#include "types/number_text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

static const char OUT_OF_RANGE[] = "a value out of range";
static const char NOT_A_NUMBER[] = "text that is not a number";

static void convert_item(Call *call, size_t item) {
    const Operand *source = &call->operands[0];
    const Type type = call->expr->type;
    const ConvertMode mode = call->expr->mode;
    const Value value = operand_value(source, item);
    Value result = {0};
    const bool converted = mode == CONVERT_CAST ? value_cast(source->type.kind, value, type.kind, &result)
                                                : value_convert_exactly(source->type.kind, value, type.kind, &result);
    value_store(type.kind, call->values, item, converted ? result : (Value){0});
    if (converted || operand_is_null(source, item))
        return;
    if (mode == CONVERT_OR_NULL)
        call_nulls(call)[item] = 1;
    else
        call_fault(call, item / type_items(type),
                   mode == CONVERT_CAST ? OUT_OF_RANGE : "a value that needs a CAST, since it has no exact equal,");
}

#define ROUND_ALL(From, To)                                                                                            \
    for (size_t i = 0; i < items; i++)                                                                                 \
    ((To *)target)[i] = (To)((const From *)source)[i]

// The casts in which most values are inexact. False when they are not of this kind, or some value needs care.
VECTORISED static bool round_to_floats(TypeKind from, const void *source, TypeKind to, void *restrict target,
                                       size_t items) {
    if (from == TYPE_INT64 && to == TYPE_FLOAT64) {
        ROUND_ALL(int64_t, double);
    } else if (from == TYPE_UINT64 && to == TYPE_FLOAT64) {
        ROUND_ALL(uint64_t, double);
    } else if (from == TYPE_FLOAT64 && to == TYPE_FLOAT32) {
        ROUND_ALL(double, float);
        int infinite = 0;
        for (size_t i = 0; i < items; i++)
            infinite |= fabsf(((const float *)target)[i]) == INFINITY;
        return !infinite;
    } else {
        return false;
    }
    return true;
}

static void convert_numbers(Call *call) {
    const Operand *source = &call->operands[0];
    const TypeKind from = source->type.kind;
    const TypeKind to = call->expr->type.kind;
    const size_t items = call->rows * type_items(source->type);
    if (source->mask && call->expr->mode == CONVERT_CAST &&
        round_to_floats(from, source->values, to, call->values, items))
        return;
    uint8_t inexact[BATCH_ROWS];
    for (size_t first = 0; first < items; first += BATCH_ROWS) {
        const size_t count = min_u64(items - first, BATCH_ROWS);
        if (source->mask && convert_exactly(from, (const char *)source->values + first * kind_size(from), to,
                                            (char *)call->values + first * kind_size(to), inexact, count))
            continue;
        for (size_t i = 0; i < count; i++)
            if (!source->mask || inexact[i])
                convert_item(call, first + i);
    }
}

static Value print_row(Call *call, size_t row) {
    const Operand *source = &call->operands[0];
    char digits[NUMBER_TEXT_BYTES];
    const size_t size = number_text(source->type.kind, source->values, row & source->mask, digits);
    char *text = call_text(call, row, size);
    return text ? (Value){.string = {memcpy(text, digits, size), size}} : value_blank(TYPE_STRING);
}

static const char *parse_bool(const char *text, Value *result) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            result->integer = (int128)(i % 2);
            return NULL;
        }
    }
    return "text that is neither true nor false";
}

static const char *parse_real(const char *text, TypeKind kind, Value *result) {
    char *end = NULL;
    errno = 0;
    result->real = kind == TYPE_FLOAT32 ? strtof(text, &end) : strtod(text, &end);
    if (end == text || *end)
        return NOT_A_NUMBER;
    return errno == ERANGE && isinf(result->real) ? OUT_OF_RANGE : NULL;
}

static bool append_digit(int128 *value, int base, int digit) {
    return !__builtin_mul_overflow(*value, base, value) && !__builtin_add_overflow(*value, digit, value);
}

static const char *parse_hexadecimal(const char *text, int sign, int128 *value) {
    if (!*text || text[strspn(text, "0123456789abcdefABCDEF")])
        return NOT_A_NUMBER;
    for (; *text; text++)
        if (!append_digit(value, 16, sign * (*text <= '9' ? *text - '0' : tolower((unsigned char)*text) - 'a' + 10)))
            return OUT_OF_RANGE;
    return NULL;
}

// Digits with an optional fraction and exponent, rounded half away from zero without passing through a float.
static const char *parse_decimal(const char *text, int sign, int128 *value) {
    static const char digits[] = "0123456789";
    const size_t whole = strspn(text, digits);
    const char *fraction = text + whole + (text[whole] == '.');
    const size_t count = whole + strspn(fraction, digits);
    const char *end = fraction + (count - whole);
    long exponent = 0;
    if ((*end == 'e' || *end == 'E') && isdigit((unsigned char)end[1 + (end[1] == '+' || end[1] == '-')])) {
        char *after = NULL;
        exponent = strtol(end + 1, &after, 10);
        end = after;
    }
    if (!count || *end)
        return NOT_A_NUMBER;
    const int128 point = (int128)whole + exponent;
    for (size_t i = 0; (int128)i <= point && (i < count || *value); i++) {
        const int digit = i >= count ? 0 : (i < whole ? text[i] : fraction[i - whole]) - '0';
        if ((int128)i < point ? !append_digit(value, 10, sign * digit) : !append_digit(value, 1, sign * (digit >= 5)))
            return OUT_OF_RANGE;
    }
    return NULL;
}

static const char *parse_integer(const char *text, TypeKind kind, Value *result) {
    const int sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    const char *reason = strncasecmp(text, "0x", 2) == 0 ? parse_hexadecimal(text + 2, sign, &result->integer)
                                                         : parse_decimal(text, sign, &result->integer);
    return reason || integer_fits(kind, result->integer) ? reason : OUT_OF_RANGE;
}

static Value parse_row(Call *call, size_t row) {
    const TypeKind kind = call->expr->type.kind;
    Bytes source = operand_string(&call->operands[0], row);
    while (source.size && isspace((unsigned char)source.data[source.size - 1]))
        source.size--;
    Value result = {0};
    Workspace *workspace = call->workspace;
    workspace->text_bytes += source.size;
    const char *text = workspace_overflowed(workspace) ? NULL : arena_copy(&workspace->text, source.data, source.size);
    if (!text)
        return result;
    const bool holds_nul = strlen(text) < source.size;
    while (isspace((unsigned char)*text))
        text++;
    const char *reason = holds_nul             ? NOT_A_NUMBER
                         : kind == TYPE_BOOL   ? parse_bool(text, &result)
                         : kind_is_float(kind) ? parse_real(text, kind, &result)
                                               : parse_integer(text, kind, &result);
    if (reason)
        call_fault(call, row, reason);
    return reason ? (Value){0} : result;
}

bool kernel_convert(Call *call) {
    if (call->expr->type.kind == TYPE_STRING)
        return call_each_row(call, print_row);
    if (call->operands[0].type.kind == TYPE_STRING)
        return call_each_row(call, parse_row);
    convert_numbers(call);
    return true;
}
