// Window functions as plans.
#pragma once

#include "plan/node.h"

// A WindowCall whose keys and arguments are still expressions.
typedef struct {
    WindowFunction function;
    AggregateCall call; // holds the arguments of any function
    int64_t number;
    const OrderColumn *keys;
    uint32_t partition_count;
    uint32_t key_count;
    WindowFrame frame;
    Field result; // has no id
} WindowUse;

// Keeps the columns of `input`, with their ids, and gives the column of each use in `results`.
const Node *plan_windows(Planner *planner, const Node *input, const WindowUse *uses, uint32_t count,
                         const Expr **results);

// A copy of a join that is marked as standing for a window. NULL for NULL.
const Node *as_window_join(Arena *arena, const Node *join);

// The sort that a NODE_WINDOW needs of its input.
const Node *window_sort(Arena *arena, const Node *window);

// How many of a NODE_WINDOW's columns are its input's.
static inline uint32_t window_passed_count(const Node *window) {
    return window->schema.count - window->window.call_count;
}
