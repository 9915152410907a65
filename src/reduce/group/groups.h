// A table of groups: their keys, and the state of each aggregate for each. Combiners and reducers both fill one.
#pragma once

#include "data/decoder.h"
#include "data/encoder.h"
#include "reduce/group/accumulator.h"
#include "reduce/table/key_cache.h"
#include "reduce/table/key_table.h"
#include "reduce/table/key_trail.h"

// What an aggregation computes, and the rows that it moves. All three layouts have the same key columns.
typedef struct {
    const RowLayout *keys;    // the key columns alone
    const RowLayout *raw;     // the input's columns
    const RowLayout *partial; // the keys, and a state for each aggregate
    const Aggregate *aggregates;
    uint32_t aggregate_count;
} Aggregation;

bool aggregation_init(Arena *arena, Aggregation *aggregation, const Schema *input, uint32_t key_count,
                      const Aggregate *aggregates, uint32_t aggregate_count);

typedef enum { FORM_RAW, FORM_PARTIAL, FORM_RESULT } GroupForm;

typedef struct {
    RowSink key_sink; // takes the rows of `key_encoder`, and interns them
    const Aggregation *aggregation;
    KeyTable *table;           // unused without keys
    Accumulator *accumulators; // one for each aggregate
    Encoder key_encoder;       // of a batch that comes
    Decoder key_decoder;       // of the groups that leave
    Vector *columns;           // of a batch that leaves, or of keys that are looked up
    KeyCache *cache;           // in front of the table; may be NULL
    KeyTrail trail;            // in front of both, if it has a schema
    uint32_t expected;         // the id after that of the last row
    BatchBuffer gathered;      // some rows of the batch at hand
    uint32_t *next_ids;        // where those of the next keys go, since the encoder may pass a batch on in parts
    uint32_t ids[BATCH_ROWS];  // the group of each of its rows
} Groups;

// The caller owns `table`, and resets it to the layout of the keys. Free the groups even when this fails.
bool groups_init(Groups *groups, const Aggregation *aggregation, KeyTable *table);
void groups_free(Groups *groups);

// For a table that will see its keys again and again, until its first reset.
bool groups_use_cache(Groups *groups);

// For one that will see them in the same order too.
bool groups_use_trail(Groups *groups);

// Forgets the states, as is needed whenever the table is reset.
void groups_reset(Groups *groups);

// The memory beside the table.
uint64_t groups_state_bytes(const Groups *groups);

// Takes a batch of FORM_RAW or FORM_PARTIAL.
bool groups_fold(Groups *groups, const Batch *batch, GroupForm form);

// The steps of that, for a caller that knows the groups: it adds states for the ids up to `count`, and folds raw rows
// into them, by their `ids` or all into one.
bool groups_cover(Groups *groups, uint32_t count);
bool groups_update(Groups *groups, const uint32_t *ids, const Batch *batch);
bool groups_update_run(Groups *groups, uint32_t id, const Batch *batch, uint32_t first, uint32_t end);

// Pushes the results of the first `count` groups, which have these values of their one key.
bool groups_emit_with_keys(Groups *groups, Vector keys, uint32_t count, Sink *sink);

// Pushes every group as FORM_PARTIAL or FORM_RESULT. Without keys there is always one.
bool groups_emit(Groups *groups, GroupForm form, Sink *sink);
