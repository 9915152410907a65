#include "reduce/near/items.h"

#include "expr/tree/value.h"

enum { READ_AHEAD = 2048 };

// Rows that lie back to back are read by their stride, which spares the load of each one's address.
#define READ_AS(KIND, Item, converted)                                                                                 \
    case KIND:                                                                                                         \
        if (batch->packed) {                                                                                           \
            const char *at = batch->rows[0] + offset;                                                                  \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++, at += width) {                                  \
                __builtin_prefetch(at + READ_AHEAD);                                                                   \
                Item value;                                                                                            \
                memcpy(&value, at, sizeof value);                                                                      \
                values[i] = (converted);                                                                               \
            }                                                                                                          \
            break;                                                                                                     \
        }                                                                                                              \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                                                   \
            Item value;                                                                                                \
            memcpy(&value, batch->rows[i] + offset, sizeof value);                                                     \
            values[i] = (converted);                                                                                   \
        }                                                                                                              \
        break;

static void note_nulls(const RowItem *item, const RowBatch *batch, uint32_t *restrict present) {
    const size_t count = batch->count;
    for (size_t i = 0; item->null_offset != NO_NULLS && i < count; i++)
        present[i] &= !batch->rows[i][item->null_offset];
    for (size_t i = 0; item->has_nat && i < count; i++)
        present[i] &= (int64_t)load_word(batch->rows[i] + item->offset) != NOT_A_TIME;
}

VECTORISED static void blank_missing(double *restrict values, uint32_t *restrict present, size_t count) {
    for (size_t i = 0; i < count; i++) {
        present[i] &= (uint32_t)!isnan(values[i]);
        values[i] = present[i] ? values[i] : 0;
    }
}

VECTORISED static bool all_within(const double *values, size_t count, double least, double most) {
    uint64_t within = 1;
    for (size_t i = 0; i < count; i++)
        within &= (uint64_t)(values[i] >= least) & (uint64_t)(values[i] <= most);
    return within;
}

// NOLINTBEGIN(readability-function-cognitive-complexity, readability-function-size): a case for each kind
bool items_read_within(const RowItem *item, const RowBatch *batch, double least, double most, double *restrict values,
                       uint32_t *present) {
    const size_t count = batch->count;
    const size_t width = batch->width;
    const size_t offset = item->offset;
    switch (count ? item->kind : TYPE_NULL) {
#define READ(KIND, Item) READ_AS(KIND, Item, (double)value)
        INTEGER_KINDS(READ)
        FLOAT_KINDS(READ)
#undef READ
    default: memset(present, 0, count * sizeof *present);
    }
    if (item->null_offset == NO_NULLS && !item->has_nat && item->kind != TYPE_NULL &&
        all_within(values, count, least, most))
        return true;
    note_nulls(item, batch, present);
    blank_missing(values, present, count);
    return all_within(values, count, least, most);
}

void items_read_integers(const RowItem *item, const RowBatch *batch, int64_t *restrict values, uint32_t *present) {
    const size_t count = batch->count;
    const size_t width = batch->width;
    const size_t offset = item->offset;
    switch (count ? item->kind : TYPE_NULL) {
#define READ(KIND, Item) READ_AS(KIND, Item, (int64_t)value ^ ((KIND) == TYPE_UINT64 ? INT64_MIN : 0))
        READ(TYPE_BOOL, uint8_t)
        MACHINE_INTEGER_KINDS(READ)
#undef READ
    default: memset(present, 0, count * sizeof *present);
    }
    note_nulls(item, batch, present);
}
// NOLINTEND(readability-function-cognitive-complexity, readability-function-size)

bool item_read(const RowItem *item, const char *row, Value *value) {
    Cell cell;
    memcpy(&cell, row + item->offset, kind_size(item->kind));
    *value = value_load(item->kind, &cell, 0);
    return !(item->null_offset != NO_NULLS && row[item->null_offset]) &&
           !(item->has_nat && value->integer == NOT_A_TIME) && !(kind_is_float(item->kind) && isnan(value->real));
}

VECTORISED void fill_with(uint32_t *values, size_t count, uint32_t value) {
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}
