// The values of one key, as a program's reducer or combiner walks them.
#pragma once

#include "data/store/row_reader.h"
#include "reduce/user/user_job.h"

// One input's values: rows of vectors in memory, or a bucket that may not fit there.
typedef struct {
    Vector *columns;
    uint32_t rows;
    bool is_given;     // all have been, since the last rewind
    RowReader *reader; // or NULL
} InputValues;

struct KeyValues {
    InputValues *inputs;
    uint32_t count;
};

// False at the end, or after a failure.
static inline bool key_values_next(KeyValues *values, size_t input, Batch *batch) {
    InputValues *source = input < values->count ? &values->inputs[input] : NULL;
    if (!source || source->is_given)
        return false;
    *batch = (Batch){source->columns, source->rows};
    if (source->reader &&
        !(progress_advance(source->reader->store->ctx, 0) && row_reader_next(source->reader, BATCH_ROWS, batch)))
        batch->rows = 0;
    source->is_given = !source->reader || batch->rows == 0;
    return batch->rows > 0;
}

static inline void key_values_rewind(KeyValues *values, size_t input) {
    if (input >= values->count)
        return;
    values->inputs[input].is_given = false;
    if (values->inputs[input].reader)
        row_reader_rewind(values->inputs[input].reader);
}
