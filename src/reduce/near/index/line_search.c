// A query finds the last stretch that starts within it, and walks back from there while any earlier one still reaches
// it. All that it passes and that end late enough overlap it, and it skips the others by their links. So it costs a
// logarithm and its candidates. On a ruler it walks both ways from its own place.
//
// The queries of a batch take each step together, without branches, until only a few are left.
#include "reduce/near/index/line.h"

#include <math.h>

enum { FEW_WALKERS = 8, MOST_COMMON_STEPS = 12 };

// The last place from `at` down its chain whose stretch ends at or after `key`, or 0.
ALWAYS_INLINE uint32_t skip_to(const Link *links, const int64_t *highs, uint32_t at, int64_t key) {
    while (highs[at] < key)
        at = highs[links[at].leap] < key ? links[at].leap : links[at].later;
    return at;
}

// The state of a batch's walks, by place in the batch.
typedef struct {
    const Line *line;
    const Search *search;
    const int64_t *highs, *reaches;
    uint32_t at[ROW_BATCH];    // the next place to look at
    uint32_t floor[ROW_BATCH]; // the first of its group
    uint32_t walkers[ROW_BATCH];
    uint32_t count; // of those
} Walks;

// Sets `at` to the last place of the group whose stretch starts at or before the query's key, or to the one before it.
static void find_places(Walks *walks, const int64_t *keys) {
    const Line *line = walks->line;
    const Search *search = walks->search;
    const Track *tracks = (const Track *)line->tracks.data;
    const uint32_t *starts = (const uint32_t *)line->starts.data;
    const int64_t *lows = (const int64_t *)line->lows.data + 1;
    const size_t count = search->extents->count;
    uint32_t sizes[ROW_BATCH];
    uint32_t crowded[ROW_BATCH];
    line_find_slots(line, keys, search->groups, count, sizes);
    for (size_t i = 0; i < count; i++) {
        const uint32_t first = starts[sizes[i]];
        const uint32_t size = starts[sizes[i] + 1] - first;
        uint32_t before = 0;
#pragma GCC unroll SHORT_SLOT
        for (size_t j = 0; j < SHORT_SLOT; j++)
            before += lows[first + j] <= keys[i] ? j < size : 0;
        walks->at[i] = first + before;
        walks->floor[i] = tracks[search->groups[i]].first;
        sizes[i] = (size - before) & -(uint32_t)(before == SHORT_SLOT);
    }
    uint32_t marks[ROW_BATCH];
    for (uint32_t left = pick_marked(sizes, MARK_NONZERO, NULL, (uint32_t)count, crowded); left;) {
        for (size_t i = 0; i < left; i++) {
            const uint32_t query = crowded[i];
            const uint32_t half = sizes[query] / 2;
            const uint32_t passes = -(uint32_t)(lows[walks->at[query] + half] <= keys[query]);
            walks->at[query] += (half + 1) & passes;
            marks[i] = sizes[query] = (sizes[query] + passes) / 2;
        }
        left = pick_marked(marks, MARK_NONZERO, crowded, left, crowded);
    }
}

// Ends the walks that nothing earlier reaches, and brings the others to a stretch that overlaps.
static void settle_walks(Walks *walks) {
    const int64_t *keys = walks->search->extents->lows;
    uint32_t marks[ROW_BATCH];
    for (size_t i = 0, count = walks->count; i < count; i++) {
        const uint32_t query = walks->walkers[i];
        marks[i] = (walks->at[query] >= walks->floor[query]) & (walks->reaches[walks->at[query]] >= keys[query]);
    }
    walks->count = pick_marked(marks, MARK_NONZERO, walks->walkers, walks->count, walks->walkers);
    if (walks->line->is_points)
        return;
    const Link *links = (const Link *)walks->line->links.data;
    uint32_t skipping[ROW_BATCH];
    const uint32_t *listed = walks->walkers;
    for (size_t i = 0, count = walks->count; i < count; i++)
        marks[i] = walks->highs[walks->at[listed[i]]] < keys[listed[i]];
    for (uint32_t left = pick_marked(marks, MARK_NONZERO, listed, walks->count, skipping); left;) {
        for (size_t i = 0; i < left; i++) {
            const uint32_t query = skipping[i];
            const Link link = links[walks->at[query]];
            const uint32_t leaps = -(uint32_t)(walks->highs[link.leap] < keys[query]);
            walks->at[query] = (link.leap & leaps) | (link.later & ~leaps);
            marks[i] = walks->highs[walks->at[query]] < keys[query];
        }
        left = pick_marked(marks, MARK_NONZERO, skipping, left, skipping);
    }
}

static bool step_together(Walks *walks, Candidates *candidates) {
    if (candidates->count + walks->count > BATCH_ROWS && !candidates->flush(candidates))
        return false;
    const uint32_t *items = (const uint32_t *)walks->line->items.data;
    uint32_t *found = candidates->items + candidates->count;
    memcpy(candidates->queries + candidates->count, walks->walkers, walks->count * sizeof(uint32_t));
    for (size_t i = 0, count = walks->count; i < count; i++)
        found[i] = items[walks->at[walks->walkers[i]]--];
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

static bool walk_alone(const Walks *walks, uint32_t query, uint32_t steps, Candidates *candidates) {
    const Line *line = walks->line;
    const int64_t key = walks->search->extents->lows[query];
    for (uint32_t at = walks->at[query]; steps && at >= walks->floor[query] && walks->reaches[at] >= key; steps--) {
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
static bool walk_both_ways(const Walks *walks, uint32_t query, Candidates *candidates) {
    const Search *search = walks->search;
    const Extents *extents = search->extents;
    const int64_t *keys = (const int64_t *)walks->line->lows.data;
    const Track *track = (const Track *)walks->line->tracks.data + search->groups[query];
    const uint32_t last = track->first + track->count - 1;
    uint64_t given = 0;
    uint64_t farthest = 0;
    for (uint32_t before = walks->at[query], after = before + 1;;) {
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
    search->limits[query] = given >= search->most ? limit_of(farthest) : search->limits[query];
    return true;
}

// Most queries for one row have a neighbour on both sides, of which one is nearer and is not part of a run.
static bool seek_nearest(Walks *walks, Candidates *candidates) {
    const Search *search = walks->search;
    const Extents *extents = search->extents;
    const int64_t *keys = (const int64_t *)walks->line->lows.data;
    const Track *tracks = (const Track *)walks->line->tracks.data;
    if (search->most == 1) {
        uint32_t is_plain[ROW_BATCH];
        uint32_t others[ROW_BATCH];
        uint32_t places[ROW_BATCH];
        for (size_t i = 0, count = walks->count; i < count; i++) {
            const size_t query = walks->walkers[i];
            const uint32_t at = walks->at[query];
            const Track *track = &tracks[search->groups[query]];
            const uint64_t back = (uint64_t)extents->places[query] - (uint64_t)keys[at];
            const uint64_t on = (uint64_t)keys[at + 1] - (uint64_t)extents->places[query];
            const int64_t key = keys[places[i] = at + (on < back)];
            is_plain[i] = (at >= track->first) & (at + 1 < track->first + track->count) & (back != on) &
                          (keys[at + 2] != key) & (key >= extents->lows[query]) & (key <= extents->highs[query]);
            search->stopped[query] = 1;
            search->limits[query] = limit_of(min_u64(back, on));
        }
        const uint32_t other_count = pick_marked(is_plain, MARK_ZERO, walks->walkers, walks->count, others);
        (void)pick_marked(is_plain, MARK_NONZERO, places, walks->count, places);
        candidates->count = pick_marked(is_plain, MARK_NONZERO, walks->walkers, walks->count, candidates->queries);
        for (size_t i = 0, count = candidates->count; i < count; i++)
            candidates->items[i] = ((const uint32_t *)walks->line->items.data)[places[i]];
        walks->count = other_count;
        for (uint32_t i = 0; i < other_count; i++)
            search->limits[walks->walkers[i] = others[i]] = INFINITY;
    }
    for (uint32_t i = 0; i < walks->count; i++)
        if (!walk_both_ways(walks, walks->walkers[i], candidates))
            return false;
    return true;
}

bool line_search(const Line *line, const Search *search, Candidates *candidates) {
    Walks walks;
    walks.line = line;
    walks.search = search;
    walks.highs = (const int64_t *)(line->is_points ? line->lows : line->highs).data;
    walks.reaches = (const int64_t *)(line->is_points ? line->lows : line->reaches).data;
    walks.count = search->count;
    memcpy(walks.walkers, search->queries, search->count * sizeof(uint32_t));
    find_places(&walks, search->seeking == SEEK_NEAREST ? search->extents->places : search->extents->highs);
    if (search->seeking == SEEK_NEAREST)
        return seek_nearest(&walks, candidates);
    const uint32_t most = search->seeking == SEEK_ALL ? UINT32_MAX : search->most;
    for (uint32_t i = 0; search->seeking != SEEK_ALL && i < search->count; i++)
        search->stopped[search->queries[i]] = 0;
    uint32_t steps = 0;
    for (; steps < most && steps < MOST_COMMON_STEPS && walks.count > FEW_WALKERS; steps++) {
        settle_walks(&walks);
        if (!step_together(&walks, candidates))
            return false;
    }
    for (uint32_t i = 0; steps == most && i < walks.count; i++)
        search->stopped[walks.walkers[i]] = 1;
    for (uint32_t i = 0; steps < most && i < walks.count; i++)
        if (!walk_alone(&walks, walks.walkers[i], most - steps, candidates))
            return false;
    return true;
}
