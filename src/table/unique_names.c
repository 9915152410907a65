#include "table/unique_names.h"

#include <search.h>

typedef struct {
    const char *name;
    uint32_t last_suffix; // that a repeat of it has tried
} Entry;

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

// The entry that has the name: `entry` itself if none had. NULL after a failure.
static Entry *claim(Context *ctx, void **tree, Entry *entry) {
    Entry *const *found = entry->name ? tsearch(entry, tree, compare_entries) : NULL;
    if (!found)
        record_failure(ctx, STATUS_FAILED, "out of memory, listing columns");
    return found ? *found : NULL;
}

bool make_names_unique(Arena *arena, const char **names, uint32_t count) {
    Context *ctx = arena->ctx;
    Entry *entries = ARENA_NEW(arena, Entry, count);
    void *tree = NULL;
    for (uint32_t i = 0; entries && i < count && !failed(ctx); i++) {
        entries[i] = (Entry){names[i], 1};
        (void)claim(ctx, &tree, &entries[i]);
    }
    for (uint32_t i = 0; entries && i < count && !failed(ctx); i++) {
        Entry *first = claim(ctx, &tree, &entries[i]);
        for (const Entry *owner = first; owner && owner != &entries[i]; owner = claim(ctx, &tree, &entries[i]))
            entries[i].name = arena_printf(arena, "%s_%u", names[i], ++first->last_suffix);
        names[i] = entries[i].name;
    }
    tdestroy(tree, leave_to_arena);
    return !failed(ctx);
}
