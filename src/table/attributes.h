// Attributes, and those of a column as plain bytes, which travel with it from its input to the result.
//
// Each is its whole size as a uint64_t, then its name with a NUL, and then its value: a ValueHeader, its extents,
// its type, and its items. The type is in the encoding of the format that writes results, unless a plain kind says all.
// Strings of a plain kind stand one after another, each with a NUL.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "types/type.h"

// The values of one attribute.
typedef struct {
    TypeKind kind; // TYPE_NULL where it is absent or cannot be read
    uint32_t count;
    const void *values; // strings have a NUL after them
    bool is_utf8;       // declared so, rather than ASCII
    bool exists;
} Attribute;

// NULL unless it is one string.
static inline const char *attribute_as_text(Attribute attribute) {
    return attribute.kind == TYPE_STRING && attribute.count == 1 ? ((const Bytes *)attribute.values)->data : NULL;
}

// An object whose attributes can be looked up, in any format. It has a handle of that format, or holds them all.
typedef struct AttributeSource {
    Attribute (*read)(Arena *arena, const struct AttributeSource *source, const char *name);
    int64_t object;
    const void *held;
} AttributeSource;

// Check the context too.
static inline Attribute attribute_of(Arena *arena, const AttributeSource *source, const char *name) {
    return source->read(arena, source, name);
}

typedef struct {
    uint64_t kind;     // a TypeKind; TYPE_NULL where a type follows
    uint64_t is_empty; // it has no dimensions, and no item either
    uint64_t dimensions;
    uint64_t type_bytes;
} ValueHeader;

// Appends an attribute of a plain kind. One item has no dimensions.
bool attribute_append(Context *ctx, Buffer *out, const char *name, Attribute attribute);

// Appends the start of an attribute. Append its value, and then call attribute_end() with the size that `out` had
// before.
bool attribute_begin(Context *ctx, Buffer *out, const char *name);
void attribute_end(Buffer *out, size_t start);

// Takes the first from attributes that are not empty.
Bytes attributes_take(Bytes *attributes);

static inline const char *attribute_name(Bytes attribute) {
    return attribute.data + sizeof(uint64_t);
}

static inline const char *attribute_value(Bytes attribute) {
    return strchr(attribute_name(attribute), '\0') + 1;
}

bool attributes_have(Bytes attributes, const char *name);

// Whether a name matches one of some fnmatch() patterns.
bool name_matches_any(const char *name, const char *const *patterns, size_t count);

// The attributes without those whose names do.
Bytes attributes_without(Arena *arena, Bytes attributes, const char *const *patterns, size_t count);

// What two columns are known to share, however each spells it.
typedef enum { SHARED_NOTHING, SHARED_UNIT, SHARED_UNIT_AND_CALENDAR } SharedMeaning;

// Keeps the attributes that `other` has with the same value, and those that say what the two share.
void attributes_narrow(Arena *arena, Bytes *kept, Bytes other, SharedMeaning meaning);
