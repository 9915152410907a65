// Moves rows between ranks in bounded rounds of MPI_Alltoallv.
//
// A rank has one slot of fixed size for each other rank, and starts a round when any slot is full; so a round's size is
// bounded whatever the skew. A rank that has finished joins rounds until all have. A rank's own rows are never sent.
// Between creating and finishing an exchange, the ranks make no other collective call.
#pragma once

#include "data/row.h"

typedef struct Exchange Exchange;

// `receiver` gets this rank's rows, and must not communicate.
Exchange *exchange_create(Context *ctx, const RowLayout *layout, RowSink *receiver);
void exchange_free(Exchange *exchange);

// Sends each row to its rank. May run rounds.
bool exchange_send(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks);

// Collective. Delivers what is left, and adds the number of rounds to `rounds`.
bool exchange_finish(Exchange *exchange, uint64_t *rounds);
