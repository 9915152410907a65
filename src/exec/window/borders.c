// Where the groups at the ends of each rank's rows begin and end, and where the edges of their frames in RANGE lie.
// Each takes a fixed number of collective steps, however many ranks a partition runs through.
#include "exec/window/across.h"
#include "shuffle/comm.h"

// The mark of the rank's first row, after the last row of the ranks before.
static bool find_first_mark(Arena *arena, Levels *levels, const uint64_t *starts, LevelMark *mark) {
    Context *ctx = arena->ctx;
    uint32_t earlier = 0; // ranks with rows
    for (uint32_t rank = 0; rank < ctx->rank; rank++)
        earlier += starts[rank] < starts[rank + 1];
    *mark = earlier ? MOST_LEVELS : 0;
    if (!levels->key_count)
        return true;
    Pile all;
    const bool gathered = pile_init(ctx, &all, &levels->last_keys.buffer.schema, NULL, levels->key_count) &&
                          piles_gather(arena, &levels->last_keys, &all);
    if (gathered && earlier && levels->first_keys.rows) {
        for (uint32_t key = 0; key < levels->key_count; key++)
            all.buffer.columns[key] = vector_slice(all.buffer.columns[key], all.fields[key].type, earlier - 1);
        *mark = levels_first_mark(levels, pile_columns(&all));
    }
    pile_free(&all);
    return gathered;
}

// The first and the last of a rank's rows that start a group. Without one they are the end and 0, which lose to all.
typedef struct {
    uint64_t first, last;
} Starts;

static void find_groups(const Context *ctx, Level *level, Span owned, const Starts *all, size_t stride,
                        uint64_t total) {
    Span around = {0, total};
    for (uint32_t rank = 0; rank < ctx->ranks; rank++) {
        const Starts *starts = &all[rank * stride];
        if (rank < ctx->rank || (rank == ctx->rank && starts->first == owned.first))
            around.first = max_u64(around.first, rank < ctx->rank ? starts->last : starts->first);
        if (rank > ctx->rank)
            around.end = min_u64(around.end, starts->first);
    }
    level->first_group = (Span){around.first, level->first_start ? owned.first + level->first_start : around.end};
    level->last_group = (Span){level->last_start ? owned.first + level->last_start : around.first, around.end};
}

bool window_find_borders(Arena *arena, Levels *levels, uint64_t *starts) {
    Context *ctx = arena->ctx;
    Track *track = levels->track;
    starts[ctx->rank + 1] = track->own.rows;
    if (!comm_sum(ctx, starts + 1, ctx->ranks))
        return false;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        starts[rank + 1] += starts[rank];
    const Span owned = track->owned = (Span){starts[ctx->rank], starts[ctx->rank + 1]};
    const uint64_t total = starts[ctx->ranks];
    LevelMark mark = 0;
    if (!find_first_mark(arena, levels, starts, &mark))
        return false;
    Starts mine[MOST_LEVELS];
    for (uint32_t i = 0; i < levels->count; i++) {
        const Level *level = &levels->levels[i];
        const bool at_first = !span_is_empty(owned) && mark <= level->number;
        mine[i] = at_first || level->first_start
                      ? (Starts){owned.first + (at_first ? 0 : level->first_start), owned.first + level->last_start}
                      : (Starts){total, 0};
    }
    Buffer all = {0};
    const bool gathered = comm_gather_all(ctx, (Bytes){(const char *)mine, levels->count * sizeof *mine}, &all);
    for (uint32_t i = 0; gathered && i < levels->count; i++)
        find_groups(ctx, &levels->levels[i], owned, (const Starts *)all.data + i, levels->count, total);
    buffer_free(&all);
    return gathered;
}

bool window_find_dense_rank(Levels *levels, WindowState *state, const uint64_t *starts) {
    Context *ctx = state->track->ctx;
    const Span owned = state->track->owned;
    const Span last = state->partitions->last_group;
    uint64_t count = 0;
    Buffer all = {0};
    const bool gathered =
        (last.end <= owned.end || levels_count_starts(levels, state->peers, span_overlap(last, owned), &count)) &&
        comm_gather_all(ctx, (Bytes){(const char *)&count, sizeof count}, &all);
    for (uint32_t rank = 0; gathered && rank < ctx->rank; rank++)
        if (starts[rank + 1] > state->partitions->first_group.first)
            state->dense_rank += ((const uint64_t *)all.data)[rank];
    buffer_free(&all);
    return gathered;
}

// Asks how many rows of a partition are below a target.
typedef struct {
    int128 target;
    Span partition;
} Probe;

enum { PROBES_PER_RANK = 2 * MOST_STRETCHES };

static bool answer_probes(RangeEdge *edge, const Probe *probes, size_t count, uint64_t *below) {
    for (size_t i = 0; i < count; i++) {
        const Span rows = span_overlap(probes[i].partition, edge->track->owned);
        if (!range_edge_search(edge, rows, probes[i].target, &below[i]))
            return false;
        below[i] -= rows.first;
    }
    return true;
}

static bool find_zones(WindowState *state, size_t which) {
    Context *ctx = state->track->ctx;
    RangeEdge *edge = &state->ranges[which];
    Probe mine[MOST_STRETCHES][2] = {0};
    for (uint32_t i = 0; i < state->stretch_count; i++) {
        const Stretch *stretch = &state->stretches[i];
        Span partition;
        if (!window_stretch_partition(state, stretch, &partition))
            continue;
        mine[i][0].partition = mine[i][1].partition = partition;
        if (!range_edge_target(edge, stretch->rows.first, false, &mine[i][0].target) ||
            !range_edge_target(edge, stretch->rows.end - 1, true, &mine[i][1].target))
            return false;
    }
    const size_t count = (size_t)ctx->ranks * PROBES_PER_RANK;
    uint64_t *below = allocate(ctx, count, sizeof *below);
    Buffer all = {0};
    const bool found = below && comm_gather_all(ctx, (Bytes){(const char *)mine, sizeof mine}, &all) &&
                       answer_probes(edge, (const Probe *)all.data, count, below) && comm_sum(ctx, below, count);
    for (size_t i = 0; found && i < state->stretch_count; i++) {
        const Span partition = mine[i][0].partition;
        const uint64_t *answers = &below[(size_t)ctx->rank * PROBES_PER_RANK + 2 * i];
        if (!span_is_empty(partition))
            *(which == FRAME_START ? &state->stretches[i].begins : &state->stretches[i].ends) =
                (Span){partition.first + answers[0], partition.first + answers[1]};
    }
    buffer_free(&all);
    free(below);
    return found;
}

bool window_find_ranges(WindowState *state) {
    for (size_t which = 0; which < FRAME_EDGES; which++)
        if (state->ranges[which].track && !find_zones(state, which))
            return false;
    return true;
}
