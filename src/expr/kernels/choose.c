// Operators whose result is one of their operands, or an item of one.
#include "data/width.h"
#include "expr/kernels/kernel.h"

#define BLEND(T)                                                                                                       \
    do {                                                                                                               \
        typedef T Item;                                                                                                \
        Item *restrict to = target;                                                                                    \
        const Item *from = source;                                                                                     \
        const Item first = from[0];                                                                                    \
        if (constant)                                                                                                  \
            for (size_t row = 0; row < rows; row++)                                                                    \
                to[row] = take[row] ? first : to[row];                                                                 \
        else                                                                                                           \
            for (size_t row = 0; row < rows; row++) {                                                                  \
                const Item next = from[row];                                                                           \
                to[row] = take[row] ? next : to[row];                                                                  \
            }                                                                                                          \
    } while (0)

// Copies the rows for which `take` is set.
VECTORISED static void blend(Type type, const void *source, bool constant, const uint8_t *take, size_t rows,
                             void *target) {
    switch (type.length ? TYPE_NULL : type.kind) {
#define CASE(KIND, T)                                                                                                  \
    case KIND: BLEND(T); return;
        INTEGER_KINDS(CASE)
        FLOAT_KINDS(CASE)
        CASE(TYPE_STRING, Bytes)
#undef CASE
    default: break;
    }
    const size_t size = type_size(type);
    for (size_t row = 0; row < rows; row++) {
        // The only constant array is NULL, whose one item serves for every byte.
        if (take[row] && constant)
            memset((char *)target + row * size, *(const uint8_t *)source, size);
        else if (take[row])
            memcpy((char *)target + row * size, (const char *)source + row * size, size);
    }
}

static void start_blank(Call *call) {
    if (call->expr->type.kind != TYPE_STRING)
        memset(call->values, 0, call->rows * type_size(call->expr->type));
    else
        for (size_t row = 0; row < call->rows; row++)
            value_store(TYPE_STRING, call->values, row, value_blank(TYPE_STRING));
}

static void take_rows(Call *call, const Operand *operand, const uint8_t *take) {
    const Type type = call->expr->type;
    blend(type, operand->values, !operand->mask, take, call->rows, call->values);
    if (operand->nulls)
        blend(plain_type(TYPE_BOOL, type.length), operand->nulls, !operand->mask, take, call->rows, call_nulls(call));
    for (size_t row = 0; operand->faults && row < call->rows; row++)
        if (take[row] && operand->faults[row])
            call_faults(call)[row] = operand->faults[row];
}

// Rows that reach an operand with a fault take the fault, and go no further.
static void stop_at_faults(Call *call, const Operand *operand, uint8_t *pending) {
    for (size_t row = 0; operand->faults && row < call->rows; row++) {
        if (pending[row] && operand->faults[row]) {
            call_faults(call)[row] = operand->faults[row];
            pending[row] = 0;
        }
    }
}

// Narrows `take` to the pending rows, which are then no longer pending. Returns whether any still are.
VECTORISED static bool claim(uint8_t *restrict take, uint8_t *restrict pending, size_t rows) {
    uint8_t left = 0;
    for (size_t row = 0; row < rows; row++) {
        take[row] &= pending[row];
        pending[row] ^= take[row];
        left |= pending[row];
    }
    return left;
}

static void find_present(const Operand *operand, size_t rows, uint8_t *present) {
    operand_null_rows(operand, rows, present);
    for (size_t row = 0; row < rows; row++)
        present[row] ^= 1;
}

static void find_true(const Operand *condition, size_t rows, uint8_t *restrict holds) {
    const uint8_t *values = condition->values;
    find_present(condition, rows, holds);
    if (condition->mask)
        for (size_t row = 0; row < rows; row++)
            holds[row] &= values[row];
    else if (!values[0])
        memset(holds, 0, rows);
}

bool kernel_case(Call *call) {
    uint8_t pending[BATCH_ROWS];
    uint8_t take[BATCH_ROWS];
    memset(pending, 1, call->rows);
    start_blank(call);
    bool more = true;
    for (uint32_t i = 0; more && i + 1 < call->count; i += 2) {
        stop_at_faults(call, &call->operands[i], pending);
        find_true(&call->operands[i], call->rows, take);
        more = claim(take, pending, call->rows);
        take_rows(call, &call->operands[i + 1], take);
    }
    if (more)
        take_rows(call, &call->operands[call->count - 1], pending);
    return true;
}

bool kernel_coalesce(Call *call) {
    uint8_t pending[BATCH_ROWS];
    uint8_t take[BATCH_ROWS];
    memset(pending, 1, call->rows);
    start_blank(call);
    bool more = true;
    for (uint32_t i = 0; more && i + 1 < call->count; i++) {
        stop_at_faults(call, &call->operands[i], pending);
        find_present(&call->operands[i], call->rows, take);
        more = claim(take, pending, call->rows);
        take_rows(call, &call->operands[i], take);
    }
    if (more)
        take_rows(call, &call->operands[call->count - 1], pending);
    return true;
}

bool kernel_extreme(Call *call) {
    const size_t rows = call->rows;
    const Operand best = {.type = call->expr->type, .values = call->values, .mask = SIZE_MAX};
    uint8_t empty[BATCH_ROWS];
    uint8_t present[BATCH_ROWS];
    uint8_t take[BATCH_ROWS];
    memset(empty, 1, rows);
    start_blank(call);
    for (uint32_t i = 0; i < call->count; i++) {
        const Operand *operand = &call->operands[i];
        const bool least = call->expr->op == OP_LEAST;
        order_operands(least ? operand : &best, least ? &best : operand, rows, take);
        find_present(operand, rows, present);
        for (size_t row = 0; row < rows; row++) {
            take[row] = (take[row] | empty[row]) & present[row];
            empty[row] &= present[row] ^ 1;
        }
        blend(best.type, operand->values, !operand->mask, take, rows, call->values);
    }
    if (memchr(empty, 1, rows))
        memcpy(call_nulls(call), empty, rows);
    return true;
}

ALWAYS_INLINE void copy_strided(const char *first, size_t items, size_t rows, char *restrict target, size_t size) {
    for (size_t row = 0; row < rows; row++)
        memcpy(target + row * size, first + row * items * size, size);
}

static void copy_item(const void *arrays, size_t size, size_t items, size_t index, size_t rows, void *target) {
    const char *first = (const char *)arrays + index * size;
    WITH_ITEM_WIDTH(size, copy_strided, first, items, rows, target)
}

static Value item_of_row(Call *call, size_t row) {
    const Operand *array = &call->operands[0];
    const uint64_t index = (uint64_t)operand_int64(&call->operands[1], row);
    const size_t item = row * array->type.length + index;
    const bool inside = index < array->type.length;
    if (operand_is_null(&call->operands[1], row) || (inside && operand_is_null(array, item)))
        call_nulls(call)[row] = 1;
    else if (!inside)
        call_fault(call, row, "an index outside the array, whose first item is number 0,");
    else
        return operand_value(array, item);
    return (Value){0};
}

bool kernel_item(Call *call) {
    const Operand *array = &call->operands[0];
    const Operand *position = &call->operands[1];
    const size_t items = array->type.length;
    const uint64_t index = (uint64_t)operand_int64(position, 0);
    if (!array->mask || position->mask || position->nulls || index >= items)
        return call_each_row(call, item_of_row);
    copy_item(array->values, kind_size(array->type.kind), items, index, call->rows, call->values);
    if (array->nulls)
        copy_item(array->nulls, 1, items, index, call->rows, call_nulls(call));
    return true;
}
