// What a window computes.
#pragma once

#include "reduce/kinds.h"

typedef enum {
    WINDOW_AGGREGATE,
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    WINDOW_NTH_VALUE, // of the frame. Also first_value, and lag and lead, whose frame is one row
    WINDOW_LAST_VALUE,
} WindowFunction;

typedef enum {
    EDGE_UNBOUNDED, // that of the partition
    EDGE_PEERS,     // that of the rows that tie with the current one
    EDGE_ROWS,
    EDGE_VALUE,  // that of the rows whose order key is `offset` further on, or `real_offset` for a float
    EDGE_MONTHS, // the same by the calendar
} EdgeKind;

// Where a frame starts or ends. Offsets are negative for PRECEDING, whichever way the order runs.
typedef struct {
    EdgeKind kind;
    int128 offset;
    double real_offset;
} FrameEdge;

typedef struct {
    FrameEdge start, end;
} WindowFrame;

// One function over rows that are sorted by its partition keys, then by its order keys, and then perhaps by more.
typedef struct {
    WindowFunction function;
    Aggregate aggregate; // holds the arguments of any function
    bool distinct;
    int64_t number;           // of ntile and nth_value
    uint32_t partition_count; // the first sort keys
    uint32_t key_count;       // those and the order keys
    WindowFrame frame;
} WindowCall;

static inline bool window_has_frame(WindowFunction function) {
    return function == WINDOW_AGGREGATE || function == WINDOW_NTH_VALUE || function == WINDOW_LAST_VALUE;
}

// Whether the result can depend on the order of rows that tie.
static inline bool window_sees_ties(const WindowCall *call) {
    const WindowFunction function = call->function;
    return function == WINDOW_AGGREGATE
               ? call->frame.start.kind == EDGE_ROWS || call->frame.end.kind == EDGE_ROWS ||
                     call->aggregate.function == AGGREGATE_STRING_AGG
               : function == WINDOW_ROW_NUMBER || function == WINDOW_NTILE || window_has_frame(function);
}
