#include "unit.h"

#include "data/encoder.h"
#include "data/key.h"

enum { ROWS = 61, MOST_COLUMNS = 6, LONGEST = 26 };

typedef struct {
    RowSink sink;
    Context *ctx;
    const RowLayout *layout;
    size_t width;
} HashChecker;

// A row on its own, of unknown width, takes the plain path.
static bool check_hashes(RowSink *sink, const RowBatch *batch) {
    HashChecker *checker = (HashChecker *)sink;
    uint32_t hashes[ROW_BATCH];
    assert_int_equal(batch->count, ROWS);
    keys_hash(checker->ctx, checker->layout, batch, SEED_RANK, hashes);
    checker->width = batch->width;
    for (uint32_t i = 0; i < batch->count; i++) {
        RowBatch alone;
        uint32_t hash = 0;
        alone.rows[0] = batch->rows[i];
        rows_set_count(&alone, 1);
        keys_hash(checker->ctx, checker->layout, &alone, SEED_RANK, &hash);
        assert_int_equal(hashes[i], hash);
        assert_true(!batch->width || batch->width == row_size(checker->layout, batch->rows[i]));
    }
    return true;
}

// `kinds` has an `n` for each column of numbers, and an `s` for each of strings. Returns the batch's width.
static size_t check_layout(const char *kinds, uint32_t key_count, size_t shortest, size_t longest) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    uint64_t numbers[ROWS + MOST_COLUMNS];
    Bytes texts[ROWS + MOST_COLUMNS];
    for (uint32_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = hash_start(i);
        texts[i] = (Bytes){(const char *)numbers + i, shortest + i % (longest - shortest + 1)};
    }
    Field fields[MOST_COLUMNS];
    Vector columns[MOST_COLUMNS];
    const uint32_t count = (uint32_t)strlen(kinds);
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = (Field){i, "c", scalar_type(kinds[i] == 's' ? TYPE_STRING : TYPE_UINT64), false, NULL};
        columns[i] = (Vector){kinds[i] == 's' ? (const void *)&texts[i] : (const void *)&numbers[i], NULL};
    }
    HashChecker checker = {{check_hashes}, &ctx, row_layout(&arena, &(Schema){fields, count}, key_count), 0};
    Encoder encoder = encoder_for(&ctx, checker.layout, &checker.sink);
    assert_true(encoder.sink.push(&encoder.sink, &(Batch){columns, ROWS}));
    encoder_free(&encoder);
    arena_free(&arena);
    context_free(&ctx);
    return checker.width;
}

static void vectors_hash_as_single_rows_do(void **state) {
    (void)state;
    static const char *const layouts[] = {"n", "nnnnnn", "s", "sn", "ns", "ss", "nsns"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        for (uint32_t keys = 1; keys <= strlen(layouts[i]); keys++)
            for (size_t length = 0; length <= LONGEST; length++) {
                assert_int_not_equal(check_layout(layouts[i], keys, length, length), 0);
                (void)check_layout(layouts[i], keys, length, length + 3);
            }
    assert_int_equal(check_layout("sn", 1, 9, 16), 4 * WORD);
    assert_int_equal(check_layout("sn", 1, 8, 16), 0);
}

typedef struct {
    RowSink sink;
    const RowLayout *layout;
    const Bytes *texts;
} EqualityChecker;

static bool check_equality(RowSink *sink, const RowBatch *batch) {
    const EqualityChecker *checker = (EqualityChecker *)sink;
    const RowLayout *layout = checker->layout;
    assert_int_equal(layout->shape, KEY_ONE_STRING);
    for (uint32_t a = 0; a < batch->count; a++)
        for (uint32_t b = 0; b < batch->count; b++) {
            const bool equal = bytes_compare(checker->texts[a], checker->texts[b]) == 0;
            assert_int_equal(keys_equal(layout, batch->rows[a], layout, batch->rows[b], KEY_ONE_STRING), equal);
            assert_int_equal(keys_equal(layout, batch->rows[a], layout, batch->rows[b], KEY_WITH_TEXT), equal);
        }
    return true;
}

// Zeros of every length, which look like padding, and the same with a one in each place.
static void one_string_compares_as_any_key_with_text_does(void **state) {
    (void)state;
    static const char one_among_zeros[2 * LONGEST] = {[LONGEST] = 1};
    Bytes texts[LONGEST * LONGEST];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = (Bytes){one_among_zeros + i / LONGEST + 1, i % LONGEST};
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    const Field field = {0, "text", {.kind = TYPE_STRING}, false, NULL};
    EqualityChecker checker = {{check_equality}, row_layout(&arena, &(Schema){&field, 1}, 1), texts};
    Encoder encoder = encoder_for(&ctx, checker.layout, &checker.sink);
    assert_true(encoder.sink.push(&encoder.sink, &(Batch){&(Vector){texts, NULL}, COUNT_OF(texts)}));
    encoder_free(&encoder);
    arena_free(&arena);
    context_free(&ctx);
}

static uint32_t hash_pair(uint32_t seed, uint64_t first, uint64_t second) {
    return hash_finish(hash_word(hash_word(hash_start(seed), first), second));
}

// The cells of a grid, whose coordinates lie in any bits of two columns.
static void ranks_buckets_and_slots_are_independent(void **state) {
    (void)state;
    enum { SIDE = 256, CHOICES = 4, CELLS = CHOICES * CHOICES * CHOICES, EACH = SIDE * SIDE / CELLS };
    for (unsigned shifts = 0; shifts < 64; shifts++) {
        uint32_t counts[CELLS] = {0};
        for (uint64_t i = 0; i < (uint64_t)SIDE * SIDE; i++) {
            const uint64_t x = i % SIDE << shifts % 8 * 8;
            const uint64_t y = i / SIDE << shifts / 8 * 8;
            const uint32_t rank = hash_choose(hash_pair(SEED_RANK, x, y), CHOICES);
            const uint32_t bucket = hash_choose(hash_pair(SEED_BUCKET, x, y), CHOICES);
            counts[(rank * CHOICES + bucket) * CHOICES + hash_pair(SEED_SLOT, x, y) % CHOICES]++;
        }
        for (size_t i = 0; i < CELLS; i++)
            assert_in_range(counts[i], EACH * 8 / 10, EACH * 12 / 10);
    }
}

// Counters, and counters in the high bits, are what particle ids look like.
static void patterned_keys_spread_evenly(void **state) {
    (void)state;
    enum { CHOICES = 64, EACH = 1024 };
    for (unsigned shift = 0; shift <= 48; shift += 4) {
        uint32_t by_rank[CHOICES] = {0};
        uint32_t by_slot[CHOICES] = {0};
        for (uint64_t i = 0; i < (uint64_t)CHOICES * EACH; i++) {
            by_rank[hash_choose(hash_finish(hash_word(hash_start(SEED_RANK), i << shift)), CHOICES)]++;
            by_slot[hash_finish(hash_word(hash_start(SEED_SLOT), i << shift)) % CHOICES]++;
        }
        for (size_t i = 0; i < CHOICES; i++) {
            assert_in_range(by_rank[i], EACH * 8 / 10, EACH * 12 / 10);
            assert_in_range(by_slot[i], EACH * 8 / 10, EACH * 12 / 10);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vectors_hash_as_single_rows_do),
        cmocka_unit_test(one_string_compares_as_any_key_with_text_does),
        cmocka_unit_test(ranks_buckets_and_slots_are_independent),
        cmocka_unit_test(patterned_keys_spread_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
