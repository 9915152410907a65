// Hashing and comparing the keys of rows.
#pragma once

#include "base/hash.h"
#include "data/row.h"

// Rows without a key hash to 0, so they meet on rank 0.
void keys_hash(const Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t seed, uint32_t *hashes);

// Makes one key column of each row into a row of its own, in `room`. The column is not nullable.
bool keys_extract(Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t column, Buffer *room,
                  RowBatch *keys);

// Turns each hash into an even choice among `choices`.
void hashes_choose(uint32_t *hashes, size_t count, uint32_t choices);

// The two layouts have the same key columns, and `shape` is theirs. Keys of one or two words take no branch.
ALWAYS_INLINE bool keys_equal(const RowLayout *a_layout, const char *a, const RowLayout *b_layout, const char *b,
                              KeyShape shape) {
    if (shape == KEY_ONE_WORD)
        return load_word(a) == load_word(b);
    if (shape == KEY_TWO_WORDS)
        return ((load_word(a) ^ load_word(b)) | (load_word(a + WORD) ^ load_word(b + WORD))) == 0;
    uint64_t difference = 0;
    for (size_t at = 0; at < (size_t)a_layout->key_words * WORD; at += WORD)
        difference |= load_word(a + at) ^ load_word(b + at);
    if (shape == KEY_WORDS || difference)
        return difference == 0;
    return memcmp(a + a_layout->fixed_bytes, b + b_layout->fixed_bytes,
                  row_text_bytes(a_layout, a, a_layout->key_string_count)) == 0;
}

// Calls `body(..., shape)` with the layout's shape as a constant.
#define WITH_KEY_SHAPE(layout, body, ...)                                                                              \
    ((layout)->shape == KEY_ONE_WORD    ? body(__VA_ARGS__, KEY_ONE_WORD)                                              \
     : (layout)->shape == KEY_TWO_WORDS ? body(__VA_ARGS__, KEY_TWO_WORDS)                                             \
     : (layout)->shape == KEY_WORDS     ? body(__VA_ARGS__, KEY_WORDS)                                                 \
                                        : body(__VA_ARGS__, KEY_WITH_TEXT))
