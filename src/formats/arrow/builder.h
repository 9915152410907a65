// An Arrow record batch that grows by batches of vectors. It is whole after each call, and owns all that it points to.
#pragma once

#include "formats/arrow/export.h"

// Without rows. Release it whatever the outcome, if it has a `release`.
bool arrow_batch_init(Context *ctx, const ArrowColumn *columns, uint32_t count, struct ArrowArray *batch);

// Adds to the columns' findings too. The caller keeps the text of a batch below 2 GiB.
bool arrow_batch_append(Context *ctx, const ArrowColumn *columns, const Batch *rows, struct ArrowArray *batch);

// Drops the rows, and keeps their room.
bool arrow_batch_clear(Context *ctx, const ArrowColumn *columns, struct ArrowArray *batch);

uint64_t arrow_batch_bytes(const struct ArrowArray *batch);
