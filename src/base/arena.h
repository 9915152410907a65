// Memory that is dropped all at once. Start one as `Arena arena = {.ctx = ctx}`.
#pragma once

#include "base/context.h"

typedef struct {
    Context *ctx;
    struct ArenaBlock *blocks;
    char *cursor;
    size_t left;
    size_t bytes; // held in all blocks
} Arena;

// Zeroed and aligned for any type. Not NULL for a count of 0.
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate((arena), (count), sizeof(Type)))

// Neither zeroed nor aligned.
char *arena_bytes(Arena *arena, size_t size);

// The same, where `left` is known to be enough.
static inline char *arena_take(Arena *arena, size_t size) {
    arena->cursor += size;
    arena->left -= size;
    return arena->cursor - size;
}

// An aligned copy with a NUL after it.
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Returns `items` with room for item number `count`, moved if need be. For arrays that only this function has grown.
void *arena_grow(Arena *arena, const void *items, size_t count, size_t size);

// Drops the contents, and keeps the newest block for reuse.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

// For tdestroy(), where an arena owns the keys.
static inline void leave_to_arena(void *key) {
    (void)key;
}
