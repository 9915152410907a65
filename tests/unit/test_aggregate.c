#include "unit.h"

#include "reduce/group/aggregate.h"
#include "reduce/group/aggregate_function.h"
#include "reduce/group/group_combiner.h"

#include <math.h>

// The ways by which rows reach a reducer. Each case must give the same answer by all.
typedef enum { WITHOUT_KEYS, FOLDED, RAW, MIXED, WAY_COUNT } Way;

typedef struct {
    Context ctx;
    Arena arena;
    Aggregation aggregation;
    Partition raw;
    Partition partial;
} Job;

static void job_start(Job *job, const Schema *input, uint32_t keys, const Aggregate *aggregates, uint32_t count) {
    context_init(&job->ctx);
    job->arena = (Arena){.ctx = &job->ctx};
    assert_true(aggregation_init(&job->arena, &job->aggregation, input, keys, aggregates, count));
    assert_true(partition_init(&job->ctx, &job->raw, job->aggregation.raw, keys ? 3 : 1, 0));
    assert_true(partition_init(&job->ctx, &job->partial, job->aggregation.partial, keys ? 3 : 1, 0));
}

// Maps batches as one rank would.
static bool job_map(Job *job, const Batch *batches, size_t count) {
    GroupCombiner folder;
    bool going = group_combiner_init(&job->ctx, &folder, &job->aggregation, KEYS_IN_ANY_ORDER, &job->raw.sink,
                                     &job->partial.sink);
    for (size_t i = 0; going && i < count; i++)
        going = folder.sink.push(&folder.sink, &batches[i]);
    going = going && group_combiner_finish(&folder);
    group_combiner_free(&folder);
    return going;
}

static void job_end(Job *job) {
    partition_free(&job->raw);
    partition_free(&job->partial);
    arena_free(&job->arena);
    context_free(&job->ctx);
}

typedef struct {
    AggregateFunction function;
    Type type;
    const void *values;
    const uint8_t *nulls;
    uint32_t rows;
    const void *expected; // NULL for a NULL
    const char *error;
} Case;

typedef struct {
    Sink sink;
    const Case *test;
    uint32_t column;
    uint32_t rows;
} Checker;

static bool check_result(Sink *sink, const Batch *batch) {
    Checker *checker = (Checker *)sink;
    const Case *test = checker->test;
    const Vector result = batch->columns[checker->column];
    Type type;
    assert_true(aggregate_result_type(test->function, &test->type, &type));
    checker->rows += batch->rows;
    assert_int_equal(result.nulls && result.nulls[0], !test->expected);
    if (!test->expected)
        return true;
    if (type.kind == TYPE_STRING)
        assert_int_equal(bytes_compare(*(const Bytes *)result.values, bytes_of(test->expected)), 0);
    else if (type.kind == TYPE_FLOAT64 && isnan(*(const double *)test->expected))
        assert_true(isnan(*(const double *)result.values));
    else
        assert_memory_equal(result.values, test->expected, type_size(type));
    return true;
}

static void check_way(const Case *test, Way way, uint32_t rows_per_rank) {
    static const int8_t zeros[BATCH_ROWS];
    const uint32_t keys = way != WITHOUT_KEYS;
    const Field fields[] = {{7, "k", {.kind = TYPE_INT8}, false, NULL},
                            {8, "v", test->type, test->nulls != NULL, NULL}};
    const Aggregate aggregate = {test->function, 1, &keys, NULL};
    Job job;
    job_start(&job, &(Schema){fields + 1 - keys, 1 + keys}, keys, &aggregate, 1);
    job.ctx.settings.always_spill = rows_per_rank == 1;
    bool going = true;
    for (uint32_t first = 0; going && first < test->rows; first += rows_per_rank) {
        const Vector columns[] = {{zeros, NULL}, vector_slice((Vector){test->values, test->nulls}, test->type, first)};
        job.ctx.settings.combine = way == FOLDED || (way == MIXED && first % 2);
        going = job_map(&job, &(Batch){columns + 1 - keys, (uint32_t)min_u64(rows_per_rank, test->rows - first)}, 1);
    }
    Checker checker = {{check_result}, test, keys, 0};
    going = going && reduce_groups(&job.aggregation, &job.raw, &job.partial, &checker.sink);
    assert_int_equal(going, !test->error);
    if (test->error)
        assert_non_null(strstr(job.ctx.message, test->error));
    else
        assert_int_equal(checker.rows, !keys || test->rows);
    job_end(&job);
}

static void check(Case test) {
    static const uint32_t rows_per_rank[] = {1, 3, BATCH_ROWS};
    for (Way way = 0; way < WAY_COUNT; way++)
        for (size_t i = 0; i < COUNT_OF(rows_per_rank); i++)
            check_way(&test, way, rows_per_rank[i]);
}

#define CHECK(function, kind, values, nulls, expected)                                                                 \
    check((Case){AGGREGATE_##function, scalar_type(TYPE_##kind), values, nulls, COUNT_OF(values), expected, NULL})

static const uint8_t ALL_NULL[] = {1, 1, 1, 1};
static const uint8_t FIRST_NULL[] = {1, 0, 0, 0};

static void integer_sums_are_exact(void **state) {
    (void)state;
    const int64_t large[] = {INT64_MAX, 14, INT64_MIN, INT64_MAX};
    const uint64_t unsigned_large[] = {UINT64_MAX, UINT64_MAX, 2};
    const int8_t small[] = {-128, -128, 5};
    const bool flags[] = {true, false, true};
    CHECK(SUM, INT64, large, NULL, &(int128){(int128)INT64_MAX + 13});
    CHECK(SUM, INT64, large, FIRST_NULL, &(int128){13});
    CHECK(SUM, INT64, large, ALL_NULL, NULL);
    CHECK(SUM, UINT64, unsigned_large, NULL, &(int128){(int128)1 << 65});
    CHECK(SUM, INT8, small, NULL, &(int128){-251});
    CHECK(SUM, BOOL, flags, NULL, &(int128){2});
    CHECK(AVG, INT64, large, FIRST_NULL, &(double){13.0 / 3});
    CHECK(AVG, INT64, large, ALL_NULL, NULL);
}

static void only_a_final_sum_overflows(void **state) {
    (void)state;
    const int128 half = (int128)1 << 126;
    const int128 values[] = {half, half, half, -half, -half};
    CHECK(SUM, INT128, values, NULL, &half);
    check((Case){AGGREGATE_SUM, {.kind = TYPE_INT128}, values, NULL, 3, NULL, "overflows"});
    check((Case){AGGREGATE_AVG, {.kind = TYPE_INT128}, values, NULL, 3, &(double){0x1p126}, NULL});
}

static void float_sums_are_exact(void **state) {
    (void)state;
    double cancelling[99];
    for (size_t i = 0; i < COUNT_OF(cancelling); i++)
        cancelling[i] = i == 3 ? 1e100 : i == 70 ? -1e100 : 1;
    const double infinite[] = {-INFINITY, 1, INFINITY, 2};
    const float narrow[] = {16777216, 1, 1, 2};
    CHECK(SUM, FLOAT64, cancelling, NULL, &(double){97});
    CHECK(SUM, FLOAT64, infinite, NULL, &(double){NAN});
    CHECK(SUM, FLOAT64, infinite, FIRST_NULL, &(double){INFINITY});
    CHECK(SUM, FLOAT64, infinite, ALL_NULL, NULL);
    CHECK(AVG, FLOAT32, narrow, NULL, &(double){4194305});
}

static void variances_keep_their_digits(void **state) {
    (void)state;
    int64_t large[41];
    double floats[COUNT_OF(large)];
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        large[i] = INT64_MAX - (int64_t)i;
        floats[i] = 1e15 + (double)i;
    }
    const uint8_t one[] = {200};
    const double infinite[] = {INFINITY, 1, 2, 3};
    CHECK(VAR_POP, INT64, large, NULL, &(double){140});
    CHECK(VAR_SAMP, FLOAT64, floats, NULL, &(double){143.5});
    CHECK(STDDEV_POP, FLOAT64, floats, NULL, &(double){sqrt(140)});
    CHECK(VAR_POP, UINT8, one, NULL, &(double){0});
    CHECK(VAR_SAMP, UINT8, one, NULL, NULL);
    CHECK(VAR_POP, FLOAT64, infinite, NULL, &(double){NAN});
    CHECK(STDDEV_SAMP, FLOAT64, infinite, FIRST_NULL, &(double){1});
    CHECK(VAR_POP, FLOAT64, infinite, ALL_NULL, NULL);
}

static void extremes_follow_a_total_order(void **state) {
    (void)state;
    const double floats[] = {-NAN, 0.0, -0.0, 0.0};
    const float narrow[] = {-INFINITY, -2.5F, -1.5F};
    const int16_t shorts[] = {INT16_MIN, 7, -3};
    const uint64_t words[] = {UINT64_MAX, 0, 5};
    const int128 wide[] = {-((int128)1 << 100), 1, (int128)1 << 90};
    const Bytes texts[] = {bytes_of(""), bytes_of("b"), bytes_of("a long one"), bytes_of("b, and longer")};
    CHECK(MAX, FLOAT64, floats, NULL, &(double){NAN});
    CHECK(MIN, FLOAT64, floats, NULL, &floats[2]);
    CHECK(MAX, FLOAT64, floats, FIRST_NULL, &floats[1]);
    CHECK(MAX, FLOAT32, narrow, NULL, &narrow[2]);
    CHECK(MIN, INT16, shorts, NULL, &shorts[0]);
    CHECK(MIN, INT16, shorts, FIRST_NULL, &shorts[2]);
    CHECK(MAX, INT16, shorts, ALL_NULL, NULL);
    CHECK(MAX, UINT64, words, NULL, &words[0]);
    CHECK(MIN, UINT64, words, NULL, &words[1]);
    CHECK(MIN, INT128, wide, NULL, &wide[0]);
    CHECK(MAX, INT128, wide, NULL, &wide[2]);
    CHECK(MIN, STRING, texts, NULL, "");
    CHECK(MIN, STRING, texts, FIRST_NULL, "a long one");
    CHECK(MAX, STRING, texts, NULL, "b, and longer");
    CHECK(MAX, STRING, texts, ALL_NULL, NULL);
}

static void counts_and_lone_values_take_any_type(void **state) {
    (void)state;
    const Type pair = plain_type(TYPE_INT32, 2);
    const int32_t items[] = {1, 2, 3, 4, 5, 6};
    const uint8_t nulls[] = {1, 1, 0, 1, 0, 0};
    check((Case){AGGREGATE_COUNT, pair, items, nulls, 3, &(int64_t){2}, NULL});
    check((Case){AGGREGATE_COUNT_ROWS, pair, items, nulls, 3, &(int64_t){3}, NULL});
    check((Case){AGGREGATE_COUNT, pair, items, NULL, 0, &(int64_t){0}, NULL});
    check((Case){AGGREGATE_SOME_ROW, pair, items, NULL, 1, items, NULL});
    check((Case){AGGREGATE_SOME_ROW, pair, items, nulls, 1, NULL, NULL});
    check((Case){AGGREGATE_SOME_ROW, pair, items, NULL, 0, NULL, NULL});
    const Bytes texts[] = {bytes_of("a text of more than sixteen bytes"), bytes_of("")};
    const Type text = scalar_type(TYPE_STRING);
    check((Case){AGGREGATE_SOME_ROW, text, texts, NULL, 1, texts[0].data, NULL});
    check((Case){AGGREGATE_SOME_ROW, text, texts + 1, NULL, 1, "", NULL});
    check((Case){AGGREGATE_SOME_ROW, text, texts, ALL_NULL, 1, NULL, NULL});
    check((Case){AGGREGATE_SOME_ROW, text, texts, ALL_NULL, 2, NULL, NULL});
}

static void the_table_agrees_with_the_accumulators_on_no_rows(void **state) {
    (void)state;
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    for (AggregateFunction function = 0; function <= AGGREGATE_SOME_ROW; function++)
        for (TypeKind kind = TYPE_BOOL; kind <= TYPE_STRING; kind++) {
            const AggregateInfo *info = aggregate_info(function);
            Type result;
            if (info->takes_pair || info->is_holistic ||
                !aggregate_result_type(function, &(Type){.kind = kind}, &result))
                continue;
            const Expr *value = aggregate_over_no_rows(&arena, function, result);
            assert_true(type_equal(value->type, result));
            const int64_t integer = value->is_null ? 0 : (int64_t)value->value.integer;
            check_way(&(Case){function, scalar_type(kind), "", NULL, 0, value->is_null ? NULL : &integer, NULL},
                      WITHOUT_KEYS, 1);
        }
    arena_free(&arena);
    context_free(&ctx);
}

enum { BATCHES = 30, MANY_ROWS = BATCHES * BATCH_ROWS };

typedef struct {
    Sink sink;
    int64_t keys;
    int64_t groups;
} GroupChecker;

// Row i has the value i and the key i % keys, with NULL for the key 0.
static bool check_groups(Sink *sink, const Batch *batch) {
    GroupChecker *checker = (GroupChecker *)sink;
    const int64_t count = MANY_ROWS / checker->keys;
    for (uint32_t i = 0; i < batch->rows; i++, checker->groups++) {
        const int64_t key = ((const int64_t *)batch->columns[0].values)[i];
        assert_int_equal(batch->columns[0].nulls && batch->columns[0].nulls[i], key == 0);
        assert_int_equal(((const int64_t *)batch->columns[1].values)[i], count);
        assert_true(((const int128 *)batch->columns[2].values)[i] ==
                    key * count + checker->keys * count * (count - 1) / 2);
    }
    return true;
}

// Returns the rows that went past the combiner.
static uint64_t group_many_rows(int64_t keys, uint64_t *partial_rows) {
    static int64_t key_values[MANY_ROWS];
    static int64_t values[MANY_ROWS];
    static uint8_t nulls[MANY_ROWS];
    for (int64_t i = 0; i < MANY_ROWS; i++) {
        values[i] = i;
        nulls[i] = i % keys == 0;
        key_values[i] = nulls[i] ? i : i % keys;
    }
    Vector columns[BATCHES][2];
    Batch batches[BATCHES];
    for (size_t i = 0; i < BATCHES; i++) {
        columns[i][0] = (Vector){key_values + i * BATCH_ROWS, nulls + i * BATCH_ROWS};
        columns[i][1] = (Vector){values + i * BATCH_ROWS, NULL};
        batches[i] = (Batch){columns[i], BATCH_ROWS};
    }
    const Field fields[] = {{0, "k", {.kind = TYPE_INT64}, true, NULL}, {1, "v", {.kind = TYPE_INT64}, false, NULL}};
    const Aggregate aggregates[] = {{.function = AGGREGATE_COUNT_ROWS}, {AGGREGATE_SUM, 1, &(uint32_t){1}, NULL}};
    Job job;
    job_start(&job, &(Schema){fields, 2}, 1, aggregates, 2);
    job.ctx.settings.bucket_bytes = 4 * KIB;
    assert_true(job_map(&job, batches, BATCHES));
    const uint64_t raw_rows = job.raw.rows;
    *partial_rows = job.partial.rows;
    GroupChecker checker = {{check_groups}, keys, 0};
    assert_true(reduce_groups(&job.aggregation, &job.raw, &job.partial, &checker.sink));
    assert_int_equal(checker.groups, keys);
    job_end(&job);
    return raw_rows;
}

static void few_keys_are_folded_and_many_travel_raw(void **state) {
    (void)state;
    uint64_t partial_rows = 0;
    assert_int_equal(group_many_rows(960, &partial_rows), 0);
    assert_int_equal(partial_rows, 960);
    assert_true(group_many_rows(MANY_ROWS / 3, &partial_rows) > MANY_ROWS / 2);
    assert_true(partial_rows > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_sums_are_exact),
        cmocka_unit_test(only_a_final_sum_overflows),
        cmocka_unit_test(float_sums_are_exact),
        cmocka_unit_test(variances_keep_their_digits),
        cmocka_unit_test(extremes_follow_a_total_order),
        cmocka_unit_test(counts_and_lone_values_take_any_type),
        cmocka_unit_test(the_table_agrees_with_the_accumulators_on_no_rows),
        cmocka_unit_test(few_keys_are_folded_and_many_travel_raw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
