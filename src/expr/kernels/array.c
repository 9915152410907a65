// Arrays from their items, and the functions of all the items of one.
#include "data/width.h"
#include "expr/kernels/kernel.h"

#include <math.h>

ALWAYS_INLINE void interleave(const char *source, size_t mask, size_t items, size_t rows, char *restrict target,
                              size_t size) {
    for (size_t row = 0; row < rows; row++)
        memcpy(target + row * items * size, source + (row & mask) * size, size);
}

static void place_item(const void *source, size_t mask, size_t size, const Call *call, size_t index, void *arrays) {
    WITH_ITEM_WIDTH(size, interleave, source, mask, call->count, call->rows, (char *)arrays + index * size)
}

bool kernel_array(Call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        const Operand *item = &call->operands[i];
        place_item(item->values, item->mask, kind_size(item->type.kind), call, i, call->values);
        if (item->nulls)
            place_item(item->nulls, item->mask, 1, call, i, call_nulls(call));
    }
    return true;
}

// NaN sorts above every number.
ALWAYS_INLINE bool sorts_before(TypeKind kind, Value a, Value b) {
    return kind_is_float(kind) ? a.real < b.real || (isnan(b.real) && !isnan(a.real)) : a.integer < b.integer;
}

ALWAYS_INLINE double real_of(TypeKind kind, Value value) {
    return kind_is_float(kind) ? value.real : (double)value.integer;
}

// Of the items of a row that are not NULL, from left to right.
ALWAYS_INLINE Value fold_items(Call *call, Operator op, TypeKind kind, const uint8_t *nulls, size_t row, size_t items) {
    Value best = {0};
    double real = op == OP_LIST_PRODUCT;
    int128 whole = 0;
    bool overflows = false;
    int64_t count = 0;
    for (size_t i = row * items; i < (row + 1) * items; i++) {
        if (nulls && nulls[i])
            continue;
        const Value item = value_load(kind, call->operands[0].values, i);
        if (op == OP_LIST_MIN || op == OP_LIST_MAX)
            best = !count || (op == OP_LIST_MIN ? sorts_before(kind, item, best) : sorts_before(kind, best, item))
                       ? item
                       : best;
        else
            real = op == OP_LIST_PRODUCT ? real * real_of(kind, item) : real + real_of(kind, item);
        if (!kind_is_float(kind))
            overflows |= __builtin_add_overflow(whole, item.integer, &whole);
        count++;
    }
    if (op == OP_LIST_MIN || op == OP_LIST_MAX || op == OP_LIST_COUNT)
        return op == OP_LIST_COUNT   ? (Value){.integer = count}
               : kind_is_float(kind) ? (Value){.real = ONE_NAN(best.real)}
                                     : best;
    if (op == OP_LIST_AVG)
        real = (kind_is_float(kind) || overflows ? real : (double)whole) / (double)count;
    if (op != OP_LIST_SUM || kind_is_float(kind))
        return (Value){.real = ONE_NAN(real)};
    if (overflows || !integer_fits(call->expr->type.kind, whole))
        call_fault(call, row, "integer overflow");
    return (Value){.integer = whole};
}

// As fold_items() gives it, in a form that compiles without branches.
#define EXTREMES(T)                                                                                                    \
    for (size_t row = 0; row < rows; row++) {                                                                          \
        const T *array = (const T *)values + row * items;                                                              \
        T best = op == OP_LIST_MIN ? INFINITY : -INFINITY;                                                             \
        size_t nans = 0;                                                                                               \
        for (size_t i = 0; i < items; i++) {                                                                           \
            best = (op == OP_LIST_MIN ? array[i] < best : array[i] > best) ? array[i] : best;                          \
            nans += array[i] != array[i];                                                                              \
        }                                                                                                              \
        ((T *)result)[row] = (op == OP_LIST_MIN ? nans == items : nans > 0) ? NAN : best;                              \
    }

ALWAYS_INLINE void fold_floats(Call *call, Operator op, TypeKind kind, size_t items) {
    const void *values = call->operands[0].values;
    void *restrict result = call->values;
    const size_t rows = call->rows;
    if (op != OP_LIST_MIN && op != OP_LIST_MAX) {
        for (size_t row = 0; row < rows; row++)
            ((double *)result)[row] = fold_items(call, op, kind, NULL, row, items).real;
    } else if (kind == TYPE_FLOAT32) {
        EXTREMES(float)
    } else {
        EXTREMES(double)
    }
}

ALWAYS_INLINE void fold_dense(Call *call, Operator op) {
    const Type type = call->operands[0].type;
    if (type.kind == TYPE_FLOAT32)
        type.length == 3 ? fold_floats(call, op, TYPE_FLOAT32, 3) : fold_floats(call, op, TYPE_FLOAT32, type.length);
    else
        type.length == 3 ? fold_floats(call, op, TYPE_FLOAT64, 3) : fold_floats(call, op, TYPE_FLOAT64, type.length);
}

// For floats without NULLs.
VECTORISED static bool try_dense(Call *call) {
    switch (call->expr->op) {
    case OP_LIST_SUM: fold_dense(call, OP_LIST_SUM); return true;
    case OP_LIST_AVG: fold_dense(call, OP_LIST_AVG); return true;
    case OP_LIST_MIN: fold_dense(call, OP_LIST_MIN); return true;
    case OP_LIST_MAX: fold_dense(call, OP_LIST_MAX); return true;
    default: return false;
    }
}

static Value fold_row(Call *call, size_t row) {
    const Operand *array = &call->operands[0];
    return fold_items(call, call->expr->op, array->type.kind, array->nulls, row, array->type.length);
}

// The NULL items of an array are skipped, so only a row with no other makes the result NULL.
static void inherit_null_rows(Call *call) {
    uint8_t missing[BATCH_ROWS];
    for (uint32_t i = 0; i < call->count; i++) {
        if (!call->operands[i].nulls)
            continue;
        operand_null_rows(&call->operands[i], call->rows, missing);
        uint8_t *nulls = call_nulls(call);
        for (size_t row = 0; row < call->rows; row++)
            nulls[row] |= missing[row];
    }
}

bool kernel_list_fold(Call *call) {
    const Operand *array = &call->operands[0];
    inherit_null_rows(call);
    return (!array->nulls && kind_is_float(array->type.kind) && try_dense(call)) || call_each_row(call, fold_row);
}

static Value contains_row(Call *call, size_t row) {
    const Operand *array = &call->operands[0];
    const Operand *sought = &call->operands[1];
    bool found = false;
    for (size_t i = row * array->type.length; !found && i < (row + 1) * array->type.length; i++)
        found = !operand_is_null(array, i) && value_compare(array->type.kind, operand_unitless(array, i),
                                                            sought->type.kind, operand_unitless(sought, row)) == 0;
    return (Value){.integer = found};
}

bool kernel_list_contains(Call *call) {
    inherit_null_rows(call);
    return call_each_row(call, contains_row);
}
