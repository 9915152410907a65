// A program's own jobs, against the same in SQL.
#include "check.h"

#include <sys/resource.h>

static const relmr_field KEY[] = {{"k", RELMR_INT64, 0, true}, {"word", RELMR_STRING, 0, false}};
static const relmr_field PAIR[] = {
    {"k", RELMR_INT64, 0, true}, {"word", RELMR_STRING, 0, false}, {"v", RELMR_INT64, 0, false}};
static const relmr_field SUMS[] = {{"k", RELMR_INT64, 0, true},
                                   {"word", RELMR_STRING, 0, false},
                                   {"first", RELMR_INT64, 0, false},
                                   {"second", RELMR_INT64, 0, false}};

typedef struct {
    bool checks_order;
    bool has_last;
    int64_t last_key; // INT64_MAX for NULL
    char last_word;
} Order;

static const void *number_or_null(const relmr_batch *key) {
    return key->columns[0].nulls && key->columns[0].nulls[0] ? NULL : key->columns[0].values;
}

static void sum_by_input(relmr_values *values, int64_t *sums) {
    size_t input = 0;
    for (relmr_batch batch; relmr_next_values(values, &input, &batch);)
        for (size_t i = 0; i < batch.rows; i++)
            sums[input] += ((const int64_t *)batch.columns[0].values)[i];
}

static bool emit_in_pieces(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    for (size_t first = 0, size = 1; first < rows->rows; first += size, size *= 3) {
        const relmr_vector *all = rows->columns;
        const relmr_vector piece[] = {
            {(const int64_t *)all[0].values + first, all[0].nulls ? all[0].nulls + first : NULL},
            {(const relmr_string *)all[1].values + first, NULL},
            {(const int64_t *)all[2].values + first, NULL}};
        if (!relmr_emit(out, &(relmr_batch){piece, size < rows->rows - first ? size : rows->rows - first}))
            return false;
    }
    return true;
}

static bool combine(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    int64_t sums[2] = {0};
    sum_by_input(values, sums);
    assert_int_equal(sums[0], 0);
    return relmr_emit_row(out, (const void *[]){number_or_null(key), key->columns[1].values, &sums[1]});
}

static bool reduce(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    Order *order = state;
    const int64_t number = number_or_null(key) ? *(const int64_t *)key->columns[0].values : INT64_MAX;
    const char word = ((const relmr_string *)key->columns[1].values)->data[0];
    assert_true(!order->checks_order || !order->has_last || number > order->last_key ||
                (number == order->last_key && word > order->last_word));
    *order = (Order){order->checks_order, true, number, word};
    int64_t sums[2] = {0};
    int64_t again[2] = {0};
    sum_by_input(values, sums);
    relmr_rewind(values, 1);
    sum_by_input(values, again);
    assert_true(again[0] == 0 && again[1] == sums[1]);
    return relmr_emit_row(out, (const void *[]){number_or_null(key), key->columns[1].values, &sums[0], &sums[1]});
}

static relmr_status run_sums(relmr_context *context, bool sorted, const relmr_options *options) {
    Order order = {.checks_order = sorted};
    const relmr_input inputs[] = {
        {.table = "a", .columns = {PAIR, 3}, .value = {&PAIR[2], 1}},
        {.table = "b", .columns = {PAIR, 3}, .value = {&PAIR[2], 1}, .map = emit_in_pieces, .combine = combine}};
    return relmr_mapreduce(context,
                           &(relmr_mapreduce_job){.inputs = inputs,
                                                  .input_count = 2,
                                                  .key = {KEY, 2},
                                                  .result = {SUMS, 4},
                                                  .reduce = reduce,
                                                  .state = &order,
                                                  .sorted = sorted},
                           options, &error);
}

static void each_key_comes_once_with_its_tagged_values_under_any_setting(void **state) {
    static const char *const settings[] = {"join=auto",   "bucket_bytes=256", "hash=constant", "spill=always",
                                           "combine=off", "round_bytes=64",   "work_bytes=1K"};
    for (size_t i = 0; i < 2 * COUNT(settings); i++) {
        relmr_destroy(*state);
        assert_int_equal(create_context(state), 0);
        succeeds(keep(*state, "a",
                      "SELECT CAST(nullif(hash(i) % 300, 7) AS SMALLINT) - 100 AS k, CAST(i % 3 AS VARCHAR) AS word, i "
                      "AS v FROM range(1500)"));
        succeeds(keep(*state, "b",
                      "SELECT CASE WHEN i % 2 = 0 THEN 5 ELSE nullif(i % 401, 0) END AS k, CAST(i % 4 AS VARCHAR) AS "
                      "word, i AS v FROM range(9000)"));
        succeeds(relmr_set(*state, settings[i / 2], &error));
        succeeds(run_sums(*state, i % 2, &(relmr_options){.into = "sums"}));
        succeeds(relmr_set(*state, "round_bytes=1M", &error));
        assert_holds(*state, "sums",
                     "SELECT k, word, sum(x), sum(y) FROM (SELECT k, word, v AS x, 0 AS y FROM a UNION ALL SELECT k, "
                     "word, 0, v FROM b) GROUP BY k, word");
    }
}

// Each row gives a million values of one key.
static bool flood(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    const relmr_string word = {"w", 1};
    for (int64_t i = 0; i < (int64_t)rows->rows * 1000000; i++)
        if (!relmr_emit_row(out, (const void *[]){NULL, &word, &(int64_t){1}}))
            return false;
    return true;
}

static void one_key_may_exceed_memory(void **state) {
    struct rusage before;
    struct rusage after;
    succeeds(keep(*state, "seeds", "SELECT i FROM range(6)"));
    const relmr_input input = {.table = "seeds", .value = {&PAIR[2], 1}, .map = flood};
    const relmr_mapreduce_job job = {.inputs = &input,
                                     .input_count = 1,
                                     .key = {KEY, 2},
                                     .result = {SUMS, 4},
                                     .reduce = reduce,
                                     .state = &(Order){0}};
    (void)getrusage(RUSAGE_SELF, &before);
    succeeds(relmr_mapreduce(*state, &job, &(relmr_options){.into = "sums", .memory = "16M"}, &error));
    (void)getrusage(RUSAGE_SELF, &after);
    assert_holds(*state, "sums", "SELECT NULL, 'w', 6000000, 0");
#ifndef __SANITIZE_ADDRESS__
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 48 << 10); // KiB, of 240 MB of pairs
#endif
}

typedef enum { SAYS_WHY, SAYS_NOTHING, EMITS_NULL, IGNORES_FAILURE, CALLS_BACK } Fault;

typedef struct {
    Fault fault;
    relmr_context *context;
} Saboteur;

static bool sabotage(const Saboteur *saboteur, relmr_emitter *out) {
    relmr_error inner;
    if (rank != ranks - 1)
        return true;
    switch (saboteur->fault) {
    case SAYS_WHY: return relmr_fail(out, "100% wrong");
    case SAYS_NOTHING: return false;
    case EMITS_NULL: return relmr_emit_row(out, (const void *[]){NULL});
    case IGNORES_FAILURE: return !relmr_fail(out, "ignored");
    default: return relmr_drop(saboteur->context, "t", &inner) == RELMR_OK || relmr_fail(out, inner.message);
    }
}

static bool bad_map(void *state, const relmr_batch *rows, relmr_emitter *out) {
    return relmr_emit(out, rows) && sabotage(state, out);
}

static bool bad_reduce(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)values;
    return relmr_emit(out, key) && (!state || sabotage(state, out));
}

static void a_failure_in_one_callback_fails_the_job_everywhere(void **state) {
    static const char *const messages[] = {"100% wrong", "returned false", "not nullable", "ignored", "may not call"};
    static const char *const owners[] = {"the map of input 0", "the combiner of input 0", "the reducer"};
    const relmr_schema number = {&(relmr_field){.name = "i", .type = RELMR_INT64}, 1};
    succeeds(keep(*state, "t", "SELECT i FROM range(100000)"));
    for (size_t i = 0; i < COUNT(messages) * COUNT(owners); i++) {
        const size_t place = i % COUNT(owners);
        Saboteur saboteur = {(Fault)(i / COUNT(owners)), *state};
        const relmr_input input = {.table = "t",
                                   .columns = number,
                                   .map = place == 0 ? bad_map : NULL,
                                   .combine = place == 1 ? bad_reduce : NULL,
                                   .state = &saboteur};
        const relmr_mapreduce_job job = {.inputs = &input,
                                         .input_count = 1,
                                         .key = number,
                                         .result = number,
                                         .reduce = bad_reduce,
                                         .state = place == 2 ? &saboteur : NULL};
        fails(relmr_mapreduce(*state, &job, &(relmr_options){.output = "never.h5"}, &error), RELMR_FAILED,
              messages[saboteur.fault]);
        assert_non_null(strstr(error.message, owners[place]));
    }
    assert_int_equal(count_rows(*state, "SELECT * FROM t"), 100000);
}

static void inputs_that_do_not_fit_the_job_are_refused(void **state) {
    static const char *const tables[][2] = {
        {"SELECT 1 AS k, 'w' AS word", "no one column is named 'v'"},
        {"SELECT 1 AS k, 2 AS word, 3 AS v", "but the job asks for string"},
        {"SELECT 1 AS k, 'w' AS word, 0.5 AS v", "0.5"},
        {"SELECT 1 AS k, 'w' AS word, NULL AS v", "input 0 has a NULL in the field 'v'"}};
    succeeds(keep(*state, "b", "SELECT 1 AS k, 'w' AS word, 1 AS v"));
    for (size_t i = 0; i < COUNT(tables); i++) {
        succeeds(keep(*state, "a", tables[i][0]));
        fails(run_sums(*state, false, &(relmr_options){.into = "sums"}), i < 2 ? RELMR_USAGE : RELMR_FAILED,
              tables[i][1]);
    }
    char plan[1024] = "";
    FILE *stream = fmemopen(plan, sizeof plan - 1, "w");
    succeeds(run_sums(*state, true, &(relmr_options){.explain = true, .stream = stream}));
    assert_int_equal(fclose(stream), 0);
    assert_int_equal(strstr(plan, "user's map; emit key (k, word)") != NULL, rank == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHECK(one_key_may_exceed_memory),
        CHECK(each_key_comes_once_with_its_tagged_values_under_any_setting),
        CHECK(a_failure_in_one_callback_fails_the_job_everywhere),
        CHECK(inputs_that_do_not_fit_the_job_are_refused),
    };
    return run_checks(tests, COUNT(tests));
}
