// Cuts space into cells, as a k-d tree over the keys of reaches (extents.h). Each leaf has a *target*: a rank, or a
// bucket. The regions of the leaves cover all keys and do not overlap.
//
// A node may also have a *hull*, the box around the centres of the right rows that lie in it. A row that looks for its
// nearest partner goes by the hulls, since the outer regions have no end.
#pragma once

#include "reduce/near/cells/ladder.h"
#include "reduce/near/extents.h"

static const uint32_t NO_TARGET = UINT32_MAX;

typedef struct {
    int64_t last;   // the greatest key of the first child
    uint32_t child; // the first of two that adjoin; a leaf is its own, and has all keys
    uint16_t axis;
    uint16_t keys_at; // where that axis begins in Extents
} Fork;

// Of one axis. In a reach, a low key above the high one means all keys but those between.
typedef struct {
    int64_t low, high;
} KeyRange;

typedef struct {
    Context *ctx;
    const Geometry *geometry;
    uint32_t count;   // of nodes; children come after their parents
    uint32_t depth;   // of `shortcuts`
    uint32_t bounded; // a bit for each axis on which some region ends
    Buffer nodes;     // of Fork
    Buffer shortcuts; // the same, but passing by those that have a child without targets
    Buffer targets;   // by node
    Buffer regions;   // by node: a KeyRange for each axis, and one for the hash
    Buffer hulls;     // by node: two words for each axis of the ball; empty if there are none
    Ladder ladder;    // has no steps where the shortcuts are quicker
} Cuts;

// Starts with one leaf. With NULL its region is everything. Free it even when this fails.
bool cuts_init(Context *ctx, Cuts *cuts, const Geometry *geometry, const KeyRange *region, uint32_t target);
bool cuts_copy(Cuts *copy, const Cuts *cuts);
void cuts_free(Cuts *cuts);

// Gives a leaf two children, which have its target.
bool cuts_split(Cuts *cuts, uint32_t leaf, uint32_t axis, int64_t last);

// Once the leaves have their targets, makes the cuts ready to find them.
bool cuts_finish(Cuts *cuts);

static inline const Fork *cuts_node(const Cuts *cuts, uint32_t node) {
    return (const Fork *)cuts->nodes.data + node;
}

static inline bool cuts_is_leaf(const Cuts *cuts, uint32_t node) {
    return cuts_node(cuts, node)->child == node;
}

static inline uint32_t *cuts_targets(const Cuts *cuts) {
    return (uint32_t *)cuts->targets.data;
}

static inline const KeyRange *cuts_region(const Cuts *cuts, uint32_t node) {
    return (const KeyRange *)cuts->regions.data + (size_t)node * (cuts->geometry->axes + 1);
}

static inline KeyRange reach_of(const Extents *extents, size_t axis, size_t row) {
    return (KeyRange){extents->lows[axis * AXIS_STRIDE + row], extents->highs[axis * AXIS_STRIDE + row]};
}

ALWAYS_INLINE bool reach_meets(KeyRange reach, KeyRange region) {
    return reach.low <= reach.high ? (reach.low <= region.high) & (reach.high >= region.low)
                                   : (reach.low <= region.high) | (reach.high >= region.low);
}

ALWAYS_INLINE bool reach_leaves(KeyRange reach, KeyRange region) {
    const bool wraps = reach.low > reach.high;
    return ((wraps ? INT64_MIN : reach.low) < region.low) | ((wraps ? INT64_MAX : reach.high) > region.high);
}

// Whether a region ends anywhere on its first `axes`.
static inline bool region_has_ends(const KeyRange *region, size_t axes) {
    for (size_t axis = 0; axis < axes; axis++)
        if (region[axis].low > INT64_MIN || region[axis].high < INT64_MAX)
            return true;
    return false;
}

static inline int64_t key_within(int64_t key, KeyRange region) {
    return key < region.low ? region.low : key > region.high ? region.high : key;
}

// The span of what a reach has in a region.
static inline KeyRange reach_within(KeyRange reach, KeyRange region) {
    if (reach.low > reach.high)
        reach = (KeyRange){reach.high >= region.low ? INT64_MIN : reach.low,
                           reach.low <= region.high ? INT64_MAX : reach.high};
    return (KeyRange){key_within(reach.low, region), key_within(reach.high, region)};
}

// The leaf in which the low corner of each reach lies; but always one with a target.
// `leaves` has room for ROW_BATCH.
void cuts_find_leaves(const Cuts *cuts, const Extents *extents, uint32_t *leaves);

// Replaces each leaf with its target.
void cuts_find_targets(const Cuts *cuts, size_t count, uint32_t *leaves);

// Marks the rows whose reaches may go beyond those leaves.
void cuts_mark_strays(const Cuts *cuts, const Extents *extents, const uint32_t *leaves, uint32_t *marks);

// Lists the leaves that one row reaches and that have a target, and returns how many. With `by_hulls` its ball must
// reach their hulls too.
uint32_t cuts_list_leaves(const Cuts *cuts, const Extents *extents, uint32_t row, bool by_hulls, uint32_t *leaves);
