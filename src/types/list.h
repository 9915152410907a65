// Lists: numbers or bools, of another count in each row.
//
// A list is stored as a string is, so rows, shuffles, spills and joins need not know of it:
//
//     items | a flag for each item, if any is NULL | one byte that tells whether there are flags
//
// An empty list has no bytes, and a NULL item is zero. So equal lists are equal bytes, but for the spellings of zero
// and NaN, which keys normalise.
#pragma once

#include "base/limits.h"
#include "types/type.h"

typedef struct {
    const char *items; // not aligned, where they come from list_view()
    size_t count;
    const uint8_t *nulls; // as in a Vector
} List;

static inline List list_view(Bytes value, TypeKind item) {
    if (value.size == 0)
        return (List){value.data, 0, NULL};
    const bool has_flags = value.data[value.size - 1] != 0;
    const size_t count = (value.size - 1) / (kind_size(item) + has_flags);
    return (List){value.data, count, has_flags ? (const uint8_t *)value.data + count * kind_size(item) : NULL};
}

// Enough for list_store().
static inline size_t list_room(List list, TypeKind item) {
    return list.count * (kind_size(item) + (list.nulls != NULL)) + 1;
}

// Whether so many items are past the limit even without flags.
static inline bool list_is_too_long(uint64_t count, TypeKind item) {
    return count > (LIMIT_VALUE_BYTES - 1) / kind_size(item);
}

Bytes list_store(List list, TypeKind item, char *target);

// Gives a stored list of floats one zero and one NaN.
void list_normalise(char *value, size_t size, TypeKind item);

// Writes "[1, NULL, 3]" without a NUL, and returns its size; only measures when `target` is NULL. Floats get the fewest
// digits that tell them apart as `spelt`, which is their own kind or float64.
size_t list_text(List list, TypeKind item, TypeKind spelt, char *target);
