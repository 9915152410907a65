#include "data/sieve/sieve.h"

#include "base/hash.h"
#include "base/marks.h"
#include "data/key.h"

enum { BLOOM_BYTES_PER_KEY = 2, LONGEST_REST = 64 };

// A few keys get more room each, or the false hits of a large table would far outnumber the true ones.
enum { ROOMY_BYTES_PER_KEY = 64, MOST_ROOMY_BYTES = 32 << 10 };

// A bitmap may be this large, or so many times as large as the Bloom filter would be.
enum { CACHED_BITMAP_BYTES = 1 << 20, BITMAP_EXCESS = 4 };

// So the number of a bit has 32 of them.
static const uint64_t MOST_BYTES = 512 * MIB;

static const uint64_t TOP_BIT = (uint64_t)1 << 63;

static uint64_t hash_text(Bytes text) {
    uint64_t hash = text.size;
    for (; text.size >= sizeof hash; text = bytes_after(text, sizeof hash))
        hash = hash_word(hash, load_little_endian(text.data));
    char last[sizeof hash] = {0};
    copy_text(last, text);
    return hash_word(hash, load_little_endian(last));
}

// One word for each key: an integer's value, or a string's hash.
static const int64_t *keys_as_words(const void *keys, TypeKind kind, size_t rows, int64_t *room) {
    if (kind != TYPE_STRING)
        return keys_widen(keys, kind, rows, room);
    for (size_t i = 0; i < rows; i++)
        room[i] = (int64_t)hash_text(((const Bytes *)keys)[i]);
    return room;
}

// Keeps the order of integers, so that those on both sides of zero are close.
static inline uint64_t unsigned_word(int64_t word) {
    return (uint64_t)word ^ TOP_BIT;
}

void key_bounds_add(KeyBounds *bounds, Vector keys, TypeKind kind, uint32_t rows) {
    int64_t room[BATCH_ROWS];
    const int64_t *words = keys_as_words(keys.values, kind, rows, room);
    KeyBounds wider = *bounds;
    for (uint32_t i = 0; i < rows; i++)
        if (!keys.nulls || !keys.nulls[i])
            wider = (KeyBounds){
                {max_u64(wider.words[0], ~unsigned_word(words[i])), max_u64(wider.words[1], unsigned_word(words[i]))}};
    *bounds = wider;
}

Sieve sieve_design(KeyBounds bounds, uint64_t count, uint64_t room) {
    const uint64_t least = ~bounds.words[0];
    const uint64_t span = least <= bounds.words[1] ? bounds.words[1] - least : 0;
    const uint64_t bitmap_pairs = span / 64 + 2;
    const uint64_t bloom_bytes =
        max_u64(count * BLOOM_BYTES_PER_KEY, min_u64(count * ROOMY_BYTES_PER_KEY, MOST_ROOMY_BYTES));
    room = min_u64(room, MOST_BYTES);
    if (bitmap_pairs <= min_u64(room, max_u64(CACHED_BITMAP_BYTES, BITMAP_EXCESS * bloom_bytes)) / sizeof(uint64_t))
        return (Sieve){.word_count = 2 * bitmap_pairs, .least = least, .is_bitmap = true, .share = 1};
    return (Sieve){.word_count = 2 * max_u64(min_u64(room, bloom_bytes) / sizeof(uint64_t), 1), .share = 1};
}

// Gives each key its word, and its bits in that. Vectors do this for many keys at once.
VECTORISED static void find_places(Sieve sieve, const int64_t *keys, size_t rows, uint32_t *restrict words,
                                   uint32_t *restrict bits) {
    for (size_t i = 0; sieve.is_bitmap && i < rows; i++) {
        const uint32_t bit = (uint32_t)min_u64(unsigned_word(keys[i]) - sieve.least, sieve.word_count * 32 - 1);
        words[i] = bit / 32;
        bits[i] = 1U << bit % 32;
    }
    for (size_t i = 0; !sieve.is_bitmap && i < rows; i++) {
        const uint32_t hash = hash_finish(hash_word(HASH_HIGH_FACTOR, (uint64_t)keys[i]));
        const uint32_t more = hash * HASH_LOW_FACTOR;
        words[i] = hash_choose(hash, (uint32_t)sieve.word_count);
        bits[i] = 1U << (more >> 27) | 1U << (more >> 22) % 32 | 1U << (more >> 17) % 32 | 1U << (more >> 12) % 32;
    }
}

void sieve_add(Sieve *sieve, Vector keys, TypeKind kind, uint32_t rows) {
    int64_t room[BATCH_ROWS];
    uint32_t words[BATCH_ROWS];
    uint32_t bits[BATCH_ROWS];
    if (rows == 0)
        return;
    find_places(*sieve, keys_as_words(keys.values, kind, rows, room), rows, words, bits);
    for (uint32_t i = 0; i < rows; i++)
        sieve->words[words[i]] |= keys.nulls && keys.nulls[i] ? 0 : bits[i];
}

// Leaves of each key's bits those that the sieve lacks.
VECTORISED static void find_lacking(const uint32_t *sieve, const uint32_t *words, size_t rows,
                                    uint32_t *restrict bits) {
    for (size_t i = 0; i < rows; i++)
        bits[i] &= ~sieve[words[i]];
}

uint32_t sieve_select(SieveTest *test, Vector keys, TypeKind kind, uint32_t rows, uint32_t *selected) {
    if (rows == 0)
        return 0;
    if (test->rest) {
        test->rest--;
        return rows;
    }
    int64_t room[BATCH_ROWS];
    uint32_t words[BATCH_ROWS];
    find_places(*test->sieve, keys_as_words(keys.values, kind, rows, room), rows, words, selected);
    find_lacking(test->sieve->words, words, rows, selected);
    for (uint32_t i = 0; keys.nulls && i < rows; i++)
        selected[i] |= keys.nulls[i];
    const uint32_t count = pick_marked(selected, MARK_ZERO, NULL, rows, selected);
    // Moving the rows that pass costs more than dropping a few saves.
    const bool pays = test->is_strict || 3 * count <= 2 * rows;
    test->rest = test->last_rest = pays ? 0 : (uint8_t)min_u64(2 * (uint64_t)test->last_rest + 1, LONGEST_REST);
    return pays ? count : rows;
}
