// A Nearness, worked out for rows: where its operands lie in them, and which side carries its constants.
//
// Each row has an *extent*: a ball, and a stretch of each band. The extents of two partners overlap. A constant, such
// as the 25 of abs(a.t - b.t) <= 25, widens the extents of one side only, the *carrier*, and so does the allowance for
// rounding. The other side's rows can then be points, which are never copied and are the quickest to index.
#pragma once

#include "data/row.h"
#include "reduce/near/nearness.h"

// One number of a row.
typedef struct {
    TypeKind kind;
    uint32_t offset;
    uint32_t null_offset; // or NO_NULLS
    bool has_nat;
} RowItem;

// One end of a row's stretch of a band.
typedef struct {
    bool is_open;
    int outward; // -1 at the low end, and 1 at the high one
    uint32_t count;
    RowItem items[MOST_ADDENDS];
    int64_t factors[MOST_ADDENDS];
    Value shift;     // added to the sum
    double slack;    // it moves outwards by this share of the magnitudes of its terms
    bool is_stepped; // in a real band: it moves inwards to the next float
} StretchEnd;

typedef struct {
    bool is_real;
    bool is_point; // so the ends are the same
    StretchEnd ends[2];
} Stretch;

typedef struct {
    const RowLayout *layout;
    const Expr *const *exprs; // one for each column of the layout
    RowItem position[MOST_AXES];
    uint32_t box_items; // if the box is an operand of this side
    RowItem box[MOST_AXES];
    RowItem radius;    // if the ball has one for this side
    bool carries_ball; // its constant radius
    bool has_radius;   // of either kind
    Stretch stretches[MOST_AXES];
    bool is_points; // on every axis
} SideGeometry;

// The axes are the ball's and then the bands.
typedef struct {
    const Nearness *nearness;
    uint32_t ball_axes, axes;
    bool is_ruler; // the ball is a difference of integers that orders the partners, and counts as a band
    bool is_rough; // the sky is an octahedron, which needs no sines. Only the reaches hold, and no distance
    bool is_periodic;
    bool ignores_ball;     // its box differs from row to row, so all positions count as one
    double box[MOST_AXES]; // by axis of the ball; INFINITY for an open one
    SideGeometry sides[2];
} Geometry;

enum { MOST_OPERANDS = MOST_AXES * (1 + 2 * MOST_ADDENDS) + 2 };

// Lists the operands of one side but the box, perhaps with repeats, and returns how many.
uint32_t nearness_operands(const Nearness *nearness, Side side, const Expr **operands);

// The column whose expression is `operand`, and one item of it.
uint32_t geometry_column(const SideGeometry *side, const Expr *operand);
RowItem geometry_item(const SideGeometry *side, const Expr *operand, uint32_t item);

// Works out the rest from `nearness`, the box, and each side's `layout` and `exprs`. Where either side could carry a
// constant, `carrier` does.
void geometry_arrange(Geometry *geometry, Side carrier);

// Gives the ball's constant radius to `carrier` even if that makes both sides' rows balls.
void geometry_give_radius(Geometry *geometry, Side carrier);

// One band alone, whose rows can simply be sorted.
static inline bool geometry_is_line(const Geometry *geometry) {
    return geometry->axes == 1 && geometry->ball_axes == 0;
}
