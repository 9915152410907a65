#include "reduce/near/geometry.h"

#include <assert.h>
#include <math.h>

// What our own sum of a few float64 may be off by, as a share of their magnitudes.
static const double OWN_ROUNDING = 0x1p-50;

// Near an edge, a lone term of the other side is no larger than the carrier's terms, so the carrier can allow for both.
static const double SLACK_FOR_BOTH = 4;

uint32_t nearness_operands(const Nearness *nearness, Side side, const Expr **operands) {
    const Ball *ball = &nearness->ball;
    uint32_t count = 0;
    for (uint32_t i = 0; ball->metric != METRIC_NONE && i < ball->operand_count; i++)
        operands[count++] = ball->positions[side][i];
    if (ball->radii[side])
        operands[count++] = ball->radii[side];
    for (const Band *band = nearness->bands; band < nearness->bands + nearness->band_count; band++)
        for (const Edge *edge = band->edges; edge < band->edges + 2; edge++)
            for (uint32_t i = 0; edge->exists && i < edge->sums[side].count; i++)
                operands[count++] = edge->sums[side].terms[i].operand;
    return count;
}

uint32_t geometry_column(const SideGeometry *side, const Expr *operand) {
    uint32_t column = 0;
    while (!expr_equal(side->exprs[column], operand))
        column++;
    return column;
}

RowItem geometry_item(const SideGeometry *side, const Expr *operand, uint32_t item) {
    const RowSlot *slot = &side->layout->slots[geometry_column(side, operand)];
    const TypeKind kind = operand->type.kind;
    return (RowItem){kind, slot->offset + item * (uint32_t)kind_size(kind),
                     slot->null_offset == NO_NULLS ? NO_NULLS : slot->null_offset + item, slot->has_nat};
}

static bool sums_are_equal(const Addends *a, const Addends *b) {
    bool equal = a->count == b->count;
    for (uint32_t i = 0; equal && i < a->count; i++)
        equal = a->terms[i].factor == b->terms[i].factor && expr_equal(a->terms[i].operand, b->terms[i].operand);
    return equal;
}

static bool has_float(const Addends *sum) {
    for (uint32_t i = 0; i < sum->count; i++)
        if (kind_is_float(sum->terms[i].operand->type.kind))
            return true;
    return false;
}

// Whether a float64 holds the sum as it is.
static bool is_exact_real(const Addends *sum) {
    const TypeKind kind = sum->terms->operand->type.kind;
    return sum->count == 1 && llabs(sum->terms->factor) == 1 && (kind_is_float(kind) || kind_size(kind) < WORD);
}

static double rounding_of(const Band *band, const Edge *edge) {
    const bool is_exact = !band->is_real || (edge->offset.real == 0 && is_exact_real(&edge->sums[LEFT]) &&
                                             is_exact_real(&edge->sums[RIGHT]));
    return edge->rounding + (is_exact ? 0 : OWN_ROUNDING);
}

// Whether the rows of `side` are points of the band, as long as the other side is the carrier.
static bool can_be_points(const Band *band, Side side) {
    const Edge *edges = band->edges;
    if (!edges[LEFT].exists || !edges[RIGHT].exists)
        return true;
    const Addends *sum = &edges[LEFT].sums[side];
    return sums_are_equal(sum, &edges[RIGHT].sums[side]) && (band->is_real || !has_float(sum)) &&
           (sum->count == 1 || rounding_of(band, &edges[LEFT]) + rounding_of(band, &edges[RIGHT]) == 0);
}

// Added to all of an integer band, so that an int64 holds every value of the right side's first term.
static int128 bias_of(const Band *band) {
    const Addend *first = band->edges[band->edges[RIGHT].exists ? RIGHT : LEFT].sums[RIGHT].terms;
    if (first->operand->type.kind == TYPE_UINT64)
        return first->factor < 0 ? INT64_MAX : INT64_MIN;
    return first->factor < 0 ? -1 : 0;
}

static StretchEnd end_of(const SideGeometry *rows, const Band *band, Side side, Side owner, bool carries) {
    const Edge *edge = &band->edges[owner];
    const Addends *sum = &edge->sums[side];
    StretchEnd end = {.is_open = !edge->exists, .outward = side == owner ? -1 : 1};
    if (end.is_open)
        return end;
    for (; end.count < sum->count; end.count++) {
        end.items[end.count] = geometry_item(rows, sum->terms[end.count].operand, 0);
        end.factors[end.count] = sum->terms[end.count].factor;
    }
    const double rounding = rounding_of(band, edge);
    const bool steps = carries && edge->is_strict && rounding == 0;
    end.slack = carries || sum->count > 1 ? SLACK_FOR_BOTH * rounding : 0;
    end.is_stepped = steps && band->is_real;
    if (band->is_real)
        end.shift.real = carries ? -end.outward * edge->offset.real : 0;
    else
        end.shift.integer = bias_of(band) - (carries ? end.outward * (edge->offset.integer + steps) : 0);
    return end;
}

static void arrange_band(Geometry *geometry, uint32_t number, Side carrier) {
    const Band *band = &geometry->nearness->bands[number];
    if (!can_be_points(band, other_side(carrier)) && can_be_points(band, carrier))
        carrier = other_side(carrier);
    for (Side side = LEFT; side <= RIGHT; side++) {
        SideGeometry *rows = &geometry->sides[side];
        Stretch *stretch = &rows->stretches[number];
        *stretch = (Stretch){band->is_real,
                             side != carrier && can_be_points(band, side),
                             {end_of(rows, band, side, side, side == carrier),
                              end_of(rows, band, side, other_side(side), side == carrier)}};
        if (stretch->is_point && stretch->ends[0].is_open)
            stretch->ends[0] = stretch->ends[1];
    }
}

static bool is_ruler(const Nearness *nearness) {
    const Ball *ball = &nearness->ball;
    if (!nearness->ball_orders || ball->axes != 1 || nearness->band_count || ball->box || ball->radii[RIGHT] ||
        kind_is_float(nearness->distance->type.kind))
        return false;
    const TypeKind kinds[] = {ball->positions[LEFT][0]->type.kind, ball->positions[RIGHT][0]->type.kind};
    return !kind_is_float(kinds[LEFT]) && !kind_is_float(kinds[RIGHT]) && kinds[LEFT] != TYPE_INT128 &&
           kinds[RIGHT] != TYPE_INT128 && (kinds[LEFT] == TYPE_UINT64) == (kinds[RIGHT] == TYPE_UINT64);
}

void geometry_give_radius(Geometry *geometry, Side carrier) {
    const Nearness *nearness = geometry->nearness;
    for (Side side = LEFT; side <= RIGHT; side++) {
        SideGeometry *rows = &geometry->sides[side];
        rows->carries_ball = geometry->is_ruler ? side == LEFT : geometry->ball_axes && side == carrier;
        rows->has_radius = rows->carries_ball || nearness->ball.radii[side];
        rows->is_points = !rows->has_radius;
        for (uint32_t band = 0; band < nearness->band_count; band++)
            rows->is_points &= rows->stretches[band].is_point;
    }
}

void geometry_arrange(Geometry *geometry, Side carrier) {
    const Nearness *nearness = geometry->nearness;
    const Ball *ball = &nearness->ball;
    geometry->is_ruler = is_ruler(nearness);
    geometry->ball_axes = ball->metric == METRIC_NONE || geometry->is_ruler ? 0 : ball->axes;
    geometry->axes = geometry->ball_axes + geometry->is_ruler + nearness->band_count;
    assert(geometry->axes <= MOST_AXES);
    for (Side side = LEFT; ball->metric != METRIC_NONE && side <= RIGHT; side++) {
        SideGeometry *rows = &geometry->sides[side];
        uint32_t axis = 0;
        for (uint32_t i = 0; i < ball->operand_count; i++)
            for (uint32_t item = 0; item < type_items(ball->positions[side][i]->type); item++)
                rows->position[axis++] = geometry_item(rows, ball->positions[side][i], item);
        if (ball->radii[side])
            rows->radius = geometry_item(rows, ball->radii[side], 0);
    }
    for (uint32_t band = 0; band < nearness->band_count; band++)
        arrange_band(geometry, band, carrier);
    geometry_give_radius(geometry,
                         ball->radii[other_side(carrier)] && !ball->radii[carrier] ? other_side(carrier) : carrier);
}
