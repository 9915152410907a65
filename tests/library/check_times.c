// Times in a program's arrays, in Arrow's, in cursors and in jobs.
#include "check.h"
#include "relmr/arrow.h"

typedef struct {
    int32_t months, days;
    int64_t nanoseconds;
} MonthDayNano;

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

// The last rank gives the table t one column x. Of three values, the first is skipped and the last is NULL.
static relmr_status register_arrow(relmr_context *context, const char *format, const void *values) {
    static const uint8_t validity = 0x3;
    struct ArrowSchema field = {.format = format, .name = "x"};
    const struct ArrowSchema schema = {
        .format = "+s", .n_children = 1, .children = (struct ArrowSchema *[]){&field}, .release = keep_schema};
    static const void *buffers[2];
    static const void *no_validity[1];
    static struct ArrowArray column = {.length = 2, .null_count = 1, .offset = 1, .n_buffers = 2, .buffers = buffers};
    static struct ArrowArray *columns[] = {&column};
    static const struct ArrowArray batch = {.length = 2,
                                            .n_buffers = 1,
                                            .buffers = no_validity,
                                            .n_children = 1,
                                            .children = columns,
                                            .release = keep_array};
    buffers[0] = &validity;
    buffers[1] = values;
    return relmr_register_arrow(context, "t", &schema, &batch, rank == ranks - 1, &error);
}

typedef struct {
    const char *format;
    const void *values;
    relmr_type type;
    int64_t count;
    const char *literal;
    const char *exported;
} ArrowCase;

static void assert_cursor_gives(relmr_context *context, const ArrowCase *given) {
    relmr_cursor *cursor = NULL;
    relmr_batch batch;
    succeeds(relmr_open(context, "t", &cursor, &error));
    assert_int_equal(relmr_cursor_schema(cursor).fields->type, given->type);
    succeeds(relmr_next(cursor, &batch, &error));
    assert_int_equal(batch.rows, rank == ranks - 1 ? 2 : 0);
    if (batch.rows > 0) {
        assert_int_equal(*(const int64_t *)batch.columns->values, given->count);
        assert_memory_equal(batch.columns->nulls, "\0\1", 2);
        if (strncmp(given->format, "ts", 2) == 0 || strncmp(given->format, "tD", 2) == 0)
            assert_ptr_equal(batch.columns->values, (const int64_t *)given->values + 1);
    }
    relmr_close(cursor);
}

static void every_arrow_time_goes_in_and_out(void **state) {
    static const int64_t counts[] = {9, -1500, INT64_MIN};
    const ArrowCase cases[] = {
        {"tdD", (int32_t[]){9, -1, 9}, RELMR_DATE, -1, "DATE '1969-12-31'", "tdD"},
        {"tdm", (int64_t[]){9, -86400000, 9}, RELMR_DATE, -1, "DATE '1969-12-31'", "tdD"},
        {"tss:", counts, RELMR_TIMESTAMP_S, -1500, "TIMESTAMP '1969-12-31 23:35:00'", "tss:"},
        {"tsm:+05:30", counts, RELMR_TIMESTAMP_MS, -1500, "TIMESTAMP '1969-12-31 23:59:58.5'", "tsm:"},
        {"tsu:Europe/Oslo", counts, RELMR_TIMESTAMP_US, -1500, "TIMESTAMP '1969-12-31 23:59:59.9985'", "tsu:"},
        {"tsn:UTC", counts, RELMR_TIMESTAMP_NS, -1500, "TIMESTAMP '1969-12-31 23:59:59.9999985'", "tsn:"},
        {"tDs", counts, RELMR_INTERVAL_S, -1500, "INTERVAL '-25 minutes'", "tDs"},
        {"tDm", counts, RELMR_INTERVAL_MS, -1500, "INTERVAL '-00:00:01.5'", "tDm"},
        {"tDu", counts, RELMR_INTERVAL_US, -1500, "INTERVAL '-00:00:00.0015'", "tDu"},
        {"tDn", counts, RELMR_INTERVAL_NS, -1500, "INTERVAL '-00:00:00.0000015'", "tDn"},
        {"tiM", (int32_t[]){9, -14, 9}, RELMR_INTERVAL_MONTHS, -14, "INTERVAL '-14 months'", "tin"},
        {"tiD", (int32_t[]){9, 9, 1, -1000, 9, 9}, RELMR_INTERVAL_MS, 86399000, "INTERVAL '23:59:59'", "tDm"},
        {"tin", (MonthDayNano[]){{9, 9, 9}, {14, 0, 0}, {9, 9, 9}}, RELMR_INTERVAL_MONTHS, 14, "INTERVAL '14 months'",
         "tin"},
        {"tin", (MonthDayNano[]){{9, 9, 9}, {0, 1, 5}, {9, 9, 9}}, RELMR_INTERVAL_NS, 86400000000005,
         "INTERVAL '24:00:00.000000005'", "tDn"},
        {"ttu", counts, RELMR_INT64, -1500, "-1500", "l"},
    };
    for (const ArrowCase *given = cases; given < cases + COUNT(cases); given++) {
        char query[256];
        (void)snprintf(query, sizeof query, "SELECT %s UNION ALL SELECT NULL", given->literal);
        succeeds(register_arrow(*state, given->format, given->values));
        assert_cursor_gives(*state, given);
        assert_holds(*state, "t", query);
        struct ArrowSchema schema;
        struct ArrowArray batch;
        relmr_cursor *cursor = NULL;
        succeeds(keep(*state, "kept", "SELECT * FROM t"));
        succeeds(relmr_open(*state, "kept", &cursor, &error));
        succeeds(relmr_cursor_arrow_schema(cursor, &schema, &error));
        succeeds(relmr_next_arrow(cursor, &batch, &error));
        relmr_close(cursor);
        assert_string_equal(schema.children[0]->format, given->exported);
        succeeds(relmr_register_arrow(*state, "t", &schema, &batch, batch.release != NULL, &error));
        assert_holds(*state, "t", query);
        succeeds(relmr_drop(*state, "t", &error));
        schema.release(&schema);
        if (batch.release)
            batch.release(&batch);
    }
}

static void a_time_with_no_equal_is_refused(void **state) {
    static const int64_t part_of_a_day[3] = {[1] = 1};
    static const MonthDayNano mixed[3] = {[1] = {1, 2, 0}};
    static const MonthDayNano centuries[3] = {[1] = {0, 200000, 0}};
    const struct {
        const char *format;
        const void *values;
        const char *cause;
    } cases[] = {{"tdm", part_of_a_day, "no whole day"},
                 {"tin", mixed, "both months and days"},
                 {"tin", centuries, "292 years"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        succeeds(register_arrow(*state, cases[i].format, cases[i].values));
        fails(keep(*state, "kept", "SELECT * FROM t"), RELMR_FAILED, cases[i].cause);
    }
    succeeds(register_arrow(*state, "tsu", cases[0].values));
    fails(keep(*state, "kept", "SELECT * FROM t"), RELMR_FAILED, "format 'tsu'");

    int64_t days = INT64_MAX;
    relmr_column column = {{"x", RELMR_DATE, 0, false}, &days, 0, NULL};
    succeeds(relmr_register(*state, "t", &column, 1, 1, &error));
    fails(keep(*state, "kept", "SELECT * FROM t"), RELMR_FAILED, "9223372036854775807 days");
    days = INT64_C(1) << 31;
    struct ArrowArray batch;
    relmr_cursor *cursor = NULL;
    succeeds(relmr_open(*state, "t", &cursor, &error));
    fails(relmr_next_arrow(cursor, &batch, &error), RELMR_FAILED, "too large for Arrow");
    assert_null(batch.release);
    relmr_close(cursor);
    column.field.type = rank == 0 ? RELMR_TIMESTAMP_S : RELMR_TIMESTAMP_MS;
    if (ranks > 1)
        fails(relmr_register(*state, "t", &column, 1, 1, &error), RELMR_USAGE, "the ranks differ");
}

static void arrays_of_times_and_times_as_stored(void **state) {
    const relmr_column column = {{"x", RELMR_TIMESTAMP_MS, 2, false}, (int64_t[]){1000, 86400000}, 0, NULL};
    succeeds(relmr_register(*state, "t", &column, 1, rank == 0, &error));
    assert_int_equal(count_rows(*state, "SELECT * FROM t WHERE x[1] = DATE '1970-01-02'"), 1);
    const relmr_options as_stored = {.text = {.types = (const char *[]){"x=int64"}, .type_count = 1}, .into = "kept"};
    succeeds(relmr_sql(*state, &(relmr_job){.text = "SELECT x[0] + 1 FROM t"}, &as_stored, &error));
    assert_holds(*state, "kept", "SELECT 1001");
}

// Emits the day and the time of day. `state` points to a number of days to add.
static bool split_time(void *state, const relmr_batch *rows, relmr_emitter *out) {
    const int64_t *seconds = rows->columns->values;
    for (size_t row = 0; row < rows->rows; row++)
        if (!relmr_emit_row(out, (const void *[]){&(int64_t){seconds[row] / 86400 + *(const int64_t *)state},
                                                  &(int64_t){seconds[row] % 86400}}))
            return false;
    return true;
}

static bool add_up(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    int64_t sum = 0;
    for (relmr_batch batch; relmr_next_values(values, NULL, &batch);)
        for (size_t i = 0; i < batch.rows; i++)
            sum += ((const int64_t *)batch.columns->values)[i];
    return relmr_emit_row(out, (const void *[]){key->columns->values, &sum});
}

static void a_job_gets_the_unit_that_it_asks_for(void **state) {
    int64_t milliseconds[] = {1000, 2000, 86460000};
    int64_t shift = 0;
    const relmr_column column = {{"x", RELMR_TIMESTAMP_MS, 0, false}, milliseconds, 0, NULL};
    relmr_field wanted = {"x", RELMR_TIMESTAMP_S, 0, false};
    const relmr_field pair[] = {{"day", RELMR_DATE, 0, false}, {"total", RELMR_INTERVAL_S, 0, false}};
    const relmr_input input = {
        .table = "t", .columns = {&wanted, 1}, .value = {&pair[1], 1}, .map = split_time, .state = &shift};
    const relmr_mapreduce_job job = {
        .inputs = &input, .input_count = 1, .key = {pair, 1}, .result = {pair, 2}, .reduce = add_up};
    const relmr_options options = {.into = "days"};
    succeeds(relmr_register(*state, "t", &column, 1, rank == 0 ? COUNT(milliseconds) : 0, &error));
    succeeds(relmr_mapreduce(*state, &job, &options, &error));
    assert_holds(
        *state, "days",
        "SELECT DATE '1970-01-01', INTERVAL '3' SECOND UNION ALL SELECT DATE '1970-01-02', INTERVAL '1' MINUTE");
    shift = INT64_MAX / 2;
    fails(relmr_mapreduce(*state, &job, &options, &error), RELMR_FAILED, "days in the field 'day'");
    shift = 0;
    milliseconds[0] = 1001;
    fails(relmr_mapreduce(*state, &job, &options, &error), RELMR_FAILED, "00:00:01.001");
    wanted.type = RELMR_INT64;
    fails(relmr_mapreduce(*state, &job, &options, &error), RELMR_USAGE, "options.text.types");
}

int main(void) {
    const struct CMUnitTest tests[] = {CHECK(every_arrow_time_goes_in_and_out), CHECK(a_time_with_no_equal_is_refused),
                                       CHECK(arrays_of_times_and_times_as_stored),
                                       CHECK(a_job_gets_the_unit_that_it_asks_for)};
    return run_checks(tests, COUNT(tests));
}
