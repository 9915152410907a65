#include "reduce/near/cells/hulls.h"

#include <math.h>

static size_t hull_words(const Cuts *cuts) {
    return 2 * (size_t)cuts->geometry->ball_axes;
}

bool hulls_open(Cuts *cuts) {
    const size_t bytes = cuts->count * hull_words(cuts) * WORD;
    void *words = buffer_extend(cuts->ctx, &cuts->hulls, bytes);
    if (words)
        memset(words, 0, bytes);
    return words != NULL;
}

void hulls_add(Cuts *cuts, const Extents *extents, const uint32_t *leaves) {
    const size_t words = hull_words(cuts);
    for (size_t i = 0; i < extents->count; i++) {
        uint64_t *hull = (uint64_t *)cuts->hulls.data + leaves[i] * words;
        for (size_t axis = 0; extents->present[i] && 2 * axis < words; axis++) {
            const uint64_t word = (uint64_t)(extents->lows[axis * AXIS_STRIDE + i] ^ INT64_MIN);
            // Few rows widen a hull, so most store nothing.
            if (~word > hull[2 * axis])
                hull[2 * axis] = ~word;
            if (word > hull[2 * axis + 1])
                hull[2 * axis + 1] = word;
        }
    }
}

// A closed hull has the bits of its two ends as floats. An empty one runs from infinity down to minus infinity.
void hulls_close(Cuts *cuts) {
    const size_t words = hull_words(cuts);
    uint64_t *hulls = (uint64_t *)cuts->hulls.data;
    for (uint32_t node = cuts->count; node-- > 0;) {
        const uint64_t *children = hulls + cuts_node(cuts, node)->child * words;
        for (size_t i = 0; !cuts_is_leaf(cuts, node) && i < words; i++)
            hulls[node * words + i] = max_u64(children[i], children[words + i]);
    }
    for (size_t i = 0; i < cuts->count * words; i++) {
        const double end = real_of_key((int64_t)(i % 2 ? hulls[i] : ~hulls[i]) ^ INT64_MIN);
        hulls[i] = bits_of_real(hulls[i] ? end : i % 2 ? -(double)INFINITY : (double)INFINITY);
    }
}

// Of the distance from a row's centre to a hull; infinite for an empty one.
static double square_to(const Cuts *cuts, uint32_t node, const Extents *extents, size_t row) {
    const Geometry *geometry = cuts->geometry;
    const uint64_t *hull = (const uint64_t *)cuts->hulls.data + node * hull_words(cuts);
    double square = 0;
    for (size_t axis = 0; axis < geometry->ball_axes; axis++) {
        const double centre = extents->centres[axis * AXIS_STRIDE + row];
        const double below = real_of_bits(hull[2 * axis]) - centre;
        const double above = centre - real_of_bits(hull[2 * axis + 1]);
        double gap = below > above ? below : above;
        if (geometry->is_periodic) {
            const double round_the_box = geometry->box[axis] + (below > above ? above : below);
            gap = round_the_box < gap ? round_the_box : gap;
        }
        square += gap > 0 ? gap * gap : 0;
    }
    return square;
}

bool hulls_within_reach(const Cuts *cuts, uint32_t node, const Extents *extents, uint32_t row) {
    const double square = square_to(cuts, node, extents, row);
    return !isinf(square) && square <= extents->radii[row] * extents->radii[row];
}

typedef struct {
    const Cuts *cuts;
    const Extents *extents;
    size_t row;
    uint32_t leaf;
    double square;
} NearestLeaf;

static void seek_below(NearestLeaf *nearest, uint32_t node, double square) {
    const Cuts *cuts = nearest->cuts;
    const Fork *cut = cuts_node(cuts, node);
    if (square >= nearest->square)
        return;
    if (cut->child == node) {
        nearest->leaf = node;
        nearest->square = square;
        return;
    }
    const uint32_t own = reach_of(nearest->extents, cut->axis, nearest->row).low > cut->last;
    for (uint32_t i = 0; i < (cut->axis < cuts->geometry->ball_axes ? 2U : 1U); i++)
        seek_below(nearest, cut->child + (own ^ i),
                   square_to(cuts, cut->child + (own ^ i), nearest->extents, nearest->row));
}

void hulls_find_nearest(const Cuts *cuts, const Extents *extents, uint32_t *leaves) {
    for (size_t i = 0; cuts->count > 1 && i < extents->count; i++) {
        NearestLeaf nearest = {cuts, extents, i, leaves[i], square_to(cuts, leaves[i], extents, i)};
        if (nearest.square > 0 && extents->present[i]) {
            seek_below(&nearest, 0, 0);
            leaves[i] = nearest.leaf;
        }
    }
}
