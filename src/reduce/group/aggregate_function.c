#include "reduce/group/aggregate_function.h"

#include "base/names.h"
#include "reduce/group/methods.h"
#include "types/time_convert.h"

#include <strings.h>

// clang-format off
#define COUNTS {{.takes = CLASSES_ALL, .result = TYPE_INT64, .methods = &COUNT_METHODS}}
#define MOMENTS(KIND) {{.takes = CLASSES_NUMERIC, .result = TYPE_FLOAT64, .methods = &KIND##_METHODS}}
#define TRUTHS(kind) {{.takes = CLASSES_WHOLE, .result = (kind), .methods = &TRUTH_METHODS, .in_words = true}}
#define CHOICES(KIND) {{.takes = CLASSES_ALL, .methods = &KIND##_METHODS, .in_words = true}, \
                       {.takes = CLASSES_ALL, .methods = &KEPT_##KIND##_METHODS}}
#define INTERPOLATES {CLASS_INTEGER, .result = TYPE_FLOAT64}, {.takes = CLASS_FLOAT}, {CLASSES_TIME, .divides = true}

static const AggregateInfo AGGREGATES[] = {
    [AGGREGATE_COUNT_ROWS] = {{"count"}, COUNTS, .is_internal = true, .takes_no_argument = true, .starts_at_zero = true},
    [AGGREGATE_COUNT] = {{"count"}, COUNTS, .starts_at_zero = true},
    [AGGREGATE_SUM] = {{"sum"}, .goes_by_item = true, .overloads = {
        {CLASS_INTEGER, .stored_as = TYPE_INT128, .result = TYPE_INT128, &INTEGER_SUM_METHODS, .tallies = true},
        {CLASSES_WHOLE, .result = TYPE_INT128, &INTEGER_SUM_METHODS},
        {CLASS_FLOAT, .result = TYPE_FLOAT64, &FLOAT_SUM_METHODS},
        {CLASS_INTERVAL, .methods = &INTEGER_SUM_METHODS, .tallies = true}}},
    [AGGREGATE_MIN] = {{"min"}, CHOICES(EXTREME), .goes_by_item = true, .ignores_duplicates = true},
    [AGGREGATE_MAX] = {{"max"}, CHOICES(EXTREME), .goes_by_item = true, .ignores_duplicates = true},
    [AGGREGATE_AVG] = {{"avg", "mean"}, .goes_by_item = true, .overloads = {
        {CLASSES_WHOLE, .result = TYPE_FLOAT64, &INTEGER_SUM_METHODS, .tallies = true},
        {CLASS_FLOAT, .result = TYPE_FLOAT64, &FLOAT_SUM_METHODS, .tallies = true},
        {CLASSES_TIME, .methods = &INTEGER_SUM_METHODS, .tallies = true, .divides = true}}},
    [AGGREGATE_VAR_SAMP] = {{"var_samp", "variance"}, .overloads = MOMENTS(VARIANCE)},
    [AGGREGATE_VAR_POP] = {{"var_pop"}, .overloads = MOMENTS(VARIANCE)},
    [AGGREGATE_STDDEV_SAMP] = {{"stddev_samp", "stddev"}, .overloads = MOMENTS(VARIANCE)},
    [AGGREGATE_STDDEV_POP] = {{"stddev_pop"}, .overloads = MOMENTS(VARIANCE)},
    [AGGREGATE_CORR] = {{"corr"}, MOMENTS(CORRELATION), .takes_pair = true},
    [AGGREGATE_COVAR_SAMP] = {{"covar_samp"}, MOMENTS(COVARIANCE), .takes_pair = true},
    [AGGREGATE_COVAR_POP] = {{"covar_pop"}, MOMENTS(COVARIANCE), .takes_pair = true},
    [AGGREGATE_REGR_SLOPE] = {{"regr_slope"}, MOMENTS(REGRESSION), .takes_pair = true},
    [AGGREGATE_REGR_INTERCEPT] = {{"regr_intercept"}, MOMENTS(REGRESSION), .takes_pair = true},
    [AGGREGATE_REGR_R2] = {{"regr_r2"}, MOMENTS(CORRELATION), .takes_pair = true},
    [AGGREGATE_REGR_AVGX] = {{"regr_avgx"}, MOMENTS(COVARIANCE), .takes_pair = true},
    [AGGREGATE_REGR_AVGY] = {{"regr_avgy"}, MOMENTS(COVARIANCE), .takes_pair = true},
    [AGGREGATE_REGR_SXX] = {{"regr_sxx"}, MOMENTS(REGRESSION), .takes_pair = true},
    [AGGREGATE_REGR_SYY] = {{"regr_syy"}, MOMENTS(CORRELATION), .takes_pair = true},
    [AGGREGATE_REGR_SXY] = {{"regr_sxy"}, MOMENTS(COVARIANCE), .takes_pair = true},
    [AGGREGATE_REGR_COUNT] = {{"regr_count"}, {{CLASSES_NUMERIC, .result = TYPE_INT64, &COVARIANCE_METHODS}},
                              .takes_pair = true, .starts_at_zero = true},
    [AGGREGATE_COUNT_IF] = {{"count_if", "countif"}, .overloads = TRUTHS(TYPE_INT64)},
    [AGGREGATE_BOOL_AND] = {{"bool_and", "every"}, TRUTHS(TYPE_BOOL), .ignores_duplicates = true},
    [AGGREGATE_BOOL_OR] = {{"bool_or"}, TRUTHS(TYPE_BOOL), .ignores_duplicates = true},
    [AGGREGATE_ARG_MIN] = {{"arg_min", "min_by", "argmin"}, CHOICES(ARG_EXTREME), .takes_pair = true},
    [AGGREGATE_ARG_MAX] = {{"arg_max", "max_by", "argmax"}, CHOICES(ARG_EXTREME), .takes_pair = true},
    [AGGREGATE_ANY_VALUE] = {{"any_value"}, CHOICES(EXTREME), .ignores_duplicates = true},
    [AGGREGATE_MEDIAN] = {{"median"}, .overloads = {INTERPOLATES, {.takes = CLASS_BOOL | CLASS_TEXT}}, .is_holistic = true},
    [AGGREGATE_QUANTILE_CONT] = {{"quantile_cont", "percentile_cont"}, .overloads = {INTERPOLATES}, .is_holistic = true},
    [AGGREGATE_QUANTILE_DISC] = {{"quantile_disc", "percentile_disc", "quantile"}, {{.takes = CLASSES_SCALAR}}, .is_holistic = true},
    [AGGREGATE_MODE] = {{"mode"}, {{.takes = CLASSES_SCALAR}}, .is_holistic = true},
    [AGGREGATE_STRING_AGG] = {{"string_agg", "group_concat", "listagg"}, {{CLASS_TEXT, .result = TYPE_STRING}}, .is_holistic = true},
    [AGGREGATE_SOME_ROW] = {{"some_row"}, {{CLASSES_ALL, .methods = &SOME_ROW_METHODS}}, .is_internal = true, .sees_nulls = true},
};
// clang-format on

enum { SPELLINGS = COUNT_OF(AGGREGATES) * AGGREGATE_NAMES };

const AggregateInfo *aggregate_info(AggregateFunction function) {
    return &AGGREGATES[function];
}

static bool overload_takes(const AggregateOverload *overload, Type argument) {
    return type_is(argument, overload->takes) &&
           (overload->stored_as == TYPE_NULL || overload->stored_as == argument.kind) &&
           (!overload->in_words || (!argument.length && type_size(argument) <= sizeof(uint64_t)));
}

static Type first_argument(const AggregateInfo *info, const Type *arguments) {
    return info->goes_by_item ? type_of_item(arguments[0]) : arguments[0];
}

const AggregateOverload *aggregate_overload(AggregateFunction function, const Type *arguments) {
    const AggregateInfo *info = &AGGREGATES[function];
    for (const AggregateOverload *overload = info->overloads; overload < info->overloads + AGGREGATE_OVERLOADS;
         overload++)
        if (overload_takes(overload, first_argument(info, arguments)) &&
            (!info->takes_pair || overload_takes(overload, arguments[1])))
            return overload;
    return NULL;
}

const char *aggregate_name(AggregateFunction function) {
    return AGGREGATES[function].names[0];
}

bool aggregate_result_type(AggregateFunction function, const Type *arguments, Type *result) {
    const Type argument = first_argument(&AGGREGATES[function], arguments);
    const AggregateOverload *overload = aggregate_overload(function, arguments);
    if (!overload || (overload->divides && argument.unit == UNIT_MONTH))
        return false;
    *result = overload->divides               ? divided_time_type(argument)
              : overload->result == TYPE_NULL ? argument
                                              : scalar_type(overload->result);
    if (function == AGGREGATE_AVG || function == AGGREGATE_MEDIAN || function == AGGREGATE_QUANTILE_CONT)
        result->scale = argument.scale;
    if (AGGREGATES[function].goes_by_item)
        result->length = arguments[0].length;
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
