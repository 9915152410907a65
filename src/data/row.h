// Rows as they lie in pages and on the wire:
//
//     key values | key NULL flags | other values and flags | key text | other text
//
// The first two parts, the fixed part and the whole row are each padded to words with zeros. A string's value is its
// length. Keys are normalised (one zero, one NaN, zero under NULL), so equal keys are equal bytes, whatever their
// types. A time needs no flag, and so no more room than an int64 without NULLs: its NULL is NOT_A_TIME.
#pragma once

#include "base/arena.h"
#include "base/marks.h"
#include "data/batch.h"

enum { WORD = 8, ROW_BATCH = 1024, NO_NULLS = 0 };

typedef struct {
    uint32_t offset;      // of the value, in the row
    uint32_t null_offset; // NO_NULLS for a column without flags
    uint32_t string;      // for a string, how many come before it
    bool has_nat;         // a time that may be NULL
} RowSlot;

// What comparing two keys takes.
typedef enum { KEY_ONE_WORD, KEY_TWO_WORDS, KEY_WORDS, KEY_ONE_STRING, KEY_WITH_TEXT } KeyShape;

typedef struct {
    Schema schema; // the key columns come first
    uint32_t key_count;
    const RowSlot *slots; // one for each column
    KeyShape shape;
    uint32_t value_words; // of the key; hashed, so that a key's hash does not depend on whether it may be NULL
    uint32_t key_words;   // values and flags; compared
    uint32_t fixed_bytes; // all that comes before the text
    bool padded;
    bool all_words; // each column is one word that is copied as it is, but for NOT_A_TIME
    uint32_t string_count;
    uint32_t key_string_count;
    const uint32_t *length_offsets; // of each string
    uint32_t first_length_offset;
} RowLayout;

const RowLayout *row_layout(Arena *arena, const Schema *schema, uint32_t key_count);

// Borrowed rows, valid only during the call that they are passed to. malloc() does not align one well enough.
typedef struct {
    uint32_t count;
    size_t width; // of every row, as rows with strings often have one too; 0 if it varies or is not known
    bool packed;  // the rows have one width and lie back to back
    _Alignas(64) const char *rows[ROW_BATCH];
} RowBatch;

// For rows of which nothing more is known.
static inline void rows_set_count(RowBatch *batch, uint32_t count) {
    batch->count = count;
    batch->width = 0;
    batch->packed = false;
}

// For rows that were picked out of `all`, in their order.
static inline void rows_set_picked(RowBatch *picked, const RowBatch *all, uint32_t count) {
    picked->width = all->width;
    picked->packed = all->packed && count == all->count;
    picked->count = count;
}

// As a Sink, for rows.
typedef struct RowSink RowSink;
struct RowSink {
    bool (*push)(RowSink *sink, const RowBatch *batch);
};

static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint32_t load_length(const char *at) {
    uint32_t length;
    memcpy(&length, at, sizeof length);
    return length;
}

// The text of a row's first `strings` strings.
static inline size_t row_text_bytes(const RowLayout *layout, const char *row, uint32_t strings) {
    if (strings == 1)
        return load_length(row + layout->first_length_offset);
    size_t bytes = 0;
    for (uint32_t i = 0; i < strings; i++)
        bytes += load_length(row + layout->length_offsets[i]);
    return bytes;
}

static inline size_t row_size(const RowLayout *layout, const char *row) {
    return layout->fixed_bytes + round_up(row_text_bytes(layout, row, layout->string_count), WORD);
}

static inline Bytes row_string(const RowLayout *layout, const char *row, const RowSlot *slot) {
    return (Bytes){row + layout->fixed_bytes + row_text_bytes(layout, row, slot->string),
                   load_length(row + slot->offset)};
}

// The width of every row, or 0 when they differ.
static inline size_t row_width(const RowLayout *layout) {
    return layout->string_count ? 0 : layout->fixed_bytes;
}

static inline size_t batch_row_width(const RowLayout *layout, const RowBatch *batch) {
    return layout->string_count ? batch->width : layout->fixed_bytes;
}

// Calls `body(..., width)`, with a constant for the common widths.
#define WITH_ROW_WIDTH(width, body, ...)                                                                               \
    ((width) == 8    ? body(__VA_ARGS__, 8)                                                                            \
     : (width) == 16 ? body(__VA_ARGS__, 16)                                                                           \
     : (width) == 24 ? body(__VA_ARGS__, 24)                                                                           \
     : (width) == 32 ? body(__VA_ARGS__, 32)                                                                           \
                     : body(__VA_ARGS__, width))

// memcpy() for whole words, which spares short rows the call.
ALWAYS_INLINE void copy_row(char *restrict target, const char *restrict row, size_t size) {
    if (__builtin_constant_p(size) || size < 16 || size > 64) {
        memcpy(target, row, size);
    } else if (size <= 32) {
        memcpy(target, row, 16);
        memcpy(target + size - 16, row + size - 16, 16);
    } else {
        memcpy(target, row, 32);
        memcpy(target + size - 32, row + size - 32, 32);
    }
}

// Fills a batch with `count` rows that lie back to back.
void rows_pack(RowBatch *batch, const char *first, size_t width, size_t count);

uint64_t rows_bytes(const RowLayout *layout, const RowBatch *batch);

void rows_pick(const RowBatch *batch, const uint32_t *marks, Mark wanted, RowBatch *picked);

// Parts the rows by whether their mark is zero.
void rows_split(const RowBatch *batch, const uint32_t *marks, RowBatch *unmarked, RowBatch *marked);

// Pushes the rows that lie back to back in `span`.
bool rows_push_span(const RowLayout *layout, Bytes span, RowSink *sink);
