// What a file says of a column of plain numbers or strings, and that decides how its values compare.
//
// A scale changes no stored value. It goes wherever values are only picked or moved, and ends at a function that makes
// new ones. Equal scales are one pointer, which lasts as long as the context.
#pragma once

#include "base/context.h"

typedef enum {
    SCALE_COUNT,    // numbers of steps from an origin, in a calendar of their own; two different ones never meet
    SCALE_LABELS,   // strings that are ordered as their file lists them
    SCALE_NUMERALS, // strings that equal the numbers which they spell, such as 06, or 4 among X and Y
    SCALE_AMOUNTS,  // strings such as $5 or 12%, whose order as text would mislead, and which so have none
} ScaleKind;

// Past either, the order of labels is not kept, and a query that needs it is refused.
enum { SCALE_MOST_LABELS = 1 << 16, SCALE_MOST_BYTES = 1 << 20 };

typedef struct Scale {
    ScaleKind kind;
    const char *text;        // all of it, as scale_from_text() takes it
    const char *count;       // SCALE_COUNT: what is counted, in words
    const Bytes *labels;     // SCALE_LABELS: in order
    const uint32_t *by_text; // their places, sorted by their bytes
    uint32_t label_count;    // 0 where the order is not known
} Scale;

// These give NULL after a failure. Columns agree where `count` is the same text, so it must be canonical.
const Scale *scale_of_count(Context *ctx, const char *count);
const Scale *scale_of_labels(Context *ctx, const Bytes *labels, size_t count);
const Scale *scale_of_numerals(void);

// Numerals such as 9, 100 and 07, whose order as text is not that of their numbers. A query that needs it is refused.
const Scale *scale_of_uneven_numerals(void);
const Scale *scale_of_amounts(void);

// NULL, and no failure, for text that is no scale's.
const Scale *scale_from_text(Context *ctx, const char *text);

// In these, a scale may be NULL.
static inline bool scale_is(const Scale *scale, ScaleKind kind) {
    return scale && scale->kind == kind;
}

// Whether its strings are ordered otherwise than by their bytes, or not at all.
static inline bool scale_has_own_order(const Scale *scale) {
    return scale_is(scale, SCALE_LABELS) || scale_is(scale, SCALE_AMOUNTS) || scale == scale_of_uneven_numerals();
}

static inline bool scales_mix(const Scale *a, const Scale *b) {
    return a == b || !scale_is(a, SCALE_COUNT) || !scale_is(b, SCALE_COUNT);
}

// Of two that mix. Labels in two orders give an order that is not known.
const Scale *scales_united(const Scale *a, const Scale *b);

// The place of a label in its order, from 0. False for any other text.
bool scale_find_label(const Scale *scale, Bytes text, uint32_t *place);
