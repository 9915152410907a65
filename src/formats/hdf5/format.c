// A piece is a group or a dataset, and the first layout that recognises it lists its columns.
#include "formats/hdf5/format.h"

#include "formats/hdf5/arrays/arrays.h"
#include "formats/hdf5/attribute_table.h"
#include "formats/hdf5/byte_masks.h"
#include "formats/hdf5/column/reader.h"
#include "formats/hdf5/describe/far_times.h"
#include "formats/hdf5/layout/layout.h"

// It also takes what cannot be read at all, and open_file() says why.
static Claim recognise(FileProbe *probe, bool has_path) {
    if (file_is_hdf5(probe))
        return CLAIM_BY_CONTENTS;
    const bool is_named = has_extension(bytes_of(probe->name), ".h5 .hdf5 .hdf .he5 .h5ad .nc .nc4 ");
    return is_named || has_path || !probe_is_readable(probe) ? CLAIM_BY_NAME : CLAIM_NONE;
}

static bool open_file(Context *ctx, FileProbe *probe, TableFile *file) {
    InputFile *input = file->handle = allocate(ctx, 1, sizeof *input);
    if (!input || !input_file_open(ctx, probe->name, input))
        return false;
    file->stamp = input->stamp;
    return true;
}

static void close_file(TableFile *file) {
    if (file->handle)
        input_file_close(file->handle);
    free(file->handle);
}

static bool find_tables(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                        StringList *skipped) {
    return pattern ? file_match_paths(arena, file->handle, pattern, paths, skipped)
                   : layout_find_tables(arena, file->handle, paths);
}

static bool describe(PieceDescription *piece) {
    Description found = description_of(piece);
    if (!layout_describe(&found))
        return false;
    find_far_times(&found);
    return description_hand_over(&found, piece);
}

const InputFormat hdf5_input_format = {.recognise = recognise,
                                       .open = open_file,
                                       .close = close_file,
                                       .find_tables = find_tables,
                                       .describe = describe,
                                       .wire_column = wire_hdf5_column,
                                       .settle = byte_masks_settle,
                                       .open_reader = hdf5_reader_open,
                                       .arrays = &hdf5_array_format,
                                       .attributes = &hdf5_attribute_format};
