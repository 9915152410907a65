// The running states of one aggregate, in an array by group id. A zeroed state has seen no rows.
//
// Ids count from 1, as in a key table. Rows whose argument is NULL go to group 0, which nobody reads, so the loops
// that add rows never test for NULL. No result depends on the order of the rows, or on how they were shared out.
#pragma once

#include "reduce/group/exact/bins.h"
#include "reduce/group/slide.h"
#include "reduce/kinds.h"

// The id of all rows when there are no keys.
enum { SOLE_GROUP = 1 };

enum { MOST_ARGUMENTS = 2, MOST_SUMS = 8 };

typedef struct {
    Context *ctx;
    const struct AccumulatorMethods *methods; // of the overload that the arguments chose
    AggregateFunction function;
    uint32_t argument_count;
    Type arguments[MOST_ARGUMENTS]; // of one item, where arrays are taken item by item; TYPE_NULL for none
    Type result;
    uint32_t items;                       // of such an array, and else 1. A group has a state for each
    size_t state_bytes;                   // without the tally where none is needed
    Buffer states;                        // by id, from 0
    Arena values;                         // the copies that states point to
    Tails tails;                          // of the exact sums in states
    Bins bins[MOST_SUMS];                 // for each of those sums
    VectorBuffer scratch[MOST_ARGUMENTS]; // for arguments without their NULLs, and for what is given out
} Accumulator;

// `arguments` has two types for a function that takes a pair, and is not read for one that takes no argument; so with
// the vectors below. `may_see_none` says that a group can end without a value. It holds no memory until
// accumulator_cover().
Accumulator accumulator_for(Context *ctx, AggregateFunction function, const Type *arguments, bool may_see_none);
void accumulator_free(Accumulator *accumulator);

// The column in which unfinished groups travel. It has no id, and may be of any type: floats' sums are strings.
Field accumulator_partial_field(const Accumulator *accumulator);

// Forgets all groups.
void accumulator_reset(Accumulator *accumulator);

// Adds empty states for the ids up to `groups` that have none.
bool accumulator_cover(Accumulator *accumulator, uint32_t groups);
uint64_t accumulator_bytes(const Accumulator *accumulator);

// Each takes at most BATCH_ROWS rows. With `ids` NULL they all belong to SOLE_GROUP. A partial that is NULL is empty.
bool accumulator_update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, uint32_t rows);
bool accumulator_merge(Accumulator *accumulator, const uint32_t *ids, Vector partials, uint32_t rows);

// The first of those, for rows that all belong to the group `id`.
bool accumulator_update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, uint32_t rows);

// The same for ids that count up by one.
bool accumulator_update_range(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, uint32_t rows);

// Each gives the groups from the id `first` on, valid until the next call.
bool accumulator_partials(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *partials);
bool accumulator_results(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *results);

// Whether its state is exact, and so can give rows back.
bool accumulator_slides(const Accumulator *accumulator);

// Moves the state of SOLE_GROUP along the frames, and gives the result after each step, valid until the next call.
// With `results` NULL nothing is finished, so nothing overflows. The accumulator must be one that `may_see_none`.
bool accumulator_slide(Accumulator *accumulator, const Slide *slide, Vector *results);

#define NO_ROW_CHOSEN UINT32_MAX

// For an accumulator that does not slide, and has no `items`: its result is the first argument of one row. Gives that
// row for each frame [begins[i], ends[i]) of `arguments`, or NO_ROW_CHOSEN. Neither array descends. No state is used.
bool accumulator_choose(Accumulator *accumulator, const Vector *arguments, const uint32_t *begins, const uint32_t *ends,
                        uint32_t frames, uint32_t *chosen);
