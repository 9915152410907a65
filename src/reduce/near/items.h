// Reads one number from each row of a batch. A NULL or a NaN clears the row's `present`, and is read as 0.
#pragma once

#include "reduce/near/geometry.h"

#include <math.h>

// Tells whether all lie from `least` to `most`.
bool items_read_within(const RowItem *item, const RowBatch *batch, double least, double most, double *values,
                       uint32_t *present);

static inline void items_read_reals(const RowItem *item, const RowBatch *batch, double *values, uint32_t *present) {
    (void)items_read_within(item, batch, -INFINITY, INFINITY, values, present);
}

// For integers of up to 64 bits. A uint64 comes out less 2^63.
void items_read_integers(const RowItem *item, const RowBatch *batch, int64_t *values, uint32_t *present);

// One of any kind. False for a NULL or a NaN.
bool item_read(const RowItem *item, const char *row, Value *value);

// Gives each row of a batch the same mark or number.
void fill_with(uint32_t *values, size_t count, uint32_t value);
