// A growing list of names in an arena.
#pragma once

#include "base/arena.h"

typedef struct {
    const char **items;
    uint32_t count;
} NameList;

// Adds `name` itself, not a copy. False if it is NULL, which stands for a failed allocation.
static inline bool name_list_add(Arena *arena, NameList *names, const char *name) {
    const char **items = name ? arena_grow(arena, names->items, names->count, sizeof *items) : NULL;
    if (!items)
        return false;
    names->items = items;
    items[names->count++] = name;
    return true;
}
