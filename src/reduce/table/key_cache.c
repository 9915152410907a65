// A row's keys are packed into a few words: numbers by their bits, and a short string as its bytes and its length, so
// that it is hashed and compared as an integer. Equal words mean equal keys. The converse need not hold, as for 0.0 and
// -0.0, since each entry only repeats what the key table has said.
//
// A string gets the room of the longest so far. When a longer one comes, the words are laid out anew and all entries
// are forgotten. The table is open and so sparse that nearly every key is in its own slot.
#include "reduce/table/key_cache.h"

#include "base/hash.h"
#include "data/width.h"

enum { WORD_BYTES = sizeof(uint64_t), MOST_WORDS = 8, MOST_FIELDS = 16, LONGEST_TEXT = 4 * WORD_BYTES - 1 };

// More entries would not stay in the processor's cache.
enum { ENTRY_WORDS = 1 << 16, SLOTS_PER_ENTRY = 16, FEWEST_SLOT_BITS = 12, MOST_SLOT_BITS = 18, LONGEST_PROBE = 16 };

// The place of a column's values or NULL flags.
typedef struct {
    uint32_t word;
    uint32_t shift;
} Place;

typedef struct {
    uint32_t bytes; // of a string: the longest, and one for its length
    Place values;
    Place nulls;
} KeyField;

struct KeyCache {
    Schema keys;
    bool is_useless;
    KeyField fields[MOST_FIELDS];
    uint32_t word_count;
    uint8_t word_bytes[MOST_WORDS]; // in use
    uint32_t slot_bits;
    uint32_t entry_count;                                  // entry 0 is no key's, and has the id 0
    uint16_t slots[(1 << MOST_SLOT_BITS) + LONGEST_PROBE]; // where an entry begins
    uint64_t entries[ENTRY_WORDS];                         // its words, and then its id
    _Alignas(16) uint64_t words[MOST_WORDS][BATCH_ROWS];   // of the batch at hand
};

// Up to a word goes into the first that has room. More takes whole words.
static bool place(KeyCache *cache, uint32_t bytes, Place *found) {
    uint32_t word = 0;
    while (word < cache->word_count && cache->word_bytes[word] + bytes > WORD_BYTES)
        word++;
    const uint32_t end = word + (bytes + WORD_BYTES - 1) / WORD_BYTES;
    if (end > MOST_WORDS)
        return false;
    *found = (Place){word, 8U * cache->word_bytes[word]};
    for (; word < end; word++)
        cache->word_bytes[word] += (uint8_t)min_u64(bytes, WORD_BYTES);
    cache->word_count = (uint32_t)max_u64(cache->word_count, end);
    return true;
}

static void clear_slots(KeyCache *cache, uint32_t bits) {
    cache->slot_bits = bits;
    memset(cache->slots, 0, (((size_t)1 << bits) + LONGEST_PROBE) * sizeof *cache->slots);
}

static bool lay_out(KeyCache *cache) {
    cache->word_count = 0;
    memset(cache->word_bytes, 0, sizeof cache->word_bytes);
    cache->entry_count = 1;
    clear_slots(cache, FEWEST_SLOT_BITS);
    memset(cache->entries, 0, (MOST_WORDS + 1) * sizeof *cache->entries);
    bool fits = true;
    for (uint32_t i = 0; fits && i < cache->keys.count; i++)
        fits = place(cache, cache->fields[i].bytes, &cache->fields[i].values) &&
               (!cache->keys.fields[i].nullable || place(cache, 1, &cache->fields[i].nulls));
    return fits;
}

KeyCache *key_cache_create(Context *ctx, const Schema *keys) {
    KeyCache *cache = allocate(ctx, 1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->keys = *keys;
    cache->is_useless = keys->count > MOST_FIELDS;
    for (uint32_t i = 0; !cache->is_useless && i < keys->count; i++) {
        const Type type = keys->fields[i].type;
        cache->fields[i].bytes = type.kind == TYPE_STRING ? 2 : (uint32_t)kind_size(type.kind);
        cache->is_useless = type.length > 0 || type_is_list(type) || type.kind == TYPE_INT128;
    }
    cache->is_useless = cache->is_useless || !lay_out(cache);
    return cache;
}

void key_cache_free(KeyCache *cache) {
    free(cache);
}

// At least the longest, and less than twice it.
VECTORISED static size_t bound_sizes(const Bytes *texts, size_t rows) {
    size_t bits = 0;
    for (size_t i = 0; i < rows; i++)
        bits |= texts[i].size;
    return bits;
}

static bool fit_texts(KeyCache *cache, const Batch *batch) {
    bool has_grown = false;
    for (uint32_t i = 0; i < cache->keys.count; i++) {
        const size_t longest =
            cache->keys.fields[i].type.kind == TYPE_STRING ? bound_sizes(batch->columns[i].values, batch->rows) : 0;
        if (longest > LONGEST_TEXT)
            return false;
        if (longest >= cache->fields[i].bytes) {
            cache->fields[i].bytes = (uint32_t)next_power_of_two(longest + 1);
            has_grown = true;
        }
    }
    return !has_grown || lay_out(cache);
}

ALWAYS_INLINE uint64_t load_half(const char *bytes) {
    char half[WORD_BYTES] = {0};
    memcpy(half, bytes, WORD_BYTES / 2);
    return load_little_endian(half);
}

// Of a text of at most three bytes.
ALWAYS_INLINE uint64_t few_bytes(Bytes text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    return text.size ? bytes[0] | (uint64_t)bytes[text.size / 2] << 8 | (uint64_t)bytes[text.size - 1] << 16 : 0;
}

ALWAYS_INLINE uint64_t with_size(uint64_t word, Bytes text) {
    return (word & ~(uint64_t)UINT8_MAX) | text.size;
}

// A text that is shorter than `bytes` is loaded from both ends. The halves overlap, so the first byte of the second can
// give way to the size. A text that fills less than half is packed as if the room were half, with zeros after it.
ALWAYS_INLINE void pack_text(Bytes text, size_t bytes, uint64_t words[LONGEST_TEXT / WORD_BYTES + 1]) {
    const char *end = text.data + text.size;
    if (bytes == 32 && text.size >= 16) {
        words[0] = load_little_endian(text.data);
        words[1] = load_little_endian(text.data + 8);
        words[2] = with_size(load_little_endian(end - 16), text);
        words[3] = load_little_endian(end - 8);
    } else if (bytes >= 16 && text.size >= 8) {
        words[0] = load_little_endian(text.data);
        words[1] = with_size(load_little_endian(end - 8), text);
    } else if (bytes >= 8 && text.size >= 4) {
        words[0] = load_half(text.data) | with_size(load_half(end - 4), text) << 32;
    } else {
        words[0] = bytes > 2   ? few_bytes(text) | text.size << 24
                   : text.size ? (unsigned char)text.data[0] | 1U << 8
                               : 0;
    }
}

ALWAYS_INLINE void pack_texts(const Bytes *texts, size_t rows, uint64_t (*restrict words)[BATCH_ROWS], size_t bytes) {
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        uint64_t packed[LONGEST_TEXT / WORD_BYTES + 1] = {0};
        pack_text(texts[i], bytes, packed);
        for (size_t word = 0; word * WORD_BYTES < bytes; word++)
            words[word][i] = packed[word];
    }
}

ALWAYS_INLINE void pack_numbers(const char *values, size_t rows, uint64_t *restrict words, size_t size) {
    for (size_t i = 0; i < rows; i++)
        words[i] = size == 1   ? ((const uint8_t *)values)[i]
                   : size == 2 ? ((const uint16_t *)values)[i]
                   : size == 4 ? ((const uint32_t *)values)[i]
                               : ((const uint64_t *)values)[i];
}

VECTORISED static void pack_values(const void *values, bool are_texts, size_t bytes, size_t rows,
                                   uint64_t (*words)[BATCH_ROWS]) {
    switch (are_texts ? bytes : 0) {
    case 2: pack_texts(values, rows, words, 2); break;
    case 4: pack_texts(values, rows, words, 4); break;
    case 8: pack_texts(values, rows, words, 8); break;
    case 16: pack_texts(values, rows, words, 16); break;
    case 32: pack_texts(values, rows, words, 32); break;
    default: WITH_ITEM_WIDTH(bytes, pack_numbers, values, rows, words[0])
    }
}

// The first field of a word sets it, and the others are added. What lies under a NULL is cleared.
VECTORISED static void pack_field(KeyCache *cache, Vector vector, bool are_texts, size_t bytes, Place place,
                                  size_t rows) {
    uint64_t apart[1][BATCH_ROWS];
    uint64_t(*words)[BATCH_ROWS] = place.shift ? apart : &cache->words[place.word];
    pack_values(vector.values, are_texts, bytes, rows, words);
    for (size_t word = 0; vector.nulls && word * WORD_BYTES < bytes; word++)
        for (size_t i = 0; i < rows; i++)
            words[word][i] &= (uint64_t)vector.nulls[i] - 1;
    for (size_t i = 0; place.shift && i < rows; i++)
        cache->words[place.word][i] |= apart[0][i] << place.shift;
}

static void pack_keys(KeyCache *cache, const Batch *batch) {
    static const uint8_t none[BATCH_ROWS];
    for (uint32_t i = 0; i < cache->keys.count; i++) {
        const Field *key = &cache->keys.fields[i];
        const KeyField *field = &cache->fields[i];
        const Vector vector = {batch->columns[i].values, key->nullable ? batch->columns[i].nulls : NULL};
        pack_field(cache, vector, key->type.kind == TYPE_STRING, field->bytes, field->values, batch->rows);
        if (key->nullable && (vector.nulls || field->nulls.shift == 0))
            pack_field(cache, (Vector){vector.nulls ? vector.nulls : none, NULL}, false, 1, field->nulls, batch->rows);
    }
}

// Word `j` of row `i` is words[j * stride + i].
ALWAYS_INLINE void find_slots(const KeyCache *cache, const uint64_t *words, size_t stride, size_t rows,
                              uint32_t *restrict slots) {
    for (size_t word = 0, count = cache->word_count; word < count; word++) {
        const uint32_t shift = word + 1 < count ? 0 : 32 - cache->slot_bits;
        for (size_t i = 0; word == 0 && i < rows; i++)
            slots[i] = hash_finish(hash_word(HASH_HIGH_FACTOR, words[i])) >> shift;
        for (size_t i = 0; word > 0 && i < rows; i++)
            slots[i] = hash_finish(hash_word(slots[i], words[word * stride + i])) >> shift;
    }
}

ALWAYS_INLINE bool has_words(const uint64_t *entry, const KeyCache *cache, size_t row, size_t words) {
    uint64_t difference = 0;
    for (size_t word = 0; word < words; word++)
        difference |= entry[word] ^ cache->words[word][row];
    return difference == 0;
}

// For a row that is not in its own slot.
static uint32_t probe(const KeyCache *cache, size_t row, const uint16_t *slot) {
    const size_t words = cache->word_count;
    for (const uint16_t *end = slot + LONGEST_PROBE; *slot && ++slot < end;)
        if (has_words(cache->entries + *slot, cache, row, words))
            return (uint32_t)cache->entries[*slot + words];
    return 0;
}

// Overwrites the rows' slots with their ids.
ALWAYS_INLINE void find_rows(const KeyCache *cache, size_t rows, uint32_t *restrict ids, size_t words) {
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        const uint16_t *slot = &cache->slots[ids[i]];
        const uint64_t *entry = cache->entries + *slot;
        ids[i] =
            __builtin_expect(has_words(entry, cache, i, words), 1) ? (uint32_t)entry[words] : probe(cache, i, slot);
    }
}

VECTORISED static void find_packed(const KeyCache *cache, size_t rows, uint32_t *ids) {
    find_slots(cache, (const uint64_t *)cache->words, BATCH_ROWS, rows, ids);
    switch (cache->word_count) {
    case 1: find_rows(cache, rows, ids, 1); break;
    case 2: find_rows(cache, rows, ids, 2); break;
    case 3: find_rows(cache, rows, ids, 3); break;
    case 4: find_rows(cache, rows, ids, 4); break;
    default: find_rows(cache, rows, ids, cache->word_count);
    }
}

static bool is_full(const KeyCache *cache) {
    return (cache->entry_count + 1) * (cache->word_count + 1) > ENTRY_WORDS;
}

bool key_cache_find(KeyCache *cache, const Batch *batch, uint32_t *ids) {
    cache->is_useless = cache->is_useless || is_full(cache) || !fit_texts(cache, batch);
    if (cache->is_useless)
        return false;
    pack_keys(cache, batch);
    find_packed(cache, batch->rows, ids);
    return true;
}

// False if its words have an entry already, or there is no free slot near its own.
static bool link_entry(KeyCache *cache, uint32_t entry) {
    const size_t words = cache->word_count;
    const uint64_t *own = cache->entries + entry * (words + 1);
    uint32_t first = 0;
    find_slots(cache, own, 1, 1, &first);
    for (uint16_t *slot = cache->slots + first; slot < cache->slots + first + LONGEST_PROBE; slot++) {
        if (!*slot) {
            *slot = (uint16_t)(own - cache->entries);
            return true;
        }
        if (memcmp(cache->entries + *slot, own, words * WORD_BYTES) == 0)
            break;
    }
    return false;
}

static void grow_slots(KeyCache *cache) {
    clear_slots(cache, (uint32_t)min_u64(cache->slot_bits + 2, MOST_SLOT_BITS));
    for (uint32_t entry = 1; entry < cache->entry_count; entry++)
        (void)link_entry(cache, entry);
}

void key_cache_learn(KeyCache *cache, const uint32_t *rows, uint32_t count, const uint32_t *ids) {
    const size_t words = cache->word_count;
    for (uint32_t i = 0; i < count && !is_full(cache); i++) {
        uint64_t *entry = cache->entries + cache->entry_count * (words + 1);
        for (size_t word = 0; word < words; word++)
            entry[word] = cache->words[word][rows[i]];
        entry[words] = ids[rows[i]];
        cache->entry_count += link_entry(cache, cache->entry_count);
        if (cache->entry_count * SLOTS_PER_ENTRY > 1U << cache->slot_bits && cache->slot_bits < MOST_SLOT_BITS)
            grow_slots(cache);
    }
}
