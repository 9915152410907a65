// Conditions sink through the plan in their order, so that one which guards another still comes first.
//
// A shared part keeps every row that any of its readers wants. So each reader's conditions stay above it, and the part
// gets what follows from all of them. It is visited after its readers.
#include "optimize/rewrite.h"
#include "optimize/sharing.h"
#include "plan/conjuncts.h"

// Substituting an expression for a column copies it, so only shallow ones are.
enum { DEEPEST_SUBSTITUTE = 4, DEEPEST_RESULT = 32 };

// Past these, a condition on a shared part would cost more to find or to test than it is likely to save.
enum { MOST_READERS = 16, MOST_TERMS = 32 };

// The conditions that have reached the readers of one shared part.
typedef struct {
    Conjuncts readers[MOST_READERS];
    uint32_t count; // of all readers, also those past MOST_READERS
} Demand;

typedef struct {
    Planner *planner;
    Demand *demands; // by the number of the part
} Pusher;

static const Node *push(Pusher *pusher, const Node *node, const Conjuncts *conditions);

// What each column of a node is in terms of one of its inputs.
typedef struct {
    Schema columns;
    const Expr *const *exprs;
    uint32_t deepest;
} Substitution;

static bool is_substitutable(void *state, const Expr *column) {
    const Substitution *substitution = state;
    const uint32_t position = schema_position(&substitution->columns, column->column);
    return position < substitution->columns.count && substitution->exprs[position]->depth <= substitution->deepest;
}

// Sorts conditions into those that can be said of the input and those that stay above.
static bool translate(Arena *arena, const Conjuncts *conditions, Substitution *substitution, Conjuncts *below,
                      Conjuncts *above) {
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->parts[i];
        substitution->deepest = condition->depth < DEEPEST_RESULT ? DEEPEST_SUBSTITUTE : 1;
        const bool sinks = !(above->count && expr_can_fail(condition)) &&
                           expr_visit_columns(arena->ctx, condition, is_substitutable, substitution);
        if (!(sinks ? conjuncts_add(arena, below,
                                    expr_substitute(arena, condition, &substitution->columns, substitution->exprs))
                    : conjuncts_add(arena, above, condition)))
            return false;
    }
    return true;
}

// For projections, and for set operations, whose columns are those of each input by position.
static const Node *push_through(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, node->input_count);
    Conjuncts above = {0};
    for (uint32_t i = 0; inputs && i < node->input_count; i++) {
        const Schema *input = &node->inputs[i]->schema;
        Conjuncts below = {0};
        Substitution substitution = {node->schema, node->exprs, 0};
        if (node->kind != NODE_PROJECT && conditions->count)
            substitution = (Substitution){{node->schema.fields, input->count}, column_exprs(arena, input), 0};
        above = (Conjuncts){0};
        if (failed(arena->ctx) || !translate(arena, conditions, &substitution, &below, &above))
            return NULL;
        inputs[i] = push(pusher, node->inputs[i], &below);
    }
    return inputs ? node_filtered(planner, node_with_inputs(arena, node, inputs), &above) : NULL;
}

// Whether an expression is NULL whenever all columns of `side` are.
static bool is_null_with(const Expr *expr, const Schema *side, uint32_t depth_left) {
    if (expr->kind == EXPR_COLUMN)
        return schema_has(side, expr->column);
    const bool passes_null = expr->kind == EXPR_CONVERT || expr_is_strict_call(expr);
    const bool passes_first = expr_is_call(expr, OP_BETWEEN) || expr_is_call(expr, OP_IN);
    const uint32_t operands = passes_null ? expr->operand_count : passes_first;
    for (uint32_t i = 0; depth_left && i < operands; i++)
        if (is_null_with(expr->operands[i], side, depth_left - 1))
            return true;
    return false;
}

static bool rejects_nulls(const Conjuncts *conditions, const Schema *side) {
    for (uint32_t i = 0; i < conditions->count; i++)
        if (is_null_with(conditions->parts[i], side, DEEPEST_SUBSTITUTE))
            return true;
    return false;
}

// An outer join need not make the rows that a filter above it drops.
static JoinKind weakened_kind(const Node *join, const Conjuncts *above) {
    if (!join_makes_pairs(join->join.kind))
        return join->join.kind;
    const bool left =
        join_keeps_unmatched(join->join.kind, LEFT) && !rejects_nulls(above, &join->inputs[RIGHT]->schema);
    const bool right =
        join_keeps_unmatched(join->join.kind, RIGHT) && !rejects_nulls(above, &join->inputs[LEFT]->schema);
    return left && right ? JOIN_FULL : left ? JOIN_LEFT : right ? JOIN_RIGHT : JOIN_INNER;
}

// Where `equality` equates a column of one side with one of `to`, says of the second what `known` says of the first.
static bool carry_across(Arena *arena, const Expr *equality, const Conjuncts *known, const Schema *to,
                         Conjuncts *carried) {
    if (equality->kind != EXPR_CALL || equality->op != OP_EQUAL)
        return true;
    const bool swapped = equality->operands[0]->kind == EXPR_COLUMN && schema_has(to, equality->operands[0]->column);
    const Expr *from = equality->operands[swapped];
    const Expr *target = equality->operands[!swapped];
    if (from->kind != EXPR_COLUMN || target->kind != EXPR_COLUMN || !schema_has(to, target->column) ||
        !type_equal(from->type, target->type) || kind_is_float(from->type.kind))
        return true;
    const Schema column = {&(Field){.id = from->column}, 1};
    for (uint32_t i = 0; i < known->count; i++)
        if (!expr_can_fail(known->parts[i]) && expr_reads_only(arena->ctx, known->parts[i], &column) &&
            !conjuncts_add(arena, carried, expr_substitute(arena, known->parts[i], &column, &target)))
            return false;
    return true;
}

typedef struct {
    JoinKind kind;
    Conjuncts sides[2];
    Conjuncts on;
    Conjuncts above;
} JoinConditions;

static bool place_condition(Arena *arena, const Node *join, const Expr *condition, bool from_above,
                            JoinConditions *placed) {
    Conjuncts *stay = from_above && placed->kind != JOIN_INNER ? &placed->above : &placed->on;
    for (Side side = LEFT; side <= RIGHT; side++) {
        // WHERE cannot sink into a side that gets padded with NULLs, nor ON into one whose unmatched rows are kept.
        const bool allowed = from_above ? !join_keeps_unmatched(placed->kind, other_side(side))
                                        : !join_keeps_unmatched(placed->kind, side);
        if (allowed && expr_reads_only(arena->ctx, condition, &join->inputs[side]->schema))
            return conjuncts_add(arena, &placed->sides[side], condition);
    }
    return conjuncts_add(arena, stay, condition);
}

static const Node *push_into_join(Pusher *pusher, const Node *join, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    JoinConditions placed = {.kind = weakened_kind(join, conditions)};
    Conjuncts own = {0};
    bool going = conjuncts_add(arena, &own, join->join.condition);
    for (uint32_t i = 0; going && i < own.count; i++)
        going = place_condition(arena, join, own.parts[i], false, &placed);
    for (uint32_t i = 0; going && i < conditions->count; i++)
        going = place_condition(arena, join, conditions->parts[i], true, &placed);

    const Conjuncts known[2] = {placed.sides[LEFT], placed.sides[RIGHT]};
    const Node *inputs[2] = {NULL, NULL};
    for (Side side = LEFT; going && side <= RIGHT; side++) {
        for (uint32_t i = 0; going && !join_keeps_unmatched(placed.kind, side) && i < placed.on.count; i++)
            going = carry_across(arena, placed.on.parts[i], &known[other_side(side)], &join->inputs[side]->schema,
                                 &placed.sides[side]);
        inputs[side] = push(pusher, join->inputs[side], &placed.sides[side]);
    }
    const Node *joined =
        plan_join(planner, placed.kind, inputs[LEFT], inputs[RIGHT], conjuncts_join(arena, &placed.on));
    return node_filtered(planner, joined, &placed.above);
}

// A condition on the keys alone drops whole groups, and so may as well drop their rows. Other nodes have no keys.
static const Node *push_below_groups(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    const Schema keys = {node->schema.fields, node->kind == NODE_AGGREGATE     ? node->aggregate.key_count
                                              : node->kind == NODE_GROUP_LIMIT ? node->group_limit.group_count
                                                                               : 0};
    Conjuncts below = {0};
    Conjuncts above = {0};
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->parts[i];
        const bool sinks =
            keys.count && !(above.count && expr_can_fail(condition)) && expr_reads_only(arena->ctx, condition, &keys);
        if (!conjuncts_add(arena, sinks ? &below : &above, condition))
            return NULL;
    }
    const Node *const inputs[] = {push(pusher, node->inputs[0], &below),
                                  node->input_count > 1 ? push(pusher, node->inputs[1], &(Conjuncts){0}) : NULL};
    return node_filtered(planner, node_with_inputs(arena, node, inputs), &above);
}

static const Node *push(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    if (failed(planner->arena->ctx))
        return NULL;
    switch (node->kind) {
    case NODE_SHARED: {
        Demand *demand = &pusher->demands[node->shared->number];
        if (demand->count < MOST_READERS)
            demand->readers[demand->count] = *conditions;
        demand->count++;
        break;
    }
    case NODE_FILTER: {
        Conjuncts all = {0};
        if (!conjuncts_add(planner->arena, &all, node->predicate) ||
            !conjuncts_add_all(planner->arena, &all, conditions))
            return NULL;
        return push(pusher, node->inputs[0], &all);
    }
    case NODE_JOIN: return push_into_join(pusher, node, conditions);
    case NODE_PROJECT:
    case NODE_CONCAT:
    case NODE_SET: return push_through(pusher, node, conditions);
    case NODE_SORT: {
        const Node *input = push(pusher, node->inputs[0], conditions);
        return node_with_inputs(planner->arena, node, &input);
    }
    case NODE_RECURSION: {
        // A row that a condition drops may still lead to rows that it keeps.
        const Node *const inputs[] = {push(pusher, node->inputs[0], &(Conjuncts){0}),
                                      push(pusher, node->inputs[1], &(Conjuncts){0})};
        return node_filtered(planner, node_with_inputs(planner->arena, node, inputs), conditions);
    }
    case NODE_AGGREGATE:
    case NODE_EXPAND:
    case NODE_GROUP_LIMIT:
    case NODE_LIMIT: return push_below_groups(pusher, node, conditions);
    case NODE_USER_JOB:       // has only scans below it
    case NODE_DEPENDENT_JOIN: // removed before this pass
    case NODE_MULTIWAY:       // made only after this pass
    case NODE_NEW_ROWS:
    case NODE_SCAN:
    case NODE_RANGE: break;
    }
    return node_filtered(planner, node, conditions);
}

// What every reader asks of `columns` alone, in terms that cannot fail: an OR with a branch for each. NULL when one of
// them asks nothing.
static const Expr *asked_of(Arena *arena, const Demand *demand, const Schema *columns) {
    const Expr *branches[MOST_READERS];
    uint32_t count = 0;
    for (const Conjuncts *reader = demand->readers; reader < demand->readers + demand->count; reader++) {
        Conjuncts own = {0};
        for (uint32_t i = 0; i < min_u64(reader->count, MOST_TERMS); i++)
            if (!expr_can_fail(reader->parts[i]) && reader->parts[i]->depth < DEEPEST_RESULT &&
                expr_reads_only(arena->ctx, reader->parts[i], columns))
                conjuncts_add(arena, &own, reader->parts[i]);
        branches[count] = conjuncts_join(arena, &own);
        if (!branches[count])
            return NULL;
        count += count == 0 || !expr_equal(branches[count], branches[0]);
    }
    return count > 1 ? expr_call(arena, OP_OR, branches, count) : count ? branches[0] : NULL;
}

// A condition for each set of columns that the first reader tests, so that each can sink as far as its columns do.
static bool find_implied(Arena *arena, const Demand *demand, const Schema *columns, Conjuncts *implied) {
    const Conjuncts *first = demand->readers;
    for (uint32_t i = 0; demand->count <= MOST_READERS && i < min_u64(first->count, MOST_TERMS); i++) {
        Schema tested;
        if (!columns_read(arena, &first->parts[i], 1, columns, &tested))
            return false;
        const Expr *asked = asked_of(arena, demand, &tested);
        for (uint32_t j = 0; asked && j < implied->count; j++)
            asked = expr_equal(asked, implied->parts[j]) ? NULL : asked;
        if (!conjuncts_add(arena, implied, asked))
            return false;
    }
    return true;
}

const Node *push_filters(Planner *planner, const Node *root) {
    PartList list;
    if (!list_parts(planner->arena, root, &list))
        return NULL;
    Pusher pusher = {planner, ARENA_NEW(planner->arena, Demand, list.count)};
    root = pusher.demands ? push(&pusher, root, &(Conjuncts){0}) : NULL;
    for (uint32_t i = list.count; root && i > 0; i--) {
        SharedPart *part = list.parts[i - 1];
        Conjuncts implied = {0};
        if (!find_implied(planner->arena, &pusher.demands[i - 1], &part->root->schema, &implied))
            return NULL;
        part->root = push(&pusher, part->root, &implied);
        if (!part->root)
            return NULL;
    }
    return root;
}
