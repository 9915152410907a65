// How an ASOF or a NEAREST join chooses among the partners of a row.
#include "front/bind/bind_state.h"

static bool is_order(const Expr *term) {
    return expr_is_call(term, OP_LESS) || expr_is_call(term, OP_LESS_EQUAL) || expr_is_call(term, OP_GREATER) ||
           expr_is_call(term, OP_GREATER_EQUAL);
}

static Operator mirrored(Operator op) {
    if (op == OP_LESS || op == OP_GREATER)
        return op == OP_LESS ? OP_GREATER : OP_LESS;
    return op == OP_LESS_EQUAL ? OP_GREATER_EQUAL : OP_LESS_EQUAL;
}

// The term as (something of the left) op (something of the right); NULL, with no failure, if it is no such thing.
static const Expr *as_order(const Binding *binding, const Relation *sides, const Expr *term) {
    if (!is_order(term))
        return NULL;
    const SidesRead first = sides_read(binding, sides, term->operands[0]);
    const SidesRead second = sides_read(binding, sides, term->operands[1]);
    if (first.columns[LEFT] == first.columns[RIGHT] || second.columns[LEFT] == second.columns[RIGHT] ||
        first.columns[LEFT] == second.columns[LEFT])
        return NULL;
    return first.columns[LEFT] ? term
                               : expr_binary(binding->arena, mirrored(term->op), term->operands[1], term->operands[0]);
}

static bool is_bare(const Binding *binding, const Expr *operand) {
    return operand->kind == EXPR_COLUMN && !pending_of(binding, operand);
}

// The place among `terms` of the one that orders the candidates.
static bool find_order(const Place *place, const From *join, const Relation *sides, const Conjuncts *terms,
                       uint32_t *found) {
    const Binding *binding = place->binding;
    uint32_t orders = 0;
    uint32_t bare = 0;
    for (uint32_t i = 0; i < terms->count; i++) {
        const Expr *order = as_order(binding, sides, terms->parts[i]);
        if (!order)
            continue;
        const bool has_columns = is_bare(binding, order->operands[0]) && is_bare(binding, order->operands[1]);
        *found = has_columns || !orders ? i : *found;
        orders++;
        bare += has_columns;
    }
    if (orders == 0)
        return fail_in(place, join->offset,
                       "an ASOF join needs a term that compares its two sides by <, <=, > or >=, as in ON a.t >= b.t");
    return orders == 1 || bare == 1 ||
           fail_in(place, join->offset,
                   "this ASOF join compares its two sides by order in %u terms, and only one can choose the partner; "
                   "write the others as differences, as in ON a.t >= b.t AND a.t - b.t <= 10",
                   orders);
}

static bool bind_order(const Place *place, const From *join, const Relation *sides, const Expr **condition,
                       Nearest *nearest) {
    Arena *arena = place->binding->arena;
    Conjuncts terms = {0};
    Conjuncts others = {0};
    uint32_t found = 0;
    if (!conjuncts_add(arena, &terms, *condition) || !find_order(place, join, sides, &terms, &found))
        return false;
    for (uint32_t i = 0; i < terms.count; i++)
        (void)(i == found || conjuncts_add(arena, &others, terms.parts[i]));
    *condition = conjuncts_join(arena, &others);
    const Expr *order = as_order(place->binding, sides, terms.parts[found]);
    if (!order)
        return false;
    const Expr *right = order->operands[1];
    if (!type_is(right->type, CLASS_INTEGER | CLASS_FLOAT | CLASSES_TIME)) {
        const char *text = expr_qualified_text(arena, right);
        return text && fail_in(place, join->offset, "an ASOF join orders by numbers or times, but %s is %s; %s", text,
                               type_name(right->type).text,
                               join->join.using.count > 1 ? "in USING, the column that orders comes last"
                                                          : "CAST it to one of those");
    }
    if (right->type.kind == TYPE_INT128)
        right = expr_convert(arena, right, scalar_type(TYPE_INT64), CONVERT_EXACT);
    nearest->order = expr_binary(arena, order->op, order->operands[0], right);
    return !failed(arena->ctx);
}

static bool bind_distance(Block *block, const NearestSyntax *syntax, Nearest *nearest) {
    const Place *place = &block->place;
    Arena *arena = place->binding->arena;
    int64_t count = 1;
    if (syntax->count && (!bind_integer(place, syntax->count, "NEAREST", &count) || count < 1 || count > LIMIT_NEAREST))
        return fail_in(place, syntax->count->offset, "NEAREST takes a number of rows from 1 to %d", LIMIT_NEAREST);
    nearest->count = (uint64_t)count;
    const Clause clause = {.block = block, .name = "NEAREST", .subqueries = true};
    const Binder binder = clause_binder(&clause);
    const Expr *value = bind_expression(&binder, syntax->measure);
    if (value && !type_is(value->type, CLASS_INTEGER | CLASS_FLOAT | CLASS_INTERVAL)) {
        const char *text = expr_qualified_text(arena, value);
        return text && fail_in(place, syntax->measure->offset,
                               "NEAREST goes by a number or an interval, such as abs(a.t - b.t), but %s is %s", text,
                               type_name(value->type).text);
    }
    nearest->distance = nearest_distance(arena, value, syntax->is_similarity);
    return nearest->distance != NULL;
}

bool bind_nearest(Block *block, const From *join, const Relation *sides, const Expr **condition, Nearest *nearest) {
    *nearest = (Nearest){.count = 1};
    return relation_shown_fields(block->place.binding->arena, &sides[RIGHT], &nearest->ties) &&
           (join->join.is_asof ? bind_order(&block->place, join, sides, condition, nearest)
                               : bind_distance(block, join->join.nearest, nearest));
}
