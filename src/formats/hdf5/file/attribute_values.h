// The values of single attributes, which is where writers leave their marks.
#pragma once

#include "formats/hdf5/file/file.h"
#include "types/type.h"

typedef struct {
    TypeKind kind; // TYPE_NULL where the attribute is absent or cannot be read
    uint32_t count;
    const void *values; // strings have a NUL after them
    bool is_utf8;       // declared so, rather than ASCII
} Attribute;

// Numbers, bools or strings, of up to 16 MiB. Check the context too.
Attribute attribute_read(Arena *arena, hid_t object, const char *name);

// NULL unless the attribute is one string.
const char *attribute_text(Arena *arena, hid_t object, const char *name);
bool attribute_is(Arena *arena, hid_t object, const char *name, const char *text);

// `otherwise` unless the attribute is one whole number or bool.
int64_t attribute_integer(Arena *arena, hid_t object, const char *name, int64_t otherwise);

// Opens what the attribute refers to: its one reference, or the first in a list of lists. Negative when that fails.
hid_t attribute_follow(Arena *arena, hid_t object, const char *name);

static inline bool has_attribute_named(hid_t object, const char *name) {
    return H5Aexists(object, name) > 0;
}
