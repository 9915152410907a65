// What a join's condition says about where the partners of a row can lie.
//
// It is only a necessary condition: every pair that the join gives meets it, and the join still tests its whole
// condition on the pairs that do. An *operand* is an expression that reads one side, and is computed for each of its
// rows. A row has no partner if one of its operands is NULL or NaN, or has such an item.
#pragma once

#include "expr/expr.h"
#include "reduce/kinds.h"

// The most axes of a ball and of bands together, and the most operands in one sum.
enum { MOST_AXES = 16, MOST_ADDENDS = 4 };

typedef struct {
    const Expr *operand; // a number or a time, which counts as it is stored
    int64_t factor;      // a sign, times what brings a time to the band's unit
} Addend;

typedef struct {
    uint32_t count; // at least 1
    Addend terms[MOST_ADDENDS];
} Addends;

// The edge of side s says: sums[s] + offset <= sums[the other side].
typedef struct {
    bool exists;
    Addends sums[2]; // by side
    Value offset;    // `real` in a real band, else `integer`
    bool is_strict;  // < holds, and not just <=; never with `rounding`
    double rounding; // it may fail by this share of the magnitudes of all its terms; 0 if the condition does not round
} Edge;

// One axis, on which each row has a stretch from the sum of its own edge to its sum in the other side's edge.
typedef struct {
    bool is_real;  // sums are worked out in float64. Else they are exact, with any float term rounded outwards
    Edge edges[2]; // by side; at least one exists
} Band;

typedef enum {
    METRIC_NONE,
    METRIC_SPACE, // Euclidean, perhaps in a periodic box
    METRIC_SKY,   // the angle between two (longitude, latitude) in degrees
} Metric;

// Says: the distance of the two positions <= radius + radii[LEFT] + radii[RIGHT].
typedef struct {
    Metric metric;
    uint32_t operand_count;          // of each position; 2 on the sky
    const Expr *const *positions[2]; // by side: operands whose items, in turn and as they are stored, are coordinates
    uint32_t axes;                   // all those items; 3 on the sky, where a position becomes a unit vector
    const Expr *box;                 // NULL; or float64, a number or an array, that is constant or an operand
    double radius;                   // at least 0; INFINITY where nothing bounds the distance
    const Expr *radii[2];            // by side: NULL, or an operand that is a float. A negative one counts as 0
    bool refuses_negative;           // the one of `radii` is the whole bound as the user wrote it, so that is an error
    double degrees;                  // on the sky: in one unit of the radii
    double rounding;                 // the condition's distance may be off by this share of itself
} Ball;

typedef enum {
    CHOOSE_ALL,
    CHOOSE_NEAREST, // the `count` right rows with the least `distance`
    CHOOSE_LATEST,  // ASOF: the right row that is last on the one band
} Choosing;

// With CHOOSE_LATEST there is no ball, and one band whose RIGHT edge exists. The right sum of that edge is one term,
// which is exact in the band: a float if that is real, and else an integer of at most 64 bits or a time, with the
// factor 1 or -1. Any LEFT edge has the same right sum.
typedef struct {
    Ball ball;
    uint32_t band_count;
    const Band *bands;
    Choosing choosing;
    uint64_t count;       // of partners to choose for each left row
    const Expr *distance; // CHOOSE_NEAREST: over both sides; a float, an integer of at most 64 bits, or an interval
    bool ball_orders;     // `distance` rises with the ball's own, and is a number wherever that is
    Schema ties;          // the right columns that settle ties, in their order
} Nearness;
