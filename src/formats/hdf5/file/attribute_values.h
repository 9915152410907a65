// The values of single attributes, which is where writers leave their marks.
#pragma once

#include "formats/hdf5/file/file.h"
#include "table/attributes.h"

// Numbers, bools, strings or the labels of an enum, of up to 16 MiB. Check the context too.
Attribute attribute_read(Arena *arena, hid_t object, const char *name);

// The same for the value of a dataset without dimensions.
Attribute scalar_dataset_read(Arena *arena, hid_t dataset);

AttributeSource attribute_source(hid_t object);

// NULL unless the attribute is one string.
const char *attribute_text(Arena *arena, hid_t object, const char *name);
bool attribute_is(Arena *arena, hid_t object, const char *name, const char *text);

// `otherwise` unless the attribute is one whole number or bool.
int64_t attribute_integer(Arena *arena, hid_t object, const char *name, int64_t otherwise);

// Opens what the attribute refers to: its one reference, or the first in list number `index` of its lists. Negative
// when that fails.
hid_t attribute_follow(Arena *arena, hid_t object, const char *name, size_t index);

static inline bool has_attribute_named(hid_t object, const char *name) {
    return H5Aexists(object, name) > 0;
}
