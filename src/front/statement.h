// A query as the command that would run it.
#pragma once

#include "base/arena.h"
#include "relmr/relmr.h"

const char *verb_name(relmr_verb verb);

// Holds all that decides the result and nothing else, quoted for a POSIX shell.
const char *statement_text(Arena *arena, const relmr_query *query, const relmr_options *options);

// The same for one statement of a job, after the text of the views before it.
const char *job_statement_text(Arena *arena, const relmr_job *job, const relmr_options *options, Bytes views,
                               Bytes statement);
