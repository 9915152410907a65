// A chained hash table that owns copies of its rows; the one table behind joins, set operations and grouping.
//
// A node is a link, an id and then the row, and is named by its offset in words, so a probe touches one slot and then
// one cache line a node. Node 0 ends every chain and has the id 0; real ids count from 1 in the order of adding.
// Lookups advance a whole batch by one node at a time, without branches, so cache misses overlap.
#pragma once

#include "data/key.h"

typedef struct {
    uint32_t next; // in its chain, or 0
    uint32_t id;
    char row[];
} KeyNode;

// Start one as `KeyTable table = {.ctx = ctx}`, and reset it before use.
typedef struct {
    Context *ctx;
    const RowLayout *layout; // of its rows
    Buffer nodes;            // KeyNodes, each followed by its row
    Buffer slots;            // a uint32_t for each chain: its first node
    uint32_t mask;           // the number of slots, a power of two, less one
    uint32_t count;          // of rows, and so the highest id
    bool keys_differ;        // known only after key_table_study()
} KeyTable;

// Empties the table, keeps its memory, and sizes it for about `expected` rows. It grows past that.
bool key_table_reset(KeyTable *table, const RowLayout *layout, uint64_t expected);
void key_table_free(KeyTable *table);

static inline uint64_t key_table_bytes(const KeyTable *table) {
    return table->nodes.size + ((uint64_t)table->mask + 1) * sizeof(uint32_t);
}

static inline const KeyNode *key_node(const char *nodes, uint32_t node) {
    return (const KeyNode *)(nodes + (size_t)node * WORD);
}

// Adds every row, equal keys too.
bool key_table_add(KeyTable *table, const RowBatch *batch);

// Gives the id of each row's key, or 0. The rows may have another layout with the same key columns.
void key_table_find(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, uint32_t *ids);

// The same, but it gives nodes.
void key_table_find_nodes(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, uint32_t *nodes);

// Gives the id of each row's key, adding the rows whose keys are new. `added` lists those, in the order of their ids.
bool key_table_intern(KeyTable *table, const RowBatch *batch, uint32_t *ids, RowBatch *added);

// Finds out whether all keys differ, so that walks can end at their first match. It costs a lookup of every row.
void key_table_study(KeyTable *table);

// The rows of a batch that are still walking their chains, and where each stands.
typedef struct {
    uint32_t count;
    uint32_t rows[ROW_BATCH];  // positions in the batch
    uint32_t nodes[ROW_BATCH]; // the next for each to compare with; never 0
} ChainWalk;

// Puts each of `count` rows at the head of its chain, and leaves out those whose chains are empty.
void key_table_start_walk(const KeyTable *table, const uint32_t *hashes, uint32_t count, ChainWalk *walk);

// Takes the nodes whose ids are flagged out of the chain of `hash`. key_table_next() still gives them.
void key_table_unlink(KeyTable *table, uint32_t hash, const uint8_t *flags);

// Moves every walking row on by one node. Lists the rows whose keys equal the node that they leave, with that node,
// and returns how many. Both lists need room for all the walking rows.
uint32_t key_table_step(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, ChainWalk *walk,
                        uint32_t *rows, uint32_t *nodes);

// Takes the rows whose `marks`, by their place in the walk, are zero out of it.
void chain_walk_keep(ChainWalk *walk, const uint32_t *marks);

// Start one zeroed.
typedef struct {
    size_t offset;     // of the next row, from the first
    uint32_t first_id; // of the rows last given; the others follow it
    uint32_t given;    // rows so far
} KeyTableCursor;

// Gives the table's next rows, in the order of their ids. False at the end.
bool key_table_next(const KeyTable *table, KeyTableCursor *cursor, RowBatch *batch);
