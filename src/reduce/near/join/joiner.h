// A join by nearness within one rank, in all its kinds. joiner.c has the method.
#pragma once

#include "reduce/near/cells/cells.h"

typedef struct NearJoiner NearJoiner;

// The result goes to `sink`, and the replies for guests to `replies`. `wanderers` is for PASS_HOME, and else NULL.
NearJoiner *near_joiner_create(Dealing *dealing, Sink *sink, RowSink *replies, RowSink *wanderers);

// Returns the number of pairs that it tried.
uint64_t near_joiner_free(NearJoiner *joiner);

bool near_join_cells(NearJoiner *joiner, Cells *cells, Pass pass);

// Indexes all of `rows`, whose side must not be tracked, and returns the sink for the other side's.
RowSink *near_join_stream(NearJoiner *joiner, const Partition *rows);
bool near_join_end_stream(NearJoiner *joiner);

// The sink for rows of `side` that are given alone. Valid until the next call.
RowSink *near_join_alone(NearJoiner *joiner, Side side);
