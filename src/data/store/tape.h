// Rows in order and by column, in pages that can spill. Any stretch of any column can be read back.
#pragma once

#include "data/store/pile.h"
#include "data/store/store.h"

// The rows from number `first` up to `end`.
typedef struct {
    uint64_t first, end;
} Span;

static inline bool span_is_empty(Span span) {
    return span.first >= span.end;
}

static inline Span span_overlap(Span a, Span b) {
    return (Span){max_u64(a.first, b.first), min_u64(a.end, b.end)};
}

// How much text reading can bring.
typedef struct {
    uint64_t longest;  // of one string
    uint64_t in_block; // the most of any block of rows
} TextSizes;

typedef struct {
    Store *store;
    Schema schema;
    struct TapeColumn *columns;
    uint32_t block_rows;
    size_t block_bytes;
    char *last_block;   // which is not full, and so not yet in the store
    Buffer text_starts; // for each block, where its text begins; empty without strings
    bool has_strings;
    TextSizes text;
    uint64_t rows;
} Tape;

// The fields must outlive it. Free it even when this fails.
bool tape_init(Context *ctx, Tape *tape, const Schema *schema);

// Accepts a zeroed tape.
void tape_free(Tape *tape);

// NULLs in a column that is not nullable are ignored.
bool tape_append(Tape *tape, const Batch *batch);

// Adds rows to a pile that has the listed columns, or the first ones for NULL.
bool tape_read(Tape *tape, const uint32_t *columns, Span rows, Pile *pile);

// Recycles the pages of the rows before `row`, which will not be read again.
void tape_drop_before(Tape *tape, uint64_t row);
