// A plan as it runs.
//
// Opening a node is collective: it runs every shuffle below the node, and leaves their rows in stores. Producing is
// local: it reduces those stores or scans a table, and pushes batches through the maps above. So at any time only the
// last sink of a pipeline communicates.
#pragma once

#include "data/partition.h"
#include "exec/stats.h"
#include "plan/flow.h"

// The state of one statement.
typedef struct {
    Context *ctx;
    Arena *arena;
    Buffer stages;     // of StageStats *
    Buffer partitions; // of Partition *, freed at the end
} Run;

// Lives in the run's arena.
typedef struct Source Source;
struct Source {
    bool (*produce)(Source *source, Sink *sink); // at most once
    Run *run;
    const Node *node;
    Source **inputs;
    const Flow *input_flows;
    Flow flow;
    uint64_t work; // rows that producing will count as progress on this rank
    void *state;
};

// Collective.
Source *source_open(Run *run, const Node *node);

// Each finishes opening a source of its kind, whose inputs are open and whose flow is estimated.
bool open_scan(Source *source);
bool open_filter(Source *source);
bool open_project(Source *source);
bool open_concat(Source *source);
bool open_set(Source *source);
bool open_join(Source *source);

// Produces the values of `exprs` over the rows of `source`.
bool produce_exprs(Source *source, const Expr *const *exprs, uint32_t count, Sink *sink);
