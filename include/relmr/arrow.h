// Batches through Apache Arrow's C data interface: a record batch is an array of structs. Needs no Arrow library.
#pragma once

#include "relmr/tables.h"

#ifdef __cplusplus
extern "C" {
#endif

// The interface fixes these declarations and their guard, so that every project can have its own.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

// Takes a result as it is made, if it is the `receiver` in a call's options.
//
// Each rank's `take` gets that rank's batches in order, at least one, and then a NULL `batch`. Only the schema of that
// last call is final: it may have uint64 for int64, binary for strings, and no order for a dictionary, none of which
// changes a buffer. All is borrowed for the call. To fail the query, fill in `error` and return false.
typedef struct relmr_receiver {
    bool (*take)(void *state, const struct ArrowSchema *schema, const struct ArrowArray *batch, relmr_error *error);
    void *state;
} relmr_receiver;

// Collective. As relmr_register(), for this rank's `batch_count` batches, of which there may be none. Nothing is copied
// or released: the batches stay the caller's, and must last until the table is dropped or replaced. A column that relmr
// cannot read fails the calls that need it.
relmr_status relmr_register_arrow(relmr_context *context, const char *name, const struct ArrowSchema *schema,
                                  const struct ArrowArray *batches, size_t batch_count, relmr_error *error);

// Local. The caller owns `schema`, and releases it. It reads this rank's strings: a column with one that is not UTF-8
// is a large binary.
relmr_status relmr_cursor_arrow_schema(relmr_cursor *cursor, struct ArrowSchema *schema, relmr_error *error);

// Local. As relmr_next(), but the caller owns `batch`, which may outlive the context. At the end its `release` is NULL.
relmr_status relmr_next_arrow(relmr_cursor *cursor, struct ArrowArray *batch, relmr_error *error);

#ifdef __cplusplus
}
#endif
