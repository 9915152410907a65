// Stores under a budget, and the limits that its default comes from.
#include "exec/cgroup.h"
#include "unit.h"

#include "base/budget.h"
#include "data/store/store.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { BUCKETS = 7 };

typedef struct {
    Context ctx;
    char folder[32];
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = *state = malloc(sizeof *fixture);
    if (!fixture)
        return -1;
    *fixture = (Fixture){.folder = "test-spill-XXXXXX"};
    context_init(&fixture->ctx);
    fixture->ctx.budget = SMALLEST_BUDGET;
    fixture->ctx.scratch = mkdtemp(fixture->folder);
    return fixture->ctx.scratch ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    const int outcome = nftw(fixture->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    context_free(&fixture->ctx);
    free(fixture);
    return outcome;
}

// Deals the numbers below `count` to the buckets in turn.
static bool fill(Store *store, uint64_t count) {
    for (uint64_t number = 0; number < count; number++)
        if (!store_append(store, (uint32_t)(number % BUCKETS), &number, sizeof number))
            return false;
    return true;
}

static void check(Store *store, uint64_t count, ReadMode mode) {
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
        BucketReader reader = bucket_reader(store, bucket, mode);
        uint64_t next = bucket;
        uint64_t wrong = 0;
        while (bucket_next(&reader)) {
            assert_true(store->ctx->pages.bytes_in_use <= budget_page_bytes(store->ctx));
            for (size_t span = 0; span < reader.span_count; span++)
                for (size_t i = 0; i < reader.spans[span].size / sizeof next; i++, next += BUCKETS)
                    wrong += ((const uint64_t *)reader.spans[span].data)[i] != next;
        }
        assert_true(bucket_close(&reader));
        assert_int_equal(wrong, 0);
        assert_in_range(next, count, count + BUCKETS - 1);
    }
}

static void nothing_spills_while_it_fits(void **state) {
    Context *ctx = *state;
    const uint64_t count = budget_page_bytes(ctx) * 9 / 10 / sizeof count;
    Store *store = store_create(ctx, BUCKETS);
    assert_true(fill(store, count));
    check(store, count, READ_CONSUME);
    assert_int_equal(ctx->spilled_bytes, 0);
    store_free(store);
}

static void stores_share_the_budget_and_can_be_read_twice(void **state) {
    Context *ctx = *state;
    const uint64_t count = 2 * ctx->budget / sizeof count;
    Store *stores[] = {store_create(ctx, BUCKETS), store_create(ctx, BUCKETS)};
    assert_true(fill(stores[0], count) && fill(stores[1], count));
    assert_true(ctx->spilled_bytes >= 3 * ctx->budget);
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        check(stores[i], count, READ_KEEP);
        check(stores[i], count, READ_CONSUME);
        assert_int_equal(store_bytes(stores[i]), 0);
        store_free(stores[i]);
    }
    assert_int_equal(ctx->pages.bytes_in_use, 0);
    assert_null(ctx->spill_file);
}

static size_t item_size(size_t item) {
    return PAGE_BYTES + 1 + item % 4 * MIB;
}

static void items_larger_than_a_page_come_back_whole(void **state) {
    enum { ITEMS = 24 };
    Context *ctx = *state;
    Store *store = store_create(ctx, 1);
    for (size_t item = 0; item < ITEMS; item++) {
        char *room = store_extend(store, 0, item_size(item));
        assert_non_null(room);
        if (room)
            memset(room, (int)item, item_size(item));
    }
    assert_true(ctx->spilled_bytes > 0);
    BucketReader reader = bucket_reader(store, 0, READ_CONSUME);
    size_t item = 0;
    while (bucket_next(&reader))
        for (size_t i = 0; i < reader.span_count; i++, item++) {
            const Bytes span = reader.spans[i];
            assert_int_equal(span.size, item_size(item));
            assert_int_equal(span.data[0], item);
            assert_int_equal(memcmp(span.data, span.data + 1, span.size - 1), 0);
        }
    assert_true(bucket_close(&reader));
    assert_int_equal(item, ITEMS);
    store_free(store);
}

static void a_missing_scratch_folder_is_named(void **state) {
    Context *ctx = *state;
    ctx->scratch = "no-such-folder";
    Store *store = store_create(ctx, BUCKETS);
    assert_false(fill(store, ctx->budget / sizeof(uint64_t)));
    assert_non_null(strstr(ctx->message, "no-such-folder"));
    store_free(store);
    assert_int_equal(ctx->pages.bytes_in_use, 0);
}

static void write_file(const Fixture *fixture, const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", fixture->folder, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0);
    assert_true(file && fclose(file) == 0);
}

static uint64_t limit_for(const Fixture *fixture, const char *membership) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cgroup", fixture->folder);
    if (membership)
        write_file(fixture, "cgroup", membership);
    return cgroup_memory_bytes(path, fixture->folder);
}

static void the_tightest_cgroup_on_the_path_counts(void **state) {
    const Fixture *fixture = *state;
    assert_int_equal(limit_for(fixture, NULL), UINT64_MAX);
    write_file(fixture, "job/step/memory.max", "max\n");
    assert_int_equal(limit_for(fixture, "0::/job/step\n"), UINT64_MAX);
    write_file(fixture, "job/memory.max", "5000\n");
    write_file(fixture, "job/step/task/memory.max", "7000\n");
    assert_int_equal(limit_for(fixture, "0::/job/step/task\n"), 5000);
    // In a container, the limit is at the root.
    write_file(fixture, "memory.max", "9000\n");
    assert_int_equal(limit_for(fixture, "0::/\n"), 9000);
    write_file(fixture, "memory/job/memory.limit_in_bytes", "3000\n");
    write_file(fixture, "memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(limit_for(fixture, "5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n"), 3000);
}

static void the_tightest_quota_gives_whole_cores(void **state) {
    const Fixture *fixture = *state;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cgroup", fixture->folder);
    write_file(fixture, "cgroup", "6:cpuset:/other\n5:cpuacct,cpu:/old\n0::/job/step\n");
    write_file(fixture, "job/step/cpu.max", "max 100000\n");
    write_file(fixture, "cpu/other/cpu.cfs_quota_us", "100\n");
    write_file(fixture, "cpu/other/cpu.cfs_period_us", "100\n");
    write_file(fixture, "cpu/old/cpu.cfs_quota_us", "-1\n");
    write_file(fixture, "cpu/old/cpu.cfs_period_us", "50000\n");
    assert_int_equal(cgroup_cores(path, fixture->folder), UINT64_MAX);
    write_file(fixture, "job/cpu.max", "650000 100000\n");
    assert_int_equal(cgroup_cores(path, fixture->folder), 6);
    write_file(fixture, "cpu/old/cpu.cfs_quota_us", "150000\n");
    assert_int_equal(cgroup_cores(path, fixture->folder), 3);
    write_file(fixture, "job/step/cpu.max", "20000 100000\n");
    assert_int_equal(cgroup_cores(path, fixture->folder), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(nothing_spills_while_it_fits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(stores_share_the_budget_and_can_be_read_twice, set_up, tear_down),
        cmocka_unit_test_setup_teardown(items_larger_than_a_page_come_back_whole, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_missing_scratch_folder_is_named, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_tightest_cgroup_on_the_path_counts, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_tightest_quota_gives_whole_cores, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
