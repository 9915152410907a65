#include "table/grid/format.h"

#include "table/attribute_table/values.h"
#include "table/grid/grid.h"

static bool open_file(Context *ctx, FileProbe *probe, TableFile *file) {
    return view_open(ctx, probe, file) &&
           (((const TableFile *)file->handle)->format->arrays ||
            fail(ctx, STATUS_FAILED, "%s is in a format that has tables but no grids; name it without grid()",
                 file->name));
}

static bool find_tables(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                        StringList *skipped) {
    const TableFile *viewed = file->handle;
    return pattern ? viewed->format->attributes->find_objects(arena, viewed, pattern, paths, skipped)
                   : string_list_add(arena, paths, "/");
}

static bool describe(PieceDescription *description) {
    return grid_describe(description, *(const StringList *)format_options(description->options, &grid_input_format));
}

static void wire_column(Wire *wire, PieceColumn *column) {
    WIRE_VALUE(wire, ((GridColumn *)column)->array);
}

static void wire_array(Wire *wire, const InputFormat *format, GridArray *array) {
    wire_text(wire, &array->path);
    WIRE_VALUE(wire, array->stored_size);
    WIRE_VALUE(wire, array->length);
    WIRE_VALUE(wire, array->rank);
    wire_numbers(wire, &array->axes, array->rank);
    wire_numbers(wire, &array->chunks, array->rank);
    if (!array->path || (!wire->out && !(array->stored = arena_allocate(wire->arena, 1, array->stored_size))))
        return;
    wire_piece_column(wire, array->stored);
    format->wire_column(wire, array->stored);
    if (format->wire_detail)
        format->wire_detail(wire, &array->detail);
}

static void wire_detail(Wire *wire, void **detail) {
    Grid *grid = *detail = wire->out ? *detail : ARENA_NEW(wire->arena, Grid, 1);
    if (!grid)
        return;
    wire_format(wire, &grid->format);
    WIRE_VALUE(wire, grid->rank);
    wire_numbers(wire, &grid->extents, grid->rank);
    wire_numbers(wire, &grid->tile, grid->rank);
    WIRE_VALUE(wire, grid->count);
    if (!wire->out)
        grid->arrays = ARENA_NEW(wire->arena, GridArray, grid->count);
    for (uint32_t i = 0; i < grid->count && !failed(wire->ctx); i++)
        wire_array(wire, grid->format, &grid->arrays[i]);
}

const InputFormat grid_input_format = {.recognise = view_recognise,
                                       .open = open_file,
                                       .close = view_close,
                                       .find_tables = find_tables,
                                       .describe = describe,
                                       .wire_column = wire_column,
                                       .wire_detail = wire_detail,
                                       .open_reader = grid_reader_open,
                                       .find_rows = grid_find_rows,
                                       .find_periods = grid_find_periods};
