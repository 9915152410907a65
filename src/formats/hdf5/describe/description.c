#include "formats/hdf5/describe/description.h"

Description description_of(const PieceDescription *piece) {
    return (Description){.arena = piece->arena,
                         .file = piece->file->handle,
                         .path = piece->path,
                         .with_subgroups = piece->with_nested,
                         .allow_external = piece->options->allow_external};
}

bool description_hand_over(const Description *found, PieceDescription *piece) {
    for (uint32_t i = 0; i < found->count; i++)
        found->columns[i].common.nullable = hdf5_column_is_nullable(&found->columns[i]);
    piece->schema = (PieceSchema){piece->file->format, found->layout,      found->warning,
                                  found->columns,      sizeof(Hdf5Column), found->count};
    piece->lengths = found->lengths;
    piece->other_files = found->other_files;
    return !failed(piece->arena->ctx);
}
