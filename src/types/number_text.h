// Numbers as text that reads back exactly.
#pragma once

#include "types/type.h"

enum { NUMBER_TEXT_BYTES = 48 };

// Writes item `index` of `values`, a number or a bool, with a NUL after it, and returns its length. Floats take the
// fewest digits that read back as the same float, and always look like floats: 1.0, 1e+20, nan, inf, -inf.
size_t number_text(TypeKind kind, const void *values, size_t index, char text[NUMBER_TEXT_BYTES]);
