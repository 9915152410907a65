// Tables in and out of memory.
#include "check.h"

enum { ROWS = 5000 };

typedef struct __attribute__((packed)) {
    uint8_t flag;
    int64_t id;
    float position[3];
    relmr_string name;
} Record;

// Rank 1 has no rows, and the others have different numbers.
static size_t rows_of(int owner) {
    return owner == 1 ? 0 : ROWS - 7 * (size_t)owner;
}

static void arrays_of_any_shape_are_read_in_place(void **state) {
    static Record records[ROWS];
    static uint8_t missing[ROWS];
    int64_t first = 0;
    int64_t total = 0;
    for (int owner = 0; owner < ranks; owner++) {
        first += owner < rank ? (int64_t)rows_of(owner) : 0;
        total += (int64_t)rows_of(owner);
    }
    for (int64_t i = 0, id = first; i < ROWS; i++, id++) {
        records[i] = (Record){(uint8_t)(id % 3 * 100), id, {0, 1, (float)id}, {id % 2 ? "odd" : NULL, id % 2 ? 3 : 0}};
        missing[i] = id % 5 ? 0 : 255;
    }
    const char *base = (const char *)records;
    const relmr_column columns[] = {
        {{"id", RELMR_INT64, 0, false}, base + offsetof(Record, id), sizeof(Record), NULL},
        {{"flag", RELMR_BOOL, 0, false}, base, sizeof(Record), NULL},
        {{"position", RELMR_FLOAT32, 3, false}, base + offsetof(Record, position), sizeof(Record), NULL},
        {{"name", RELMR_STRING, 0, false},
         base + offsetof(Record, name),
         sizeof(Record),
         rows_of(rank) ? missing : NULL},
    };
    char expected[256];
    (void)snprintf(expected, sizeof expected,
                   "SELECT i, i, i %% 3 > 0, i, CASE WHEN i %% 5 = 0 THEN NULL WHEN i %% 2 = 1 THEN 'odd' ELSE '' END "
                   "FROM range(%lld)",
                   (long long)total);
    succeeds(relmr_register(*state, "Records", columns, COUNT(columns), rows_of(rank), &error));
    succeeds(keep(*state, "read", "SELECT rowid, id, flag, position[2], name FROM records"));
    assert_holds(*state, "read", expected);
    records[0].id = rank == 0 ? -1 : records[0].id;
    assert_int_equal(count_rows(*state, "SELECT * FROM Records WHERE id < 0"), 1);
}

static void memory_and_files_meet_in_verbs_and_sql(void **state) {
    const int32_t keys[] = {2 * rank, 2 * rank + 1, -9};
    const char *const tables[] = {"mine", "squares.h5"};
    const char *const nulls[] = {"k=-9"};
    succeeds(relmr_register(
        *state, "mine", &(relmr_column){.field = {.name = "k", .type = RELMR_INT32}, .values = keys}, 1, 3, &error));
    succeeds(relmr_sql(*state, &(relmr_job){.text = "SELECT i - 9 AS k, (i - 9) * (i - 9) AS square FROM range(99)"},
                       &(relmr_options){.output = "squares.h5", .overwrite = true}, &error));
    succeeds(relmr_run(*state, &(relmr_query){.verb = RELMR_JOIN, .tables = tables, .table_count = 2},
                       &(relmr_options){.into = "joined", .nulls = nulls, .null_count = 1}, &error));
    succeeds(relmr_run(*state,
                       &(relmr_query){.verb = RELMR_COPY, .tables = (const char *[]){"joined"}, .table_count = 1},
                       &(relmr_options){.output = "joined.csv", .overwrite = true}, &error));
    assert_holds(*state, "'joined.csv'", "SELECT k, k * k FROM mine WHERE k >= 0");
    assert_int_equal(count_rows(*state, "SELECT 1 FROM mine a JOIN joined b USING (k) JOIN 'squares.h5' c USING (k)"),
                     2 * ranks);
}

static void a_match_takes_its_options_as_text(void **state) {
    const double places[] = {10.0 * rank, 10.0 * rank + 2};
    relmr_query query = {.verb = RELMR_MATCH, .tables = (const char *[]){"places", "places"}, .table_count = 2};
    succeeds(relmr_register(*state, "places",
                            &(relmr_column){.field = {.name = "x", .type = RELMR_FLOAT64}, .values = places}, 1, 2,
                            &error));
    assert_int_equal(relmr_run(*state, &query, &(relmr_options){.into = "near"}, &error), RELMR_USAGE);
    query.match = &(relmr_match){.position = "x", .within = "2.5"};
    succeeds(relmr_run(*state, &query, &(relmr_options){.into = "near"}, &error));
    assert_int_equal(count_rows(*state, "SELECT 1 FROM near WHERE distance = 2"), 2 * ranks);
}

static void a_cursor_gives_its_slice_in_order_while_queries_spill_and_replace_it(void **state) {
    enum { MANY = 1500000 };
    const relmr_options small = {.into = "t", .memory = "16M"};
    succeeds(relmr_sql(
        *state,
        &(relmr_job){.text =
                         "SELECT i, sum(i) AS wide, CAST(i AS VARCHAR) AS s FROM range(1500000) GROUP BY i ORDER BY i"},
        &small, &error));
    relmr_cursor *cursor = NULL;
    succeeds(relmr_open(*state, "t", &cursor, &error));
    assert_int_equal(relmr_cursor_schema(cursor).fields[1].type, RELMR_INT64);
    assert_int_equal(relmr_cursor_total_rows(cursor), MANY);
    uint64_t rows = relmr_cursor_rows(cursor);
    uint64_t next = 0;
    MPI_Exscan(&rows, &next, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    next = rank == 0 ? 0 : next;
    const uint64_t end = next + rows;
    relmr_batch batch;
    succeeds(relmr_next(cursor, &batch, &error));
    succeeds(relmr_sql(*state, &(relmr_job){.text = "SELECT a.s FROM t a JOIN t b USING (s) WHERE a.i = b.wide"},
                       &small, &error));
    for (; batch.rows > 0; succeeds(relmr_next(cursor, &batch, &error))) {
        for (size_t i = 0; i < batch.rows; i++, next++) {
            char text[24];
            const relmr_string string = ((const relmr_string *)batch.columns[2].values)[i];
            assert_true(((const uint64_t *)batch.columns[0].values)[i] == next &&
                        ((const uint64_t *)batch.columns[1].values)[i] == next);
            assert_int_equal(string.size, snprintf(text, sizeof text, "%llu", (unsigned long long)next));
            assert_memory_equal(string.data, text, string.size);
        }
    }
    assert_int_equal(next, end);
    relmr_close(cursor);
    assert_int_equal(count_rows(*state, "SELECT 1 FROM t"), MANY);
}

static void a_table_survives_a_failed_spill_and_a_failed_replacement(void **state) {
    const char *scratch = getenv("TMPDIR");
    char *before = strdup(scratch ? scratch : "/tmp");
    succeeds(keep(*state, "t", "SELECT i FROM range(9000000)"));
    // Only the default folder goes unchecked until it is needed.
    succeeds(relmr_set(*state, "spill=always", &error));
    (void)setenv("TMPDIR", "missing", 1);
    fails(keep(*state, "t", "SELECT i FROM t"), RELMR_FAILED, "missing");
    (void)setenv("TMPDIR", before, 1);
    free(before);
    assert_int_equal(count_rows(*state, "SELECT 1 FROM t HAVING sum(i) = 40499995500000"), 1);
}

static void mistakes_are_the_same_error_on_all_ranks(void **state) {
    const int64_t one = 1;
    const relmr_string lost = {NULL, rank == ranks - 1 ? 4 : 0};
    relmr_column columns[] = {{.field = {.name = "a", .type = RELMR_INT64}, .values = rank == ranks - 1 ? NULL : &one},
                              {.field = {.name = "a", .type = RELMR_STRING}, .values = &lost}};
    fails(relmr_register(*state, "t", columns, 1, 1, &error), RELMR_USAGE, "no values");
    fails(relmr_register(*state, "t", columns, 2, 0, &error), RELMR_USAGE, "two fields named 'a'");
    fails(relmr_register(*state, NULL, columns, 1, 0, &error), RELMR_USAGE, "needs a name");
    fails(relmr_register(*state, "t", &(relmr_column){.field.name = "a"}, 1, 0, &error), RELMR_USAGE, "type");
    if (ranks > 1)
        fails(relmr_register(*state, "t", &columns[rank % 2], 1, 0, &error), RELMR_USAGE, "ranks differ");
    succeeds(relmr_register(*state, "t", &columns[1], 1, 1, &error));
    fails(keep(*state, "u", "SELECT * FROM t"), RELMR_FAILED, "no pointer");
    succeeds(relmr_drop(*state, "t", &error));
    fails(relmr_drop(*state, "t", &error), RELMR_USAGE, "no table 't'");
    fails(keep(*state, "u", "SELECT * FROM t"), RELMR_USAGE, "no table 't'");
    fails(keep(*state, "u", "SELECT 1; SELECT 2"), RELMR_USAGE, "second query");
    fails(relmr_sql(*state, &(relmr_job){.text = "SELECT 1"}, NULL, &error), RELMR_USAGE, "no output");
    fails(relmr_sql(*state, &(relmr_job){.text = "SELECT 1"}, &(relmr_options){.output = "a.h5", .into = "a"}, &error),
          RELMR_USAGE, "not both");
    fails(relmr_sql(*state, NULL, NULL, &error), RELMR_USAGE, "NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHECK(arrays_of_any_shape_are_read_in_place),
        CHECK(memory_and_files_meet_in_verbs_and_sql),
        CHECK(a_match_takes_its_options_as_text),
        CHECK(a_cursor_gives_its_slice_in_order_while_queries_spill_and_replace_it),
        CHECK(a_table_survives_a_failed_spill_and_a_failed_replacement),
        CHECK(mistakes_are_the_same_error_on_all_ranks),
    };
    return run_checks(tests, COUNT(tests));
}
