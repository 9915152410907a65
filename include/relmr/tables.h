// Tables in memory, of which each rank holds a slice. Their names can stand wherever a TABLE does, and in SQL's FROM.
//
// A table comes from a program's own arrays, from Arrow batches, or from a query with `into` in its options. Its rows
// are the ranks' slices in rank order. A new table replaces one of the same name.
#pragma once

#include "relmr/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    relmr_field field;
    const void *values;
    size_t stride;        // bytes from one row's value to the next, as in an array of structs; 0 if they are packed
    const uint8_t *nulls; // as in relmr_vector; they make the column nullable
} relmr_column;

// Collective. Makes the `rows` rows of this rank's arrays its slice of the table `name`. All ranks give the same
// fields. The names are copied. The arrays are not: they stay the caller's, must last until the table is dropped or
// replaced, and may change between calls.
relmr_status relmr_register(relmr_context *context, const char *name, const relmr_column *columns, size_t column_count,
                            uint64_t rows, relmr_error *error);

// Collective. Forgets a table, and frees what relmr holds of it once no cursor reads it.
relmr_status relmr_drop(relmr_context *context, const char *name, relmr_error *error);

// Reads this rank's slice of a table, in order.
typedef struct relmr_cursor relmr_cursor;

// Local. The caller owns `*cursor`, which is NULL after a failure, and closes it before the context is destroyed.
relmr_status relmr_open(relmr_context *context, const char *name, relmr_cursor **cursor, relmr_error *error);

// Local. The cursor owns the fields.
relmr_schema relmr_cursor_schema(const relmr_cursor *cursor);

// Local. The rows of this rank's slice, and of all.
uint64_t relmr_cursor_rows(const relmr_cursor *cursor);
uint64_t relmr_cursor_total_rows(const relmr_cursor *cursor);

// Local. Gives the next batch, which has no rows at the end. It is the cursor's, and lasts until the cursor's next
// call.
relmr_status relmr_next(relmr_cursor *cursor, relmr_batch *batch, relmr_error *error);

// Local. Accepts NULL.
void relmr_close(relmr_cursor *cursor);

#ifdef __cplusplus
}
#endif
