// What a job is given: its text, and the names of -t and -D.
#pragma once

#include "base/memory.h"
#include "front/bind/bind_query.h"
#include "relmr/relmr.h"

// Collective. A file's text is kept in `storage`, which the caller frees.
bool job_text_load(Context *ctx, const relmr_job *job, Buffer *storage, Source *source);

// Fills in a catalog that has its arena.
bool job_names_load(const relmr_job *job, const relmr_options *options, Catalog *catalog);
