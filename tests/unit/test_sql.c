// Expressions from text to types: precedence, literals, names, limits, and what the errors say.
#include "unit.h"

#include "base/memory.h"
#include "front/bind/binder.h"
#include "front/parse/parser.h"

static const Field FIELDS[] = {
    {1, "a", {.kind = TYPE_INT64}, true, NULL},
    {2, "b", {.kind = TYPE_INT64}, true, NULL},
    {3, "mass", {.kind = TYPE_FLOAT32}, false, NULL},
    {4, "name", {.kind = TYPE_STRING}, false, NULL},
    {5, "pos", {.kind = TYPE_FLOAT64, .length = 3}, false, NULL},
    {6, "geo/lat", {.kind = TYPE_FLOAT64}, false, NULL},
    {7, "mean.z", {.kind = TYPE_FLOAT64}, false, NULL},
    {8, "end", {.kind = TYPE_INT32}, false, NULL},
    {9, "Id", {.kind = TYPE_INT32}, false, NULL},
    {10, "ID", {.kind = TYPE_INT32}, false, NULL},
    {11, "broken", {.kind = TYPE_INT8}, false, NULL},
};

typedef struct {
    Context ctx;
    Arena arena;
    ScopeColumn columns[COUNT_OF(FIELDS)];
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    if (!fixture)
        return -1;
    context_init(&fixture->ctx);
    fixture->arena.ctx = &fixture->ctx;
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        fixture->columns[i] =
            (ScopeColumn){.qualifier = "t", .name = FIELDS[i].name, .expr = expr_column(&fixture->arena, &FIELDS[i])};
    fixture->columns[COUNT_OF(FIELDS) - 1].problem = "its filter is missing";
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

static const Expr *bind_text(Fixture *fixture, const char *text) {
    const Source source = {"--where", bytes_of(text)};
    const Scope scope = {.columns = fixture->columns, .count = COUNT_OF(FIELDS), .owner = "'t.h5'"};
    fixture->ctx.status = STATUS_OK;
    const Syntax *syntax = parse_lone_expression(&fixture->arena, &source);
    const Expr *expr = syntax ? bind_expression(&(Binder){&fixture->arena, &source, &scope, NULL}, syntax) : NULL;
    assert_true((expr == NULL) == failed(&fixture->ctx));
    return expr;
}

static void expect_error(Fixture *fixture, const char *text, const char *part) {
    assert_null(bind_text(fixture, text));
    assert_int_equal(fixture->ctx.status, STATUS_USAGE);
    if (!strstr(fixture->ctx.message, part))
        assert_string_equal(fixture->ctx.message, part);
}

static void spellings_of_one_expression_are_equal(void **state) {
    static const char *const pairs[][2] = {
        {"a + b * 2", "a + (b * 2)"},
        {"a - b - 1", "(a - b) - 1"},
        {"a // b % 3", "(a // b) % 3"},
        {"a * b ^ 2", "a * power(b, 2)"},
        {"a & 4 = 4", "(a & 4) = 4"},
        {"a << b + 1", "a << (b + 1)"},
        {"a=1 or b=2 and not a=b", "(a = 1) OR ((b = 2) AND (NOT (a = b)))"},
        {"a == b", "a = b"},
        {"a != b", "a <> b"},
        {"a = b IS NULL", "(a = b) IS NULL"},
        {"a IS NOT NULL", "NOT (a IS NULL)"},
        {"a IS DISTINCT FROM b", "NOT (a IS NOT DISTINCT FROM b)"},
        {"a > b IS NOT TRUE", "(a > b) IS DISTINCT FROM TRUE"},
        {"a NOT BETWEEN 1 AND 2 AND b = 3", "(NOT (a BETWEEN 1 AND 2)) AND (b = 3)"},
        {"a NOT IN (1, 2,)", "NOT (a IN (1, 2))"},
        {"name NOT LIKE 'a!%' ESCAPE '!'", "NOT (name LIKE 'a!%' ESCAPE '!')"},
        {"-a::double precision", "-(CAST(a AS FLOAT64))"},
        {"CASE a WHEN 1 THEN b ELSE end END", "CASE WHEN a = 1 THEN b ELSE \"end\" END"},
        {"T.MASS < pos [ 0 ]", "\"mass\" < pos[0]"},
        {"a /* x /* y */ z */ + -- more\n b", "a\u00A0+ b"},
        {"a AND b", "a::bool AND b::bool"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const Expr *left = bind_text(*state, pairs[i][0]);
        const Expr *right = bind_text(*state, pairs[i][1]);
        if (!left || !right || !expr_equal(left, right))
            assert_string_equal(pairs[i][0], pairs[i][1]);
    }
    assert_false(expr_equal(bind_text(*state, "a - b - 1"), bind_text(*state, "a - (b - 1)")));
    assert_false(expr_equal(bind_text(*state, "Id"), bind_text(*state, "ID")));
}

static void literals_are_exact(void **state) {
    static const struct {
        const char *text;
        TypeKind kind;
        int128 value;
    } integers[] = {
        {"9223372036854775807", TYPE_INT64, INT64_MAX},
        {"-9223372036854775808", TYPE_INT64, INT64_MIN},
        {"18446744073709551615", TYPE_UINT64, UINT64_MAX},
        {"18446744073709551616", TYPE_INT128, (int128)UINT64_MAX + 1},
        {"0xFe", TYPE_INT64, 254},
        {"0010", TYPE_INT64, 10},
        {"1_000", TYPE_INT64, 1000},
    };
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        const Expr *expr = bind_text(*state, integers[i].text);
        assert_true(expr && expr->type.kind == integers[i].kind && expr->value.integer == integers[i].value);
    }
    const Expr *real = bind_text(*state, "-.25e1");
    assert_true(real && real->type.kind == TYPE_FLOAT64 && real->value.real == -2.5);
    const Expr *string = bind_text(*state, "'it''s -- \"x\"'");
    assert_true(string && bytes_compare(string->value.string, bytes_of("it's -- \"x\"")) == 0);
}

static void errors_name_the_cause_and_the_place(void **state) {
    static const char *const cases[][2] = {
        {"a > 1 AND\n  mas < 2", "did you mean \"mass\"?\n  in --where, line 2, column 3:\n      mas < 2\n      ^"},
        {"'\u00E9' = a", "column 5:\n    '\u00E9' = a\n        ^"},
        {"", "the text ends"},
        {"a b", "found `b`"},
        {"(a", "expected `)`"},
        {"name = 'x", "never closed"},
        {"a /* b", "never closed"},
        {"1 < a < 5", "BETWEEN"},
        {"a && b", "AND"},
        {"name = \u2018x\u2019", "typographic"},
        {"2mass > 1", "double quotes"},
        {"1e999", "too large"},
        {"geo/lat > 1", "\"geo/lat\""},
        {"lat > 1", "\"geo/lat\""},
        {"mean.z > 1", "\"mean.z\""},
        {"name = \"Vega\"", "single quotes: 'Vega'"},
        {"mass = nan", "isnan"},
        {"id", "ambiguous"},
        {"sqr(a)", "did you mean sqrt?"},
        {"a::dubble", "did you mean DOUBLE?"},
        {"a::int8", "TINYINT"},
        {"NOT name", "true or false"},
        {"a IN (SELECT 1)", "not supported"},
    };
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error(fixture, cases[i][0], cases[i][1]);
    assert_null(bind_text(fixture, "broken = 1"));
    assert_int_equal(fixture->ctx.status, STATUS_FAILED);
    assert_string_equal(fixture->ctx.message, "its filter is missing");
}

static const char *repeated(Fixture *fixture, const char *before, const char *after, size_t times) {
    Buffer text = {0};
    for (size_t i = 0; i <= 2 * times; i++) {
        const char *part = i < times ? before : after;
        assert_true(buffer_printf(&fixture->ctx, &text, "%s", i == times ? "a" : part));
    }
    const char *copy = arena_copy(&fixture->arena, text.data, text.size);
    buffer_free(&text);
    return copy;
}

static void deep_input_is_refused_and_long_input_is_not(void **state) {
    static const char *const deep[][2] = {
        {"(", ")"},   {"NOT ", ""}, {"- ", ""},    {"+", ""},        {"abs(", ")"},   {"pos[", "]"},
        {"", " + a"}, {"", "[0]"},  {"", "::int"}, {"", " IS NULL"}, {"a IN (", ")"}, {"CASE WHEN ", " THEN 1 END"},
    };
    for (size_t i = 0; i < COUNT_OF(deep); i++)
        expect_error(*state, repeated(*state, deep[i][0], deep[i][1], 20000), "past the limit");
    assert_non_null(bind_text(*state, repeated(*state, "(", ")", LIMIT_NESTING)));
    expect_error(*state, repeated(*state, "(", ")", LIMIT_NESTING + 1), "past the limit");
    assert_non_null(bind_text(*state, repeated(*state, "", " OR b = 1", 5000)));
}

static void random_text_binds_or_fails_with_a_place(void **state) {
    static const char *const words[] = {"a",    "name", "pos",  "1",    "'x'",  "(",    ")",       "[",
                                        "]",    ",",    "-",    "=",    "NOT",  "AND",  "IS",      "NULL",
                                        "TRUE", "IN",   "::",   "int",  "abs(", ".",    "\"",      "/*",
                                        "||",   "CASE", "WHEN", "THEN", "END",  "LIKE", "BETWEEN", "\xE2"};
    Fixture *fixture = *state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 20000; round++) {
        const char *text = "";
        for (unsigned i = 0; i <= round % 7; i++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            text = arena_printf(&fixture->arena, "%s %s", text, words[(seed >> 33) % COUNT_OF(words)]);
        }
        if (!bind_text(fixture, text) && fixture->ctx.status == STATUS_USAGE)
            assert_non_null(strstr(fixture->ctx.message, "in --where, line 1"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_expression_are_equal),
        cmocka_unit_test(literals_are_exact),
        cmocka_unit_test(errors_name_the_cause_and_the_place),
        cmocka_unit_test(deep_input_is_refused_and_long_input_is_not),
        cmocka_unit_test(random_text_binds_or_fails_with_a_place),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
