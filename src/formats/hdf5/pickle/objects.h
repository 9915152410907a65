// The Python objects in a binary pickle, as far as a column can hold them. A call is only looked at: the few that make
// a known value give that value, and nothing is imported or run.
#pragma once

#include "base/arena.h"

typedef enum {
    OBJECT_MISSING, // None, NaN, and pandas' NA and NaT
    OBJECT_BOOL,
    OBJECT_INTEGER,
    OBJECT_FLOAT,
    OBJECT_DATE,  // `integer` counts days from 1970
    OBJECT_TEXT,  // str in UTF-8, or bytes
    OBJECT_OTHER, // `text` names its class, or the function that makes it
    // The rest are only steps on the way to those.
    OBJECT_GLOBAL, // a class or function; `text` is its name without its module
    OBJECT_TUPLE,  // its `size` items start at `first` among the members
    OBJECT_DTYPE,  // NumPy's; the member `first` is its code, such as f8
    OBJECT_MARK,
} ObjectKind;

typedef struct {
    ObjectKind kind;
    uint32_t size; // of `text`, or of a tuple
    union {
        const char *text;
        int64_t integer; // bools too
        double real;
        size_t first;
    };
} Object;

static inline Bytes object_text(Object object) {
    return (Bytes){object.text, object.size};
}

static inline Object object_of_text(ObjectKind kind, Bytes text) {
    return (Object){.kind = kind, .size = (uint32_t)text.size, .text = text.data};
}

static inline Object object_of_class(const char *name) {
    return object_of_text(OBJECT_OTHER, bytes_of(name));
}

static inline bool object_is(Object object, ObjectKind kind, const char *text) {
    return object.kind == kind && bytes_compare(object_text(object), bytes_of(text)) == 0;
}

// From little-endian bytes. What int64 cannot hold is another object.
Object object_of_integer(Bytes bytes, bool is_signed);
Object object_of_float(double value);
Object object_of_global(Bytes module, Bytes name);

// What a call would return, but for a dtype. `members` are those of all tuples, and `arena` takes new text.
Object object_of_call(Arena *arena, Object function, Object arguments, const Object *members);

// Such as "an integer", by value so that it can stand in an argument list: object_name(object).text.
typedef struct {
    char text[96];
} ObjectName;
ObjectName object_name(Object object);
