// Rows that come in the order of their keys need no sort, but for those that tie.
#pragma once

#include "reduce/sort/sorter.h"
#include "reduce/sort/steps.h"

// A run of rows with equal keys.
typedef struct {
    uint64_t rows;
    uint64_t bytes;
} TieRun;

// The most bytes of one run that a TieSorter should get.
uint64_t longest_tie_run(const Context *ctx);

// Its sink passes rows on, and compares them until one is out of order.
typedef struct {
    RowSink sink;
    RowSink *next;
    StepFinder finder; // without the keys that settle ties
    bool settles_ties; // if not, it counts none
    bool is_in_order;  // and no run is too long
    bool has_ties;
    uint64_t rows;      // so far
    uint64_t run_bytes; // of the run at hand, but for its first row
    TieRun first_run;
    Buffer ends; // the SpelledKey of the first row; after order_watch_finish() also that of the last
} OrderWatch;

OrderWatch order_watch_for(Context *ctx, const SortOrder *order, RowSink *next);
bool order_watch_finish(OrderWatch *watch);
void order_watch_free(OrderWatch *watch);

// Its sink takes rows that are in order but for their ties, and sorts them a few whole runs at a time.
typedef struct {
    RowSink sink;
    RowSink *next;
    StepFinder finder;
    Sorter held;
} TieSorter;

TieSorter tie_sorter_for(Context *ctx, const SortOrder *order, RowSink *next);
bool tie_sorter_finish(TieSorter *sorter);
void tie_sorter_free(TieSorter *sorter);

// The rows of a batch from `first` up to `end`.
void rows_slice(const RowBatch *batch, uint32_t first, uint32_t end, RowBatch *slice);
