// The attributes of a dataset as plain bytes, which travel with a column from its input to the result.
#pragma once

#include "base/arena.h"
#include "base/memory.h"

#include <hdf5.h>

// Appends the attributes that still mean something on a copy of the values. Leaves out those that cannot be read,
// references, other libraries' bookkeeping, and any that would make the copy read back differently.
bool attributes_capture(Context *ctx, hid_t dataset, Buffer *out);

// Puts captured attributes on a dataset or group.
bool attributes_restore(Context *ctx, Bytes captured, hid_t object);

// Captured attributes without those whose names match one of some fnmatch() patterns.
Bytes attributes_without(Arena *arena, Bytes captured, const char *const *patterns, size_t count);

// Keeps the attributes that `other` has with the same value; with `same_unit`, the unit however that spells it.
void attributes_narrow(Arena *arena, Bytes *kept, Bytes other, bool same_unit);
