// An aggregate that needs all the values of a window's frame: a holistic one, or any with DISTINCT.
//
// It keeps the frame's values in memory, within the budget. A step takes a time that is logarithmic in their number,
// but for the text that string_agg() puts out.
#pragma once

#include "reduce/group/slide.h"
#include "reduce/kinds.h"

typedef struct Moving Moving;

// It starts with no rows. It keeps a pointer to the aggregate's options, and does not read its `columns`.
Moving *moving_create(Context *ctx, const Aggregate *aggregate, bool distinct, const Type *argument_types, Type result);

// Accepts NULL.
void moving_free(Moving *moving);

// Forgets all rows.
void moving_clear(Moving *moving);

// The steps to give the next slide that has results, so that their texts take about 1 MiB.
uint32_t moving_most_steps(const Moving *moving);

// The slide has a vector for each argument. Gives a result for each step, valid until the next call, unless `results`
// is NULL.
bool moving_slide(Moving *moving, const Slide *slide, Vector *results);
