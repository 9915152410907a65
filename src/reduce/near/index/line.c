// The stretches of each group are sorted by their low keys. The sort cuts each group's range into about as many slots
// as it has rows, and those slots then lead a query to its place. A crowded slot is sorted in the same way, and
// searched by halving, so uneven keys cost a logarithm at worst.
//
// Each stretch is linked to the last one before it that ends later. A second link leaps over 2^k - 1 of these, so that
// a search can skip those that end too early in logarithmic time.
#include "reduce/near/index/line.h"

#include "reduce/near/index/slots.h"

enum { LONGEST_INSERTION = 24 };

void line_free(Line *line) {
    Buffer *const buffers[] = {&line->added[0], &line->added[1], &line->tracks, &line->starts,
                               &line->lows,     &line->items,    &line->highs,  &line->reaches,
                               &line->links,    &line->room[0],  &line->room[1]};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

void line_clear(Line *line) {
    line->added[0].size = line->added[1].size = 0;
}

bool line_add(Line *line, const Extents *extents) {
    const size_t bytes = extents->count * sizeof(int64_t);
    line->is_points = extents->lows == extents->highs;
    return buffer_append(line->ctx, &line->added[0], extents->lows, bytes) &&
           (line->is_points || buffer_append(line->ctx, &line->added[1], extents->highs, bytes));
}

// Leaves between `count` and twice as many slots, or fewer if the range is shorter.
static uint32_t shift_for(uint64_t range, uint32_t count) {
    uint32_t shift = range > count ? (uint32_t)(__builtin_clzll(count) - __builtin_clzll(range)) : 0;
    return shift - (shift && range >> shift < count);
}

ALWAYS_INLINE uint32_t slot_in(int64_t key, int64_t least, uint32_t shift) {
    return (uint32_t)(((uint64_t)key - (uint64_t)least) >> shift);
}

VECTORISED static void find_bounds(const int64_t *keys, const uint32_t *groups, size_t count, Track *track) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint32_t members = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t out = groups ? -(int64_t)(groups[i] == 0) : 0;
        const int64_t low = (keys[i] & ~out) | (INT64_MAX & out);
        const int64_t high = (keys[i] & ~out) | (INT64_MIN & out);
        least = low < least ? low : least;
        greatest = high > greatest ? high : greatest;
        members += (uint32_t)(1 + out);
    }
    *track = (Track){least, greatest, .count = members};
}

// The rows that are left out come last, in a slot of their own. Returns the number of slots.
static uint32_t lay_tracks(Track *tracks, uint32_t group_count, const int64_t *keys, const uint32_t *groups,
                           uint32_t count) {
    for (uint32_t group = 0; group <= group_count; group++)
        tracks[group] = (Track){.least = INT64_MAX, .greatest = INT64_MIN};
    if (group_count == 1)
        find_bounds(keys, groups, count, &tracks[1]);
    for (size_t i = 0; group_count > 1 && i < count; i++) {
        Track *track = &tracks[groups[i]];
        track->least = keys[i] < track->least ? keys[i] : track->least;
        track->greatest = keys[i] > track->greatest ? keys[i] : track->greatest;
        track->count++;
    }
    uint32_t slots = 0;
    uint32_t place = 1;
    for (Track *track = tracks + 1; track <= tracks + group_count; track++) {
        if (!track->count)
            *track = (Track){0};
        track->shift = shift_for((uint64_t)track->greatest - (uint64_t)track->least, track->count);
        track->first_slot = slots;
        track->first = place;
        slots += slot_in(track->greatest, track->least, track->shift) + 1;
        place += track->count;
    }
    tracks[0] = (Track){.first_slot = slots, .first = place};
    return slots + 1;
}

ALWAYS_INLINE uint32_t slot_of(const Track *track, int64_t key) {
    const int64_t within = key < track->least ? track->least : key > track->greatest ? track->greatest : key;
    return track->first_slot + slot_in(within, track->least, track->shift);
}

VECTORISED static void slots_on_track(Track track, uint32_t left_out, const int64_t *restrict keys,
                                      const uint32_t *restrict groups, size_t count, uint32_t *restrict slots) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = slot_of(&track, keys[i]);
        slots[i] = groups[i] ? slot : left_out;
    }
}

void line_find_slots(const Line *line, const int64_t *keys, const uint32_t *groups, size_t count, uint32_t *slots) {
    const Track *tracks = (const Track *)line->tracks.data;
    if (line->tracks.size == 2 * sizeof *tracks)
        slots_on_track(tracks[1], tracks[0].first_slot, keys, groups, count, slots);
    else
        for (size_t i = 0; i < count; i++)
            slots[i] = slot_of(&tracks[groups[i]], keys[i]);
}

// A few keys at a time are compared with those before them, since most lie in order already.
static void insert_in_order(int64_t *keys, uint32_t *items, size_t count) {
    uint32_t marks[ROW_BATCH];
    for (size_t first = 1; first < count; first += ROW_BATCH) {
        const uint32_t size = (uint32_t)min_u64(ROW_BATCH, count - first);
        int64_t greatest = keys[first - 1];
        for (size_t i = 0; i < size; i++) {
            marks[i] = keys[first + i] < greatest;
            greatest = keys[first + i] > greatest ? keys[first + i] : greatest;
        }
        const uint32_t misplaced = pick_marked(marks, MARK_NONZERO, NULL, size, marks);
        for (size_t i = 0; i < misplaced; i++) {
            size_t at = first + marks[i]; // NOLINT(clang-analyzer-core.*): pick_marked() keeps no more than it is given
            const int64_t key = keys[at];
            const uint32_t item = items[at];
            do {
                keys[at] = keys[at - 1];
                items[at] = items[at - 1];
            } while (--at && keys[at - 1] > key);
            keys[at] = key;
            items[at] = item;
        }
    }
}

static void gather_keys(const int64_t *restrict keys, const uint32_t *restrict items, size_t count,
                        int64_t *restrict gathered) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        gathered[i] = keys[items[i]];
}

static bool sort_crowded(Line *line, const uint32_t *starts, uint32_t slot_count, int64_t *keys, uint32_t *items);

// Leaves the keys in order but for those within short slots.
static bool sort_slot(Line *line, int64_t *keys, uint32_t *items, uint32_t count) {
    Track track;
    find_bounds(keys, NULL, count, &track);
    if (track.least == track.greatest)
        return true;
    track.shift = shift_for((uint64_t)track.greatest - (uint64_t)track.least, count);
    const uint32_t slot_count = slot_in(track.greatest, track.least, track.shift) + 1;
    uint32_t *starts = allocate(line->ctx, (size_t)slot_count + 1, sizeof *starts);
    if (!starts)
        return false;
    uint32_t *slots = (uint32_t *)line->room[0].data;
    uint32_t *places = (uint32_t *)line->room[1].data;
    for (size_t i = 0; i < count; i++)
        slots[i] = slot_in(keys[i], track.least, track.shift);
    slots_sort(slots, count, slot_count, starts, places);
    slots_move(items, places, count, slots);
    memcpy(items, slots, count * sizeof *items);
    gather_keys((const int64_t *)line->added[0].data, items, count, keys);
    const bool sorted = sort_crowded(line, starts, slot_count, keys, items);
    free(starts);
    return sorted;
}

VECTORISED static uint32_t fullest_slot(const uint32_t *starts, size_t slot_count) {
    uint32_t most = 0;
    for (size_t i = 0; i < slot_count; i++)
        most = starts[i + 1] - starts[i] > most ? starts[i + 1] - starts[i] : most;
    return most;
}

static bool sort_crowded(Line *line, const uint32_t *starts, uint32_t slot_count, int64_t *keys, uint32_t *items) {
    for (size_t i = fullest_slot(starts, slot_count) > LONGEST_INSERTION ? 0 : slot_count; i < slot_count; i++)
        if (starts[i + 1] - starts[i] > LONGEST_INSERTION &&
            !sort_slot(line, keys + starts[i], items + starts[i], starts[i + 1] - starts[i]))
            return false;
    return true;
}

// A walk goes backwards, so the row that wins a tie comes last.
static void order_ties(const int64_t *keys, uint32_t *items, uint32_t count, const RunOrder *runs) {
    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && keys[end] == keys[first])
            end++;
        if (end - first > 1)
            runs_sort(runs, items + first, end - first);
        for (uint32_t a = first, b = end - 1; a < b; a++, b--) {
            const uint32_t item = items[a];
            items[a] = items[b];
            items[b] = item;
        }
    }
}

static bool link_stretches(Line *line, const Track *tracks, uint32_t group_count) {
    const size_t places = tracks[0].first;
    if (!buffer_reserve(line->ctx, &line->highs, places * sizeof(int64_t)) ||
        !buffer_reserve(line->ctx, &line->reaches, places * sizeof(int64_t)) ||
        !buffer_reserve(line->ctx, &line->links, places * sizeof(Link)))
        return false;
    int64_t *highs = (int64_t *)line->highs.data;
    int64_t *reaches = (int64_t *)line->reaches.data;
    Link *links = (Link *)line->links.data;
    gather_keys((const int64_t *)line->added[1].data, (const uint32_t *)line->items.data + 1, places - 1, highs + 1);
    highs[0] = reaches[0] = INT64_MAX;
    links[0] = (Link){0};
    for (const Track *track = tracks + 1; track <= tracks + group_count; track++)
        for (uint32_t at = track->first; at < track->first + track->count; at++) {
            const bool is_highest = at == track->first || highs[at] >= reaches[at - 1];
            reaches[at] = is_highest ? highs[at] : reaches[at - 1];
            uint32_t later = is_highest ? 0 : at - 1;
            while (later && highs[later] <= highs[at])
                later = links[later].later;
            const Link *leap = &links[links[later].leap];
            const bool doubles = links[later].depth - leap->depth == leap->depth - links[leap->leap].depth;
            links[at] = (Link){later, doubles ? leap->leap : later, links[later].depth + 1};
        }
    return true;
}

bool line_build(Line *line, const uint32_t *groups, uint32_t group_count, const RunOrder *runs) {
    Context *ctx = line->ctx;
    const uint32_t count = (uint32_t)(line->added[0].size / sizeof(int64_t));
    const int64_t *added = (const int64_t *)line->added[0].data;
    line->tracks.size = 0;
    Track *tracks = buffer_extend(ctx, &line->tracks, ((size_t)group_count + 1) * sizeof *tracks);
    const uint32_t slot_count = tracks ? lay_tracks(tracks, group_count, added, groups, count) : 0;
    if (!tracks || !buffer_reserve(ctx, &line->starts, ((size_t)slot_count + 1) * sizeof(uint32_t)) ||
        !buffer_reserve(ctx, &line->lows, ((size_t)count + 1 + SHORT_SLOT) * sizeof(int64_t)) ||
        !buffer_reserve(ctx, &line->items, ((size_t)count + 1) * sizeof(uint32_t)) ||
        !buffer_reserve(ctx, &line->room[0], count * sizeof(uint32_t)) ||
        !buffer_reserve(ctx, &line->room[1], count * sizeof(uint32_t)))
        return false;
    uint32_t *starts = (uint32_t *)line->starts.data;
    int64_t *lows = (int64_t *)line->lows.data;
    uint32_t *items = (uint32_t *)line->items.data;
    line_find_slots(line, added, groups, count, (uint32_t *)line->room[0].data);
    slots_sort((const uint32_t *)line->room[0].data, count, slot_count, starts, (uint32_t *)line->room[1].data);
    slots_move(NULL, (const uint32_t *)line->room[1].data, count, items + 1);
    gather_keys(added, items + 1, count, lows + 1);
    lows[0] = items[0] = 0;
    memset(lows + 1 + count, 0, SHORT_SLOT * sizeof *lows);
    if (!sort_crowded(line, starts, slot_count - 1, lows + 1, items + 1))
        return false;
    for (const Track *track = tracks + 1; track <= tracks + group_count; track++) {
        insert_in_order(lows + track->first, items + track->first, track->count);
        if (runs->order)
            order_ties(lows + track->first, items + track->first, track->count, runs);
    }
    return line->is_points || link_stretches(line, tracks, group_count);
}
