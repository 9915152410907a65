// The running states of one aggregate, in an array by group id. A zeroed state has seen no rows.
//
// Ids count from 1, as in a key table. Rows whose argument is NULL go to group 0, which nobody reads, so the loops
// that add rows never test for NULL.
#pragma once

#include "base/arena.h"
#include "data/batch.h"
#include "reduce/kinds.h"

// The id of all rows when there are no keys.
enum { SOLE_GROUP = 1 };

typedef struct {
    Context *ctx;
    const struct AccumulatorMethods *methods; // of the overload that the argument chose
    AggregateFunction function;
    Type argument; // TYPE_NULL when the function takes none
    Type result;
    size_t state_bytes;   // without the tally where none is needed
    Buffer states;        // by id, from 0
    Arena values;         // what states point to
    VectorBuffer scratch; // for arguments without their NULLs, and for results
} Accumulator;

// `may_see_none` says that a group can end without a value. It holds no memory until accumulator_cover().
Accumulator accumulator_for(Context *ctx, AggregateFunction function, Type argument, bool may_see_none);
void accumulator_free(Accumulator *accumulator);

// The column in which unfinished groups travel. It has no id.
Field accumulator_partial_field(const Accumulator *accumulator);

// Forgets all groups.
void accumulator_reset(Accumulator *accumulator);

// Adds empty states for the ids up to `groups` that have none.
bool accumulator_cover(Accumulator *accumulator, uint32_t groups);
uint64_t accumulator_bytes(const Accumulator *accumulator);

// Each takes at most BATCH_ROWS rows. With `ids` NULL they all belong to SOLE_GROUP.
bool accumulator_update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, uint32_t rows);
bool accumulator_merge(Accumulator *accumulator, const uint32_t *ids, Vector partials, uint32_t rows);

// Each gives the groups from the id `first` on, valid until the next call.
bool accumulator_partials(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *partials);
bool accumulator_results(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *results);
