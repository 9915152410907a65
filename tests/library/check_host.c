// The library as a guest: it shares nothing between contexts, and leaves the program as it was.
#include "check.h"

#include <dirent.h>
#include <hdf5.h>
#include <malloc.h>
#include <pthread.h>

static void contexts_work_at_once_on_split_communicators(void **state) {
    MPI_Comm half;
    relmr_context *context = NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    succeeds(relmr_create(half, &context, &error));
    MPI_Comm_free(&half);
    // A message of the program's own stays in flight throughout.
    int sent = rank;
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    succeeds(keep(*state, "t", "SELECT i FROM range(7)"));
    succeeds(keep(context, "t", rank % 2 ? "SELECT i FROM range(300000)" : "SELECT i FROM range(200000)"));
    if (rank % 2)
        assert_int_equal(keep(context, "u", "SELECT * FROM 'absent.h5'"), RELMR_FAILED);
    assert_int_equal(count_rows(context, "SELECT * FROM t a JOIN t b USING (i)"), rank % 2 ? 300000 : 200000);
    assert_int_equal(count_rows(*state, "SELECT * FROM t"), 7);
    MPI_Send(&sent, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_int_equal(received, (rank + ranks - 1) % ranks);
    relmr_destroy(context);
    assert_int_equal(relmr_create(MPI_COMM_NULL, &context, &error), RELMR_USAGE);
    assert_null(context);
}

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    return ++*(int *)count;
}

static void hdf5_errors_go_to_the_program_only_for_its_own_calls(void **state) {
    static int count;
    FILE *damaged = rank == 0 ? fopen("damaged.h5", "w") : NULL;
    assert_true(rank != 0 || (damaged && fclose(damaged) == 0));
    assert_true(H5Eset_auto2(H5E_DEFAULT, count_error, &count) >= 0);
    fails(keep(*state, "t", "SELECT * FROM 'damaged.h5'"), RELMR_FAILED, "damaged.h5");
    assert_int_equal(count, 0);
    assert_true(H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert_int_equal(count, 1);
}

static void *join_the_most_tables(void *context) {
    enum { TABLES = 128 };
    char query[TABLES * 48] = "SELECT * FROM range(50) t0";
    for (int i = 1; i < TABLES; i++)
        (void)snprintf(query + strlen(query), sizeof query - strlen(query), " LEFT JOIN range(3) t%d USING (i)", i);
    assert_int_equal(count_rows(context, query), 50);
    return NULL;
}

static void a_thread_with_a_small_stack_will_do(void **state) {
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 1 << 20), 0);
    assert_int_equal(pthread_create(&thread, &attributes, join_the_most_tables, *state), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(pthread_attr_destroy(&attributes), 0);
}

static size_t entries_in(const char *path) {
    DIR *folder = opendir(path);
    size_t count = 0;
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

// Exact only under GLIBC_TUNABLES=glibc.malloc.tcache_count=0, since blocks in that cache count as in use.
static size_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static size_t mapped_pages(void) {
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoull(text, NULL, 10);
}

static bool emit_key(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    (void)values;
    return relmr_emit(out, key);
}

static void query_in_turn(relmr_context *context, int turn) {
    static const int64_t numbers[] = {1, 2, 3};
    const relmr_column column = {.field = {.name = "i", .type = RELMR_INT64}, .values = numbers};
    const relmr_schema schema = {&column.field, 1};
    const relmr_input input = {.table = "mine", .columns = schema, .combine = emit_key};
    succeeds(relmr_register(context, "mine", &column, 1, COUNT(numbers), &error));
    switch (turn % 5) {
    case 0:
        succeeds(relmr_sql(context,
                           &(relmr_job){.text = turn % 2 ? "COPY (SELECT * FROM mine) TO 'turn.csv'"
                                                         : "COPY (SELECT * FROM mine) TO 'turn.h5'"},
                           &(relmr_options){.overwrite = true}, &error));
        break;
    case 1:
        assert_int_equal(
            count_rows(context, "SELECT i, count(*) FROM mine JOIN 'turn.h5' USING (i) GROUP BY i ORDER BY i"), 3);
        break;
    case 2:
        succeeds(relmr_mapreduce(
            context,
            &(relmr_mapreduce_job){
                .inputs = &input, .input_count = 1, .key = schema, .result = schema, .reduce = emit_key},
            &(relmr_options){.into = "keys"}, &error));
        break;
    case 3:
        assert_int_equal(count_rows(context, turn > 5 ? "SELECT * FROM keys INTERSECT SELECT * FROM 'turn.csv'"
                                                      : "SELECT * FROM keys"),
                         3);
        break;
    default:
        assert_int_equal(keep(context, "never", "SELECT i * 9223372036854775807 FROM mine JOIN keys USING (i)"),
                         RELMR_FAILED);
    }
}

// A leak grows the heap in every lap. MPI's free lists grow too, but in rare steps: when more messages than ever
// before arrive early, which depends on timing and needs several ranks.
static void a_thousand_queries_leak_nothing_and_do_not_grow(void **state) {
    enum { LAPS = 10, LAP_QUERIES = 100, LAP_NOISE = 256, TOTAL_NOISE = 2 << 10, MPI_LISTS = 1 << 20 };
    int turn = 0;
    while (turn < LAP_QUERIES)
        query_in_turn(*state, turn++);
    const size_t heap = heap_bytes();
    const size_t pages = mapped_pages();
    const size_t descriptors = entries_in("/proc/self/fd");
    int growing_laps = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        const size_t before = heap_bytes();
        for (int query = 0; query < LAP_QUERIES; query++)
            query_in_turn(*state, turn++);
        growing_laps += heap_bytes() > before + LAP_NOISE;
    }
    assert_int_equal(entries_in("/proc/self/fd"), descriptors);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    print_message("heap %zu to %zu bytes, growing in %d laps; %zu to %zu pages\n", heap, heap_bytes(), growing_laps,
                  pages, mapped_pages());
    // The sanitizer holds freed memory back, and looks for leaks itself.
#ifndef __SANITIZE_ADDRESS__
    assert_in_range(growing_laps, 0, LAPS / 2);
    assert_in_range(heap_bytes(), 0, heap + (ranks == 1 ? TOTAL_NOISE : MPI_LISTS));
    assert_in_range(mapped_pages(), 0, pages + 1024);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHECK(contexts_work_at_once_on_split_communicators),
        CHECK(hdf5_errors_go_to_the_program_only_for_its_own_calls),
        CHECK(a_thread_with_a_small_stack_will_do),
        CHECK(a_thousand_queries_leak_nothing_and_do_not_grow),
    };
    return run_checks(tests, COUNT(tests));
}
