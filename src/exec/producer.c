#include "exec/producer.h"

#include "exec/pipeline.h"
#include "stages/routing.h"

#include <assert.h>

typedef bool Opener(Producer *producer);

static Opener *const STEPS[] = {
    [MAP_SCAN] = open_leaf,     [MAP_RANGE] = open_leaf,      [MAP_NEW_ROWS] = open_new_rows,
    [MAP_FILTER] = open_filter, [MAP_PROJECT] = open_project, [MAP_EXPAND] = open_expand,
    [MAP_CONCAT] = open_concat, [MAP_LIMIT] = open_limit,     [MAP_GENERATE] = open_generate,
};

static const struct {
    Opener *open;
    bool opens_its_inputs;
} STAGES[] = {
    [STAGE_JOIN] = {open_join, true},
    [STAGE_INVARIANT_JOIN] = {open_invariant_join, true},
    [STAGE_NEAR] = {open_near, true},
    [STAGE_MULTIWAY] = {open_multiway, false},
    [STAGE_SET] = {open_set, false},
    [STAGE_AGGREGATE] = {open_aggregate, false},
    [STAGE_SORT] = {open_sort, false},
    [STAGE_GROUP_LIMIT] = {open_group_limit, false},
    [STAGE_WINDOW] = {open_window, false},
    [STAGE_USER_JOB] = {open_user_job, false},
    [STAGE_RECURSION] = {open_recursion, true},
    [STAGE_STORE] = {open_store, true},
};

static Producer *open_sieved(Run *run, const Map *map, SieveList sieves, const Producer *reader, uint32_t input);

bool producer_open_sieved_input(Producer *producer, Run *run, uint32_t i, SieveList sieves) {
    const Stage *stage = producer->stage;
    Producer *input = producer->inputs[i] =
        open_sieved(run, stage ? stage->inputs[i].map : producer->map->inputs[i], sieves, producer, i);
    if (!input)
        return false;
    producer->input_properties[i] = input->properties;
    producer->work += input->work;
    return true;
}

bool producer_open_input(Producer *producer, Run *run, uint32_t i) {
    SieveList sieves;
    return sieves_for_input(producer, i, &sieves) && producer_open_sieved_input(producer, run, i, sieves);
}

bool producer_route(Producer *producer) {
    Run *run = producer->run;
    const StageInput *input = producer->stage->inputs;
    const Clustering *clustering = &producer->input_properties->clustering;
    if (input->need == NEED_GROUPS &&
        clustering_find_key(clustering, input->keys, input->key_count) < input->key_count &&
        !order_prove(run, clustering->slicing))
        return false;
    const bool routed =
        route_stage(run->arena, producer->stage, producer->input_properties, run->ctx->ranks, &producer->routing);
    producer->properties = producer->routing.gives;
    return routed;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static Producer *producer_create(Run *run, const Map *map, uint32_t input_count,
                                                           SieveList sieves, const Producer *reader, uint32_t input) {
    Producer *producer = ARENA_NEW(run->arena, Producer, 1);
    Producer **inputs = ARENA_NEW(run->arena, Producer *, input_count);
    Properties *properties = ARENA_NEW(run->arena, Properties, input_count);
    if (!producer || !inputs || !properties)
        return NULL;
    *producer = (Producer){.run = run,
                           .map = map,
                           .node = map->node,
                           .stage = map->stage,
                           .stats = map->stage ? &run_stage_state(run, map->stage)->stats : NULL,
                           .inputs = inputs,
                           .input_properties = properties,
                           .wanted = reader ? order_wanted_of_input(reader, input) : (ColumnIds){.count = 0},
                           .sieves = sieves};
    return producer;
}

static Producer *open_sieved(Run *run, const Map *map, SieveList sieves, const Producer *reader, uint32_t input) {
    const Stage *stage = map->stage;
    // An iteration reaches what does not vary only through a store.
    assert(run->loop ? map->node->varies || (stage && stage->kind == STAGE_STORE) : !map->node->varies);
    const uint32_t count = stage ? stage->input_count : map->input_count;
    Producer *producer = producer_create(run, map, count, sieves, reader, input);
    bool going = producer != NULL;
    if (!stage || !STAGES[stage->kind].opens_its_inputs) {
        for (uint32_t i = 0; going && i < count; i++)
            going = producer_open_input(producer, run, i);
        going = going && (stage ? producer_route(producer)
                                : map_properties(run->arena, map, producer->input_properties, &producer->properties));
    }
    if (!going || !(stage ? STAGES[stage->kind].open : STEPS[map->kind])(producer))
        return NULL;
    sieves_apply(producer);
    return pipeline_fit_stack(producer) ? producer : NULL;
}

Producer *producer_open(Run *run, const Map *map) {
    return open_sieved(run, map, (SieveList){0}, NULL, 0);
}

bool run_release_at_end(Run *run, void (*release)(void *kept), void *kept) {
    return buffer_append(run->ctx, &run->releases, &(Release){release, kept}, sizeof(Release));
}

void run_free(Run *run) {
    const Release *releases = (const Release *)run->releases.data;
    for (size_t i = 0; i < run->releases.size / sizeof(Release); i++)
        releases[i].release(releases[i].kept);
    buffer_free(&run->releases);
}
