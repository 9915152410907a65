// Comparisons by exact value. NaN equals itself, so that it can be a key; but <, <=, > and >= are false beside it.
#include "expr/kernels/kernel.h"
#include "types/convert.h"

#include <math.h>

// Without NaN, the six comparisons are the first three and their negations. Floats need the last two as well.
typedef enum { TEST_EQUAL, TEST_LESS, TEST_GREATER, TEST_AT_MOST, TEST_AT_LEAST } Test;

typedef struct {
    Test test;
    uint8_t negate;
} Comparison;

static Comparison comparison_of(Operator op, bool has_floats) {
    switch (op) {
    case OP_NOT_EQUAL: return (Comparison){TEST_EQUAL, 1};
    case OP_LESS: return (Comparison){TEST_LESS, 0};
    case OP_GREATER_EQUAL: return has_floats ? (Comparison){TEST_AT_LEAST, 0} : (Comparison){TEST_LESS, 1};
    case OP_GREATER: return (Comparison){TEST_GREATER, 0};
    case OP_LESS_EQUAL: return has_floats ? (Comparison){TEST_AT_MOST, 0} : (Comparison){TEST_GREATER, 1};
    default: return (Comparison){TEST_EQUAL, 0};
    }
}

#define EQUAL_INTEGERS(a, b) ((a) == (b))
#define LESS_INTEGERS(a, b) ((a) < (b))
#define EQUAL_FLOATS(a, b) (((a) == (b)) | (((a) != (a)) & ((b) != (b))))
#define LESS_FLOATS(a, b) ((a) < (b))
#define EQUAL_STRINGS(a, b) ((a).size == (b).size && memcmp((a).data, (b).data, (a).size) == 0)
#define LESS_STRINGS(a, b) (bytes_compare((a), (b)) < 0)

#define FILL(condition)                                                                                                \
    for (size_t i = 0; i < rows; i++)                                                                                  \
    result[i] = (uint8_t)((condition) ^ how.negate)

#define INCLUSIVE_INTEGERS(other)
#define INCLUSIVE_STRINGS(other)
#define INCLUSIVE_FLOATS(other)                                                                                        \
    if (how.test == TEST_AT_MOST)                                                                                      \
        FILL(a[i] <= (other));                                                                                         \
    else if (how.test == TEST_AT_LEAST)                                                                                \
        FILL(a[i] >= (other));                                                                                         \
    else

#define COMPARE_WITH(FAMILY, other)                                                                                    \
    INCLUSIVE_##FAMILY(other) if (how.test == TEST_EQUAL) FILL(EQUAL_##FAMILY(a[i], other));                           \
    else if (how.test == TEST_LESS) FILL(LESS_##FAMILY(a[i], other));                                                  \
    else FILL(LESS_##FAMILY(other, a[i]))

#define DEFINE_COMPARE(KIND, T, FAMILY)                                                                                \
    VECTORISED static void compare_##KIND(Comparison how, const T *a, const T *b, bool constant, size_t rows,          \
                                          uint8_t *restrict result) {                                                  \
        const T first = b[0];                                                                                          \
        if (constant) {                                                                                                \
            COMPARE_WITH(FAMILY, first);                                                                               \
        } else {                                                                                                       \
            COMPARE_WITH(FAMILY, b[i]);                                                                                \
        }                                                                                                              \
    }

#define DEFINE_FOR_INTEGERS(KIND, T) DEFINE_COMPARE(KIND, T, INTEGERS)
#define DEFINE_FOR_FLOATS(KIND, T) DEFINE_COMPARE(KIND, T, FLOATS)
INTEGER_KINDS(DEFINE_FOR_INTEGERS)
FLOAT_KINDS(DEFINE_FOR_FLOATS)
DEFINE_COMPARE(TYPE_STRING, Bytes, STRINGS)

// Word `i` of `size` bytes. The last word may overlap the one before, and those past it are the last again.
ALWAYS_INLINE uint64_t word_of_text(const char *text, size_t size, size_t width, size_t i) {
    uint64_t word = 0;
    memcpy(&word, text + min_u64(i * width, size - width), width);
    return word;
}

enum { MOST_WORDS = 4 };

// Which rows have the constant's length is hard to predict, so the constant stands in for the others.
ALWAYS_INLINE void equal_by_words(const Bytes *texts, Bytes constant, size_t width, size_t words, uint8_t negate,
                                  size_t rows, uint8_t *restrict result) {
    uint64_t wanted[MOST_WORDS];
    for (size_t word = 0; word < words; word++)
        wanted[word] = word_of_text(constant.data, constant.size, width, word);
    for (size_t i = 0; i < rows; i++) {
        uint64_t difference = texts[i].size ^ constant.size;
        const char *const choices[] = {texts[i].data, constant.data};
        const char *text = choices[difference != 0];
        for (size_t word = 0; word < words; word++)
            difference |= word_of_text(text, constant.size, width, word) ^ wanted[word];
        result[i] = (uint8_t)((difference == 0) ^ negate);
    }
}

static void compare_strings(Comparison how, const Bytes *a, const Bytes *b, bool constant, size_t rows,
                            uint8_t *result) {
    if (!constant || how.test != TEST_EQUAL || b->size == 0 || b->size > MOST_WORDS * sizeof(uint64_t))
        compare_TYPE_STRING(how, a, b, constant, rows, result);
    else if (b->size > 2 * sizeof(uint64_t))
        equal_by_words(a, *b, sizeof(uint64_t), MOST_WORDS, how.negate, rows, result);
    else if (b->size >= sizeof(uint64_t))
        equal_by_words(a, *b, sizeof(uint64_t), 2, how.negate, rows, result);
    else if (b->size >= sizeof(uint32_t))
        equal_by_words(a, *b, sizeof(uint32_t), 2, how.negate, rows, result);
    else
        equal_by_words(a, *b, 1, 3, how.negate, rows, result);
}

static void compare_alike(Comparison how, TypeKind kind, const void *a, const void *b, bool constant, size_t rows,
                          uint8_t *result) {
    switch (kind) {
#define CASE(KIND, T)                                                                                                  \
    case KIND: compare_##KIND(how, a, b, constant, rows, result); break;
        INTEGER_KINDS(CASE)
        FLOAT_KINDS(CASE)
#undef CASE
    case TYPE_STRING: compare_strings(how, a, b, constant, rows, result); break;
    default: memset(result, 0, rows);
    }
}

// The operand's values as `type`, which is eight bytes wide, or NULL when some have no exact equal in it.
static const void *widen(const Operand *operand, Type type, size_t rows, void *room) {
    uint8_t inexact[BATCH_ROWS];
    const Type own = operand->type;
    if (own.kind == type.kind && own.unit == type.unit)
        return operand->values;
    const size_t count = operand->mask ? rows : 1;
    const bool is_exact = type_is_time(own)
                              ? times_convert(own.unit, operand->values, type.unit, room, inexact, count)
                              : convert_exactly(own.kind, operand->values, type.kind, room, inexact, count);
    return is_exact ? room : NULL;
}

// Nearly always, the values of a batch all fit one type, even where no type holds all that the two could have.
static bool compare_widened(Comparison how, const Operand *left, const Operand *right, size_t rows, uint8_t *result) {
    union {
        int64_t integers[BATCH_ROWS];
        double reals[BATCH_ROWS];
    } room[2];
    const Type type = {.kind = kind_is_float(left->type.kind) || kind_is_float(right->type.kind) ? TYPE_FLOAT64
                                                                                                 : TYPE_INT64,
                       .unit = finer_unit(left->type.unit, right->type.unit)};
    const void *b = widen(right, type, rows, &room[1]);
    const void *a = b ? widen(left, type, rows, &room[0]) : NULL;
    if (a)
        compare_alike(how, type.kind, a, b, !right->mask, rows, result);
    return a != NULL;
}

static int compare_items(const Operand *left, const Operand *right, size_t item) {
    return value_compare(left->type.kind, operand_unitless(left, item), right->type.kind,
                         operand_unitless(right, item));
}

static bool is_nan(const Operand *operand, size_t item) {
    return kind_is_float(operand->type.kind) && isnan(operand_value(operand, item).real);
}

static bool holds_for(Test test, const Operand *left, const Operand *right, size_t row) {
    const int order = compare_items(left, right, row);
    if (test == TEST_EQUAL || is_nan(left, row) || is_nan(right, row))
        return test == TEST_EQUAL && order == 0;
    return test == TEST_LESS      ? order < 0
           : test == TEST_GREATER ? order > 0
           : test == TEST_AT_MOST ? order <= 0
                                  : order >= 0;
}

void compare_operands(Operator op, const Operand *left, const Operand *right, size_t rows, uint8_t *result) {
    static const Test mirrored[] = {TEST_EQUAL, TEST_GREATER, TEST_LESS, TEST_AT_LEAST, TEST_AT_MOST};
    Comparison how = comparison_of(op, kind_is_float(left->type.kind) || kind_is_float(right->type.kind));
    if (!left->mask) {
        const Operand *constant = left;
        left = right;
        right = constant;
        how.test = mirrored[how.test];
    }
    if (left->mask && left->type.kind == right->type.kind && left->type.unit == right->type.unit)
        compare_alike(how, left->type.kind, left->values, right->values, !right->mask, rows, result);
    else if (!left->mask || !compare_widened(how, left, right, rows, result))
        for (size_t row = 0; row < rows; row++)
            result[row] = (uint8_t)(holds_for(how.test, left, right, row) ^ how.negate);
}

void order_operands(const Operand *left, const Operand *right, size_t rows, uint8_t *result) {
    compare_operands(OP_LESS, left, right, rows, result);
    for (size_t row = 0; kind_is_float(right->type.kind) && row < rows; row++)
        result[row] |= is_nan(right, row) && !is_nan(left, row);
}

// Item by item, with NULL equal to NULL.
static bool arrays_match(const Operand *left, const Operand *right, size_t row) {
    const size_t items = left->type.length;
    for (size_t i = row * items; i < (row + 1) * items; i++) {
        const bool missing = operand_is_null(left, i);
        if (missing != operand_is_null(right, i) || (!missing && compare_items(left, right, i) != 0))
            return false;
    }
    return true;
}

bool kernel_compare(Call *call) {
    const Operand *left = &call->operands[0];
    const Operand *right = &call->operands[1];
    uint8_t *result = call->values;
    if (type_is_list(left->type))
        for (size_t row = 0; row < call->rows; row++)
            result[row] = lists_match(left, right, row) != (call->expr->op == OP_NOT_EQUAL);
    else if (!left->type.length)
        compare_operands(call->expr->op, left, right, call->rows, result);
    else
        for (size_t row = 0; row < call->rows; row++)
            result[row] = arrays_match(left, right, row) != (call->expr->op == OP_NOT_EQUAL);
    return true;
}

bool kernel_not_distinct(Call *call) {
    const Operand *left = &call->operands[0];
    const Operand *right = &call->operands[1];
    uint8_t *result = call->values;
    kernel_compare(call);
    if (left->type.length || (!left->nulls && !right->nulls))
        return true;
    for (size_t row = 0; row < call->rows; row++) {
        const int missing = operand_is_null(left, row) + operand_is_null(right, row);
        result[row] = missing ? missing == 2 : result[row];
    }
    return true;
}
