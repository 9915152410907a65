// A file is one table, whose variables are columns along their first dimension, under the same rules as a netCDF-4
// group. A variable's own path is a table too, as that of a dataset is.
#include "formats/netcdf/format.h"

#include "formats/conventions/dimensions.h"
#include "formats/conventions/scalar.h"
#include "formats/netcdf/arrays.h"
#include "formats/netcdf/variable.h"
#include "formats/records/decoder.h"
#include "table/files/read_at.h"

#include <fcntl.h>
#include <fnmatch.h>

static Claim recognise(FileProbe *probe, bool has_path) {
    (void)has_path;
    return probe_finds(probe, 0, bytes_of("CDF\1")) || probe_finds(probe, 0, bytes_of("CDF\2")) ||
                   probe_finds(probe, 0, bytes_of("CDF\5"))
               ? CLAIM_BY_CONTENTS
               : CLAIM_NONE;
}

static bool open_file(Context *ctx, FileProbe *probe, TableFile *table) {
    NetcdfFile *file = table->handle = allocate(ctx, 1, sizeof *file);
    if (!file)
        return false;
    *file = (NetcdfFile){.arena.ctx = ctx, .descriptor = fcntl(probe->descriptor, F_DUPFD_CLOEXEC, 0)};
    table->stamp = probe->stamp;
    return netcdf_read_header(probe, file);
}

static void close_file(TableFile *table) {
    NetcdfFile *file = table->handle;
    if (file && file->descriptor >= 0)
        (void)close(file->descriptor);
    if (file)
        arena_free(&file->arena);
    free(file);
}

static bool find_paths(Arena *arena, const TableFile *table, const char *pattern, StringList *paths,
                       StringList *skipped) {
    (void)skipped;
    const NetcdfFile *file = table->handle;
    if (!pattern || !pattern[1])
        return (!pattern && file->variable_count == 0) || string_list_add(arena, paths, "/");
    const NetcdfVariable *named = find_variable(file, pattern + 1);
    bool ok = true;
    for (const NetcdfVariable *variable = file->variables; ok && variable < file->variables + file->variable_count;
         variable++)
        if (named ? variable == named : fnmatch(pattern + 1, variable->name, 0) == 0)
            ok = string_list_add(arena, paths, arena_printf(arena, "/%s", variable->name));
    return ok;
}

static bool describe(PieceDescription *description) {
    Arena *arena = description->arena;
    const NetcdfFile *file = description->file->handle;
    const NetcdfVariable *alone = find_variable(file, description->path + 1);
    const uint32_t count = alone ? 1 : file->variable_count;
    RecordColumn *columns = ARENA_NEW(arena, RecordColumn, count);
    uint64_t *lengths = ARENA_NEW(arena, uint64_t, count);
    ColumnAlong *along = ARENA_NEW(arena, ColumnAlong, count);
    RecordPlaces *places = description->detail = record_places_create(arena, count);
    uint32_t placed = 0;
    for (uint32_t i = 0; i < count && columns && lengths && along && places && !failed(arena->ctx); i++) {
        const NetcdfVariable *variable = alone ? alone : &file->variables[i];
        describe_variable(arena, description->file, variable, alone ? VARIABLE_AS_STORED : VARIABLE_BY_ROW,
                          &columns[i]);
        record_places_add(places, &columns[i], variable->start, variable->stride);
        lengths[i] = variable->rank > 0 ? variable_extent(file, variable, 0) : NO_LENGTH;
        if (variable->rank > 0)
            along[placed++] =
                (ColumnAlong){&columns[i].common, file->dimensions[variable->dimensions[0]].name, lengths[i]};
    }
    description->lengths = lengths;
    description->schema = (PieceSchema){.format = &netcdf_input_format,
                                        .layout = alone ? "variable" : "classic netCDF",
                                        .columns = columns,
                                        .column_size = sizeof *columns,
                                        .count = count};
    return !failed(arena->ctx) && keep_dimensions_apart(arena, along, placed, &description->schema.warning);
}

static bool add_scalar(Arena *arena, const TableFile *table, const NetcdfVariable *variable, NamedValues *values) {
    const size_t size = variable_item_bytes(variable);
    char *stored = ARENA_NEW(arena, char, sizeof(uint64_t) + 1);
    const int error =
        stored ? read_at(((const NetcdfFile *)table->handle)->descriptor, variable->start, stored, size) : 0;
    if (!stored || error != 0)
        return fail(arena->ctx, STATUS_FAILED, "cannot read %s: %s", table->name, read_problem(error));
    Bytes *item = arena_copy(arena, &(Bytes){stored, strlen(stored)}, sizeof *item);
    if (item && variable->kind != TYPE_STRING)
        swap_numbers((char *)item, (Fields){stored, size, &(RowChoice){.span = 1, .count = 1}, 1}, size);
    const AttributeSource source = variable_attributes(variable);
    return item &&
           named_values_add(arena, values,
                            scalar_variable_value(arena, variable->name,
                                                  (Attribute){.kind = variable->kind, .count = 1, .values = item},
                                                  &source, true, FILL_BY_DEFAULT));
}

static bool read_values(Arena *arena, const TableFile *table, const char *path, NamedValues *values) {
    const NetcdfFile *file = table->handle;
    const NetcdfVariable *alone = find_variable(file, path + 1);
    const NamedValues *attributes = alone ? &alone->attributes : &file->attributes;
    bool ok = true;
    for (uint32_t i = 0; ok && i < attributes->count; i++)
        ok = named_values_add(arena, values, attributes->items[i]);
    for (const NetcdfVariable *variable = file->variables; ok && variable < file->variables + file->variable_count;
         variable++)
        if (variable->rank == 0 && (!alone || variable == alone))
            ok = add_scalar(arena, table, variable, values);
    return ok;
}

static const AttributeFormat ATTRIBUTES = {find_paths, read_values};

const InputFormat netcdf_input_format = {.recognise = recognise,
                                         .open = open_file,
                                         .close = close_file,
                                         .find_tables = find_paths,
                                         .describe = describe,
                                         .wire_column = wire_record_column,
                                         .wire_detail = wire_record_places,
                                         .open_reader = record_reader_open,
                                         .arrays = &netcdf_array_format,
                                         .attributes = &ATTRIBUTES};
