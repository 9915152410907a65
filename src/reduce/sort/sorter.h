// Sorts rows that fit the cache: a radix sort on one digit of the key, and again on the next where rows tie.
#pragma once

#include "reduce/sort/sort_key.h"

// Its sink takes copies of rows, fewer than 2^32.
typedef struct {
    RowSink sink;
    Context *ctx;
    const SortOrder *order;
    uint32_t count;    // of rows
    Buffer copies;     // the rows, back to back, as they came
    Buffer rows;       // after sorter_sort(), a pointer to each copy, in order
    Buffer scratch[2]; // a word for each row
    Buffer runs;       // that are still to be sorted
} Sorter;

Sorter sorter_for(Context *ctx, const SortOrder *order);
void sorter_free(Sorter *sorter);

bool sorter_sort(Sorter *sorter);

// After sorter_sort(), pushes the first `count` rows.
bool sorter_push(const Sorter *sorter, uint32_t count, RowSink *sink);
void sorter_clear(Sorter *sorter);

// Replaces the rows of `sorter` with those of `kept`, which gets its room and is then to be cleared.
void sorter_take_rows(Sorter *sorter, Sorter *kept);
