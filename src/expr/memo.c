#include "expr/memo.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

typedef struct MemoEntry {
    uint128 key;
    const void *value;
} MemoEntry;

static MemoEntry *entry_for(const Memo *memo, uint128 key) {
    for (size_t i = (uint64_t)key * 0x9e3779b97f4a7c15 >> 32;; i++) {
        MemoEntry *entry = &memo->entries[i & (memo->capacity - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

void *memo_find(const Memo *memo, uint128 key) {
    return memo->entries ? (void *)entry_for(memo, key)->value : NULL;
}

static bool grow(Memo *memo) {
    const size_t old_capacity = memo->capacity;
    const size_t capacity = max_u64(2 * old_capacity, FIRST_CAPACITY);
    MemoEntry *old_entries = memo->entries;
    MemoEntry *entries = allocate_zeroed(memo->ctx, capacity, sizeof *entries);
    if (!entries)
        return false;
    memo->entries = entries;
    memo->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old_entries[i].value)
            *entry_for(memo, old_entries[i].key) = old_entries[i];
    free(old_entries);
    return true;
}

bool memo_add(Memo *memo, uint128 key, const void *value) {
    if (2 * memo->count >= memo->capacity && !grow(memo))
        return false;
    *entry_for(memo, key) = (MemoEntry){key, value};
    memo->count++;
    return true;
}

void memo_free(Memo *memo) {
    free(memo->entries);
    *memo = (Memo){.ctx = memo->ctx};
}
