// An open hash table of cache lines. Each group has a heap of its least digits, with the greatest on top. A line holds
// a few groups' words and those tops, which is all that most rows need. Heaps hold complements, so one of zeros is
// empty and lets every row pass.
//
// A threshold rests on rows that were really seen, so it is safe however many were not. The table can therefore give
// up: a group that finds no place within a few lines, or comes when the table is full, has no threshold.
//
// The table is far larger than the cache. So one pass over a batch only reads, without a branch and with its loads
// announced ahead, and drops most rows. A second takes the rest one by one, while their lines are still in cache.
#include "reduce/sort/thresholds.h"

#include "base/marks.h"
#include "data/batch.h"

#include <sys/mman.h>

enum { LINE_GROUPS = 4, FEWEST_LINE_BITS = 2, MOST_PROBES = 6, AHEAD = 24, HUGE_PAGE = 2 << 20 };

// Beyond a first allowance, the table takes no more for each row than this, however many digits a group keeps.
enum { BYTES_PER_ROW = 128, ALLOWANCE = 1 << 20 };

// Each kept digit is compared with a new one to see if it is the same.
enum { MOST_DISTINCT = 64 };

// It fills from its first place on. A place in the table is a line's number times LINE_GROUPS, plus that within it.
typedef struct Line {
    uint64_t groups[LINE_GROUPS];
    uint64_t tops[LINE_GROUPS];
} Line;

static const size_t NO_PLACE = SIZE_MAX;

// Past the last line come more for the probes to run into.
static uint64_t line_count(uint32_t line_bits) {
    return ((uint64_t)1 << line_bits) + MOST_PROBES;
}

static uint64_t table_bytes(const Thresholds *thresholds, uint32_t line_bits) {
    return line_count(line_bits) * LINE_GROUPS * (thresholds->kept + 1) * sizeof(uint64_t);
}

bool thresholds_fit(const Thresholds *thresholds) {
    return thresholds->kept <= (thresholds->are_distinct ? MOST_DISTINCT : UINT32_MAX) &&
           table_bytes(thresholds, FEWEST_LINE_BITS) <= thresholds->most_bytes;
}

bool thresholds_are_full(const Thresholds *thresholds) {
    return thresholds->memory && thresholds->groups >= (uint64_t)(LINE_GROUPS - 1) << thresholds->line_bits;
}

void thresholds_free(Thresholds *thresholds) {
    free(thresholds->memory);
    thresholds->memory = NULL;
}

// From the top bits, so that a table is copied into a larger one in order.
static inline size_t line_of(uint64_t group, uint32_t line_bits) {
    const uint64_t mixed = (group ^ group >> 32) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xb7e151628aed2a6b >> (64 - line_bits);
}

// The group's place in the line if it has one, and else any.
static inline size_t guess_place(const Line *line, uint64_t group) {
    return (size_t)(line->groups[1] == group) | (size_t)(line->groups[2] == group) * 2 |
           (size_t)(line->groups[3] == group) * 3;
}

// The group's place, or else the empty one that it would take, or NO_PLACE. The search starts at line `first`.
static inline size_t probe(const Line *lines, size_t first, uint64_t group) {
    for (size_t at = first; at < first + MOST_PROBES; at++) {
        const uint64_t *groups = lines[at].groups;
        const size_t guess = guess_place(&lines[at], group);
        if (groups[guess] == group)
            return at * LINE_GROUPS + guess;
        if (groups[3] == NO_GROUP)
            return at * LINE_GROUPS + (groups[0] != NO_GROUP) + (groups[1] != NO_GROUP) + (groups[2] != NO_GROUP);
    }
    return NO_PLACE;
}

static void copy_groups(Thresholds *to, const Thresholds *from) {
    const size_t rest = to->kept - 1;
    for (size_t at = 0, end = line_count(from->line_bits); at < end; at++)
        for (size_t i = 0; i < LINE_GROUPS && from->lines[at].groups[i] != NO_GROUP; i++) {
            const uint64_t group = from->lines[at].groups[i];
            const size_t place = probe(to->lines, line_of(group, to->line_bits), group);
            if (place == NO_PLACE)
                continue;
            to->lines[place / LINE_GROUPS].groups[place % LINE_GROUPS] = group;
            to->lines[place / LINE_GROUPS].tops[place % LINE_GROUPS] = from->lines[at].tops[i];
            memcpy(to->heaps + place * rest, from->heaps + (at * LINE_GROUPS + i) * rest, rest * sizeof(uint64_t));
        }
}

static bool resize(Thresholds *thresholds, uint32_t line_bits) {
    const uint64_t bytes = table_bytes(thresholds, line_bits) + sizeof(Line);
    Thresholds old = *thresholds;
    char *memory = allocate_zeroed(thresholds->ctx, bytes, 1);
    if (!memory)
        return false;
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        (void)madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE); // only advice
    thresholds->memory = memory;
    thresholds->lines = (Line *)(memory + skipped % sizeof(Line));
    thresholds->heaps = (uint64_t *)(thresholds->lines + line_count(line_bits));
    thresholds->line_bits = line_bits;
    if (old.memory)
        copy_groups(thresholds, &old);
    thresholds_free(&old);
    return true;
}

// Keeps the table half empty even if all the rows are of new groups, where it may grow so far.
static bool make_room(Thresholds *thresholds, uint32_t rows) {
    thresholds->rows += rows;
    const uint64_t most_bytes = min_u64(thresholds->most_bytes, ALLOWANCE + thresholds->rows * BYTES_PER_ROW);
    uint32_t bits = thresholds->memory ? thresholds->line_bits : FEWEST_LINE_BITS;
    while (2 * (thresholds->groups + rows) > (uint64_t)LINE_GROUPS << bits &&
           table_bytes(thresholds, bits + 1) <= most_bytes)
        bits++;
    return (thresholds->memory && bits == thresholds->line_bits) || resize(thresholds, bits);
}

// Puts `value` in the place of a heap's top, which is no greater. `size` items lie below that, in `rest`.
ALWAYS_INLINE void replace_top(uint64_t *top, uint64_t *rest, size_t size, uint64_t value) {
    if (size == 1) {
        *top = min_u64(*rest, value);
        *rest = max_u64(*rest, value);
        return;
    }
    for (size_t child = 0; child < size; child = 2 * child + 2) {
        child += child + 1 < size && rest[child + 1] < rest[child];
        if (rest[child] >= value)
            break;
        *top = rest[child];
        top = &rest[child];
    }
    *top = value;
}

static bool holds(const uint64_t *values, size_t count, uint64_t value) {
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= values[i] == value;
    return found;
}

// Whether the row passes. `place` is a guess at its group's, in its first line.
ALWAYS_INLINE bool judge(Thresholds *thresholds, size_t place, uint64_t group, uint64_t value, bool learns,
                         size_t kept) {
    Line *const lines = thresholds->lines;
    if (group == NO_GROUP)
        return true;
    if (lines[place / LINE_GROUPS].groups[place % LINE_GROUPS] != group) {
        place = probe(lines, place / LINE_GROUPS, group);
        uint64_t *word = place == NO_PLACE ? NULL : &lines[place / LINE_GROUPS].groups[place % LINE_GROUPS];
        if (!word || (*word == NO_GROUP && (!learns || thresholds_are_full(thresholds))))
            return true;
        thresholds->groups += *word == NO_GROUP;
        *word = group;
    }
    uint64_t *top = &lines[place / LINE_GROUPS].tops[place % LINE_GROUPS];
    uint64_t *rest = thresholds->heaps + place * (kept - 1);
    if (value < *top)
        return false;
    if (learns && !(thresholds->are_distinct && holds(rest, kept - 1, value)))
        replace_top(top, rest, kept - 1, value);
    return true;
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
ALWAYS_INLINE uint32_t pick_rows(Thresholds *thresholds, const uint64_t *groups, const uint64_t *digits, bool learns,
                                 uint32_t *picked, uint32_t count, size_t kept) {
    const Line *const lines = thresholds->lines;
    size_t places[BATCH_ROWS + AHEAD];
    uint32_t marks[BATCH_ROWS];
    for (size_t i = 0, bits = thresholds->line_bits; i < count; i++)
        places[i] = line_of(groups[i], (uint32_t)bits);
    memset(places + count, 0, AHEAD * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&lines[places[i + AHEAD]]);
        const Line *line = &lines[places[i]];
        const size_t guess = guess_place(line, groups[i]);
        places[i] = places[i] * LINE_GROUPS + guess;
        marks[i] = (line->groups[guess] != groups[i]) | (~digits[i] >= line->tops[guess]);
    }
    count = pick_marked(marks, MARK_NONZERO, NULL, count, picked);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            const size_t place = places[picked[i + AHEAD]];
            const Line *line = &lines[place / LINE_GROUPS];
            __builtin_prefetch(line + (line->groups[place % LINE_GROUPS] != groups[picked[i + AHEAD]]));
            if (learns)
                __builtin_prefetch(thresholds->heaps + place * (kept - 1), 1);
        }
        marks[i] = judge(thresholds, places[picked[i]], groups[picked[i]], ~digits[picked[i]], learns, kept);
    }
    return pick_marked(marks, MARK_NONZERO, picked, count, picked);
}
// NOLINTEND(clang-analyzer-core.*)

bool thresholds_pick(Thresholds *thresholds, const uint64_t *groups, const uint64_t *digits, bool learns,
                     uint32_t *picked, uint32_t *count) {
    if ((learns || !thresholds->memory) && !make_room(thresholds, *count))
        return false;
    *count = thresholds->kept == 2 ? pick_rows(thresholds, groups, digits, learns, picked, *count, 2)
                                   : pick_rows(thresholds, groups, digits, learns, picked, *count, thresholds->kept);
    return true;
}
