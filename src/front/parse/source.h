// Text that a user wrote, and errors that point into it.
#pragma once

#include "base/context.h"

typedef struct {
    const char *label; // such as "--where", or the name of a job's file
    Bytes text;
} Source;

// Adds to the recorded error the line around byte `offset`, with a caret under it.
void source_point(Context *ctx, const Source *source, size_t offset);

// Records a STATUS_USAGE error with its place. Always false.
#define fail_at(ctx, source, offset, ...)                                                                              \
    (record_failure((ctx), STATUS_USAGE, __VA_ARGS__), source_point((ctx), (source), (offset)), always_false())
