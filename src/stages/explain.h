// A plan in words, stage by stage.
#pragma once

#include "plan/node.h"

// Appends to `text` the stages that an optimised plan would run on `ranks` ranks.
bool plan_explain(Planner *planner, const Node *root, uint32_t ranks, Buffer *text);

// What the reducer of a node that has one does, such as "left join".
const char *reducer_name(const Node *node);
