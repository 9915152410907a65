// How a typed name finds its column, table or function.
#pragma once

#include "base/bytes.h"

typedef enum { NAME_FOUND, NAME_MISSING, NAME_AMBIGUOUS } NameMatch;

// An exact match, or else a unique match that ignores case. NULL entries of `names` never match.
NameMatch name_find(const char *wanted, const char *const *names, size_t count, size_t *index);

// The name that `wanted` is most likely a misspelling of, or NULL when none is near.
const char *name_nearest(const char *wanted, const char *const *names, size_t count);

// Whether `typed` is one keystroke from `meant`.
bool name_is_slip(const char *typed, const char *meant);
