// What a join does with one key, given how many rows have it.
//
// A heavy key gets a grid of ranks. Each left row takes one of the grid's rows and is copied along it, and each right
// row takes one of its columns; so every pair meets in exactly one cell. A key that is heavy on one side only gets a
// grid of one row or column: that side is spread, and the other copied.
#pragma once

#include "base/bytes.h"
#include "reduce/kinds.h"

typedef enum {
    FATE_HASHED,  // the key is light, and its rows go where it hashes to
    FATE_PAIRED,  // they meet the other side's in the grid
    FATE_ALONE,   // the counts show that they are in the result without a partner, so they are only spread
    FATE_DROPPED, // the counts show that they add nothing
} RowFate;

typedef struct {
    RowFate fates[2];
    uint32_t shares[2]; // the ways in which each side is spread; their product is the number of cells
} KeyPlan;

typedef struct {
    JoinKind kind;
    bool has_residual;
    bool every_key_is_heavy; // for testing
    uint32_t ranks;
    double input_rows; // over all ranks and keys
    double pairs;
} JoinLoad;

KeyPlan plan_key(const JoinLoad *join, const uint64_t rows[2]);

bool key_is_light(const JoinLoad *join, const uint64_t rows[2]);

// A plan in which `side` is spread over all ranks, so that its rows may stay where they are. False if the join does
// not allow that, or if the copies of the other side would outnumber those rows.
bool plan_key_in_place(const JoinLoad *join, const uint64_t rows[2], Side side, KeyPlan *plan);

// The kind of join to run on the rows whose fate is FATE_PAIRED.
JoinKind grid_join_kind(const JoinLoad *join);
