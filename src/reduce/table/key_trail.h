// A key table's keys by column, in the order of their ids. Rows that pass the same keys again in the same order, as
// each day's map of a grid does, are recognised by comparing whole columns, without a hash.
#pragma once

#include "base/arena.h"
#include "data/batch.h"

// Start one zeroed.
typedef struct {
    BatchBuffer keys; // row `i` has the id `i` + 1
    Arena text;
    uint32_t count;
    uint64_t varying; // a bit for each of the first keys that has had two values
} KeyTrail;

// `keys` are the first columns of the batches, and outlive it. Free it even when this fails.
bool key_trail_init(Context *ctx, KeyTrail *trail, const Schema *keys);
void key_trail_free(KeyTrail *trail);
void key_trail_clear(KeyTrail *trail);
uint64_t key_trail_bytes(const KeyTrail *trail);

// How many of the batch's rows from `first` on have the ids from `id` on, for certain.
uint32_t key_trail_follow(const KeyTrail *trail, const Batch *batch, uint32_t first, uint32_t id);

// Takes the keys that are new among the rows from `first` to `end`. The table has given those rows their `ids`.
bool key_trail_extend(KeyTrail *trail, const Batch *batch, const uint32_t *ids, uint32_t first, uint32_t end);

// Makes the keys of the batch's first row the whole trail.
bool key_trail_begin(KeyTrail *trail, const Batch *batch);

// The first of the batch's rows in which a key that has had only one value has another, and that key. Or the number of
// rows, if the last has no such value. The trail is no shorter than the batch.
uint32_t key_trail_find_turn(const KeyTrail *trail, const Batch *batch, uint32_t *key);
