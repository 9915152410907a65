// Which ranks a row goes to.
#pragma once

#include "shuffle/exchange.h"
#include "shuffle/ranges.h"

typedef enum {
    ROUTE_NONE,      // it stays where it is
    ROUTE_HASH,      // the rank that its key hashes to
    ROUTE_BROADCAST, // every rank
    ROUTE_RANGE,     // the rank whose range of sort keys holds it
    ROUTE_SHARES,    // its cells of a grid; see shuffle/grid.h
    ROUTE_CELLS,     // the ranks whose cells of space it reaches; see reduce/near/cells/cuts.h
    ROUTE_ORDER,     // the rank that has its key in a sorted table; see stages/clustering.h
} Route;

const char *route_name(Route route);

// A sink that sends rows along a route to `receiver` on the ranks that they belong to.
typedef struct {
    RowSink sink;
    Context *ctx;
    const RowLayout *layout;
    Route route;
    RowSink *receiver;
    Exchange *exchange; // NULL for ROUTE_NONE
    RankRanges *ranges; // for ROUTE_RANGE; set it after router_init()
} Router;

// Free it even when this fails.
bool router_init(Context *ctx, Router *router, Route route, const RowLayout *layout, RowSink *receiver);
void router_free(Router *router);

// Collective. Delivers what is left, and adds the number of rounds to `rounds`.
bool router_finish(Router *router, uint64_t *rounds);
