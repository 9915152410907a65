// An index of stretches on one band. line.c builds it, and line_search.c searches it.
#pragma once

#include "reduce/near/index/runs.h"
#include "reduce/near/index/search.h"

enum { SHORT_SLOT = 4 };

// One group's part of the slots and of the places.
typedef struct {
    int64_t least, greatest; // of its low keys
    uint32_t shift;          // of a key's distance from the least, to give its slot
    uint32_t first_slot;
    uint32_t first, count;
} Track;

typedef struct {
    uint32_t later; // the last earlier place of the group with a greater high key, or 0
    uint32_t leap;  // one further along that chain
    uint32_t depth; // of the chain
} Link;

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
void line_find_slots(const Line *line, const int64_t *keys, const uint32_t *groups, size_t count, uint32_t *slots);
bool line_search(const Line *line, const Search *search, Candidates *candidates);

static inline int64_t line_key(const Line *line, uint32_t item) {
    return ((const int64_t *)line->added[0].data)[item];
}
