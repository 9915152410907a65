// The map of one side of a join: it computes the keys, and makes rows of them and of the columns that are used later.
#pragma once

#include "exec/producer.h"
#include "reduce/join/join.h"

typedef struct {
    Producer *producer;
    const RowLayout *layout;
    const Expr *const *exprs; // one for each column of the layout
    RowSink *keyless;         // takes the rows with a NULL key, which can have no partner; NULL drops them
} JoinInput;

// What the rows of a join by nearness carry besides.
typedef struct {
    const Expr *const *operands;
    uint32_t operand_count;
    Schema columns;
} JoinExtras;

typedef struct {
    const Expr *const *keys;
    uint32_t key_count;
    Schema output; // the input's columns that are here or in `residual` are carried along
    Schema residual;
    bool keeps_keyless;
    JoinExtras extras;
} JoinColumns;

// For an input that has `columns`. Leaves its producer to be set.
bool join_input_init(Arena *arena, JoinInput *input, const Schema *columns, const JoinColumns *needs);

// The same for both inputs of a two-way join. `extras` is by side, or NULL.
bool join_specify(Arena *arena, const Stage *stage, const JoinExtras *extras, JoinSpec *spec, JoinInput inputs[2]);

// Gives the input a partition for its rows with a NULL key, if a join of this kind keeps them.
bool join_input_keep_keyless(JoinInput *input, JoinKind kind, Side side, Partition **keyless);

// Collective. Counts the first side of a join from this rank's share, and sets `changed` if it is now to be broadcast.
bool join_reconsider(Producer *join, uint64_t rows, uint64_t bytes, bool *changed);

// Pushes the rows of a JoinInput whose keys are not NULL.
bool join_input_feed(void *input, RowSink *sink);

// The same for a reducer, whose time is counted as such. It is NULL after a failure.
bool join_input_stream(JoinInput *input, RowSink *reducer);

// Whether the budget has room for one more table of a join that streams, which it then counts.
bool run_takes_stream(Run *run, uint64_t rows, uint64_t bytes);
