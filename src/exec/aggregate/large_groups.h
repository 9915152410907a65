// The groups that have too many values for one rank. These stay where they are, in a funnel that spans the ranks.
#pragma once

#include "exec/producer.h"
#include "reduce/holistic/funnel.h"

// Start one with its first three members, and the table's context.
typedef struct {
    Run *run;
    StageStats *stats;
    const Selection *selection;
    KeyTable keys; // the same on all ranks; an id is one more than the group's number in the funnel
    Funnel funnel;
} LargeGroups;

void large_groups_free(LargeGroups *large);

// Collective. Chooses them by the ranks' `tallies`, which it empties, among `rows` over all ranks. With `tallies` NULL
// there are none, but for the one group of an aggregation without keys.
bool large_groups_choose(LargeGroups *large, Partition *tallies, uint64_t rows);

// A sink that adds the rows whose keys hash to this rank to `own`.
typedef struct {
    RowSink sink;
    Partition *own;
    RowSink *others; // gets the rest; may be NULL
} HomeSplitter;

HomeSplitter home_splitter_for(Partition *own, RowSink *others);

// A sink for singles or runs that takes the values of large groups, and passes the other rows on.
typedef struct {
    RowSink sink;
    LargeGroups *large;
    const RowLayout *layout;
    RowSink *next;
    uint64_t rows, bytes; // that it has looked through
} Diverter;

Diverter diverter_for(LargeGroups *large, const RowLayout *layout, RowSink *next);

// Takes their values out of rows that came to this rank before they were known. Those no longer count as added.
bool large_groups_reclaim(LargeGroups *large, Partition *rows);

// Collective. Adds each group's result to `results` on the rank that its key hashes to.
bool large_groups_finish(LargeGroups *large, Partition *results);
