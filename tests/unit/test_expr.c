// Whole batches against plain arithmetic, and the size and shape of expressions.
#include "unit.h"

#include "expr/evaluator.h"
#include "expr/tree/value.h"

#include <math.h>

typedef struct {
    Context ctx;
    Arena arena;
    uint64_t random;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    if (!fixture)
        return -1;
    context_init(&fixture->ctx);
    fixture->arena.ctx = &fixture->ctx;
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    context_free(&fixture->ctx);
    free(fixture);
    return 0;
}

static uint64_t draw(Fixture *fixture, uint64_t bound) {
    fixture->random = fixture->random * 6364136223846793005U + 1442695040888963407U;
    return (fixture->random >> 33) % bound;
}

static const Expr *integer(Arena *arena, int64_t value) {
    return expr_constant(arena, TYPE_INT64, (Value){.integer = value});
}

// Small, or next to a power of two; wrapped or rounded when it is stored.
static Value draw_value(Fixture *fixture, TypeKind kind, bool small) {
    static const int powers[] = {0, 7, 8, 24, 31, 32, 53, 63};
    const int128 power = small ? 1 : (int128)1 << powers[draw(fixture, COUNT_OF(powers))];
    const int128 value = (draw(fixture, 2) ? power : -power) + (int128)draw(fixture, 3) - 1;
    if (!kind_is_float(kind))
        return (Value){.integer = kind == TYPE_BOOL ? value & 1 : value};
    const double choices[] = {(double)value, (double)value, (double)value + 0.5, NAN, -0.0, INFINITY};
    return (Value){.real = choices[draw(fixture, COUNT_OF(choices))]};
}

static Vector draw_column(Fixture *fixture, TypeKind kind, uint32_t rows) {
    void *values = arena_allocate(&fixture->arena, rows, kind_size(kind));
    uint8_t *nulls = draw(fixture, 2) ? ARENA_NEW(&fixture->arena, uint8_t, rows) : NULL;
    const bool small = draw(fixture, 2);
    for (uint32_t row = 0; row < rows; row++) {
        value_store(kind, values, row, draw_value(fixture, kind, small));
        if (nulls)
            nulls[row] = draw(fixture, 4) == 0;
    }
    return (Vector){values, nulls};
}

// Twice the value, which for those drawn here is an integer; infinity and then NaN come above all.
static int128 rank_of(TypeKind kind, Value value) {
    if (!kind_is_float(kind))
        return 2 * value.integer;
    return isnan(value.real) ? INT128_HIGHEST : isinf(value.real) ? INT128_HIGHEST - 1 : (int128)(2 * value.real);
}

typedef struct {
    Field fields[2];
    Vector columns[2];
    const Expr *operands[2];
    uint32_t rows;
} Pair;

// Two columns, or a column and a constant on either side.
static Pair draw_pair(Fixture *fixture, TypeKind highest) {
    Pair pair = {.rows = 1 + (uint32_t)draw(fixture, draw(fixture, 50) ? 70 : BATCH_ROWS)};
    const uint64_t constant_side = draw(fixture, 3);
    for (uint32_t side = 0; side < 2; side++) {
        const TypeKind kind = (TypeKind)(TYPE_BOOL + draw(fixture, highest));
        pair.fields[side] = (Field){side, "x", scalar_type(kind), true, NULL};
        pair.columns[side] = draw_column(fixture, kind, pair.rows);
        pair.operands[side] = expr_column(&fixture->arena, &pair.fields[side]);
        if (side != constant_side)
            continue;
        const Expr *literal = expr_constant(&fixture->arena, kind, value_load(kind, pair.columns[side].values, 0));
        pair.operands[side] = expr_convert(&fixture->arena, literal, literal->type, CONVERT_CAST);
        pair.columns[side].nulls = NULL;
    }
    return pair;
}

static int128 rank_at(const Pair *pair, size_t side, uint32_t row) {
    const TypeKind kind = pair->fields[side].type.kind;
    return rank_of(kind,
                   value_load(kind, pair->columns[side].values, pair->operands[side]->kind == EXPR_COLUMN ? row : 0));
}

static bool has_null(const Pair *pair, uint32_t row) {
    return (pair->columns[0].nulls && pair->columns[0].nulls[row]) ||
           (pair->columns[1].nulls && pair->columns[1].nulls[row]);
}

static void selects_by_exact_value_for_all_pairs_of_kinds(void **state) {
    Fixture *fixture = *state;
    for (int trial = 0; trial < 10000; trial++) {
        arena_reset(&fixture->arena);
        const Pair pair = draw_pair(fixture, TYPE_FLOAT64);
        const uint64_t which = draw(fixture, 6);
        const Expr *expr = expr_call(&fixture->arena, (Operator)(OP_EQUAL + which), pair.operands, 2);
        Evaluator *evaluator = evaluator_create(&fixture->ctx, &(Schema){pair.fields, 2}, &expr, 1);
        uint32_t selected[BATCH_ROWS];
        uint32_t count = 0;
        assert_true(evaluator_select(evaluator, &(Batch){pair.columns, pair.rows}, selected, &count));
        uint32_t expected = 0;
        for (uint32_t row = 0; row < pair.rows; row++) {
            const int128 a = rank_at(&pair, 0, row);
            const int128 b = rank_at(&pair, 1, row);
            const bool holds[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
            const int128 nan = rank_of(TYPE_FLOAT64, (Value){.real = NAN});
            const bool is_unordered = OP_EQUAL + which >= OP_LESS && (a == nan || b == nan);
            if (holds[which] && !is_unordered && !has_null(&pair, row))
                assert_int_equal(selected[expected++], row);
        }
        assert_int_equal(count, expected);
        evaluator_free(evaluator);
    }
}

// False when it overflows 128 bits.
static bool plain_result(Operator op, int128 a, int128 b, int128 *result) {
    if (op == OP_MULTIPLY)
        return !__builtin_mul_overflow(a, b, result);
    *result = op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : b == 0 ? 0 : op == OP_MODULO ? a % b : a / b;
    return true;
}

static void integer_results_are_exact_or_refused(void **state) {
    static const Operator operators[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_INTEGER_DIVIDE, OP_MODULO};
    Fixture *fixture = *state;
    for (int trial = 0; trial < 10000; trial++) {
        arena_reset(&fixture->arena);
        fixture->ctx.status = STATUS_OK;
        const Pair pair = draw_pair(fixture, TYPE_INT128);
        const Operator op = operators[draw(fixture, COUNT_OF(operators))];
        const Expr *expr = expr_call(&fixture->arena, op, pair.operands, 2);
        Evaluator *evaluator = evaluator_create(&fixture->ctx, &(Schema){pair.fields, 2}, &expr, 1);
        Vector result;
        const bool ran = evaluator_run(evaluator, &(Batch){pair.columns, pair.rows}, &result);
        bool all_fit = true;
        for (uint32_t row = 0; row < pair.rows; row++) {
            const int128 b = rank_at(&pair, 1, row) / 2;
            const bool missing = has_null(&pair, row) || (b == 0 && (op == OP_INTEGER_DIVIDE || op == OP_MODULO));
            int128 expected = 0;
            all_fit &= missing || (plain_result(op, rank_at(&pair, 0, row) / 2, b, &expected) &&
                                   integer_fits(expr->type.kind, expected));
            assert_true(!ran || missing == (result.nulls && result.nulls[row]));
            assert_true(!ran || missing || value_load(expr->type.kind, result.values, row).integer == expected);
        }
        assert_int_equal(ran, all_fit);
        evaluator_free(evaluator);
    }
}

static const Field FIELDS[] = {{1, "a", {.kind = TYPE_INT64}, false, NULL},
                               {2, "odd name", {.kind = TYPE_INT64}, true, NULL}};
static const Schema SCHEMA = {FIELDS, COUNT_OF(FIELDS)};
static const Vector COLUMNS[] = {{(const int64_t[]){1, INT64_MAX}, NULL},
                                 {(const int64_t[]){5, 5}, (const uint8_t[]){0, 1}}};

static int64_t first_value(Fixture *fixture, const Expr *expr) {
    Evaluator *evaluator = evaluator_create(&fixture->ctx, &SCHEMA, &expr, 1);
    Vector result;
    assert_true(evaluator_run(evaluator, &(Batch){COLUMNS, 1}, &result));
    const int64_t value = (int64_t)value_load(expr->type.kind, result.values, 0).integer;
    evaluator_free(evaluator);
    return value;
}

static const Expr *replace_column(void *replacement, const Expr *part) {
    return part->kind == EXPR_COLUMN ? replacement : NULL;
}

static bool count_visit(void *count, const Expr *column) {
    *(int *)count += column->kind == EXPR_COLUMN;
    return true;
}

static const Expr *doubled_sixty_times(Arena *arena, const Expr *expr) {
    for (int i = 0; i < 60; i++)
        expr = expr_binary(arena, OP_ADD, expr, expr);
    return expr;
}

static void shared_parts_are_walked_once(void **state) {
    Fixture *fixture = *state;
    Arena *arena = &fixture->arena;
    const Expr *expr = doubled_sixty_times(arena, expr_column(arena, &FIELDS[0]));
    assert_int_equal(first_value(fixture, expr), (int64_t)1 << 60);
    assert_true(expr_equal(expr, doubled_sixty_times(arena, expr_column(arena, &FIELDS[0]))));
    const Expr *other = doubled_sixty_times(arena, expr_column(arena, &FIELDS[1]));
    assert_false(expr_equal(expr, other));
    assert_true(expr_nullable(expr_binary(arena, OP_ADD, expr, other), &SCHEMA));
    assert_non_null(strstr(expr_text(arena, expr), "..."));
    const Expr *folded = expr_replace(arena, expr, replace_column, (void *)integer(arena, 2));
    assert_true(expr_equal(folded, integer(arena, (int64_t)1 << 61)));
    int visits = 0;
    assert_true(expr_visit_columns(&fixture->ctx, expr, count_visit, &visits));
    assert_in_range(visits, 1, 2);
}

static void long_chains_work_up_to_the_limit(void **state) {
    Fixture *fixture = *state;
    Arena *arena = &fixture->arena;
    const Expr *column = expr_column(arena, &FIELDS[0]);
    const Expr *any = expr_binary(arena, OP_EQUAL, column, integer(arena, 20000));
    for (int i = 19999; i > 0; i--)
        any = expr_binary(arena, OP_OR, any, expr_binary(arena, OP_EQUAL, column, integer(arena, i)));
    assert_int_equal(first_value(fixture, any), 1);
    const Expr *sum = column;
    for (int i = 1; i < EXPR_MAX_DEPTH; i++)
        sum = expr_binary(arena, OP_ADD, sum, column);
    assert_int_equal(first_value(fixture, sum), EXPR_MAX_DEPTH);
    assert_null(expr_binary(arena, OP_ADD, sum, column));
    assert_int_equal(fixture->ctx.status, STATUS_USAGE);
}

static void a_null_term_guards_a_filter(void **state) {
    Fixture *fixture = *state;
    Arena *arena = &fixture->arena;
    const Expr *one = integer(arena, 1);
    const Expr *overflows = expr_binary(arena, OP_ADD, expr_column(arena, &FIELDS[0]), one);
    const Expr *filter = expr_binary(arena, OP_AND, expr_binary(arena, OP_GREATER, expr_column(arena, &FIELDS[1]), one),
                                     expr_binary(arena, OP_GREATER, overflows, one));
    assert_string_equal(expr_text(arena, filter), "(\"odd name\" > 1) AND ((a + 1) > 1)");
    Evaluator *evaluator = evaluator_create(&fixture->ctx, &SCHEMA, &filter, 1);
    uint32_t selected[BATCH_ROWS];
    uint32_t count = 0;
    assert_true(evaluator_select(evaluator, &(Batch){COLUMNS, 2}, selected, &count));
    assert_int_equal(count, 1);
    assert_int_equal(selected[0], 0);
    evaluator_free(evaluator);
}

static void nullability_and_failure_are_tight(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const Expr *full = expr_column(arena, &FIELDS[0]);
    const Expr *sparse = expr_column(arena, &FIELDS[1]);
    const Expr *two = integer(arena, 2);
    assert_false(expr_nullable(expr_binary(arena, OP_COALESCE, sparse, two), &SCHEMA));
    assert_false(expr_nullable(expr_call(arena, OP_IF, (const Expr *[]){sparse, full, two}, 3), &SCHEMA));
    assert_false(expr_nullable(expr_binary(arena, OP_MODULO, full, two), &SCHEMA));
    assert_true(expr_nullable(expr_binary(arena, OP_MODULO, two, full), &SCHEMA));
    assert_false(expr_can_fail(expr_binary(arena, OP_INTEGER_DIVIDE, full, two)));
    assert_false(expr_can_fail(expr_binary(arena, OP_DIVIDE, full, sparse)));
    assert_true(expr_can_fail(expr_binary(arena, OP_MULTIPLY, full, two)));
}

// Each row `length` times.
static Vector repeat_rows(Fixture *fixture, Vector scalars, TypeKind kind, uint32_t rows, uint32_t length) {
    void *values = arena_allocate(&fixture->arena, (size_t)rows * length, kind_size(kind));
    uint8_t *nulls = ARENA_NEW(&fixture->arena, uint8_t, (size_t)rows * length);
    for (size_t i = 0; i < (size_t)rows * length; i++) {
        value_store(kind, values, i, value_load(kind, scalars.values, i / length));
        nulls[i] = scalars.nulls && scalars.nulls[i / length];
    }
    return (Vector){values, nulls};
}

static Evaluator *evaluate_pair(Fixture *fixture, Operator op, const Field *fields, const Batch *batch, Type *type,
                                Vector *result) {
    Arena *arena = &fixture->arena;
    const Expr *expr = expr_binary(arena, op, expr_column(arena, &fields[0]), expr_column(arena, &fields[1]));
    Evaluator *evaluator = evaluator_create(&fixture->ctx, &(Schema){fields, 2}, &expr, 1);
    assert_non_null(evaluator);
    *type = expr->type;
    if (evaluator_run(evaluator, batch, result))
        return evaluator;
    context_forgive(&fixture->ctx);
    evaluator_free(evaluator);
    return NULL;
}

static void arrays_follow_the_rules_of_their_items(void **state) {
    Fixture *fixture = *state;
    static const uint32_t lengths[] = {1, 2, 3, 3, 3, 7, 500, 1000};
    for (int trial = 0; trial < 1500; trial++) {
        arena_reset(&fixture->arena);
        const uint32_t length = lengths[draw(fixture, COUNT_OF(lengths))];
        const uint32_t rows = 1 + (uint32_t)draw(fixture, BATCH_ROWS / length);
        const uint64_t scalar_side = draw(fixture, 3);
        const Operator op = (Operator)(OP_ADD + draw(fixture, OP_MODULO - OP_ADD + 1));
        Field fields[2][2];
        Vector columns[2][2];
        for (uint32_t side = 0; side < 2; side++) {
            const TypeKind kind = (TypeKind)(TYPE_BOOL + draw(fixture, TYPE_FLOAT64));
            const bool is_scalar = side == scalar_side;
            fields[0][side] = (Field){side, "x", plain_type(kind, is_scalar ? 0 : length), true, NULL};
            fields[1][side] = (Field){side, "x", scalar_type(kind), true, NULL};
            columns[0][side] = draw_column(fixture, kind, is_scalar ? rows : rows * length);
            columns[1][side] =
                is_scalar ? repeat_rows(fixture, columns[0][side], kind, rows, length) : columns[0][side];
        }
        Type types[2];
        Vector results[2];
        Evaluator *arrays = evaluate_pair(fixture, op, fields[0], &(Batch){columns[0], rows}, &types[0], &results[0]);
        Evaluator *items =
            evaluate_pair(fixture, op, fields[1], &(Batch){columns[1], rows * length}, &types[1], &results[1]);
        assert_true(types[0].kind == types[1].kind && types[0].length == length && !arrays == !items);
        const size_t size = kind_size(types[0].kind);
        for (size_t i = 0; arrays && items && i < (size_t)rows * length; i++) {
            const bool is_null = results[1].nulls && results[1].nulls[i];
            assert_true(is_null == (results[0].nulls && results[0].nulls[i]));
            assert_true(is_null || !memcmp((const char *)results[0].values + i * size,
                                           (const char *)results[1].values + i * size, size));
        }
        evaluator_free(arrays);
        evaluator_free(items);
    }
}

static void two_nans_give_the_same_bits_in_every_row(void **state) {
    enum { ROWS = 63 };
    double nans[2][ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        nans[0][row] = nan("1");
        nans[1][row] = -nan("2");
    }
    const Field fields[] = {{0, "a", scalar_type(TYPE_FLOAT64), false, NULL},
                            {1, "b", scalar_type(TYPE_FLOAT64), false, NULL}};
    const Batch batch = {(const Vector[]){{nans[0], NULL}, {nans[1], NULL}}, ROWS};
    for (Operator op = OP_ADD; op <= OP_MODULO; op++) {
        Type type;
        Vector result;
        Evaluator *evaluator = evaluate_pair(*state, op, fields, &batch, &type, &result);
        assert_memory_equal(result.values, (const double *)result.values + 1, (ROWS - 1) * sizeof(double));
        evaluator_free(evaluator);
    }
}

static void more_patterns_than_are_kept_all_match(void **state) {
    Fixture *fixture = *state;
    Bytes texts[2][BATCH_ROWS];
    for (size_t row = 0; row < BATCH_ROWS; row++) {
        texts[0][row] = bytes_of(arena_printf(&fixture->arena, "%zu", row - row % 2));
        texts[1][row] = bytes_of(arena_printf(&fixture->arena, "^%zu$", row));
    }
    const Field fields[] = {{0, "s", scalar_type(TYPE_STRING), false, NULL},
                            {1, "p", scalar_type(TYPE_STRING), false, NULL}};
    const Batch batch = {(const Vector[]){{texts[0], NULL}, {texts[1], NULL}}, BATCH_ROWS};
    Type type;
    Vector result;
    Evaluator *evaluator = evaluate_pair(fixture, OP_REGEXP_MATCHES, fields, &batch, &type, &result);
    for (size_t row = 0; row < BATCH_ROWS; row++)
        assert_int_equal(((const uint8_t *)result.values)[row], row % 2 == 0);
    evaluator_free(evaluator);
}

static void fractions_round_to_the_nearest_float(void **state) {
    for (int trial = 0; trial < 20000; trial++) {
        char text[DECIMAL_MOST_DIGITS + 2] = "";
        const size_t size = 2 + draw(*state, DECIMAL_MOST_DIGITS);
        for (size_t i = 0; i < size; i++)
            text[i] = (char)('0' + draw(*state, 10));
        text[draw(*state, size)] = '.';
        Fraction fraction;
        assert_true(fraction_read(bytes_of(text), &fraction));
        assert_true(fraction_real(fraction) == strtod(text, NULL));
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(selects_by_exact_value_for_all_pairs_of_kinds),
        TEST(integer_results_are_exact_or_refused),
        TEST(shared_parts_are_walked_once),
        TEST(long_chains_work_up_to_the_limit),
        TEST(a_null_term_guards_a_filter),
        TEST(nullability_and_failure_are_tight),
        TEST(arrays_follow_the_rules_of_their_items),
        TEST(two_nans_give_the_same_bits_in_every_row),
        TEST(more_patterns_than_are_kept_all_match),
        TEST(fractions_round_to_the_nearest_float),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
