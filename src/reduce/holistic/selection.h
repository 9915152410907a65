// The quantiles of one column in each group: what is asked, the rows that carry the values, and the results.
#pragma once

#include "reduce/holistic/quantile.h"
#include "reduce/table/key_table.h"

// All its layouts have the same key columns. Values travel as ordinals.
typedef struct {
    const RowLayout *keys;    // the key columns alone
    const RowLayout *singles; // with one value, which may be NULL
    const RowLayout *runs;    // with a string that holds any number of values
    const RowLayout *tallies; // with a count of values
    const RowLayout *results;
    uint32_t column; // of the values, in the input
    Type argument;
    const Quantile *quantiles;
    uint32_t quantile_count;
    uint32_t place_count; // that all of them need together
} Selection;

// `output` has the keys, and then a column for each of the aggregates, which all have one argument.
bool selection_init(Arena *arena, Selection *selection, const Schema *input, const Schema *output, uint32_t key_count,
                    const Aggregate *aggregates);

// For a group of `count` values, at least one.
void selection_places(const Selection *selection, uint64_t count, uint64_t *places);

// The ordinals in a row of `singles` or of `runs`. They need not be aligned.
ALWAYS_INLINE Bytes row_ordinals(const RowLayout *layout, const char *row, bool is_run) {
    const RowSlot *slot = &layout->slots[layout->key_count];
    if (is_run)
        return row_string(layout, row, slot);
    const bool is_null = slot->has_nat ? (int64_t)load_word(row + slot->offset) == NOT_A_TIME
                                       : slot->null_offset != NO_NULLS && row[slot->null_offset];
    return (Bytes){row + slot->offset, is_null ? 0 : sizeof(int64_t)};
}

// Knows the groups' values.
typedef struct Finder Finder;
struct Finder {
    // Gives the number of a group's values, and the ordinals at its places. The ids come in order, from 1.
    bool (*find)(Finder *finder, uint32_t id, uint64_t *count, const int64_t **found);
};

// Pushes the keys and the results of each group in `table`. Without keys there is one group.
bool selection_emit(const Selection *selection, const KeyTable *table, Finder *finder, Sink *sink);
