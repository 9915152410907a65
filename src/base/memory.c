#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

static void *checked(Context *ctx, void *memory, size_t count, size_t size) {
    if (!memory)
        record_failure(ctx, STATUS_FAILED, "out of memory on rank %u, allocating %.0f bytes; use more nodes or memory",
                       ctx->rank, (double)count * (double)size);
    return memory;
}

void *allocate(Context *ctx, size_t count, size_t size) {
    size_t bytes = 0;
    return checked(ctx, __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc(bytes ? bytes : 1), count, size);
}

void *allocate_zeroed(Context *ctx, size_t count, size_t size) {
    return checked(ctx, calloc(count ? count : 1, size ? size : 1), count, size);
}

bool buffer_reserve(Context *ctx, Buffer *buffer, size_t capacity) {
    if (buffer->data && capacity <= buffer->capacity)
        return true;
    capacity = max_u64(capacity, max_u64(64, buffer->capacity + buffer->capacity / 2));
    char *data = checked(ctx, realloc(buffer->data, capacity), 1, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *buffer_extend(Context *ctx, Buffer *buffer, size_t size) {
    if (!buffer_reserve(ctx, buffer, size > SIZE_MAX - buffer->size ? SIZE_MAX : buffer->size + size))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

bool buffer_append(Context *ctx, Buffer *buffer, const void *data, size_t size) {
    char *target = buffer_extend(ctx, buffer, size);
    if (target && size)
        memcpy(target, data, size);
    return target != NULL;
}

bool buffer_printf(Context *ctx, Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!buffer_reserve(ctx, buffer, buffer->size + size + 1))
        return false;
    va_start(arguments, format);
    (void)vsnprintf(buffer->data + buffer->size, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
    return true;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
