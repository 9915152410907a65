// Rows are sorted along a Z curve through a grid over their bounding box, which has a slot for every few rows. Each bit
// of a slot's number halves the axis that is then longest, so slots are about as wide as long. A crowded slot gets a
// grid of its own, so clumps cost a few more passes and nothing else. Each halving that parts some rows is a branch of
// a k-d tree. Only rows at one place share a leaf of more than `leaf_size`.
#include "reduce/near/index/arranger.h"

#include "reduce/near/index/slots.h"

#include <math.h>

// Past so many grids within each other, rows are halved as they lie.
enum { MOST_GRID_BITS = 14, SLOTS_PER_LEAF = 2, DEEPEST_GRID = 64 };

// A patch of the unit sphere that is narrower than this has one point over each of its shadow on two axes.
static const double WIDEST_FLAT_PATCH = 0.6;

typedef struct {
    uint32_t first;     // of its rows, in the order
    uint32_t starts_at; // of its slots' starts
    uint32_t nesting;
    uint8_t axes[MOST_GRID_BITS]; // by bit
} Grid;

void arranger_free(Arranger *arranger) {
    Buffer *const buffers[] = {&arranger->order,  &arranger->group_starts, &arranger->branches, &arranger->roots,
                               &arranger->starts, &arranger->room[0],      &arranger->room[1],  &arranger->coordinates};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    for (size_t axis = 0; axis < MOST_AXES; axis++)
        buffer_free(&arranger->places[axis]);
}

void arranger_clear(Arranger *arranger) {
    arranger->count = 0;
    for (uint32_t axis = 0; axis < arranger->geometry->axes; axis++)
        arranger->places[axis].size = 0;
}

bool arranger_add(Arranger *arranger, const Extents *extents) {
    const Geometry *geometry = arranger->geometry;
    for (size_t axis = 0; axis < geometry->axes; axis++) {
        double *places = buffer_extend(arranger->ctx, &arranger->places[axis], extents->count * sizeof *places);
        const size_t at = axis * AXIS_STRIDE;
        if (!places)
            return false;
        if (axis < geometry->ball_axes)
            memcpy(places, extents->centres + at, extents->count * sizeof *places);
        for (size_t i = 0; axis >= geometry->ball_axes && i < extents->count; i++)
            places[i] = middle_of_keys(extents->lows[at + i], extents->highs[at + i],
                                       geometry->nearness->bands[axis - geometry->ball_axes].is_real);
    }
    arranger->count += extents->count;
    return true;
}

// Keys stand in for the coordinates, since a compiler may reorder the least of integers but not that of floats.
VECTORISED static void find_bounds(const double *values, size_t count, double bounds[2]) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = key_of_real(values[i]);
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    bounds[0] = real_of_key(least);
    bounds[1] = real_of_key(greatest);
}

// The bits of a step along the axis are spread to the places that `mask` has, a group at a time.
VECTORISED static void add_axis(const double *restrict values, size_t count, const double bounds[2], uint32_t mask,
                                uint32_t *restrict steps, uint32_t *restrict slots) {
    const int32_t last = (1 << __builtin_popcount(mask)) - 1;
    const double least = bounds[0];
    const double scale = (last + 1) / (bounds[1] - least);
    for (size_t i = 0; i < count; i++) {
        const int32_t step = (int32_t)((values[i] - least) * scale);
        steps[i] = (uint32_t)(step < last ? step : last);
    }
    for (uint32_t used = 0; mask;) {
        const uint32_t lowest = mask & -mask;
        const uint32_t run = mask & ~(mask + lowest);
        const uint32_t shift = (uint32_t)__builtin_ctz(mask) - used;
        for (size_t i = 0; i < count; i++)
            slots[i] |= steps[i] << shift & run;
        used += (uint32_t)__builtin_popcount(run);
        mask -= run;
    }
}

// Gives each bit an axis, from the highest down, and returns how many there are: 0 if all rows lie at one place.
static uint32_t share_bits(const Arranger *arranger, double *lengths, uint32_t count, Grid *grid, uint32_t *masks) {
    const Geometry *geometry = arranger->geometry;
    const uint32_t bits = (uint32_t)clamp_u64(
        (uint64_t)__builtin_ctzll(next_power_of_two((uint64_t)count * SLOTS_PER_LEAF / arranger->leaf_size)), 1,
        MOST_GRID_BITS);
    for (uint32_t bit = bits; bit-- > 0;) {
        uint32_t longest = 0;
        for (uint32_t axis = 1; axis < geometry->axes; axis++)
            longest = lengths[axis] > lengths[longest] ? axis : longest;
        if (bit == bits - 1 && !(geometry->axes && lengths[longest] > 0))
            return 0;
        grid->axes[bit] = (uint8_t)longest;
        masks[longest] |= 1U << bit;
        lengths[longest] /= 2;
    }
    return bits;
}

static void flatten_patch(double bounds[][2], double *lengths) {
    uint32_t normal = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (bounds[axis][1] - bounds[axis][0] > WIDEST_FLAT_PATCH)
            return;
        normal = lengths[axis] < lengths[normal] ? axis : normal;
    }
    lengths[normal] =
        lengths[normal] < fmax(lengths[(normal + 1) % 3], lengths[(normal + 2) % 3]) ? 0 : lengths[normal];
}

// Sorts the rows by their slots, and appends the starts of those.
static bool lay_grid(Arranger *arranger, const double *weights, uint32_t count, Grid *grid, uint32_t *bits) {
    const Geometry *geometry = arranger->geometry;
    uint32_t *rows = (uint32_t *)arranger->order.data + grid->first;
    const double *values[MOST_AXES];
    double bounds[MOST_AXES][2];
    double lengths[MOST_AXES] = {0};
    uint32_t masks[MOST_AXES] = {0};
    const bool is_all = count == arranger->count && grid->nesting == 0;
    if (!is_all && !buffer_reserve(arranger->ctx, &arranger->coordinates, sizeof(double) * count * geometry->axes))
        return false;
    for (size_t axis = 0; axis < geometry->axes; axis++) {
        const double *places = (const double *)arranger->places[axis].data;
        double *gathered = is_all ? NULL : (double *)arranger->coordinates.data + axis * count;
        for (size_t i = 0; gathered && i < count; i++)
            gathered[i] = places[rows[i]];
        values[axis] = gathered ? gathered : places;
        find_bounds(values[axis], count, bounds[axis]);
        const double length = bounds[axis][1] - bounds[axis][0];
        lengths[axis] = length > 1 / FARTHEST ? length * weights[axis] : 0;
    }
    if (geometry->nearness->ball.metric == METRIC_SKY && geometry->axes >= 3)
        flatten_patch(bounds, lengths);
    *bits = share_bits(arranger, lengths, count, grid, masks);
    grid->starts_at = (uint32_t)(arranger->starts.size / sizeof(uint32_t));
    uint32_t *starts = buffer_extend(arranger->ctx, &arranger->starts, (((size_t)1 << *bits) + 1) * sizeof *starts);
    if (!starts || !*bits)
        return starts != NULL;
    uint32_t *slots = (uint32_t *)arranger->room[0].data;
    uint32_t *places = (uint32_t *)arranger->room[1].data;
    memset(slots, 0, count * sizeof *slots);
    for (size_t axis = 0; axis < geometry->axes; axis++)
        if (masks[axis])
            add_axis(values[axis], count, bounds[axis], masks[axis], places, slots);
    slots_sort(slots, count, 1U << *bits, starts, places);
    slots_move(rows, places, count, slots);
    memcpy(rows, slots, count * sizeof *rows);
    return true;
}

static uint32_t branch_count(const Arranger *arranger) {
    return (uint32_t)(arranger->branches.size / sizeof(Branch));
}

static bool add_branch(Arranger *arranger, uint32_t first, uint32_t end, uint32_t axis, uint32_t depth) {
    Buffer *branches = &arranger->branches;
    if (!arranger->notes_branches)
        return true;
    if (branches->capacity - branches->size < sizeof(Branch) &&
        !buffer_reserve(arranger->ctx, branches, branches->size + sizeof(Branch)))
        return false;
    *(Branch *)(branches->data + branches->size) = (Branch){first, end, 0, axis};
    branches->size += sizeof(Branch);
    arranger->depth = depth > arranger->depth ? depth : arranger->depth;
    return true;
}

static void start_second_child(Arranger *arranger, uint32_t branch) {
    if (arranger->notes_branches)
        ((Branch *)arranger->branches.data)[branch].second = branch_count(arranger);
}

static bool halve_as_they_lie(Arranger *arranger, uint32_t first, uint32_t end, uint32_t depth) {
    const uint32_t branch = branch_count(arranger);
    const uint32_t middle = first + (end - first) / 2;
    if (!add_branch(arranger, first, end, 0, depth))
        return false;
    if (end - first <= arranger->leaf_size)
        return true;
    const bool halved = halve_as_they_lie(arranger, first, middle, depth + 1);
    if (halved)
        start_second_child(arranger, branch);
    return halved && halve_as_they_lie(arranger, middle, end, depth + 1);
}

static bool arrange(Arranger *arranger, const double *weights, uint32_t first, uint32_t end, uint32_t nesting,
                    uint32_t depth);

// For the 2^bits slots from `slot` on.
static bool descend(Arranger *arranger, const double *weights, const Grid *grid, uint32_t slot, uint32_t bits,
                    uint32_t depth) {
    const uint32_t *starts = (const uint32_t *)arranger->starts.data + grid->starts_at;
    const uint32_t first = starts[slot];
    const uint32_t end = starts[slot + (1U << bits)];
    if (end - first <= arranger->leaf_size)
        return add_branch(arranger, grid->first + first, grid->first + end, 0, depth);
    while (bits--) {
        const uint32_t upper = slot + (1U << bits);
        if (starts[upper] == first)
            slot = upper;
        if (starts[upper] == first || starts[upper] == end)
            continue;
        const uint32_t branch = branch_count(arranger);
        if (!add_branch(arranger, grid->first + first, grid->first + end, grid->axes[bits], depth) ||
            !descend(arranger, weights, grid, slot, bits, depth + 1))
            return false;
        start_second_child(arranger, branch);
        return descend(arranger, weights, grid, upper, bits, depth + 1);
    }
    return arrange(arranger, weights, grid->first + first, grid->first + end, grid->nesting + 1, depth);
}

static bool arrange(Arranger *arranger, const double *weights, uint32_t first, uint32_t end, uint32_t nesting,
                    uint32_t depth) {
    if (end - first <= arranger->leaf_size || nesting == DEEPEST_GRID)
        return halve_as_they_lie(arranger, first, end, depth);
    Grid grid = {.first = first, .nesting = nesting};
    uint32_t bits = 0;
    const size_t kept = arranger->starts.size;
    const bool arranged =
        lay_grid(arranger, weights, end - first, &grid, &bits) &&
        (bits ? descend(arranger, weights, &grid, 0, bits, depth) : add_branch(arranger, first, end, 0, depth));
    arranger->starts.size = kept;
    return arranged;
}

bool arranger_run(Arranger *arranger, const uint32_t *groups, uint32_t group_count, const double *weights) {
    Context *ctx = arranger->ctx;
    const size_t bytes = arranger->count * sizeof(uint32_t);
    if (!buffer_reserve(ctx, &arranger->order, bytes) || !buffer_reserve(ctx, &arranger->room[0], bytes) ||
        !buffer_reserve(ctx, &arranger->room[1], bytes) ||
        !buffer_reserve(ctx, &arranger->roots, ((size_t)group_count + 1) * sizeof(uint32_t)) ||
        !buffer_reserve(ctx, &arranger->group_starts, ((size_t)group_count + 2) * sizeof(uint32_t)))
        return false;
    uint32_t *starts = (uint32_t *)arranger->group_starts.data;
    uint32_t *order = (uint32_t *)arranger->order.data;
    uint32_t *places = (uint32_t *)arranger->room[0].data;
    if (group_count == 1 && !pick_marked(groups, MARK_ZERO, NULL, arranger->count, places)) {
        starts[0] = starts[1] = 0;
        starts[2] = pick_marked(groups, MARK_NONZERO, NULL, arranger->count, order);
    } else {
        slots_sort(groups, arranger->count, group_count + 1, starts, places);
        slots_move(NULL, places, arranger->count, order);
    }
    arranger->branches.size = arranger->depth = 0;
    for (uint32_t group = 1; group <= group_count; group++) {
        ((uint32_t *)arranger->roots.data)[group] = branch_count(arranger);
        if (starts[group] < starts[group + 1] && !arrange(arranger, weights, starts[group], starts[group + 1], 0, 1))
            return false;
    }
    return true;
}
