// Python's pickles of protocol 0, read as data. Nothing is imported or called: a call is only noted.
#pragma once

#include "base/arena.h"

typedef enum {
    PICKLE_NONE,
    PICKLE_NUMBER,     // `text` is as Python prints it; bools too
    PICKLE_TEXT,       // in UTF-8, with a NUL after it
    PICKLE_LIST,       // or tuple
    PICKLE_DICTIONARY, // `items` are keys and values in turn
    PICKLE_GLOBAL,     // a class or function; `text` is its name without its module
    PICKLE_CALL, // `items` are what would be called and its arguments' list, and then any state that the result would
                 // get
} PickleKind;

// Values may hold themselves, so nothing should descend without a limit.
typedef struct Pickle {
    PickleKind kind;
    uint32_t count;
    struct Pickle **items;
    Bytes text;
} Pickle;

// NULL when the text is not one whole pickle; check the context too.
const Pickle *pickle_parse(Arena *arena, Bytes text);

// These accept NULL, and return it where there is no such value.
const Pickle *pickle_item(const Pickle *value, uint32_t index);
const Pickle *pickle_find(const Pickle *dictionary, const char *key);
const char *pickle_text(const Pickle *value);

// A string or a number, Python's or numpy's, as Python prints it.
const char *pickle_scalar_name(Arena *arena, const Pickle *value);
