// A value of up to 64 bits as an int64 that orders as it does, so that one selection serves all such types.
//
// A NaN comes after all numbers, and all NaNs have one ordinal. -0.0 comes just before 0.0.
#pragma once

#include "data/batch.h"

static inline bool type_has_ordinals(Type type) {
    return !type.length && kind_size(type.kind) <= sizeof(int64_t);
}

// Whether no value has the ordinal NOT_A_TIME, which is then free to stand for NULL.
static inline bool ordinals_spare_one(Type type) {
    return type_is_time(type) || (type.kind != TYPE_INT64 && type.kind != TYPE_UINT64);
}

void ordinals_of(TypeKind kind, const void *values, size_t count, int64_t *ordinals);

// Closes the gaps of the NULLs among at most BATCH_ROWS, and returns how many are left.
size_t ordinals_drop_nulls(int64_t *ordinals, const uint8_t *nulls, size_t count);

// Gives -0.0 the ordinal of 0.0.
void ordinals_unite_zeros(TypeKind kind, int64_t *ordinals, size_t count);

// Writes the value to `values[index]`.
void ordinal_store(TypeKind kind, int64_t ordinal, void *values, size_t index);

// The nearest float64 to the value.
double ordinal_real(TypeKind kind, int64_t ordinal);
