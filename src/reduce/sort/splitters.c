// The splitters come from the keys at even steps through the sorted sample. Each is cut short where that leaves the
// parts even enough, so most have one digit, however many keys the order has.
//
// A row is placed by its first digit where that is enough. A table of equal cells over the range of digits settles most
// rows, and gives the others the start of a binary search. That has the same number of steps for all rows, so it has no
// branch; `digits` is padded with the greatest value for it to run into. Rows that share their first digit with longer
// splitters are searched among those in the same way, a digit at a time and all together. Only past a few digits do
// they go one by one.
#include "reduce/sort/splitters.h"

#include <assert.h>

enum { CELLS_PER_DIGIT = 16, FEW_DIGITS = 4, MOST_LEVELS = 6 };

// Marks a place that is not settled: the row agrees so far with the splitter there, and perhaps with the next ones.
static const uint32_t TIED = (uint32_t)1 << 31;

// One digit of all splitters, by their numbers.
typedef struct SplitterLevel {
    uint64_t *digits;         // and one more
    DigitPosition *positions; // of each digit
    uint32_t *ends;           // of the splitters that agree with it before this digit
    uint32_t reach;           // a power of two above the most that agree so
    bool is_uniform;          // all its digits have one position
} SplitterLevel;

// The first of the sample's keys from `first` to `end` whose digit at `depth` is above `digit`, or else not below it.
static uint32_t bound(SortedKeys sample, uint32_t first, uint32_t end, uint32_t depth, uint64_t digit, bool above) {
    while (first < end) {
        const uint32_t middle = first + (end - first) / 2;
        const uint64_t found = sample.keys[middle]->digits[depth];
        if (found < digit || (above && found == digit))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static const SpelledKey *shortest_start(Arena *arena, SortedKeys sample, const SpelledKey *key, uint32_t slack,
                                        Cut *cut) {
    SpelledKey head = {0};
    cut->first = 0;
    cut->end = sample.count;
    do {
        cut->first = bound(sample, cut->first, cut->end, head.length, key->digits[head.length], false);
        cut->end = bound(sample, cut->first, cut->end, head.length, key->digits[head.length], true);
    } while (++head.length < key->length && cut->end - cut->first > slack);
    head.is_whole = key->is_whole && head.length == key->length;
    SpelledKey *start = arena_copy(arena, key, spelled_size(&head));
    if (start)
        *start = head;
    return start;
}

static bool choose_keys(Arena *arena, Splitters *splitters, SortedKeys sample, uint32_t parts, uint32_t slack) {
    uint32_t end = 0;
    for (uint32_t part = 1; sample.count && part < parts; part++) {
        const uint32_t chosen = (uint32_t)share_start(sample.count, part, parts);
        if (chosen < end)
            continue;
        Cut *cut = &splitters->cuts[splitters->count];
        const SpelledKey *key = shortest_start(arena, sample, sample.keys[chosen], slack, cut);
        if (!key)
            return false;
        assert(cut->first >= end);
        cut->part = part - 1;
        end = cut->end;
        splitters->keys[splitters->count++] = key;
    }
    splitters->cuts[splitters->count].part = parts - 1;
    return true;
}

static void list_digits(Splitters *splitters, size_t room) {
    size_t count = 0;
    for (uint32_t i = 0; i < splitters->count; i++) {
        const SpelledKey *key = splitters->keys[i];
        if (count && splitters->digits[count - 1] == key->digits[0])
            continue;
        splitters->digits[count] = key->digits[0];
        splitters->places[2 * count] = 2 * i;
        splitters->places[2 * count++ + 1] = key->length == 1 ? 2 * i + 1 : TIED | i;
    }
    for (size_t i = count; i < room; i++) {
        splitters->digits[i] = UINT64_MAX;
        splitters->places[2 * i] = splitters->places[2 * i + 1] = 2 * splitters->count;
    }
    splitters->digit_count = (uint32_t)count;
}

static inline uint64_t cell_of(const Splitters *splitters, uint64_t digit) {
    return min_u64(max_u64(digit, splitters->least) - splitters->least, splitters->spread) >> splitters->shift;
}

static bool make_cells(Arena *arena, Splitters *splitters) {
    const uint32_t count = splitters->digit_count;
    // The outermost digits may be NULLs, far from all the others.
    splitters->least = splitters->digits[1];
    splitters->spread = splitters->digits[count - 2] - splitters->least;
    while (splitters->spread >> splitters->shift > (uint64_t)count * CELLS_PER_DIGIT)
        splitters->shift++;
    const uint64_t cells = (splitters->spread >> splitters->shift) + 1;
    splitters->cells = ARENA_NEW(arena, uint32_t, cells);
    if (!splitters->cells)
        return false;
    uint32_t next = 0;
    for (uint64_t cell = 0; cell < cells; cell++) {
        const uint32_t first = next;
        while (next < count && cell_of(splitters, splitters->digits[next]) == cell)
            next++;
        splitters->cells[cell] = 2 * first + (next > first);
        splitters->reach = (uint32_t)max_u64(splitters->reach, next_power_of_two(next - first + 1));
    }
    return true;
}

static void fill_level(const Splitters *splitters, uint32_t depth, SplitterLevel *level) {
    const SplitterLevel *above = depth > 1 ? level - 1 : NULL;
    const DigitPosition *seen = NULL;
    level->is_uniform = true;
    for (uint32_t i = splitters->count; i-- > 0;) {
        const SpelledKey *key = splitters->keys[i];
        if (key->length <= depth)
            continue;
        const SpelledKey *next = i + 1 < splitters->count ? splitters->keys[i + 1] : NULL;
        const bool agree = next && next->length > depth && !memcmp(key->digits, next->digits, depth * sizeof(uint64_t));
        level->digits[i] = key->digits[depth];
        level->ends[i] = agree ? level->ends[i + 1] : i + 1;
        level->reach = (uint32_t)max_u64(level->reach, next_power_of_two(level->ends[i] - i + 1));
        level->positions[i] = above ? above->positions[i] : (DigitPosition){0};
        (void)sort_advance(splitters->order, &level->positions[i], key->digits[depth - 1]);
        level->is_uniform &= !seen || same_position(*seen, level->positions[i]);
        seen = &level->positions[i];
    }
}

// One more level is filled than is searched, for its `ends`.
static bool make_levels(Arena *arena, Splitters *splitters) {
    for (uint32_t i = 0; i < splitters->count; i++)
        splitters->level_count =
            (uint32_t)clamp_u64(splitters->keys[i]->length - 1, splitters->level_count, MOST_LEVELS);
    splitters->levels = ARENA_NEW(arena, SplitterLevel, MOST_LEVELS + 1);
    for (uint32_t i = 0; splitters->levels && i <= splitters->level_count; i++) {
        splitters->levels[i] = (SplitterLevel){.digits = ARENA_NEW(arena, uint64_t, splitters->count + 1),
                                               .positions = ARENA_NEW(arena, DigitPosition, splitters->count),
                                               .ends = ARENA_NEW(arena, uint32_t, splitters->count)};
        if (!splitters->levels[i].digits || !splitters->levels[i].positions || !splitters->levels[i].ends)
            return false;
        fill_level(splitters, i + 1, &splitters->levels[i]);
    }
    return splitters->levels != NULL;
}

bool splitters_init(Arena *arena, Splitters *splitters, const SortOrder *order, SortedKeys sample, uint32_t parts,
                    uint32_t slack) {
    const size_t room = parts + next_power_of_two(parts);
    *splitters = (Splitters){.order = order,
                             .keys = ARENA_NEW(arena, const SpelledKey *, parts),
                             .cuts = ARENA_NEW(arena, Cut, parts),
                             .digits = ARENA_NEW(arena, uint64_t, room),
                             .places = ARENA_NEW(arena, uint32_t, 2 * room)};
    if (!splitters->keys || !splitters->cuts || !splitters->digits || !splitters->places ||
        !choose_keys(arena, splitters, sample, parts, slack))
        return false;
    list_digits(splitters, room);
    return (splitters->digit_count <= FEW_DIGITS || make_cells(arena, splitters)) && make_levels(arena, splitters);
}

// This and search_cells() give each digit's index in `places`.
VECTORISED static void search_few(const Splitters *splitters, const uint64_t *restrict digits, size_t count,
                                  uint32_t *restrict found) {
    memset(found, 0, count * sizeof *found);
    for (uint32_t next = 0; next < splitters->digit_count; next++) {
        const uint64_t digit = splitters->digits[next];
        for (size_t i = 0; i < count; i++)
            found[i] += (uint32_t)(digits[i] > digit) + (digits[i] >= digit);
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
// Each step is a pass over the batch, so that no row waits for its own loads.
VECTORISED static void search_cells(const Splitters *splitters, const uint64_t *restrict digits, size_t count,
                                    uint32_t *restrict found) {
    const Splitters table = *splitters;
    uint32_t open[ROW_BATCH];
    uint32_t below[ROW_BATCH];
    uint64_t sought[ROW_BATCH];
    for (size_t i = 0; i < count; i++)
        below[i] = (uint32_t)cell_of(&table, digits[i]);
    for (size_t i = 0; i < count; i++) {
        found[i] = table.cells[below[i]];
        open[i] = found[i] & 1;
    }
    count = pick_marked(open, MARK_NONZERO, NULL, (uint32_t)count, open);
    for (size_t i = 0; i < count; i++) {
        below[i] = found[open[i]] / 2;
        sought[i] = digits[open[i]];
    }
    for (uint32_t step = table.reach / 2; step; step /= 2)
        for (size_t i = 0; i < count; i++)
            below[i] += step & -(uint32_t)(table.digits[below[i] + step - 1] < sought[i]);
    for (size_t i = 0; i < count; i++)
        found[open[i]] = 2 * below[i] + ((table.digits[below[i]] == sought[i]) & (below[i] < table.digit_count));
}

// Takes the rows at `tied`, whose digits at this level have one position, a digit further.
VECTORISED static void search_level(const Splitters *splitters, uint32_t depth, const RowBatch *batch,
                                    const uint32_t *tied, size_t count, uint32_t *restrict places) {
    const SplitterLevel level = splitters->levels[depth - 1];
    const char *rows[ROW_BATCH];
    uint64_t digits[ROW_BATCH];
    uint32_t below[ROW_BATCH];
    uint32_t ends[ROW_BATCH];
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        rows[i] = batch->rows[tied[i]];
        below[i] = places[tied[i]] & ~TIED;
        ends[i] = level.ends[below[i]];
    }
    sort_digits(splitters->order, level.positions[below[0]], rows, count, digits);
    for (uint32_t step = level.reach / 2; step; step /= 2)
        for (size_t i = 0; i < count; i++) {
            const uint32_t next = below[i] + step < ends[i] ? below[i] + step : ends[i];
            below[i] += (next - below[i]) & -(uint32_t)(level.digits[next - 1] < digits[i]);
        }
    for (size_t i = 0; i < count; i++) {
        const uint32_t at = below[i];
        const bool agrees = (at < ends[i]) & (level.digits[at] == digits[i]);
        places[tied[i]] = !agrees ? 2 * at : splitters->keys[at]->length > depth + 1 ? TIED | at : 2 * at + 1;
    }
}

// Lists the rows that are not settled.
VECTORISED static uint32_t list_tied(const uint32_t *places, size_t count, uint32_t *restrict tied) {
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        tied[i] = places[i] & TIED;
        any |= tied[i];
    }
    return any ? pick_marked(tied, MARK_NONZERO, NULL, (uint32_t)count, tied) : 0;
}

// After strings of different lengths, or after NULLs, the next digits are those of different keys.
static void search_by_position(const Splitters *splitters, uint32_t depth, const RowBatch *batch, uint32_t *tied,
                               uint32_t count, uint32_t *places) {
    const DigitPosition *positions = splitters->levels[depth - 1].positions;
    while (count) {
        const DigitPosition at = positions[places[tied[0]] & ~TIED];
        uint32_t marks[ROW_BATCH];
        uint32_t alike[ROW_BATCH];
        for (size_t i = 0; i < count; i++)
            marks[i] = same_position(at, positions[places[tied[i]] & ~TIED]);
        search_level(splitters, depth, batch, alike, pick_marked(marks, MARK_NONZERO, tied, count, alike), places);
        count = pick_marked(marks, MARK_ZERO, tied, count, tied);
    }
}

static void settle_tied(const Splitters *splitters, const RowBatch *batch, uint32_t *places) {
    uint32_t tied[ROW_BATCH];
    uint32_t count = list_tied(places, batch->count, tied);
    for (uint32_t depth = 1; count && depth <= splitters->level_count; depth++) {
        if (splitters->levels[depth - 1].is_uniform)
            search_level(splitters, depth, batch, tied, count, places);
        else
            search_by_position(splitters, depth, batch, tied, count, places);
        count = list_tied(places, batch->count, tied);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t first = places[tied[i]] & ~TIED;
        places[tied[i]] = 2 * first + sort_place(splitters->order, batch->rows[tied[i]], splitters->keys + first,
                                                 splitters->levels[MOST_LEVELS].ends[first] - first);
    }
}
// NOLINTEND(clang-analyzer-core.*)

void splitters_place(const Splitters *splitters, const RowBatch *batch, uint32_t *places) {
    uint64_t digits[ROW_BATCH];
    const size_t count = batch->count;
    sort_digits(splitters->order, (DigitPosition){0}, batch->rows, count, digits);
    (splitters->cells ? search_cells : search_few)(splitters, digits, count, places);
    if (!splitters->level_count) // each splitter is one digit, so an index is a place
        return;
    const uint32_t *restrict place_of = splitters->places;
    for (size_t i = 0; i < count; i++)
        places[i] = place_of[places[i]];
    settle_tied(splitters, batch, places);
}
