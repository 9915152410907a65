// From a TABLE as typed, FILE[:PATH] or @LIST, to the files that it means.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *file; // exists
    const char *path; // starts with a slash, and may be a pattern; NULL for the file's only table
} Location;

typedef struct {
    Location *items;
    uint32_t count;
} Locations;

// Adds the reference's files in order. A pattern that matches none is an error.
bool reference_expand(Arena *arena, const char *reference, Locations *locations);

static inline bool is_pattern(const char *text) {
    return strpbrk(text, "*?[") != NULL;
}

// Sorts names so that .2 comes before .10.
void sort_naturally(const char **names, size_t count);
