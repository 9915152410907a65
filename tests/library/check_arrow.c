// Batches through the Arrow C data interface.
#include "check.h"
#include "relmr/arrow.h"

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

static struct ArrowArray array_of(int64_t length, int64_t offset, const void **buffers, int64_t count) {
    return (struct ArrowArray){.length = length,
                               .null_count = -1,
                               .offset = offset,
                               .n_buffers = count,
                               .buffers = buffers,
                               .release = keep_array};
}

// The batch skips a row, and its first column one more.
static void offsets_and_bitmaps_are_followed(void **state) {
    struct ArrowSchema fields[] = {{.format = "s", .name = "n"},
                                   {.format = "b", .name = "flag"},
                                   {.format = "u", .name = "word"},
                                   {.format = "vu", .name = "view"},
                                   {.format = "tsu:UTC", .name = "time"}};
    struct ArrowSchema *field_list[] = {&fields[0], &fields[1], &fields[2], &fields[3], &fields[4]};
    const struct ArrowSchema schema = {
        .format = "+s", .n_children = COUNT(fields), .children = field_list, .release = keep_schema};
    uint32_t views[3][4] = {{0}, {2}, {14, 0, 0, 1}};
    memcpy(&views[1][1], "hi", sizeof "hi");
    struct ArrowArray columns[] = {
        array_of(3, 1, (const void *[]){(uint8_t[]){0x7}, (int16_t[]){9, 9, -3, 9}}, 2),
        array_of(3, 0, (const void *[]){NULL, (uint8_t[]){0x5}}, 2),
        array_of(3, 0, (const void *[]){NULL, (int32_t[]){0, 1, 1, 4}, "xabc"}, 3),
        array_of(3, 0, (const void *[]){NULL, views, "-a longer value", (int64_t[]){15}}, 4),
        array_of(3, 0, (const void *[]){NULL, (int64_t[]){0, 10, 20}}, 2),
    };
    struct ArrowArray *column_list[] = {&columns[0], &columns[1], &columns[2], &columns[3], &columns[4]};
    struct ArrowArray batch = array_of(2, 1, (const void *[]){NULL}, 1);
    batch.n_children = COUNT(columns);
    batch.children = column_list;
    succeeds(relmr_register_arrow(*state, "t", &schema, &batch, rank == ranks - 1, &error));
    assert_holds(*state, "t",
                 "SELECT -3, false, '', 'hi', TIMESTAMP '1970-01-01 00:00:00.00001' UNION ALL "
                 "SELECT NULL, true, 'abc', 'a longer value', TIMESTAMP '1970-01-01 00:00:00.00002'");
    batch.buffers = (const void *[]){(uint8_t[]){0x06}}; // a count of -1 leaves it to the bitmap
    succeeds(relmr_register_arrow(*state, "t", &schema, &batch, rank == ranks - 1, &error));
    batch.buffers = (const void *[]){(uint8_t[]){0x0B}};
    fails(relmr_register_arrow(*state, "t", &schema, &batch, rank == ranks - 1, &error), RELMR_USAGE, "missing rows");
    batch.buffers[0] = NULL;
    batch.length = 3;
    fails(relmr_register_arrow(*state, "t", &schema, &batch, rank == ranks - 1, &error), RELMR_USAGE, "does not fit");
    fields[1].format = "+m";
    succeeds(relmr_register_arrow(*state, "t", &schema, NULL, 0, &error));
    succeeds(keep(*state, "u", "SELECT n FROM t"));
    fails(keep(*state, "u", "SELECT * FROM t"), RELMR_FAILED, "format '+m'");
    fails(relmr_open(*state, "t", &(relmr_cursor *){NULL}, &error), RELMR_USAGE, "'flag'");
}

static void exported_batches_outlive_their_table_and_read_back_equal(void **state) {
    static const char query[] = "SELECT i, nullif(i % 7, 0) / 2 AS real, i % 3 = 0 AS flag, nullif(CAST(i % 11 AS "
                                "VARCHAR), '5') AS word, pair FROM range(3000), pairs";
    const relmr_column pairs = {{"pair", RELMR_UINT8, 2, true}, (uint8_t[]){1, 2, 3, 4}, 0, (uint8_t[]){0, 0, 1, 0}};
    struct ArrowSchema schema;
    struct ArrowArray batches[64];
    size_t count = 0;
    relmr_cursor *cursor = NULL;
    succeeds(relmr_register(*state, "pairs", &pairs, 1, rank == 0 ? 2 : 0, &error));
    succeeds(keep(*state, "t", query));
    succeeds(relmr_open(*state, "t", &cursor, &error));
    succeeds(relmr_cursor_arrow_schema(cursor, &schema, &error));
    for (succeeds(relmr_next_arrow(cursor, batches, &error)); batches[count].release;)
        succeeds(relmr_next_arrow(cursor, &batches[++count], &error));
    relmr_close(cursor);
    assert_string_equal(schema.children[3]->format, "U");
    assert_string_equal(schema.children[4]->format, "+w:2");
    succeeds(relmr_register_arrow(*state, "t", &schema, batches, count, &error));
    schema.release(&schema);
    assert_holds(*state, "t", query);
    succeeds(relmr_drop(*state, "t", &error));
    for (size_t i = 0; i < count; i++) {
        struct ArrowArray moved = *batches[i].children[0];
        batches[i].children[0]->release = NULL;
        batches[i].release(&batches[i]);
        assert_in_range(*(const uint64_t *)moved.buffers[1], 0, 2999);
        moved.release(&moved);
    }
}

static void only_utf8_is_exported_as_text(void **state) {
    const relmr_string text[] = {{"Z\xC3\xBCrich", 7}, {"\xFF", 1}};
    const relmr_column columns[] = {{{"masked", RELMR_STRING, 0, true}, text, 0, (uint8_t[]){0, 1}},
                                    {{"bytes", RELMR_STRING, 0, false}, text, 0, NULL}};
    struct ArrowSchema schema;
    relmr_cursor *cursor = NULL;
    succeeds(relmr_register(*state, "t", columns, COUNT(columns), COUNT(text), &error));
    succeeds(relmr_open(*state, "t", &cursor, &error));
    succeeds(relmr_cursor_arrow_schema(cursor, &schema, &error));
    relmr_close(cursor);
    assert_string_equal(schema.children[0]->format, "U");
    assert_string_equal(schema.children[1]->format, "Z");
    schema.release(&schema);
}

// The lists skip a row, and their items one item. Those of the NULL list are not read.
static void lists_follow_their_offsets_and_bitmaps(void **state) {
    struct ArrowSchema item = {.format = "s", .name = "item"};
    struct ArrowSchema field = {
        .format = "+l", .name = "v", .n_children = 1, .children = (struct ArrowSchema *[]){&item}};
    const struct ArrowSchema schema = {
        .format = "+s", .n_children = 1, .children = (struct ArrowSchema *[]){&field}, .release = keep_schema};
    int32_t offsets[] = {0, 1, 3, 3, 4, 5};
    struct ArrowArray items = array_of(5, 1, (const void *[]){(uint8_t[]){0x37}, (int16_t[]){9, 9, 1, 9, 9, -2}}, 2);
    struct ArrowArray lists = array_of(4, 1, (const void *[]){(uint8_t[]){0x17}, offsets}, 2);
    struct ArrowArray batch = array_of(4, 0, (const void *[]){NULL}, 1);
    lists.n_children = batch.n_children = 1;
    lists.children = (struct ArrowArray *[]){&items};
    batch.children = (struct ArrowArray *[]){&lists};
    succeeds(relmr_register_arrow(*state, "t", &schema, &batch, rank == ranks - 1, &error));
    assert_holds(*state, "(SELECT v::VARCHAR FROM t)", "VALUES ('[1, NULL]'), ('[]'), (NULL), ('[-2]')");
    offsets[5] = 6;
    fails(keep(*state, "u", "SELECT v FROM t"), RELMR_FAILED, "whose items are not there");
}

static void a_program_s_lists_reach_a_cursor_and_arrow(void **state) {
    const relmr_items reals[] = {{(double[]){0.5, 9, 2}, 3, (uint8_t[]){0, 1, 0}}, {NULL, 0, NULL}, {NULL, 0, NULL}};
    const relmr_items flags[] = {{(bool[]){true}, 1, NULL}, {(bool[]){false, true}, 2, NULL}, {NULL, 0, NULL}};
    const relmr_column columns[] = {{{"x", RELMR_FLOAT64, RELMR_LIST, true}, reals, 0, (uint8_t[]){0, 0, 1}},
                                    {{"b", RELMR_BOOL, RELMR_LIST, false}, flags, 0, NULL}};
    relmr_cursor *cursor = NULL;
    relmr_batch batch;
    succeeds(relmr_register(*state, "t", columns, COUNT(columns), COUNT(reals), &error));
    succeeds(keep(*state, "kept", "SELECT * FROM t"));
    succeeds(relmr_open(*state, "kept", &cursor, &error));
    succeeds(relmr_next(cursor, &batch, &error));
    const relmr_items *first = batch.columns[0].values;
    assert_true(first->count == 3 && first->nulls[1] && ((const double *)first->values)[2] == 2);
    relmr_close(cursor);
    struct ArrowSchema schema;
    struct ArrowArray array;
    succeeds(relmr_open(*state, "kept", &cursor, &error));
    succeeds(relmr_cursor_arrow_schema(cursor, &schema, &error));
    succeeds(relmr_next_arrow(cursor, &array, &error));
    relmr_close(cursor);
    assert_string_equal(schema.children[0]->format, "+L");
    succeeds(relmr_register_arrow(*state, "t", &schema, &array, rank == 0, &error));
    assert_holds(*state, "(SELECT x::VARCHAR, b::VARCHAR FROM t)",
                 "VALUES ('[0.5, NULL, 2.0]', '[true]'), ('[]', '[false, true]'), (NULL, '[]')");
    succeeds(relmr_drop(*state, "t", &error));
    schema.release(&schema);
    array.release(&array);
}

typedef struct {
    int64_t rows, nulls, labels, flags, ends;
    char sum_format;
    bool refuses;
} Received;

static bool take_batch(void *state, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       relmr_error *cause) {
    Received *received = state;
    (void)snprintf(cause->message, sizeof cause->message, "no room for it");
    received->ends += !batch;
    received->flags = schema->children[0]->flags;
    received->sum_format = *schema->children[1]->format;
    received->rows += batch ? batch->length : 0;
    received->nulls += batch ? batch->children[0]->null_count : 0;
    received->labels = batch ? batch->children[0]->dictionary->length : received->labels;
    return !received->refuses;
}

// Of the three labels no row has the last, and the order is not that of their text.
static void a_dictionary_reaches_a_receiver(void **state) {
    struct ArrowSchema field = {.format = "c",
                                .name = "grade",
                                .flags = ARROW_FLAG_DICTIONARY_ORDERED | ARROW_FLAG_NULLABLE,
                                .dictionary = &(struct ArrowSchema){.format = "u"}};
    const struct ArrowSchema schema = {
        .format = "+s", .n_children = 1, .children = (struct ArrowSchema *[]){&field}, .release = keep_schema};
    struct ArrowArray labels = array_of(3, 0, (const void *[]){NULL, (int32_t[]){0, 3, 7, 10}, "lowhightop"}, 3);
    struct ArrowArray codes = array_of(3, 1, (const void *[]){(uint8_t[]){0x0B}, (int8_t[]){9, 1, 9, 0}}, 2);
    struct ArrowArray batch = array_of(rank == 0 ? 3 : 0, 0, (const void *[]){NULL}, 1);
    codes.dictionary = &labels;
    batch.n_children = 1;
    batch.children = (struct ArrowArray *[]){&codes};
    succeeds(relmr_register_arrow(*state, "t", &schema, &batch, 1, &error));
    assert_holds(*state, "(SELECT max(grade)::VARCHAR FROM t)", "SELECT 'high'");
    Received received = {0};
    const relmr_options options = {.receiver = &(relmr_receiver){take_batch, &received}};
    const relmr_job job = {
        .text = "SELECT grade, sum(i + 9223372036854775808) AS s FROM t, range(200000) GROUP BY grade, i"};
    succeeds(relmr_sql(*state, &job, &options, &error));
    MPI_Allreduce(MPI_IN_PLACE, &received.rows, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &received.nulls, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_true(received.rows == 600000 && received.nulls == 200000 && received.labels == 3 && received.ends == 1);
    assert_true(received.flags == field.flags && received.sum_format == 'L');
    received.refuses = rank == ranks - 1;
    fails(relmr_sql(*state, &job, &options, &error), RELMR_FAILED, "no room for it");
    succeeds(relmr_drop(*state, "t", &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {CHECK(offsets_and_bitmaps_are_followed),
                                       CHECK(only_utf8_is_exported_as_text),
                                       CHECK(lists_follow_their_offsets_and_bitmaps),
                                       CHECK(a_dictionary_reaches_a_receiver),
                                       CHECK(a_program_s_lists_reach_a_cursor_and_arrow),
                                       CHECK(exported_batches_outlive_their_table_and_read_back_equal)};
    return run_checks(tests, COUNT(tests));
}
