// Stored numbers under a Packing (input/shape.h): which of them are NULL, and what the others stand for.
#pragma once

#include "table/shape.h"

// Sets `nulls` to 1 wherever a number is missing or outside the valid range.
void packing_mark(const Packing *packing, TypeKind kind, const void *stored, size_t count, uint8_t *nulls);

// Writes `stored * scale + offset` as floats of the kind `to`.
void packing_scale(const Packing *packing, TypeKind from, const void *stored, size_t count, TypeKind to, void *target);
