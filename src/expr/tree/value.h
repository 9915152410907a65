// Single values, for constants and for the paths that take a row at a time.
#pragma once

#include "expr/tree/node.h"

#define INT128_HIGHEST ((int128)(~(uint128)0 >> 1))
#define INT128_LOWEST (-INT128_HIGHEST - 1)

// Room for one item of any kind, as a vector holds it.
typedef union {
#define MEMBER(KIND, T) T of_##KIND;
    INTEGER_KINDS(MEMBER)
    FLOAT_KINDS(MEMBER)
#undef MEMBER
    Bytes string;
} Cell;

ALWAYS_INLINE Value value_load(TypeKind kind, const void *values, size_t index) {
    switch (kind) {
#define LOAD(KIND, T)                                                                                                  \
    case KIND: return (Value){.integer = (int128)((const T *)values)[index]};
        INTEGER_KINDS(LOAD)
#undef LOAD
    case TYPE_FLOAT32: return (Value){.real = ((const float *)values)[index]};
    case TYPE_FLOAT64: return (Value){.real = ((const double *)values)[index]};
    case TYPE_STRING: return (Value){.string = ((const Bytes *)values)[index]};
    default: return (Value){0};
    }
}

ALWAYS_INLINE void value_store(TypeKind kind, void *values, size_t index, Value value) {
    switch (kind) {
#define STORE(KIND, T)                                                                                                 \
    case KIND: ((T *)values)[index] = (T)value.integer; break;
        INTEGER_KINDS(STORE)
#undef STORE
    case TYPE_FLOAT32: ((float *)values)[index] = (float)value.real; break;
    case TYPE_FLOAT64: ((double *)values)[index] = value.real; break;
    case TYPE_STRING: ((Bytes *)values)[index] = value.string; break;
    default: ((uint8_t *)values)[index] = 0;
    }
}

// What stands under a NULL.
static inline Value value_blank(TypeKind kind) {
    return kind == TYPE_STRING ? (Value){.string = {"", 0}} : (Value){0};
}

// Negative, zero or positive, by exact value. Both are strings or neither is.
int value_compare(TypeKind left_kind, Value left, TypeKind right_kind, Value right);

// Whether a kind of integer, or bool, holds the value.
bool integer_fits(TypeKind kind, int128 value);

// Between kinds of numbers and bools, rounding as CAST does. False when it is out of range.
bool value_cast(TypeKind from, Value value, TypeKind to, Value *result);

// Likewise, but false unless the result equals the value.
bool value_convert_exactly(TypeKind from, Value value, TypeKind to, Value *result);
