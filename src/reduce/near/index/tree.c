#include "reduce/near/index/tree.h"

#include <math.h>

enum { SAMPLED_WIDTHS = 31 };

// An axis on which extents have no width counts as if they had this share of its length.
static const double LEAST_WIDTH = 0x1p-30;

Tree tree_for(Context *ctx, const Geometry *geometry, uint32_t most_bits) {
    Tree tree = {ctx, geometry, search_packets_128, .arranger = {ctx, geometry, LEAF_SIZE, .notes_branches = true}};
#ifdef __x86_64__
    if (most_bits >= 512 && __builtin_cpu_supports("avx512f"))
        tree.search = search_packets_512;
    else if (most_bits >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        tree.search = search_packets_256;
#else
    (void)most_bits;
#endif
    return tree;
}

void tree_free(Tree *tree) {
    Buffer *const buffers[] = {&tree->added, &tree->extents, &tree->boxes, &tree->run_ends,
                               &tree->stack, &tree->hits,    &tree->heaps};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    arranger_free(&tree->arranger);
}

void tree_clear(Tree *tree) {
    tree->added.size = 0;
    arranger_clear(&tree->arranger);
}

// The arranger has the centres already, so `added` holds only the rest of each extent, if there is any.
static size_t added_size(const Geometry *geometry, bool has_radius) {
    return has_radius || geometry->axes > geometry->ball_axes ? extent_size(0, geometry->nearness->band_count) : 0;
}

bool tree_add(Tree *tree, const Extents *extents) {
    const Geometry *geometry = tree->geometry;
    const bool has_radius = geometry->sides[extents->side].has_radius;
    const size_t size = added_size(geometry, has_radius);
    double *added = buffer_extend(tree->ctx, &tree->added, extents->count * size * sizeof *added);
    for (size_t i = 0; added && size && i < extents->count; i++) {
        *added++ = has_radius ? fmin(extents->radii[i], LONGEST_RADIUS) : 0;
        for (size_t axis = geometry->ball_axes; axis < geometry->axes; axis++) {
            const bool is_real = geometry->nearness->bands[axis - geometry->ball_axes].is_real;
            *added++ = place_of_key(extents->lows[axis * AXIS_STRIDE + i], is_real);
            *added++ = place_of_key(extents->highs[axis * AXIS_STRIDE + i], is_real);
        }
    }
    return added && arranger_add(&tree->arranger, extents);
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Axes of different kinds are measured in the usual width within which a pair overlaps on them.
static double weight_of(const Tree *tree, const Extents *queries, size_t axis) {
    const Geometry *geometry = tree->geometry;
    const size_t size = extent_size(0, geometry->nearness->band_count);
    const size_t band = axis - geometry->ball_axes;
    const bool is_ball = axis < geometry->ball_axes;
    double widths[SAMPLED_WIDTHS];
    double length = 1 / FARTHEST;
    for (size_t i = 0; i < SAMPLED_WIDTHS; i++) {
        const size_t item = share_start(tree->arranger.count, i, SAMPLED_WIDTHS);
        const size_t query = share_start(queries->count, i, SAMPLED_WIDTHS);
        const double *added = (const double *)tree->added.data + item * size;
        for (size_t each = is_ball ? 0 : axis; each < (is_ball ? geometry->ball_axes : axis + 1); each++) {
            const double *places = (const double *)tree->arranger.places[each].data;
            length = fmax(length, fabs(places[item] - places[0]));
        }
        if (is_ball) {
            widths[i] = 2 * (added[0] + queries->radii[query]);
            continue;
        }
        const bool is_real = geometry->nearness->bands[band].is_real;
        widths[i] = added[2 * band + 2] - added[2 * band + 1] +
                    place_of_key(queries->highs[axis * AXIS_STRIDE + query], is_real) -
                    place_of_key(queries->lows[axis * AXIS_STRIDE + query], is_real);
    }
    qsort(widths, SAMPLED_WIDTHS, sizeof *widths, compare_reals);
    return 1 / fmin(fmax(widths[SAMPLED_WIDTHS / 2], length * LEAST_WIDTH), length);
}

static bool order_runs(Tree *tree, const RunOrder *runs) {
    const Arranger *arranger = &tree->arranger;
    const Branch *branches = (const Branch *)arranger->branches.data;
    uint32_t *items = (uint32_t *)arranger->order.data;
    if (!buffer_reserve(tree->ctx, &tree->run_ends, arranger->count * sizeof(uint32_t)))
        return false;
    uint32_t *ends = (uint32_t *)tree->run_ends.data;
    for (size_t i = 0; i < arranger->branches.size / sizeof *branches; i++) {
        const Branch leaf = branches[i];
        if (leaf.second || leaf.end - leaf.first <= LEAF_SIZE)
            continue;
        runs_sort(runs, items + leaf.first, leaf.end - leaf.first);
        for (uint32_t at = leaf.end; at-- > leaf.first;)
            ends[at] = at + 1 < leaf.end && runs_are_one(runs, items[at], items[at + 1]) ? ends[at + 1] : at + 1;
    }
    return true;
}

ALWAYS_INLINE void lay_extents(Tree *tree, size_t ball_axes, size_t bands) {
    const Arranger *arranger = &tree->arranger;
    const uint32_t *items = (const uint32_t *)arranger->order.data;
    const double *added = tree->added.size ? (const double *)tree->added.data : NULL;
    const double *places[MOST_AXES];
    for (size_t axis = 0; axis < ball_axes; axis++)
        places[axis] = (const double *)arranger->places[axis].data;
    double *restrict extent = (double *)tree->extents.data;
    for (size_t i = 0, count = arranger->count; i < count; i++, extent += extent_size(ball_axes, bands)) {
        const size_t item = items[i];
        for (size_t axis = 0; axis < ball_axes; axis++)
            extent[axis] = places[axis][item];
        for (size_t j = 0; j < extent_size(0, bands); j++)
            extent[ball_axes + j] = added ? added[item * extent_size(0, bands) + j] : 0;
    }
}

ALWAYS_INLINE void widen(double *restrict ends, double low, double high) {
    ends[0] = low < ends[0] ? low : ends[0];
    ends[1] = high > ends[1] ? high : ends[1];
}

ALWAYS_INLINE void box_leaf(const Tree *tree, Branch leaf, size_t ball_axes, size_t bands, double *restrict box) {
    const size_t size = extent_size(ball_axes, bands);
    const double *extent = (const double *)tree->extents.data + leaf.first * size;
    double least[2 * MOST_AXES + 1];
    double greatest[2 * MOST_AXES + 1];
    for (size_t i = 0; i < size; i++)
        least[i] = greatest[i] = extent[i];
    for (size_t row = leaf.first; row < leaf.end; row++, extent += size)
#pragma GCC unroll 1
        for (size_t i = 0; i < size; i++) {
            least[i] = least[i] < extent[i] ? least[i] : extent[i];
            greatest[i] = greatest[i] > extent[i] ? greatest[i] : extent[i];
        }
    // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): an extent has all these
    for (size_t axis = 0; axis < ball_axes; axis++) {
        *box++ = least[axis];
        *box++ = greatest[axis];
    }
    *box++ = greatest[ball_axes];
    for (size_t band = 0; band < bands; band++) {
        *box++ = least[ball_axes + 1 + 2 * band];
        *box++ = greatest[ball_axes + 2 + 2 * band];
    }
    // NOLINTEND(clang-analyzer-core.uninitialized.Assign)
    box[0] = box[1] = 0;
}

// Children follow their parents, so going backwards finds them done.
ALWAYS_INLINE void lay_boxes(Tree *tree, size_t ball_axes, size_t bands) {
    const Branch *branches = (const Branch *)tree->arranger.branches.data;
    const size_t size = box_size(ball_axes, bands);
    const size_t radius = 2 * ball_axes;
    double *boxes = (double *)tree->boxes.data;
    for (size_t i = tree->arranger.branches.size / sizeof *branches; i-- > 0;) {
        const Branch branch = branches[i];
        double box[2 * MOST_AXES + 3];
        if (branch.second) {
            const double *second = boxes + branch.second * size;
            const size_t parted = 2 * branch.axis + (branch.axis >= ball_axes);
            memcpy(box, boxes + (i + 1) * size, size * sizeof *box);
            box[size - 2] = box[parted + 1];
            box[size - 1] = second[parted];
            for (size_t axis = 0; axis < ball_axes + bands; axis++)
                widen(box + 2 * axis + (axis >= ball_axes), second[2 * axis + (axis >= ball_axes)],
                      second[2 * axis + (axis >= ball_axes) + 1]);
            box[radius] = second[radius] > box[radius] ? second[radius] : box[radius];
        } else {
            box_leaf(tree, branch, ball_axes, bands, box);
        }
        memcpy(boxes + i * size, box, size * sizeof *box);
    }
}

VECTORISED static void lay_out(Tree *tree) {
    const size_t ball_axes = tree->geometry->ball_axes;
    const size_t bands = tree->geometry->nearness->band_count;
    if (ball_axes == 3 && bands == 0) {
        lay_extents(tree, 3, 0);
        lay_boxes(tree, 3, 0);
    } else {
        lay_extents(tree, ball_axes, bands);
        lay_boxes(tree, ball_axes, bands);
    }
}

bool tree_build(Tree *tree, const uint32_t *groups, uint32_t group_count, const RunOrder *runs,
                const Extents *queries) {
    const Geometry *geometry = tree->geometry;
    const size_t bands = geometry->nearness->band_count;
    Arranger *arranger = &tree->arranger;
    for (size_t axis = 0; axis < geometry->axes; axis++)
        tree->weights[axis] = bands && arranger->count ? weight_of(tree, queries, axis) : 1;
    if (!arranger_run(arranger, groups, group_count, tree->weights) || (runs->order && !order_runs(tree, runs)) ||
        !buffer_reserve(tree->ctx, &tree->stack, ((size_t)arranger->depth + 1) * sizeof(Waiting)) ||
        !buffer_reserve(tree->ctx, &tree->extents,
                        arranger->count * extent_size(geometry->ball_axes, bands) * sizeof(double)) ||
        !buffer_reserve(tree->ctx, &tree->boxes,
                        arranger->branches.size / sizeof(Branch) * box_size(geometry->ball_axes, bands) *
                            sizeof(double)))
        return false;
    lay_out(tree);
    return true;
}
