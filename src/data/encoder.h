// Turns batches of columns into rows.
#pragma once

#include "data/row.h"

typedef struct {
    Sink sink;
    Context *ctx;
    const RowLayout *layout;
    RowSink *next;  // gets the rows, perhaps those of one batch in several parts
    Buffer staging; // holds the rows of one part
} Encoder;

// Its sink takes batches with the layout's columns. NULLs in a column that is not nullable are ignored.
Encoder encoder_for(Context *ctx, const RowLayout *layout, RowSink *next);
void encoder_free(Encoder *encoder);
