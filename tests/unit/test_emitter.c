#include "unit.h"

#include "reduce/user/emitter.h"

enum { ROWS = 4 * BATCH_ROWS + 5, LONGEST = 40 };

static const char LETTERS[] = "The quick brown fox jumps over the lazy dog, and back again.";

static Bytes text_of(uint64_t row) {
    return (Bytes){LETTERS + row % 7, row % (LONGEST + 1)};
}

// Only the second batch has NULLs, so flags that it left behind would show in the third.
static bool is_null(uint64_t row) {
    return row / BATCH_ROWS == 1 && row % 3 == 0;
}

typedef struct {
    Sink sink;
    bool with_bools;
    uint64_t rows;
} Checker;

static bool check_rows(Sink *sink, const Batch *batch) {
    Checker *checker = (Checker *)sink;
    const Vector *columns = batch->columns;
    for (uint32_t i = 0; i < batch->rows; i++, checker->rows++) {
        const uint64_t row = checker->rows;
        const Bytes text = ((const Bytes *)columns[1].values)[i];
        assert_int_equal(((const uint64_t *)columns[0].values)[i], row);
        assert_int_equal(columns[1].nulls && columns[1].nulls[i], is_null(row));
        assert_non_null(text.data);
        assert_true(is_null(row) || bytes_compare(text, text_of(row)) == 0);
        const uint8_t byte = ((const uint8_t *)columns[2].values)[(size_t)i * sizeof row];
        assert_int_equal(byte, checker->with_bools ? (uint8_t)row != 0 : (uint8_t)row);
    }
    return true;
}

static void check_emitting(TypeKind byte_kind) {
    Context ctx;
    context_init(&ctx);
    const Field fields[] = {{0, "row", {.kind = TYPE_UINT64}, false, NULL},
                            {1, "text", {.kind = TYPE_STRING}, true, NULL},
                            {2, "bytes", plain_type(byte_kind, sizeof(uint64_t)), false, NULL}};
    Checker checker = {{check_rows}, byte_kind == TYPE_BOOL, 0};
    Emitter emitter;
    assert_true(emitter_init(&ctx, &emitter, "the test", &(Schema){fields, COUNT_OF(fields)}, &checker.sink));
    for (uint64_t row = 0; row < ROWS; row++) {
        char reused[LONGEST];
        const Bytes text = {memcpy(reused, text_of(row).data, text_of(row).size), text_of(row).size};
        const uint8_t bytes[sizeof row] = {(uint8_t)row};
        assert_true(emit_row(&emitter, (const void *[]){&row, is_null(row) ? NULL : &text, bytes}));
    }
    assert_true(emitter_flush(&emitter));
    assert_int_equal(checker.rows, ROWS);
    emitter_free(&emitter);
    context_free(&ctx);
}

static void strings_of_every_length_and_nulls_arrive_as_emitted(void **state) {
    (void)state;
    check_emitting(TYPE_UINT8);
}

static void bools_as_wide_as_a_word_become_zero_or_one(void **state) {
    (void)state;
    check_emitting(TYPE_BOOL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_of_every_length_and_nulls_arrive_as_emitted),
        cmocka_unit_test(bools_as_wide_as_a_word_become_zero_or_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
