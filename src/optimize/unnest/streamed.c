#include "optimize/unnest/streamed.h"

#include "plan/generate_node.h"
#include "plan/subquery.h"

// The outer rows, after some of the subquery's steps.
typedef struct {
    Planner *planner;
    const OuterBindings *bindings;
    bool keeps_empty;
    const Node *rows;
    const Schema *columns;     // of the last of those steps
    const Expr *const *values; // of those columns, over `rows`
} Stream;

// A left join pads a row that gives none, which a series can do only if nothing else drops or makes rows.
static bool can_stream(const Node *node, const Subquery *subquery) {
    uint32_t series = 0;
    bool filters = subquery->condition && !(expr_is_value(subquery->condition) && subquery->condition->value.integer);
    for (; node->kind == NODE_PROJECT || node->kind == NODE_FILTER || node->kind == NODE_GENERATE;
         node = node->inputs[0]) {
        if (node->kind == NODE_GENERATE && node->generate.keeps_empty)
            return false;
        series += node->kind == NODE_GENERATE;
        filters |= node->kind == NODE_FILTER;
    }
    return node->kind == NODE_RANGE && node->range.rows == 1 &&
           (subquery->join == JOIN_INNER ? series > 0 : subquery->join == JOIN_LEFT && series == 1 && !filters);
}

static const Expr *restate(const Stream *stream, const Expr *expr) {
    Arena *arena = stream->planner->arena;
    return expr_substitute(arena, outer_substitute(arena, expr, stream->bindings), stream->columns, stream->values);
}

static void add_series(Stream *stream, const Node *node, const Expr **values) {
    Arena *arena = stream->planner->arena;
    const uint32_t count = node->generate.count;
    SeriesCall *calls = ARENA_NEW(arena, SeriesCall, count);
    for (uint32_t i = 0; calls && i < count; i++) {
        const Series *series = &node->generate.series[i];
        calls[i].kind = series->kind;
        for (uint32_t j = 0; j < series_argument_count(series->kind); j++)
            calls[i].arguments[j] = stream->values[schema_position(stream->columns, series->arguments[j])];
    }
    stream->rows = plan_generate(stream->planner, stream->rows, calls, count, stream->keeps_empty);
    for (uint32_t i = 1; stream->rows && i <= node->schema.count; i++)
        values[node->schema.count - i] =
            i <= count + 1 ? expr_column(arena, &stream->rows->schema.fields[stream->rows->schema.count - i])
                           : restate(stream, expr_column(arena, &node->schema.fields[node->schema.count - i]));
}

static bool add_steps(Stream *stream, const Node *node) {
    Arena *arena = stream->planner->arena;
    const Expr **values = ARENA_NEW(arena, const Expr *, node->schema.count);
    if (!values || (node->kind != NODE_RANGE && !add_steps(stream, node->inputs[0])))
        return false;
    if (node->kind == NODE_FILTER) {
        stream->rows = plan_filter(stream->planner, stream->rows, restate(stream, node->predicate));
        return stream->rows != NULL;
    }
    if (node->kind == NODE_RANGE)
        values[0] = expr_constant(arena, TYPE_INT64, (Value){.integer = node->range.first});
    else if (node->kind == NODE_GENERATE)
        add_series(stream, node, values);
    for (uint32_t i = 0; node->kind == NODE_PROJECT && i < node->schema.count; i++)
        values[i] = restate(stream, node->exprs[i]);
    stream->columns = &node->schema;
    stream->values = values;
    return !failed(arena->ctx);
}

// A value that is no column of the series is not NULL by itself where the row is padded.
static const Expr *padded_value(const Stream *stream, const Schema *outer, const Expr *value) {
    Arena *arena = stream->planner->arena;
    const Schema *columns = &stream->rows->schema;
    if (value->kind == EXPR_COLUMN && schema_has(columns, value->column) && !schema_has(outer, value->column))
        return value;
    const Expr *is_padded = expr_unary(arena, OP_IS_NULL, expr_column(arena, &columns->fields[columns->count - 1]));
    return expr_binary(arena, OP_CASE, expr_unary(arena, OP_NOT, is_padded), value);
}

const Node *join_streamed(Planner *planner, const Node *join) {
    const Subquery *subquery = join->subquery;
    const Schema *outer = &join->inputs[LEFT]->schema;
    if (subquery->kind != SUBQUERY_JOIN || !can_stream(join->inputs[RIGHT], subquery))
        return NULL;
    Stream stream = {planner, &subquery->outer, subquery->join == JOIN_LEFT, .rows = join->inputs[LEFT]};
    const Expr **exprs = column_exprs(planner->arena, &join->schema);
    if (!exprs || !add_steps(&stream, join->inputs[RIGHT]))
        return NULL;
    if (subquery->condition && !stream.keeps_empty)
        stream.rows = plan_filter(planner, stream.rows, restate(&stream, subquery->condition));
    for (uint32_t i = 0; i < stream.columns->count; i++)
        exprs[outer->count + i] =
            stream.keeps_empty ? padded_value(&stream, outer, stream.values[i]) : stream.values[i];
    return node_computing(planner->arena, stream.rows, &join->schema, exprs);
}
