// Pushes a dependent join down through its subquery, after Neumann and Kemper, "Unnesting Arbitrary Queries".
#pragma once

#include "optimize/unnest/flat.h"

// The rows of `node` for all outer rows. A node is flattened once, in the innermost frame on whose own references it
// depends, so its readers share the result. One that depends on none has no tags, and keeps its columns.
const Flat *flatten(Frame *frame, const Node *node);

// For a NODE_AGGREGATE that depends on the frame. Where it has no keys, an outer row without input gets no row.
const Flat *flatten_groups(Frame *frame, const Node *aggregate);

// The columns of such an aggregate without keys, after an outer join has padded them: count is 0, not NULL.
const Expr *const *over_padding(Arena *arena, const Node *aggregate);

// The same for single kinds of node, in files of their own.
const Flat *flatten_join(Frame *frame, const Node *join);
const Flat *flatten_recursion(Frame *frame, const Node *recursion);
const Flat *flatten_dependent_join(Frame *frame, const Node *join);
