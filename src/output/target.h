// What -o or --stats names.
#pragma once

#include "output/output.h"

typedef enum { TARGET_PREVIEW, TARGET_STREAM, TARGET_FILE, TARGET_STATS } TargetKind;

typedef struct {
    TargetKind kind;
    const struct OutputFormat *format; // of a TARGET_FILE
    const char *file;                  // as typed; NULL for the preview and the stream
    const char *group;                 // "/" or "/a/b", in a format that has groups; else NULL
} Target;

// Reads the text of -o.
bool target_parse(Arena *arena, const OutputOptions *options, Target *target);

Escaping target_escaping(const Target *target, const OutputOptions *options);

// Records that writing failed with the errno value `error`, and returns false.
bool target_fail_writing(Context *ctx, const Target *target, int error);
