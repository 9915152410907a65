#include "unit.h"

#include "reduce/holistic/steady_keys.h"
#include "reduce/table/combiner.h"

typedef struct {
    Context ctx;
    Arena arena;
    const RowLayout *layout;
    uint64_t keys[ROW_BATCH];
    RowBatch batch;
} Fixture;

static int set_up(void **state) {
    static const Field key = {0, "key", {.kind = TYPE_UINT64}, false, NULL};
    static Fixture room; // since a batch needs more alignment than the heap gives
    Fixture *fixture = memset(&room, 0, sizeof room);
    context_init(&fixture->ctx);
    fixture->arena.ctx = &fixture->ctx;
    fixture->layout = row_layout(&fixture->arena, &(Schema){&key, 1}, 1);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    context_free(&fixture->ctx);
    return 0;
}

// The keys `first`, `first` + 1, ..., wrapping at `modulus`.
static const RowBatch *counted_keys(Fixture *fixture, uint64_t first, uint64_t modulus) {
    for (uint32_t i = 0; i < ROW_BATCH; i++) {
        fixture->keys[i] = (first + i) % modulus;
        fixture->batch.rows[i] = (const char *)&fixture->keys[i];
    }
    rows_set_count(&fixture->batch, ROW_BATCH);
    return &fixture->batch;
}

static void check_ids(Fixture *fixture, uint64_t distinct) {
    KeyTable table = {.ctx = &fixture->ctx};
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    assert_true(key_table_reset(&table, fixture->layout, 0));
    for (uint64_t first = 0; first < 3 * distinct; first += ROW_BATCH) {
        assert_true(key_table_intern(&table, counted_keys(fixture, first, distinct), ids, &added));
        for (uint32_t i = 0; i < ROW_BATCH; i++)
            assert_int_equal(ids[i], fixture->keys[i] + 1);
    }
    assert_int_equal(table.count, distinct);
    key_table_find(&table, fixture->layout, counted_keys(fixture, distinct - 1, UINT64_MAX), ids);
    assert_int_equal(ids[0], distinct);
    assert_int_equal(ids[1], 0);
    key_table_free(&table);
}

static void ids_count_distinct_keys_as_the_table_grows(void **state) {
    check_ids(*state, 7);
    check_ids(*state, 50000);
}

static void ids_hold_when_every_key_collides(void **state) {
    Fixture *fixture = *state;
    fixture->ctx.settings.constant_hash = true;
    check_ids(fixture, 1500);
}

// New keys keep coming, and differ from the known ones in few bits, at either end of the word.
static void steady_keys_give_the_ids_of_their_table(void **state) {
    Fixture *fixture = *state;
    for (uint64_t distinct = 1, shift = 0; distinct < 30000; distinct *= 3, shift += 5) {
        KeyTable table = {.ctx = &fixture->ctx};
        SteadyKeys steady = {0};
        uint32_t ids[ROW_BATCH];
        uint32_t expected[ROW_BATCH];
        assert_true(key_table_reset(&table, fixture->layout, 0));
        for (uint64_t turn = 0; turn < 400; turn++) {
            for (uint64_t i = 0; i < ROW_BATCH; i++)
                fixture->keys[i] = (turn * ROW_BATCH + i) % (distinct + turn / 50) << shift;
            rows_pack(&fixture->batch, (const char *)fixture->keys, WORD, ROW_BATCH);
            assert_true(steady_keys_intern(&steady, &table, &fixture->batch, ids));
            key_table_find(&table, fixture->layout, &fixture->batch, expected);
            assert_memory_equal(ids, expected, sizeof ids);
        }
        assert_true(steady.slots.size > 0);
        assert_int_equal(table.count, distinct + 7);
        steady_keys_free(&steady);
        key_table_free(&table);
    }
}

static uint32_t count_matches(const KeyTable *table, const RowBatch *batch) {
    uint32_t hashes[ROW_BATCH];
    uint32_t rows[ROW_BATCH];
    uint32_t nodes[ROW_BATCH];
    uint32_t matches = 0;
    ChainWalk walk;
    keys_hash(table->ctx, table->layout, batch, SEED_SLOT, hashes);
    key_table_start_walk(table, hashes, batch->count, &walk);
    while (walk.count)
        matches += key_table_step(table, table->layout, batch, &walk, rows, nodes);
    return matches;
}

static void walks_end_early_only_while_all_keys_differ(void **state) {
    enum { KEYS = 40 * ROW_BATCH };
    Fixture *fixture = *state;
    KeyTable table = {.ctx = &fixture->ctx};
    assert_true(key_table_reset(&table, fixture->layout, 0));
    for (uint64_t first = 0; first < KEYS; first += ROW_BATCH)
        assert_true(key_table_add(&table, counted_keys(fixture, first, UINT64_MAX)));
    key_table_study(&table);
    assert_true(table.keys_differ);
    assert_int_equal(count_matches(&table, counted_keys(fixture, KEYS - 100, UINT64_MAX)), 100);

    assert_true(key_table_add(&table, counted_keys(fixture, KEYS - 1, UINT64_MAX)));
    assert_int_equal(count_matches(&table, counted_keys(fixture, KEYS - 100, UINT64_MAX)), ROW_BATCH + 1);
    key_table_study(&table);
    assert_false(table.keys_differ);
    key_table_free(&table);
}

typedef struct {
    RowSink sink;
    uint64_t rows;
} RowCounter;

static bool count_rows(RowSink *sink, const RowBatch *batch) {
    ((RowCounter *)sink)->rows += batch->count;
    return true;
}

static void the_combiner_turns_off_on_distinct_keys_and_on_again(void **state) {
    Fixture *fixture = *state;
    fixture->ctx.settings.bucket_bytes = 4 * KIB;
    RowCounter counter = {{count_rows}, 0};
    Deduplicator deduplicator;
    assert_true(deduplicator_init(&fixture->ctx, &deduplicator, fixture->layout, &counter.sink));
    for (uint64_t batch = 0; batch < 8; batch++)
        assert_true(deduplicator.sink.push(&deduplicator.sink, counted_keys(fixture, batch * ROW_BATCH, UINT64_MAX)));
    assert_int_equal(counter.rows, 8 * ROW_BATCH);
    assert_true(deduplicator.combiner.rows_to_bypass > 0);

    while (deduplicator.combiner.rows_to_bypass)
        assert_true(deduplicator.sink.push(&deduplicator.sink, counted_keys(fixture, 0, 10)));
    counter.rows = 0;
    for (int batch = 0; batch < 100; batch++)
        assert_true(deduplicator.sink.push(&deduplicator.sink, counted_keys(fixture, 0, 10)));
    assert_int_equal(counter.rows, 10);
    combiner_free(&deduplicator.combiner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(ids_count_distinct_keys_as_the_table_grows, set_up, tear_down),
        cmocka_unit_test_setup_teardown(ids_hold_when_every_key_collides, set_up, tear_down),
        cmocka_unit_test_setup_teardown(steady_keys_give_the_ids_of_their_table, set_up, tear_down),
        cmocka_unit_test_setup_teardown(walks_end_early_only_while_all_keys_differ, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_combiner_turns_off_on_distinct_keys_and_on_again, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
