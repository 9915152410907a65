// A query finds the last stretch that starts within it, and walks back from there while any earlier one still reaches
// it. All that it passes and that end late enough overlap it, and it skips the others by their links. So it costs a
// logarithm and its candidates. On a ruler it walks both ways from its own place.
//
// The queries of a batch take each step together, without branches, until only a few are left.
#include "reduce/near/index/line.h"

#include "reduce/near/index/slots.h"
#include "reduce/near/items.h"

#include <math.h>

enum { FEW_WALKERS = 8, MOST_COMMON_STEPS = 12 };

// The last place from `at` down its chain whose stretch ends at or after `key`, or 0.
ALWAYS_INLINE uint32_t skip_to(const Link *links, const int64_t *highs, uint32_t at, int64_t key) {
    while (highs[at] < key)
        at = highs[links[at].leap] < key ? links[at].leap : links[at].later;
    return at;
}

// The state of a batch's walks. Those that end are taken out, so that the arrays are read and written in order.
typedef struct {
    const Line *line;
    const Search *search;
    const int64_t *highs, *reaches;
    uint32_t count;
    uint32_t queries[ROW_BATCH]; // places in the batch
    uint32_t at[ROW_BATCH];      // the next place to look at
    uint32_t floor[ROW_BATCH];   // the first of its group
} Walks;

static void keep_walks(Walks *walks, const uint32_t *marks, Mark wanted) {
    const uint32_t count = walks->count;
    walks->count = pick_marked(marks, wanted, walks->queries, count, walks->queries);
    if (walks->count == count)
        return;
    (void)pick_marked(marks, wanted, walks->at, count, walks->at);
    (void)pick_marked(marks, wanted, walks->floor, count, walks->floor);
}

// Keys past the slot's own may be those of another group, so only a run of lesser ones counts.
static void search_short_slots(const int64_t *restrict lows, const int64_t *restrict keys, size_t count,
                               const uint32_t *restrict at, uint32_t *restrict passed) {
    for (size_t i = 0; i < count; i++) {
        const int64_t *slot = lows + at[i];
        uint32_t greater = 1;
#pragma GCC unroll SHORT_SLOT
        for (size_t j = SHORT_SLOT; j-- > 0;)
            greater = 2 * greater + (slot[j] > keys[i]);
        passed[i] = (uint32_t)__builtin_ctz(greater);
    }
}

// Leaves in `sizes` what is left to search of each slot, and tells whether there is any.
VECTORISED static bool pass_keys(const uint32_t *restrict passed, size_t count, uint32_t *restrict at,
                                 uint32_t *restrict sizes) {
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t before = passed[i] < sizes[i] ? passed[i] : sizes[i];
        at[i] += before;
        any |= sizes[i] = before == SHORT_SLOT ? sizes[i] - before : 0;
    }
    return any;
}

// Each step halves what is left, and a search that is done takes steps of no length.
VECTORISED static void take_steps(const uint32_t *restrict passed, size_t count, uint32_t *restrict places,
                                  uint32_t *restrict left, uint32_t *restrict probes) {
    for (size_t i = 0; i < count; i++) {
        places[i] = passed[i] ? probes[i] : places[i];
        left[i] -= left[i] / 2;
        probes[i] = places[i] + left[i] / 2;
    }
}

static void search_crowded_slots(const int64_t *lows, const int64_t *all_keys, const uint32_t *sizes, Walks *walks) {
    uint32_t crowded[ROW_BATCH];
    uint32_t places[ROW_BATCH]; // the last that is known to be no greater
    uint32_t left[ROW_BATCH];   // the places that it may yet be, with that one
    uint32_t probes[ROW_BATCH];
    uint32_t passed[ROW_BATCH];
    int64_t keys[ROW_BATCH];
    const uint32_t count = pick_marked(sizes, MARK_NONZERO, NULL, walks->count, crowded);
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        all |= sizes[crowded[i]];
        keys[i] = all_keys[crowded[i]];
        places[i] = walks->at[crowded[i]];
        left[i] = sizes[crowded[i]] + 1;
        probes[i] = places[i] + left[i] / 2;
    }
    for (; all; all /= 2) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            passed[i] = lows[probes[i]] <= keys[i];
        take_steps(passed, count, places, left, probes);
    }
    slots_move(places, crowded, count, walks->at);
}

// Starts each walk at the last place of its group whose stretch starts at or before its key, or at the one before it.
static void start_walks(Walks *walks, const int64_t *keys) {
    const Line *line = walks->line;
    const Search *search = walks->search;
    const Track *tracks = (const Track *)line->tracks.data;
    const uint32_t *starts = (const uint32_t *)line->starts.data;
    const int64_t *lows = (const int64_t *)line->lows.data + 1;
    const uint32_t *groups = search->groups;
    const size_t count = walks->count = search->count;
    int64_t some_keys[ROW_BATCH];
    uint32_t marks[ROW_BATCH];
    uint32_t sizes[ROW_BATCH];
    if (!count)
        return;
    memcpy(walks->queries, search->queries, count * sizeof *walks->queries);
    if (count < search->extents->count) {
        for (size_t i = 0; i < count; i++) {
            some_keys[i] = keys[walks->queries[i]];
            marks[i] = groups[walks->queries[i]];
        }
        keys = some_keys;
        groups = marks;
    }
    line_find_slots(line, keys, groups, count, sizes);
    if (line->tracks.size == 2 * sizeof *tracks)
        fill_with(walks->floor, count, tracks[1].first);
    else
        for (size_t i = 0; i < count; i++)
            walks->floor[i] = tracks[groups[i]].first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t *slot = starts + sizes[i];
        walks->at[i] = slot[0];
        sizes[i] = slot[1] - slot[0];
    }
    search_short_slots(lows, keys, count, walks->at, marks);
    if (pass_keys(marks, count, walks->at, sizes))
        search_crowded_slots(lows - 1, keys, sizes, walks);
}

// Brings each walk to a stretch that overlaps. Their places are gathered, since a store to a loaded address is slow.
static void skip_together(Walks *walks) {
    const Link *links = (const Link *)walks->line->links.data;
    const int64_t *keys = walks->search->extents->lows;
    const int64_t *highs = walks->highs;
    uint32_t marks[ROW_BATCH];
    uint32_t skipping[ROW_BATCH];
    uint32_t next[ROW_BATCH];
    for (size_t i = 0, count = walks->count; i < count; i++)
        marks[i] = highs[walks->at[i]] < keys[walks->queries[i]];
    for (uint32_t left = pick_marked(marks, MARK_NONZERO, NULL, walks->count, skipping); left;
         left = pick_marked(marks, MARK_NONZERO, skipping, left, skipping)) {
        for (size_t i = 0; i < left; i++) {
            const int64_t key = keys[walks->queries[skipping[i]]];
            const Link *link = &links[walks->at[skipping[i]]];
            const uint32_t leaps = -(uint32_t)(highs[link->leap] < key);
            next[i] = (link->leap & leaps) | (link->later & ~leaps);
            marks[i] = highs[next[i]] < key;
        }
        slots_move(next, skipping, left, walks->at);
    }
}

// Ends the walks that nothing earlier reaches.
static void end_walks(Walks *walks) {
    const int64_t *keys = walks->search->extents->lows;
    const int64_t *reaches = walks->reaches;
    uint32_t marks[ROW_BATCH];
#pragma GCC unroll 4
    for (size_t i = 0, count = walks->count; i < count; i++)
        marks[i] = (walks->at[i] >= walks->floor[i]) & (reaches[walks->at[i]] >= keys[walks->queries[i]]);
    keep_walks(walks, marks, MARK_NONZERO);
}

static bool step_together(Walks *walks, Candidates *candidates) {
    if (candidates->count + walks->count > BATCH_ROWS && !candidates->flush(candidates))
        return false;
    const uint32_t *items = (const uint32_t *)walks->line->items.data;
    uint32_t *found = candidates->items + candidates->count;
    memcpy(candidates->queries + candidates->count, walks->queries, walks->count * sizeof(uint32_t));
#pragma GCC unroll 4
    for (size_t i = 0, count = walks->count; i < count; i++)
        found[i] = items[walks->at[i]--];
    candidates->count += walks->count;
    return true;
}

static bool offer(const Line *line, uint32_t query, uint32_t at, Candidates *candidates) {
    if (candidates->count == BATCH_ROWS && !candidates->flush(candidates))
        return false;
    candidates->queries[candidates->count] = query;
    candidates->items[candidates->count++] = ((const uint32_t *)line->items.data)[at];
    return true;
}

static bool walk_alone(const Walks *walks, uint32_t walk, uint32_t steps, Candidates *candidates) {
    const uint32_t query = walks->queries[walk];
    const Line *line = walks->line;
    const int64_t key = walks->search->extents->lows[query];
    for (uint32_t at = walks->at[walk]; steps && at >= walks->floor[walk] && walks->reaches[at] >= key; steps--) {
        at = skip_to((const Link *)line->links.data, walks->highs, at, key);
        if (!offer(line, query, at--, candidates))
            return false;
    }
    if (walks->search->seeking != SEEK_ALL)
        walks->search->stopped[query] = steps == 0;
    return true;
}

// The farthest place from `at` towards `last` that has its key, by doubling and then halving the step.
static uint32_t end_of_run(const int64_t *keys, uint32_t at, uint32_t last) {
    const int64_t way = last < at ? -1 : 1;
    const int64_t room = llabs((int64_t)last - at);
    int64_t same = 0;
    int64_t step = 1;
    for (; same + step <= room && keys[at + way * (same + step)] == keys[at]; step *= 2)
        same += step;
    while (step /= 2)
        same += same + step <= room && keys[at + way * (same + step)] == keys[at] ? step : 0;
    return (uint32_t)(at + way * same);
}

ALWAYS_INLINE double limit_of(uint64_t distance) {
    return (double)(int64_t)(distance >> 1) * (2 + 0x1p-50) + 1;
}

// Takes runs of equal keys from both sides, the nearer first, and of each only those that can win.
static bool walk_both_ways(const Walks *walks, uint32_t walk, Candidates *candidates) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): pick_marked() keeps no more than it is given
    const uint32_t query = walks->queries[walk];
    const Search *search = walks->search;
    const Extents *extents = search->extents;
    const int64_t *keys = (const int64_t *)walks->line->lows.data;
    const Track *track = (const Track *)walks->line->tracks.data + search->groups[query];
    const uint32_t last = track->first + track->count - 1;
    uint64_t given = 0;
    uint64_t farthest = 0;
    for (uint32_t before = walks->at[walk], after = before + 1;;) {
        const bool has_before = before >= track->first && keys[before] >= extents->lows[query];
        const bool has_after = after <= last && keys[after] <= extents->highs[query];
        const uint64_t distances[] = {(uint64_t)extents->places[query] - (uint64_t)keys[before],
                                      (uint64_t)keys[after] - (uint64_t)extents->places[query]};
        const bool goes_on = has_after && (!has_before || distances[1] < distances[0]);
        if (!(has_before || has_after) || (given >= search->most && distances[goes_on] > farthest))
            break;
        const uint32_t first = goes_on ? after : end_of_run(keys, before, track->first);
        const uint32_t winner = goes_on ? end_of_run(keys, after, last) : before;
        for (uint32_t at = winner; at >= first && winner - at < search->most; at--, given++)
            if (!offer(walks->line, query, at, candidates))
                return false;
        farthest = distances[goes_on];
        before = goes_on ? before : first - 1;
        after = goes_on ? winner + 1 : after;
    }
    search->stopped[query] = given >= search->most;
    search->limits[query] = given >= search->most ? limit_of(farthest) : (double)INFINITY;
    return true;
}

// Most queries for one row have a neighbour on both sides, of which one is nearer and is not part of a run.
static void take_plain_nearest(Walks *walks, Candidates *candidates) {
    const Search *search = walks->search;
    const Extents *extents = search->extents;
    const int64_t *keys = (const int64_t *)walks->line->lows.data;
    const Track *tracks = (const Track *)walks->line->tracks.data;
    uint32_t is_plain[ROW_BATCH];
    uint32_t items[ROW_BATCH];
    double limits[ROW_BATCH];
    const size_t count = walks->count;
    for (size_t i = 0; i < count; i++) {
        const size_t query = walks->queries[i];
        const size_t at = walks->at[i];
        const uint64_t back = (uint64_t)extents->places[query] - (uint64_t)keys[at];
        const uint64_t on = (uint64_t)keys[at + 1] - (uint64_t)extents->places[query];
        const size_t nearer = at + (on < back);
        is_plain[i] = (at >= walks->floor[i]) & (at + 1 < walks->floor[i] + tracks[search->groups[query]].count) &
                      (back != on) & (keys[at + 2] != keys[nearer]) & (keys[nearer] >= extents->lows[query]) &
                      (keys[nearer] <= extents->highs[query]);
        items[i] = ((const uint32_t *)walks->line->items.data)[nearer & -(size_t)is_plain[i]];
        limits[i] = limit_of(min_u64(back, on));
    }
    if (count == extents->count)
        memcpy(search->limits, limits, count * sizeof *limits);
    else
        for (size_t i = 0; i < count; i++)
            search->limits[walks->queries[i]] = limits[i];
    (void)pick_marked(is_plain, MARK_NONZERO, items, walks->count, candidates->items);
    candidates->count = pick_marked(is_plain, MARK_NONZERO, walks->queries, walks->count, candidates->queries);
    keep_walks(walks, is_plain, MARK_ZERO);
}

static void stop_walks(const Walks *walks) {
    uint32_t *stopped = walks->search->stopped;
    if (walks->count == walks->search->extents->count)
        fill_with(stopped, walks->count, 1);
    else
        for (size_t i = 0, count = walks->count; i < count; i++)
            stopped[walks->queries[i]] = 1;
}

static bool seek_nearest(Walks *walks, Candidates *candidates) {
    start_walks(walks, walks->search->extents->places);
    if (walks->search->most == 1) {
        stop_walks(walks);
        take_plain_nearest(walks, candidates);
    }
    for (uint32_t i = 0; i < walks->count; i++)
        if (!walk_both_ways(walks, i, candidates))
            return false;
    return true;
}

bool line_search(const Line *line, const Search *search, Candidates *candidates) {
    Walks walks;
    walks.line = line;
    walks.search = search;
    walks.highs = (const int64_t *)(line->is_points ? line->lows : line->highs).data;
    walks.reaches = (const int64_t *)(line->is_points ? line->lows : line->reaches).data;
    if (search->seeking != SEEK_ALL)
        memset(search->stopped, 0, search->extents->count * sizeof *search->stopped);
    if (search->seeking == SEEK_NEAREST)
        return seek_nearest(&walks, candidates);
    start_walks(&walks, search->extents->highs);
    const uint32_t most = search->seeking == SEEK_ALL ? UINT32_MAX : search->most;
    uint32_t steps = 0;
    for (; steps < most && steps < MOST_COMMON_STEPS && walks.count > FEW_WALKERS; steps++) {
        end_walks(&walks);
        if (!line->is_points)
            skip_together(&walks);
        if (!step_together(&walks, candidates))
            return false;
    }
    if (steps == most)
        stop_walks(&walks);
    for (uint32_t i = 0; steps < most && i < walks.count; i++)
        if (!walk_alone(&walks, i, most - steps, candidates))
            return false;
    return true;
}
