// Reads a range of rows piece by piece, and each piece window by window (table/reader.h).
//
// A window goes through steps (table/scan_steps.h). Each reads the columns that it is the first to need, for the rows
// that are left; evaluates its terms; and moves the rows that they keep to the front of the columns that are still
// needed. Once no row is left, the other steps are skipped, and their columns are not even loaded.
//
// Between steps, every column that is still needed holds exactly the chosen rows, in order. A reader may cut the window
// short in any step. The chosen rows are then a prefix of what they were, so the vectors stay right, and the next
// window takes up the rest from the first step.
//
// Steps pay only if they drop rows. While they do not, the filter is evaluated at once, with a window in turn now and
// then to see whether that has changed.
#include "table/scan.h"

#include "table/format.h"
#include "table/recoder.h"
#include "table/scan_steps.h"

#include <assert.h>

enum { BATCH_BYTES = 4 << 20, WINDOWS_AT_ONCE = 63 };

typedef struct {
    Recoder recoder;
    Buffer hidden;        // the values of a hidden column
    VectorBuffer kept[2]; // the rows that a step keeps go from one to the other
    uint32_t next_kept;   // the one that the column's vector is not in
} ColumnRoom;

typedef struct {
    Context *ctx;
    const ScanSpec *spec;
    Sink *sink;
    Arena arena;
    ColumnPositions outputs;
    ScanSteps in_turn;
    ScanSteps at_once;         // empty unless the filter has several steps and no column is costly
    uint32_t windows_at_once;  // still to go before one is taken in turn
    ReadRequest request;       // for the piece at hand
    WantedColumn *wanted;      // the request's columns
    uint64_t piece_start;      // the piece's first row in the table
    const InputFormat *format; // of the reader
    PieceReader *reader;       // NULL while no stored column is needed
    Vector *vectors;           // these two are for each column of the projection
    ColumnRoom *rooms;
    Vector *output;     // the batch to push
    uint32_t *offsets;  // of the window's chosen rows
    uint32_t *selected; // by a step, among those
} Scan;

static const TableColumn *column_at(const Scan *scan, uint32_t i) {
    const Projection *projection = scan->spec->projection;
    return &projection->table->columns[projection->columns[i]];
}

static const ColumnFacts *facts_at(const Scan *scan, uint32_t i) {
    const Projection *projection = scan->spec->projection;
    return &projection->table->pieces->facts[projection->columns[i]];
}

static bool prepare_hidden(Scan *scan, uint32_t i) {
    const Piece *piece = scan->request.piece;
    Buffer *room = &scan->rooms[i].hidden;
    if (!buffer_reserve(scan->ctx, room, scan->request.batch_rows * sizeof(Bytes)))
        return false;
    const HiddenKind kind = facts_at(scan, i)->hidden;
    const Bytes text = bytes_of(kind == HIDDEN_FILE ? piece->file : piece->path);
    Bytes *texts = (void *)room->data;
    for (uint32_t row = 0; kind != HIDDEN_ROWID && row < scan->request.batch_rows; row++)
        texts[row] = text;
    return true;
}

static void read_hidden(Scan *scan, uint32_t i, RowChoice rows) {
    uint64_t *values = (void *)scan->rooms[i].hidden.data;
    scan->vectors[i] = (Vector){values, NULL};
    if (facts_at(scan, i)->hidden != HIDDEN_ROWID)
        return;
    rows.start += scan->piece_start;
    for (uint32_t row = 0; row < rows.count; row++)
        values[row] = chosen_row(&rows, row);
}

static void close_reader(Scan *scan) {
    if (scan->reader)
        scan->reader->close(scan->reader);
    scan->reader = NULL;
}

// `first` and `end` are rows of the table.
static bool open_piece(Scan *scan, uint32_t index, uint64_t first, uint64_t end) {
    const Projection *projection = scan->spec->projection;
    const Piece *piece = &projection->table->pieces->survey.pieces[index];
    if (scan->reader && (scan->format != piece->format || !scan->reader->reopen))
        close_reader(scan);
    scan->format = piece->format;
    scan->piece_start = projection->pieces->starts[index];
    scan->request.piece = piece;
    scan->request.first_row = first - scan->piece_start;
    scan->request.end_row = end - scan->piece_start;
    bool has_stored = false;
    for (uint32_t i = 0; i < projection->column_count; i++) {
        const bool is_hidden = column_at(scan, i)->role == COLUMN_HIDDEN;
        scan->wanted[i] = is_hidden ? (WantedColumn){.type = column_at(scan, i)->field.type}
                                    : recoder_open(scan->ctx, &scan->rooms[i].recoder, projection->table, index,
                                                   projection->columns[i]);
        assert(is_hidden || scan->wanted[i].stored);
        has_stored |= !is_hidden;
        if (is_hidden && !prepare_hidden(scan, i))
            return false;
    }
    if (scan->reader)
        return scan->reader->reopen(scan->reader, &scan->request);
    return !has_stored || (scan->reader = piece->format->open_reader(scan->ctx, &scan->request));
}

// All are loaded before any is read, so that none is decoded for rows that are then cut off.
static bool read_columns(Scan *scan, ColumnPositions columns, RowChoice *rows) {
    PieceReader *reader = scan->reader;
    if (columns.count == 0)
        return true;
    meter_enter(scan->ctx, PHASE_READ);
    for (uint32_t i = 0; reader && reader->load && i < columns.count; i++)
        if (scan->wanted[columns.items[i]].stored && !reader->load(reader, columns.items[i], rows))
            return false;
    assert(rows->count > 0 && chosen_end(rows) <= rows->start + rows->span);
    for (uint32_t i = 0; i < columns.count; i++) {
        const uint32_t column = columns.items[i];
        Recoder *recoder = &scan->rooms[column].recoder;
        if (!reader || !scan->wanted[column].stored)
            read_hidden(scan, column, *rows);
        else if (!reader->read(reader, column, rows, &scan->vectors[column]) ||
                 (!recoder_is_idle(recoder) && !recoder_apply(recoder, rows, &scan->vectors[column])))
            return false;
    }
    return true;
}

// Leaves the rows that meet the step's condition, which may be none.
static bool keep_rows(Scan *scan, const ScanStep *step, RowChoice *rows) {
    uint32_t *selected = rows->offsets ? scan->selected : scan->offsets;
    uint32_t count = 0;
    if (step->sieve)
        count = sieve_select(step->sieve, scan->vectors[step->sieved], column_at(scan, step->sieved)->field.type.kind,
                             rows->count, selected);
    else if (!evaluator_select(step->condition, &(Batch){scan->vectors, rows->count}, selected, &count))
        return false;
    if (count == rows->count)
        return true;
    for (uint32_t i = 0; count > 0 && i < step->carries.count; i++) {
        const uint32_t column = step->carries.items[i];
        ColumnRoom *room = &scan->rooms[column];
        if (!vector_gather(scan->ctx, scan->vectors[column], column_at(scan, column)->field.type, selected, count,
                           &room->kept[room->next_kept], &scan->vectors[column]))
            return false;
        room->next_kept ^= 1;
    }
    uint32_t *offsets = scan->offsets;
    for (uint32_t i = 0; rows->offsets && i < count; i++)
        offsets[i] = offsets[selected[i]];
    rows->offsets = offsets;
    rows->count = count;
    return true;
}

// Whether choosing and moving `rows` cost more than it saves the last step that has a condition.
static bool is_dense(const ScanStep *step, const RowChoice *rows) {
    return rows->count > (step->is_costly ? rows->span - rows->span / 8 : rows->span / 32);
}

static bool scan_window(Scan *scan, RowChoice *rows) {
    const bool is_in_turn = scan->windows_at_once == 0;
    const ScanSteps *steps = is_in_turn ? &scan->in_turn : &scan->at_once;
    scan->windows_at_once -= !is_in_turn;
    for (uint32_t i = 0; rows->count > 0 && i < steps->count; i++) {
        const ScanStep *step = &steps->steps[i];
        if (i > scan->spec->sieves.count && i + 2 == steps->count && scan->at_once.count > 0 && is_dense(step, rows))
            scan->windows_at_once = WINDOWS_AT_ONCE;
        if (!read_columns(scan, step->reads, rows))
            return false;
        meter_enter(scan->ctx, PHASE_MAP);
        if (i + 1 < steps->count && !keep_rows(scan, step, rows))
            return false;
    }
    if (rows->count == 0)
        return true;
    for (uint32_t i = 0; i < scan->outputs.count; i++)
        scan->output[i] = scan->vectors[scan->outputs.items[i]];
    return scan->sink->push(scan->sink, &(Batch){scan->output, rows->count});
}

static bool scan_piece(Scan *scan) {
    PieceReader *reader = scan->reader;
    const ReadRequest *request = &scan->request;
    bool ok = true;
    for (uint64_t row = request->first_row; ok && row < request->end_row;) {
        uint32_t count = (uint32_t)min_u64(request->batch_rows, request->end_row - row);
        if (reader && reader->next) {
            meter_enter(scan->ctx, PHASE_READ);
            ok = reader->next(reader, &count);
        }
        RowChoice rows = all_rows(row, count);
        ok = ok && scan_window(scan, &rows) && progress_advance(scan->ctx, rows.span);
        assert(!ok || rows.span > 0);
        row += rows.span;
    }
    meter_enter(scan->ctx, PHASE_READ);
    // A sink that has enough stops the scan without a failure, and its rows count too.
    return (!reader || !reader->finish || reader->finish(reader)) && ok;
}

static uint32_t piece_of_row(const Projection *projection, uint64_t row) {
    uint32_t piece = 0;
    for (uint32_t left = projection->table->pieces->survey.piece_count; left > 1; left -= left / 2)
        piece += projection->pieces->starts[piece + left / 2] <= row ? left / 2 : 0;
    return piece;
}

static bool scan_range(Scan *scan, uint64_t first, uint64_t end) {
    const Projection *projection = scan->spec->projection;
    const uint64_t *starts = projection->pieces->starts;
    bool ok = true;
    for (uint32_t p = piece_of_row(projection, first);
         ok && p < projection->table->pieces->survey.piece_count && starts[p] < end; p++)
        if (max_u64(first, starts[p]) < min_u64(end, starts[p + 1]))
            ok = open_piece(scan, p, max_u64(first, starts[p]), min_u64(end, starts[p + 1])) && scan_piece(scan);
    return ok;
}

static uint32_t rows_in_batch(const Scan *scan) {
    uint64_t row_bytes = 1;
    for (uint32_t i = 0; i < scan->spec->projection->column_count; i++)
        row_bytes += type_size(column_at(scan, i)->field.type);
    return (uint32_t)clamp_u64(next_power_of_two(BATCH_BYTES / row_bytes + 1) / 2, 1, BATCH_ROWS);
}

static bool has_costly_column(const Scan *scan) {
    bool found = false;
    for (uint32_t i = 0; i < scan->spec->projection->column_count; i++)
        found |= column_at(scan, i)->is_costly;
    return found;
}

static bool prepare(Scan *scan) {
    Arena *arena = &scan->arena;
    const ScanSpec *spec = scan->spec;
    const uint32_t count = spec->projection->column_count;
    const bool drops_rows = spec->filter || spec->sieves.count;
    assert(spec->columns->count == count);
    scan->wanted = ARENA_NEW(arena, WantedColumn, count);
    scan->vectors = ARENA_NEW(arena, Vector, count);
    scan->rooms = ARENA_NEW(arena, ColumnRoom, count);
    scan->output = ARENA_NEW(arena, Vector, spec->output->count);
    scan->offsets = ARENA_NEW(arena, uint32_t, drops_rows ? BATCH_ROWS : 0);
    scan->selected = ARENA_NEW(arena, uint32_t, drops_rows ? BATCH_ROWS : 0);
    scan->outputs = (ColumnPositions){ARENA_NEW(arena, uint32_t, spec->output->count), spec->output->count};
    if (!scan->wanted || !scan->vectors || !scan->rooms || !scan->output || !scan->offsets || !scan->selected ||
        !scan->outputs.items)
        return false;
    scan->request = (ReadRequest){.columns = scan->wanted, .count = count, .batch_rows = rows_in_batch(scan)};
    for (uint32_t i = 0; i < spec->output->count; i++) {
        const ColumnId id = spec->output->fields[i].id;
        scan->outputs.items[i] =
            i < count && spec->columns->fields[i].id == id ? i : schema_position(spec->columns, id);
        assert(scan->outputs.items[i] < count);
    }
    return scan_steps_make(arena, spec, scan->outputs, TERMS_IN_TURN, &scan->in_turn) &&
           (scan->in_turn.count <= spec->sieves.count + 2 || has_costly_column(scan) ||
            scan_steps_make(arena, spec, scan->outputs, TERMS_AT_ONCE, &scan->at_once));
}

static void free_scan(Scan *scan) {
    close_reader(scan);
    for (uint32_t i = 0; scan->rooms && i < scan->spec->projection->column_count; i++) {
        recoder_free(&scan->rooms[i].recoder);
        buffer_free(&scan->rooms[i].hidden);
        vector_buffer_free(&scan->rooms[i].kept[0]);
        vector_buffer_free(&scan->rooms[i].kept[1]);
    }
    scan_steps_free(&scan->in_turn);
    scan_steps_free(&scan->at_once);
    arena_free(&scan->arena);
}

bool table_scan_ranges(Context *ctx, const ScanSpec *spec, const RowRange *ranges, size_t count, Sink *sink) {
    Scan scan = {.ctx = ctx, .spec = spec, .sink = sink, .arena = {.ctx = ctx}};
    const Phase outer = meter_enter(ctx, PHASE_READ);
    bool ok = prepare(&scan);
    for (size_t i = 0; ok && i < count; i++)
        ok = scan_range(&scan, ranges[i].first, ranges[i].end);
    free_scan(&scan);
    meter_enter(ctx, outer);
    return ok;
}

bool table_scan(Context *ctx, const ScanSpec *spec, uint64_t first, uint64_t end, Sink *sink) {
    return table_scan_ranges(ctx, spec, &(RowRange){first, end}, 1, sink);
}
