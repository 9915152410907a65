// What -o or --stats names.
#pragma once

#include "output/output.h"

typedef enum { TARGET_PREVIEW, TARGET_STREAM, TARGET_CSV, TARGET_TSV, TARGET_HDF5, TARGET_STATS } TargetKind;

typedef struct {
    TargetKind kind;
    const char *file;  // as typed; NULL for the preview and the stream
    const char *group; // of an HDF5 result: "/" or "/a/b"
} Target;

// Reads the text of -o, which is NULL for the preview.
bool target_parse(Arena *arena, const char *text, Target *target);

Escaping target_escaping(const Target *target, const OutputOptions *options);
