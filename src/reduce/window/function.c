#include "reduce/window/function.h"

#include "reduce/window/ranking.h"

static bool is_in_range(EdgeKind kind) {
    return kind == EDGE_VALUE || kind == EDGE_MONTHS;
}

bool window_reads_order_key(const WindowCall *call) {
    return is_in_range(call->frame.start.kind) || is_in_range(call->frame.end.kind);
}

bool window_sees_peers(const WindowCall *call) {
    if (!window_has_frame(call->function))
        return call->function != WINDOW_ROW_NUMBER && call->function != WINDOW_NTILE;
    return call->frame.start.kind == EDGE_PEERS || call->frame.end.kind == EDGE_PEERS || window_reads_order_key(call);
}

static bool can_go_back(const WindowCall *call) {
    return call->frame.start.kind == EDGE_MONTHS || call->frame.end.kind == EDGE_MONTHS;
}

static void want_bounds(Arena *arena, const WindowState *state, uint64_t **bounds) {
    *bounds = *bounds ? *bounds : ARENA_NEW(arena, uint64_t, state->track->step);
}

static bool init_edge(Arena *arena, WindowState *state, size_t which, FrameEdge edge, SortKey key) {
    if (edge.kind == EDGE_UNBOUNDED || edge.kind == EDGE_PEERS) {
        Level *level = edge.kind == EDGE_PEERS ? state->peers : state->partitions;
        want_bounds(arena, state, which == FRAME_START ? &level->begins : &level->ends);
    } else {
        want_bounds(arena, state, &state->partitions->begins);
        want_bounds(arena, state, &state->partitions->ends);
    }
    want_bounds(arena, state, &state->edges[which]);
    if (!is_in_range(edge.kind))
        return !failed(arena->ctx);
    state->ranges[which] = (RangeEdge){.track = state->track, .key = key, .edge = edge, .is_end = which == FRAME_END};
    return !failed(arena->ctx) && range_edge_init(&state->ranges[which]);
}

bool window_state_init(Arena *arena, WindowState *state, SortKey key, const Field *result) {
    const WindowCall *call = &state->call;
    const WindowFunction function = call->function;
    if (!pile_init(arena->ctx, &state->results, &(Schema){result, 1}, NULL, 1))
        return false;
    if (!window_has_frame(function)) {
        want_bounds(arena, state, &state->partitions->begins);
        if (function == WINDOW_PERCENT_RANK || function == WINDOW_CUME_DIST || function == WINDOW_NTILE)
            want_bounds(arena, state, &state->partitions->ends);
        if (state->peers)
            want_bounds(arena, state, function == WINDOW_CUME_DIST ? &state->peers->ends : &state->peers->begins);
        return !failed(arena->ctx);
    }
    if (!init_edge(arena, state, FRAME_START, call->frame.start, key) ||
        !init_edge(arena, state, FRAME_END, call->frame.end, key))
        return false;
    if (function != WINDOW_AGGREGATE)
        return frames_by_place(arena, state->track, call, &state->method);
    if (call->aggregate.function == AGGREGATE_COUNT_ROWS)
        return true;
    return aggregate_slides(state->track, call)
               ? frames_by_sliding(arena, state->track, call, result->type, &state->method)
               : frames_by_choosing(arena, state->track, call, &state->method);
}

void window_state_free(WindowState *state) {
    if (state->method) {
        state->method->release(state->method);
        pile_free(&state->method->arguments);
        pile_free(&state->method->pieces);
        state->method = NULL;
    }
    for (size_t edge = 0; edge < FRAME_EDGES; edge++)
        range_edge_free(&state->ranges[edge]);
    pile_free(&state->results);
}

// Rows are numbered below 2^62, so signed comparisons do, which vector code has.
VECTORISED static void count_off(int64_t first, size_t count, const Level *partitions, uint64_t *restrict edges) {
    const int64_t *begins = (const int64_t *)partitions->begins;
    const int64_t *ends = (const int64_t *)partitions->ends;
    for (size_t i = 0; i < count; i++) {
        const int64_t row = first + (int64_t)i;
        const int64_t raised = row < begins[i] ? begins[i] : row;
        edges[i] = (uint64_t)(raised > ends[i] ? ends[i] : raised);
    }
}

VECTORISED static void raise_ends(const uint64_t *begins, const uint64_t *ends, size_t count, uint64_t *raised) {
    for (size_t i = 0; i < count; i++)
        raised[i] = (int64_t)ends[i] < (int64_t)begins[i] ? begins[i] : ends[i];
}

static const uint64_t *find_edges(WindowState *state, size_t which, FrameEdge edge, Span rows) {
    const Level *partitions = state->partitions;
    uint64_t *edges = state->edges[which];
    switch (edge.kind) {
    case EDGE_UNBOUNDED: return which == FRAME_START ? partitions->begins : partitions->ends;
    case EDGE_PEERS: return which == FRAME_START ? state->peers->begins : state->peers->ends;
    case EDGE_ROWS:
        count_off((int64_t)rows.first + (int64_t)edge.offset + (which == FRAME_END), rows.end - rows.first, partitions,
                  edges);
        return edges;
    default:
        return range_edge_find(&state->ranges[which], rows, partitions->begins, partitions->ends,
                               state->stretch->sought[which], edges)
                   ? edges
                   : NULL;
    }
}

static bool find_frames(WindowState *state, Span rows, Frames *frames) {
    const WindowFrame *frame = &state->call.frame;
    *frames = (Frames){find_edges(state, FRAME_START, frame->start, rows),
                       find_edges(state, FRAME_END, frame->end, rows), (uint32_t)(rows.end - rows.first)};
    if (!frames->begins || !frames->ends)
        return false;
    const uint64_t begin = frames->begins[frames->count - 1];
    const uint64_t end = frames->ends[frames->count - 1];
    const bool only_adds = frame->start.kind == EDGE_UNBOUNDED && state->call.function == WINDOW_AGGREGATE;
    if (!can_go_back(&state->call) && !(state->method && state->method->looks_back))
        state->needed = only_adds ? end : min_u64(begin, end);
    if (frame->start.kind != EDGE_UNBOUNDED && frame->end.kind != EDGE_UNBOUNDED) {
        raise_ends(frames->begins, frames->ends, frames->count, state->edges[FRAME_END]);
        frames->ends = state->edges[FRAME_END];
    }
    return true;
}

// How many of the first frames go only forward.
static uint32_t count_forward(const Frames *frames) {
    uint32_t count = 1;
    while (count < frames->count && frames->begins[count] >= frames->begins[count - 1] &&
           frames->ends[count] >= frames->ends[count - 1])
        count++;
    return count;
}

static bool evaluate_frames(WindowState *state, Frames rest, Vector *results) {
    for (uint32_t forward = 0; rest.count;) {
        forward = forward ? forward : can_go_back(&state->call) ? count_forward(&rest) : rest.count;
        Frames part = {rest.begins, rest.ends, forward};
        if (!state->method->evaluate(state->method, &part, results))
            return false;
        if (part.count == rest.count && !state->results.rows)
            return true;
        if (!pile_add(&state->results, results, 0, part.count))
            return false;
        rest = (Frames){rest.begins + part.count, rest.ends + part.count, rest.count - part.count};
        forward -= part.count;
    }
    *results = *pile_columns(&state->results);
    return true;
}

static bool enter_stretch(WindowState *state, uint64_t row) {
    if (state->stretch && row < state->stretch->rows.end)
        return true;
    state->stretch = state->stretch ? state->stretch + 1 : state->stretches;
    if (!state->method)
        return true;
    state->method->stretch = state->stretch;
    return !state->method->enter || state->method->enter(state->method);
}

bool window_evaluate(WindowState *state, Span rows, Vector *results) {
    const bool has_frame = window_has_frame(state->call.function);
    Frames frames = {0};
    pile_clear(&state->results);
    if (has_frame && (!enter_stretch(state, rows.first) || !find_frames(state, rows, &frames)))
        return false;
    if (state->method)
        return evaluate_frames(state, frames, results);
    PileRoom room;
    if (!pile_make_room(&state->results, 0, (uint32_t)(rows.end - rows.first), false, &room))
        return false;
    *results = *pile_columns(&state->results);
    for (size_t i = 0; i < frames.count; i++)
        ((uint64_t *)room.values)[i] = frames.ends[i] - frames.begins[i];
    if (!has_frame) {
        window_rank(state, rows, room.values);
        state->needed = rows.end;
    }
    return true;
}
