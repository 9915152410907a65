// Allocation that records its failure in the context. Release with free().
#pragma once

#include "base/context.h"

#include <stdlib.h>

void *allocate(Context *ctx, size_t count, size_t size);
void *allocate_zeroed(Context *ctx, size_t count, size_t size);

// Bytes that grow. A zeroed Buffer is empty.
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

// Makes room for `capacity` bytes in all, keeping the contents. Afterwards `data` is not NULL.
bool buffer_reserve(Context *ctx, Buffer *buffer, size_t capacity);

// Adds `size` uninitialised bytes and returns them.
void *buffer_extend(Context *ctx, Buffer *buffer, size_t size);
bool buffer_append(Context *ctx, Buffer *buffer, const void *data, size_t size);

// Appends text, and keeps a NUL after it that `size` does not count.
bool buffer_printf(Context *ctx, Buffer *buffer, const char *format, ...) __attribute__((format(printf, 3, 4)));
void buffer_free(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data ? buffer->data : "", buffer->size};
}
