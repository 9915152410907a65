// A chunk is fetched when the first row that lies in it is chosen, so one that the filter rules out is never read.
#include "table/grid/cell_column.h"

static void close_reader(CellColumn *cells) {
    if (cells->reader)
        cells->reader->close(cells->reader);
    cells->reader = NULL;
}

void cell_column_open(Context *ctx, CellColumn *cells, const Piece *piece, const WantedColumn *wanted) {
    close_reader(cells);
    cells->ctx = ctx;
    cells->array = &((const Grid *)piece->detail)->arrays[((const GridColumn *)wanted->stored)->array];
    cells->box.rank = 0;
    array_request_init(&cells->source, piece, wanted, BATCH_ROWS);
}

void cell_column_free(CellColumn *cells) {
    close_reader(cells);
    buffer_free(&cells->stored);
    buffer_free(&cells->is_fetched);
    buffer_free(&cells->spare);
}

// An array without chunks has one.
static uint64_t chunk_along(const CellColumn *cells, uint32_t axis) {
    return cells->array->chunks[axis] ? cells->array->chunks[axis] : INT64_MAX;
}

// An array that lacks some of the grid's axes keeps its cells from one tile to the next.
static bool enter_tile(CellColumn *cells, const Tile *tile) {
    const GridArray *array = cells->array;
    bool is_same = cells->box.rank == array->rank;
    cells->box.rank = cells->chunks.rank = array->rank;
    for (uint32_t i = 0; i < array->rank; i++) {
        is_same &= cells->box.corner[i] == tile->box.corner[array->axes[i]];
        cells->box.corner[i] = tile->box.corner[array->axes[i]];
        cells->box.counts[i] = tile->box.counts[array->axes[i]];
    }
    if (is_same)
        return true;
    for (uint32_t i = 0; i < array->rank; i++) {
        cells->chunks.corner[i] = cells->box.corner[i] / chunk_along(cells, i);
        cells->chunks.counts[i] =
            (cells->box.corner[i] + cells->box.counts[i] - 1) / chunk_along(cells, i) + 1 - cells->chunks.corner[i];
    }
    cells->missing = box_cells(&cells->chunks);
    return buffer_reserve(cells->ctx, &cells->stored, box_cells(&cells->box) * cells->reader->cell_bytes) &&
           buffer_reserve(cells->ctx, &cells->is_fetched, cells->missing) &&
           memset(cells->is_fetched.data, 0, cells->missing);
}

static bool fetch_chunk(CellColumn *cells, const uint64_t *numbers) {
    CellReader *reader = cells->reader;
    const Box *box = &cells->box;
    Box part = {.rank = box->rank};
    for (uint32_t i = 0; i < part.rank; i++) {
        const uint64_t start = numbers[i] * chunk_along(cells, i);
        part.corner[i] = max_u64(start, box->corner[i]);
        part.counts[i] = min_u64(start + chunk_along(cells, i), box->corner[i] + box->counts[i]) - part.corner[i];
    }
    uint64_t run = 0;
    (void)box_run(&part, box, &run);
    if (run == box_cells(&part))
        return reader->fetch(reader, &part, cells->stored.data + box_place(box, part.corner) * reader->cell_bytes);
    if (!buffer_reserve(cells->ctx, &cells->spare, box_cells(&part) * reader->cell_bytes) ||
        !reader->fetch(reader, &part, cells->spare.data))
        return false;
    box_copy(&part, &part, cells->spare.data, box, cells->stored.data, reader->cell_bytes);
    return true;
}

// Finds the chunk of the tile's row `offset`, and returns the next row that may lie in another.
static uint64_t locate(const CellColumn *cells, const Tile *tile, uint64_t offset, uint64_t *numbers) {
    uint64_t end = UINT64_MAX;
    for (uint32_t i = 0; i < cells->box.rank; i++) {
        const uint64_t stride = tile->strides[cells->array->axes[i]];
        const uint64_t corner = cells->box.corner[i];
        const uint64_t index = corner + offset / stride % cells->box.counts[i];
        numbers[i] = index / chunk_along(cells, i);
        const uint64_t border = min_u64((numbers[i] + 1) * chunk_along(cells, i), corner + cells->box.counts[i]);
        if (cells->chunks.counts[i] > 1)
            end = min_u64(end, offset - offset % stride + (border - index) * stride);
    }
    return end;
}

static bool fetch_chosen(CellColumn *cells, const Tile *tile, const RowChoice *rows) {
    const uint64_t first = rows->start - tile->first_row;
    for (uint64_t i = 0; cells->missing > 0 && i < rows->count;) {
        uint64_t numbers[MOST_AXES] = {0};
        const uint64_t end = locate(cells, tile, first + chosen_offset(rows, i), numbers) - first;
        char *is_fetched = &cells->is_fetched.data[box_place(&cells->chunks, numbers)];
        if (!*is_fetched && !fetch_chunk(cells, numbers))
            return false;
        cells->missing -= !*is_fetched;
        *is_fetched = 1;
        for (i = rows->offsets ? i : end; i < rows->count && chosen_offset(rows, i) < end;)
            i++;
    }
    return true;
}

static bool has_order_of_grid(const GridArray *array, const Tile *tile) {
    bool has_it = array->rank == tile->box.rank;
    for (uint32_t i = 0; has_it && i < array->rank; i++)
        has_it = array->axes[i] == i;
    return has_it;
}

// Lines up the chosen cells of an array that has fewer axes than the grid, or has them in another order.
static bool gather(CellColumn *cells, const Tile *tile, const RowChoice *rows) {
    const size_t size = cells->reader->cell_bytes;
    const uint32_t last = tile->box.rank - 1;
    uint64_t steps[MOST_AXES] = {0}; // among the array's cells, along each axis of the grid
    for (uint64_t i = cells->box.rank, step = 1; i-- > 0; step *= cells->box.counts[i])
        steps[cells->array->axes[i]] = step;
    if (!buffer_reserve(cells->ctx, &cells->spare, rows->count * size))
        return false;
    uint64_t line = 0; // the place of the first cell along the last axis, and the rows of that line
    uint64_t line_start = 0;
    uint64_t line_end = 0;
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint64_t offset = chosen_row(rows, i) - tile->first_row;
        if (offset >= line_end) {
            line_start = offset - offset % tile->box.counts[last];
            line_end = line_start + tile->box.counts[last];
            line = 0;
            for (uint32_t axis = 0; axis < last; axis++)
                line += offset / tile->strides[axis] % tile->box.counts[axis] * steps[axis];
        }
        copy_text(cells->spare.data + i * size,
                  (Bytes){cells->stored.data + (line + (offset - line_start) * steps[last]) * size, size});
    }
    return true;
}

bool cell_column_read(CellColumn *cells, const Tile *tile, const RowChoice *rows, Vector *vector) {
    if (!cells->reader &&
        !(cells->reader = cells->source.piece.format->arrays->open_cells(cells->ctx, &cells->source.request)))
        return false;
    CellReader *reader = cells->reader;
    if (!enter_tile(cells, tile) || !fetch_chosen(cells, tile, rows))
        return false;
    if (has_order_of_grid(cells->array, tile))
        return reader->decode(reader, cells->stored.data + (rows->start - tile->first_row) * reader->cell_bytes, rows,
                              vector);
    const RowChoice gathered = all_rows(rows->start, rows->count);
    return gather(cells, tile, rows) && reader->decode(reader, cells->spare.data, &gathered, vector);
}
