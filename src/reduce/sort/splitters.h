// Keys that cut a sorted sample into even parts, and the search that places rows among them.
//
// A splitter may be just the start of a key. Place 2i is just below splitter i, and place 2i + 1 is that of the rows
// which begin with it.
#pragma once

#include "reduce/sort/key_sample.h"

typedef struct {
    uint32_t part;       // that of the keys just below it
    uint32_t first, end; // the keys of the sample that begin with it
} Cut;

typedef struct {
    const SortOrder *order;
    uint32_t count;          // of `keys`; fewer than the parts
    const SpelledKey **keys; // none begins another
    Cut *cuts;               // and one more, with the last part

    // A table on the first digit says where to start a search of a fixed number of steps in `digits`.
    uint64_t *digits;     // distinct, and then padding
    uint32_t digit_count; // without the padding
    uint32_t *places;     // two for each of them: just below it, and equal to it
    uint32_t *cells;      // for each, twice the number of `digits` in earlier ones, and one more if it has any
    uint64_t least;       // the digit at which the first cell begins; lower ones count as it
    uint64_t spread;      // from there to the last cell; higher digits count as that
    uint32_t shift;       // a cell is 2^shift digits wide
    uint32_t reach;       // a power of two above the number of digits in any cell

    struct SplitterLevel *levels; // for the second digit and a few more
    uint32_t level_count;
} Splitters;

// Keeps no pointer into the sample, which may be empty. Each splitter is the shortest start of its key with which at
// most `slack` keys of the sample begin, or else all of it.
bool splitters_init(Arena *arena, Splitters *splitters, const SortOrder *order, SortedKeys sample, uint32_t parts,
                    uint32_t slack);

void splitters_place(const Splitters *splitters, const RowBatch *batch, uint32_t *places);
