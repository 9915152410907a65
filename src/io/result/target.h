// What -o names, and whether a result may go there.
#pragma once

#include "io/output.h"

typedef enum { TARGET_PREVIEW, TARGET_STREAM, TARGET_CSV, TARGET_TSV, TARGET_HDF5 } TargetKind;

typedef struct {
    TargetKind kind;
    const char *file;  // as typed; NULL for the preview and the stream
    const char *group; // of an HDF5 result: "/" or "/a/b"
} Target;

// Reads the text of -o, which is NULL for the preview.
bool target_parse(Arena *arena, const char *text, Target *target);

// Refuses a target whose file must not be replaced. These two look at the file system, so one rank calls them.
bool target_check(Context *ctx, const Target *target, const OutputOptions *options);
bool target_check_not_input(Context *ctx, const char *file, const Table *const *inputs, uint32_t input_count);
