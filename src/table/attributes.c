#include "table/attributes.h"

#include <assert.h>
#include <fnmatch.h>

bool attribute_begin(Context *ctx, Buffer *out, const char *name) {
    return buffer_extend(ctx, out, sizeof(uint64_t)) && buffer_append(ctx, out, name, strlen(name) + 1);
}

void attribute_end(Buffer *out, size_t start) {
    const uint64_t size = out->size - start;
    memcpy(out->data + start, &size, sizeof size);
}

bool attribute_append(Context *ctx, Buffer *out, const char *name, Attribute attribute) {
    const size_t start = out->size;
    const uint64_t count = attribute.count;
    const ValueHeader header = {.kind = attribute.kind, .dimensions = count != 1};
    bool ok =
        attribute_begin(ctx, out, name) && buffer_append(ctx, out, &header, sizeof header) &&
        buffer_append(ctx, out, &count, header.dimensions * sizeof count) &&
        (attribute.kind == TYPE_STRING || buffer_append(ctx, out, attribute.values, count * kind_size(attribute.kind)));
    for (uint64_t i = 0; ok && attribute.kind == TYPE_STRING && i < count; i++) {
        const char *text = ((const Bytes *)attribute.values)[i].data;
        ok = buffer_append(ctx, out, text, strlen(text) + 1);
    }
    if (ok)
        attribute_end(out, start);
    return ok;
}

Bytes attributes_take(Bytes *attributes) {
    uint64_t size = 0;
    memcpy(&size, attributes->data, sizeof size);
    assert(size > sizeof size && size <= attributes->size);
    const Bytes first = {attributes->data, size};
    *attributes = bytes_after(*attributes, size);
    return first;
}

bool attributes_have(Bytes attributes, const char *name) {
    while (attributes.size > 0)
        if (strcmp(attribute_name(attributes_take(&attributes)), name) == 0)
            return true;
    return false;
}

bool name_matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

Bytes attributes_without(Arena *arena, Bytes attributes, const char *const *patterns, size_t count) {
    char *kept = attributes.size > 0 ? arena_bytes(arena, attributes.size) : NULL;
    size_t size = 0;
    while (kept && attributes.size > 0) {
        const Bytes attribute = attributes_take(&attributes);
        if (!name_matches_any(attribute_name(attribute), patterns, count)) {
            memcpy(kept + size, attribute.data, attribute.size);
            size += attribute.size;
        }
    }
    return (Bytes){kept, size};
}

static bool has_attribute(Bytes attributes, Bytes wanted) {
    while (attributes.size > 0)
        if (bytes_compare(attributes_take(&attributes), wanted) == 0)
            return true;
    return false;
}

static bool is_shared(const char *name, SharedMeaning meaning) {
    return (meaning >= SHARED_UNIT && strcmp(name, "units") == 0) ||
           (meaning == SHARED_UNIT_AND_CALENDAR && strcmp(name, "calendar") == 0);
}

void attributes_narrow(Arena *arena, Bytes *kept, Bytes other, SharedMeaning meaning) {
    if (kept->size == 0 || bytes_compare(*kept, other) == 0)
        return;
    char *shared = NULL; // made once one is dropped
    size_t size = 0;
    for (Bytes rest = *kept; rest.size > 0;) {
        const Bytes attribute = attributes_take(&rest);
        if (has_attribute(other, attribute) || is_shared(attribute_name(attribute), meaning)) {
            if (shared)
                memcpy(shared + size, attribute.data, attribute.size);
            size += attribute.size;
        } else if (!shared) {
            shared = arena_copy(arena, kept->data, kept->size);
        }
    }
    if (shared)
        *kept = (Bytes){shared, size};
}
