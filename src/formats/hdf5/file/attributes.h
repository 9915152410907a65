// The attributes of a dataset, to and from the bytes that travel with a column.
#pragma once

#include "table/attributes.h"

#include <hdf5.h>

// Appends the attributes that still mean something on a copy of the values. Leaves out those that cannot be read,
// references, other libraries' bookkeeping, and any that would make the copy read back differently.
bool attributes_capture(Context *ctx, hid_t dataset, Buffer *out);

// Puts captured attributes on a dataset or group.
bool attributes_restore(Context *ctx, Bytes captured, hid_t object);

// One record as a single string, or as numbers in a row. Any other has the kind TYPE_NULL.
Attribute attribute_decode(Arena *arena, Bytes record);
