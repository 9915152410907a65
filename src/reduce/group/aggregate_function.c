#include "reduce/group/aggregate_function.h"

#include "base/names.h"
#include "reduce/group/methods.h"
#include "types/time_convert.h"

#include <strings.h>

// clang-format off
#define COUNTS {{.takes = CLASSES_ALL, .result = TYPE_INT64, .methods = &COUNT_METHODS}}
#define MOMENTS {{.takes = CLASSES_NUMERIC, .result = TYPE_FLOAT64, .methods = &VARIANCE_METHODS}}
#define EXTREMES {{.takes = CLASSES_SCALAR, .stored_as = TYPE_STRING, .methods = &KEPT_EXTREME_METHODS}, \
                  {.takes = CLASSES_SCALAR, .stored_as = TYPE_INT128, .methods = &KEPT_EXTREME_METHODS}, \
                  {.takes = CLASSES_SCALAR, .methods = &EXTREME_METHODS}}

static const AggregateInfo AGGREGATES[] = {
    [AGGREGATE_COUNT_ROWS] = {{"count"}, COUNTS, .is_internal = true, .takes_no_argument = true, .starts_at_zero = true},
    [AGGREGATE_COUNT] = {{"count"}, COUNTS, .starts_at_zero = true},
    [AGGREGATE_SUM] = {{"sum"}, .overloads = {
        {CLASS_INTEGER, .stored_as = TYPE_INT128, .result = TYPE_INT128, &INTEGER_SUM_METHODS, .tallies = true},
        {CLASSES_WHOLE, .result = TYPE_INT128, &INTEGER_SUM_METHODS},
        {CLASS_FLOAT, .result = TYPE_FLOAT64, &FLOAT_SUM_METHODS},
        {CLASS_INTERVAL, .methods = &INTEGER_SUM_METHODS, .tallies = true}}},
    [AGGREGATE_MIN] = {{"min"}, EXTREMES, .ignores_duplicates = true},
    [AGGREGATE_MAX] = {{"max"}, EXTREMES, .ignores_duplicates = true},
    [AGGREGATE_AVG] = {{"avg", "mean"}, .overloads = {
        {CLASSES_WHOLE, .result = TYPE_FLOAT64, &INTEGER_SUM_METHODS, .tallies = true},
        {CLASS_FLOAT, .result = TYPE_FLOAT64, &FLOAT_SUM_METHODS, .tallies = true},
        {CLASSES_TIME, .methods = &INTEGER_SUM_METHODS, .tallies = true, .divides = true}}},
    [AGGREGATE_VAR_SAMP] = {{"var_samp", "variance"}, .overloads = MOMENTS},
    [AGGREGATE_VAR_POP] = {{"var_pop"}, .overloads = MOMENTS},
    [AGGREGATE_STDDEV_SAMP] = {{"stddev_samp", "stddev"}, .overloads = MOMENTS},
    [AGGREGATE_STDDEV_POP] = {{"stddev_pop"}, .overloads = MOMENTS},
    [AGGREGATE_SOME_ROW] = {{"some_row"}, {{CLASSES_ALL, .methods = &SOME_ROW_METHODS}}, .is_internal = true, .sees_nulls = true},
};
// clang-format on

enum { SPELLINGS = COUNT_OF(AGGREGATES) * AGGREGATE_NAMES };

const AggregateInfo *aggregate_info(AggregateFunction function) {
    return &AGGREGATES[function];
}

const AggregateOverload *aggregate_overload(AggregateFunction function, Type argument) {
    for (size_t i = 0; i < AGGREGATE_OVERLOADS; i++) {
        const AggregateOverload *overload = &AGGREGATES[function].overloads[i];
        if (type_is(argument, overload->takes) &&
            (overload->stored_as == TYPE_NULL || overload->stored_as == argument.kind))
            return overload;
    }
    return NULL;
}

const char *aggregate_name(AggregateFunction function) {
    return AGGREGATES[function].names[0];
}

bool aggregate_result_type(AggregateFunction function, const Type *arguments, Type *result) {
    const Type argument = arguments[0];
    const AggregateOverload *overload = aggregate_overload(function, argument);
    if (!overload || (overload->divides && argument.unit == UNIT_MONTH))
        return false;
    *result = overload->divides               ? divided_time_type(argument)
              : overload->result == TYPE_NULL ? argument
                                              : scalar_type(overload->result);
    if (function == AGGREGATE_AVG)
        result->scale = argument.scale;
    return true;
}

const Expr *aggregate_over_no_rows(Arena *arena, AggregateFunction function, Type result) {
    return AGGREGATES[function].starts_at_zero ? expr_constant(arena, result.kind, (Value){0})
                                               : expr_null(arena, result);
}

// NULL where there is none.
static const char *spelling(size_t index) {
    const AggregateInfo *info = &AGGREGATES[index / AGGREGATE_NAMES];
    return info->is_internal ? NULL : info->names[index % AGGREGATE_NAMES];
}

bool aggregate_find(const char *name, AggregateFunction *function) {
    for (size_t i = 0; i < SPELLINGS; i++) {
        if (spelling(i) && strcasecmp(name, spelling(i)) == 0) {
            *function = (AggregateFunction)(i / AGGREGATE_NAMES);
            return true;
        }
    }
    return false;
}

const char *aggregate_or_nearer(const char *name, const char *other) {
    const char *names[SPELLINGS + 1];
    for (size_t i = 0; i < SPELLINGS; i++)
        names[i] = spelling(i);
    names[SPELLINGS] = other;
    return name_nearest(name, names, COUNT_OF(names));
}
