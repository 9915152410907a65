// A scan that takes a filter against the whole scan through a FilterSink: the same rows, or the same error.
#include "unit.h"

#include "expr/filter.h"
#include "formats/list.h"
#include "formats/memory/table.h"
#include "table/scan.h"

enum { ROWS = 7000, FIRST_CHUNK_ROWS = 2500, TRIALS = 600, MOST_TERMS = 12 };
enum { ID, SMALL, GAPPY, LARGE, LABEL, COLUMNS };

static const Field FIELDS[COLUMNS] = {
    {ID, "id", {.kind = TYPE_INT64}, false, NULL},       {SMALL, "small", {.kind = TYPE_INT64}, false, NULL},
    {GAPPY, "gappy", {.kind = TYPE_INT64}, true, NULL},  {LARGE, "large", {.kind = TYPE_INT64}, false, NULL},
    {LABEL, "word", {.kind = TYPE_STRING}, false, NULL},
};
static const Schema SCHEMA = {FIELDS, COLUMNS};

typedef struct {
    Context ctx;
    Arena arena;
    ReadOptions options;
    uint64_t seed;
    int64_t numbers[LABEL][ROWS];
    Bytes words[ROWS];
    uint8_t gaps[ROWS];
    HeldColumn held[2][COLUMNS];
    HeldChunk chunks[2];
} Fixture;

static uint32_t below(Fixture *fixture, uint32_t limit) {
    fixture->seed = fixture->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(fixture->seed >> 33) % limit;
}

// A few rows overflow when `large` is doubled, and a few have a word that is no number.
static void fill_rows(Fixture *fixture) {
    static const char *const words[] = {"1", "22", "333", "four"};
    for (uint32_t row = 0; row < ROWS; row++) {
        fixture->numbers[ID][row] = row;
        fixture->numbers[SMALL][row] = below(fixture, 100);
        fixture->numbers[GAPPY][row] = below(fixture, 100);
        fixture->numbers[LARGE][row] = below(fixture, 1000) ? below(fixture, 100) : INT64_MAX - row;
        fixture->words[row] = bytes_of(words[below(fixture, 1000) ? below(fixture, 3) : 3]);
        fixture->gaps[row] = below(fixture, 2) == 0;
    }
}

static Vector column_from(const Fixture *fixture, uint32_t column, uint32_t first) {
    const Vector whole = {column == LABEL ? (const void *)fixture->words : fixture->numbers[column],
                          column == GAPPY ? fixture->gaps : NULL};
    return vector_slice(whole, FIELDS[column].type, first);
}

// As a program's own columns, in two chunks.
static void hold_rows(Fixture *fixture) {
    for (uint32_t chunk = 0; chunk < 2; chunk++) {
        for (uint32_t i = 0; i < COLUMNS; i++) {
            const Vector vector = column_from(fixture, i, chunk * FIRST_CHUNK_ROWS);
            fixture->held[chunk][i] = (HeldColumn){.plain = {vector.values, 0, vector.nulls}};
        }
        fixture->chunks[chunk] = (HeldChunk){chunk ? ROWS - FIRST_CHUNK_ROWS : FIRST_CHUNK_ROWS, fixture->held[chunk]};
    }
    MemoryTable *table = memory_table_create(&fixture->ctx, "held", &SCHEMA);
    assert_non_null(table);
    table->chunks = fixture->chunks;
    assert_true(memory_table_publish(table, ROWS));
}

static void keep_rows_as_result(Fixture *fixture) {
    const OutputOptions options = {.formats = &OUTPUT_FORMATS, .into = "result"};
    Output *output = output_open(&fixture->ctx, &options, &SCHEMA);
    assert_non_null(output);
    for (uint32_t first = 0; first < ROWS; first += BATCH_ROWS) {
        Vector columns[COLUMNS];
        for (uint32_t i = 0; i < COLUMNS; i++)
            columns[i] = column_from(fixture, i, first);
        Sink *sink = output_sink(output);
        assert_true(sink->push(sink, &(Batch){columns, (uint32_t)min_u64(BATCH_ROWS, ROWS - first)}));
    }
    assert_true(output_commit(output));
    output_close(output);
}

static int set_up(void **state) {
    Fixture *fixture = *state = test_calloc(1, sizeof *fixture);
    context_init(&fixture->ctx);
    fixture->arena.ctx = &fixture->ctx;
    fill_rows(fixture);
    hold_rows(fixture);
    keep_rows_as_result(fixture);
    return formats_offer(&fixture->arena, &(TextWords){0}, &fixture->options) ? 0 : -1;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    memory_tables_sweep(&fixture->ctx, true);
    arena_free(&fixture->arena);
    context_free(&fixture->ctx);
    test_free(fixture);
    return 0;
}

static const Expr *random_term(Fixture *fixture) {
    Arena *arena = &fixture->arena;
    const uint32_t column = below(fixture, COLUMNS);
    const Expr *value = expr_column(arena, &FIELDS[column]);
    const bool can_fail = column >= LARGE && below(fixture, 3) > 0;
    if (column == LABEL && !can_fail)
        return expr_binary(arena, OP_NOT_EQUAL, value,
                           expr_constant(arena, TYPE_STRING, (Value){.string = fixture->words[below(fixture, ROWS)]}));
    if (can_fail)
        value = column == LABEL ? expr_convert(arena, value, scalar_type(TYPE_INT64), CONVERT_CAST)
                                : expr_binary(arena, OP_ADD, value, value);
    static const Operator comparisons[] = {OP_LESS, OP_GREATER, OP_NOT_EQUAL, OP_NOT_EQUAL};
    const Value bound = {.integer = below(fixture, column == ID ? ROWS : 100)};
    return expr_binary(arena, comparisons[below(fixture, COUNT_OF(comparisons))], value,
                       expr_constant(arena, TYPE_INT64, bound));
}

typedef struct {
    Sink sink;
    Context *ctx;
    const Schema *schema;
    Buffer outcome; // the rows, or the error
} Collector;

static bool collect(Sink *sink, const Batch *batch) {
    Collector *collector = (Collector *)sink;
    for (uint32_t row = 0; row < batch->rows; row++) {
        for (uint32_t i = 0; i < collector->schema->count; i++) {
            const Type type = collector->schema->fields[i].type;
            const Vector one = vector_slice(batch->columns[i], type, row);
            const Bytes value = one.nulls && one.nulls[0]  ? bytes_of("NULL")
                                : type.kind == TYPE_STRING ? *(const Bytes *)one.values
                                                           : (Bytes){one.values, type_size(type)};
            assert_true(buffer_append(collector->ctx, &collector->outcome, value.data, value.size));
        }
    }
    return true;
}

// Whether it succeeded.
static bool scan_into(Collector *collector, const ScanSpec *spec, Sink *sink) {
    Context *ctx = collector->ctx;
    if (table_scan(ctx, spec, 0, ROWS, sink))
        return true;
    collector->outcome.size = 0;
    context_forgive(ctx);
    assert_true(buffer_printf(ctx, &collector->outcome, "%s", ctx->message));
    return false;
}

// Whether the filter gave rows rather than an error.
static bool check_filter(Fixture *fixture, const Projection *projection, const Expr *filter, const Schema *output) {
    Collector in_scan = {{collect}, &fixture->ctx, output, {0}};
    Collector after_scan = in_scan;
    FilterSink after;
    assert_true(filter_sink_init(&fixture->ctx, &after, &SCHEMA, &filter, output, &after_scan.sink));
    const bool succeeded = scan_into(&after_scan, &(ScanSpec){projection, &SCHEMA, .output = &SCHEMA}, &after.sink);
    assert_int_equal(scan_into(&in_scan, &(ScanSpec){projection, &SCHEMA, filter, .output = output}, &in_scan.sink),
                     succeeded);
    assert_int_equal(bytes_compare(buffer_bytes(&in_scan.outcome), buffer_bytes(&after_scan.outcome)), 0);
    filter_sink_free(&after);
    buffer_free(&in_scan.outcome);
    buffer_free(&after_scan.outcome);
    return succeeded;
}

static void check_table(Fixture *fixture, const char *name) {
    const Table *table = table_open(&fixture->arena, name, &fixture->options);
    assert_non_null(table);
    const Projection *projection =
        table_project(&fixture->arena, table, (uint32_t[]){ID, SMALL, GAPPY, LARGE, LABEL}, COLUMNS);
    assert_non_null(projection);
    uint32_t errors = 0;
    uint32_t guarded = 0;
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        const Expr *terms[MOST_TERMS];
        const uint32_t count = 2 + below(fixture, trial % 4 ? 3 : MOST_TERMS - 1);
        for (uint32_t i = 0; i < count; i++)
            terms[i] = random_term(fixture);
        const Expr *filter = expr_call(&fixture->arena, OP_AND, terms, count);
        assert_non_null(filter);
        const uint32_t first = below(fixture, COLUMNS);
        const bool succeeded =
            check_filter(fixture, projection, filter, &(Schema){FIELDS + first, 1 + below(fixture, COLUMNS - first)});
        errors += !succeeded;
        guarded += succeeded && expr_can_fail(filter);
    }
    assert_true(errors > TRIALS / 20 && guarded > TRIALS / 20);
}

static void a_programs_columns_are_filtered_alike(void **state) {
    check_table(*state, "held");
}

static void a_result_is_filtered_alike(void **state) {
    check_table(*state, "result");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_programs_columns_are_filtered_alike, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_result_is_filtered_alike, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
