// A window never leaves its tile.
#include "table/grid/cell_column.h"
#include "table/grid/coordinates.h"

typedef struct {
    enum { COLUMN_UNREAD, COLUMN_OF_COORDINATES, COLUMN_OF_CELLS } kind;
    Coordinates coordinates;
    CellColumn cells;
} Column;

typedef struct {
    PieceReader base;
    Context *ctx;
    const Piece *piece;
    uint64_t row; // of the next window
    Tile tile;
    uint32_t count;
    Column columns[];
} GridReader;

static bool next(PieceReader *base, uint32_t *rows) {
    GridReader *reader = (GridReader *)base;
    if (reader->row < reader->tile.first_row || reader->row >= reader->tile.end_row)
        grid_find_tile(reader->piece->detail, reader->row, &reader->tile);
    *rows = (uint32_t)min_u64(*rows, reader->tile.end_row - reader->row);
    reader->row += *rows;
    return true;
}

static bool read_column(PieceReader *base, uint32_t index, const RowChoice *rows, Vector *vector) {
    GridReader *reader = (GridReader *)base;
    Column *column = &reader->columns[index];
    return column->kind == COLUMN_OF_CELLS ? cell_column_read(&column->cells, &reader->tile, rows, vector)
                                           : coordinates_read(&column->coordinates, &reader->tile, rows, vector);
}

static bool finish(PieceReader *base) {
    const GridReader *reader = (GridReader *)base;
    bool ok = !failed(reader->ctx);
    for (const Column *column = reader->columns; ok && column < reader->columns + reader->count; column++)
        ok = column->kind != COLUMN_OF_CELLS || !column->cells.reader ||
             column->cells.reader->finish(column->cells.reader);
    return ok;
}

// Another range of the same piece goes on with what is held.
static bool reopen(PieceReader *base, const ReadRequest *request) {
    GridReader *reader = (GridReader *)base;
    const Grid *grid = request->piece->detail;
    reader->row = request->first_row;
    if (reader->piece == request->piece)
        return true;
    reader->piece = request->piece;
    reader->tile.end_row = 0;
    for (uint32_t i = 0; i < reader->count; i++) {
        const GridColumn *stored = (const GridColumn *)request->columns[i].stored;
        Column *column = &reader->columns[i];
        column->kind = !stored ? COLUMN_UNREAD : stored->array < grid->rank ? COLUMN_OF_COORDINATES : COLUMN_OF_CELLS;
        if (column->kind == COLUMN_OF_COORDINATES)
            coordinates_open(reader->ctx, &column->coordinates, request->piece, &request->columns[i]);
        else if (column->kind == COLUMN_OF_CELLS)
            cell_column_open(reader->ctx, &column->cells, request->piece, &request->columns[i]);
    }
    return true;
}

static void close_reader(PieceReader *base) {
    GridReader *reader = (GridReader *)base;
    for (uint32_t i = 0; i < reader->count; i++) {
        coordinates_free(&reader->columns[i].coordinates);
        cell_column_free(&reader->columns[i].cells);
    }
    free(reader);
}

PieceReader *grid_reader_open(Context *ctx, const ReadRequest *request) {
    GridReader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(Column));
    if (!reader)
        return NULL;
    reader->base =
        (PieceReader){.next = next, .read = read_column, .finish = finish, .reopen = reopen, .close = close_reader};
    reader->ctx = ctx;
    reader->count = request->count;
    (void)reopen(&reader->base, request);
    return &reader->base;
}
