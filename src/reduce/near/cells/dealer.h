// Deals the rows of one side to the targets of the leaves that they reach.
#pragma once

#include "reduce/near/cells/cuts.h"
#include "reduce/near/cells/guests.h"
#include "reduce/near/spec.h"

// What all the dealers of a join share on one rank.
typedef struct {
    Context *ctx;
    const NearSpec *spec;
    Ledger ledgers[2];
    RowSink *absent[2]; // takes the rows that can have no partner; NULL drops them
    uint64_t copied;    // rows beyond the first copy of each
} Dealing;

typedef struct Dealer Dealer;
struct Dealer {
    RowSink sink;
    bool (*deliver)(void *state, const RowBatch *rows, const uint32_t *targets);
    void *state;
    RowSink *guests; // takes the tracked rows that reach several targets, with new tags; NULL if they have tags
    Dealing *dealing;
    Cuts *cuts;
    Side side;
    Extents *extents;
    uint32_t *leaves; // of one row
    uint64_t *stamps; // by target: the last row that was listed for it
    uint64_t stamp;
};

// Takes a dealer with its members from `deliver` to `side`. Free it even when this fails. Where left rows wander, the
// right ones must all be dealt before them, and the hulls closed.
bool dealer_init(Dealer *dealer, uint32_t target_count);
void dealer_free(Dealer *dealer);

// Whether the cuts have hulls, which the dealer of the right side fills.
static inline bool spec_uses_hulls(const NearSpec *spec) {
    return spec->wanders && spec->dealt.ball_axes;
}
