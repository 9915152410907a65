// Hashing the keys of rows, for data/key.h. Ranks may have different processors, so every path gives the same hashes.
#include "data/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ALWAYS_INLINE uint64_t hash_text(const RowLayout *layout, const char *row, size_t size, uint64_t hash) {
    if (size > SHORT_TEXT)
        return hash ^ XXH3_64bits(row + layout->fixed_bytes, size);
    uint64_t words[2];
    load_short_text(layout, row, size, words);
    return hash_word(hash_word(hash, words[0]), words[1]);
}

ALWAYS_INLINE void hash_rows(const RowLayout *layout, const RowBatch *batch, size_t first, uint64_t start,
                             uint32_t *restrict hashes, size_t words, uint32_t strings) {
    const RowLayout local = *layout; // which the stores below cannot change
    for (size_t i = first, count = batch->count; i < count; i++) {
        const char *row = batch->rows[i];
        uint64_t hash = start;
        for (size_t word = 0; word < words; word++)
            hash = hash_word(hash, load_word(row + word * WORD));
        hashes[i] = hash_finish(strings ? hash_text(&local, row, row_text_bytes(&local, row, strings), hash) : hash);
    }
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 4, STEP = 2 * LANES };

AVX2 ALWAYS_INLINE __m256i load_everywhere(const char *at) {
    return _mm256_set1_epi64x((long long)load_word(at));
}

// One word of each of four rows. Blending takes any port, where inserting would queue for one.
AVX2 ALWAYS_INLINE __m256i load_lanes(const char *const *rows, size_t offset) {
    const __m256i low = _mm256_blend_epi32(load_everywhere(rows[0] + offset), load_everywhere(rows[1] + offset), 0x0c);
    const __m256i high = _mm256_blend_epi32(load_everywhere(rows[2] + offset), load_everywhere(rows[3] + offset), 0xc0);
    return _mm256_blend_epi32(low, high, 0xf0);
}

// As hash_word().
AVX2 ALWAYS_INLINE __m256i hash_lanes(__m256i hashes, __m256i words) {
    const __m256i mixed = _mm256_xor_si256(hashes, words);
    return _mm256_add_epi64(_mm256_mul_epu32(mixed, _mm256_set1_epi64x(HASH_LOW_FACTOR)),
                            _mm256_mul_epu32(_mm256_srli_epi64(mixed, 32), _mm256_set1_epi64x(HASH_HIGH_FACTOR)));
}

// As hash_finish(), for eight rows.
AVX2 ALWAYS_INLINE __m256i finish_lanes(__m256i first, __m256i second) {
    const __m256 a = _mm256_castsi256_ps(first);
    const __m256 b = _mm256_castsi256_ps(second);
    const __m256i folded =
        _mm256_castps_si256(_mm256_xor_ps(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd)));
    const __m256i product = _mm256_mullo_epi32(folded, _mm256_set1_epi32((int)HASH_LAST_FACTOR));
    return _mm256_permute4x64_epi64(_mm256_xor_si256(product, _mm256_srli_epi32(product, 16)), 0xd8);
}

typedef struct {
    size_t words;
    bool with_text;
    size_t text_start, text_end;
} WordPlaces;

AVX2 ALWAYS_INLINE __m256i hash_four(const char *const *rows, __m256i hashes, WordPlaces places) {
    for (size_t word = 0; word < places.words; word++)
        hashes = hash_lanes(hashes, load_lanes(rows, word * WORD));
    for (size_t at = places.text_start; places.with_text && at < places.text_start + SHORT_TEXT; at += WORD)
        hashes = hash_lanes(hashes, at < places.text_end ? load_lanes(rows, at) : _mm256_setzero_si256());
    return hashes;
}

AVX2 ALWAYS_INLINE size_t hash_steps(const RowBatch *batch, uint64_t start, uint32_t *hashes, WordPlaces places) {
    const __m256i starts = _mm256_set1_epi64x((long long)start);
    const size_t end = batch->count - batch->count % STEP;
    for (size_t i = 0; i < end; i += STEP)
        _mm256_storeu_si256((__m256i *)(hashes + i), finish_lanes(hash_four(batch->rows + i, starts, places),
                                                                  hash_four(batch->rows + i + LANES, starts, places)));
    return end;
}

// Returns how many of the first rows it has hashed.
AVX2 static size_t hash_by_vectors(const RowLayout *layout, const RowBatch *batch, uint64_t start, uint32_t *hashes) {
    const size_t words = layout->value_words;
    if (!layout->key_string_count)
        return words == 1   ? hash_steps(batch, start, hashes, (WordPlaces){.words = 1})
               : words == 3 ? hash_steps(batch, start, hashes, (WordPlaces){.words = 3})
               : words == 2 ? hash_steps(batch, start, hashes, (WordPlaces){.words = 2})
                            : hash_steps(batch, start, hashes, (WordPlaces){.words = words});
    // Where nothing but zeros follows a key's text, its length does not matter.
    const bool padded = layout->key_string_count == layout->string_count;
    return padded && batch->width && batch->width <= layout->fixed_bytes + SHORT_TEXT
               ? hash_steps(batch, start, hashes, (WordPlaces){words, true, layout->fixed_bytes, batch->width})
               : 0;
}
#endif

void keys_hash(const Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t seed, uint32_t *hashes) {
    if (ctx->settings.constant_hash || !layout->key_count) {
        memset(hashes, 0, batch->count * sizeof *hashes);
        return;
    }
    const uint64_t start = hash_start(seed);
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        done = hash_by_vectors(layout, batch, start, hashes);
#endif
    if (layout->key_string_count == 1 && layout->value_words == 1)
        hash_rows(layout, batch, done, start, hashes, 1, 1);
    else if (layout->key_string_count)
        hash_rows(layout, batch, done, start, hashes, layout->value_words, layout->key_string_count);
    else if (layout->value_words == 1)
        hash_rows(layout, batch, done, start, hashes, 1, 0);
    else
        hash_rows(layout, batch, done, start, hashes, layout->value_words, 0);
}

VECTORISED void hashes_choose(uint32_t *hashes, size_t count, uint32_t choices) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_choose(hashes[i], choices);
}
