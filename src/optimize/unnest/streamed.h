// A lateral subquery that makes its rows from the outer row alone, as unnest(t.a) does, needs no join. Its steps become
// steps of the outer rows, which stay where they are.
#pragma once

#include "plan/build.h"

// The rows of a dependent join; NULL, with no failure, where its subquery is of another form.
const Node *join_streamed(Planner *planner, const Node *join);
