// The types of values.
#pragma once

#include "base/bytes.h"

typedef enum {
    TYPE_NULL, // a bare NULL in an expression; never the type of a column
    TYPE_BOOL, // one byte, 0 or 1
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_INT128, // integer sums, and int64 united with uint64
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_STRING, // Bytes
} TypeKind;

typedef struct {
    TypeKind kind;
    uint32_t length; // 0 for a scalar, else the items of an array of numbers or bools
} Type;

static inline Type scalar_type(TypeKind kind) {
    return (Type){kind, 0};
}

static inline bool type_equal(Type a, Type b) {
    return a.kind == b.kind && a.length == b.length;
}

static inline bool kind_is_integer(TypeKind kind) {
    return kind >= TYPE_INT8 && kind <= TYPE_INT128;
}

static inline bool kind_is_unsigned(TypeKind kind) {
    return kind >= TYPE_UINT8 && kind <= TYPE_UINT64;
}

static inline bool kind_is_float(TypeKind kind) {
    return kind == TYPE_FLOAT32 || kind == TYPE_FLOAT64;
}

static inline bool kind_is_number(TypeKind kind) {
    return kind_is_integer(kind) || kind_is_float(kind);
}

// Bytes of one item in a vector.
static inline size_t kind_size(TypeKind kind) {
    static const uint8_t sizes[] = {
        [TYPE_NULL] = 1,    [TYPE_BOOL] = 1,
        [TYPE_INT8] = 1,    [TYPE_INT16] = 2,
        [TYPE_INT32] = 4,   [TYPE_INT64] = 8,
        [TYPE_UINT8] = 1,   [TYPE_UINT16] = 2,
        [TYPE_UINT32] = 4,  [TYPE_UINT64] = 8,
        [TYPE_INT128] = 16, [TYPE_FLOAT32] = 4,
        [TYPE_FLOAT64] = 8, [TYPE_STRING] = sizeof(Bytes),
    };
    return sizes[kind];
}

// "int64", "string", ...
const char *kind_name(TypeKind kind);

static inline size_t type_items(Type type) {
    return type.length ? type.length : 1;
}

static inline size_t type_size(Type type) {
    return kind_size(type.kind) * type_items(type);
}

// "float32[3]", by value so that it can stand in an argument list: type_name(type).text.
typedef struct {
    char text[32];
} TypeName;
TypeName type_name(Type type);

// The narrowest type for the values of both. A bool counts as 0 or 1 beside a number. A 64-bit or wider integer
// unites with a float as float64, which holds only some of its values. False when the two do not mix.
bool type_unite(Type a, Type b, Type *united);

// A type that holds every value that both hold, in which equal keys of the two meet. False when the two do not mix.
bool type_meet(Type a, Type b, Type *meeting);
