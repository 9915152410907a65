// A box that is not a constant, such as a scalar subquery, has a column. If that has one value on all ranks, it is the
// box. Otherwise no position says anything, and all pairs are tried.
#include "exec/near/state.h"

#include "expr/evaluator.h"
#include "expr/space.h"
#include "reduce/near/items.h"
#include "shuffle/comm.h"

#include <math.h>

typedef struct {
    RowSink sink;
    Context *ctx;
    const SideGeometry *rows;
    uint64_t bounds[MOST_AXES][2]; // by item: its greatest bits, and their complement's
} BoxWatch;

static bool see_side(BoxWatch *watch, uint32_t item, double side) {
    uint64_t *bounds = watch->bounds[item];
    bounds[0] = max_u64(bounds[0], bits_of_real(side));
    bounds[1] = max_u64(bounds[1], ~bits_of_real(side));
    return side > 0 || refuse_box(watch->ctx, side);
}

static bool see_rows(RowSink *sink, const RowBatch *batch) {
    BoxWatch *watch = (BoxWatch *)sink;
    for (uint32_t item = 0; item < watch->rows->box_items; item++)
        for (uint32_t i = 0; i < batch->count; i++) {
            Value side;
            if (item_read(&watch->rows->box[item], batch->rows[i], &side) && !see_side(watch, item, side.real))
                return false;
        }
    return true;
}

// Sets `lacks` if it is NULL or NaN.
static bool see_constant(BoxWatch *watch, const Expr *const *box, bool *lacks) {
    Evaluator *evaluator = evaluator_create(watch->ctx, &(Schema){0}, box, 1);
    Vector sides;
    bool going = evaluator && evaluator_run(evaluator, &(Batch){.rows = 1}, &sides);
    for (uint32_t item = 0; going && item < type_items((*box)->type); item++) {
        const double side = ((const double *)sides.values)[item];
        if ((sides.nulls && sides.nulls[item]) || isnan(side))
            *lacks = true;
        else
            going = see_side(watch, item, side);
    }
    evaluator_free(evaluator);
    return going;
}

bool near_find_box(NearJoin *join) {
    Geometry *geometry = &join->spec.searched;
    const Ball *ball = &join->spec.nearness->ball;
    const Side side = join->boxes[LEFT] ? LEFT : RIGHT;
    BoxWatch watch = {{see_rows}, join->dealing.ctx, .rows = &geometry->sides[side]};
    if (!ball->box)
        return true;
    if (join->boxes[side] ? !partition_push_all(join->parked[side], READ_KEEP, &watch.sink) ||
                                !comm_max(watch.ctx, (uint64_t *)watch.bounds, sizeof watch.bounds / WORD)
                          : !see_constant(&watch, &ball->box, &geometry->ignores_ball))
        return false;
    for (uint32_t axis = 0; axis < ball->axes; axis++) {
        const uint64_t *bounds = watch.bounds[ball->box->type.length ? axis : 0];
        geometry->box[axis] = bounds[0] ? real_of_bits(bounds[0]) : (double)INFINITY;
        geometry->ignores_ball |= bounds[0] && bounds[0] != ~bounds[1];
    }
    geometry->is_periodic = !geometry->ignores_ball;
    return true;
}
