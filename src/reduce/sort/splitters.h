// Keys that cut a sorted sample into even parts, and the search that places rows among them.
//
// Place 2i is just below splitter i, and place 2i + 1 is equal to it.
#pragma once

#include "reduce/sort/key_sample.h"

typedef struct {
    uint32_t part;       // that of the keys just below it
    uint32_t first, end; // the keys of the sample that equal it
} Cut;

typedef struct {
    const SortOrder *order;
    uint32_t count;
    const SpelledKey **keys; // distinct
    Cut *cuts;               // and one more, with the last part

    // A table on the first digit says where to start a search of a fixed number of steps in `digits`.
    uint64_t *digits; // distinct, and then padding
    uint32_t *places; // two for each of them
    uint32_t *cells;
    uint64_t least, spread;
    uint32_t shift;
    uint32_t reach; // a power of two above the number of digits in any cell
} Splitters;

// Keeps no pointer into the sample, which may be empty.
bool splitters_init(Arena *arena, Splitters *splitters, const SortOrder *order, SortedKeys sample, uint32_t parts);

void splitters_place(const Splitters *splitters, const RowBatch *batch, uint32_t *places);
