#include "table/grid/grid.h"

// A tile of small chunks grows to about so many bytes, and one that must span unlike chunks may have so many cells.
enum { TILE_BYTES = 1 << 20, FEWEST_TILE_CELLS = 1 << 12, MIXED_TILE_CELLS = 1 << 20 };

static double cells_of(const uint64_t *counts, uint32_t rank) {
    double cells = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        cells *= (double)counts[axis];
    return cells;
}

// As far as it lies inside the grid.
static uint64_t chunk_along(const Grid *grid, const GridArray *array, uint32_t own_axis) {
    return max_u64(1, min_u64(array->chunks[own_axis], grid->extents[array->axes[own_axis]]));
}

// How often a chunk is decoded, summed over the arrays.
static double repeats(const Grid *grid, const uint64_t *tile) {
    double sum = 0;
    for (const GridArray *array = grid->arrays + grid->rank; array < grid->arrays + grid->count; array++) {
        double times = 1;
        for (uint32_t i = 0; i < array->rank; i++) {
            const uint64_t tiles = (chunk_along(grid, array, i) - 1) / tile[array->axes[i]] + 1;
            times *= (double)tiles;
        }
        sum += times;
    }
    return sum;
}

static void halve_cheapest_axis(const Grid *grid, uint64_t *tile) {
    uint32_t best = grid->rank;
    double least = 0;
    for (uint32_t axis = 0; axis < grid->rank; axis++) {
        const uint64_t whole = tile[axis];
        tile[axis] = (whole + 1) / 2;
        const double cost = repeats(grid, tile);
        tile[axis] = whole;
        if (whole > 1 && (best == grid->rank || cost < least)) {
            best = axis;
            least = cost;
        }
    }
    tile[best] = (tile[best] + 1) / 2;
}

bool grid_choose_tile(Arena *arena, Grid *grid) {
    uint64_t *tile = ARENA_NEW(arena, uint64_t, grid->rank);
    if (!(grid->tile = tile))
        return false;
    for (uint32_t axis = 0; axis < grid->rank; axis++)
        tile[axis] = 1;
    double most = MIXED_TILE_CELLS;
    uint64_t cell_bytes = 0;
    for (const GridArray *array = grid->arrays + grid->rank; array < grid->arrays + grid->count; array++) {
        double cells = 1;
        for (uint32_t i = 0; i < array->rank; i++) {
            tile[array->axes[i]] = max_u64(tile[array->axes[i]], chunk_along(grid, array, i));
            cells *= (double)chunk_along(grid, array, i);
        }
        most = cells > most ? cells : most;
        cell_bytes += max_u64(type_size(array->stored->type), array->stored->text_bytes);
    }
    while (cells_of(tile, grid->rank) > most)
        halve_cheapest_axis(grid, tile);
    // From the last axis outwards, so that the rows of a small grid are in C order.
    const uint64_t enough = max_u64(FEWEST_TILE_CELLS, TILE_BYTES / max_u64(cell_bytes, sizeof(float)));
    for (uint32_t axis = grid->rank; axis-- > 0;) {
        const uint64_t times = max_u64(1, enough / (uint64_t)cells_of(tile, grid->rank));
        tile[axis] = clamp_u64(tile[axis] * times, 1, grid->extents[axis]);
    }
    return true;
}

void grid_find_tile(const Grid *grid, uint64_t row, Tile *tile) {
    Box *box = &tile->box;
    uint64_t cells = 1; // of the tiles that share the corner so far
    for (uint32_t axis = 0; axis < grid->rank; axis++)
        cells *= grid->extents[axis];
    box->rank = grid->rank;
    tile->first_row = 0;
    for (uint32_t axis = 0; axis < grid->rank; axis++) {
        const uint64_t layer = cells / grid->extents[axis];
        box->corner[axis] = (row - tile->first_row) / layer / grid->tile[axis] * grid->tile[axis];
        box->counts[axis] = min_u64(grid->tile[axis], grid->extents[axis] - box->corner[axis]);
        tile->first_row += box->corner[axis] * layer;
        cells = layer * box->counts[axis];
    }
    tile->end_row = tile->first_row + cells;
    for (uint32_t axis = 0; axis < grid->rank; axis++)
        tile->strides[axis] = cells /= box->counts[axis];
}
