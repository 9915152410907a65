// Estimates from a bounded sample of the table below a node.
#pragma once

#include "optimize/estimate/profile.h"
#include "plan/node.h"

// A glance reads as many rows as a study, but in fewer places.
typedef enum { SAMPLE_GLANCE, SAMPLE_STUDY } SampleEffort;

// The rows of the tables that a sample of `node` would be drawn from, or NaN if it can have none.
double sample_table_rows(const Node *node);

// Local. Estimates the rows of a pruned `node`, and profiles `keys` over them. False where the node is more than
// filters, projections and unions of tables, or the sample fails; that is no error, since a run would meet the same
// one.
bool sample_node(const Node *node, SampleEffort effort, const Expr *const *keys, uint32_t key_count, double *rows,
                 KeyProfile *profiles);
