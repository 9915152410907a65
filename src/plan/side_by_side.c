// Puts the results of several aggregations of the same groups into one row: each part is padded with NULLs to the
// columns of all, and an aggregation of their union picks each column's one value. The parts are merged a few at a
// time, so the padding does not grow with the square of their number.
#include "plan/build.h"

enum { FAN_IN = 8 };

static const Node *merge_parts(Planner *planner, const Node *const *parts, uint32_t count, uint32_t keys) {
    Arena *arena = planner->arena;
    uint32_t width = keys;
    for (uint32_t i = 0; i < count; i++)
        width += parts[i]->schema.count - keys;
    Field *fields = ARENA_NEW(arena, Field, width);
    AggregateCall *picks = ARENA_NEW(arena, AggregateCall, width);
    if (!fields || !picks)
        return NULL;
    Field *end = fields + keys;
    for (uint32_t i = 0; i < count; i++)
        end = mempcpy(end, parts[i]->schema.fields + keys, (parts[i]->schema.count - keys) * sizeof *fields);
    const Node *padded[FAN_IN];
    for (uint32_t i = 0; i < count; i++) {
        memcpy(fields, parts[i]->schema.fields, keys * sizeof *fields);
        padded[i] = node_padded(planner, parts[i], &(Schema){fields, width});
    }
    const Node *all = plan_set(planner, SET_UNION_ALL, padded, count);
    const Expr **columns = all ? column_exprs(arena, &all->schema) : NULL;
    for (uint32_t i = keys; columns && i < width; i++)
        picks[i - keys] = call_of(AGGREGATE_MAX, &columns[i]);
    const Node *merged = columns ? plan_aggregate(planner, all, columns, keys, picks, width - keys) : NULL;
    const char **names = ARENA_NEW(arena, const char *, width);
    for (uint32_t i = 0; names && i < width; i++)
        names[i] = fields[i].name;
    columns = merged && names ? column_exprs(arena, &merged->schema) : NULL;
    return columns ? plan_project(planner, merged, columns, names, width) : NULL;
}

const Node *aggregates_side_by_side(Planner *planner, const Node **parts, uint32_t count, uint32_t key_count) {
    for (; count > 1; count = (count + FAN_IN - 1) / FAN_IN)
        for (uint32_t first = 0; first < count; first += FAN_IN) {
            if (failed(planner->arena->ctx))
                return NULL;
            const uint32_t some = (uint32_t)min_u64(count - first, FAN_IN);
            parts[first / FAN_IN] = some == 1 ? parts[first] : merge_parts(planner, parts + first, some, key_count);
        }
    return parts[0];
}

const Node *aggregates_in_order(Planner *planner, const Node *results, uint32_t key_count, const AggregateCall *calls,
                                const uint32_t *positions, uint32_t call_count) {
    Arena *arena = planner->arena;
    const uint32_t width = key_count + call_count;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    const char **names = ARENA_NEW(arena, const char *, width);
    if (!results || !exprs || !names)
        return NULL;
    for (uint32_t i = 0; i < width; i++) {
        const AggregateCall *call = i < key_count ? NULL : &calls[i - key_count];
        const Field *field = &results->schema.fields[call ? positions[i - key_count] : i];
        names[i] = call ? aggregate_call_text(arena, call) : field->name;
        exprs[i] = expr_column(arena, field);
        // The max() that picked it is NULL over no rows.
        if (call && aggregate_info(call->function)->starts_at_zero)
            exprs[i] =
                expr_binary(arena, OP_COALESCE, exprs[i], aggregate_over_no_rows(arena, call->function, field->type));
    }
    return failed(arena->ctx) ? NULL : plan_project(planner, results, exprs, names, width);
}
