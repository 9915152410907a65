// A row whose fate depends on all its partners, and that reaches several cells, becomes a *guest* in each of them. Its
// copies begin with a tag. The rank that issued the tag's ticket keeps the row in a ledger. Cells send it *replies*,
// which are rows that begin with the ticket, and it settles the row once all have come.
#pragma once

#include "data/store/partition.h"
#include "reduce/kinds.h"

typedef struct {
    uint64_t ticket;
    double limit; // no better partner is farther; see extents_narrow()
} Tag;

enum { TICKET_RANK_BITS = 24 };

static inline uint32_t ticket_rank(uint64_t ticket) {
    return (uint32_t)(ticket & ((1U << TICKET_RANK_BITS) - 1));
}

static inline Side ticket_side(uint64_t ticket) {
    return ticket >> TICKET_RANK_BITS & 1 ? RIGHT : LEFT;
}

// The tag before a guest's row.
static inline Tag tag_of(const char *row) {
    Tag tag;
    memcpy(&tag, row - sizeof tag, sizeof tag);
    return tag;
}

// Good only for moving and storing the tagged rows.
const RowLayout *tagged_layout(Arena *arena, const RowLayout *layout);

void rows_skip_tags(const RowBatch *tagged, RowBatch *rows);

// Start one with all but its last three members.
typedef struct {
    Context *ctx;
    Side side;
    const RowLayout *layout;
    Partition *rows; // in the order of their tickets; NULL if none of them is given alone
    uint64_t issued;
    Buffer matched; // a bit for each ticket
    Buffer staging;
} Ledger;

void ledger_free(Ledger *ledger);

// Pushes the rows with new tags to `guests`. With NULL there are no limits.
bool ledger_issue(Ledger *ledger, const RowBatch *rows, const double *limits, RowSink *guests);

void ledger_mark(Ledger *ledger, uint64_t ticket);

// Pushes the rows that were marked, or those that were not, and empties it.
bool ledger_settle(Ledger *ledger, Mark wanted, RowSink *sink);
