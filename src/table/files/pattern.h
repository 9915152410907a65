// The files that a pattern matches. glob() cannot serve: it takes a folder that it may not enter for one without a
// match.
#pragma once

#include "base/arena.h"

typedef struct {
    const char **files; // in natural order
    uint32_t count;
    const char *first_skipped; // of the folders that matched, but hold nothing that does
    uint32_t skipped_count;
} Matches;

// Start `matches` zeroed. A folder that cannot be searched is an error.
bool pattern_match(Arena *arena, const char *pattern, Matches *matches);

static inline bool is_pattern(const char *text) {
    return strpbrk(text, "*?[") != NULL;
}

// Sorts names so that .2 comes before .10.
void sort_naturally(const char **names, size_t count);
