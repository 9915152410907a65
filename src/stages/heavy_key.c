#include "stages/heavy_key.h"

#include <math.h>

// As shares of a rank's mean load: what makes a key heavy, and what one of its cells should take.
static const double HEAVY_LOAD = 1.0 / 16;
static const double CELL_LOAD = 1.0 / 32;

static const double FEWEST_ROWS = 256;

// Pairs that are this much fewer than the input's rows take no time that is worth balancing.
static const double NEGLIGIBLE_PAIRS = 1.0 / 4;

// Without a further condition, the counts alone tell which rows have a partner, and no flags need to be merged.
JoinKind grid_join_kind(const JoinLoad *join) {
    return join->has_residual ? join->kind : JOIN_INNER;
}

static uint32_t cells_wanted(const JoinLoad *join, const uint64_t rows[2]) {
    const double input = (double)rows[LEFT] + (double)rows[RIGHT];
    const double pairs =
        join_makes_pairs(join->kind) || join->has_residual ? (double)rows[LEFT] * (double)rows[RIGHT] : 0;
    const double load =
        join->ranks * fmax(input / join->input_rows, pairs / fmax(join->pairs, NEGLIGIBLE_PAIRS * join->input_rows));
    if (join->every_key_is_heavy)
        return join->ranks;
    return load < HEAVY_LOAD || input + pairs < FEWEST_ROWS ? 1 : (uint32_t)fmin(join->ranks, ceil(load / CELL_LOAD));
}

// Of the fullest cell. Rows are whole, so a side is not worth spreading more ways than it has rows.
static double cell_work(const uint64_t rows[2], uint32_t a, uint32_t b) {
    const double left = ceil((double)rows[LEFT] / a);
    const double right = ceil((double)rows[RIGHT] / b);
    return left + right + left * right;
}

// Spreading one side copies the other, which a side whose matches are tracked cannot be.
static KeyPlan plan_grid(const JoinLoad *join, const uint64_t rows[2], uint32_t cells) {
    const JoinKind kind = grid_join_kind(join);
    KeyPlan best = {{FATE_HASHED, FATE_HASHED}, {1, 1}};
    double least = join->every_key_is_heavy ? INFINITY : cell_work(rows, 1, 1);
    for (uint32_t a = 1; a <= (join_tracks_matches(kind, RIGHT) ? 1 : cells); a++) {
        const uint32_t b = join_tracks_matches(kind, LEFT) ? 1 : cells / a;
        if (a * b > 1 && cell_work(rows, a, b) < least) {
            least = cell_work(rows, a, b);
            best = (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {a, b}};
        }
    }
    return best;
}

static bool needs_grid(const JoinLoad *join, const uint64_t rows[2]) {
    return rows[LEFT] && rows[RIGHT] && (join_makes_pairs(join->kind) || join->has_residual);
}

bool key_is_light(const JoinLoad *join, const uint64_t rows[2]) {
    return cells_wanted(join, rows) == 1;
}

bool plan_key_in_place(const JoinLoad *join, const uint64_t rows[2], Side side, KeyPlan *plan) {
    const Side copied = other_side(side);
    if (!needs_grid(join, rows) || join_tracks_matches(grid_join_kind(join), copied) ||
        rows[copied] > rows[side] / join->ranks)
        return false;
    *plan = (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {1, 1}};
    plan->shares[side] = join->ranks;
    return true;
}

KeyPlan plan_key(const JoinLoad *join, const uint64_t rows[2]) {
    const uint32_t cells = cells_wanted(join, rows);
    if (cells == 1)
        return (KeyPlan){{FATE_HASHED, FATE_HASHED}, {1, 1}};
    if (needs_grid(join, rows))
        return plan_grid(join, rows, cells);
    const bool on_both_sides = rows[LEFT] && rows[RIGHT];
    KeyPlan plan = {{FATE_DROPPED, FATE_DROPPED}, {1, 1}};
    for (Side side = LEFT; side <= RIGHT; side++) {
        const bool kept =
            on_both_sides ? join->kind == JOIN_SEMI && side == LEFT : join_keeps_unmatched(join->kind, side);
        if (kept && rows[side]) {
            plan.fates[side] = FATE_ALONE;
            plan.shares[side] = cells;
        }
    }
    return plan;
}
