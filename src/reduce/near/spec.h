// What the parts of a join by nearness agree on.
#pragma once

#include "reduce/join/join.h"
#include "reduce/near/geometry.h"
#include "reduce/sort/sort_key.h"

typedef struct {
    JoinSpec join;
    const Nearness *nearness;
    const RowLayout *tagged[2]; // by side: its rows as guests; see cells/guests.h
    const RowLayout *tickets;   // of the replies that only say that a guest has a partner
    Geometry dealt;             // by which rows are dealt to cells
    Geometry searched;          // by which they meet in a cell; the side that is not indexed is the carrier
    Side indexed;
    bool has_few_queries; // for the rows that are indexed
    bool streams;         // past one index of a whole side
    bool wanders;         // a left row goes to one cell, and to others only if a better partner could lie there

    // Where partners are chosen:
    Schema distance_columns; // those that the distance reads
    SortOrder ties;          // of right rows: by their operands, and then by what settles ties
    uint32_t operand_count;  // of its keys
    SortOrder records;       // see join/records.h
} NearSpec;

static inline bool spec_chooses(const NearSpec *spec) {
    return spec->nearness->choosing != CHOOSE_ALL;
}

// Whether the nearest rows by the ball are those to choose.
static inline bool spec_ball_orders(const NearSpec *spec) {
    return spec->nearness->ball_orders && !spec->searched.ignores_ball;
}

// Whether the fate of a row of `side` depends on all its partners, so that its copies must be reconciled.
static inline bool spec_tracks(const NearSpec *spec, Side side) {
    return join_tracks_matches(spec->join.kind, side) || (spec_chooses(spec) && side == LEFT);
}
