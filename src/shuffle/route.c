#include "shuffle/route.h"

#include "data/key.h"
#include "shuffle/comm.h"

#include <assert.h>

const char *route_name(Route route) {
    static const char *const names[] = {"none", "hash", "broadcast", "range", "shares", "cells", "order"};
    return names[route];
}

static bool send_by_hash(Router *router, const RowBatch *batch) {
    uint32_t ranks[ROW_BATCH];
    keys_hash(router->ctx, router->layout, batch, SEED_RANK, ranks);
    hashes_choose(ranks, batch->count, router->ctx->ranks);
    return exchange_send(router->exchange, batch, ranks);
}

static bool send_by_range(Router *router, const RowBatch *batch) {
    uint32_t ranks[ROW_BATCH];
    ranges_choose(router->ranges, batch, ranks);
    return exchange_send(router->exchange, batch, ranks);
}

// Rows go to all ranks a few at a time, so that the slots fill evenly and rounds are full.
static bool send_to_all(Router *router, const RowBatch *batch) {
    Outbox outbox;
    outbox_init(&outbox, router->exchange);
    for (uint32_t i = 0; i < batch->count; i++)
        for (uint32_t rank = 0; rank < router->ctx->ranks; rank++)
            if (!outbox_add(&outbox, batch->rows[i], rank))
                return false;
    return outbox_flush(&outbox);
}

static bool route_rows(RowSink *sink, const RowBatch *batch) {
    Router *router = (Router *)sink;
    const Phase phase = meter_enter(router->ctx, PHASE_PARTITION);
    bool sent = false;
    if (router->route == ROUTE_NONE || router->ctx->ranks == 1)
        sent = router->receiver->push(router->receiver, batch);
    else if (router->route == ROUTE_RANGE)
        sent = send_by_range(router, batch);
    else
        sent = router->route == ROUTE_HASH ? send_by_hash(router, batch) : send_to_all(router, batch);
    meter_enter(router->ctx, phase);
    return sent;
}

bool router_init(Context *ctx, Router *router, Route route, const RowLayout *layout, RowSink *receiver) {
    assert(route != ROUTE_SHARES && route != ROUTE_CELLS && route != ROUTE_ORDER); // these have routers of their own
    *router = (Router){.sink = {route_rows}, .ctx = ctx, .layout = layout, .route = route, .receiver = receiver};
    if (route != ROUTE_NONE)
        router->exchange = exchange_create(ctx, layout, receiver);
    return route == ROUTE_NONE || router->exchange;
}

void router_free(Router *router) {
    exchange_free(router->exchange);
    router->exchange = NULL;
}

bool router_finish(Router *router, uint64_t *rounds) {
    return router->exchange ? exchange_finish(router->exchange, rounds) : comm_agree(router->ctx);
}
