// Moves rows between ranks in bounded rounds of MPI_Alltoallv.
//
// From its first row until it has finished, the ranks make no other collective call, and send through no other
// exchange.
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

// Gathers rows with their ranks one at a time, for routes that copy a row to several. Flush it while they are valid.
typedef struct {
    Exchange *exchange;
    RowBatch rows;
    uint32_t ranks[ROW_BATCH];
} Outbox;

static inline void outbox_init(Outbox *outbox, Exchange *exchange) {
    outbox->exchange = exchange;
    rows_set_count(&outbox->rows, 0);
}

static inline bool outbox_flush(Outbox *outbox) {
    const bool sent = exchange_send(outbox->exchange, &outbox->rows, outbox->ranks);
    outbox->rows.count = 0;
    return sent;
}

static inline bool outbox_add(Outbox *outbox, const char *row, uint32_t rank) {
    outbox->rows.rows[outbox->rows.count] = row;
    outbox->ranks[outbox->rows.count++] = rank;
    return outbox->rows.count < ROW_BATCH || outbox_flush(outbox);
}
