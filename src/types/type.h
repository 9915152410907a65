// The types of values: how each is stored, and what it means.
//
// Vectors, rows, hashes, sorts and shuffles look only at the storage, which is the kind and the length. Whatever
// decides if two values may meet, or what a function does with them, looks at the meaning too. To derive one type from
// another, copy it and change a member: a type that is built from a kind alone is plain.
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
    TYPE_STRING, // Bytes: of a string, or of a list (list.h)
} TypeKind;

// X(kind, C type) for the integers of up to 64 bits, for those with bools and int128, and for floats.
#define SIGNED_KINDS(X) X(TYPE_INT8, int8_t) X(TYPE_INT16, int16_t) X(TYPE_INT32, int32_t) X(TYPE_INT64, int64_t)
#define UNSIGNED_KINDS(X)                                                                                              \
    X(TYPE_UINT8, uint8_t) X(TYPE_UINT16, uint16_t) X(TYPE_UINT32, uint32_t) X(TYPE_UINT64, uint64_t)
#define MACHINE_INTEGER_KINDS(X) SIGNED_KINDS(X) UNSIGNED_KINDS(X)
#define INTEGER_KINDS(X) X(TYPE_BOOL, uint8_t) MACHINE_INTEGER_KINDS(X) X(TYPE_INT128, int128)
#define FLOAT_KINDS(X) X(TYPE_FLOAT32, float) X(TYPE_FLOAT64, double)

typedef enum __attribute__((packed)) {
    MEANING_PLAIN, // the bool, number or text that is stored
    // Each time is an int64 that counts its TimeUnit.
    MEANING_DATE,      // days from 1970-01-01, within DATE_LIMIT of it
    MEANING_TIMESTAMP, // seconds or less from that day's start in UTC, without leap seconds
    MEANING_INTERVAL,  // months, or seconds or less
} Meaning;

// Physical units are not part of a type, since no operator converts them; see ColumnOrigin. A later unit is finer.
typedef enum __attribute__((packed)) {
    UNIT_NONE,
    UNIT_MONTH,
    UNIT_DAY,
    UNIT_SECOND,
    UNIT_MILLISECOND,
    UNIT_MICROSECOND,
    UNIT_NANOSECOND,
} TimeUnit;

typedef struct {
    TypeKind kind;
    uint32_t length;           // 0 for a scalar, else the items of an array of numbers or bools
    Meaning meaning;           // of a scalar, or of each item
    TimeUnit unit;             // UNIT_NONE when it is plain
    TypeKind item;             // of a list, whose kind is TYPE_STRING; else TYPE_NULL
    const struct Scale *scale; // of a plain type, and usually NULL; see scale.h
} Type;

// A plain type; a scalar when `length` is 0.
static inline Type plain_type(TypeKind kind, uint32_t length) {
    return (Type){.kind = kind, .length = length};
}

static inline Type scalar_type(TypeKind kind) {
    return plain_type(kind, 0);
}

// Of numbers of up to 64 bits, or of bools.
static inline Type list_type(TypeKind item) {
    return (Type){.kind = TYPE_STRING, .item = item};
}

static inline bool type_is_list(Type type) {
    return type.item != TYPE_NULL;
}

static inline Type time_type(Meaning meaning, TimeUnit unit) {
    return (Type){.kind = TYPE_INT64, .meaning = meaning, .unit = unit};
}

static inline Type date_type(void) {
    return time_type(MEANING_DATE, UNIT_DAY);
}

static inline Type timestamp_type(TimeUnit unit) {
    return time_type(MEANING_TIMESTAMP, unit);
}

static inline Type interval_type(TimeUnit unit) {
    return time_type(MEANING_INTERVAL, unit);
}

// NumPy's NaT, which stands for NULL where a time is stored.
#define NOT_A_TIME INT64_MIN

// Also true of an array of times.
static inline bool type_is_time(Type type) {
    return type.meaning != MEANING_PLAIN;
}

// The type of one item of an array.
static inline Type type_of_item(Type type) {
    type.length = 0;
    return type;
}

// The type of one item of an array or of a list.
static inline Type type_unnested(Type type) {
    return type_is_list(type) ? scalar_type(type.item) : type_of_item(type);
}

// Whether equal stored values of the two stand for the same thing.
static inline bool type_same_meaning(Type a, Type b) {
    return a.meaning == b.meaning && a.unit == b.unit && a.item == b.item;
}

// Their scales may differ, which changes no value.
static inline bool type_equal(Type a, Type b) {
    return a.kind == b.kind && a.length == b.length && type_same_meaning(a, b);
}

// What the overloads of functions and aggregates tell apart. A type is of one class, and a parameter takes a set.
typedef enum {
    CLASS_NULL = 1 << 0,
    CLASS_BOOL = 1 << 1,
    CLASS_INTEGER = 1 << 2,
    CLASS_FLOAT = 1 << 3,
    CLASS_TEXT = 1 << 4,
    CLASS_DATE = 1 << 5,
    CLASS_TIMESTAMP = 1 << 6,
    CLASS_INTERVAL = 1 << 7,
    CLASS_ARRAY = 1 << 8,
    CLASS_LIST = 1 << 9,

    CLASSES_WHOLE = CLASS_BOOL | CLASS_INTEGER,
    CLASSES_NUMERIC = CLASSES_WHOLE | CLASS_FLOAT,
    CLASSES_INSTANT = CLASS_DATE | CLASS_TIMESTAMP,
    CLASSES_TIME = CLASSES_INSTANT | CLASS_INTERVAL,
    CLASSES_SCALAR = CLASS_ARRAY - 1,
    CLASSES_ALL = CLASSES_SCALAR | CLASS_ARRAY | CLASS_LIST,
} TypeClasses;

TypeClasses type_class(Type type);

static inline bool type_is(Type type, TypeClasses classes) {
    return (type_class(type) & classes) != 0;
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

// The unsigned kind of a signed integer's width. Other kinds stay as they are.
static inline TypeKind unsigned_kind(TypeKind kind) {
    return kind >= TYPE_INT8 && kind <= TYPE_INT64 ? (TypeKind)(kind - TYPE_INT8 + TYPE_UINT8) : kind;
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

// "float32[3]", "int8[]" or "timestamp(ns)", by value so that it can stand in an argument list: type_name(type).text.
typedef struct {
    char text[32];
} TypeName;
TypeName type_name(Type type);

// The type that type_name() gives this name. False for any other text.
bool type_from_name(const char *name, Type *type);

// The narrowest type for the values of both. A bool counts as 0 or 1 beside a number. A 64-bit or wider integer
// unites with a float as float64, and two times in the finer unit, which hold only some of their values. False when
// the two do not mix, as text and numbers do not, nor times and numbers, nor counts of two scales.
bool type_unite(Type a, Type b, Type *united);

// Whether every value of `from` has an exact equal in `to`, with which it mixes.
bool type_holds(Type to, Type from);

// A type that holds every value that both hold, in which equal keys of the two meet. False when the two do not mix.
bool type_meet(Type a, Type b, Type *meeting);
