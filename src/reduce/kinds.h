// The kinds of operation that plans name and reducers carry out.
#pragma once

#include "types/type.h"

typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_SEMI, JOIN_ANTI } JoinKind;

typedef enum {
    SET_UNION,
    SET_UNION_ALL,
    SET_PROVENANCE, // a union that lists the inputs that hold each row
    SET_INTERSECT,
    SET_INTERSECT_ALL,
    SET_EXCEPT, // the first input, less all the others
    SET_EXCEPT_ALL,
} SetOperation;

// Each has a row in the table of reduce/group/aggregate_function.c.
typedef enum {
    AGGREGATE_COUNT_ROWS, // takes no argument
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_AVG,
    AGGREGATE_VAR_SAMP,
    AGGREGATE_VAR_POP,
    AGGREGATE_STDDEV_SAMP,
    AGGREGATE_STDDEV_POP,
    AGGREGATE_CORR,
    AGGREGATE_COVAR_SAMP,
    AGGREGATE_COVAR_POP,
    AGGREGATE_REGR_SLOPE,
    AGGREGATE_REGR_INTERCEPT,
    AGGREGATE_REGR_R2,
    AGGREGATE_REGR_COUNT,
    AGGREGATE_REGR_AVGX,
    AGGREGATE_REGR_AVGY,
    AGGREGATE_REGR_SXX,
    AGGREGATE_REGR_SYY,
    AGGREGATE_REGR_SXY,
    AGGREGATE_COUNT_IF,
    AGGREGATE_BOOL_AND,
    AGGREGATE_BOOL_OR,
    AGGREGATE_ARG_MIN,
    AGGREGATE_ARG_MAX,
    AGGREGATE_ANY_VALUE,
    AGGREGATE_MEDIAN,
    AGGREGATE_QUANTILE_CONT,
    AGGREGATE_QUANTILE_DISC,
    AGGREGATE_MODE,
    AGGREGATE_STRING_AGG,
    AGGREGATE_SOME_ROW, // the value of any one row, even a NULL; for a scalar subquery, which should have only one
} AggregateFunction;

typedef struct {
    uint32_t column; // its position in the input
    bool descending;
    bool nulls_first;
} SortKey;

typedef enum { NUMBER_ROWS, NUMBER_RANKS, NUMBER_DENSE_RANKS } Numbering;

// The first rows of each group of sorted rows: those that are numbered from 1 to `last`.
typedef struct {
    uint64_t last;        // 0 where there is no cut
    uint32_t group_count; // the first sort keys
    Numbering numbering;
} GroupCut;

// The constants of a call of an aggregate.
typedef struct {
    const double *fractions; // of a quantile
    uint32_t fraction_count;
    bool gives_array;     // with an item for each fraction
    Bytes separator;      // of string_agg
    const SortKey *order; // of string_agg; a key's column is its place among the call's arguments
    uint32_t order_count;
    // Of a call that is worked out in steps, each of which groups by fewer keys: the types of its own arguments.
    const Type *stepped;
    bool takes_states; // its one column holds those that the step before gave
    bool gives_states; // in place of results
} AggregateOptions;

typedef struct {
    AggregateFunction function;
    uint32_t column_count;
    const uint32_t *columns;         // the arguments' positions in the input
    const AggregateOptions *options; // NULL for a function that has none
} Aggregate;

typedef enum { LEFT, RIGHT } Side;

static inline Side other_side(Side side) {
    return side == LEFT ? RIGHT : LEFT;
}

// Whether a row of `side` without a partner is in the result.
static inline bool join_keeps_unmatched(JoinKind kind, Side side) {
    return kind == JOIN_FULL || (side == LEFT ? kind == JOIN_LEFT || kind == JOIN_ANTI : kind == JOIN_RIGHT);
}

// Whether the result holds pairs of rows, and not just rows of the left side.
static inline bool join_makes_pairs(JoinKind kind) {
    return kind != JOIN_SEMI && kind != JOIN_ANTI;
}

// Whether the result depends on which rows of `side` found a partner. Such a side must not be copied.
static inline bool join_tracks_matches(JoinKind kind, Side side) {
    return join_keeps_unmatched(kind, side) || (kind == JOIN_SEMI && side == LEFT);
}
