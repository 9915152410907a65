// The files that a job will write, checked together before any work. Only rank 0 looks at the file system.
#pragma once

#include "base/memory.h"
#include "front/parse/source.h"
#include "relmr/relmr.h"
#include "table/table.h"

// Fill in the first three fields and zero the rest.
typedef struct {
    Arena *arena; // lives for the job
    const Source *source;
    const relmr_options *options;
    size_t added;
    Buffer files;           // of JobOutput, on rank 0
    uint64_t existing;      // how many of them are there already
    uint64_t first_missing; // where the first statement stands whose file is not; UINT64_MAX for none
} JobOutputs;

// Collective. Refuses a `target`, as output_options() takes it, of the statement at `offset`, that cannot be written or
// must not be replaced.
bool job_outputs_add(JobOutputs *outputs, Arena *scratch, const char *target, size_t offset);

// Collective, after the last is added. Refuses a file that two statements write, or that is the job's own.
bool job_outputs_finish(JobOutputs *outputs, const char *job_file);

// Collective. Refuses inputs of the statement at `offset` that a later one would replace.
bool job_outputs_check_inputs(const JobOutputs *outputs, size_t offset, const Table *const *tables, uint32_t count);
