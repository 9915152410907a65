// The splitters are the keys at even steps through the sorted sample, each taken once. A row is placed by its first
// digit where that is enough. A table of equal cells over the range of digits gives a start, and a binary search with
// the same number of steps for all rows finishes, so it has no branch. `digits` is padded with the greatest value for
// that search to run into. Only a row that shares its first digit with a longer splitter is compared further, by
// sort_place().
#include "reduce/sort/splitters.h"

#include <assert.h>

enum { CELLS_PER_DIGIT = 8 };

// In place of a place: the first digit does not settle it.
static const uint32_t TIED = UINT32_MAX;

static bool choose_keys(Arena *arena, Splitters *splitters, SortedKeys sample, uint32_t parts) {
    uint32_t end = 0;
    for (uint32_t part = 1; sample.count && part < parts; part++) {
        uint32_t first = (uint32_t)share_start(sample.count, part, parts);
        if (first < end)
            continue;
        const SpelledKey *key = sample.keys[first];
        assert(!splitters->count || spelled_compare(splitters->keys[splitters->count - 1], key) < 0);
        for (end = first + 1; end < sample.count && spelled_compare(sample.keys[end], key) == 0;)
            end++;
        while (first > 0 && spelled_compare(sample.keys[first - 1], key) == 0)
            first--;
        splitters->cuts[splitters->count] = (Cut){part - 1, first, end};
        splitters->keys[splitters->count] = arena_copy(arena, key, spelled_size(key));
        if (!splitters->keys[splitters->count++])
            return false;
    }
    splitters->cuts[splitters->count].part = parts - 1;
    return true;
}

// Returns the number of distinct first digits.
static uint32_t list_digits(Splitters *splitters, size_t room) {
    size_t count = 0;
    for (uint32_t i = 0; i < splitters->count; i++) {
        const SpelledKey *key = splitters->keys[i];
        if (count && splitters->digits[count - 1] == key->digits[0])
            continue;
        splitters->digits[count] = key->digits[0];
        splitters->places[2 * count] = 2 * i;
        splitters->places[2 * count++ + 1] = key->length == 1 ? 2 * i + 1 : TIED;
    }
    for (size_t i = count; i < room; i++) {
        splitters->digits[i] = UINT64_MAX;
        splitters->places[2 * i] = splitters->places[2 * i + 1] = 2 * splitters->count;
    }
    return (uint32_t)count;
}

static inline uint64_t cell_of(const Splitters *splitters, uint64_t digit) {
    return min_u64(max_u64(digit, splitters->least) - splitters->least, splitters->spread) >> splitters->shift;
}

static bool make_cells(Arena *arena, Splitters *splitters, uint32_t count) {
    // The outermost digits may be NULLs, far from all the others.
    const uint32_t margin = count > 3;
    splitters->least = splitters->digits[margin];
    splitters->spread = count ? splitters->digits[count - 1 - margin] - splitters->least : 0;
    while (splitters->spread >> splitters->shift > (uint64_t)count * CELLS_PER_DIGIT)
        splitters->shift++;
    const uint64_t cells = (splitters->spread >> splitters->shift) + 1;
    splitters->cells = ARENA_NEW(arena, uint32_t, cells);
    if (!splitters->cells)
        return false;
    uint32_t next = 0;
    for (uint64_t cell = 0; cell < cells; cell++) {
        splitters->cells[cell] = next;
        while (next < count && cell_of(splitters, splitters->digits[next]) == cell)
            next++;
        splitters->reach = (uint32_t)max_u64(splitters->reach, next_power_of_two(next - splitters->cells[cell] + 1));
    }
    return true;
}

bool splitters_init(Arena *arena, Splitters *splitters, const SortOrder *order, SortedKeys sample, uint32_t parts) {
    const size_t room = parts + next_power_of_two(parts);
    *splitters = (Splitters){.order = order,
                             .keys = ARENA_NEW(arena, const SpelledKey *, parts),
                             .cuts = ARENA_NEW(arena, Cut, parts),
                             .digits = ARENA_NEW(arena, uint64_t, room),
                             .places = ARENA_NEW(arena, uint32_t, 2 * room)};
    return splitters->keys && splitters->cuts && splitters->digits && splitters->places &&
           choose_keys(arena, splitters, sample, parts) && make_cells(arena, splitters, list_digits(splitters, room));
}

// Each step is a pass over the batch, so that no row waits for its own loads.
VECTORISED static void search(const Splitters *splitters, const uint64_t *restrict digits, size_t count,
                              uint32_t *restrict found) {
    const Splitters table = *splitters;
    for (size_t i = 0; i < count; i++)
        found[i] = table.cells[cell_of(&table, digits[i])];
    for (uint32_t step = table.reach / 2; step; step /= 2)
        for (size_t i = 0; i < count; i++)
            found[i] += step & -(uint32_t)(table.digits[found[i] + step - 1] < digits[i]);
}

void splitters_place(const Splitters *splitters, const RowBatch *batch, uint32_t *places) {
    uint64_t digits[ROW_BATCH];
    const size_t count = batch->count;
    sort_digits(splitters->order, (DigitPosition){0}, batch->rows, count, digits);
    search(splitters, digits, count, places);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *around = &splitters->places[2 * (size_t)places[i]];
        places[i] = around[splitters->digits[places[i]] == digits[i]];
        if (__builtin_expect(places[i] == TIED, 0))
            places[i] = around[0] + sort_place(splitters->order, batch->rows[i], splitters->keys + around[0] / 2,
                                               (around[2] - around[0]) / 2);
    }
}
