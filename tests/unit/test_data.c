#include "unit.h"

#include "data/decoder.h"
#include "data/encoder.h"
#include "data/store/partition.h"
#include "types/convert.h"

#include <math.h>

static void conversions_are_exact_or_flagged(void **state) {
    (void)state;
    const double reals[] = {-1, 0.5, 0x1p63, 0x1p64, NAN, -0.0};
    uint64_t wholes[COUNT_OF(reals)];
    uint8_t inexact[COUNT_OF(reals)];
    assert_false(convert_exactly(TYPE_FLOAT64, reals, TYPE_UINT64, wholes, inexact, COUNT_OF(reals)));
    assert_memory_equal(inexact, ((const uint8_t[]){1, 1, 0, 1, 1, 0}), sizeof inexact);
    assert_int_equal(wholes[2], (uint64_t)1 << 63);

    const int64_t integers[] = {(int64_t)1 << 53, ((int64_t)1 << 53) + 1, INT64_MAX, INT64_MIN};
    double converted[COUNT_OF(integers)];
    assert_false(convert_exactly(TYPE_INT64, integers, TYPE_FLOAT64, converted, inexact, COUNT_OF(integers)));
    assert_memory_equal(inexact, ((const uint8_t[]){0, 1, 1, 0}), COUNT_OF(integers));
}

static void types_unite_and_meet(void **state) {
    (void)state;
    static const TypeKind cases[][4] = {
        {TYPE_INT32, TYPE_UINT32, TYPE_INT64, TYPE_INT64},      {TYPE_INT64, TYPE_UINT64, TYPE_INT128, TYPE_UINT64},
        {TYPE_INT16, TYPE_FLOAT32, TYPE_FLOAT32, TYPE_FLOAT32}, {TYPE_FLOAT32, TYPE_INT32, TYPE_FLOAT64, TYPE_FLOAT64},
        {TYPE_FLOAT64, TYPE_INT64, TYPE_FLOAT64, TYPE_INT64},   {TYPE_BOOL, TYPE_INT8, TYPE_INT8, TYPE_INT8},
    };
    Type type;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(type_unite(scalar_type(cases[i][0]), scalar_type(cases[i][1]), &type));
        assert_int_equal(type.kind, cases[i][2]);
        assert_true(type_meet(scalar_type(cases[i][0]), scalar_type(cases[i][1]), &type));
        assert_int_equal(type.kind, cases[i][3]);
    }
    assert_false(type_unite(scalar_type(TYPE_STRING), scalar_type(TYPE_INT8), &type));
    assert_false(type_unite(plain_type(TYPE_INT8, 2), plain_type(TYPE_INT8, 3), &type));
}

static void a_bucket_gives_back_its_bytes_and_its_pages(void **state) {
    (void)state;
    Context ctx;
    context_init(&ctx);
    Store *store = store_create(&ctx, 2);
    const uint64_t count = 40 * (uint64_t)PAGE_BYTES / sizeof(uint64_t) + 3;
    for (uint64_t i = 0; i < count; i++)
        assert_true(store_append(store, 1, &i, sizeof i));
    assert_int_equal(store_bucket_bytes(store, 0), 0);
    assert_int_equal(store_bucket_bytes(store, 1), count * sizeof(uint64_t));

    uint64_t expected = 0;
    BucketReader reader = bucket_reader(store, 1, READ_CONSUME);
    while (bucket_next(&reader))
        for (size_t span = 0; span < reader.span_count; span++)
            for (size_t at = 0; at < reader.spans[span].size; at += WORD)
                assert_int_equal(load_word(reader.spans[span].data + at), expected++);
    assert_true(bucket_close(&reader));
    assert_int_equal(expected, count);
    assert_int_equal(ctx.pages.bytes_in_use, 0);
    store_free(store);
    context_free(&ctx);
}

enum { ROWS = 1500, LONG_TEXT = 3 * PAGE_BYTES };

typedef struct {
    Sink sink;
    const Bytes *texts;
    const uint8_t *nulls;
    uint32_t rows;
} RowChecker;

static bool check_rows(Sink *sink, const Batch *batch) {
    RowChecker *checker = (RowChecker *)sink;
    for (uint32_t i = 0; i < batch->rows; i++, checker->rows++) {
        const int16_t number = ((const int16_t *)batch->columns[1].values)[i];
        const bool is_null = batch->columns[0].nulls && batch->columns[0].nulls[i];
        assert_int_equal(is_null, checker->nulls[number]);
        if (!is_null)
            assert_int_equal(bytes_compare(((const Bytes *)batch->columns[0].values)[i], checker->texts[number]), 0);
    }
    return true;
}

// Every `odd`th text has a length of its own, and the others are about `usual` bytes.
static void check_partition(size_t usual, size_t odd) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    char *letters = arena_bytes(&arena, LONG_TEXT + ROWS);
    for (size_t i = 0; i < LONG_TEXT + ROWS; i++)
        letters[i] = (char)('a' + i % 23);
    Bytes texts[ROWS];
    uint8_t nulls[ROWS];
    int16_t numbers[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        texts[i] = (Bytes){letters + i, (i + 1) % odd ? usual + i % 3 : i % 500 == 499 ? LONG_TEXT : i % 80};
        nulls[i] = i % odd == 0 && i % 7 == 1;
        numbers[i] = (int16_t)i;
    }
    const Field fields[] = {{0, "text", {.kind = TYPE_STRING}, true, NULL},
                            {1, "number", {.kind = TYPE_INT16}, false, NULL}};
    const RowLayout *layout = row_layout(&arena, &(Schema){fields, 2}, 1);

    Partition partition;
    assert_true(partition_init(&ctx, &partition, layout, 5, 0));
    Encoder encoder = encoder_for(&ctx, layout, &partition.sink);
    assert_true(encoder.sink.push(&encoder.sink, &(Batch){(const Vector[]){{texts, nulls}, {numbers, NULL}}, ROWS}));
    RowChecker checker = {{check_rows}, texts, nulls, 0};
    Decoder decoder;
    assert_true(decoder_init(&ctx, &decoder, &layout->schema, layout, NULL, &checker.sink));
    assert_true(partition_push_all(&partition, READ_CONSUME, &decoder.sink));
    assert_int_equal(checker.rows, ROWS);

    decoder_free(&decoder);
    encoder_free(&encoder);
    partition_free(&partition);
    arena_free(&arena);
    context_free(&ctx);
}

static void rows_survive_a_partition(void **state) {
    (void)state;
    const size_t odd[] = {1, 2, 300, 1025, ROWS, ROWS + 1};
    for (size_t i = 0; i < COUNT_OF(odd); i++)
        for (size_t usual = 1; usual < 100; usual += 12)
            check_partition(usual, odd[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_are_exact_or_flagged),
        cmocka_unit_test(types_unite_and_meet),
        cmocka_unit_test(a_bucket_gives_back_its_bytes_and_its_pages),
        cmocka_unit_test(rows_survive_a_partition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
