// One window function on one rank: what it needs of other ranks, and then its results, a batch of rows at a time.
#pragma once

#include "reduce/window/frames.h"
#include "reduce/window/levels.h"
#include "reduce/window/range.h"

// The rank's first and last partition may go on in other ranks, and so may its first and last group of peers.
enum { MOST_STRETCHES = 5 };

typedef struct {
    Track *track;
    WindowCall call; // its arguments are columns of the track
    Level *partitions;
    Level *peers;                  // NULL when it does not look at them
    RangeEdge ranges[FRAME_EDGES]; // each with a track where the edge is at a distance in RANGE
    FrameMethod *method;           // NULL for a ranking and for count(*)
    Stretch stretches[MOST_STRETCHES];
    uint32_t stretch_count;
    const Stretch *stretch; // the one at hand
    uint64_t dense_rank;    // of the row before the next
    uint64_t needed;        // no earlier row of the track will be read
    uint64_t *edges[FRAME_EDGES];
    Pile results;
} WindowState;

bool window_sees_peers(const WindowCall *call);
bool window_reads_order_key(const WindowCall *call);

// The first four members are set before. `key` is the last order key, as a column of the track, if the call reads that.
// Free it even when this fails.
bool window_state_init(Arena *arena, WindowState *state, SortKey key, const Field *result);
void window_state_free(WindowState *state);

// Cuts the rank's rows into stretches, once the levels know their first and last groups. A zone in RANGE is left as the
// whole partition, for the caller to narrow where window_stretch_partition() is true.
void window_cut_stretches(WindowState *state);

// The partition of a stretch, if that goes on in another rank.
bool window_stretch_partition(const WindowState *state, const Stretch *stretch, Span *partition);

enum { MOST_SPANS_READ = 4 };

// Settles a stretch's zones, and lists the rows that will be read for it. Some of the spans may be empty.
void window_settle_stretch(const WindowState *state, Stretch *stretch, Span *read);

// Where the stretch that holds `row` ends.
uint64_t window_stretch_end(const WindowState *state, uint64_t row);

// For the next rows, which the levels have advanced to, and which lie in one stretch.
bool window_evaluate(WindowState *state, Span rows, Vector *results);
