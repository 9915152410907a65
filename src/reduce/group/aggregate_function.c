#include "reduce/group/aggregate_function.h"

#include "base/names.h"

#include <strings.h>

static const struct {
    const char *name;
    AggregateFunction function;
} AGGREGATES[] = {
    {"count", AGGREGATE_COUNT},
    {"sum", AGGREGATE_SUM},
    {"min", AGGREGATE_MIN},
    {"max", AGGREGATE_MAX},
    {"avg", AGGREGATE_AVG},
    {"mean", AGGREGATE_AVG},
    {"stddev", AGGREGATE_STDDEV_SAMP},
    {"stddev_samp", AGGREGATE_STDDEV_SAMP},
    {"stddev_pop", AGGREGATE_STDDEV_POP},
    {"variance", AGGREGATE_VAR_SAMP},
    {"var_samp", AGGREGATE_VAR_SAMP},
    {"var_pop", AGGREGATE_VAR_POP},
};

bool aggregate_find(const char *name, AggregateFunction *function) {
    for (size_t i = 0; i < COUNT_OF(AGGREGATES); i++) {
        if (strcasecmp(name, AGGREGATES[i].name) == 0) {
            *function = AGGREGATES[i].function;
            return true;
        }
    }
    return false;
}

const char *aggregate_or_nearer(const char *name, const char *other) {
    const char *names[COUNT_OF(AGGREGATES) + 1];
    for (size_t i = 0; i < COUNT_OF(AGGREGATES); i++)
        names[i] = AGGREGATES[i].name;
    names[COUNT_OF(AGGREGATES)] = other;
    return name_nearest(name, names, COUNT_OF(names));
}

const char *aggregate_name(AggregateFunction function) {
    static const char *const names[] = {
        [AGGREGATE_COUNT_ROWS] = "count",
        [AGGREGATE_COUNT] = "count",
        [AGGREGATE_SUM] = "sum",
        [AGGREGATE_MIN] = "min",
        [AGGREGATE_MAX] = "max",
        [AGGREGATE_AVG] = "avg",
        [AGGREGATE_VAR_SAMP] = "var_samp",
        [AGGREGATE_VAR_POP] = "var_pop",
        [AGGREGATE_STDDEV_SAMP] = "stddev_samp",
        [AGGREGATE_STDDEV_POP] = "stddev_pop",
        [AGGREGATE_ONLY] = "only",
    };
    return names[function];
}

bool aggregate_result_type(AggregateFunction function, Type argument, Type *result) {
    const bool adds_up = !argument.length && (argument.kind == TYPE_BOOL || kind_is_number(argument.kind));
    switch (function) {
    case AGGREGATE_COUNT_ROWS:
    case AGGREGATE_COUNT: *result = scalar_type(TYPE_INT64); return true;
    case AGGREGATE_ONLY: *result = argument; return true;
    case AGGREGATE_MIN:
    case AGGREGATE_MAX: *result = argument; return !argument.length;
    case AGGREGATE_SUM:
        *result = scalar_type(kind_is_float(argument.kind) ? TYPE_FLOAT64 : TYPE_INT128);
        return adds_up;
    default: *result = scalar_type(TYPE_FLOAT64); return adds_up;
    }
}
