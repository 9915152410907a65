// The rule by which min, max, any_value, arg_min and arg_max prefer one row to another.
//
// Only rows with the very same value tie, so their order cannot matter. Values are ordered as by ORDER BY, and further:
// -0.0 comes before 0.0, and NaNs go by their bits. The key of arg_min and arg_max is ordered as by ORDER BY alone, and
// among equal keys the least value wins. A row's score is a word that settles most comparisons: a higher one is better.
#pragma once

#include "reduce/group/methods.h"

typedef struct {
    Type value, key; // the same, unless it `has_key`
    bool has_key;    // a second argument
    uint64_t flip;   // all ones if the least key is the best
} Choice;

Choice choice_of(const Accumulator *accumulator);

// The value of a string, a number or an array. Nothing is aligned.
typedef struct {
    Bytes bytes;
    const uint8_t *nulls; // one for each item, or NULL
} Datum;

typedef struct {
    Datum value, key;
} Candidate;

static inline Datum datum_at(Type type, Vector vector, size_t row) {
    const Vector rest = vector_slice(vector, type, row);
    return (Datum){type.kind == TYPE_STRING ? *(const Bytes *)rest.values : (Bytes){rest.values, type_size(type)},
                   rest.nulls};
}

static inline Candidate candidate_at(const Choice *choice, const Vector *arguments, size_t row) {
    return (Candidate){datum_at(choice->value, arguments[0], row),
                       datum_at(choice->key, arguments[choice->has_key], row)};
}

// Whether the row has no NULL argument.
static inline bool choice_counts(const Choice *choice, const Vector *arguments, size_t row) {
    return value_is_present(arguments[0].nulls, row, type_items(choice->value)) &&
           (!choice->has_key || value_is_present(arguments[1].nulls, row, type_items(choice->key)));
}

void choice_scores(const Choice *choice, const void *keys, size_t rows, uint64_t *scores);

// For rows of equal scores. False if they tie.
bool choice_prefers(const Choice *choice, const Candidate *candidate, const Candidate *rival);

#define SCORE_SIGN ((uint64_t)1 << 63)

// So many patterns lie below -infinity, and are turned round to the top.
#define NEGATIVE_NANS (((uint64_t)1 << 52) - 1)

// The place of a value in the order of its widened_kind(), which has 64 bits.
ALWAYS_INLINE uint64_t word_place(TypeKind kind, uint64_t bits) {
    return kind == TYPE_FLOAT64 ? (bits ^ (-(bits >> 63) | SCORE_SIGN)) - NEGATIVE_NANS
                                : bits ^ (kind == TYPE_UINT64 ? 0 : SCORE_SIGN);
}

static inline uint64_t word_at_place(TypeKind kind, uint64_t place) {
    const uint64_t turned = place + NEGATIVE_NANS;
    return kind == TYPE_FLOAT64 ? turned ^ (-(~turned >> 63) | SCORE_SIGN) : word_place(kind, place);
}
