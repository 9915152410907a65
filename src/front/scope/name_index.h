// Finds names, in any letter case, without comparing them all.
#pragma once

#include "base/arena.h"
#include "base/names.h"

// Zeroed, it is empty. Names are numbered in the order in which they were added.
typedef struct {
    const char **names;
    uint32_t count;
    uint32_t capacity;
    uint32_t *heads; // by hash
    uint32_t *links; // by position
} NameIndex;

// The name must outlive the index.
bool name_index_add(Arena *arena, NameIndex *index, const char *name);

// Visit the positions that may hold `name`. Past the last they give UINT32_MAX.
uint32_t name_index_first(const NameIndex *index, const char *name);
uint32_t name_index_next(const NameIndex *index, uint32_t position);

// name_find() among the first `count` names.
NameMatch name_index_find(const NameIndex *index, const char *name, uint32_t count, uint32_t *position);

// The rule of name_find(), for candidates that come one at a time. Start it zeroed.
typedef struct {
    uint32_t matches;
    uint32_t position;
    bool exact;
} NameSearch;

void name_search_offer(NameSearch *search, const char *wanted, const char *candidate, uint32_t position);
NameMatch name_search_result(const NameSearch *search);
