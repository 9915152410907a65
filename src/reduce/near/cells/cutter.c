// A node is to fill a span of ranks or of cells, such as 2.0 to 5.5. It is cut so as to leave the load of the first
// child at a whole number near the middle of that span, and the children share the span by the loads that they really
// get. So a cut that cannot be exact, as between two heavy keys, is made good by those below it.
//
// The hash of the equal keys is cut first, since no row reaches across it. Within one key, the cut is on the widest
// axis of the ball or on a band, whichever copies less. A row that reaches across counts for both children. Between
// ranks any copying is worth it. Within a rank a cell stays whole where over a quarter of its rows would be copied.
//
// Where left rows wander, each cut lies just before a right row, and leaves right rows on both sides. So nearly every
// left row finds a partner in its own cell, which limits how far it must look.
#include "reduce/near/cells/cutter.h"

#include "base/hash.h"

#include <math.h>

enum { DEEPEST_CUT = 64, TURNS_IN_CLUMPS = 8 };

static const double LEAST_SPAN_OF_RANKS = 0.01;
static const double LEAST_SPAN_OF_CELLS = 1.5;
static const double MOST_COPIED = 0.25;

// For a rank, a pair is about as much work as a row, and it has two ends.
static const double PAIR_LOAD = 0.5;

// Pairs lie in clumps if the partners of a row differ from their mean by this share of the row and its pairs.
static const double CLUMPED = 0.5;

// A cut's cost is the load of its heavier child, over what that should be.
static const double GOOD_COST = 1.1;
static const double SAME_COST = 1.02;

typedef struct {
    int64_t key;
    double weight;
} Weighted;

typedef struct {
    Cuts *cuts;
    const NearSpec *spec;
    double row_loads[2];
    double pair_load;
    bool is_local;
    uint32_t ranks;
    uint32_t cell_count;
    double copied_rows;
    Buffer room; // of Weighted
} Cutter;

// The part of the sample that reaches one node.
typedef struct {
    uint32_t node, depth;
    const Sampled **items;
    size_t count;
} Part;

typedef struct {
    uint32_t axis;
    int64_t last;
    double loads[2];
    double copied_rows;
    double cost; // infinite for a cut that cannot be made
} Attempt;

static double load_of(const Cutter *cutter, const Sampled *item) {
    return (double)item->rows * (cutter->row_loads[item->side] + cutter->pair_load * (double)item->partners);
}

static KeyRange clipped(const Cutter *cutter, const Part *part, const Sampled *item, uint32_t axis) {
    return reach_within(item->reach[axis], cuts_region(cutter->cuts, part->node)[axis]);
}

// The least key such that those up to it weigh `wanted`.
static int64_t weighted_quantile(Weighted *items, size_t count, double wanted) {
    for (uint64_t draw = 1;; draw = draw * 6364136223846793005U + 1) {
        const int64_t pivot = items[hash_choose((uint32_t)(draw >> 32), (uint32_t)count)].key;
        double weights[2] = {0, 0};
        size_t counts[2] = {0, 0};
        for (size_t i = 0; i < count; i++) {
            weights[0] += items[i].weight * (items[i].key < pivot);
            weights[1] += items[i].weight * (items[i].key <= pivot);
            counts[0] += items[i].key < pivot;
            counts[1] += items[i].key > pivot;
        }
        const bool is_below = weights[0] >= wanted && counts[0];
        if (!is_below && (weights[1] >= wanted || !counts[1]))
            return pivot;
        wanted -= is_below ? 0 : weights[1];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const Weighted item = items[kept] = items[i];
            kept += is_below ? item.key < pivot : item.key > pivot;
        }
        count = kept;
    }
}

static Attempt try_cut(const Cutter *cutter, const Part *part, uint32_t axis, int64_t last, double share) {
    Attempt attempt = {axis, last, .cost = INFINITY};
    double load = 0;
    double rights[2] = {0, 0};
    for (size_t i = 0; i < part->count; i++) {
        const Sampled *item = part->items[i];
        const KeyRange reach = clipped(cutter, part, item, axis);
        const bool reaches[] = {reach.low <= last, reach.high > last};
        load += load_of(cutter, item);
        attempt.copied_rows += (double)item->rows * (reaches[0] & reaches[1]);
        for (size_t child = 0; child < 2; child++) {
            attempt.loads[child] += load_of(cutter, item) * reaches[child];
            rights[child] += reaches[child] & (item->side == RIGHT);
        }
    }
    const bool needs_rights = cutter->spec->wanders && axis < cutter->spec->dealt.axes;
    if (attempt.loads[0] < load && attempt.loads[1] < load && (!needs_rights || (rights[0] > 0 && rights[1] > 0)))
        attempt.cost = fmax(attempt.loads[0] / share, attempt.loads[1] / (1 - share)) / load;
    return attempt;
}

// Moves the two starts of a second child outwards, to keys that right rows have.
static void start_at_right_rows(const Part *part, uint32_t axis, int64_t starts[2]) {
    int64_t found[] = {INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < part->count; i++) {
        const int64_t key = part->items[i]->reach[axis].low;
        const bool is_right = part->items[i]->side == RIGHT;
        found[0] = is_right && key <= starts[0] && key > found[0] ? key : found[0];
        found[1] = is_right && key >= starts[1] && key < found[1] ? key : found[1];
    }
    memcpy(starts, found, sizeof found);
}

// With these weights for the two ends of each reach, the quantile leaves the first child `share` of both loads.
static Attempt best_on_axis(const Cutter *cutter, const Part *part, uint32_t axis, double share) {
    Weighted *ends = (Weighted *)cutter->room.data;
    size_t count = 0;
    double load = 0;
    for (size_t i = 0; i < part->count; i++) {
        const KeyRange reach = clipped(cutter, part, part->items[i], axis);
        const double weight = load_of(cutter, part->items[i]);
        load += weight;
        ends[count++] = (Weighted){reach.low, reach.low == reach.high ? weight : weight * (1 - share)};
        if (reach.low != reach.high)
            ends[count++] = (Weighted){reach.high, weight * share};
    }
    const int64_t quantile = weighted_quantile(ends, count, load * share);
    int64_t starts[] = {quantile, quantile + (quantile < INT64_MAX)};
    if (cutter->spec->wanders && axis < cutter->spec->dealt.axes)
        start_at_right_rows(part, axis, starts);
    Attempt best = {.cost = INFINITY};
    for (size_t i = 0; i < 2; i++) {
        const Attempt attempt = starts[i] > INT64_MIN ? try_cut(cutter, part, axis, starts[i] - 1, share) : best;
        best = attempt.cost < best.cost ? attempt : best;
    }
    return best;
}

static uint32_t widest_ball_axis(const Cutter *cutter, const Part *part) {
    uint32_t widest = 0;
    double greatest = 0;
    for (uint32_t axis = 0; axis < cutter->spec->dealt.ball_axes; axis++) {
        KeyRange span = {INT64_MAX, INT64_MIN};
        for (size_t i = 0; i < part->count; i++) {
            const KeyRange reach = clipped(cutter, part, part->items[i], axis);
            span = (KeyRange){reach.high < span.low ? reach.high : span.low,
                              reach.low > span.high ? reach.low : span.high};
        }
        const double width = place_of_key(span.high, true) - place_of_key(span.low, true);
        widest = width > greatest ? axis : widest;
        greatest = fmax(greatest, width);
    }
    return widest;
}

static Attempt best_in_space(const Cutter *cutter, const Part *part, double share) {
    const Geometry *geometry = &cutter->spec->dealt;
    const uint32_t widest = widest_ball_axis(cutter, part);
    const uint32_t bands = geometry->axes - geometry->ball_axes;
    const uint32_t choices = bands + (geometry->ball_axes > 0);
    Attempt best = {.cost = INFINITY};
    // Axes that are equally good take turns.
    for (uint32_t i = 0; i < choices; i++) {
        const uint32_t choice = (i + part->depth) % choices;
        const Attempt attempt =
            best_on_axis(cutter, part, choice < bands ? geometry->ball_axes + choice : widest, share);
        best = attempt.cost * SAME_COST < best.cost ? attempt : best;
    }
    for (uint32_t axis = 0; axis < geometry->ball_axes && best.cost > GOOD_COST; axis++) {
        const Attempt attempt = axis == widest ? best : best_on_axis(cutter, part, axis, share);
        best = attempt.cost * GOOD_COST < best.cost ? attempt : best;
    }
    return best;
}

// Rows of keys that the sample lacks would wander through all the cells of a heavy key, so it gets a region of its own.
static Attempt fence_off_key(const Cutter *cutter, const Part *part) {
    const uint32_t axis = cutter->spec->dealt.axes;
    int64_t hash = 0;
    for (size_t i = 0; i < part->count; i++)
        hash = part->items[i]->side == RIGHT ? part->items[i]->reach[axis].low : hash;
    const KeyRange region = cuts_region(cutter->cuts, part->node)[axis];
    return region.low < hash    ? (Attempt){axis, hash - 1, {0, 1}, .cost = 1}
           : region.high > hash ? (Attempt){axis, hash, {1, 0}, .cost = 1}
                                : (Attempt){.cost = INFINITY};
}

static Attempt choose_cut(Cutter *cutter, const Part *part, double share) {
    const NearSpec *spec = cutter->spec;
    const bool has_keys = spec->join.layouts[LEFT]->key_count > 0;
    Attempt attempt = has_keys ? best_on_axis(cutter, part, spec->dealt.axes, share) : (Attempt){.cost = INFINITY};
    if (!isinf(attempt.cost))
        return attempt;
    attempt = best_in_space(cutter, part, share);
    double rows = 0;
    for (size_t i = 0; i < part->count; i++)
        rows += (double)part->items[i]->rows;
    if (isinf(attempt.cost) || (cutter->is_local && attempt.copied_rows > MOST_COPIED * rows)) {
        cutter->copied_rows += rows;
        return (Attempt){.cost = INFINITY};
    }
    const Attempt fence = has_keys && spec->wanders ? fence_off_key(cutter, part) : (Attempt){.cost = INFINITY};
    return isinf(fence.cost) ? attempt : fence;
}

// The caller frees its items.
static bool part_of_child(const Cutter *cutter, const Part *part, uint32_t which, Part *child) {
    const Fork *cut = cuts_node(cutter->cuts, part->node);
    *child = (Part){cut->child + which, part->depth + 1,
                    (const Sampled **)allocate(cutter->cuts->ctx, part->count + 1, sizeof(Sampled *)), 0};
    for (size_t i = 0; child->items && i < part->count; i++) {
        const KeyRange reach = clipped(cutter, part, part->items[i], cut->axis);
        child->items[child->count] = part->items[i];
        child->count += which ? reach.high > cut->last : reach.low <= cut->last;
    }
    return child->items != NULL;
}

static bool grow(Cutter *cutter, const Part *part, double from, double to) {
    const double span = to - from;
    const double border =
        cutter->is_local ? from + span * floor(round(span) / 2) / fmax(round(span), 1) : round(from + span / 2);
    const bool is_small =
        cutter->is_local ? span < LEAST_SPAN_OF_CELLS : fmin(border - from, to - border) < LEAST_SPAN_OF_RANKS;
    const Attempt attempt = is_small || part->count < 2 || part->depth >= DEEPEST_CUT
                                ? (Attempt){.cost = INFINITY}
                                : choose_cut(cutter, part, (border - from) / span);
    if (isinf(attempt.cost)) {
        cuts_targets(cutter->cuts)[part->node] =
            cutter->is_local ? cutter->cell_count++ : (uint32_t)(from + span / 2) % cutter->ranks;
        return true;
    }
    cutter->copied_rows += attempt.copied_rows;
    const double ends[] = {from, from + span * attempt.loads[0] / (attempt.loads[0] + attempt.loads[1]), to};
    bool going = cuts_split(cutter->cuts, part->node, attempt.axis, attempt.last);
    for (uint32_t which = 0; going && which < 2; which++) {
        Part child;
        going = part_of_child(cutter, part, which, &child) && grow(cutter, &child, ends[which], ends[which + 1]);
        free((void *)child.items);
    }
    return going;
}

// The caller frees the items, and the cutter's room.
static bool start(Cutter *cutter, Bytes sample, Part *all, double *rows) {
    Context *ctx = cutter->cuts->ctx;
    const size_t size = sampled_size(&cutter->spec->dealt);
    *all = (Part){.items = (const Sampled **)allocate(ctx, sample.size / size + 1, sizeof(Sampled *))};
    for (; all->items && all->count < sample.size / size; all->count++) {
        all->items[all->count] = (const Sampled *)(sample.data + all->count * size);
        *rows += (double)all->items[all->count]->rows;
    }
    return all->items && buffer_reserve(ctx, &cutter->room, 2 * all->count * sizeof(Weighted));
}

// It goes by the larger side, since the partners of a row of the other may differ by its own width.
static bool pairs_lie_in_clumps(const Part *all) {
    double rows[] = {0, 0};
    double partners[] = {0, 0};
    for (size_t i = 0; i < all->count; i++) {
        rows[all->items[i]->side] += (double)all->items[i]->rows;
        partners[all->items[i]->side] += (double)all->items[i]->rows * (double)all->items[i]->partners;
    }
    const Side side = rows[LEFT] > rows[RIGHT] ? LEFT : RIGHT;
    double deviation = 0;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i]->side == side)
            deviation +=
                (double)all->items[i]->rows * fabs((double)all->items[i]->partners - partners[side] / rows[side]);
    return deviation > CLUMPED * (rows[side] + partners[side]);
}

// Rows are sent before pairs are made, so a rank should have its share of each. Where pairs lie in clumps, they count
// towards the load, and the ranks take turns at smaller parts.
bool cut_for_ranks(Cuts *cuts, const NearSpec *spec, Bytes sample, uint32_t ranks, double *copied) {
    Cutter cutter = {cuts, spec, {1, 1}, .ranks = ranks};
    Part all;
    double rows = 0;
    bool cut = start(&cutter, sample, &all, &rows);
    const bool is_clumped = cut && pairs_lie_in_clumps(&all);
    cutter.pair_load = is_clumped ? PAIR_LOAD : 0;
    cut = cut && grow(&cutter, &all, 0, (double)ranks * (is_clumped ? TURNS_IN_CLUMPS : 1)) && cuts_finish(cuts);
    *copied += cutter.copied_rows / fmax(rows, 1);
    free((void *)all.items);
    buffer_free(&cutter.room);
    return cut;
}

typedef struct {
    uint32_t own;
    double cell_load; // 0 while the load is being added up
    double load, rows;
} OwnLeaves;

static bool visit_own(Cutter *cutter, const Part *part, OwnLeaves *leaves) {
    if (!cuts_is_leaf(cutter->cuts, part->node)) {
        bool going = true;
        for (uint32_t which = 0; going && which < 2; which++) {
            Part child;
            going = part_of_child(cutter, part, which, &child) && visit_own(cutter, &child, leaves);
            free((void *)child.items);
        }
        return going;
    }
    uint32_t *target = &cuts_targets(cutter->cuts)[part->node];
    if (*target != leaves->own) {
        *target = NO_TARGET;
        return true;
    }
    double load = 0;
    for (size_t i = 0; i < part->count; i++) {
        load += load_of(cutter, part->items[i]);
        leaves->rows += leaves->cell_load > 0 ? (double)part->items[i]->rows : 0;
    }
    leaves->load += load;
    return !(leaves->cell_load > 0) || grow(cutter, part, 0, load / leaves->cell_load);
}

bool cut_into_cells(Cuts *cuts, const NearSpec *spec, Bytes sample, uint32_t own, const CellSize *size, uint32_t *count,
                    double *copied) {
    Cutter cutter = {cuts, spec, {size->row_loads[LEFT], size->row_loads[RIGHT]}, .is_local = true};
    OwnLeaves leaves = {.own = own};
    Part all;
    double rows = 0;
    bool cut = start(&cutter, sample, &all, &rows) && visit_own(&cutter, &all, &leaves);
    leaves.cell_load = fmax(fmax(size->load, leaves.load / size->most), 1);
    cut = cut && visit_own(&cutter, &all, &leaves) && cuts_finish(cuts);
    *count = cutter.cell_count;
    *copied += cutter.copied_rows / fmax(leaves.rows, 1);
    free((void *)all.items);
    buffer_free(&cutter.room);
    return cut;
}
