// One relation of a multiway join, as a trie over its keys in the order in which the join binds them.
//
// Key values become dense ids from a dictionary that all relations with that attribute share. So keys of every type
// are alike from here on, they sort by counting, and an array can look them up.
#pragma once

#include "data/store/partition.h"
#include "reduce/table/key_table.h"

typedef struct {
    const RowLayout *layout;
    const uint32_t *attributes; // of its key columns, ascending
    Schema columns;             // those that it gives to the result
} MultiwayInput;

typedef struct {
    uint32_t *ids;      // ascending among the children of one node
    uint32_t *children; // where each node's start in the next level, or in the rows; and one more for the end
    uint32_t count;     // of nodes
} TrieLevel;

typedef struct {
    TrieLevel *levels; // one for each key column
    uint32_t level_count;
    uint32_t row_count; // duplicates included
    const char **rows;  // in the order of the keys; NULL when the relation gives no columns
} Trie;

// Some rows of one relation.
typedef struct {
    Partition partition; // borrowed
    uint32_t bucket;     // the one that holds them
    uint64_t rows;
} RelationPart;

// Loads a part, and leaves it as it is. The trie lives in `arena`. There is a dictionary for each attribute. The
// first part to use one fills it; later ones leave out the rows whose values it lacks, and so may give an empty trie.
bool trie_build(Arena *arena, const MultiwayInput *input, const RelationPart *part, KeyTable *dictionaries, Trie *trie);

// The bytes for each row beside the row itself.
static inline uint64_t trie_row_overhead(uint32_t key_count) {
    return 24 + 32 * (uint64_t)key_count;
}

// About the memory that a part takes as a trie, with its share of the dictionaries.
uint64_t trie_bytes(const MultiwayInput *input, const RelationPart *part);
