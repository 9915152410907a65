// What the frames of a rank's rows reach. Edges never go back from one row to the next, so the edges of a stretch lie
// between those of its first and its last row. A stretch ends where an edge may leap over the rows of other ranks:
// after a partition or a group of peers that began in an earlier rank, and before one that goes on in a later one.
#include "reduce/window/function.h"

static const FrameEdge *edge_of(const WindowCall *call, size_t edge) {
    return edge == FRAME_START ? &call->frame.start : &call->frame.end;
}

// The first place after `row` at which a group that is shared with another rank ends or begins, or else `end`.
static uint64_t next_cut(const Level *level, Span owned, uint64_t row, uint64_t end) {
    if (level && level->first_group.first < owned.first && level->first_group.end > row)
        end = min_u64(end, level->first_group.end);
    if (level && level->last_group.end > owned.end && level->last_group.first > row)
        end = min_u64(end, level->last_group.first);
    return end;
}

static bool shared_group(const Level *level, Span owned, uint64_t row, Span *group) {
    *group = row < level->first_group.end ? level->first_group : level->last_group;
    return row >= group->first && (group->first < owned.first || group->end > owned.end);
}

bool window_stretch_partition(const WindowState *state, const Stretch *stretch, Span *partition) {
    return shared_group(state->partitions, state->track->owned, stretch->rows.first, partition);
}

static uint64_t row_at(uint64_t row, int64_t offset, Span partition) {
    const int64_t moved = (int64_t)row + offset;
    return clamp_u64(moved < 0 ? 0 : (uint64_t)moved, partition.first, partition.end);
}

static Span zone_of(const WindowState *state, const Stretch *stretch, size_t which) {
    const FrameEdge *edge = edge_of(&state->call, which);
    const Span rows = stretch->rows;
    Span group;
    if (!window_stretch_partition(state, stretch, &group))
        return rows;
    switch (edge->kind) {
    case EDGE_ROWS: {
        const int64_t offset = (int64_t)edge->offset + (which == FRAME_END);
        return (Span){row_at(rows.first, offset, group), row_at(rows.end - 1, offset, group)};
    }
    case EDGE_VALUE:
    case EDGE_MONTHS: return group;
    case EDGE_PEERS:
        if (!shared_group(state->peers, state->track->owned, rows.first, &group))
            return rows;
        break;
    case EDGE_UNBOUNDED: break;
    }
    return which == FRAME_START ? (Span){group.first, group.first} : (Span){group.end, group.end};
}

void window_cut_stretches(WindowState *state) {
    const Span owned = state->track->owned;
    for (uint64_t row = owned.first; window_has_frame(state->call.function) && row < owned.end;) {
        Stretch *stretch = &state->stretches[state->stretch_count++];
        stretch->rows =
            (Span){row, next_cut(state->peers, owned, row, next_cut(state->partitions, owned, row, owned.end))};
        stretch->begins = zone_of(state, stretch, FRAME_START);
        stretch->ends = zone_of(state, stretch, FRAME_END);
        row = stretch->rows.end;
    }
}

void window_settle_stretch(const WindowState *state, Stretch *stretch, Span *read) {
    memset(read, 0, MOST_SPANS_READ * sizeof *read);
    stretch->sought[FRAME_START] = stretch->begins;
    stretch->sought[FRAME_END] = stretch->ends;
    for (size_t edge = 0; edge < FRAME_EDGES; edge++)
        if (state->ranges[edge].track)
            read[edge] = stretch->sought[edge];
    // A frame that would end before it begins ends there.
    stretch->ends =
        (Span){max_u64(stretch->ends.first, stretch->begins.first), max_u64(stretch->ends.end, stretch->begins.end)};
    Span *values = read + FRAME_EDGES;
    if (state->method && state->method->sum_up) {
        values[0] = stretch->begins;
        values[1] = stretch->ends;
    } else if (state->method) {
        values[0] = state->call.function == WINDOW_AGGREGATE ? (Span){stretch->begins.first, stretch->ends.end}
                                                             : places_read(&state->call, stretch);
    }
}

uint64_t window_stretch_end(const WindowState *state, uint64_t row) {
    for (const Stretch *stretch = state->stretches; stretch < state->stretches + state->stretch_count; stretch++)
        if (row < stretch->rows.end)
            return stretch->rows.end;
    return state->track->owned.end;
}
