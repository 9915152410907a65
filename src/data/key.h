// Hashing and comparing the keys of rows.
#pragma once

#include "base/hash.h"
#include "data/row.h"

// Rows without a key hash to 0, so they meet on rank 0.
void keys_hash(const Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t seed, uint32_t *hashes);

// Makes one key column of each row into a row of its own, in `room`. The column is not nullable.
bool keys_extract(Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t column, Buffer *room,
                  RowBatch *keys);

// Whether a type's values are integers that keys_widen() takes, as times are.
static inline bool key_is_integer(Type type) {
    return !type.length && type.kind >= TYPE_INT8 && type.kind <= TYPE_UINT32;
}

// Such values as int64: in `room`, unless they are so already.
const int64_t *keys_widen(const void *values, TypeKind kind, size_t rows, int64_t *room);

// Flags the rows in which any key has a NULL. False, with no flag set or cleared, where no key's vector can have one.
bool keys_find_nulls(const RowLayout *layout, const Batch *batch, uint8_t *is_null);

// Turns each hash into an even choice among `choices`.
void hashes_choose(uint32_t *hashes, size_t count, uint32_t choices);

// A row's first `size` bytes of text, up to SHORT_TEXT, with zeros after them. Lengths vary, so this takes no branch.
ALWAYS_INLINE void load_short_text(const RowLayout *layout, const char *row, size_t size, uint64_t words[2]) {
    static const unsigned char ones_then_zeros[2 * SHORT_TEXT] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                                  255, 255, 255, 255, 255, 255, 255, 255};
    const char *mask = (const char *)ones_then_zeros + SHORT_TEXT - size;
    // A word that the text does not reach may lie past the row, so an earlier one stands in for it.
    const char *first = row + layout->fixed_bytes - (size == 0) * (size_t)WORD;
    words[0] = load_word(first) & load_word(mask);
    words[1] = load_word(first + (size > WORD) * (size_t)WORD) & load_word(mask + WORD);
}

ALWAYS_INLINE bool texts_equal(const RowLayout *a_layout, const char *a, const RowLayout *b_layout, const char *b,
                               size_t size) {
    if (size > SHORT_TEXT)
        return memcmp(a + a_layout->fixed_bytes, b + b_layout->fixed_bytes, size) == 0;
    uint64_t a_words[2];
    uint64_t b_words[2];
    load_short_text(a_layout, a, size, a_words);
    load_short_text(b_layout, b, size, b_words);
    return ((a_words[0] ^ b_words[0]) | (a_words[1] ^ b_words[1])) == 0;
}

// The two layouts have the same key columns, and `shape` is theirs. Keys of one or two words, and short strings, take
// no branch.
ALWAYS_INLINE bool keys_equal(const RowLayout *a_layout, const char *a, const RowLayout *b_layout, const char *b,
                              KeyShape shape) {
    if (shape == KEY_ONE_WORD)
        return load_word(a) == load_word(b);
    if (shape == KEY_TWO_WORDS)
        return ((load_word(a) ^ load_word(b)) | (load_word(a + WORD) ^ load_word(b + WORD))) == 0;
    if (shape == KEY_ONE_STRING) {
        const uint32_t same_length = -(uint32_t)(load_length(a) == load_length(b));
        return same_length & texts_equal(a_layout, a, b_layout, b, load_length(a) & same_length);
    }
    uint64_t difference = 0;
    for (size_t at = 0; at < (size_t)a_layout->key_words * WORD; at += WORD)
        difference |= load_word(a + at) ^ load_word(b + at);
    if (shape == KEY_WORDS || difference)
        return difference == 0;
    return texts_equal(a_layout, a, b_layout, b, row_text_bytes(a_layout, a, a_layout->key_string_count));
}

// Calls `body(..., shape)` with the layout's shape as a constant.
#define WITH_KEY_SHAPE(layout, body, ...)                                                                              \
    ((layout)->shape == KEY_ONE_WORD     ? body(__VA_ARGS__, KEY_ONE_WORD)                                             \
     : (layout)->shape == KEY_TWO_WORDS  ? body(__VA_ARGS__, KEY_TWO_WORDS)                                            \
     : (layout)->shape == KEY_WORDS      ? body(__VA_ARGS__, KEY_WORDS)                                                \
     : (layout)->shape == KEY_ONE_STRING ? body(__VA_ARGS__, KEY_ONE_STRING)                                           \
                                         : body(__VA_ARGS__, KEY_WITH_TEXT))
