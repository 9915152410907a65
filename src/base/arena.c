#include "base/arena.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT = 16, SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20, FIRST_CAPACITY = 4 };

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
} ArenaBlock;

static bool add_block(Arena *arena, size_t size) {
    size = max_u64(size, clamp_u64(arena->bytes, SMALLEST_BLOCK, LARGEST_BLOCK));
    ArenaBlock *block = allocate(arena->ctx, 1, min_u64(size, SIZE_MAX / 2) + sizeof *block);
    if (!block)
        return false;
    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->cursor = block->data;
    arena->left = size;
    arena->bytes += size;
    return true;
}

char *arena_bytes(Arena *arena, size_t size) {
    if ((!arena->cursor || size > arena->left) && !add_block(arena, size))
        return NULL;
    return arena_take(arena, size);
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    const size_t padding = min_u64(-(uintptr_t)arena->cursor % ALIGNMENT, arena->left);
    if (padding) {
        arena->cursor += padding;
        arena->left -= padding;
    }
    char *memory = arena_bytes(arena, max_u64(bytes, 1));
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_allocate(arena, 1, size + 1);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_bytes(arena, size);
    if (!text)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(Arena *arena, const void *items, size_t count, size_t size) {
    // The capacity is implied by the count: the next power of two.
    const bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return (void *)items;
    void *grown = arena_allocate(arena, count ? 2 * count : FIRST_CAPACITY, size);
    return grown && count ? memcpy(grown, items, count * size) : grown;
}

static void free_blocks(ArenaBlock *block) {
    while (block) {
        ArenaBlock *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(Arena *arena) {
    ArenaBlock *newest = arena->blocks;
    if (!newest)
        return;
    free_blocks(newest->older);
    newest->older = NULL;
    arena->cursor = newest->data;
    arena->left = arena->bytes = newest->size;
}

void arena_free(Arena *arena) {
    free_blocks(arena->blocks);
    *arena = (Arena){.ctx = arena->ctx};
}
