// The one rule for what an output may replace; docs/results.md has it as a table.
#pragma once

#include "output/target.h"

// Refuses a target whose file must not be replaced. It looks at the file system, so one rank calls it.
bool target_check(Context *ctx, const Target *target, const OutputOptions *options);
