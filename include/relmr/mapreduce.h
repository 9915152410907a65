// A program's own map, combine and reduce, as one stage of the engine.
//
// A callback returns false to fail the job on all ranks. It makes no collective MPI call, since relmr may be in one on
// other ranks, and calls only the functions below that take its emitter or its values. No exception may leave it. Its
// arguments are relmr's, and last until it returns.
#pragma once

#include "relmr/relmr.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relmr_emitter relmr_emitter;
typedef struct relmr_values relmr_values;

// Emits any number of pairs for a batch of rows. A pair is the key's columns and then the value's.
typedef bool relmr_map_function(void *state, const relmr_batch *rows, relmr_emitter *out);

// `key` has one row. A reducer is called once for each key, and emits rows of the result. A combiner is called any
// number of times with some of a key's values from one input, and emits pairs in their place.
typedef bool relmr_reduce_function(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out);

typedef struct {
    const char *table;              // a TABLE, or the name of one in memory
    relmr_schema columns;           // what the map gets, by name; a value that its field cannot hold fails the job
    relmr_schema value;             // may have no fields
    relmr_map_function *map;        // NULL takes `columns` as the pairs
    relmr_reduce_function *combine; // may be NULL
    void *state;                    // for both; it may differ between ranks
    void *reserved[2];              // zero
} relmr_input;

typedef struct {
    const relmr_input *inputs;
    size_t input_count; // up to 128
    relmr_schema key;   // keys are equal as in GROUP BY, so NULL is one key
    relmr_schema result;
    relmr_reduce_function *reduce;
    void *state;
    bool sorted;       // each rank's reducer gets its keys in ascending order, with NULL last
    void *reserved[4]; // zero
} relmr_mapreduce_job;

// Collective. Runs or explains a job. Its result goes where a query's would.
relmr_status relmr_mapreduce(relmr_context *context, const relmr_mapreduce_job *job, const relmr_options *options,
                             relmr_error *error);

// Local. Copies the rows. When this or the next returns false, the job is over, and the callback should return.
bool relmr_emit(relmr_emitter *out, const relmr_batch *rows);

// Local. Copies one row: a pointer to each column's value, or NULL for a missing one.
bool relmr_emit_row(relmr_emitter *out, const void *const *values);

// Local. Gives the job's failure a message, which is copied. Returns false, for the callback to return.
bool relmr_fail(relmr_emitter *out, const char *message);

// Local. Gives the next of the key's values, and unless `input` is NULL the position of the input that they came from.
// Inputs come in order, and their values in none. False at the end. A batch lasts until the next one of its input.
bool relmr_next_values(relmr_values *values, size_t *input, relmr_batch *batch);

// Local. The same for one input. Each input keeps its own place, and can start again.
bool relmr_next_values_of(relmr_values *values, size_t input, relmr_batch *batch);
void relmr_rewind(relmr_values *values, size_t input);

#ifdef __cplusplus
}
#endif
