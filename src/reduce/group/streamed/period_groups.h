// Groups rows that come period by period: one of the keys keeps each value for a long run of rows, and never has it
// again on any rank. The results of a period leave when the next begins.
#pragma once

#include "reduce/group/groups.h"

typedef struct PeriodGroups PeriodGroups;

// `key` is an integer or a string, and never NULL.
PeriodGroups *period_groups_create(Context *ctx, const Aggregation *aggregation, uint32_t key, Sink *sink);
void period_groups_free(PeriodGroups *groups);

// Takes the input's batches.
Sink *period_groups_sink(PeriodGroups *groups);

// Pushes the results of the last period.
bool period_groups_finish(PeriodGroups *groups);
