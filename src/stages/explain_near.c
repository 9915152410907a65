#include "stages/explain_near.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Buffer *text;
} Printer;

#define print(printer, ...) (void)buffer_printf((printer)->arena->ctx, (printer)->text, __VA_ARGS__)

static void print_operand(const Printer *printer, const char *before, const Expr *operand) {
    const char *text = expr_qualified_text(printer->arena, operand);
    print(printer, "%s%s", before, text ? text : "");
}

static void print_ball(const Printer *printer, const Ball *ball) {
    print(printer, "  near     %s:", ball->metric == METRIC_SKY ? "sky" : ball->box ? "periodic" : "space");
    for (Side side = LEFT; side <= RIGHT; side++) {
        for (uint32_t i = 0; i < ball->operand_count; i++)
            print_operand(printer, i ? ", " : side == LEFT ? " (" : " and (", ball->positions[side][i]);
        print(printer, ")");
    }
    if (ball->box)
        print_operand(printer, " in a box of ", ball->box);
    if (ball->radius == INFINITY) {
        print(printer, " at any distance\n");
        return;
    }
    // What is allowed for underflow is not worth printing.
    const bool has_constant = ball->radius > 1e-18 || !(ball->radii[LEFT] || ball->radii[RIGHT]);
    if (has_constant)
        print(printer, " within %.9g", ball->radius);
    for (Side side = LEFT; side <= RIGHT; side++)
        if (ball->radii[side])
            print_operand(printer, has_constant || (side == RIGHT && ball->radii[LEFT]) ? " + " : " within ",
                          ball->radii[side]);
    print(printer, "%s\n", ball->metric != METRIC_SKY ? "" : ball->degrees == 1 ? " degrees" : " metres");
}

static void print_sum(const Printer *printer, const Addends *sum) {
    for (uint32_t i = 0; i < sum->count; i++) {
        const int64_t factor = sum->terms[i].factor;
        const Expr *operand = sum->terms[i].operand;
        const bool is_sum = operand->kind == EXPR_CALL && (operand->op == OP_ADD || operand->op == OP_SUBTRACT);
        print(printer, "%s", factor < 0 ? (i ? " - " : "-") : i ? " + " : "");
        if (imaxabs(factor) != 1)
            print(printer, "%jd * ", imaxabs(factor));
        print_operand(printer, is_sum && factor != 1 ? "(" : "", operand);
        print(printer, "%s", is_sum && factor != 1 ? ")" : "");
    }
}

static void print_edge(const Printer *printer, const Band *band, Side side) {
    const Edge *edge = &band->edges[side];
    const double offset = band->is_real ? edge->offset.real : (double)edge->offset.integer;
    print_sum(printer, &edge->sums[side]);
    if (fabs(offset) > 1e-18)
        print(printer, band->is_real ? " %c %.5g" : " %c %.0f", offset < 0 ? '-' : '+', fabs(offset));
    print(printer, edge->is_strict ? " < " : " <= ");
    print_sum(printer, &edge->sums[other_side(side)]);
}

static const char *band_kind(const Nearness *nearness, const Band *band) {
    if (nearness->choosing == CHOOSE_LATEST)
        return "as-of";
    if (!band->edges[LEFT].exists || !band->edges[RIGHT].exists)
        return "inequality";
    if (nearness->band_count > 1)
        return "boxes";
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Addends *sums[] = {&band->edges[LEFT].sums[side], &band->edges[RIGHT].sums[side]};
        if (sums[0]->count > 1 || sums[1]->count > 1 || !expr_equal(sums[0]->terms->operand, sums[1]->terms->operand))
            return "intervals";
    }
    return "band";
}

void explain_nearness(Arena *arena, const Nearness *nearness, Buffer *text) {
    const Printer *printer = &(Printer){arena, text};
    if (nearness->choosing == CHOOSE_NEAREST) {
        print(printer, "  near     nearest %" PRIu64, nearness->count);
        print_operand(printer, " by ", nearness->distance);
        print(printer, "%s\n",
              nearness->ball_orders                                          ? ", searched outwards"
              : nearness->ball.metric != METRIC_NONE || nearness->band_count ? ", of all candidates"
                                                                             : "; all pairs are tried");
    }
    if (nearness->ball.metric != METRIC_NONE)
        print_ball(printer, &nearness->ball);
    for (uint32_t i = 0; i < nearness->band_count; i++) {
        const Band *band = &nearness->bands[i];
        print(printer, "  near     %s: ", band_kind(nearness, band));
        for (Side side = LEFT; side <= RIGHT; side++)
            if (band->edges[side].exists) {
                print(printer, "%s", side == RIGHT && band->edges[LEFT].exists ? " and " : "");
                print_edge(printer, band, side);
            }
        print(printer, "%s\n", band->is_real ? ", in floats" : "");
    }
}
