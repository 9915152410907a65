#include "data/sieve/sieve.h"

#include "base/hash.h"

enum { BLOOM_BYTES_PER_KEY = 2, LONGEST_REST = 64 };

// A bitmap may be this large, or so many times as large as the Bloom filter would be.
enum { CACHED_BITMAP_BYTES = 1 << 20, BITMAP_EXCESS = 2 };

static const uint64_t TOP_BIT = (uint64_t)1 << 63;

static uint64_t hash_text(Bytes text) {
    uint64_t hash = text.size;
    for (; text.size >= sizeof hash; text = bytes_after(text, sizeof hash))
        hash = hash_word(hash, load_little_endian(text.data));
    char last[sizeof hash] = {0};
    copy_text(last, text);
    return hash_word(hash, load_little_endian(last));
}

// One word for each key. Integers keep their order, so that those on both sides of zero are close.
VECTORISED static void keys_as_words(const void *keys, TypeKind kind, size_t rows, uint64_t *restrict words) {
    switch (kind) {
#define CASE(KIND, T)                                                                                                  \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < rows; i++)                                                                              \
            words[i] = (uint64_t)(int64_t)((const T *)keys)[i] ^ TOP_BIT;                                              \
        break;
        MACHINE_INTEGER_KINDS(CASE)
#undef CASE
    default:
        for (size_t i = 0; i < rows; i++)
            words[i] = hash_text(((const Bytes *)keys)[i]);
    }
}

// The same for the keys that are not NULL. Returns how many.
static uint32_t present_words(Vector keys, TypeKind kind, uint32_t rows, uint64_t *words) {
    keys_as_words(keys.values, kind, rows, words);
    uint32_t count = keys.nulls ? 0 : rows;
    for (uint32_t i = 0; keys.nulls && i < rows; i++) {
        words[count] = words[i];
        count += !keys.nulls[i];
    }
    return count;
}

void key_bounds_add(KeyBounds *bounds, Vector keys, TypeKind kind, uint32_t rows) {
    uint64_t words[BATCH_ROWS];
    const uint32_t count = present_words(keys, kind, rows, words);
    KeyBounds wider = *bounds;
    for (uint32_t i = 0; i < count; i++)
        wider = (KeyBounds){{max_u64(wider.words[0], ~words[i]), max_u64(wider.words[1], words[i])}};
    *bounds = wider;
}

Sieve sieve_design(KeyBounds bounds, uint64_t count, uint64_t room) {
    const uint64_t least = ~bounds.words[0];
    const uint64_t span = least <= bounds.words[1] ? bounds.words[1] - least : 0;
    const uint64_t bitmap_words = span / 64 + 2;
    const uint64_t bloom_bytes = count * BLOOM_BYTES_PER_KEY;
    if (bitmap_words <= min_u64(room, max_u64(CACHED_BITMAP_BYTES, BITMAP_EXCESS * bloom_bytes)) / sizeof(uint64_t))
        return (Sieve){.word_count = bitmap_words, .least = least, .is_bitmap = true};
    return (Sieve){.word_count = clamp_u64(min_u64(room, bloom_bytes) / sizeof(uint64_t), 1, UINT32_MAX)};
}

typedef struct {
    uint64_t word;
    uint64_t bits;
} Place;

ALWAYS_INLINE Place place_in_bitmap(const Sieve *sieve, uint64_t key) {
    const uint64_t bit = min_u64(key - sieve->least, sieve->word_count * 64 - 1);
    return (Place){bit / 64, (uint64_t)1 << bit % 64};
}

ALWAYS_INLINE Place place_in_bloom(const Sieve *sieve, uint64_t key) {
    const uint128 product = (uint128)key * 0x9e3779b97f4a7c15U;
    const uint64_t hash = ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xb7e151628aed2a6bU;
    return (Place){hash_choose((uint32_t)(hash >> 32), (uint32_t)sieve->word_count),
                   (uint64_t)1 << (hash >> 14) % 64 | (uint64_t)1 << (hash >> 20) % 64 |
                       (uint64_t)1 << (hash >> 26) % 64};
}

void sieve_add(Sieve *sieve, Vector keys, TypeKind kind, uint32_t rows) {
    uint64_t words[BATCH_ROWS];
    const uint32_t count = present_words(keys, kind, rows, words);
    for (uint32_t i = 0; i < count; i++) {
        const Place place = sieve->is_bitmap ? place_in_bitmap(sieve, words[i]) : place_in_bloom(sieve, words[i]);
        sieve->words[place.word] |= place.bits;
    }
}

// `sieve` is a copy, which the stores cannot change.
VECTORISED static uint32_t select_words(Sieve sieve, const uint64_t *words, uint32_t rows, uint32_t *selected) {
    size_t count = 0;
    for (uint32_t i = 0; sieve.is_bitmap && i < rows; i++) {
        const Place place = place_in_bitmap(&sieve, words[i]);
        selected[count] = i;
        count += (sieve.words[place.word] & place.bits) != 0;
    }
    for (uint32_t i = 0; !sieve.is_bitmap && i < rows; i++) {
        const Place place = place_in_bloom(&sieve, words[i]);
        selected[count] = i;
        count += (~sieve.words[place.word] & place.bits) == 0;
    }
    return (uint32_t)count;
}

uint32_t sieve_select(SieveTest *test, Vector keys, TypeKind kind, uint32_t rows, uint32_t *selected) {
    if (test->rest) {
        test->rest--;
        return rows;
    }
    uint64_t words[BATCH_ROWS];
    keys_as_words(keys.values, kind, rows, words);
    const uint32_t passed = select_words(*test->sieve, words, rows, selected);
    uint32_t count = keys.nulls ? 0 : passed;
    for (uint32_t i = 0; keys.nulls && i < passed; i++) {
        const uint32_t row = selected[count] = selected[i];
        count += !keys.nulls[row];
    }
    // Moving the rows that pass costs more than dropping a few saves.
    const bool pays = test->is_strict || 3 * count <= 2 * rows;
    test->rest = test->last_rest = pays ? 0 : (uint8_t)min_u64(2 * (uint64_t)test->last_rest + 1, LONGEST_REST);
    return pays ? count : rows;
}
