// Estimates from a bounded sample of the table below a node.
#pragma once

#include "optimize/estimate/profile.h"
#include "plan/node.h"

// Local. Estimates the rows of a pruned `node`, and profiles `keys` over them. False where the node is more than
// filters, projections and unions of tables, or the sample fails; that is no error, since a run would meet the same
// one.
bool sample_node(const Node *node, const Expr *const *keys, uint32_t key_count, double *rows, KeyProfile *profiles);
