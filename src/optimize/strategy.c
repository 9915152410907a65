#include "optimize/strategy.h"

#include "base/budget.h"
#include "plan/conjuncts.h"
#include "types/convert.h"

// A broadcast table of the first size stays in cache. One of the second is worth its cache misses only when it spares
// a much larger shuffle.
static const double CACHED_BROADCAST_BYTES = 4 << 20;
static const double LARGEST_BROADCAST_BYTES = 64 << 20;
static const double LARGE_SAVING = 8;

static bool is_of_side(Context *ctx, const Expr *expr, const Node *join, Side side) {
    return expr->kind != EXPR_CONSTANT && expr_reads_only(ctx, expr, &join->inputs[side]->schema);
}

// Adds a pair of keys if `condition` equates something of one side with something of the other.
static bool take_as_keys(Arena *arena, const Node *join, const Expr *condition, JoinStrategy *strategy) {
    if (condition->kind != EXPR_CALL || (condition->op != OP_EQUAL && condition->op != OP_NOT_DISTINCT))
        return false;
    const bool swapped = !is_of_side(arena->ctx, condition->operands[0], join, LEFT);
    const Expr *pair[2] = {condition->operands[swapped], condition->operands[!swapped]};
    Type type;
    if (!is_of_side(arena->ctx, pair[LEFT], join, LEFT) || !is_of_side(arena->ctx, pair[RIGHT], join, RIGHT) ||
        !type_meet(pair[LEFT]->type, pair[RIGHT]->type, &type) || type.kind == TYPE_NULL)
        return false;
    const bool nulls_match = condition->op == OP_NOT_DISTINCT;
    if (nulls_match && (type.length || !kind_holds(type.kind, pair[LEFT]->type.kind) ||
                        !kind_holds(type.kind, pair[RIGHT]->type.kind)))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Expr **keys = &strategy->keys[side][strategy->key_count];
        keys[0] = expr_convert(arena, pair[side], type, CONVERT_OR_NULL);
        if (nulls_match) {
            const Value filler = type.kind == TYPE_STRING ? (Value){.string = {"", 0}} : (Value){0};
            keys[1] = expr_unary(arena, OP_IS_NULL, pair[side]);
            keys[0] =
                expr_convert(arena, expr_binary(arena, OP_COALESCE, keys[0], expr_constant(arena, type.kind, filler)),
                             type, CONVERT_EXACT);
        }
    }
    strategy->key_count += nulls_match ? 2 : 1;
    return true;
}

bool join_split_condition(Arena *arena, const Node *join, JoinStrategy *strategy) {
    Conjuncts all = {0};
    Conjuncts rest = {0};
    if (!conjuncts_add(arena, &all, join->join.condition))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++)
        strategy->keys[side] = ARENA_NEW(arena, const Expr *, 2 * (size_t)all.count);
    for (uint32_t i = 0; !failed(arena->ctx) && i < all.count; i++)
        if (!take_as_keys(arena, join, all.parts[i], strategy))
            conjuncts_add(arena, &rest, all.parts[i]);
    strategy->residual = conjuncts_join(arena, &rest);
    return !failed(arena->ctx);
}

// The column that a key is, perhaps in another type.
static const Expr *key_column(const Expr *key) {
    const Expr *inner = key->kind == EXPR_CONVERT && key->mode == CONVERT_OR_NULL ? key->operands[0] : key;
    return inner->kind == EXPR_COLUMN ? inner : NULL;
}

static bool is_placed_key(const Placement *placement, uint32_t position, const Expr *key) {
    const Expr *column = key_column(key);
    return column && type_equal(key->type, placement->key_types[position]) &&
           placement_find(placement, position, column->column);
}

// Whether a side's rows already lie where its keys hash to. With `reorder`, the keys may change places to that end.
static bool is_placed(JoinStrategy *strategy, Side side, const Placement *placement, bool reorder) {
    if (placement->key_count != strategy->key_count)
        return false;
    for (uint32_t position = 0; position < strategy->key_count; position++) {
        const uint32_t end = reorder ? strategy->key_count : position + 1;
        uint32_t found = position;
        while (found < end && !is_placed_key(placement, position, strategy->keys[side][found]))
            found++;
        if (found == end)
            return false;
        for (Side each = LEFT; each <= RIGHT; each++) {
            const Expr *displaced = strategy->keys[each][position];
            strategy->keys[each][position] = strategy->keys[each][found];
            strategy->keys[each][found] = displaced;
        }
    }
    return true;
}

bool broadcast_pays(const Context *ctx, double bytes, double saved, uint32_t ranks) {
    return bytes <= (double)budget_work_bytes(ctx) &&
           ((bytes <= CACHED_BROADCAST_BYTES && bytes * ranks < saved) ||
            (bytes <= LARGEST_BROADCAST_BYTES && bytes * ranks * LARGE_SAVING < saved));
}

bool join_should_broadcast(const Context *ctx, const Node *join, const Flow *inputs, Side side, uint32_t ranks) {
    if (join_tracks_matches(join->join.kind, side) || ctx->settings.join == JOIN_METHOD_HASH)
        return false;
    return ctx->settings.join == JOIN_METHOD_BROADCAST ||
           broadcast_pays(ctx, inputs[side].most_rows * inputs[side].row_bytes, flow_bytes(&inputs[other_side(side)]),
                          ranks);
}

bool join_fixed_side(const Node *join, Side *fixed) {
    *fixed = join->inputs[LEFT]->varies ? RIGHT : LEFT;
    return join->varies && !join->inputs[*fixed]->varies && !join_tracks_matches(join->join.kind, *fixed);
}

bool join_strategy(Arena *arena, const Node *join, const Flow *inputs, uint32_t ranks, JoinStrategy *strategy) {
    const Settings *settings = &arena->ctx->settings;
    *strategy = (JoinStrategy){.smaller = flow_bytes(&inputs[LEFT]) < flow_bytes(&inputs[RIGHT]) ? LEFT : RIGHT};
    if (!join_split_condition(arena, join, strategy))
        return false;
    const bool must_broadcast = strategy->key_count == 0 || settings->join == JOIN_METHOD_BROADCAST;
    Side fixed = LEFT;
    if (join_fixed_side(join, &fixed)) {
        // Hashing spreads the work even when the recursion starts from a single row.
        strategy->smaller = fixed;
        strategy->routes[fixed] = must_broadcast ? ROUTE_BROADCAST : ROUTE_HASH;
        strategy->routes[other_side(fixed)] = must_broadcast ? ROUTE_NONE : ROUTE_HASH;
        return true;
    }
    if (must_broadcast && join_tracks_matches(join->join.kind, strategy->smaller))
        strategy->smaller = other_side(strategy->smaller);
    const Side small = strategy->smaller;
    const Side large = other_side(small);
    // Without keys all rows hash alike, so a full join that was not rewritten meets on one rank.
    if (join_should_broadcast(arena->ctx, join, inputs, small, ranks) ||
        (must_broadcast && !join_tracks_matches(join->join.kind, small))) {
        strategy->routes[small] = ROUTE_BROADCAST;
        strategy->routes[large] = ROUTE_NONE;
        return true;
    }
    const bool keyed = strategy->key_count > 0;
    const bool large_placed = keyed && is_placed(strategy, large, &inputs[large].placement, true);
    const bool small_placed = keyed && is_placed(strategy, small, &inputs[small].placement, !large_placed);
    strategy->routes[large] = large_placed ? ROUTE_NONE : ROUTE_HASH;
    strategy->routes[small] = small_placed ? ROUTE_NONE : ROUTE_HASH;
    return true;
}

// Rows with a NULL in any key are not sent; they stay wherever they were.
static bool places_all_rows(const Node *join, const JoinStrategy *strategy, Side side) {
    if (join_keeps_unmatched(join->join.kind, other_side(side)))
        return false;
    for (uint32_t key = 0; join_keeps_unmatched(join->join.kind, side) && key < strategy->key_count; key++)
        if (expr_nullable(strategy->keys[side][key], &join->inputs[side]->schema))
            return false;
    return true;
}

bool join_placement(Arena *arena, const Node *join, const Flow *inputs, const JoinStrategy *strategy,
                    Placement *placement) {
    if (strategy->routes[strategy->smaller] == ROUTE_BROADCAST) {
        *placement = inputs[other_side(strategy->smaller)].placement;
        return true;
    }
    Type *types = ARENA_NEW(arena, Type, strategy->key_count);
    *placement = (Placement){.key_count = strategy->key_count, .key_types = types};
    for (Side side = LEFT; types && side <= RIGHT; side++) {
        const bool all_rows = places_all_rows(join, strategy, side);
        for (uint32_t key = 0; key < strategy->key_count; key++) {
            const Expr *column = key_column(strategy->keys[side][key]);
            types[key] = strategy->keys[side][key]->type;
            if (column && !placement_add(arena, placement, (PlacedColumn){key, column->column, all_rows}))
                return false;
        }
    }
    return types != NULL;
}

Route set_route(const Node *set, const Flow *inputs, uint32_t input) {
    const Placement *placement = &inputs[input].placement;
    const Schema *columns = &set->inputs[input]->schema;
    if (set->input_count == 1)
        return placement_groups(placement, columns) ? ROUTE_NONE : ROUTE_HASH;
    if (placement->key_count != columns->count)
        return ROUTE_HASH;
    for (uint32_t i = 0; i < columns->count; i++) {
        const PlacedColumn *placed = placement_find(placement, i, columns->fields[i].id);
        if (!placed || !placed->covers_nulls || !type_equal(placement->key_types[i], columns->fields[i].type))
            return ROUTE_HASH;
    }
    return ROUTE_NONE;
}

bool set_placement(Arena *arena, const Node *set, const Flow *inputs, Placement *placement) {
    // Only plan_distinct() makes this operation, and it keeps the ids of its input.
    if (set->set == SET_UNION && set_route(set, inputs, 0) == ROUTE_NONE) {
        *placement = inputs->placement;
        return true;
    }
    if (set->input_count == 1 && set_route(set, inputs, 0) == ROUTE_NONE) {
        *placement = (Placement){0};
        return true;
    }
    return placement_by(arena, &(Schema){set->schema.fields, set->inputs[0]->schema.count}, placement);
}

bool set_drops_duplicates(const Node *set) {
    return set->set != SET_INTERSECT_ALL && set->set != SET_EXCEPT_ALL;
}

Route aggregate_route(const Node *aggregate, const Flow *input) {
    const Schema keys = {aggregate->schema.fields, aggregate->aggregate.key_count};
    return placement_groups(&input->placement, &keys) ? ROUTE_NONE : ROUTE_HASH;
}

bool aggregate_placement(Arena *arena, const Node *aggregate, const Flow *input, Placement *placement) {
    *placement = input->placement;
    return aggregate_route(aggregate, input) == ROUTE_NONE ||
           placement_by(arena, &(Schema){aggregate->schema.fields, aggregate->aggregate.key_count}, placement);
}
