// Sums of floats that lose nothing, so that neither the order of the terms nor their grouping can change them.
//
// A sum is a head of two floats, and perhaps a tail. A term is added to the first float, and the error of that to the
// second. Only if the second addition rounds too, or something is not finite, does the tail come into being and take
// what is left over. It is a long number (digits.h) and counts of the infinities. Head and tail always add up to the
// true sum, though how they share it depends on the order. Without a tail, one addition of the head rounds correctly.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "reduce/group/exact/digits.h"

#include <math.h>

// Both are finite.
typedef struct {
    double high, low;
} Head;

typedef struct {
    int64_t above, below; // the infinite terms of each sign; a NaN counts as one of each
    double bound;         // about the most that the digits can amount to
    uint32_t terms;       // since the digits were carried
    int16_t first, end;   // the places of `digits`
    int64_t digits[];
} Tail;

// The tails of many sums, which their owner numbers. Start with `(Tails){.arena.ctx = ctx}`.
typedef struct {
    Arena arena;
    Buffer pointers; // by number, as far as any has a tail
} Tails;

// One sum.
typedef struct {
    Head *head;
    Tails *tails;
    size_t number;
} ExactSum;

void tails_clear(Tails *tails);
void tails_free(Tails *tails);

static inline uint64_t tails_bytes(const Tails *tails) {
    return tails->arena.bytes + tails->pointers.size;
}

// NULL for a sum that has none.
static inline Tail *tail_of(const Tails *tails, size_t number) {
    return number < tails->pointers.size / sizeof(Tail *) ? ((Tail *const *)tails->pointers.data)[number] : NULL;
}

static inline bool tail_is_finite(const Tail *tail) {
    return !tail || (!tail->above && !tail->below);
}

// Knuth's two-sum: the rounded sum, and its error.
ALWAYS_INLINE Head two_sum(double a, double b) {
    const double sum = a + b;
    const double taken = sum - a;
    return (Head){sum, (a - (sum - taken)) + (b - taken)};
}

// False, with the head as it was, if it cannot take all of the value. Of the two differences, the one that takes away
// the larger term is exact, and so shows any rounding.
ALWAYS_INLINE bool head_add(Head *head, double value) {
    const Head first = two_sum(head->high, value);
    const double low = head->low + first.low;
    if (__builtin_expect(islessgreater(low - head->low, first.low) || low - first.low != head->low, 0))
        return false;
    *head = (Head){first.high, low};
    return true;
}

// Adds `sign` * `value`, which the head has refused. A sign of -1 takes back an earlier term, even an infinite one.
bool sum_spill(ExactSum sum, double value, int sign);

ALWAYS_INLINE bool sum_add(ExactSum sum, double value, int sign) {
    return head_add(sum.head, sign < 0 ? -value : value) || sum_spill(sum, value, sign);
}

// For a term that is no float.
bool sum_add_term(ExactSum sum, Term term);

// Many times faster than one by one. It overwrites `room`, which may be `values`. There are at most 2,048.
bool sum_add_all(ExactSum sum, const double *values, size_t count, double *room);

// One sum in each of an array of states, which start with their heads. Sums are numbered through all the states.
typedef struct {
    char *states;
    size_t count;
    size_t stride; // in bytes
    size_t which;  // of a state's sums
    Tails *tails;
} SumColumn;

static inline ExactSum sum_in_column(const SumColumn *column, size_t id) {
    return (ExactSum){(Head *)(column->states + id * column->stride) + column->which, column->tails,
                      id * (column->stride / sizeof(Head)) + column->which};
}

// Adds each value to the sum of its row's state. The state 0 may miss some.
bool sums_add(const SumColumn *column, const uint32_t *ids, const double *values, size_t rows);

// Adds value `i`, unless it is flagged, to the state `first` + `i`. A state is one head, and perhaps a count of terms.
bool sums_add_range(const SumColumn *column, size_t first, const double *values, const uint8_t *nulls, size_t rows);

void sum_clear(ExactSum sum);

// Adds the sum's finite terms to `number`.
void sum_to_digits(ExactSum sum, Digits *number);

// The rounded sum, if the tail is too small to change it.
ALWAYS_INLINE bool head_rounds(Head head, const Tail *tail, double *rounded) {
    *rounded = head.high + head.low;
    if (!tail)
        return true;
    const double doubt = tail->bound == 0 ? 0 : 2 * tail->bound + fabs(head.low) * 0x1p-51;
    return tail_is_finite(tail) && head.high + (head.low + doubt) == head.high + (head.low - doubt);
}

// The correctly rounded sum, divided by `divisor`. It overflows only if the quotient does. As much of the sum as fits
// moves to the head, so that head_rounds() is likely to do the next time.
bool sum_divide(ExactSum sum, double divisor, double *quotient);

// Appends the sum's tail to `bytes`, under the name `label`.
bool tail_pack(const Tails *tails, size_t number, uint32_t label, Buffer *bytes);

// Adds each of the packed tails to that of the sum `first` + its label.
bool tails_merge(Tails *tails, size_t first, Bytes packed);
