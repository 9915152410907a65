// A summary takes the columns of one type together. Each row is copied for each of them as (its number, its value), and
// the copies are grouped by the number. So the plan grows with the types, and the work with the columns, not their
// square. The statistics are then joined to a table of the columns' names, which has a row even for an empty input.
#include "plan/summary.h"

#include "plan/build.h"
#include "plan/generate_node.h"
#include "types/scale.h"

typedef enum {
    FACT_MIN,
    FACT_MAX,
    FACT_AVG,
    FACT_STD,
    FACT_Q25,
    FACT_Q50,
    FACT_Q75,
    FACT_VALUES,
    FACT_ROWS,
    FACTS
} Fact;

static const double QUARTILES[] = {0.25, 0.5, 0.75};
static const AggregateOptions QUARTILE_OPTIONS[] = {{.fractions = &QUARTILES[0], .fraction_count = 1},
                                                    {.fractions = &QUARTILES[1], .fraction_count = 1},
                                                    {.fractions = &QUARTILES[2], .fraction_count = 1}};

// Those before FACT_VALUES become text.
static const struct {
    AggregateFunction function;
    TypeClasses takes;
    const AggregateOptions *options;
} STATISTICS[FACTS] = {
    [FACT_MIN] = {AGGREGATE_MIN, CLASSES_SCALAR, NULL},
    [FACT_MAX] = {AGGREGATE_MAX, CLASSES_SCALAR, NULL},
    [FACT_AVG] = {AGGREGATE_AVG, CLASS_INTEGER | CLASS_FLOAT | CLASSES_TIME, NULL},
    [FACT_STD] = {AGGREGATE_STDDEV_SAMP, CLASS_INTEGER | CLASS_FLOAT, NULL},
    [FACT_Q25] = {AGGREGATE_QUANTILE_CONT, CLASS_INTEGER | CLASS_FLOAT | CLASSES_TIME, &QUARTILE_OPTIONS[0]},
    [FACT_Q50] = {AGGREGATE_QUANTILE_CONT, CLASS_INTEGER | CLASS_FLOAT | CLASSES_TIME, &QUARTILE_OPTIONS[1]},
    [FACT_Q75] = {AGGREGATE_QUANTILE_CONT, CLASS_INTEGER | CLASS_FLOAT | CLASSES_TIME, &QUARTILE_OPTIONS[2]},
    [FACT_VALUES] = {AGGREGATE_COUNT, CLASSES_SCALAR, NULL},
    [FACT_ROWS] = {AGGREGATE_COUNT_ROWS, CLASSES_SCALAR, NULL},
};

// The columns of one type. They are numbered type by type.
typedef struct {
    const Expr **columns;
    uint32_t count;
    uint32_t first; // number
} Family;

static const Expr *text(Arena *arena, const char *value) {
    return value ? expr_constant(arena, TYPE_STRING, (Value){.string = bytes_of(value)})
                 : expr_null(arena, scalar_type(TYPE_STRING));
}

static const Expr *whole(Arena *arena, int64_t value) {
    return expr_constant(arena, TYPE_INT64, (Value){.integer = value});
}

static const Expr *column_at(Arena *arena, const Node *node, uint32_t position) {
    return node ? expr_column(arena, &node->schema.fields[position]) : NULL;
}

static const Node *one_row(Planner *planner, const Expr *const *values, const char *const *names, uint32_t count) {
    return plan_project(planner, plan_range(planner, 0, 1, 1), values, names, count);
}

const Node *plan_description(Planner *planner, const Schema *columns, const char *const *problems) {
    static const char *const names[] = {"column_name", "column_type", "null", "key", "default", "extra"};
    Arena *arena = planner->arena;
    const Node **rows = ARENA_NEW(arena, const Node *, columns->count);
    const Expr *none = text(arena, NULL);
    for (uint32_t i = 0; rows && i < columns->count; i++) {
        const Field *field = &columns->fields[i];
        const char *unit = field->origin ? field->origin->unit : NULL;
        const Expr *const values[] = {text(arena, field->name),
                                      problems[i] ? none : text(arena, type_name(field->type).text),
                                      text(arena, field->nullable ? "YES" : "NO"),
                                      none,
                                      none,
                                      text(arena, problems[i] ? problems[i]
                                                  : unit      ? arena_printf(arena, "unit: %s", unit)
                                                              : NULL)};
        rows[i] = one_row(planner, values, names, COUNT_OF(names));
    }
    return rows ? plan_set(planner, SET_UNION_ALL, rows, columns->count) : NULL;
}

// Fills in the number and the value of each copy.
static const Node *values_of(Planner *planner, const Node *input, const Family *family, const Expr *pair[2]) {
    Arena *arena = planner->arena;
    const char **names = ARENA_NEW(arena, const char *, family->count);
    const uint32_t *slots = ARENA_NEW(arena, uint32_t, family->count);
    for (uint32_t i = 0; names && i < family->count; i++)
        names[i] = family->columns[i]->name;
    const Node *own = slots && names ? plan_project(planner, input, family->columns, names, family->count) : NULL;
    const Expr **columns = own ? column_exprs(arena, &own->schema) : NULL;
    const Node *copies = columns ? node_expanded(planner, own, columns, slots, family->count) : NULL;
    pair[0] = column_at(arena, copies, family->count);
    pair[1] = column_at(arena, copies, family->count + 1);
    if (!pair[1] || type_is(pair[1]->type, CLASSES_SCALAR))
        return pair[1] ? copies : NULL;
    // The range pads an array that is NULL with as many items that are.
    const SeriesCall series[] = {
        {SERIES_ITEMS, {pair[1]}},
        {SERIES_RANGE, {whole(arena, 0), whole(arena, pair[1]->type.length), whole(arena, 1)}}};
    const Node *items = plan_generate(planner, copies, series, pair[1]->type.length ? COUNT_OF(series) : 1, false);
    pair[1] = column_at(arena, items, copies->schema.count);
    return pair[1] ? items : NULL;
}

static const Expr *number_in(Arena *arena, const Node *groups, const Family *family) {
    return expr_binary(arena, OP_ADD, column_at(arena, groups, 0), whole(arena, family->first));
}

// The number, and then the facts.
static const Node *facts_of(Planner *planner, const Node *input, const Family *family) {
    static const char *const names[1 + FACTS] = {"number", "min", "max", "avg",    "std",
                                                 "q25",    "q50", "q75", "values", "rows"};
    Arena *arena = planner->arena;
    const Expr *pair[2];
    const Node *values = values_of(planner, input, family, pair);
    const Scale *scale = values ? pair[1]->type.scale : NULL;
    // Numerals of several widths, and amounts such as $5, refuse to be ordered unless they are taken as text.
    if (scale_has_own_order(scale) && !scale_is(scale, SCALE_LABELS))
        pair[1] = expr_convert(arena, pair[1], scalar_type(TYPE_STRING), CONVERT_CAST);
    const Expr *ordered = values && pair[1] ? expr_sort_value(arena, pair[1]) : NULL;
    if (!ordered)
        return NULL;
    AggregateCall calls[FACTS];
    uint32_t positions[FACTS] = {0}; // among the columns of the groups; 0 for a fact that the type lacks
    uint32_t count = 0;
    for (Fact fact = FACT_MIN; fact < FACTS; fact++) {
        Type result;
        if (fact != FACT_ROWS && (!type_is(pair[1]->type, STATISTICS[fact].takes) ||
                                  !aggregate_result_type(STATISTICS[fact].function, &pair[1]->type, &result)))
            continue;
        calls[count] = (AggregateCall){STATISTICS[fact].function, fact != FACT_ROWS,
                                       fact <= FACT_MAX ? &ordered : &pair[1], false, STATISTICS[fact].options};
        positions[fact] = ++count;
    }
    const Node *groups = plan_aggregate(planner, values, pair, 1, calls, count);
    const Expr *exprs[1 + FACTS] = {number_in(arena, groups, family)};
    for (Fact fact = FACT_MIN; groups && fact < FACTS; fact++) {
        const Expr *value = positions[fact] ? column_at(arena, groups, positions[fact]) : text(arena, NULL);
        if (value && fact <= FACT_MAX)
            value = expr_of_sort_value(arena, value, pair[1]->type);
        exprs[1 + fact] =
            fact < FACT_VALUES ? expr_convert(arena, value, scalar_type(TYPE_STRING), CONVERT_CAST) : value;
    }
    return plan_project(planner, groups, exprs, names, COUNT_OF(names));
}

// The number, and the count of distinct values.
static const Node *variety_of(Planner *planner, const Node *input, const Family *family) {
    const Expr *pair[2];
    const Node *values = values_of(planner, input, family, pair);
    const AggregateCall call = {AGGREGATE_COUNT, 1, &pair[1], true, NULL};
    const Node *groups = values ? plan_aggregate(planner, values, pair, 1, &call, 1) : NULL;
    const Expr *const exprs[] = {number_in(planner->arena, groups, family), column_at(planner->arena, groups, 1)};
    return plan_project(planner, groups, exprs, (const char *const[]){"number", "distinct"}, COUNT_OF(exprs));
}

typedef enum { LABEL_NUMBER, LABEL_POSITION, LABEL_NAME, LABEL_TYPE, LABELS } Label;

// Sorts the columns into families, and returns the table of their labels.
static const Node *label_columns(Planner *planner, const Schema *schema, Family *families, uint32_t *count) {
    static const char *const names[LABELS] = {"number", "position", "column_name", "column_type"};
    Arena *arena = planner->arena;
    const Expr **columns = ARENA_NEW(arena, const Expr *, schema->count);
    const Node **rows = ARENA_NEW(arena, const Node *, schema->count);
    uint32_t number = 0;
    for (uint32_t first = 0; !failed(arena->ctx) && first < schema->count; first++) {
        if (rows[first])
            continue;
        const Type type = schema->fields[first].type;
        Family *family = &families[(*count)++];
        *family = (Family){columns + number, 0, number};
        for (uint32_t i = first; i < schema->count; i++) {
            const Field *field = &schema->fields[i];
            if (!type_equal(field->type, type) || field->type.scale != type.scale)
                continue;
            const Expr *const labels[LABELS] = {whole(arena, number++), whole(arena, i), text(arena, field->name),
                                                text(arena, type_name(type).text)};
            rows[i] = one_row(planner, labels, names, LABELS);
            family->columns[family->count++] = expr_column(arena, field);
        }
    }
    return failed(arena->ctx) ? NULL : plan_set(planner, SET_UNION_ALL, rows, schema->count);
}

static const Node *join_by_number(Planner *planner, const Node *labelled, const Node *const *parts, uint32_t count) {
    Arena *arena = planner->arena;
    const Node *all = plan_set(planner, SET_UNION_ALL, parts, count);
    return plan_join(planner, JOIN_LEFT, labelled, all,
                     expr_binary(arena, OP_EQUAL, column_at(arena, labelled, LABEL_NUMBER), column_at(arena, all, 0)));
}

// `joined` has the labels, the number and the facts, and the number and the count of distinct values.
static const Node *present(Planner *planner, const Node *joined) {
    static const char *const names[] = {"column_name", "column_type", "min", "max", "approx_unique", "avg",
                                        "std",         "q25",         "q50", "q75", "count",         "null_percentage"};
    Arena *arena = planner->arena;
    const Node *sorted = plan_sort(planner, joined, &(SortKey){.column = LABEL_POSITION}, 1);
    const Expr **columns = sorted ? column_exprs(arena, &sorted->schema) : NULL;
    if (!columns)
        return NULL;
    const Expr **facts = columns + LABELS + 1;
    const Expr *nulls = expr_binary(arena, OP_SUBTRACT, facts[FACT_ROWS], facts[FACT_VALUES]);
    const Expr *share =
        expr_binary(arena, OP_MULTIPLY, expr_binary(arena, OP_DIVIDE, nulls, facts[FACT_ROWS]), whole(arena, 100));
    const Expr *const exprs[] = {columns[LABEL_NAME],
                                 columns[LABEL_TYPE],
                                 facts[FACT_MIN],
                                 facts[FACT_MAX],
                                 expr_binary(arena, OP_COALESCE, facts[FACTS + 1], whole(arena, 0)),
                                 facts[FACT_AVG],
                                 facts[FACT_STD],
                                 facts[FACT_Q25],
                                 facts[FACT_Q50],
                                 facts[FACT_Q75],
                                 expr_binary(arena, OP_COALESCE, facts[FACT_ROWS], whole(arena, 0)),
                                 expr_binary(arena, OP_ROUND, share, whole(arena, 2))};
    return plan_project(planner, sorted, exprs, names, COUNT_OF(names));
}

const Node *plan_summary(Planner *planner, const Node *input) {
    Arena *arena = planner->arena;
    Family *families = ARENA_NEW(arena, Family, input->schema.count);
    uint32_t count = 0;
    const Node *labels = families ? label_columns(planner, &input->schema, families, &count) : NULL;
    const Node **facts = ARENA_NEW(arena, const Node *, count);
    const Node **varieties = ARENA_NEW(arena, const Node *, count);
    for (uint32_t i = 0; !failed(arena->ctx) && i < count; i++) {
        facts[i] = facts_of(planner, input, &families[i]);
        varieties[i] = variety_of(planner, input, &families[i]);
    }
    if (failed(arena->ctx))
        return NULL;
    return present(planner, join_by_number(planner, join_by_number(planner, labels, facts, count), varieties, count));
}
