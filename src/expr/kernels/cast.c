// Conversions between numbers, and to and from text.
#include "expr/kernels/kernel.h"
#include "types/convert.h"
#include "types/number_read.h"
#include "types/time_text.h"

#include <math.h>

static const char OUT_OF_RANGE[] = "a value out of range";
static const char INEXACT[] = "a value that needs a CAST, since it has no exact equal,";

static void convert_item(Call *call, size_t item) {
    const Operand *source = &call->operands[0];
    const Type type = call->expr->type;
    const ConvertMode mode = call->expr->mode;
    const Value value = operand_value(source, item);
    Value result = {0};
    const bool converted = mode_is_cast(mode) ? value_cast(source->type.kind, value, type.kind, &result)
                                              : value_convert_exactly(source->type.kind, value, type.kind, &result);
    value_store(type.kind, call->values, item, converted ? result : (Value){0});
    if (converted || operand_is_null(source, item))
        return;
    if (mode == CONVERT_OR_NULL)
        call_nulls(call)[item] = 1;
    else
        call_refuse(call, item, mode_is_cast(mode) ? OUT_OF_RANGE : INEXACT);
}

#define ROUND_ALL(From, To)                                                                                            \
    for (size_t i = 0; i < items; i++)                                                                                 \
    ((To *)target)[i] = (To)((const From *)source)[i]

// The commonest casts to floats. False when they are not of this kind, or some value needs care.
VECTORISED static bool round_to_floats(TypeKind from, const void *source, TypeKind to, void *restrict target,
                                       size_t items) {
    if (from == TYPE_INT64 && to == TYPE_FLOAT64) {
        ROUND_ALL(int64_t, double);
    } else if (from == TYPE_UINT64 && to == TYPE_FLOAT64) {
        ROUND_ALL(uint64_t, double);
    } else if (from == TYPE_FLOAT32 && to == TYPE_FLOAT64) {
        ROUND_ALL(float, double);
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
    if (source->mask && (mode_is_cast(call->expr->mode) || from == TYPE_FLOAT32) &&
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
    if (source->type.kind == TYPE_STRING)
        return operand_value(source, row);
    char digits[VALUE_TEXT_BYTES];
    const size_t size = value_text(source->type, source->values, row & source->mask, digits);
    char *text = call_text(call, row, size);
    return text ? (Value){.string = {memcpy(text, digits, size), size}} : value_blank(TYPE_STRING);
}

// Returns the size, and only measures when `target` is NULL.
static size_t write_array(const Operand *array, size_t row, char *target) {
    size_t size = 0;
    for (size_t i = 0; i < array->type.length; i++) {
        const size_t item = row * array->type.length + i;
        char text[VALUE_TEXT_BYTES + 3];
        char *end = stpcpy(text, i ? ", " : "[");
        end = operand_is_null(array, item) ? stpcpy(end, "NULL")
                                           : end + value_text(array->type, array->values, item, end);
        if (i + 1 == array->type.length)
            *end++ = ']';
        if (target)
            memcpy(target + size, text, (size_t)(end - text));
        size += (size_t)(end - text);
    }
    return size;
}

static Value print_array_row(Call *call, size_t row) {
    char *text = call_text(call, row, write_array(&call->operands[0], row, NULL));
    return text ? (Value){.string = {text, write_array(&call->operands[0], row, text)}} : value_blank(TYPE_STRING);
}

static bool print_arrays(Call *call) {
    if (call->has_nulls)
        operand_null_rows(&call->operands[0], call->rows, call->nulls);
    return call_each_row(call, print_array_row);
}

// These two return the reason for a fault, or NULL.
static const char *parse_bool(Bytes text, Value *result) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    text = bytes_trimmed(text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (bytes_are_word(text, words[i])) {
            result->integer = (int128)(i % 2);
            return NULL;
        }
    }
    return "text that is neither true nor false";
}

static const char *parse_number(Bytes text, TypeKind kind, Value *result) {
    const NumeralStatus status = kind_is_float(kind) ? numeral_real(text, kind == TYPE_FLOAT32, &result->real)
                                                     : numeral_integer(text, FRACTION_ROUNDED, &result->integer);
    if (status == NUMERAL_MALFORMED)
        return "text that is not a number";
    return status == NUMERAL_VALID && (kind_is_float(kind) || integer_fits(kind, result->integer)) ? NULL
                                                                                                   : OUT_OF_RANGE;
}

static Value parse_item(Call *call, size_t item, Bytes text) {
    const TypeKind kind = call->expr->type.kind;
    Value result = {0};
    const char *reason = kind == TYPE_BOOL ? parse_bool(text, &result) : parse_number(text, kind, &result);
    // Numerals that are compared with a number must not be rounded for it.
    int128 whole = 0;
    if (!reason && call->expr->is_implicit && numeral_integer(text, FRACTION_REFUSED, &whole) == NUMERAL_VALID &&
        value_compare(TYPE_INT128, (Value){.integer = whole}, kind, result) != 0)
        reason = INEXACT;
    if (reason)
        call_refuse(call, item, reason);
    return reason ? (Value){0} : result;
}

static Value parse_row(Call *call, size_t row) {
    return parse_item(call, row, call_subject(call, row));
}

static bool is_array_text(Bytes text, size_t items) {
    for (size_t i = 0; i < text.size; i++)
        items -= text.data[i] == ',';
    return items == 1 && text.size > 2 && text.data[0] == '[' && text.data[text.size - 1] == ']';
}

static void parse_array(Call *call, size_t row) {
    const Type type = call->expr->type;
    Bytes text = bytes_trimmed(call_subject(call, row));
    const bool is_array = is_array_text(text, type.length);
    for (size_t item = row * type.length; item < (row + 1) * type.length; item++) {
        if (!is_array) {
            call_refuse(call, item, "text that is no array of this length, such as [1, 2, 3],");
            continue;
        }
        text = bytes_after(text, 1);
        const Bytes field = {text.data, min_u64(bytes_find(text, bytes_of(",")), text.size - 1)};
        text = bytes_after(text, field.size);
        if (bytes_are_word(bytes_trimmed(field), "NULL"))
            call_nulls(call)[item] = 1;
        else
            value_store(type.kind, call->values, item, parse_item(call, item, field));
    }
}

static bool parse_arrays(Call *call) {
    memset(call->values, 0, call->rows * type_size(call->expr->type));
    for (size_t row = 0; row < call->rows; row++)
        if (!operand_is_null(&call->operands[0], row))
            parse_array(call, row);
    return true;
}

bool kernel_convert(Call *call) {
    if (type_is_list(call->expr->type) || type_is_list(call->operands[0].type))
        return kernel_list_convert(call);
    if (call->expr->type.kind == TYPE_STRING)
        return call->operands[0].type.length ? print_arrays(call) : call_each_row(call, print_row);
    if (type_is_time(call->expr->type))
        return kernel_time_convert(call);
    if (call->operands[0].type.kind == TYPE_STRING)
        return call->expr->type.length ? parse_arrays(call) : call_each_row(call, parse_row);
    convert_numbers(call);
    return true;
}
