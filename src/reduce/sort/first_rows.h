// The combiner of a sort of which only each group's first rows are used: drops rows that cannot be among those.
#pragma once

#include "data/encoder.h"
#include "reduce/sort/group_limit.h"
#include "reduce/sort/thresholds.h"
#include "reduce/table/key_table.h"

// Gives each group a word, where its keys are too long to be one.
typedef struct {
    RowSink sink;    // takes the rows of `encoder`
    Encoder encoder; // of the keys alone
    Vector *columns; // room for them; NULL where the group's digit is its word
    KeyTable table;  // whose ids are the words
    bool adds;       // groups that are new
    uint64_t *words; // where the next go
} GroupNamer;

// Its sink takes batches. It must not be moved.
typedef struct {
    Sink sink;
    Context *ctx;
    const SortOrder *order;
    GroupCut cut;
    GroupNamer namer;
    Thresholds thresholds;
    bool learns;             // false once the candidates are judged again
    uint64_t rows_to_bypass; // before the thresholds are tried again
    BatchBuffer picked;      // the rows of a batch that pass
    Partition candidates;    // the rows that passed when they came
    Encoder to_candidates;
    Encoder to_next;
    GroupTrimmer trimmer; // between `to_next` and the next sink, where rows are numbered one by one
} FirstRows;

// `cut.last` is more than 0. Free it even when this fails.
bool first_rows_init(Arena *arena, FirstRows *first, const SortOrder *order, GroupCut cut, RowSink *next);
void first_rows_free(FirstRows *first);

// Passes on the rows that it holds.
bool first_rows_finish(FirstRows *first);
