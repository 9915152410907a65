// A multiway join in one round: every input goes to its cells of the grid, and each rank joins what it got.
#include "reduce/join/multiway.h"

#include "exec/join/join_input.h"
#include "exec/shuffle.h"
#include "shuffle/grid.h"

typedef struct {
    MultiwaySpec spec;
    Partition **partitions;
} Multiway;

static bool reduce_cell(Producer *producer, Sink *sink) {
    const Multiway *join = producer->state;
    return join_multiway(&join->spec, join->partitions, sink);
}

static bool produce_multiway(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_cell, sink);
}

typedef struct {
    JoinInput input;
    const Grid *grid;
    const uint32_t *attributes;
} GridInput;

static bool feed_grid(void *state, Exchange *exchange) {
    GridInput *feed = state;
    Context *ctx = feed->input.producer->run->ctx;
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    GridRouter router;
    const bool fed = grid_router_init(ctx, &router, feed->grid, feed->input.layout, feed->attributes, exchange) &&
                     join_input_feed(&feed->input, &router.sink);
    grid_router_free(&router);
    meter_enter(ctx, phase);
    return fed;
}

static const RowLayout **key_layouts(Arena *arena, const Node *node) {
    const RowLayout **layouts = ARENA_NEW(arena, const RowLayout *, node->choice->graph.attribute_count);
    Field *fields = ARENA_NEW(arena, Field, node->choice->graph.attribute_count);
    for (uint32_t input = 0; layouts && fields && input < node->input_count; input++)
        for (uint32_t key = 0; key < node->keys[input].count; key++) {
            const uint32_t attribute = node->keys[input].attributes[key];
            fields[attribute].type = node->keys[input].exprs[key]->type;
            layouts[attribute] = row_layout(arena, &(Schema){&fields[attribute], 1}, 1);
        }
    return failed(arena->ctx) ? NULL : layouts;
}

// The result's columns are those of each input in turn, so each input has a run of them.
static Schema next_run(const Schema *result, const Schema *input, uint32_t *taken) {
    const uint32_t first = *taken;
    while (*taken < result->count && schema_has(input, result->fields[*taken].id))
        ++*taken;
    return (Schema){result->fields + first, *taken - first};
}

bool open_multiway(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const JoinChoice *choice = node->choice;
    const Grid grid = {choice->shares, key_layouts(run->arena, node), choice->graph.attribute_count};
    MultiwayInput *inputs = ARENA_NEW(run->arena, MultiwayInput, node->input_count);
    const Multiway join = {{inputs, node->input_count, grid.key_layouts, grid.attribute_count},
                           ARENA_NEW(run->arena, Partition *, node->input_count)};
    producer->state = arena_copy(run->arena, &join, sizeof join);
    producer->produce = produce_multiway;
    producer->work = 0;
    if (failed(run->ctx) ||
        !stats_note_shares(run->ctx, run->stats, producer->stats, choice->names, choice->shares, grid.attribute_count))
        return false;
    for (uint32_t i = 0, taken = 0; i < node->input_count; i++) {
        const MultiwayKeys *keys = &node->keys[i];
        const Schema columns = next_run(&node->schema, &node->inputs[i]->schema, &taken);
        GridInput feed = {.grid = &grid, .attributes = keys->attributes};
        if (!join_input_init(run->arena, &feed.input, &node->inputs[i]->schema,
                             &(JoinColumns){keys->exprs, keys->count, .output = columns}))
            return false;
        feed.input.producer = producer->inputs[i];
        inputs[i] = (MultiwayInput){feed.input.layout, keys->attributes, columns};
        join.partitions[i] = run_partition(run, feed.input.layout, 1);
        progress_begin(run->ctx, "map and shuffle for a multiway join", producer->inputs[i]->work);
        if (!join.partitions[i] ||
            !stage_exchange(run, producer->stats, feed.input.layout, feed_grid, &feed, &join.partitions[i]->sink))
            return false;
    }
    stage_charge(run, producer->stats);
    return true;
}
