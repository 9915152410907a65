// The kinds of operation that plans name and reducers carry out.
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
    AGGREGATE_SOME_ROW, // the value of any one row, even a NULL; for a scalar subquery, which should have only one
} AggregateFunction;

typedef struct {
    AggregateFunction function;
    uint32_t column; // the argument's position in the input
} Aggregate;

typedef struct {
    uint32_t column; // its position in the input
    bool descending;
    bool nulls_first;
} SortKey;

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
