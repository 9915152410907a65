// Turns rows, or pairs of rows, back into batches of columns.
#pragma once

#include "data/row.h"

typedef struct {
    RowSink sink;
    Context *ctx;
    Sink *next;
    const RowLayout *layouts[2]; // of the first and the second row of a pair
    struct ColumnPlace *places;  // for each column, its side and slot
    BatchBuffer buffer;          // holds the batch until the next is decoded
    uint32_t batch_rows;         // the most to decode at once
} Decoder;

// Makes the columns of `schema`, each found by its id in `first` or else in `second`, which may be NULL. Its sink
// passes rows of `first` on to `next`. Free it even when this fails.
bool decoder_init(Context *ctx, Decoder *decoder, const Schema *schema, const RowLayout *first, const RowLayout *second,
                  Sink *next);
void decoder_free(Decoder *decoder);

// Decodes at most `batch_rows` pairs. A side whose rows are NULL gives NULLs. Strings point into the rows.
bool decode_pairs(Decoder *decoder, const char *const *first, const char *const *second, uint32_t count, Batch *batch);

// Decodes any number of pairs and pushes them to `next`.
bool decoder_push_pairs(Decoder *decoder, const char *const *first, const char *const *second, uint32_t count);
