// A join of a stream with a table in which no row has more than one partner that counts. lookup.c has the method.
#pragma once

#include "reduce/join/join.h"

typedef struct Lookup Lookup;

// For the table of join_stream().
bool lookup_applies(const JoinSpec *spec, const KeyTable *table);

// `built` is the side in the table. The arguments outlive it.
Lookup *lookup_create(const JoinSpec *spec, Side built, const KeyTable *table, Sink *sink);
void lookup_free(Lookup *lookup);

// Takes batches with the columns of the other side's layout. Their keys may be NULL.
Sink *lookup_sink(Lookup *lookup);
