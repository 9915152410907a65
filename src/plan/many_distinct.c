// Many DISTINCT aggregates, in time that grows with their number and not with its square.
//
// The input runs once, and each row is copied for each call as (keys, the call's number, its argument). One distinct
// stage and one aggregation then give a row for each group and call. Those rows are turned into columns in levels: each
// level merges FAN_IN rows of a group into one that is FAN_IN times as wide, with max() picking the one value that is
// not NULL. So no level handles more than FAN_IN values for each call and group.
#include "plan/build.h"

enum { FAN_IN = 16 };

typedef struct {
    Planner *planner;
    uint32_t key_count;
    const AggregateCall *calls; // the DISTINCT ones
    uint32_t count;
    const Node *node;  // has the keys, the number of a block of calls, and then their results
    uint64_t block;    // calls in one row
    uint32_t *columns; // of each call's result, among those results
} Pivot;

static const Expr *column_at(const Pivot *pivot, const Node *node, uint32_t position) {
    return node ? expr_column(pivot->planner->arena, &node->schema.fields[position]) : NULL;
}

static const Expr *number(const Pivot *pivot, uint64_t value) {
    return expr_constant(pivot->planner->arena, TYPE_INT64, (Value){.integer = value});
}

// Calls of one function on one type share a slot. Fills `columns` with their slots, and lists the first call of each.
static uint32_t share_slots(const Pivot *pivot, AggregateCall *firsts) {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < pivot->count; i++) {
        const AggregateCall *call = &pivot->calls[i];
        uint32_t slot = 0;
        while (slot < slots && (firsts[slot].function != call->function || firsts[slot].options != call->options ||
                                !type_equal(firsts[slot].arguments[0]->type, call->arguments[0]->type)))
            slot++;
        if (slot == slots)
            firsts[slots++] = *call;
        pivot->columns[i] = slot;
    }
    return slots;
}

static const Node *aggregate_each_call(const Pivot *pivot, const Node *input, const Expr *const *keys) {
    Planner *planner = pivot->planner;
    Arena *arena = planner->arena;
    const size_t most = (size_t)pivot->key_count + 1 + pivot->count;
    AggregateCall *folds = ARENA_NEW(arena, AggregateCall, pivot->count);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, most);
    const char **names = ARENA_NEW(arena, const char *, most);
    if (!folds || !exprs || !names)
        return NULL;
    const uint32_t slots = share_slots(pivot, folds);
    for (uint32_t i = 0; i < pivot->count; i++)
        exprs[i] = pivot->calls[i].arguments[0];
    const Node *copies = node_expanded(planner, input, exprs, pivot->columns, pivot->count);
    const uint32_t width = pivot->key_count + 1 + slots;
    for (uint32_t i = 0; copies && i < width; i++) {
        exprs[i] =
            i < pivot->key_count ? keys[i] : column_at(pivot, copies, input->schema.count + i - pivot->key_count);
        names[i] = exprs[i] ? expr_text(arena, exprs[i]) : NULL;
    }
    const Node *distinct = plan_distinct(planner, plan_project(planner, copies, exprs, names, width));
    const Expr **columns = distinct ? column_exprs(arena, &distinct->schema) : NULL;
    for (uint32_t slot = 0; columns && slot < slots; slot++)
        folds[slot] =
            (AggregateCall){folds[slot].function, 1, &columns[pivot->key_count + 1 + slot], false, folds[slot].options};
    return columns ? plan_aggregate(planner, distinct, columns, pivot->key_count + 1, folds, slots) : NULL;
}

// The last level has no number among its keys, and its results are in the order of the calls.
static bool merge_level(Pivot *pivot) {
    Arena *arena = pivot->planner->arena;
    const uint32_t first = pivot->key_count + 1;
    const Expr **columns = column_exprs(arena, &pivot->node->schema);
    AggregateCall *picks = ARENA_NEW(arena, AggregateCall, pivot->count);
    uint32_t *places = ARENA_NEW(arena, uint32_t, (size_t)(pivot->node->schema.count - first) * FAN_IN); // from 1
    const Expr **picked = ARENA_NEW(arena, const Expr *, pivot->count);
    if (!columns || !picks || !places || !picked)
        return false;
    const Expr *digit = expr_binary(arena, OP_MODULO, columns[pivot->key_count], number(pivot, FAN_IN));
    uint32_t width = 0;
    for (uint32_t i = 0; i < pivot->count; i++) {
        const uint64_t own_digit = i / pivot->block % FAN_IN;
        uint32_t *place = &places[(size_t)pivot->columns[i] * FAN_IN + own_digit];
        if (!*place) {
            const Expr *is_own = expr_binary(arena, OP_EQUAL, digit, number(pivot, own_digit));
            picked[width] = expr_binary(arena, OP_CASE, is_own, columns[first + pivot->columns[i]]);
            picks[width] = call_of(AGGREGATE_MAX, &picked[width]);
            *place = ++width;
        }
        pivot->columns[i] = *place - 1;
    }
    pivot->block *= FAN_IN;
    columns[pivot->key_count] = expr_binary(arena, OP_INTEGER_DIVIDE, columns[pivot->key_count], number(pivot, FAN_IN));
    pivot->node =
        plan_aggregate(pivot->planner, pivot->node, columns, first - (pivot->block >= pivot->count), picks, width);
    return pivot->node != NULL;
}

const Node *aggregate_many_distinct(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                                    const AggregateCall *calls, uint32_t call_count) {
    Arena *arena = planner->arena;
    AggregateCall *distinct = ARENA_NEW(arena, AggregateCall, call_count);
    AggregateCall *plain = ARENA_NEW(arena, AggregateCall, call_count);
    Pivot pivot = {planner, key_count, distinct, 0, NULL, 1, ARENA_NEW(arena, uint32_t, call_count)};
    if (!distinct || !plain || !pivot.columns)
        return NULL;
    const Expr *typed_null = expr_null(arena, scalar_type(TYPE_INT32));
    uint32_t plain_count = 0;
    for (uint32_t i = 0; i < call_count; i++) {
        AggregateCall *call = needs_distinct_stage(&calls[i]) ? &distinct[pivot.count++] : &plain[plain_count++];
        *call = calls[i];
        if (call->argument_count == 1 && call->arguments[0]->type.kind == TYPE_NULL)
            call->arguments = &typed_null;
    }
    pivot.node = failed(arena->ctx) ? NULL : aggregate_each_call(&pivot, input, keys);
    while (pivot.node && pivot.block < pivot.count)
        if (!merge_level(&pivot))
            return NULL;
    const Node *parts[] = {pivot.node,
                           plain_count ? plan_aggregate(planner, input, keys, key_count, plain, plain_count) : NULL};
    for (uint32_t i = 0, next_distinct = key_count, next_plain = key_count + pivot.count; i < call_count; i++)
        pivot.columns[i] = needs_distinct_stage(&calls[i]) ? next_distinct++ : next_plain++;
    return aggregates_in_order(planner, aggregates_side_by_side(planner, parts, 1 + (plain_count > 0), key_count),
                               key_count, calls, pivot.columns, call_count);
}
