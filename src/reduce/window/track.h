// The sorted rows of a window as one rank sees them. Rows are numbered through all ranks. A rank has its own stretch of
// them, and a halo: the rows of other ranks that the edges of its frames pass over.
#pragma once

#include "data/store/tape.h"

typedef struct {
    Context *ctx;
    Tape own;
    Tape halo; // has only the first columns, those that functions read
    Span owned;
    const Span *fetched; // the halo's rows, in order
    uint32_t fetched_count;
    uint32_t step; // the most rows to read at once
} Track;

// Adds rows to a pile that has the listed columns. They must be on the track.
bool track_add(Track *track, const uint32_t *columns, Span rows, Pile *pile);

// The same, in place of what the pile holds.
static inline bool track_read(Track *track, const uint32_t *columns, Span rows, Pile *pile) {
    pile_clear(pile);
    return track_add(track, columns, rows, pile);
}

// The first rows of `rows` that may be read at once.
static inline Span track_step(const Track *track, Span rows) {
    return (Span){rows.first, min_u64(rows.end, rows.first + track->step)};
}
