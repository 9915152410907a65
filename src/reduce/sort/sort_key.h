// A row's sort key as a string of 64-bit digits, which orders as the row does.
//
// Digits are worked out when they are needed, so rows travel as they are. Most keys differ in their first digit. No
// key's digits begin another's, and keys that agree so far have their next digit at the same position.
#pragma once

#include "data/row.h"
#include "reduce/kinds.h"

typedef struct {
    const RowLayout *layout; // without key columns, so that no value is normalised
    const SortKey *keys;
    uint32_t key_count;
    uint32_t tie_count; // the last keys, which only settle ties
    uint32_t bit_count; // the last of those, which are floats that compare by their bits
} SortOrder;

static inline SortOrder sort_order(const RowLayout *layout, const SortKey *keys, uint32_t count) {
    return (SortOrder){.layout = layout, .keys = keys, .key_count = count};
}

// Adds the keys that settle ties: every other column, ascending with NULLs last, and then the bits of every float. Rows
// that still tie cannot be told apart, so a sort gives the same bytes however its rows came.
bool sort_settle_ties(Arena *arena, SortOrder *order);

// A zeroed one is that of the first digit.
typedef struct {
    uint32_t key;
    uint32_t item; // of an array
    uint32_t part; // of a value that takes several digits
} DigitPosition;

static inline bool same_position(DigitPosition a, DigitPosition b) {
    return a.key == b.key && a.item == b.item && a.part == b.part;
}

void sort_digits(const SortOrder *order, DigitPosition at, const char *const *rows, size_t count, uint64_t *digits);

// The first digits of rows that are not yet encoded.
void sort_first_digits(const SortOrder *order, const Batch *batch, uint64_t *digits);

// Moves past `digit`. False when that was the key's last.
bool sort_advance(const SortOrder *order, DigitPosition *at, uint64_t digit);

// Negative, zero or positive, as two rows stand in the first `key_count` keys.
int sort_compare(const SortOrder *order, uint32_t key_count, const char *a, const char *b);

// A key with its digits written out, or the first of them.
typedef struct {
    uint32_t length;
    uint32_t is_whole;
    uint64_t digits[];
} SpelledKey;

static inline size_t spelled_size(const SpelledKey *key) {
    return sizeof *key + key->length * sizeof *key->digits;
}

// Appends the row's SpelledKey.
bool sort_spell(Context *ctx, const SortOrder *order, const char *row, Buffer *keys);

// The same with at most `tie_digits` of the keys that settle ties, which can be as long as the row.
bool sort_spell_start(Context *ctx, const SortOrder *order, const char *row, uint32_t tie_digits, Buffer *keys);

// Finds the row's place among `count` ascending keys, at least one, that share its first digit, and of which none
// begins another: twice the number of smaller keys, and one more if it begins with the next.
uint32_t sort_place(const SortOrder *order, const char *row, const SpelledKey *const *keys, uint32_t count);
