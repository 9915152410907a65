// The map side of an aggregation: folds batches into groups for as long as that pays.
#pragma once

#include "reduce/group/groups.h"
#include "reduce/table/combiner.h"

// It must not be moved.
typedef struct {
    Sink sink;
    RowSink bypass; // takes the rows of `raw`
    Sink slices;
    Sink hot; // takes the batches of `hot_rows`
    Decoder hot_rows;
    RowSink *next;
    Vector *slice; // the columns of a part of a batch
    Combiner combiner;
    Groups groups;
    bool holds_rows;
    Encoder raw;
    Encoder partial;
} GroupCombiner;

// Its sink takes the input's batches. Rows that bypass it go to `raw`, and folded groups to `partial`. Without keys
// every row is folded. Free it even when this fails.
bool group_combiner_init(Context *ctx, GroupCombiner *folder, const Aggregation *aggregation, RowSink *raw,
                         RowSink *partial);
void group_combiner_free(GroupCombiner *folder);

// Passes on the groups that it still holds.
bool group_combiner_finish(GroupCombiner *folder);
