// Times as text that reads back exactly, in the spellings of DuckDB.
#pragma once

#include "types/number_text.h"

enum { VALUE_TEXT_BYTES = NUMBER_TEXT_BYTES };

// Writes a time with a NUL after it, and returns its length. A fraction has no more digits than it needs.
//
//     2020-03-04    2020-03-04 12:30:00.25    0044-03-15 (BC)    1 day 02:00:00    -00:00:05    2 years 1 month
size_t time_text(Type type, int64_t count, char text[VALUE_TEXT_BYTES]);

// Item `index` of `values`, which are of any type but a string.
static inline size_t value_text(Type type, const void *values, size_t index, char text[VALUE_TEXT_BYTES]) {
    return type_is_time(type) ? time_text(type, ((const int64_t *)values)[index], text)
                              : number_text(type.kind, values, index, text);
}
