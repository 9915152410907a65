// The attributes of a column as plain bytes, which travel with it from its input to the result.
//
// Each is its whole size as a uint64_t, then its name with a NUL, and then a value that only a format can decode.
#pragma once

#include "base/arena.h"
#include "base/memory.h"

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
