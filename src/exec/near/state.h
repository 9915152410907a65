// What the steps of the stage for joins by nearness share. near.c has the method.
#pragma once

#include "exec/join/join_input.h"
#include "exec/shuffle.h"
#include "reduce/near/join/joiner.h"

typedef struct {
    Producer *producer;
    NearSpec spec;
    JoinInput inputs[2];
    const Expr *boxes[2]; // by side: the box, if it is an operand of that side
    Partition *parked[2]; // the rows before they are dealt; NULL for a side that streams
    Partition *alone[2];  // rows that can have no partner and that the join keeps; they are never sent
    bool is_local;        // a side was broadcast, so no other row leaves its rank
    Cuts rank_cuts;
    Dealing dealing;
    Cells cells;
    Partition *chosen;  // the result for the rows that did not wander
    Partition *records; // of the guests that this rank issued
    RowSink replies;    // takes the replies for those
} NearJoin;

// Works out the inputs, and the part of the spec that does not depend on the rows.
bool near_specify(NearJoin *join);

// Works out the rest, once the box is known.
void near_arrange(NearJoin *join, Side indexed, Side carrier, bool wanders);

// Collective. Finds the box, after any side that has it was parked.
bool near_find_box(NearJoin *join);

// Collective. Cuts cells, deals the parked rows to them, and settles all that needs other ranks.
bool near_fill_cells(NearJoin *join);
