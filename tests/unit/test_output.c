#include "unit.h"

#include "base/limits.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/result/writer.h"
#include "formats/list.h"
#include "formats/text/writer.h"
#include "output/draft.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

// A lone rank in an empty folder, with a result of one column.
typedef struct {
    Context ctx;
    Arena arena;
    const char *folder;
    Field field;
    Schema schema;
    OutputOptions options;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = test_calloc(1, sizeof *fixture);
    context_init(&fixture->ctx);
    fixture->arena.ctx = &fixture->ctx;
    fixture->folder = mkdtemp(arena_printf(&fixture->arena, "%s/relmr-test-XXXXXX", P_tmpdir));
    fixture->field = (Field){.name = "v", .type = {.kind = TYPE_INT64}, .nullable = true};
    fixture->schema = (Schema){&fixture->field, 1};
    fixture->options = (OutputOptions){.formats = &OUTPUT_FORMATS, .target = "out.h5"};
    *state = fixture;
    return fixture->folder ? chdir(fixture->folder) : -1;
}

// Fails when anything but the output is left.
static int tear_down(void **state) {
    Fixture *fixture = *state;
    (void)unlink(fixture->options.target);
    const int status = rmdir(fixture->folder);
    arena_free(&fixture->arena);
    context_free(&fixture->ctx);
    test_free(fixture);
    return status;
}

static Output *open_with(Fixture *fixture, Vector vector, uint32_t rows) {
    Output *output = output_open(&fixture->ctx, &fixture->options, &fixture->schema);
    assert_non_null(output);
    (void)output_sink(output)->push(output_sink(output), &(Batch){&vector, rows});
    return output;
}

static bool finish(Output *output) {
    const bool ok = output_commit(output);
    output_close(output);
    return ok;
}

static void expect_failure(Fixture *fixture, const char *words) {
    assert_true(failed(&fixture->ctx));
    assert_non_null(strstr(fixture->ctx.message, words));
    fixture->ctx.status = STATUS_OK;
    fixture->ctx.failure_shared = false;
}

static void expect_stored(const char *dataset_path, hid_t expected_type, const void *expected, size_t size) {
    char values[64];
    const hid_t file = H5Fopen("out.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, dataset_path, H5P_DEFAULT);
    const hid_t type = H5Dget_type(dataset);
    assert_true(expected_type == H5I_INVALID_HID || H5Tequal(type, expected_type) > 0);
    assert_int_equal(H5Dget_storage_size(dataset), size);
    assert_true(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_memory_equal(values, expected, size);
    assert_true(H5Tclose(type) >= 0 && H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
}

static size_t draft_count(void) {
    glob_t found;
    const size_t count = glob(".*.relmr-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void create_file(const char *name) {
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    assert_int_equal(fclose(file), 0);
}

static bool parse(Fixture *fixture, const char *text, Target *target) {
    return target_parse(&fixture->arena, &(OutputOptions){.formats = &OUTPUT_FORMATS, .target = text}, target);
}

static void targets_are_parsed(void **state) {
    Fixture *fixture = *state;
    static const struct {
        const char *text;
        const OutputFormat *format;
        const char *file;
        const char *group;
    } cases[] = {
        {"a.h5", &hdf5_output_format, "a.h5", "/result"},
        {"a.HDF5:x//./y/", &hdf5_output_format, "a.HDF5", "/x/y"},
        {"12:30/a.h5:/", &hdf5_output_format, "12:30/a.h5", "/"},
        {"a.h5:/t.csv", &hdf5_output_format, "a.h5", "/t.csv"},
        {"a.dat:/t", &hdf5_output_format, "a.dat", "/t"},
        {"run:/a.CSV", &csv_output_format, "run:/a.CSV", "none"},
        {"a.tsv", &tsv_output_format, "a.tsv", "none"},
    };
    Target target;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse(fixture, cases[i].text, &target));
        assert_ptr_equal(target.format, cases[i].format);
        assert_string_equal(target.file, cases[i].file);
        assert_string_equal(target.group ? target.group : "none", cases[i].group);
    }
    assert_false(parse(fixture, "a.parquet", &target));
    expect_failure(fixture, ".h5, .csv");
    assert_false(parse(fixture, "a.csv:/t", &target));
    expect_failure(fixture, "no groups");
}

static void awkward_names_are_escaped(void **state) {
    Fixture *fixture = *state;
    const char *const names[] = {"x", "x.mask", "y.mask", "a/b", "a%2Fb", "5%", ".", "..", "", ".mask"};
    const char *const links[] = {"x", "x%2Emask", "y.mask", "a%2Fb", "a%252Fb", "5%", "%2E", "..", "%00", "%2Emask"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(result_link_name(&fixture->arena, names, COUNT_OF(names), i), links[i]);
}

static void wide_integers_narrow_or_are_refused(void **state) {
    Fixture *fixture = *state;
    fixture->field.type.kind = TYPE_INT128;
    fixture->options.overwrite = true;
    const int128 values[] = {INT64_MIN, INT64_MAX, UINT64_MAX, (int128)UINT64_MAX + 1};
    assert_true(finish(open_with(fixture, (Vector){values, NULL}, 2)));
    expect_stored("/result/v", H5T_NATIVE_INT64, (int64_t[]){INT64_MIN, INT64_MAX}, 16);
    assert_true(finish(open_with(fixture, (Vector){values, (uint8_t[]){1, 0, 0, 1}}, 4)));
    assert_false(finish(open_with(fixture, (Vector){values, NULL}, 3)));
    expect_failure(fixture, "neither int64 nor uint64");
    assert_false(finish(open_with(fixture, (Vector){values + 3, NULL}, 1)));
    expect_failure(fixture, "18446744073709551616");
    expect_stored("/result/v", H5T_NATIVE_UINT64, (uint64_t[]){0, INT64_MAX, UINT64_MAX, 0}, 32);
}

static void a_mask_covers_the_batches_around_its_nulls(void **state) {
    Fixture *fixture = *state;
    const Vector whole = {(int64_t[]){1, 2}, NULL};
    const Vector holed = {whole.values, (uint8_t[]){0, 1}};
    Output *output = open_with(fixture, whole, 2);
    assert_true(output_sink(output)->push(output_sink(output), &(Batch){&holed, 2}));
    assert_true(output_sink(output)->push(output_sink(output), &(Batch){&whole, 1}));
    assert_true(finish(output));
    expect_stored("/result/v", H5T_NATIVE_INT64, (int64_t[]){1, 2, 1, 0, 1}, 40);
    expect_stored("/result/v.mask", H5I_INVALID_HID, "\0\0\0\1\0", 5);
}

static void strings_with_nul_bytes_are_not_padded(void **state) {
    Fixture *fixture = *state;
    fixture->field.type.kind = TYPE_STRING;
    assert_true(finish(open_with(fixture, (Vector){(Bytes[]){{"a\0", 2}, {"", 0}, {"a", 1}}, NULL}, 3)));
    expect_stored("/result/v/offsets", H5T_NATIVE_INT64, (int64_t[]){0, 2, 2, 3}, 32);
    expect_stored("/result/v/bytes", H5T_NATIVE_UINT8, "a\0a", 3);
}

static void limits_are_refused(void **state) {
    Fixture *fixture = *state;
    fixture->field.type.kind = TYPE_STRING;
    const Bytes huge = {arena_bytes(&fixture->arena, LIMIT_VALUE_BYTES + 1), LIMIT_VALUE_BYTES + 1};
    assert_false(finish(open_with(fixture, (Vector){&huge, NULL}, 1)));
    expect_failure(fixture, "16 MiB");
    const Schema wide = {ARENA_NEW(&fixture->arena, Field, LIMIT_COLUMNS + 1), LIMIT_COLUMNS + 1};
    assert_null(output_open(&fixture->ctx, &fixture->options, &wide));
    expect_failure(fixture, "4096");
}

static void a_file_that_appears_meanwhile_is_kept(void **state) {
    Fixture *fixture = *state;
    Output *late = open_with(fixture, (Vector){&(int64_t){1}, NULL}, 1);
    assert_true(finish(open_with(fixture, (Vector){&(int64_t){2}, NULL}, 1)));
    assert_false(finish(late));
    expect_failure(fixture, "already exists");
    expect_stored("/result/v", H5T_NATIVE_INT64, &(int64_t){2}, 8);
}

static void only_abandoned_drafts_are_swept(void **state) {
    Fixture *fixture = *state;
    const Target target = {TARGET_FILE, &hdf5_output_format, "out.h5", "/result"};
    Draft live;
    assert_true(draft_open(&fixture->ctx, &live, &target, &fixture->options));
    create_file(".out.h5.relmr-0123456789abcdef");
    create_file(".out.h5.relmr-notes");
    output_close(open_with(fixture, (Vector){0}, 0));
    assert_int_equal(draft_count(), 2);
    assert_int_equal(access(live.path.data, F_OK), 0);
    assert_int_equal(unlink(".out.h5.relmr-notes"), 0);
    draft_close(&live);
}

static void a_failed_write_leaves_nothing(void **state) {
    Fixture *fixture = *state;
    static const int64_t values[BATCH_ROWS];
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    const char *const targets[] = {"out.h5", "out.csv"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        fixture->options.target = targets[i];
        Output *output = open_with(fixture, (Vector){values, NULL}, BATCH_ROWS);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
        const bool ok = finish(output);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
        assert_false(ok);
        expect_failure(fixture, "File too large");
        assert_int_equal(access(targets[i], F_OK), -1);
    }
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(targets_are_parsed),
        IN_A_FOLDER(awkward_names_are_escaped),
        IN_A_FOLDER(wide_integers_narrow_or_are_refused),
        IN_A_FOLDER(a_mask_covers_the_batches_around_its_nulls),
        IN_A_FOLDER(strings_with_nul_bytes_are_not_padded),
        IN_A_FOLDER(limits_are_refused),
        IN_A_FOLDER(a_file_that_appears_meanwhile_is_kept),
        IN_A_FOLDER(only_abandoned_drafts_are_swept),
        IN_A_FOLDER(a_failed_write_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
