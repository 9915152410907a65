// What lasts from one iteration of a recursion to the next.
//
// Each iteration opens the step anew, in a run of its own. Parts of the step that do not read the new rows run only
// once, in the run around the recursion, and their rows or tables are kept here.
#pragma once

#include "exec/producer.h"

typedef struct {
    const Node *node;
    StageStats *stage;
    Partition *rows;          // of a part that does not vary
    struct LastingJoin *join; // of a join with such a part
} LoopEntry;

typedef struct Loop {
    Run *outer;
    Buffer entries; // of LoopEntry *
    const Partition *new_rows;
    uint64_t new_row_count; // over all ranks
} Loop;

// Made on first use.
LoopEntry *loop_entry(Loop *loop, const Node *node);
void loop_free(Loop *loop);

// Collective. Opens a part that does not vary.
Producer *open_fixed_part(Run *run, const Node *node);

// Collective. Opens a join for which join_fixed_side() holds.
Producer *open_lasting_join(Run *run, const Node *node, Side fixed);
void lasting_join_free(struct LastingJoin *join);

// A producer of the rows in `rows`, which has the node's columns in its order. With READ_KEEP they stay.
void produce_from(Producer *producer, const Partition *rows, ReadMode mode);
