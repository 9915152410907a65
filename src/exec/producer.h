// A plan of stages as it runs.
//
// Opening a map is collective: it runs every shuffle of the stages that it reads, and leaves their rows in stores.
// Producing is local: it reduces those stores or scans a table, and pushes batches through the steps above. So at any
// time only the last sink of a pipeline communicates.
#pragma once

#include "base/stack.h"
#include "data/sieve/sieve.h"
#include "data/store/partition.h"
#include "exec/stats.h"
#include "stages/stage.h"
#include "table/scan.h"

// What a statement keeps of one stage, from one reader or iteration to the next.
typedef struct {
    StageStats stats;
    void *kept; // by a store or an invariant join
} StageState;

// Frees what a stage has kept, once its run or its loop is over.
typedef struct {
    void (*release)(void *kept);
    void *kept;
} Release;

// A recursion that is running.
typedef struct {
    const Partition *new_rows; // that the last iteration found on this rank
    uint64_t new_row_count;    // over all ranks
    Buffer *releases;          // of Release; those of a recursion inside another wait for the outermost
} Loop;

// One statement, or one iteration of a recursion in it. What does not vary runs in the statement's.
typedef struct Run Run;
struct Run {
    Context *ctx;
    Arena *arena; // lives as long as the run
    Stats *stats;
    StageState *stages;       // the statement's, by number less one
    Run *statement;           // may be this run itself
    const Loop *loop;         // in an iteration; else NULL
    Buffer releases;          // of Release, for its end
    uint64_t streaming_bytes; // of the tables of joins that stream, which may all be in use at once
    uint64_t sieve_bytes;
    Slicing *slicings; // of the statement
    Stack stack;
};

// Has `release` called when the run ends, however it does. After a failure here it is not called.
bool run_release_at_end(Run *run, void (*release)(void *kept), void *kept);
void run_free(Run *run);

static inline StageState *run_stage_state(const Run *run, const Stage *stage) {
    return &run->stages[stage->number - 1];
}

// An open step of a map, or an open stage. Lives in its run's arena.
typedef struct Producer Producer;
struct Producer {
    bool (*produce)(Producer *producer, Sink *sink); // at most once
    Run *run;
    const Map *map;
    const Node *node;   // the map's: the batches have its columns
    const Stage *stage; // that the map reads, or NULL
    StageStats *stats;  // of that stage
    Producer **inputs;  // of the stage, or else of the step
    Properties *input_properties;
    Routing routing; // of the stage, chosen anew on what its inputs turned out to be
    Properties properties;
    uint64_t work;            // rows that producing will count as progress on this rank
    const Producer *streamed; // of a join: the input that it has not shuffled, and runs as it produces
    uint64_t stack_bytes;     // that a push may take through its whole pipeline
    void *state;
    const Partition *held; // its rows, once its reader has made them wait
    ColumnIds wanted;      // the columns by which stages above would like its rows clustered
    bool is_in_hash_order; // it gives its rows bucket by bucket, so the first are a fair sample of all
    SieveList sieves;      // of joins above; once it is open, those that did not pass into an input
    bool (*produce_all)(Producer *producer, Sink *sink); // what `produce` was before it applied them
};

// Collective.
Producer *producer_open(Run *run, const Map *map);

// Collective. Opens input `i` of a stage in `run`, which is the producer's or the statement's.
bool producer_open_input(Producer *producer, Run *run, uint32_t i);

// The same with other sieves than those that pass into that input.
bool producer_open_sieved_input(Producer *producer, Run *run, uint32_t i, SieveList sieves);
bool sieves_for_input(const Producer *producer, uint32_t input, SieveList *passed);

// Collective. Opens both inputs of a join. Where it pays, the keys of one then sieve the other.
bool join_open_inputs(Producer *join);

// Makes an open producer drop rows by the sieves that none of its inputs has taken.
void sieves_apply(Producer *producer);

// Collective. Chooses a stage's routes from its `input_properties`.
bool producer_route(Producer *producer);

// Each finishes opening a producer whose inputs are open, and whose properties and routes are worked out.
bool open_leaf(Producer *producer);
bool open_new_rows(Producer *producer);
bool open_filter(Producer *producer);
bool open_project(Producer *producer);
bool open_expand(Producer *producer);
bool open_generate(Producer *producer);
bool open_concat(Producer *producer);
bool open_limit(Producer *producer);
bool open_set(Producer *producer);
bool open_multiway(Producer *producer);
bool open_aggregate(Producer *producer);
bool open_sort(Producer *producer);
bool open_group_limit(Producer *producer);
bool open_window(Producer *producer);
bool open_user_job(Producer *producer);

// These decide for themselves when, and how often, their inputs are opened.
bool open_join(Producer *producer);
bool open_invariant_join(Producer *producer);
bool open_near(Producer *producer);
bool open_recursion(Producer *producer);
bool open_store(Producer *producer);

ScanSpec scan_spec(const Producer *producer, const Schema *columns);

// Pushes `columns` of the rows of an open scan, as producing it would.
bool scan_slice(const Producer *producer, const Schema *columns, Sink *sink);

// The `wanted` of input `i`.
ColumnIds order_wanted_of_input(const Producer *producer, uint32_t i);

// Collective. Cuts a scan's slices at changes of a wanted column, if one seems to be sorted, and sets its clustering.
bool order_cut_slices(Producer *scan);

// Collective. Settles whether the order holds.
bool order_prove(Run *run, Slicing *slicing);

// Produces the values of `exprs` over the rows of `producer`.
bool produce_exprs(Producer *producer, const Expr *const *exprs, uint32_t count, Sink *sink);

// Pushes all of a producer's rows to `sink` in `layout`.
bool produce_rows(Producer *producer, const RowLayout *layout, RowSink *sink);
