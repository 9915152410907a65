// Jobs of SQL statements.
#pragma once

#include "exec/stats.h"
#include "relmr/relmr.h"

// Collective.
bool run_job(Context *ctx, const relmr_job *request, const relmr_options *options, Stats *stats);
