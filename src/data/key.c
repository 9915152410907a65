#include "data/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ALWAYS_INLINE void hash_rows(const RowLayout *layout, const RowBatch *batch, uint64_t start, uint32_t *restrict hashes,
                             size_t words, bool with_text) {
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        const char *row = batch->rows[i];
        uint64_t hash = start;
        for (size_t word = 0; word < words; word++)
            hash = hash_word(hash, load_word(row + word * WORD));
        if (with_text)
            hash ^= XXH3_64bits(row + layout->fixed_bytes, row_text_bytes(layout, row, layout->key_string_count));
        hashes[i] = hash_finish(hash);
    }
}

void keys_hash(const Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t seed, uint32_t *hashes) {
    const uint64_t start = hash_start(seed);
    if (ctx->settings.constant_hash)
        memset(hashes, 0, batch->count * sizeof *hashes);
    else if (layout->key_string_count)
        hash_rows(layout, batch, start, hashes, layout->value_words, true);
    else if (layout->value_words == 1)
        hash_rows(layout, batch, start, hashes, 1, false);
    else if (layout->value_words == 2)
        hash_rows(layout, batch, start, hashes, 2, false);
    else
        hash_rows(layout, batch, start, hashes, layout->value_words, false);
}
