// Exact conversion between kinds of numbers, bools included.
#pragma once

#include "types/type.h"

// Converts `count` items. Where a value has no exact equal in `to`, it writes 0 and sets `inexact` to 1; elsewhere
// it sets it to 0. NaN and the infinities convert between floats. Returns whether all were exact.
bool convert_exactly(TypeKind from, const void *source, TypeKind to, void *target, uint8_t *inexact, size_t count);

// Whether every value of `from` has an exact equal in `to`.
bool kind_holds(TypeKind to, TypeKind from);
