// The map side of quantiles: packs the values of each group into runs, for as long as that pays.
#pragma once

#include "data/decoder.h"
#include "data/encoder.h"
#include "reduce/holistic/selection.h"
#include "reduce/holistic/steady_keys.h"
#include "reduce/table/combiner.h"

// Each takes rows of the Selection's layout of that name.
typedef struct {
    RowSink *singles; // the values that bypass the table
    RowSink *runs;    // all the others
    RowSink *tallies; // for each group that has much of one filling of the table, how many values it has there
} PackerSinks;

// It must not be moved.
typedef struct {
    Sink sink;        // takes the input's batches
    Sink slices;      // takes those, with ordinals for values, in parts with little text
    RowSink key_sink; // takes the rows of `keys`
    RowSink bypass;   // takes the rows of `singles`
    Sink hot;         // takes the batches of `hot_rows`
    Context *ctx;
    const Selection *selection;
    PackerSinks next;
    Combiner combiner; // has the table of keys
    SteadyKeys steady; // finds them there
    Encoder keys, singles;
    Decoder hot_rows; // decodes the bypassing rows whose keys are hot
    Vector *columns;  // of the batch at hand, and then of a part of it
    Vector unpacked;  // the ordinals whose keys have yet to come
    Buffer fills; // by id: a uint8_t, the values that wait, plus a multiple of a run's. These stay in the nearest cache
    Buffer counts;  // by id: a uint64_t, the group's values in full runs since the table was emptied
    Buffer waiting; // by id: room for a run
    Buffer staging; // rows on their way out
    uint64_t rows;  // ever taken
    int64_t ordinals[BATCH_ROWS];
} Packer;

// For a selection with keys. Free it even when this fails.
bool packer_init(Context *ctx, Packer *packer, const Selection *selection, PackerSinks next);
void packer_free(Packer *packer);

// Passes on the values that it still holds.
bool packer_finish(Packer *packer);
