#include "table/grid/box.h"

uint64_t box_cells(const Box *box) {
    uint64_t cells = 1;
    for (uint32_t axis = 0; axis < box->rank; axis++)
        cells *= box->counts[axis];
    return cells;
}

bool box_equal(const Box *a, const Box *b) {
    return a->rank == b->rank && memcmp(a->corner, b->corner, a->rank * sizeof *a->corner) == 0 &&
           memcmp(a->counts, b->counts, a->rank * sizeof *a->counts) == 0;
}

uint64_t box_place(const Box *box, const uint64_t *corner) {
    uint64_t place = 0;
    for (uint32_t axis = 0; axis < box->rank; axis++)
        place = place * box->counts[axis] + (corner[axis] - box->corner[axis]);
    return place;
}

bool box_advance(const Box *box, uint32_t axes, const uint64_t *steps, uint64_t *corner) {
    for (uint32_t axis = axes; axis-- > 0;) {
        corner[axis] += steps ? steps[axis] : 1;
        if (corner[axis] < box->corner[axis] + box->counts[axis])
            return true;
        corner[axis] = box->corner[axis];
    }
    return false;
}

uint32_t box_run(const Box *part, const Box *whole, uint64_t *cells) {
    uint32_t axis = part->rank;
    *cells = 1;
    while (axis > 0 && (axis == part->rank || part->counts[axis] == whole->counts[axis]))
        *cells *= part->counts[--axis];
    return axis;
}

void box_copy(const Box *part, const Box *from, const char *source, const Box *to, char *target, size_t cell_bytes) {
    uint64_t in_source = 0;
    uint64_t in_target = 0;
    const uint32_t axes = (uint32_t)max_u64(box_run(part, from, &in_source), box_run(part, to, &in_target));
    const size_t size = min_u64(in_source, in_target) * cell_bytes;
    Box run = *part;
    do
        memcpy(target + box_place(to, run.corner) * cell_bytes, source + box_place(from, run.corner) * cell_bytes,
               size);
    while (box_advance(part, axes, NULL, run.corner));
}
