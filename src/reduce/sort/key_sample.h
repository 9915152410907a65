// An even sample of sort keys, of bounded size, from any number of rows.
#pragma once

#include "reduce/sort/sort_key.h"

enum { MOST_SAMPLE_BYTES = 4 << 20 };

// Its sink takes one row at random from every `stride`, and doubles that whenever the sample outgrows its bounds.
typedef struct {
    RowSink sink;
    Context *ctx;
    const SortOrder *order;
    RowSink *next;          // gets all the rows; may be NULL
    uint64_t most;          // keys; at this many it is halved
    uint32_t tie_digits;    // the most to spell of the keys that settle ties; at first a few
    uint64_t stride;        // the rows that each key stands for
    uint64_t seen;          // rows so far
    uint64_t stretch_start; // the number of the first row of the stride at hand
    uint64_t chosen;        // the number of the row that will be taken from it
    uint64_t draws;         // random numbers taken so far
    uint64_t count;         // of `keys`
    Buffer keys;            // SpelledKeys, back to back
} KeySample;

KeySample key_sample_for(Context *ctx, const SortOrder *order, uint64_t most, RowSink *next);
void key_sample_free(KeySample *sample);

// Empties it, to take whole keys from rows that it passes to no one.
void key_sample_restart_whole(KeySample *sample);

// Keeps one key of each two, and doubles the stride.
void key_sample_halve(KeySample *sample);

typedef struct {
    const SpelledKey *const *keys; // ascending
    uint32_t count;
} SortedKeys;

// Fills `list` with the SpelledKeys that lie back to back in `keys`.
bool keys_sort(Context *ctx, Bytes keys, Buffer *list, SortedKeys *sorted);

// Whether more than `most` keys are equal as far as they were spelled, but not whole.
bool keys_are_too_short(SortedKeys sorted, uint32_t most);

int spelled_compare(const SpelledKey *a, const SpelledKey *b);
