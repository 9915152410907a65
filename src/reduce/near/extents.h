// The extents of a batch of rows, by axis; see geometry.h.
//
// On the sky a position becomes a unit vector and a radius a chord, so no pole or meridian is special. In a periodic
// box positions are wrapped into it. Radii are widened by more than the condition and this arithmetic can round.
//
// A row's *reach* is the box of keys around its extent. It has a last axis for the hash of the row's equal keys. On a
// periodic axis it may run out at one face and in at the other, and its low key is then above its high one.
#pragma once

#include "reduce/near/stretch.h"

// Not a power of two, so that the axes do not share cache sets.
enum { AXIS_STRIDE = ROW_BATCH + 24 };

// A coordinate beyond this counts as this, so that no square overflows. That only ever shortens a distance.
static const double FARTHEST = 1e150;

typedef struct {
    Context *ctx;
    const Geometry *geometry;
    Side side;
    uint32_t count;
    uint32_t present[ROW_BATCH]; // 0 for a row that can have no partner; its other values mean nothing
    double *centres;             // AXIS_STRIDE for each axis of the ball
    double *radii;               // if the side has any
    double *errors;              // of the ball's carrier: by how much a distance from the row may be off
    int64_t *lows, *highs;       // AXIS_STRIDE for each axis; the same if the side is points
    int64_t *places;             // on a ruler: the rows' own keys
    double *room;
} Extents;

// `geometry` must outlive it.
Extents *extents_create(Context *ctx, const Geometry *geometry, Side side);
void extents_free(Extents *extents);

// Finds the balls, and the keys of the bands. Fails on a latitude or a radius that cannot be.
bool extents_find(Extents *extents, const RowBatch *batch);

// For left rows that wander: shrinks each ball to its limit. In ASOF a limit of 0 leaves the last point of the stretch.
void extents_narrow(Extents *extents, const double *limits);

// After extents_find(), adds the other keys of each row's reach.
void extents_reach(Extents *extents, const RowBatch *batch);

// In place of extents_reach(): makes each reach the one point at which a search for the best partner should start.
void extents_home(Extents *extents, const RowBatch *batch);

// The share of itself by which a distance may be off.
double ball_rounding(const Ball *ball);

// The place on a band that a key stands for, within FARTHEST.
ALWAYS_INLINE double place_of_key(int64_t key, bool is_real) {
    const int64_t most = key_of_real(FARTHEST);
    return is_real ? real_of_key(key > most ? most : key < ~most ? ~most : key) : (double)key;
}

// Of a stretch. One that is open at one end lies at its other.
static inline double middle_of_keys(int64_t low_key, int64_t high_key, bool is_real) {
    const double open = is_real ? FARTHEST : 0x1p63;
    const double low = place_of_key(low_key, is_real);
    const double high = place_of_key(high_key, is_real);
    return low <= -open ? high : high >= open ? low : (low + high) / 2;
}
