// Turns the arguments of an aggregate's rows into members of a multiset.
#pragma once

#include "data/encoder.h"
#include "reduce/holistic/multiset.h"

// It must not be moved.
typedef struct {
    RowSink sink; // takes the rows of `encoder`
    Context *ctx;
    const SortOrder *order; // of rows of the arguments
    bool by_ordinals;       // there is one argument, which has them
    bool unites_zeros;
    Encoder encoder;
    Buffer copies;         // for each row, its key and then the row
    const uint8_t *nulls;  // of the first argument
    Member of[BATCH_ROWS]; // each row
} Members;

void members_init(Context *ctx, Members *members, const SortOrder *order, bool unites_zeros);

// Accepts a zeroed one.
void members_free(Members *members);

// The members are valid until the next call.
bool members_make(Members *members, const Vector *arguments, uint32_t rows);

// A row has none when its first argument is NULL, which for an array means all its items.
static inline bool members_has(const Members *members, size_t row) {
    const size_t items = type_items(members->order->layout->schema.fields->type);
    return !members->nulls ||
           (items == 1 ? !members->nulls[row] : memchr(members->nulls + row * items, 0, items) != NULL);
}
