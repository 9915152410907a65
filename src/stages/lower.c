// Lowers a logical plan into stages.
//
// Each node that needs its rows brought together becomes a stage, and the others steps of the maps between stages.
// A shared part becomes one store, however many read it. In a recursion's step, so does each largest part that does
// not vary, unless it is the invariant side of a join. Stages are numbered as they are finished, inputs first.
#include "expr/memo.h"
#include "optimize/joins/joins.h"
#include "optimize/joins/near_join.h"
#include "plan/build.h"
#include "plan/join_keys.h"
#include "plan/window_node.h"
#include "stages/routing.h"

typedef struct {
    Arena *arena;
    uint32_t ranks;
    const Stage **stages;
    uint32_t count;
    Memo stores; // by shared part
} Lowering;

// With `repeats` the map runs in each iteration of a recursion.
static const Map *lower(Lowering *lowering, const Node *node, bool repeats);

static const char *near_name(const Node *join) {
    static const char *const joins[] = {"inner join by nearness", "left join by nearness", "right join by nearness",
                                        "full join by nearness",  "semi join by nearness", "anti join by nearness"};
    const bool is_left = join->join.kind == JOIN_LEFT;
    return !join->join.nearest         ? joins[join->join.kind]
           : join->join.nearest->order ? (is_left ? "asof left join" : "asof join")
                                       : (is_left ? "nearest left join" : "nearest join");
}

static const char *reducer_name(StageKind kind, const Node *node) {
    static const char *const joins[] = {"inner join", "left join", "right join", "full join", "semi join", "anti join"};
    static const char *const sets[] = {"distinct",      "union all",  "union with provenance", "intersect",
                                       "intersect all", "difference", "difference all"};
    switch (kind) {
    case STAGE_NEAR: return near_name(node);
    case STAGE_JOIN:
    case STAGE_INVARIANT_JOIN: return joins[node->join.kind];
    case STAGE_MULTIWAY: return "multiway join";
    case STAGE_SET: return sets[node->set];
    case STAGE_AGGREGATE: return "aggregate";
    case STAGE_SORT: return "sort";
    case STAGE_GROUP_LIMIT: return "limit in groups";
    case STAGE_WINDOW: return "window";
    case STAGE_USER_JOB: return "user's reduce";
    case STAGE_RECURSION: return node->keeps_duplicates ? "recursion" : "recursion with distinct rows";
    case STAGE_STORE: return "store";
    case STAGE_OUTPUT: break;
    }
    return "output";
}

// Puts the keys of both sides in the order in which the rows of `side` have been hashed, if they have.
static bool align_keys(JoinKeys *keys, Side side, const Distribution *has) {
    for (uint32_t position = 0; has->key_count == keys->count && position < keys->count; position++) {
        uint32_t found = position;
        while (found < keys->count && !distribution_has_key(has, position, keys->exprs[side][found], false))
            found++;
        if (found == keys->count)
            return false;
        for (Side each = LEFT; each <= RIGHT; each++) {
            const Expr *displaced = keys->exprs[each][position];
            keys->exprs[each][position] = keys->exprs[each][found];
            keys->exprs[each][found] = displaced;
        }
    }
    return has->key_count == keys->count;
}

static bool describe_join(const Lowering *lowering, Stage *stage, StageInput *inputs) {
    JoinKeys keys;
    if (!join_keys_find(lowering->arena, stage->node, &keys))
        return false;
    const Properties *sides[] = {&inputs[LEFT].map->planned, &inputs[RIGHT].map->planned};
    const Side larger = estimate_bytes(&sides[LEFT]->size) < estimate_bytes(&sides[RIGHT]->size) ? RIGHT : LEFT;
    if (!align_keys(&keys, larger, &sides[larger]->distribution))
        (void)align_keys(&keys, other_side(larger), &sides[other_side(larger)]->distribution);
    const Need need = stage->kind == STAGE_NEAR ? NEED_CELLS : NEED_PARTNERS;
    for (Side side = LEFT; side <= RIGHT; side++)
        inputs[side] = (StageInput){inputs[side].map, keys.exprs[side], keys.count, need, COMBINE_NOTHING};
    const Expr *order = stage->node->join.nearest ? stage->node->join.nearest->order : NULL;
    stage->residual = !order          ? keys.residual
                      : keys.residual ? expr_binary(lowering->arena, OP_AND, keys.residual, order)
                                      : order;
    stage->spreads_hot_keys = stage->kind == STAGE_JOIN && lowering->ranks > 1 && keys.count &&
                              lowering->arena->ctx->settings.skew != SKEW_OFF;
    return !failed(lowering->arena->ctx);
}

static StageInput keyed_by_columns(Arena *arena, const Map *map, uint32_t count, Need need, Combining combining) {
    return (StageInput){map, column_exprs(arena, &(Schema){map->node->schema.fields, count}), count, need, combining};
}

static StageInput sort_input(Arena *arena, const Node *sort, const Map *map) {
    const Expr **keys = ARENA_NEW(arena, const Expr *, sort->sort.key_count);
    for (uint32_t i = 0; keys && i < sort->sort.key_count; i++)
        keys[i] = expr_column(arena, &sort->schema.fields[sort->sort.keys[i].column]);
    const bool drops_rows = sort->sort.wanted != NO_LIMIT || (sort->sort.cut.last && arena->ctx->settings.combine);
    return (StageInput){map, keys, sort->sort.key_count, NEED_RANGES,
                        drops_rows ? COMBINE_FIRST_ROWS : COMBINE_NOTHING};
}

static Combining aggregate_combining(const Node *node) {
    return !node_is_holistic(node)                                        ? COMBINE_GROUPS
           : node->aggregate.aggregates->function == AGGREGATE_STRING_AGG ? COMBINE_NOTHING
                                                                          : COMBINE_RUNS;
}

// For every stage but a join of two, whose inputs are described together.
static StageInput describe_input(Arena *arena, const Stage *stage, uint32_t i, const Map *map) {
    const Node *node = stage->node;
    const uint32_t width = map->node->schema.count;
    const bool combines = arena->ctx->settings.combine;
    switch (stage->kind) {
    case STAGE_MULTIWAY: return (StageInput){map, node->keys[i].exprs, node->keys[i].count, NEED_GRID, COMBINE_NOTHING};
    case STAGE_SET: {
        const bool counts = node->set == SET_INTERSECT_ALL || node->set == SET_EXCEPT_ALL;
        return keyed_by_columns(arena, map, width, stage->input_count == 1 ? NEED_GROUPS : NEED_HASH,
                                combines && !counts ? COMBINE_DUPLICATES : COMBINE_NOTHING);
    }
    case STAGE_AGGREGATE:
        return keyed_by_columns(arena, map, node->aggregate.key_count, NEED_GROUPS,
                                combines || !node->aggregate.key_count ? aggregate_combining(node) : COMBINE_NOTHING);
    case STAGE_SORT: return sort_input(arena, node, map);
    case STAGE_GROUP_LIMIT:
        return keyed_by_columns(arena, map, node->group_limit.group_count, NEED_GROUPS,
                                combines && node->group_limit.end != NO_LIMIT ? COMBINE_FIRST_ROWS : COMBINE_NOTHING);
    case STAGE_USER_JOB:
        return (StageInput){map, column_exprs(arena, &node->job->key), node->job->key.count, NEED_HASH,
                            node->job->inputs[i].combine.call ? COMBINE_USER : COMBINE_NOTHING};
    case STAGE_RECURSION:
        if (!node->keeps_duplicates)
            return keyed_by_columns(arena, map, width, NEED_HASH, combines ? COMBINE_DUPLICATES : COMBINE_NOTHING);
        break;
    default: break;
    }
    return (StageInput){.map = map};
}

// Takes `inputs` with only their maps. Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static Stage *add_stage(Lowering *lowering, StageKind kind, const Node *node,
                                                  StageInput *inputs, uint32_t count, const Nearness *nearness) {
    Arena *arena = lowering->arena;
    Stage *stage = ARENA_NEW(arena, Stage, 1);
    Properties *properties = ARENA_NEW(arena, Properties, count);
    lowering->stages = arena_grow(arena, lowering->stages, lowering->count, sizeof(const Stage *));
    if (!stage || !properties || !lowering->stages)
        return NULL;
    lowering->stages[lowering->count++] = stage;
    *stage = (Stage){kind,   lowering->count,      reducer_name(kind, node), node,
                     inputs, .input_count = count, .nearness = nearness};
    for (uint32_t i = 0; i < count; i++) {
        properties[i] = inputs[i].map->planned;
        inputs[i] = describe_input(arena, stage, i, inputs[i].map);
    }
    const bool is_join = kind == STAGE_JOIN || kind == STAGE_INVARIANT_JOIN || kind == STAGE_NEAR;
    return !failed(arena->ctx) && (!is_join || describe_join(lowering, stage, inputs)) &&
                   route_stage(arena, stage, properties, lowering->ranks, &stage->planned)
               ? stage
               : NULL;
}

__attribute__((noinline)) static const Map *add_map(Arena *arena, MapKind kind, const Node *node,
                                                    const Map *const *inputs, const Stage *stage) {
    const uint32_t count = inputs ? node->input_count : 0;
    Map *map = ARENA_NEW(arena, Map, 1);
    Properties *properties = ARENA_NEW(arena, Properties, count);
    if (!map || !properties || (kind == MAP_STAGE && !stage))
        return NULL;
    *map = (Map){.kind = kind, .node = node, .inputs = inputs, .input_count = count, .stage = stage};
    if (kind == MAP_SCAN)
        map->scan = node->kind == NODE_SCAN ? node : node->inputs[0];
    for (uint32_t i = 0; i < count; i++)
        properties[i] = inputs[i]->planned;
    return map_properties(arena, map, stage ? &stage->planned.gives : properties, &map->planned) ? map : NULL;
}

// For a store or the output, whose columns are those of their one input.
static Stage *lower_sink(Lowering *lowering, StageKind kind, const Node *node) {
    StageInput *input = ARENA_NEW(lowering->arena, StageInput, 1);
    if (input)
        input->map = lower(lowering, node, node->varies);
    return input && input->map ? add_stage(lowering, kind, node, input, 1, NULL) : NULL;
}

static const Map *lower_stored(Lowering *lowering, const Node *node, bool repeats) {
    const SharedPart *part = node->kind == NODE_SHARED ? node->shared : NULL;
    Stage *store = part ? memo_find(&lowering->stores, (uintptr_t)part) : NULL;
    if (!store) {
        store = lower_sink(lowering, STAGE_STORE, part ? part->root : node);
        if (!store || (part && !memo_add(&lowering->stores, (uintptr_t)part, store)))
            return NULL;
    }
    store->readers++;
    store->is_read_in_a_loop |= repeats && !node->varies;
    return add_map(lowering->arena, MAP_STAGE, node, NULL, store);
}

static const Map *lower_stage(Lowering *lowering, StageKind kind, const Node *node, bool repeats) {
    StageInput *inputs = ARENA_NEW(lowering->arena, StageInput, node->input_count);
    Side invariant = LEFT;
    const Nearness *nearness = NULL;
    if (kind == STAGE_JOIN && !join_nearness(lowering->arena, node, &nearness))
        return NULL;
    if (nearness)
        kind = STAGE_NEAR;
    else if (kind == STAGE_JOIN && join_invariant_side(node, &invariant))
        kind = STAGE_INVARIANT_JOIN;
    for (uint32_t i = 0; inputs && i < node->input_count; i++) {
        const bool runs_once = kind == STAGE_INVARIANT_JOIN && i == invariant;
        inputs[i].map =
            lower(lowering, node->inputs[i], (repeats && !runs_once) || (kind == STAGE_RECURSION && i == 1));
        if (!inputs[i].map)
            return NULL;
    }
    return inputs ? add_map(lowering->arena, MAP_STAGE, node, NULL,
                            add_stage(lowering, kind, node, inputs, node->input_count, nearness))
                  : NULL;
}

static const Map *lower_window(Lowering *lowering, const Node *node, bool repeats) {
    const Node *sorted = node->window.keeps_order ? node->inputs[0] : window_sort(lowering->arena, node);
    node = node_with_inputs(lowering->arena, node, &sorted);
    return node ? lower_stage(lowering, STAGE_WINDOW, node, repeats) : NULL;
}

static const Map *lower_step(Lowering *lowering, MapKind kind, const Node *node, bool repeats) {
    const Map **inputs = ARENA_NEW(lowering->arena, const Map *, node->input_count);
    for (uint32_t i = 0; inputs && i < node->input_count; i++) {
        inputs[i] = lower(lowering, node->inputs[i], repeats);
        if (!inputs[i])
            return NULL;
    }
    return inputs ? add_map(lowering->arena, kind, node, inputs, NULL) : NULL;
}

static const Map *lower(Lowering *lowering, const Node *node, bool repeats) {
    if (repeats && !node->varies)
        return lower_stored(lowering, node, repeats);
    switch (node->kind) {
    case NODE_SHARED: return lower_stored(lowering, node, repeats);
    case NODE_SCAN: return add_map(lowering->arena, MAP_SCAN, node, NULL, NULL);
    case NODE_FILTER:
        return node->inputs[0]->kind == NODE_SCAN ? add_map(lowering->arena, MAP_SCAN, node, NULL, NULL)
                                                  : lower_step(lowering, MAP_FILTER, node, repeats);
    case NODE_RANGE: return lower_step(lowering, MAP_RANGE, node, repeats);
    case NODE_NEW_ROWS: return lower_step(lowering, MAP_NEW_ROWS, node, repeats);
    case NODE_PROJECT: return lower_step(lowering, MAP_PROJECT, node, repeats);
    case NODE_EXPAND: return lower_step(lowering, MAP_EXPAND, node, repeats);
    case NODE_GENERATE: return lower_step(lowering, MAP_GENERATE, node, repeats);
    case NODE_CONCAT: return lower_step(lowering, MAP_CONCAT, node, repeats);
    case NODE_LIMIT: return lower_step(lowering, MAP_LIMIT, node, repeats);
    case NODE_JOIN: return lower_stage(lowering, STAGE_JOIN, node, repeats);
    case NODE_MULTIWAY: return lower_stage(lowering, STAGE_MULTIWAY, node, repeats);
    case NODE_SET: return lower_stage(lowering, STAGE_SET, node, repeats);
    case NODE_AGGREGATE: return lower_stage(lowering, STAGE_AGGREGATE, node, repeats);
    case NODE_SORT: return lower_stage(lowering, STAGE_SORT, node, repeats);
    case NODE_GROUP_LIMIT: return lower_stage(lowering, STAGE_GROUP_LIMIT, node, repeats);
    case NODE_WINDOW: return lower_window(lowering, node, repeats);
    case NODE_USER_JOB: return lower_stage(lowering, STAGE_USER_JOB, node, repeats);
    case NODE_RECURSION: return lower_stage(lowering, STAGE_RECURSION, node, repeats);
    case NODE_DEPENDENT_JOIN: break;
    }
    abort(); // the optimiser has removed every subquery
}

bool stages_lower(Planner *planner, const Node *root, StagePlan *plan) {
    Context *ctx = planner->arena->ctx;
    Lowering lowering = {
        .arena = planner->arena, .ranks = planner->ranks ? planner->ranks : ctx->ranks, .stores.ctx = ctx};
    const bool lowered = lower_sink(&lowering, STAGE_OUTPUT, root) != NULL;
    memo_free(&lowering.stores);
    *plan = (StagePlan){lowering.stages, lowering.count, lowering.ranks};
    return lowered;
}
