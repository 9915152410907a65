// How a node's inputs travel to its reducer, given what is known about them.
#pragma once

#include "optimize/flow.h"
#include "shuffle/route.h"

typedef struct {
    uint32_t key_count;
    const Expr **keys[2]; // of equal types; NULL where a value cannot equal any of the other side
    const Expr *residual; // the rest of the condition; may be NULL
    Side smaller;         // the side to send first, so that its real size can settle the other's route
    Route routes[2];
} JoinStrategy;

bool join_strategy(Arena *arena, const Node *join, const Flow *inputs, uint32_t ranks, JoinStrategy *strategy);

// Whether a join in a recursion has a side that does not vary, and that can be kept as a table.
bool join_fixed_side(const Node *join, Side *fixed);

// Finds only the keys and the residual condition.
bool join_split_condition(Arena *arena, const Node *join, JoinStrategy *strategy);

// Whether sending `bytes` to every rank beats shuffling them and `saved` bytes more.
bool broadcast_pays(const Context *ctx, double bytes, double saved, uint32_t ranks);

// Whether to copy all of `side` to every rank, and leave the other side where it is.
bool join_should_broadcast(const Context *ctx, const Node *join, const Flow *inputs, Side side, uint32_t ranks);

// Where the join's rows lie afterwards.
bool join_placement(Arena *arena, const Node *join, const Flow *inputs, const JoinStrategy *strategy,
                    Placement *placement);

// For a set operation, whose key is the whole row.
Route set_route(const Node *set, const Flow *inputs, uint32_t input);
bool set_placement(Arena *arena, const Node *set, const Flow *inputs, Placement *placement);

// Whether repeated rows of an input can be dropped before the shuffle.
bool set_drops_duplicates(const Node *set);

// For a NODE_AGGREGATE. ROUTE_NONE means that each group's rows are on one rank already.
Route aggregate_route(const Node *aggregate, const Flow *input);
bool aggregate_placement(Arena *arena, const Node *aggregate, const Flow *input, Placement *placement);
