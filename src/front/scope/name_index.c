#include "front/scope/name_index.h"

#include <ctype.h>
#include <strings.h>

enum { FIRST_CAPACITY = 8 };

// FNV-1a.
static uint32_t slot_of(const NameIndex *index, const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *name; name++)
        hash = (hash ^ (uint64_t)tolower((unsigned char)*name)) * 0x100000001b3U;
    return (uint32_t)(hash ^ hash >> 32) & (index->capacity - 1);
}

static void append(NameIndex *index, const char *name) {
    uint32_t *head = &index->heads[slot_of(index, name)];
    index->names[index->count] = name;
    index->links[index->count] = *head;
    *head = index->count++;
}

static bool grow(Arena *arena, NameIndex *index) {
    const uint32_t capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
    NameIndex grown = {ARENA_NEW(arena, const char *, capacity), 0, capacity, ARENA_NEW(arena, uint32_t, capacity),
                       ARENA_NEW(arena, uint32_t, capacity)};
    if (!grown.names || !grown.heads || !grown.links)
        return false;
    memset(grown.heads, 0xFF, capacity * sizeof *grown.heads);
    for (uint32_t i = 0; i < index->count; i++)
        append(&grown, index->names[i]);
    *index = grown;
    return true;
}

bool name_index_add(Arena *arena, NameIndex *index, const char *name) {
    if (index->count == index->capacity && !grow(arena, index))
        return false;
    append(index, name);
    return true;
}

uint32_t name_index_first(const NameIndex *index, const char *name) {
    return index->count ? index->heads[slot_of(index, name)] : UINT32_MAX;
}

uint32_t name_index_next(const NameIndex *index, uint32_t position) {
    return index->links[position];
}

NameMatch name_index_find(const NameIndex *index, const char *name, uint32_t count, uint32_t *position) {
    NameSearch search = {0};
    for (uint32_t i = name_index_first(index, name); i < index->count; i = name_index_next(index, i))
        if (i < count)
            name_search_offer(&search, name, index->names[i], i);
    *position = search.position;
    return name_search_result(&search);
}

void name_search_offer(NameSearch *search, const char *wanted, const char *candidate, uint32_t position) {
    const bool exact = strcmp(wanted, candidate) == 0;
    if (!exact && (search->exact || strcasecmp(wanted, candidate) != 0))
        return;
    *search = (NameSearch){exact == search->exact ? search->matches + 1 : 1, position, exact};
}

NameMatch name_search_result(const NameSearch *search) {
    if (search->matches == 0)
        return NAME_MISSING;
    return search->matches == 1 ? NAME_FOUND : NAME_AMBIGUOUS;
}
