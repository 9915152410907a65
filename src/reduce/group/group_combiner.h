// The map side of an aggregation: folds batches into groups for as long as that pays.
#pragma once

#include "reduce/group/groups.h"
#include "reduce/table/combiner.h"

// In laps, the rows are likely to pass many keys again and again, in the same order.
typedef enum { KEYS_IN_ANY_ORDER, KEYS_IN_LAPS } KeyOrder;

// It must not be moved.
typedef struct {
    Sink sink;            // takes the input's batches
    RowSink bypass;       // takes the rows of `raw`
    Sink slices;          // takes those batches in parts with little text
    Sink hot;             // takes the batches of `hot_rows`
    Decoder hot_rows;     // decodes the bypassing rows whose keys are hot
    RowSink *next;        // gets the other bypassing rows
    Vector *slice;        // the columns of a part of a batch, and of a part of that
    Combiner combiner;    // has the table of keys; unused without keys
    Groups groups;        // the states beside that table
    bool holds_rows;      // some were folded since groups last left
    bool leaves_at_turns; // see group_combiner.c
    KeyTrail origin;      // the keys of the first row
    Encoder raw;          // encodes the batches that bypass the table
    Encoder partial;      // encodes the groups that leave
} GroupCombiner;

// Its sink takes the input's batches. Rows that bypass it go to `raw`, and folded groups to `partial`. Without keys
// every row is folded. Free it even when this fails.
bool group_combiner_init(Context *ctx, GroupCombiner *folder, const Aggregation *aggregation, KeyOrder order,
                         RowSink *raw, RowSink *partial);
void group_combiner_free(GroupCombiner *folder);

// Passes on the groups that it still holds.
bool group_combiner_finish(GroupCombiner *folder);

// Forgets those groups, and starts as if no row had come.
bool group_combiner_restart(GroupCombiner *folder);
