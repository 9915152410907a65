// The reduce side of a program's job.
#pragma once

#include "data/store/partition.h"
#include "reduce/user/user_job.h"

// Calls the reducer for each key in `inputs`, one partition for each of the job's, and empties them. For a sorted job
// they have one bucket. `keys` is the layout of the key alone.
bool reduce_user_job(const UserJob *job, const RowLayout *keys, const Partition *inputs, const Schema *result,
                     Sink *sink);
