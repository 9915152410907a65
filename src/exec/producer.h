// A plan as it runs.
//
// Opening a node is collective: it runs every shuffle below the node, and leaves their rows in stores. Producing is
// local: it reduces those stores or scans a table, and pushes batches through the maps above. So at any time only the
// last sink of a pipeline communicates.
#pragma once

#include "base/stack.h"
#include "data/partition.h"
#include "exec/stats.h"
#include "optimize/flow.h"

// The state of one statement, or of one iteration of a recursion in it.
typedef struct {
    Context *ctx;
    Arena *arena;
    Stats *stats;
    struct Loop *loop; // in an iteration
    const Node *opening;
    Buffer stages;            // of StageStats *
    Buffer partitions;        // of Partition *, freed at the end
    uint64_t streaming_bytes; // of the tables of joins that stream, which may all be in use at once
    Stack stack;
} Run;

void run_free(Run *run);

// Lives in the run's arena.
typedef struct Producer Producer;
struct Producer {
    bool (*produce)(Producer *producer, Sink *sink); // at most once
    Run *run;
    const Node *node;
    Producer **inputs;
    const Flow *input_flows;
    Flow flow;
    uint64_t work;            // rows that producing will count as progress on this rank
    const Producer *streamed; // of a join: the input that it has not shuffled, and runs as it produces
    uint64_t stack_bytes;     // that a push may take through its whole pipeline
    void *state;
};

// Collective.
Producer *producer_open(Run *run, const Node *node);

// Each finishes opening a producer of its kind, whose inputs are open and whose flow is estimated.
bool open_leaf(Producer *producer);
bool open_filter(Producer *producer);
bool open_project(Producer *producer);
bool open_expand(Producer *producer);
bool open_concat(Producer *producer);
bool open_set(Producer *producer);
bool open_join(Producer *producer);
bool open_multiway(Producer *producer);
bool open_recursion(Producer *producer);
bool open_new_rows(Producer *producer);
bool open_aggregate(Producer *producer);
bool open_sort(Producer *producer);
bool open_limit(Producer *producer);
bool open_user_job(Producer *producer);

// Produces the values of `exprs` over the rows of `producer`.
bool produce_exprs(Producer *producer, const Expr *const *exprs, uint32_t count, Sink *sink);

// Pushes all of a producer's rows to `sink` in `layout`.
bool produce_rows(Producer *producer, const RowLayout *layout, RowSink *sink);
