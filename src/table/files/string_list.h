// A growing list of names in an arena.
#pragma once

#include "base/arena.h"

typedef struct {
    const char **items;
    uint32_t count;
} StringList;

// Adds `name` itself, not a copy. False if it is NULL, which stands for a failed allocation.
static inline bool string_list_add(Arena *arena, StringList *names, const char *name) {
    const char **items = name ? arena_grow(arena, names->items, names->count, sizeof *items) : NULL;
    if (!items)
        return false;
    names->items = items;
    items[names->count++] = name;
    return true;
}
