#include "stages/routing.h"

#include "optimize/joins/joins.h"
#include "plan/near/recognise.h"

#include <math.h>

static bool estimate_over(Arena *arena, const Node *node, const Properties *inputs, uint32_t count, Estimate *size) {
    Estimate *sizes = ARENA_NEW(arena, Estimate, count);
    for (uint32_t i = 0; sizes && i < count; i++)
        sizes[i] = inputs[i].size;
    if (sizes)
        *size = estimate_node(node, sizes);
    return sizes != NULL;
}

bool map_properties(Arena *arena, const Map *map, const Properties *inputs, Properties *properties) {
    const Node *node = map->node;
    *properties = (Properties){0};
    if (map->kind == MAP_SCAN) {
        const Estimate stored = estimate_node(map->scan, NULL);
        properties->size = node == map->scan ? stored : estimate_node(node, &stored);
    } else if (map->kind == MAP_STAGE) {
        properties->size = inputs->size;
    } else if (!estimate_over(arena, node, inputs, map->input_count, &properties->size)) {
        return false;
    }
    const bool keeps_places = map->kind == MAP_STAGE || map->kind == MAP_FILTER || map->kind == MAP_PROJECT ||
                              map->kind == MAP_LIMIT || map->kind == MAP_GENERATE;
    if (!keeps_places)
        return true;
    const Expr *const *exprs = map->kind == MAP_PROJECT ? node->exprs : NULL;
    properties->clustering = clustering_project(&inputs->clustering, &node->schema, exprs);
    return distribution_project(arena, &inputs->distribution, &node->schema, exprs, &properties->distribution);
}

static bool is_hashed_by_keys(const StageInput *input, const Distribution *has) {
    bool is_hashed = input->key_count > 0 && input->key_count == has->key_count;
    for (uint32_t key = 0; is_hashed && key < input->key_count; key++)
        is_hashed = distribution_has_key(has, key, input->keys[key], input->need == NEED_HASH);
    return is_hashed;
}

Route route_input(const StageInput *input, const Distribution *has) {
    switch (input->need) {
    case NEED_GROUPS: return distribution_groups(has, input->keys, input->key_count) ? ROUTE_NONE : ROUTE_HASH;
    case NEED_HASH:
    case NEED_PARTNERS: return is_hashed_by_keys(input, has) ? ROUTE_NONE : ROUTE_HASH;
    case NEED_RANGES: return ROUTE_RANGE;
    case NEED_GRID: return ROUTE_SHARES;
    case NEED_CELLS: return ROUTE_CELLS;
    case NEED_NOTHING: break;
    }
    return ROUTE_NONE;
}

static bool should_broadcast(const Context *ctx, const Stage *join, Side side, const Estimate *size,
                             const Properties *other, uint32_t ranks) {
    const double bytes = size->most_rows * size->row_bytes;
    const StageInput *input = &join->inputs[other_side(side)];
    // Rows are clustered only for a stage that can use it, which would have to shuffle them again.
    const bool spares_later_shuffle =
        clustering_project(&other->clustering, &join->node->schema, NULL).slicing &&
        clustering_find_key(&other->clustering, input->keys, input->key_count) == input->key_count;
    return !join_tracks_matches(join->node->join.kind, side) && ctx->settings.join != JOIN_METHOD_HASH &&
           broadcast_pays(ctx, spares_later_shuffle ? bytes / 2 : bytes, estimate_bytes(&other->size), ranks);
}

static void broadcast_first(Routing *routing) {
    routing->routes[routing->first] = ROUTE_BROADCAST;
    routing->routes[other_side(routing->first)] = ROUTE_NONE;
}

// The side that looks smaller goes first, and is broadcast if that pays. A side whose matches are tracked never is.
static void route_join(const Context *ctx, const Stage *join, const Properties *inputs, uint32_t ranks,
                       Routing *routing) {
    const JoinKind kind = join->node->join.kind;
    const bool must_broadcast = join->inputs->key_count == 0 || ctx->settings.join == JOIN_METHOD_BROADCAST;
    if (join->kind == STAGE_INVARIANT_JOIN) {
        // Hashing spreads the work even when the recursion starts from a single row.
        (void)join_invariant_side(join->node, &routing->first);
        if (must_broadcast)
            broadcast_first(routing);
        return;
    }
    Side first = estimate_bytes(&inputs[LEFT].size) < estimate_bytes(&inputs[RIGHT].size) ? LEFT : RIGHT;
    if (must_broadcast && join_tracks_matches(kind, first))
        first = other_side(first);
    routing->first = first;
    // Without keys all rows hash alike, so a full join that was not rewritten meets on one rank.
    if (must_broadcast ? !join_tracks_matches(kind, first)
                       : should_broadcast(ctx, join, first, &inputs[first].size, &inputs[other_side(first)], ranks))
        broadcast_first(routing);
}

// Cells need no keys, so only its size has a side broadcast. The rows that are searched for each left row go first.
static void route_near(const Context *ctx, const Stage *join, const Properties *inputs, uint32_t ranks,
                       Routing *routing) {
    const JoinKind kind = join->node->join.kind;
    const bool is_forced =
        ctx->settings.join == JOIN_METHOD_BROADCAST || (!join->inputs->key_count && !nearness_narrows(join->nearness));
    Side first = estimate_bytes(&inputs[LEFT].size) < estimate_bytes(&inputs[RIGHT].size) ? LEFT : RIGHT;
    if (is_forced && join_tracks_matches(kind, first))
        first = other_side(first);
    if (!join_makes_pairs(kind) || join->nearness->choosing != CHOOSE_ALL)
        first = RIGHT;
    routing->first = first;
    if (is_forced ? !join_tracks_matches(kind, first)
                  : should_broadcast(ctx, join, first, &inputs[first].size, &inputs[other_side(first)], ranks))
        broadcast_first(routing);
}

// Whether the keys of `side` say where every row of the join lies. Padded rows and those with a NULL key do not move.
static bool places_all_rows(const Stage *join, Side side) {
    const JoinKind kind = join->node->join.kind;
    const StageInput *input = &join->inputs[side];
    for (uint32_t key = 0; join_keeps_unmatched(kind, side) && key < input->key_count; key++)
        if (expr_nullable(input->keys[key], &input->map->node->schema))
            return false;
    return !join_keeps_unmatched(kind, other_side(side));
}

// For a join whose rows stay where those of `side` are. A key that equals a clustered column is one too.
static Clustering join_clustering(const Stage *join, Side side, const Properties *inputs) {
    const StageInput *own = &join->inputs[side];
    const JoinKind kind = join->node->join.kind;
    const Clustering *before = &inputs[side].clustering;
    Clustering clustering = {.slicing = before->slicing};
    if (!join_keeps_unmatched(kind, other_side(side)))
        clustering.columns = before->columns;
    const uint32_t key = clustering_find_key(before, own->keys, own->key_count);
    const StageInput *other = &join->inputs[other_side(side)];
    const Expr *equal = key < own->key_count ? ordered_column(other->keys[key]) : NULL;
    if (equal && places_all_rows(join, other_side(side)))
        column_ids_add(&clustering.columns, equal->column);
    return clustering_project(&clustering, &join->node->schema, NULL);
}

static bool join_distribution(Arena *arena, const Stage *join, const Properties *inputs, Routing *routing) {
    const Schema *columns = &join->node->schema;
    Distribution *gives = &routing->gives.distribution;
    if (routing->routes[routing->first] == ROUTE_BROADCAST) {
        routing->gives.clustering = join_clustering(join, other_side(routing->first), inputs);
        return distribution_project(arena, &inputs[other_side(routing->first)].distribution, columns, NULL, gives);
    }
    if (join->kind == STAGE_NEAR)
        return true;
    bool going = distribution_begin_hash(arena, gives, join->inputs->keys, join->inputs->key_count);
    for (Side side = LEFT; side <= RIGHT; side++) {
        const bool covers_nulls = places_all_rows(join, side);
        for (uint32_t key = 0; going && key < gives->key_count; key++)
            going = distribution_add(arena, gives, key, join->inputs[side].keys[key], columns, covers_nulls);
    }
    return going;
}

// For a stage whose first columns are the keys of its inputs.
static bool keyed_distribution(Arena *arena, const Stage *stage, const Properties *inputs, Routing *routing) {
    const StageInput *input = stage->inputs;
    const Schema *columns = &stage->node->schema;
    Distribution *gives = &routing->gives.distribution;
    if (input->need != NEED_HASH && input->key_count && routing->routes[0] == ROUTE_NONE) {
        // A set has columns of its own. The quantiles of a large group may come out on any rank.
        if (stage->kind == STAGE_SET)
            routing->gives.clustering =
                clustering_project(&inputs->clustering, &(Schema){columns->fields, input->key_count}, input->keys);
        else if (input->combining != COMBINE_RUNS)
            routing->gives.clustering = clustering_project(&inputs->clustering, columns, NULL);
        routing->gives.clustering.ascends = false;
        return distribution_project(arena, &inputs->distribution, columns, NULL, gives);
    }
    bool going = distribution_begin_hash(arena, gives, input->keys, input->key_count);
    for (uint32_t key = 0; going && key < input->key_count; key++) {
        const Expr *column = expr_column(arena, &columns->fields[key]);
        going = column && distribution_add(arena, gives, key, column, columns, true);
    }
    return going;
}

bool groups_are_clustered(const StageInput *input, const Clustering *has) {
    return input->need == NEED_GROUPS && clustering_find_key(has, input->keys, input->key_count) < input->key_count &&
           has->slicing->proof == ORDER_PROVEN;
}

bool route_stage(Arena *arena, const Stage *stage, const Properties *inputs, uint32_t ranks, Routing *routing) {
    const Node *node = stage->node;
    *routing = (Routing){.routes = ARENA_NEW(arena, Route, stage->input_count)};
    if (!routing->routes)
        return false;
    for (uint32_t i = 0; i < stage->input_count; i++)
        routing->routes[i] = groups_are_clustered(&stage->inputs[i], &inputs[i].clustering)
                                 ? ROUTE_NONE
                                 : route_input(&stage->inputs[i], &inputs[i].distribution);
    if (stage->inputs->combining == COMBINE_RUNS && !stage->inputs->key_count)
        routing->routes[0] = ROUTE_NONE;
    if (stage->kind == STAGE_STORE || stage->kind == STAGE_OUTPUT) {
        routing->gives = *inputs;
        return true;
    }
    Estimate *size = &routing->gives.size;
    if (!estimate_over(arena, node, inputs, stage->input_count, size))
        return false;
    switch (stage->kind) {
    case STAGE_JOIN:
    case STAGE_INVARIANT_JOIN:
        route_join(arena->ctx, stage, inputs, ranks, routing);
        // The invariant side says little about how many rows match, so the estimate follows the new rows.
        if (stage->kind == STAGE_INVARIANT_JOIN)
            size->rows = inputs[other_side(routing->first)].size.rows;
        return join_distribution(arena, stage, inputs, routing);
    case STAGE_NEAR:
        route_near(arena->ctx, stage, inputs, ranks, routing);
        return join_distribution(arena, stage, inputs, routing);
    case STAGE_SORT: size->rows = fmin(size->rows, (double)node->sort.wanted * ranks); return true;
    case STAGE_RECURSION: return node->keeps_duplicates || keyed_distribution(arena, stage, inputs, routing);
    case STAGE_SET:
    case STAGE_AGGREGATE:
    case STAGE_GROUP_LIMIT: return keyed_distribution(arena, stage, inputs, routing);
    default: return true;
    }
}

bool reroute_join(Arena *arena, const Stage *join, const Properties *inputs, Estimate counted, Routing *routing,
                  bool *changed) {
    const Side second = other_side(routing->first);
    *changed = routing->routes[second] != ROUTE_NONE &&
               should_broadcast(arena->ctx, join, routing->first, &counted, &inputs[second], arena->ctx->ranks);
    if (*changed)
        broadcast_first(routing);
    return !*changed || join_distribution(arena, join, inputs, routing);
}

void route_join_by_order(const Stage *join, const Properties *inputs, Side staying, Routing *routing) {
    routing->first = other_side(staying);
    routing->routes[staying] = ROUTE_NONE;
    routing->routes[routing->first] = ROUTE_ORDER;
    routing->gives.distribution = (Distribution){0};
    routing->gives.clustering = join_clustering(join, staying, inputs);
}
