// Joins in a FROM clause: their conditions, and the columns that they show.
#include "front/bind/bind_state.h"
#include "front/scope/join_columns.h"

typedef struct {
    const Place *place;
    Arena *arena;
    const From *from;
    Relation sides[2];
    OuterBindings lateral;   // what the right side reads of the left
    bool *is_key[2];         // by side and column
    const Expr **equalities; // but the last key of an ASOF join is its order
    uint32_t key_count;
    Scope scope; // of both sides, with the keys first
} JoinBinder;

static bool add_key(JoinBinder *join, KeyColumns key, size_t offset) {
    const ScopeColumn *left = &join->sides[LEFT].scope.columns[key.columns[LEFT]];
    const ScopeColumn *right = &join->sides[RIGHT].scope.columns[key.columns[RIGHT]];
    for (Side side = LEFT; side <= RIGHT; side++) {
        if (join->is_key[side][key.columns[side]])
            return fail_in(join->place, offset, "the key '%.200s' is named twice", left->name);
        join->is_key[side][key.columns[side]] = true;
    }
    const bool orders = join->from->join.is_asof && join->key_count + 1 == join->from->join.using.count;
    const Expr *equal = join->equalities[join->key_count++] =
        expr_binary(join->arena, orders ? OP_GREATER_EQUAL : OP_EQUAL, left->expr, right->expr);
    const Expr *merged = equal ? merged_key(join->arena, join->from->join.kind, left->expr, right->expr) : NULL;
    return scope_add(join->arena, &join->scope, &(ScopeColumn){.name = left->name, .expr = merged}) ||
           place_error(join->arena->ctx, join->place->source, offset);
}

static bool add_named_key(JoinBinder *join, const Name *name) {
    KeyColumns key;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Scope *scope = &join->sides[side].scope;
        const ScopeColumn *column = scope_resolve(join->arena, scope, NULL, name->text);
        if (!column)
            return place_error(join->arena->ctx, join->place->source, name->offset);
        key.columns[side] = (uint32_t)(column - scope->columns);
    }
    return add_key(join, key, name->offset);
}

static bool add_natural_keys(JoinBinder *join) {
    const Scope *left = &join->sides[LEFT].scope;
    const Scope *right = &join->sides[RIGHT].scope;
    NaturalKeys keys;
    if (!natural_keys(join->arena, left, right, &keys))
        return false;
    for (uint32_t i = 0; i < keys.count; i++)
        if (!add_key(join, keys.pairs[i], join->from->offset))
            return false;
    return keys.count > 0 ||
           fail_in(join->place, join->from->offset,
                   "%s and %s have no column name in common for a NATURAL join; use ON, or CROSS JOIN", left->owner,
                   right->owner);
}

static bool gather_columns(JoinBinder *join) {
    const NameList *using = &join->from->join.using;
    for (unsigned side = LEFT; side <= RIGHT; side++)
        join->is_key[side] = ARENA_NEW(join->arena, bool, join->sides[side].scope.count);
    join->equalities = ARENA_NEW(join->arena, const Expr *, join->sides[RIGHT].scope.count);
    if (!join->is_key[LEFT] || !join->is_key[RIGHT] || !join->equalities)
        return false;
    if (join->from->join.natural && !add_natural_keys(join))
        return false;
    for (uint32_t i = 0; i < using->count; i++)
        if (!add_named_key(join, &using->names[i]))
            return false;
    for (unsigned side = LEFT; side <= RIGHT; side++) {
        for (uint32_t i = 0; i < join->sides[side].scope.count; i++) {
            ScopeColumn column = join->sides[side].scope.columns[i];
            column.merged |= join->is_key[side][i];
            if (!scope_add(join->arena, &join->scope, &column))
                return false;
        }
    }
    return true;
}

static const Node *join_sides(const JoinBinder *join, const Node *left, const Node *right, const Expr *condition) {
    Planner *planner = join->place->binding->planner;
    const JoinKind kind = join->from->join.kind;
    if (join->lateral.references.count == 0)
        return plan_join(planner, kind, left, right, condition);
    return plan_dependent_join(planner, left, right,
                               &(Subquery){SUBQUERY_JOIN, join->lateral, kind, .condition = condition});
}

typedef struct {
    const Binding *binding;
    const Relation *sides;
    SidesRead read;
    bool needs[2]; // a subquery is joined to the side that it reads, or else to the left
} SideReader;

static bool note_sides(void *state, const Expr *column) {
    SideReader *reader = state;
    Context *ctx = reader->binding->arena->ctx;
    const Pending *pending = pending_of(reader->binding, column);
    if (!pending) {
        for (Side side = LEFT; side <= RIGHT; side++) {
            reader->read.columns[side] |= schema_has(&reader->sides[side].node->schema, column->column);
            reader->needs[side] |= reader->read.columns[side];
        }
        return true;
    }
    const Subquery *subquery = &pending->subquery;
    SideReader inner = {.binding = reader->binding, .sides = reader->sides};
    bool going = !subquery->operand || expr_visit_columns(ctx, subquery->operand, note_sides, &inner);
    for (uint32_t i = 0; going && i < subquery->outer.references.count; i++)
        going = expr_visit_columns(ctx, subquery->outer.arguments[i], note_sides, &inner);
    for (Side side = LEFT; side <= RIGHT; side++)
        reader->read.columns[side] |= inner.read.columns[side];
    reader->read.straddles |= inner.read.straddles || (inner.needs[LEFT] && inner.needs[RIGHT]);
    reader->needs[inner.needs[RIGHT] ? RIGHT : LEFT] = true;
    return going;
}

SidesRead sides_read(const Binding *binding, const Relation *sides, const Expr *expr) {
    SideReader reader = {.binding = binding, .sides = sides};
    (void)(expr && expr_visit_columns(binding->arena->ctx, expr, note_sides, &reader));
    return reader.read;
}

// a LEFT JOIN b ON c is a LEFT JOIN LATERAL (SELECT * FROM b WHERE c), in which a subquery of c has both sides.
static const Node *join_laterally(const JoinBinder *join, const Block *block, JoinKind kind, Side kept,
                                  const Expr *condition) {
    Subquery subquery = {SUBQUERY_JOIN, join->lateral, .join = kind};
    Rowset rowset = rowset_over(block, join->sides[other_side(kept)].node);
    rowset.outer = join->sides[kept].node;
    rowset.bindings = &subquery.outer;
    const bool filtered = rowset_filter(&rowset, condition);
    memo_free(&rowset.computed);
    return filtered ? plan_dependent_join(join->place->binding->planner, rowset.outer, rowset.node, &subquery) : NULL;
}

static const Node *join_straddled(const JoinBinder *join, const Block *block, const Expr *condition) {
    Planner *planner = join->place->binding->planner;
    const JoinKind kind = join->from->join.kind;
    if (kind != JOIN_FULL)
        return join_laterally(join, block, kind == JOIN_RIGHT ? JOIN_LEFT : kind, kind == JOIN_RIGHT ? RIGHT : LEFT,
                              condition);
    const Node *whole = plan_join(planner, kind, join->sides[LEFT].node, join->sides[RIGHT].node, NULL);
    const Node *halves[] = {join_laterally(join, block, JOIN_LEFT, LEFT, condition),
                            join_laterally(join, block, JOIN_ANTI, RIGHT, condition)};
    return whole ? node_concatenated(planner, &whole->schema, halves, COUNT_OF(halves)) : NULL;
}

// Not inlined, since the walk that calls it is as deep as the joins nest.
__attribute__((noinline)) static const Node *join_on(const JoinBinder *join) {
    Block block = {.place = *join->place, .from.scope = join->scope};
    const Clause clause = {.block = &block, .name = "ON", .subqueries = true};
    const Binder binder = clause_binder(&clause);
    const Expr *condition = bind_condition(&binder, join->from->join.on);
    const bool straddles = sides_read(join->place->binding, join->sides, condition).straddles;
    if (!condition || failed(join->arena->ctx))
        return NULL;
    const bool is_inner = join->from->join.kind == JOIN_INNER;
    if (straddles && !is_inner)
        return join_straddled(join, &block, condition);
    Rowset rowset = rowset_over(&block, join->sides[LEFT].node);
    const Node *node = NULL;
    if (is_inner && expr_reads(join->place->binding, condition).subqueries) {
        rowset.node = join_sides(join, rowset.node, join->sides[RIGHT].node, NULL);
        node = rowset.node && rowset_filter(&rowset, condition) ? rowset.node : NULL;
    } else {
        rowset.right = join->sides[RIGHT].node;
        condition = rowset_express(&rowset, condition);
        node = condition ? join_sides(join, rowset.node, rowset.right, condition) : NULL;
    }
    memo_free(&rowset.computed);
    return node;
}

// Joins the subqueries of `value` to one side.
static const Expr *express_over(const Block *block, const Node **side, const Expr *value) {
    Rowset rowset = rowset_over(block, *side);
    value = rowset_express(&rowset, value);
    *side = rowset.node;
    memo_free(&rowset.computed);
    return value;
}

// Where the candidates depend on the left row, the choice is made in a lateral subquery, for a row with no columns.
static const Node *choose_partners(const JoinBinder *join, const Block *block, const Expr *condition, Nearest nearest,
                                   bool is_lateral) {
    Planner *planner = join->place->binding->planner;
    const JoinKind kind = join->from->join.kind;
    Subquery subquery = {SUBQUERY_JOIN, join->lateral, .join = kind};
    const Node *left = join->sides[LEFT].node;
    const Node *right = join->sides[RIGHT].node;
    if (nearest.order) {
        const Expr *own = express_over(block, &left, nearest.order->operands[0]);
        const Expr *other = express_over(block, &right, nearest.order->operands[1]);
        nearest.order = expr_binary(join->arena, nearest.order->op,
                                    is_lateral ? outer_reference(planner, &subquery.outer, own) : own, other);
    }
    Rowset rowset = rowset_over(block, is_lateral ? right : left);
    *(is_lateral ? &rowset.outer : &rowset.right) = is_lateral ? left : right;
    rowset.bindings = &subquery.outer;
    condition = condition ? rowset_express(&rowset, condition) : NULL;
    nearest.distance = nearest.distance ? rowset_express(&rowset, nearest.distance) : NULL;
    memo_free(&rowset.computed);
    if (!is_lateral)
        return plan_nearest_join(planner, kind, rowset.node, rowset.right, condition, &nearest);
    const Node *chosen =
        plan_nearest_join(planner, JOIN_INNER, plan_range(planner, 0, 1, 1), rowset.node, condition, &nearest);
    return plan_dependent_join(planner, left, chosen, &subquery);
}

// For ASOF and NEAREST. Not inlined, since the walk that calls it is as deep as the joins nest.
__attribute__((noinline)) static const Node *join_nearest(const JoinBinder *join, const Expr *keys) {
    const Binding *binding = join->place->binding;
    const From *from = join->from;
    Block block = {.place = *join->place, .from.scope = join->scope};
    const Clause clause = {.block = &block, .name = "ON", .subqueries = true};
    const Binder binder = clause_binder(&clause);
    const Expr *condition = from->join.on ? bind_condition(&binder, from->join.on) : keys;
    Nearest nearest;
    if (failed(join->arena->ctx) || !bind_nearest(&block, from, join->sides, &condition, &nearest))
        return NULL;
    const bool straddles = sides_read(binding, join->sides, condition).straddles ||
                           sides_read(binding, join->sides, nearest.distance).straddles;
    if (straddles && join_keeps_unmatched(from->join.kind, RIGHT)) {
        (void)fail_in(join->place, from->offset,
                      "a subquery that reads both sides is not supported in a RIGHT or FULL join with ASOF or NEAREST");
        return NULL;
    }
    return choose_partners(join, &block, condition, nearest, straddles || join->lateral.references.count);
}

// As in DuckDB, the right side can read the left one with or without the word LATERAL.
static bool bind_right_side(JoinBinder *join) {
    Block *left = arena_copy(join->arena, &(Block){.place = *join->place, .from = join->sides[LEFT]}, sizeof *left);
    if (!left)
        return false;
    const Clause clause = {.block = left, .name = "FROM"};
    const Binder binder = clause_binder(&clause);
    const OuterScope outer = {&binder, &join->lateral, join->place->outer};
    Place beside = *join->place;
    beside.outer = &outer;
    const From *right = join->from->join.right;
    return bind_from(&beside, right, &join->sides[RIGHT]) &&
           (join->lateral.references.count == 0 || !join_keeps_unmatched(join->from->join.kind, RIGHT) ||
            fail_in(
                join->place, right->offset,
                "the right side of a RIGHT or FULL join cannot read '%.200s' of the left; swap them, and use LEFT JOIN",
                join->lateral.references.fields->name));
}

bool bind_join(const Place *place, const From *from, Relation *joined) {
    JoinBinder join = {.place = place, .arena = place->binding->arena, .from = from, .scope.owner = "the join"};
    if (!bind_from(place, from->join.left, &join.sides[LEFT]) || !bind_right_side(&join) || !gather_columns(&join))
        return false;
    joined->scope = join_makes_pairs(from->join.kind) ? join.scope : join.sides[LEFT].scope;
    const Expr *keys = join.key_count ? all_terms(join.arena, join.equalities, join.key_count) : NULL;
    if (from->join.is_asof || from->join.nearest)
        joined->node = join_nearest(&join, keys);
    else
        joined->node =
            from->join.on ? join_on(&join) : join_sides(&join, join.sides[LEFT].node, join.sides[RIGHT].node, keys);
    return joined->node != NULL;
}
