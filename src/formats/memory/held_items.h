// Items that Arrow stores otherwise than a vector does.
#pragma once

#include "formats/memory/table.h"

// By its index in `plain.values`.
Bytes held_string(const HeldColumn *held, uint64_t index);

// Whether held_nulls_unpack() has anything to say.
bool held_may_be_null(const HeldColumn *held);

// Writes a flag for each item of `rows` rows, from the chunk's row `first` on. False, with nothing written, for a
// column that has no NULLs.
bool held_nulls_unpack(const HeldColumn *held, size_t items, uint64_t first, uint32_t rows, uint8_t *nulls);

// Gives `count` items from the index `first` on as a vector's values. `nulls` is NULL or has their flags, and gets
// those of a dictionary. Returns what is wrong with an item, or NULL.
const char *held_items_unpack(const HeldColumn *held, Type type, uint64_t first, size_t count, uint8_t *nulls,
                              void *values);
