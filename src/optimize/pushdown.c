// Conditions sink through the plan in their order, so that one which guards another still comes first.
//
// A shared part is visited after its readers, whose conditions stay above it; see optimize/demand.h. While the plan
// still has subqueries it is a graph, and nothing sinks into a node with several readers. A condition with an outer
// reference stays a filter, where optimize/unnest looks for it.
#include "expr/memo.h"
#include "optimize/demand.h"
#include "optimize/rewrite.h"
#include "optimize/sharing.h"
#include "plan/generate_node.h"
#include "plan/nearest_node.h"
#include "plan/subquery.h"
#include "plan/window_node.h"

// Substituting an expression for a column copies it, so only shallow ones are. A bound on a distance can spare a join
// nearly all its pairs, which is worth a deeper copy.
enum { DEEPEST_SUBSTITUTE = 4, DEEPEST_DISTANCE = 24, DEEPEST_RESULT = 32 };

enum { DEEPEST_NULL = 8 };

typedef struct {
    Planner *planner;
    Demand *demands; // by the number of the part
    bool *is_copied; // likewise: its readers each get a copy
    Memo readers;    // in a graph: of uint32_t, by node
    Memo pushed;     // in a graph: what each node with several readers has become
} Pusher;

static const Node *push(Pusher *pusher, const Node *node, const Conjuncts *conditions);

static bool is_not_float(void *state, const Expr *column) {
    (void)state;
    return !kind_is_float(type_unnested(column->type).kind);
}

static bool is_comparison(const Expr *expr) {
    static const Operator comparisons[] = {OP_IS_NULL, OP_EQUAL,         OP_NOT_EQUAL,    OP_LESS,    OP_LESS_EQUAL,
                                           OP_GREATER, OP_GREATER_EQUAL, OP_NOT_DISTINCT, OP_BETWEEN, OP_IN};
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (expr_is_call(expr, comparisons[i]))
            return true;
    return false;
}

// Whether it is sure to be the same for 0.0 and -0.0, which are one key. A comparison is, and 1 / x > 0 is not.
static bool treats_zeros_alike(Context *ctx, const Expr *expr, uint32_t depth_left) {
    if (expr->kind != EXPR_CALL || !depth_left)
        return expr_visit_columns(ctx, expr, is_not_float, NULL);
    const bool compares = is_comparison(expr);
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        if (operand->kind == EXPR_CONVERT && kind_is_float(operand->type.kind))
            operand = operand->operands[0];
        if (!(compares && operand->kind == EXPR_COLUMN) && !treats_zeros_alike(ctx, operand, depth_left - 1))
            return false;
    }
    return true;
}

// Whether a condition on columns that a node passes on drops the same rows below it.
static bool passes_keys(Context *ctx, const Node *node, const Expr *condition) {
    const bool has_keys = node->kind == NODE_SET || node->kind == NODE_AGGREGATE || node->kind == NODE_GROUP_LIMIT ||
                          node->kind == NODE_WINDOW;
    return !has_keys || treats_zeros_alike(ctx, condition, DEEPEST_SUBSTITUTE);
}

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

static bool compares_order(const Expr *condition) {
    return condition->kind == EXPR_CALL && condition->op >= OP_LESS && condition->op <= OP_GREATER_EQUAL;
}

static bool is_pairing_join(const Node *node) {
    return is_plain_join(node) && join_makes_pairs(node->join.kind);
}

// Whether a condition on `node` would come to lie on a join.
static bool lies_on_join(const Node *node) {
    while (node->kind == NODE_PROJECT || node->kind == NODE_FILTER)
        node = node->inputs[0];
    return is_pairing_join(node);
}

// Sorts conditions into those that can be said of the input and those that stay above.
static bool translate(Arena *arena, const Node *node, const Conjuncts *conditions, Substitution *substitution,
                      Conjuncts *below, Conjuncts *above) {
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->parts[i];
        const bool bounds_pairs = compares_order(condition) && lies_on_join(node);
        substitution->deepest = condition->depth >= DEEPEST_RESULT ? 1
                                : bounds_pairs                     ? DEEPEST_DISTANCE
                                                                   : DEEPEST_SUBSTITUTE;
        const bool sinks = !(above->count && expr_can_fail(condition)) && passes_keys(arena->ctx, node, condition) &&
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
        if (failed(arena->ctx) || !translate(arena, node, conditions, &substitution, &below, &above))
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
        if (is_null_with(conditions->parts[i], side, DEEPEST_NULL))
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
        !type_equal(from->type, target->type) || kind_is_float(type_unnested(from->type).kind))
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
    // A partner that is chosen and then dropped is not replaced by the next best.
    const bool chooses = join->join.nearest != NULL;
    const bool stays_above = placed->kind != JOIN_INNER || chooses || expr_columns_read(arena->ctx, condition).outer;
    Conjuncts *stay = from_above && stays_above ? &placed->above : &placed->on;
    for (Side side = LEFT; side <= RIGHT; side++) {
        // WHERE cannot sink into a side that gets padded with NULLs, nor ON into one whose unmatched rows are kept.
        const bool allowed = from_above
                                 ? !join_keeps_unmatched(placed->kind, other_side(side)) && !(chooses && side == RIGHT)
                                 : !join_keeps_unmatched(placed->kind, side);
        if (allowed && expr_reads_only(arena->ctx, condition, &join->inputs[side]->schema))
            return conjuncts_add(arena, &placed->sides[side], condition);
    }
    return conjuncts_add(arena, stay, condition);
}

// The product of `rows` and one `row`, made just above the inner join that `rows` come from. NULL if there is none.
static const Node *product_at_join(Planner *planner, const Node *rows, const Node *row) {
    Arena *arena = planner->arena;
    const bool is_join = is_pairing_join(rows);
    if (is_join && rows->join.kind == JOIN_INNER)
        return plan_join(planner, JOIN_INNER, rows, row, NULL);
    const bool passes =
        rows->kind == NODE_PROJECT || rows->kind == NODE_FILTER || (is_join && rows->join.kind == JOIN_LEFT);
    const Node *input = passes ? product_at_join(planner, rows->inputs[0], row) : NULL;
    if (!input)
        return NULL;
    if (rows->kind != NODE_PROJECT)
        return is_join ? plan_join(planner, JOIN_LEFT, input, rows->inputs[RIGHT], rows->join.condition)
                       : plan_filter(planner, input, rows->predicate);
    const Node *product = plan_join(planner, JOIN_INNER, rows, row, NULL);
    const Expr **exprs = product ? column_exprs(arena, &product->schema) : NULL;
    for (uint32_t i = 0; exprs && i < rows->schema.count; i++)
        exprs[i] = rows->exprs[i];
    return exprs ? node_computing(arena, input, &product->schema, exprs) : NULL;
}

// A bound that reads a scalar subquery, as in d < (SELECT ...), can sink only as far as that row has. Returns the
// product with the row further down, or NULL. Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *with_row_lowered(Planner *planner, const Node *join,
                                                              const Conjuncts *conditions) {
    const Node *rows = join->inputs[LEFT];
    const Node *row = join->inputs[RIGHT];
    if (!is_pairing_join(join) || join->join.kind != JOIN_INNER || join->join.condition || !gives_one_row(row) ||
        (rows->kind == NODE_JOIN && rows->join.kind == JOIN_INNER))
        return NULL;
    bool is_bound = false;
    for (uint32_t i = 0; i < conditions->count; i++)
        is_bound |= compares_order(conditions->parts[i]) &&
                    expr_reads_any(planner->arena->ctx, conditions->parts[i], &row->schema);
    const Node *lowered = is_bound ? product_at_join(planner, rows, row) : NULL;
    return lowered ? node_with_columns(planner->arena, lowered, &join->schema) : NULL;
}

static const Node *push_into_join(Pusher *pusher, const Node *join, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    const bool is_tree = pusher->demands != NULL;
    const Node *lowered = is_tree ? with_row_lowered(planner, join, conditions) : NULL;
    if (lowered)
        return push(pusher, lowered, conditions);
    JoinConditions placed = {.kind = weakened_kind(join, conditions)};
    Conjuncts own = {0};
    bool going = conjuncts_add(arena, &own, join->join.condition);
    for (uint32_t i = 0; going && i < own.count; i++)
        going = place_condition(arena, join, own.parts[i], false, &placed);
    for (uint32_t i = 0; going && i < conditions->count; i++) {
        // As in min(x) OVER () > 0 AND ln(x) < 3, where the guard goes to the other side.
        const bool is_guarded = join->join.is_window && i > 0 && expr_can_fail(conditions->parts[i]);
        going = is_guarded ? conjuncts_add(arena, &placed.above, conditions->parts[i])
                           : place_condition(arena, join, conditions->parts[i], true, &placed);
    }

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
    joined = as_nearest_join(arena, joined, join->join.nearest);
    return node_filtered(planner, join->join.is_window ? as_window_join(arena, joined) : joined, &placed.above);
}

// For a node whose rows a condition on `columns` alone drops just as it drops those of its first input: whole groups by
// their keys, or the outer rows of a subquery. With no such columns, nothing sinks.
static const Node *push_into_first_input(Pusher *pusher, const Node *node, const Schema *columns,
                                         const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    Conjuncts below = {0};
    Conjuncts above = {0};
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->parts[i];
        const bool sinks = columns->count && !(above.count && expr_can_fail(condition)) &&
                           expr_reads_only(arena->ctx, condition, columns) && passes_keys(arena->ctx, node, condition);
        if (!conjuncts_add(arena, sinks ? &below : &above, condition))
            return NULL;
    }
    const Node *const inputs[] = {push(pusher, node->inputs[0], &below),
                                  node->input_count > 1 ? push(pusher, node->inputs[1], &(Conjuncts){0}) : NULL};
    return node_filtered(planner, node_with_inputs(arena, node, inputs), &above);
}

// A condition on the keys by which all calls partition drops whole partitions.
static const Node *push_into_window(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    uint32_t shared = node->window.key_count;
    for (uint32_t i = 0; i < node->window.call_count; i++)
        shared = (uint32_t)min_u64(shared, node->window.calls[i].partition_count);
    Field *fields = ARENA_NEW(pusher->planner->arena, Field, shared);
    for (uint32_t i = 0; fields && i < shared; i++)
        fields[i] = node->inputs[0]->schema.fields[node->window.keys[i].column];
    return push_into_first_input(pusher, node, &(Schema){fields, fields ? shared : 0}, conditions);
}

// The sort keeps the columns that the conditions read, so that its ties fall as they would have.
static const Node *push_through_sort(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    Arena *arena = pusher->planner->arena;
    const Node *input = push(pusher, node->inputs[0], conditions);
    Node *sort = node_with_inputs(arena, node, &input);
    Conjuncts sunk = {0};
    if (!sort || !conjuncts_add(arena, &sunk, node->sort.sunk) || !conjuncts_add_all(arena, &sunk, conditions))
        return NULL;
    sort->sort.sunk = conjuncts_join(arena, &sunk);
    return sort;
}

static const Node *push_by_kind(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    Planner *planner = pusher->planner;
    switch (node->kind) {
    case NODE_SHARED:
        if (pusher->is_copied[node->shared->number])
            return push(pusher, node->shared->root, conditions);
        demand_add(&pusher->demands[node->shared->number], conditions);
        break;
    case NODE_DEPENDENT_JOIN: return push_into_first_input(pusher, node, &node->inputs[LEFT]->schema, conditions);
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
    case NODE_SORT: return push_through_sort(pusher, node, conditions);
    case NODE_AGGREGATE:
    case NODE_GROUP_LIMIT: {
        const uint32_t keys = node->kind == NODE_AGGREGATE ? node->aggregate.key_count : node->group_limit.group_count;
        return push_into_first_input(pusher, node, &(Schema){node->schema.fields, keys}, conditions);
    }
    case NODE_WINDOW: return push_into_window(pusher, node, conditions);
    case NODE_GENERATE:
        return push_into_first_input(pusher, node, &(Schema){node->schema.fields, generate_passed_count(node)},
                                     conditions);
    case NODE_EXPAND: // its slots follow its tag
        return push_into_first_input(
            pusher, node, &(Schema){node->schema.fields, schema_position(&node->schema, node->expand.tag)}, conditions);
    case NODE_RECURSION: // a row that a condition drops may still lead to rows that it keeps
    case NODE_LIMIT: return push_into_first_input(pusher, node, &(Schema){0}, conditions);
    case NODE_USER_JOB: // has only scans below it
    case NODE_MULTIWAY: // made only after this pass
    case NODE_NEW_ROWS:
    case NODE_SCAN:
    case NODE_RANGE: break;
    }
    return node_filtered(planner, node, conditions);
}

static const Node *push(Pusher *pusher, const Node *node, const Conjuncts *conditions) {
    if (failed(pusher->planner->arena->ctx))
        return NULL;
    const uint32_t *readers = memo_find(&pusher->readers, (uintptr_t)node);
    if (!readers || *readers == 1)
        return push_by_kind(pusher, node, conditions);
    const Node *pushed = memo_find(&pusher->pushed, (uintptr_t)node);
    if (!pushed) {
        pushed = push_by_kind(pusher, node, &(Conjuncts){0});
        if (!pushed || !memo_add(&pusher->pushed, (uintptr_t)node, pushed))
            return NULL;
    }
    return node_filtered(pusher->planner, pushed, conditions);
}

const Node *push_filters_to_subqueries(Planner *planner, const Node *root) {
    Context *ctx = planner->arena->ctx;
    Pusher pusher = {planner, .readers.ctx = ctx, .pushed.ctx = ctx};
    root = count_readers(planner->arena, root, &pusher.readers) ? push(&pusher, root, &(Conjuncts){0}) : NULL;
    memo_free(&pusher.readers);
    memo_free(&pusher.pushed);
    return root;
}

// Sets `copies` if it has found parts whose readers should get copies, as they will in another call.
static const Node *push_in_all_trees(Pusher *pusher, const Node *root, const PartList *list, bool *copies) {
    Arena *arena = pusher->planner->arena;
    pusher->demands = ARENA_NEW(arena, Demand, list->count);
    root = pusher->demands ? push(pusher, root, &(Conjuncts){0}) : NULL;
    for (uint32_t i = list->count; root && i-- > 0;) {
        SharedPart *part = list->parts[i];
        Conjuncts implied = {0};
        if (pusher->is_copied[i])
            continue;
        if (!demand_implies(arena, &pusher->demands[i], &part->root->schema, &implied))
            return NULL;
        if (copies && !implied.count && demand_wants_copies(&pusher->demands[i], part->root))
            *copies = pusher->is_copied[i] = true;
        else
            part->root = push(pusher, part->root, &implied);
        if (!part->root)
            return NULL;
    }
    return root;
}

const Node *push_filters(Planner *planner, const Node *root) {
    PartList list;
    if (!list_parts(planner->arena, root, &list))
        return NULL;
    Pusher pusher = {planner, .is_copied = ARENA_NEW(planner->arena, bool, list.count)};
    bool copies = false;
    root = pusher.is_copied ? push_in_all_trees(&pusher, root, &list, &copies) : NULL;
    return root && copies ? push_in_all_trees(&pusher, root, &list, NULL) : root;
}
