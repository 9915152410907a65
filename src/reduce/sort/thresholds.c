// An open hash table. A cell is its group's word and then a heap of that group's least digits, with the greatest on
// top. The heap holds complements, so a cell of zeros is empty and lets every row pass.
//
// A threshold rests on rows that were really seen, so it is safe however many were not. The table can therefore give
// up: a group that finds no cell within a few, or comes when the table is full, has no threshold.
//
// The table is far larger than the cache. So one pass over a batch only reads, without a branch and with its loads
// announced ahead, and drops most rows. A second takes the rest one by one, while their cells are still in cache.
#include "reduce/sort/thresholds.h"

#include "base/marks.h"
#include "data/batch.h"

#include <sys/mman.h>

enum { FEWEST_SLOT_BITS = 4, MOST_PROBES = 24, AHEAD = 24, HUGE_PAGE = 2 << 20 };

// Beyond a first allowance, the table takes no more for each row than this, however many digits a group keeps.
enum { BYTES_PER_ROW = 128, ALLOWANCE = 1 << 20 };

// Each kept digit is compared with a new one to see if it is the same.
enum { MOST_DISTINCT = 64 };

// Past the last slot come cells for the probes to run into.
static uint64_t cell_count(uint32_t slot_bits) {
    return ((uint64_t)1 << slot_bits) + MOST_PROBES;
}

static uint64_t table_bytes(const Thresholds *thresholds, uint32_t slot_bits) {
    return cell_count(slot_bits) * (thresholds->kept + 1) * sizeof(uint64_t);
}

bool thresholds_fit(const Thresholds *thresholds) {
    return thresholds->kept <= (thresholds->are_distinct ? MOST_DISTINCT : UINT32_MAX) &&
           table_bytes(thresholds, FEWEST_SLOT_BITS) <= thresholds->most_bytes;
}

bool thresholds_are_full(const Thresholds *thresholds) {
    return thresholds->cells && thresholds->groups >= (uint64_t)3 << (thresholds->slot_bits - 2);
}

void thresholds_free(Thresholds *thresholds) {
    free(thresholds->cells);
    thresholds->cells = NULL;
}

// From the top bits, so that a table is copied into a larger one in order.
static inline uint64_t slot_of(uint64_t group, uint32_t slot_bits) {
    const uint64_t mixed = (group ^ group >> 32) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xb7e151628aed2a6b >> (64 - slot_bits);
}

// The group's cell, or else the empty one that it would take, or NULL.
static inline uint64_t *probe(const Thresholds *thresholds, uint64_t group, size_t stride) {
    uint64_t *cell = thresholds->cells + slot_of(group, thresholds->slot_bits) * stride;
    for (size_t i = 0; i < MOST_PROBES; i++, cell += stride)
        if (cell[0] == group || cell[0] == NO_GROUP)
            return cell;
    return NULL;
}

static bool resize(Thresholds *thresholds, uint32_t slot_bits) {
    const uint64_t bytes = table_bytes(thresholds, slot_bits);
    const size_t stride = thresholds->kept + 1;
    Thresholds old = *thresholds;
    char *memory = allocate_zeroed(thresholds->ctx, bytes, 1);
    if (!memory)
        return false;
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        (void)madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE); // only advice
    thresholds->cells = (uint64_t *)memory;
    thresholds->slot_bits = slot_bits;
    for (uint64_t i = 0; old.cells && i < cell_count(old.slot_bits); i++) {
        const uint64_t *from = old.cells + i * stride;
        uint64_t *to = from[0] == NO_GROUP ? NULL : probe(thresholds, from[0], stride);
        if (to)
            memcpy(to, from, stride * sizeof *to);
    }
    thresholds_free(&old);
    return true;
}

// Keeps the table half empty even if all the rows are of new groups, where it may grow so far.
static bool make_room(Thresholds *thresholds, uint32_t rows) {
    thresholds->rows += rows;
    const uint64_t most_bytes = min_u64(thresholds->most_bytes, ALLOWANCE + thresholds->rows * BYTES_PER_ROW);
    uint32_t bits = thresholds->cells ? thresholds->slot_bits : FEWEST_SLOT_BITS;
    while (2 * (thresholds->groups + rows) > (uint64_t)1 << bits && table_bytes(thresholds, bits + 1) <= most_bytes)
        bits++;
    return (thresholds->cells && bits == thresholds->slot_bits) || resize(thresholds, bits);
}

// Puts `value` in the place of the heap's least, which is no greater.
ALWAYS_INLINE void replace_least(uint64_t *heap, size_t size, uint64_t value) {
    if (size == 2) {
        heap[0] = min_u64(heap[1], value);
        heap[1] = max_u64(heap[1], value);
        return;
    }
    size_t at = 0;
    for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] >= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

static bool holds(const uint64_t *heap, size_t size, uint64_t value) {
    bool found = false;
    for (size_t i = 0; i < size; i++)
        found |= heap[i] == value;
    return found;
}

// Whether the row passes. `cell` is a guess at its group's.
ALWAYS_INLINE bool judge(Thresholds *thresholds, uint64_t *cell, uint64_t group, uint64_t value, bool learns,
                         size_t kept) {
    if (group == NO_GROUP)
        return true;
    if (cell[0] != group) {
        cell = probe(thresholds, group, kept + 1);
        if (!cell || (cell[0] == NO_GROUP && (!learns || thresholds_are_full(thresholds))))
            return true;
        thresholds->groups += cell[0] == NO_GROUP;
        cell[0] = group;
    }
    if (value < cell[1])
        return false;
    if (learns && !(thresholds->are_distinct && holds(cell + 1, kept, value)))
        replace_least(cell + 1, kept, value);
    return true;
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
ALWAYS_INLINE uint32_t pick_rows(Thresholds *thresholds, const uint64_t *groups, const uint64_t *digits, bool learns,
                                 uint32_t *picked, uint32_t count, size_t kept) {
    const size_t stride = kept + 1;
    uint64_t *const table = thresholds->cells;
    uint64_t *cells[BATCH_ROWS + AHEAD];
    uint32_t marks[BATCH_ROWS];
    for (size_t i = 0, bits = thresholds->slot_bits; i < count; i++)
        cells[i] = table + slot_of(groups[i], (uint32_t)bits) * stride;
    for (size_t i = 0; i < AHEAD; i++)
        cells[count + i] = table;
    // Most groups have their own slot or the next.
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(cells[i + AHEAD]);
        __builtin_prefetch(cells[i + AHEAD] + stride + kept);
        uint64_t *cell = cells[i] + (stride & -(size_t)(cells[i][0] != groups[i]));
        cells[i] = cell;
        marks[i] = (cell[0] != groups[i]) | (~digits[i] >= cell[1]);
    }
    count = pick_marked(marks, MARK_NONZERO, NULL, count, picked);
    for (size_t i = 0; i < count; i++)
        marks[i] = judge(thresholds, cells[picked[i]], groups[picked[i]], ~digits[picked[i]], learns, kept);
    return pick_marked(marks, MARK_NONZERO, picked, count, picked);
}
// NOLINTEND(clang-analyzer-core.*)

bool thresholds_pick(Thresholds *thresholds, const uint64_t *groups, const uint64_t *digits, bool learns,
                     uint32_t *picked, uint32_t *count) {
    if ((learns || !thresholds->cells) && !make_room(thresholds, *count))
        return false;
    *count = thresholds->kept == 2 ? pick_rows(thresholds, groups, digits, learns, picked, *count, 2)
                                   : pick_rows(thresholds, groups, digits, learns, picked, *count, thresholds->kept);
    return true;
}
