// Keeps a pipeline within the thread's stack.
//
// A batch is pushed through all the maps and streaming joins of a pipeline by nested calls, and each holds arrays on
// the stack. Where those would not fit, the pipeline so far runs into a store. Producing is local, so ranks need not
// agree.
#pragma once

#include "exec/producer.h"

// For a producer that has just been opened.
bool pipeline_fit_stack(Producer *producer);
