// The attributes that say what a column's stored values stand for: a time, a scale or a unit.
#pragma once

#include "base/arena.h"
#include "types/scale.h"
#include "types/schema.h"

enum { MOST_MEANING_ATTRIBUTES = 3 };

typedef struct {
    struct {
        const char *name;
        const char *text;
    } items[MOST_MEANING_ATTRIBUTES];
    size_t count;
    Bytes kept; // the column's own attributes, but for those that these replace
} MeaningAttributes;

// A reader that knows no scales takes numerals and amounts for the strings that they are.
static inline bool type_needs_format_2(Type type) {
    return type_is_time(type) || type_is_list(type) || scale_is(type.scale, SCALE_COUNT) ||
           scale_is(type.scale, SCALE_LABELS);
}

// Check the context too.
MeaningAttributes meaning_attributes(Arena *arena, const Field *field);
