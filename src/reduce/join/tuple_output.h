// Turns the matches of a multiway join into batches. A match is a range of rows in each relation, and stands for
// their product; a relation that gives no columns only multiplies it.
#pragma once

#include "data/decoder.h"
#include "reduce/join/trie.h"

typedef struct {
    uint32_t first;
    uint32_t end;
} Range;

typedef struct {
    Context *ctx;
    Sink *sink;
    uint32_t input_count;
    Decoder *decoders;     // one for each input
    const char **rows;     // BATCH_ROWS for each input
    uint32_t *odometer;    // the row of each input
    Vector *columns;       // of a batch that leaves
    uint32_t column_count; // over all inputs
    uint32_t batch_rows;   // the most in one batch
    uint32_t pending;      // tuples not yet pushed
} TupleOutput;

// Batches have the columns of each input in turn. Free it even when this fails.
bool tuple_output_init(Context *ctx, TupleOutput *output, const MultiwayInput *inputs, uint32_t count, Sink *sink);
void tuple_output_free(TupleOutput *output);

bool tuple_output_add(TupleOutput *output, const Trie *tries, const Range *ranges);

// For a result without columns.
bool tuple_output_add_count(TupleOutput *output, uint64_t rows);

// Call it before the tries go.
bool tuple_output_flush(TupleOutput *output);
