// The ranks are the cells of a grid with a dimension for each attribute, as long as its share. A row's keys fix its
// coordinates in the dimensions that it has, and it is copied along the others. All inputs hash an attribute alike, so
// rows that join meet in exactly one cell: the one that the values of all the attributes name.
#include "shuffle/grid.h"

#include "data/key.h"

#include <assert.h>

static bool send_to_cells(RowSink *sink, const RowBatch *batch) {
    GridRouter *router = (GridRouter *)sink;
    uint32_t corners[ROW_BATCH] = {0};
    for (uint32_t column = 0; column < router->layout->key_count; column++) {
        const uint32_t attribute = router->attributes[column];
        const uint32_t share = router->grid->shares[attribute];
        uint32_t coordinates[ROW_BATCH];
        RowBatch keys;
        if (share == 1)
            continue;
        if (!keys_extract(router->ctx, router->layout, batch, column, &router->keys, &keys))
            return false;
        keys_hash(router->ctx, router->grid->key_layouts[attribute], &keys, SEED_ATTRIBUTE + attribute, coordinates);
        for (uint32_t i = 0; i < batch->count; i++)
            corners[i] += hash_choose(coordinates[i], share) * router->strides[attribute];
    }
    Outbox outbox;
    outbox_init(&outbox, router->exchange);
    for (uint32_t i = 0; i < batch->count; i++)
        for (uint32_t copy = 0; copy < router->copy_count; copy++)
            if (!outbox_add(&outbox, batch->rows[i], corners[i] + router->copies[copy]))
                return false;
    return outbox_flush(&outbox);
}

bool grid_router_init(Context *ctx, GridRouter *router, const Grid *grid, const RowLayout *layout,
                      const uint32_t *attributes, Exchange *exchange) {
    *router = (GridRouter){.sink = {send_to_cells},
                           .ctx = ctx,
                           .grid = grid,
                           .layout = layout,
                           .attributes = attributes,
                           .exchange = exchange,
                           .strides = allocate(ctx, grid->attribute_count, sizeof(uint32_t)),
                           .copies = allocate_zeroed(ctx, ctx->ranks, sizeof(uint32_t)),
                           .copy_count = 1};
    if (!router->strides || !router->copies)
        return false;
    for (uint32_t attribute = 0, column = 0, stride = 1; attribute < grid->attribute_count;
         stride *= grid->shares[attribute++]) {
        router->strides[attribute] = stride;
        if (column < layout->key_count && attributes[column] == attribute) {
            column++;
            continue;
        }
        const uint32_t before = router->copy_count;
        router->copy_count *= grid->shares[attribute];
        for (uint32_t i = before; i < router->copy_count; i++)
            router->copies[i] = router->copies[i - before] + stride;
    }
    assert(router->copies[router->copy_count - 1] < ctx->ranks);
    return true;
}

void grid_router_free(GridRouter *router) {
    free(router->strides);
    free(router->copies);
    buffer_free(&router->keys);
}
