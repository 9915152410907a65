// Makes a rank that waits give up its core. It would otherwise spin through its time slice, while the rank that it
// waits for has no core. That happens with more ranks than cores, and on any machine that has other work.
#pragma once

#include <stdbool.h>

// Before MPI starts. `is_crowded` says that there are more ranks than cores.
void idle_ranks_yield(bool is_crowded);
