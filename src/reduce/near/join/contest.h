// Finds the best `count` partners of each query of a slice, among the pairs that met the condition.
//
// A pair's *score* orders as its distance does. It is worked out only where a query has more pairs than it keeps, or
// where the distance is not known to be a number, or for a reply.
#pragma once

#include "reduce/near/join/trial.h"

typedef struct {
    Trial *trial;
    bool wants_scores;
    bool may_lack;          // a distance may not be a number
    uint32_t count, scored; // of entries; the scored ones come first
    uint32_t culled_at;     // so many entries
    Buffer entries[2];      // their queries and their items
    Buffer scores;
    Buffer ranked, places;
    bool has_bars;
    uint32_t sizes[ROW_BATCH]; // by query: its entries
    uint64_t bars[ROW_BATCH];  // by query: the worst score that can still win
    Decoder input;
    Evaluator *distance; // NULL in ASOF
} Contest;

// Takes a zeroed contest. Free it even when this fails.
bool contest_init(Contest *contest, Trial *trial);
void contest_free(Contest *contest);

void contest_start(Contest *contest, bool wants_scores);

// Says that a distance that the ball orders may have overflowed.
void contest_doubt(Contest *contest);

// Enters the trial's candidates.
bool contest_enter(Contest *contest);

// Takes out the entries of the queries that are marked.
bool contest_withdraw(Contest *contest, const uint32_t *queries);

// Leaves only the winners.
bool contest_decide(Contest *contest);

static inline uint32_t *contest_queries(const Contest *contest) {
    return (uint32_t *)contest->entries[0].data;
}

static inline uint32_t *contest_items(const Contest *contest) {
    return (uint32_t *)contest->entries[1].data;
}

static inline uint64_t *contest_scores(const Contest *contest) {
    return (uint64_t *)contest->scores.data;
}
