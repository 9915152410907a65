// Columns of Python objects, which the fixed format pickles a block at a time. Only the objects tell a column's type,
// and a description must be cheap. So the pickle's start decides, and the scan refuses a value that does not fit.
#include "formats/hdf5/layout/pandas/pandas_objects.h"

#include "formats/hdf5/column/pickled_block.h"
#include "formats/hdf5/stream/storage.h"

enum { GUESSED_TEXT_BYTES = 16 };

// Its rows and type are still to be found.
static Part part_of_block(Description *description, hid_t group, const char *link, uint32_t count) {
    Arena *arena = description->arena;
    Part part = {{.common = {.name = link, .type = scalar_type(TYPE_STRING), .resists_sampling = true},
                  .values = {.suffix = arena_printf(arena, "/%s", link), .take = TAKE_OBJECT, .items = count}},
                 NO_LENGTH};
    const hid_t dataset = H5Dopen2(group, link, H5P_DEFAULT);
    const char *home = dataset >= 0 && part.column.values.suffix ? object_file_name(arena, dataset) : NULL;
    if (!home ||
        (strcmp(home, description->file->name) != 0 && !string_list_add(arena, &description->other_files, home)))
        part_refuse(&part, "it is not a dataset");
    else
        part.column.common.problem =
            storage_check(arena, dataset, description->allow_external ? NULL : description->file->name,
                          &part.column.values, &description->other_files);
    hdf5_release(dataset);
    return part;
}

static void take_sample(Arena *arena, ObjectSample sample, Part *part) {
    part->column.common.type = type_of_objects(sample.usual.kind);
    if (sample.usual.kind >= OBJECT_OTHER)
        part_refuse(part, arena_printf(arena, "it holds %s; convert the column in pandas, as with astype(str)",
                                       object_name(sample.usual).text));
    if (sample.odd.kind != OBJECT_MISSING)
        part_refuse(part, arena_printf(arena, "it mixes %s with %s; convert the column in pandas, as with astype(str)",
                                       object_name(sample.usual).text, object_name(sample.odd).text));
}

// A block that cannot be read spoils only its own columns, so it has a context of its own to fail in.
static void peek(Description *description, Part *parts, uint32_t count) {
    Arena *arena = description->arena;
    const DatasetRef source = parts->column.values;
    const char *path = arena_printf(arena, "%s%s", path_before(description->path, source.suffix), source.suffix);
    ObjectSample *samples = ARENA_NEW(arena, ObjectSample, count);
    if (!path || !samples)
        return;
    Context trial = {.ranks = 1, .settings = arena->ctx->settings, .budget = arena->ctx->budget};
    ChunkRoom room = {0};
    Stream stream = {0};
    PickledBlock block = {0};
    const bool ok = stream_open(&trial, &stream, &(StreamOptions){description->file, path, source, &room, MIB, 1}) &&
                    pickled_block_peek(&block, &stream, samples);
    const char *problem = ok ? NULL : arena_printf(arena, "%s", trial.message);
    for (uint32_t i = 0; i < count; i++) {
        parts[i].column.common.problem = problem;
        parts[i].length = ok ? block.array.rows : NO_LENGTH;
        take_sample(arena, samples[i], &parts[i]);
    }
    pickled_block_free(&block);
    stream_free(&stream);
    chunk_room_free(&room);
}

Part *pandas_object_parts(Description *description, hid_t group, const char *link, uint32_t count, bool are_strings) {
    Part *parts = ARENA_NEW(description->arena, Part, count);
    const Part block = part_of_block(description, group, link, count);
    for (uint32_t i = 0; parts && i < count; i++) {
        parts[i] = block;
        parts[i].column.values.item = i;
    }
    if (parts && count > 0 && !are_strings && !block.column.common.problem)
        peek(description, parts, count);
    for (uint32_t i = 0; parts && i < count; i++)
        parts[i].column.common.text_bytes = parts[i].column.common.type.kind == TYPE_STRING ? GUESSED_TEXT_BYTES : 0;
    return failed(description->arena->ctx) ? NULL : parts;
}

Part pandas_object_names(Description *description, hid_t group, const char *link) {
    Part part = part_of_block(description, group, link, 1);
    part.column.values.take = TAKE_OBJECT_NAME;
    return part;
}
