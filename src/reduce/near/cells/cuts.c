#include "reduce/near/cells/cuts.h"

#include "reduce/near/cells/hulls.h"

enum { ABREAST = 8, LADDER_COST = 2 /* in levels of the cuts */ };

static bool add_leaf(Cuts *cuts, const KeyRange *region, uint32_t target) {
    const Fork leaf = {.last = INT64_MAX, .child = cuts->count++};
    return buffer_append(cuts->ctx, &cuts->nodes, &leaf, sizeof leaf) &&
           buffer_append(cuts->ctx, &cuts->targets, &target, sizeof target) &&
           buffer_append(cuts->ctx, &cuts->regions, region, (cuts->geometry->axes + 1) * sizeof *region);
}

bool cuts_init(Context *ctx, Cuts *cuts, const Geometry *geometry, const KeyRange *region, uint32_t target) {
    *cuts = (Cuts){.ctx = ctx, .geometry = geometry};
    KeyRange ranges[MOST_AXES + 1];
    for (uint32_t axis = 0; axis <= geometry->axes; axis++) {
        ranges[axis] = region ? region[axis] : (KeyRange){INT64_MIN, INT64_MAX};
        cuts->bounded |= (uint32_t)region_has_ends(&ranges[axis], 1) << axis;
    }
    return add_leaf(cuts, ranges, target);
}

bool cuts_copy(Cuts *copy, const Cuts *cuts) {
    Context *ctx = cuts->ctx;
    *copy = (Cuts){ctx, cuts->geometry, cuts->count, .bounded = cuts->bounded};
    return buffer_append(ctx, &copy->nodes, cuts->nodes.data, cuts->nodes.size) &&
           buffer_append(ctx, &copy->targets, cuts->targets.data, cuts->targets.size) &&
           buffer_append(ctx, &copy->regions, cuts->regions.data, cuts->regions.size);
}

void cuts_free(Cuts *cuts) {
    buffer_free(&cuts->nodes);
    buffer_free(&cuts->shortcuts);
    buffer_free(&cuts->targets);
    buffer_free(&cuts->regions);
    buffer_free(&cuts->hulls);
    ladder_free(&cuts->ladder);
}

bool cuts_split(Cuts *cuts, uint32_t leaf, uint32_t axis, int64_t last) {
    KeyRange regions[2][MOST_AXES + 1];
    for (size_t child = 0; child < 2; child++)
        memcpy(regions[child], cuts_region(cuts, leaf), (cuts->geometry->axes + 1) * sizeof(KeyRange));
    regions[0][axis].high = last;
    regions[1][axis].low = last + 1;
    ((Fork *)cuts->nodes.data)[leaf] = (Fork){last, cuts->count, (uint16_t)axis, (uint16_t)(axis * AXIS_STRIDE)};
    cuts->bounded |= 1U << axis;
    const uint32_t target = cuts_targets(cuts)[leaf];
    return add_leaf(cuts, regions[0], target) && add_leaf(cuts, regions[1], target);
}

static bool add_rungs(Cuts *cuts, uint32_t node, uint32_t axis) {
    const uint32_t child = cuts_node(cuts, node)->child;
    if (child != node)
        return add_rungs(cuts, child, axis) && add_rungs(cuts, child + 1, axis);
    return cuts_targets(cuts)[node] == NO_TARGET ||
           ladder_add(cuts->ctx, &cuts->ladder, cuts_region(cuts, node)[axis].high, node);
}

static bool try_ladder(Cuts *cuts) {
    const uint32_t axis = cuts_node(cuts, 0)->axis;
    if (cuts->depth <= LADDER_COST || cuts->bounded != 1U << axis)
        return true;
    const bool is_built = add_rungs(cuts, 0, axis) && ladder_finish(cuts->ctx, &cuts->ladder);
    if (cuts->ladder.steps + LADDER_COST > cuts->depth)
        cuts->ladder.steps = 0;
    return is_built;
}

bool cuts_finish(Cuts *cuts) {
    uint32_t *steps = allocate(cuts->ctx, cuts->count, sizeof *steps); // by node: to its farthest leaf, or NO_TARGET
    Fork *forks = steps ? buffer_extend(cuts->ctx, &cuts->shortcuts, cuts->nodes.size) : NULL;
    for (uint32_t node = cuts->count; forks && node-- > 0;) {
        const uint32_t child = cuts_node(cuts, node)->child;
        forks[node] = *cuts_node(cuts, node);
        if (child == node) {
            steps[node] = cuts_targets(cuts)[node] == NO_TARGET ? NO_TARGET : 0;
        } else if (steps[child] != NO_TARGET && steps[child + 1] != NO_TARGET) {
            steps[node] = 1 + (uint32_t)max_u64(steps[child], steps[child + 1]);
        } else {
            const uint32_t only = child + (steps[child] == NO_TARGET);
            forks[node] = forks[only];
            steps[node] = steps[only] ? steps[only] : 1;
        }
        cuts->depth = steps[node] == NO_TARGET ? 0 : steps[node];
    }
    free(steps);
    return forks && try_ladder(cuts);
}

VECTORISED static void pass_root(Fork root, const int64_t *restrict keys, size_t count, uint32_t *restrict nodes) {
    for (size_t i = 0; i < count; i++)
        nodes[i] = root.child + (keys[i] > root.last);
}

// A few rows go down side by side, so that no load waits for another.
static void descend(const Cuts *cuts, const int64_t *keys, size_t count, uint32_t *restrict leaves) {
    const Fork *restrict forks = (const Fork *)cuts->shortcuts.data;
    const uint32_t depth = cuts->depth;
    for (size_t first = 0; first < count; first += ABREAST, keys += ABREAST) {
        size_t nodes[ABREAST];
#pragma GCC unroll ABREAST
        for (size_t i = 0; i < ABREAST; i++)
            nodes[i] = leaves[first + i];
        for (uint32_t level = 1; level < depth; level++) {
#pragma GCC unroll ABREAST
            for (size_t i = 0; i < ABREAST; i++) {
                const Fork *fork = &forks[nodes[i]];
                nodes[i] = (size_t)fork->child + (keys[fork->keys_at + i] > fork->last);
            }
        }
#pragma GCC unroll ABREAST
        for (size_t i = 0; i < ABREAST; i++)
            leaves[first + i] = (uint32_t)nodes[i];
    }
}

// The keys past the last row are old ones, or zeros.
void cuts_find_leaves(const Cuts *cuts, const Extents *extents, uint32_t *leaves) {
    const Fork *root = (const Fork *)cuts->shortcuts.data;
    const size_t count = round_up(extents->count, ABREAST);
    if (cuts->ladder.steps) {
        ladder_find(&cuts->ladder, extents->lows + root->keys_at, count, leaves);
        return;
    }
    pass_root(*root, extents->lows + root->keys_at, count, leaves);
    if (cuts->depth > 1)
        descend(cuts, extents->lows, count, leaves);
}

void cuts_find_targets(const Cuts *cuts, size_t count, uint32_t *restrict leaves) {
    const uint32_t *restrict targets = cuts_targets(cuts);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        leaves[i] = targets[leaves[i]];
}

ALWAYS_INLINE void mark_on_axis(const Cuts *cuts, const Extents *extents, size_t axis, bool may_wrap,
                                const uint32_t *restrict leaves, uint32_t *restrict marks) {
    const KeyRange *restrict regions = cuts_region(cuts, 0) + axis;
    const int64_t *restrict lows = extents->lows + axis * AXIS_STRIDE;
    const int64_t *restrict highs = extents->highs + axis * AXIS_STRIDE;
    const size_t stride = (size_t)cuts->geometry->axes + 1;
#pragma GCC unroll 4
    for (size_t i = 0, count = extents->count; i < count; i++) {
        const KeyRange *region = &regions[leaves[i] * stride];
        // Few rows stray, so this is well predicted.
        if (__builtin_expect(lows[i] < region->low || highs[i] > region->high || (may_wrap && lows[i] > highs[i]), 0))
            marks[i] = 1;
    }
}

void cuts_mark_strays(const Cuts *cuts, const Extents *extents, const uint32_t *leaves, uint32_t *marks) {
    memset(marks, 0, extents->count * sizeof *marks);
    for (size_t axis = 0; axis < cuts->geometry->axes; axis++)
        if (cuts->bounded >> axis & 1 && cuts->geometry->is_periodic)
            mark_on_axis(cuts, extents, axis, true, leaves, marks);
        else if (cuts->bounded >> axis & 1)
            mark_on_axis(cuts, extents, axis, false, leaves, marks);
}

typedef struct {
    const Cuts *cuts;
    const Extents *extents;
    uint32_t row;
    bool by_hulls;
    uint32_t *next;
} Listing;

static void list_below(Listing *listing, uint32_t node) {
    const Cuts *cuts = listing->cuts;
    const Fork *cut = cuts_node(cuts, node);
    if (listing->by_hulls && !hulls_within_reach(cuts, node, listing->extents, listing->row))
        return;
    if (cut->child == node) {
        if (cuts_targets(cuts)[node] != NO_TARGET)
            *listing->next++ = node;
        return;
    }
    for (uint32_t child = cut->child; child < cut->child + 2; child++)
        if (reach_meets(reach_of(listing->extents, cut->axis, listing->row), cuts_region(cuts, child)[cut->axis]))
            list_below(listing, child);
}

uint32_t cuts_list_leaves(const Cuts *cuts, const Extents *extents, uint32_t row, bool by_hulls, uint32_t *leaves) {
    Listing listing = {cuts, extents, row, .by_hulls = by_hulls};
    listing.next = leaves;
    list_below(&listing, 0);
    return (uint32_t)(listing.next - leaves);
}
