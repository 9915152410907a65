// The worst-case optimal join of tries in memory, after Ngo, Re and Rudra's generic join.
#pragma once

#include "reduce/join/tuple_output.h"

typedef struct {
    const MultiwayInput *inputs;
    uint32_t input_count;
    const RowLayout *const *key_layouts; // of each attribute: its value as a key of one column
    uint32_t attribute_count;
} MultiwaySpec;

// Works in `arena`. The dictionaries are those that the tries were built with; no trie is empty.
bool generic_join(Arena *arena, const MultiwaySpec *spec, const Trie *tries, const KeyTable *dictionaries,
                  TupleOutput *output);
