#include "formats/netcdf/arrays.h"

#include "formats/netcdf/format.h"
#include "formats/netcdf/variable.h"
#include "formats/records/decoder.h"
#include "formats/records/file.h"

// Runs of cells that lie closer than this are read together.
enum { HELD_BYTES = 256 << 10, GAP_BYTES = 4 << 10 };

static bool find_arrays(Arena *arena, const TableFile *table, const char *path, StringList *paths) {
    const NetcdfFile *file = table->handle;
    bool ok = !path[1] || find_variable(file, path + 1) ||
              fail(arena->ctx, STATUS_FAILED, "there is no %s in %s", path, table->name);
    for (const NetcdfVariable *variable = file->variables; ok && variable < file->variables + file->variable_count;
         variable++)
        if (variable->rank > 0 && (!path[1] || strcmp(path + 1, variable->name) == 0))
            ok = string_list_add(arena, paths, arena_printf(arena, "/%s", variable->name));
    return ok;
}

static bool read_shape(Arena *arena, const TableFile *table, const char *path, ArrayShape *shape) {
    const NetcdfFile *file = table->handle;
    const NetcdfVariable *variable = find_variable(file, path + 1);
    *shape = (ArrayShape){.rank = variable->rank, .holds_characters = variable->kind == TYPE_STRING};
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        const NetcdfDimension *dimension = &file->dimensions[variable->dimensions[axis]];
        const NetcdfVariable *coordinate = find_variable(file, dimension->name);
        const bool has_values =
            coordinate && coordinate->rank > 0 && coordinate->dimensions[0] == variable->dimensions[axis];
        shape->axes[axis] =
            (ArrayAxis){dimension->name, dimension->name,
                        has_values ? arena_printf(arena, "/%s", dimension->name) : NULL, dimension->length, 0};
    }
    return !failed(arena->ctx);
}

// The places of cells are the variable's start and, as its strides, the bytes from one cell to the next along each
// axis.
static bool describe(PieceDescription *description, ArrayUse use) {
    Arena *arena = description->arena;
    const NetcdfFile *file = description->file->handle;
    const NetcdfVariable *variable = find_variable(file, description->path + 1);
    RecordColumn *column = ARENA_NEW(arena, RecordColumn, 1);
    RecordPlaces *places = description->detail = record_places_create(arena, variable->rank);
    description->lengths = arena_copy(arena, &(uint64_t){variable_extent(file, variable, 0)}, sizeof(uint64_t));
    if (!column || !places || !description->lengths)
        return false;
    describe_variable(arena, description->file, variable,
                      use == ARRAY_OF_CELLS     ? VARIABLE_BY_CELL
                      : use == ARRAY_OF_STRINGS ? VARIABLE_BY_STRING
                                                : VARIABLE_BY_ROW,
                      column);
    places->count = variable->rank;
    places->starts[0] = variable->start;
    for (uint64_t axis = variable->rank, stride = variable_item_bytes(variable); axis-- > 0;
         stride *= variable_extent(file, variable, (uint32_t)axis))
        places->strides[axis] = axis == 0 ? variable->stride : stride;
    description->schema =
        (PieceSchema){.format = &netcdf_input_format, .columns = column, .column_size = sizeof *column, .count = 1};
    return !failed(arena->ctx);
}

typedef struct {
    CellReader base;
    RecordFile file;
    FieldDecoder decoder;
    Buffer held;
} NetcdfCells;

static uint64_t cell_offset(const RecordPlaces *places, uint32_t rank, const uint64_t *corner) {
    uint64_t offset = places->starts[0];
    for (uint32_t axis = 0; axis < rank; axis++)
        offset += corner[axis] * places->strides[axis];
    return offset;
}

static bool fetch(CellReader *base, const Box *box, char *target) {
    NetcdfCells *cells = (NetcdfCells *)base;
    const RecordPlaces *places = cells->file.piece->detail;
    uint32_t axes = box->rank;
    uint64_t run = base->cell_bytes;
    while (axes > 0 && (places->strides[axes - 1] == run || box->counts[axes - 1] == 1))
        run *= box->counts[--axes];
    const bool reads_ahead = axes > 0 && places->strides[axes - 1] < GAP_BYTES;
    Box at = *box;
    uint64_t held_start = 0;
    cells->held.size = 0;
    do {
        const uint64_t offset = cell_offset(places, box->rank, at.corner);
        if (reads_ahead && offset + run > held_start + cells->held.size) {
            held_start = offset;
            cells->held.size = 0;
            const uint64_t size = min_u64(HELD_BYTES, cells->file.piece->stamp.size - offset);
            if (!buffer_extend(cells->file.ctx, &cells->held, size) ||
                !record_file_read(&cells->file, offset, cells->held.data, size))
                return false;
        }
        if (reads_ahead)
            memcpy(target, cells->held.data + (offset - held_start), run);
        else if (!record_file_read(&cells->file, offset, target, run))
            return false;
        target += run;
    } while (box_advance(box, axes, NULL, at.corner));
    return true;
}

static bool decode(CellReader *base, const char *stored, const RowChoice *rows, Vector *vector) {
    return decode_fields(&((NetcdfCells *)base)->decoder, stored, base->cell_bytes, rows, vector);
}

static bool finish(CellReader *base) {
    return record_file_check_unchanged(&((NetcdfCells *)base)->file);
}

static void close_cells(CellReader *base) {
    NetcdfCells *cells = (NetcdfCells *)base;
    record_file_close(&cells->file);
    field_decoder_free(&cells->decoder);
    buffer_free(&cells->held);
    free(cells);
}

static CellReader *open_cells(Context *ctx, const ReadRequest *request) {
    NetcdfCells *cells = allocate(ctx, 1, sizeof *cells);
    if (!cells)
        return NULL;
    *cells = (NetcdfCells){
        .base = {((const RecordColumn *)request->columns->stored)->width, fetch, decode, finish, close_cells},
        .decoder = {.ctx = ctx, .piece = request->piece, .wanted = request->columns}};
    if (record_file_open(ctx, request->piece, &cells->file))
        return &cells->base;
    close_cells(&cells->base);
    return NULL;
}

const ArrayFormat netcdf_array_format = {find_arrays, read_shape, describe, open_cells};
