// From a TABLE as typed, FILE[:PATH] or @LIST, to the files that it means.
#pragma once

#include "table/files/pattern.h"

typedef struct {
    const char *file; // exists
    const char *path; // starts with a slash, and may be a pattern; NULL for the file's only table
    uint64_t line;    // of the list that names it; else 0
} Location;

typedef struct {
    Location *items;
    uint32_t count;
} Locations;

// Adds the reference's files in order. A pattern that matches none is an error.
bool reference_expand(Arena *arena, const char *reference, Locations *locations);

// Whether FILE[:PATH] means any file. Records no error, and gives no warning.
bool reference_exists(const Context *ctx, const char *reference);

// Adds the place to the error that is recorded, and returns false.
bool blame_list_line(Context *ctx, const char *list, uint64_t line);

// Of the `count` places, such as "file", that a pattern matched and that lack what is `wanted`.
void warn_of_skipped(Context *ctx, const char *first, uint32_t count, const char *place, const char *wanted);
