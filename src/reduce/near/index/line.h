// An index of stretches on one band. line.c has the method.
#pragma once

#include "reduce/near/index/runs.h"
#include "reduce/near/index/search.h"

// Start one as `Line line = {.ctx = ctx}`. Places count from 1, and each array has a value for each.
typedef struct {
    Context *ctx;
    bool is_points;
    Buffer added[2]; // by item: its low and its high key
    Buffer tracks;   // a Track for each group
    Buffer starts;   // by slot, less 1: its first place
    Buffer lows;     // ascending within each group
    Buffer items;
    Buffer highs;
    Buffer reaches; // the greatest high key of its group so far
    Buffer links;   // a Link to earlier places
    Buffer room[2];
} Line;

void line_free(Line *line);
void line_clear(Line *line);
bool line_add(Line *line, const Extents *extents);

// `groups` has a number for each item that was added; those with 0 are left out.
bool line_build(Line *line, const uint32_t *groups, uint32_t group_count, const RunOrder *runs);
bool line_search(const Line *line, const Search *search, Candidates *candidates);

static inline int64_t line_key(const Line *line, uint32_t item) {
    return ((const int64_t *)line->added[0].data)[item];
}
