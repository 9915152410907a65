// The `shares` route: a row goes to every cell of a grid of ranks that agrees with the hashes of its keys.
#pragma once

#include "shuffle/exchange.h"

typedef struct {
    const uint32_t *shares;              // of each attribute
    const RowLayout *const *key_layouts; // of each attribute: its value as a key of one column
    uint32_t attribute_count;
} Grid;

typedef struct {
    RowSink sink;
    Context *ctx;
    const Grid *grid;
    const RowLayout *layout;
    const uint32_t *attributes; // of the layout's key columns, ascending
    Exchange *exchange;
    uint32_t *strides;   // of each attribute, in ranks
    uint32_t *copies;    // the offset of each cell along the attributes that the rows lack
    uint32_t copy_count; // the product of their shares
    Buffer keys;         // one key column of a batch, as rows of its own
} GridRouter;

// Free it even when this fails.
bool grid_router_init(Context *ctx, GridRouter *router, const Grid *grid, const RowLayout *layout,
                      const uint32_t *attributes, Exchange *exchange);
void grid_router_free(GridRouter *router);
