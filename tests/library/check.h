// cmocka on every rank, with a context for each test. A failed assertion aborts, so that no rank waits for ever.
#pragma once

#include "../unit/unit.h"
#include "relmr/mapreduce.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(name) cmocka_unit_test_setup_teardown(name, create_context, destroy_context)

static int rank;
static int ranks;
static relmr_error error;

static inline void succeeds(relmr_status status) {
    assert_string_equal(error.message, "");
    assert_int_equal(status, RELMR_OK);
}

// The same status and message on every rank.
static inline void fails(relmr_status status, relmr_status expected, const char *mention) {
    relmr_error first = error;
    MPI_Bcast(first.message, sizeof first.message, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_string_equal(error.message, first.message);
    assert_string_equal(strstr(error.message, mention) ? mention : error.message, mention);
    assert_int_equal(status, expected);
}

static inline relmr_status keep(relmr_context *context, const char *name, const char *query) {
    return relmr_sql(context, &(relmr_job){.text = query}, &(relmr_options){.into = name}, &error);
}

static inline uint64_t count_rows(relmr_context *context, const char *query) {
    relmr_cursor *cursor = NULL;
    succeeds(keep(context, "counted", query));
    succeeds(relmr_open(context, "counted", &cursor, &error));
    const uint64_t rows = relmr_cursor_total_rows(cursor);
    relmr_close(cursor);
    return rows;
}

// That a table, which has rows, holds those of a query.
static inline void assert_holds(relmr_context *context, const char *table, const char *expected) {
    char query[2048];
    succeeds(keep(context, "expected", expected));
    assert_true(count_rows(context, "SELECT * FROM expected") > 0);
    (void)snprintf(query, sizeof query,
                   "(SELECT * FROM %s EXCEPT ALL SELECT * FROM expected) UNION ALL (SELECT * FROM expected EXCEPT ALL "
                   "SELECT * FROM %s)",
                   table, table);
    assert_int_equal(count_rows(context, query), 0);
}

static inline int create_context(void **state) {
    return (int)relmr_create(MPI_COMM_WORLD, (relmr_context **)state, &error);
}

static inline int destroy_context(void **state) {
    relmr_destroy(*state);
    return 0;
}

static inline int run_checks(const struct CMUnitTest *tests, size_t count) {
    (void)setenv("CMOCKA_TEST_ABORT", "1", 1);
    int threading = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int failures = _cmocka_run_group_tests("library", tests, count, NULL, NULL);
    MPI_Finalize();
    return failures;
}
