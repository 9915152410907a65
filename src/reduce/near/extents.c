#include "reduce/near/extents.h"

#include "data/key.h"
#include "expr/space.h"
#include "expr/tree/value.h"
#include "reduce/near/items.h"
#include "types/number_text.h"

#include <math.h>

// Generous bounds on the errors of distances: as a share of them, of a coordinate or a box, and of a unit vector.
static const double DISTANCE_ROUNDING = 0x1p-47;
static const double COORDINATE_ROUNDING = 0x1p-50;
static const double VECTOR_ROUNDING = 0x1p-48;

// Differences below these have squares that vanish, in float64 and in float32.
static const double LEAST_SQUARED = 1e-150;
static const double LEAST_SQUARED_FLOAT32 = 1e-18;
static const double FINEST_FLOAT32_ROUNDING = 0x1p-30;

// The most that a coordinate on the octahedron changes by in one degree of any path: the root of 2, over 90.
static const double OCTAHEDRON_PER_DEGREE = 0.01572;

// A reach that comes closer than this to going round a box is taken to do so.
static const double WIDEST_SHARE_OF_BOX = 0.49;

Extents *extents_create(Context *ctx, const Geometry *geometry, Side side) {
    const size_t keys = ((size_t)geometry->axes + 1) * AXIS_STRIDE;
    const size_t reals = ((size_t)geometry->ball_axes + 6) * AXIS_STRIDE;
    Extents *extents = allocate_zeroed(ctx, 1, sizeof *extents + (2 * keys + reals) * WORD);
    if (!extents)
        return NULL;
    extents->ctx = ctx;
    extents->geometry = geometry;
    extents->side = side;
    extents->lows = (int64_t *)(extents + 1);
    extents->highs = extents->lows + (geometry->sides[side].is_points ? 0 : keys);
    extents->radii = (double *)(extents->lows + 2 * keys);
    extents->errors = extents->radii + AXIS_STRIDE;
    extents->centres = extents->errors + AXIS_STRIDE;
    extents->room = extents->centres + (size_t)geometry->ball_axes * AXIS_STRIDE;
    extents->places =
        geometry->sides[side].is_points ? extents->lows : (int64_t *)(extents->room + (size_t)3 * AXIS_STRIDE);
    return extents;
}

void extents_free(Extents *extents) {
    free(extents);
}

double ball_rounding(const Ball *ball) {
    return 2 * ball->rounding + DISTANCE_ROUNDING;
}

VECTORISED static void unit_vectors(const double *restrict longitudes, const double *restrict latitudes, size_t count,
                                    double *restrict centres) {
    for (size_t i = 0; i < count; i++) {
        double sines[2];
        double cosines[2];
        sincos_degrees(longitudes[i], &sines[0], &cosines[0]);
        sincos_degrees(latitudes[i], &sines[1], &cosines[1]);
        centres[i] = cosines[1] * cosines[0];
        centres[AXIS_STRIDE + i] = cosines[1] * sines[0];
        centres[(size_t)2 * AXIS_STRIDE + i] = sines[1];
    }
}

// A circle of latitude becomes a square, whose size falls evenly to nothing at the poles.
VECTORISED static void octahedron_points(const double *restrict longitudes, const double *restrict latitudes,
                                         size_t count, double *restrict centres) {
    for (size_t i = 0; i < count; i++) {
        const double turns = longitudes[i] * (1.0 / 360) + ROUNDING_SHIFT - ROUNDING_SHIFT;
        const double quarters = (longitudes[i] - 360 * turns) * (1.0 / 90);
        const double height = latitudes[i] * (1.0 / 90);
        // Rounding can leave a little over two quarters, where both waves must still be right.
        centres[i] = (1 - fabs(height)) * (fabs(2 - fabs(quarters)) - 1);
        centres[AXIS_STRIDE + i] = (1 - fabs(height)) * copysign(1, quarters) * (1 - fabs(1 - fabs(quarters)));
        centres[(size_t)2 * AXIS_STRIDE + i] = height;
    }
}

static bool find_sky_centres(Extents *extents, const RowBatch *batch) {
    const RowItem *items = extents->geometry->sides[extents->side].position;
    double *longitudes = extents->room;
    double *latitudes = longitudes + AXIS_STRIDE;
    const size_t count = batch->count;
    const bool is_usual =
        items_read_within(&items[0], batch, -SINCOS_MOST_DEGREES, SINCOS_MOST_DEGREES, longitudes, extents->present);
    for (size_t i = items_read_within(&items[1], batch, -90, 90, latitudes, extents->present) ? count : 0; i < count;
         i++)
        if (fabs(latitudes[i]) > 90)
            return refuse_latitude(extents->ctx, latitudes[i]);
    for (size_t i = is_usual ? count : 0; i < count; i++) {
        extents->present[i] &= !isinf(longitudes[i]);
        longitudes[i] = extents->present[i] ? fmod(longitudes[i], 360) : 0;
    }
    if (extents->geometry->is_rough)
        octahedron_points(longitudes, latitudes, count, extents->centres);
    else
        unit_vectors(longitudes, latitudes, count, extents->centres);
    return true;
}

// A position at infinity is infinitely far from all others, if its distance is a number at all.
static bool can_reach_infinity(const Geometry *geometry, uint32_t axis) {
    const Ball *ball = &geometry->nearness->ball;
    return !geometry->nearness->ball_orders && (isinf(ball->radius) || ball->radii[LEFT] || ball->radii[RIGHT]) &&
           (!geometry->is_periodic || isinf(geometry->box[axis]));
}

static void find_space_centres(Extents *extents, const RowBatch *batch) {
    const Geometry *geometry = extents->geometry;
    const SideGeometry *side = &geometry->sides[extents->side];
    const size_t count = batch->count;
    for (uint32_t item = 0; item < side->box_items; item++)
        items_read_reals(&side->box[item], batch, extents->room, extents->present);
    for (uint32_t axis = 0; axis < geometry->ball_axes; axis++) {
        double *values = extents->centres + (size_t)axis * AXIS_STRIDE;
        const double box = geometry->is_periodic ? geometry->box[axis] : (double)INFINITY;
        const bool is_usual = items_read_within(&side->position[axis], batch, isinf(box) ? -FARTHEST : 0,
                                                fmin(box, FARTHEST), values, extents->present);
        for (size_t i = is_usual ? count : 0; i < count; i++) {
            extents->present[i] &= !isinf(values[i]) || can_reach_infinity(geometry, axis);
            values[i] = extents->present[i] ? fmax(-FARTHEST, fmin(wrap_into_box(values[i], box), FARTHEST)) : 0;
        }
        if (geometry->ignores_ball)
            memset(values, 0, count * sizeof *values);
    }
}

VECTORISED static void find_errors(const Geometry *geometry, const double *restrict centres, size_t count,
                                   double *restrict errors) {
    const Ball *ball = &geometry->nearness->ball;
    double least = ball->metric == METRIC_SKY                 ? VECTOR_ROUNDING
                   : ball->rounding > FINEST_FLOAT32_ROUNDING ? LEAST_SQUARED_FLOAT32
                                                              : LEAST_SQUARED;
    for (uint32_t axis = 0; geometry->is_periodic && axis < geometry->ball_axes; axis++)
        least += isinf(geometry->box[axis]) ? 0 : geometry->box[axis] * COORDINATE_ROUNDING;
    for (size_t i = 0; i < count; i++)
        errors[i] = least;
    for (size_t axis = 0; ball->metric == METRIC_SPACE && axis < geometry->ball_axes; axis++)
        for (size_t i = 0; i < count; i++)
            errors[i] += fabs(centres[axis * AXIS_STRIDE + i]) * COORDINATE_ROUNDING;
}

ALWAYS_INLINE double chord_of(double degrees) {
    double sine = 0;
    double cosine = 0;
    sincos_degrees(degrees < 180 ? degrees / 2 : 90, &sine, &cosine);
    return 2 * sine;
}

// A chord is no longer than those of its parts, so each part of a radius can become one alone.
VECTORISED static void widen_radii(const Geometry *geometry, bool has_own, const double *restrict errors, size_t count,
                                   double *restrict radii) {
    const Ball *ball = &geometry->nearness->ball;
    const bool is_rough = ball->metric == METRIC_SKY && geometry->is_rough;
    const bool is_sky = ball->metric == METRIC_SKY && !is_rough;
    const double scale = (1 + ball_rounding(ball)) * (is_rough ? ball->degrees * OCTAHEDRON_PER_DEGREE : 1);
    const double degrees = ball->degrees;
    if (!has_own)
        memset(radii, 0, count * sizeof *radii);
    for (size_t i = 0; has_own && i < count; i++)
        radii[i] = radii[i] > 0 ? radii[i] * scale : 0;
    for (size_t i = 0; has_own && is_sky && i < count; i++)
        radii[i] = chord_of(radii[i] * degrees);
    const double constant = is_sky ? chord_of(ball->radius * scale * degrees) : ball->radius * scale;
    for (size_t i = 0; errors && i < count; i++)
        radii[i] += constant + errors[i];
}

static bool refuse_radius(Context *ctx, const RowItem *radius, const char *row) {
    Cell cell;
    char text[NUMBER_TEXT_BYTES];
    memcpy(&cell, row + radius->offset, kind_size(radius->kind));
    number_text(radius->kind, &cell, 0, text);
    return fail(ctx, STATUS_FAILED, "the radius %s is negative; leave such rows out with WHERE", text);
}

static bool find_radii(Extents *extents, const RowBatch *batch) {
    const SideGeometry *side = &extents->geometry->sides[extents->side];
    const Ball *ball = &extents->geometry->nearness->ball;
    const size_t count = batch->count;
    const Expr *own = ball->radii[extents->side];
    const bool is_usual =
        !own || items_read_within(&side->radius, batch, 0, INFINITY, extents->radii, extents->present);
    for (size_t i = is_usual || !ball->refuses_negative ? count : 0; i < count; i++)
        if (extents->radii[i] < 0)
            return refuse_radius(extents->ctx, &side->radius, batch->rows[i]);
    if (side->carries_ball)
        find_errors(extents->geometry, extents->centres, count, extents->errors);
    if (side->has_radius)
        widen_radii(extents->geometry, own != NULL, side->carries_ball ? extents->errors : NULL, count, extents->radii);
    return true;
}

// Sets the stretches on a ruler from the radii.
VECTORISED static void lay_on_ruler(const int64_t *restrict places, const double *restrict radii, size_t count,
                                    int64_t *restrict lows, int64_t *restrict highs) {
    for (size_t i = 0; i < count; i++) {
        const int64_t radius = (int64_t)(radii[i] < 0x1p62 ? radii[i] : 0x1p62);
        const bool is_endless = radius == (int64_t)1 << 62;
        lows[i] = is_endless || places[i] < INT64_MIN + radius ? INT64_MIN : places[i] - radius;
        highs[i] = is_endless || places[i] > INT64_MAX - radius ? INT64_MAX : places[i] + radius;
    }
}

static bool find_balls(Extents *extents, const RowBatch *batch) {
    const Geometry *geometry = extents->geometry;
    if (geometry->is_ruler)
        items_read_integers(geometry->sides[extents->side].position, batch, extents->places, extents->present);
    else if (geometry->nearness->ball.metric == METRIC_SPACE)
        find_space_centres(extents, batch);
    else if (!find_sky_centres(extents, batch))
        return false;
    if (!find_radii(extents, batch))
        return false;
    if (geometry->is_ruler && extents->side == LEFT)
        lay_on_ruler(extents->places, extents->radii, batch->count, extents->lows, extents->highs);
    return true;
}

// A stretch that ends before it starts holds no point, but another stretch can span both its ends, and so its start.
VECTORISED static void mend_inverted(const int64_t *restrict lows, int64_t *restrict highs, size_t count,
                                     uint32_t can_pair, uint32_t *restrict present) {
    for (size_t i = 0; i < count; i++) {
        present[i] &= can_pair | (lows[i] <= highs[i]);
        highs[i] = highs[i] < lows[i] ? lows[i] : highs[i];
    }
}

bool extents_find(Extents *extents, const RowBatch *batch) {
    const Geometry *geometry = extents->geometry;
    extents->count = batch->count;
    fill_with(extents->present, batch->count, 1);
    if (geometry->nearness->ball.metric != METRIC_NONE && !find_balls(extents, batch))
        return false;
    for (uint32_t band = 0; band < geometry->nearness->band_count; band++) {
        const Stretch *stretch = &geometry->sides[extents->side].stretches[band];
        int64_t *lows = extents->lows + ((size_t)geometry->ball_axes + band) * AXIS_STRIDE;
        int64_t *highs = extents->highs + ((size_t)geometry->ball_axes + band) * AXIS_STRIDE;
        stretch_keys(stretch, 0, batch, extents->room, lows, extents->present);
        if (!stretch->is_point) {
            stretch_keys(stretch, 1, batch, extents->room, highs, extents->present);
            if (!stretch->ends[0].is_open && !stretch->ends[1].is_open)
                mend_inverted(lows, highs, batch->count,
                              !geometry->sides[other_side(extents->side)].stretches[band].is_point, extents->present);
        } else if (highs != lows) {
            memcpy(highs, lows, batch->count * sizeof *highs);
        }
    }
    return true;
}

void extents_narrow(Extents *extents, const double *limits) {
    const bool has_ball = extents->geometry->nearness->ball.metric != METRIC_NONE;
    for (size_t i = 0; has_ball && i < extents->count; i++)
        extents->radii[i] = limits[i] < extents->radii[i] ? limits[i] : extents->radii[i];
    if (extents->geometry->is_ruler)
        lay_on_ruler(extents->places, extents->radii, extents->count, extents->lows, extents->highs);
    for (size_t i = 0; !has_ball && i < extents->count; i++)
        extents->lows[i] = limits[i] > 0 ? extents->lows[i] : extents->highs[i];
}

VECTORISED static void keys_of_reals(const double *restrict reals, size_t count, int64_t *restrict keys) {
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of_real(reals[i]);
}

VECTORISED static void keys_around(const double *restrict centres, const double *restrict radii, double box,
                                   size_t count, int64_t *restrict lows, int64_t *restrict highs) {
    if (isinf(box)) {
        for (size_t i = 0; i < count; i++) {
            lows[i] = key_of_real(centres[i] - radii[i]);
            highs[i] = key_of_real(centres[i] + radii[i]);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const double low = centres[i] - radii[i];
        const double high = centres[i] + radii[i];
        const bool goes_round = radii[i] >= box * WIDEST_SHARE_OF_BOX;
        lows[i] = key_of_real(goes_round ? 0 : low + (low < 0 ? box : 0));
        highs[i] = key_of_real(goes_round ? box : high - (high > box ? box : 0));
    }
}

static void add_keys(Extents *extents, const RowBatch *batch, bool has_radius) {
    const Geometry *geometry = extents->geometry;
    const RowLayout *layout = geometry->sides[extents->side].layout;
    const size_t count = batch->count;
    for (uint32_t axis = 0; axis <= geometry->axes; axis++) {
        const size_t at = (size_t)axis * AXIS_STRIDE;
        if (axis < geometry->ball_axes && has_radius) {
            keys_around(extents->centres + at, extents->radii,
                        geometry->is_periodic ? geometry->box[axis] : (double)INFINITY, count, extents->lows + at,
                        extents->highs + at);
            continue;
        }
        if (axis < geometry->ball_axes) {
            keys_of_reals(extents->centres + at, count, extents->lows + at);
        } else if (axis == geometry->axes && layout->key_count) {
            uint32_t hashes[ROW_BATCH];
            keys_hash(extents->ctx, layout, batch, SEED_RANK, hashes);
            for (size_t i = 0; i < count; i++)
                extents->lows[at + i] = hashes[i];
        } else {
            continue;
        }
        if (extents->highs != extents->lows)
            memcpy(extents->highs + at, extents->lows + at, count * sizeof *extents->highs);
    }
}

void extents_reach(Extents *extents, const RowBatch *batch) {
    add_keys(extents, batch, extents->geometry->sides[extents->side].has_radius);
}

// A stretch that is open at one end lies at its other.
VECTORISED static void find_middles(int64_t *restrict lows, int64_t *restrict highs, size_t count, bool takes_low,
                                    bool takes_high) {
    for (size_t i = 0; i < count; i++) {
        const int64_t middle = lows[i] + (int64_t)(((uint64_t)highs[i] - (uint64_t)lows[i]) / 2);
        lows[i] = highs[i] = takes_high ? highs[i] : takes_low ? lows[i] : middle;
    }
}

void extents_home(Extents *extents, const RowBatch *batch) {
    const Geometry *geometry = extents->geometry;
    add_keys(extents, batch, false);
    if (geometry->is_ruler && extents->side == LEFT) {
        memcpy(extents->lows, extents->places, batch->count * sizeof *extents->lows);
        memcpy(extents->highs, extents->places, batch->count * sizeof *extents->highs);
    }
    for (size_t axis = geometry->ball_axes; !geometry->is_ruler && axis < geometry->axes; axis++) {
        const Stretch *stretch = &geometry->sides[extents->side].stretches[axis - geometry->ball_axes];
        if (!stretch->is_point)
            find_middles(extents->lows + axis * AXIS_STRIDE, extents->highs + axis * AXIS_STRIDE, batch->count,
                         stretch->ends[1].is_open,
                         stretch->ends[0].is_open || geometry->nearness->choosing == CHOOSE_LATEST);
    }
}
