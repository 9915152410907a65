// A join in which one side stays where the order of its table has it. ordered_join.c has the method.
#pragma once

#include "exec/shuffle.h"

// A zeroed one is that of a join that is routed otherwise.
typedef struct {
    const Slicing *slicing; // of the side that stays
    uint32_t key;           // by which that is clustered
    Estimate fullest;       // the other side's rows on the rank that gets most
} OrderedJoin;

// Collective. Chooses the routes of a join whose inputs are open, and fills in `ordered` if it goes by ROUTE_ORDER.
bool join_choose_routes(Producer *join, OrderedJoin *ordered);

// Collective. As stage_shuffle(), along that route. Rows that are on their rank already do not count as shuffled.
bool ordered_join_send(Producer *join, const OrderedJoin *ordered, const Feeder *feeder, Partition *target);
