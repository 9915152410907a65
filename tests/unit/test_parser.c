// Statements from text to syntax trees: their shape, their limits, and what is refused.
#include "unit.h"

#include "base/memory.h"
#include "front/parse/parser.h"

typedef struct {
    Context ctx;
    Arena arena;
    StatementSyntax last;
    size_t count;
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

static bool parse(Fixture *fixture, const char *text) {
    const Source source = {"job", bytes_of(text)};
    Parser parser;
    fixture->ctx.status = STATUS_OK;
    fixture->count = 0;
    bool ok = parser_start(&parser, &fixture->arena, &source);
    for (; ok && parser_find_statement(&parser); fixture->count++)
        ok = parse_statement(&parser, &fixture->last);
    assert_true(ok != failed(&fixture->ctx));
    return ok;
}

static const Query *query_of(Fixture *fixture, const char *text) {
    if (!parse(fixture, text))
        assert_string_equal(fixture->ctx.message, "");
    return fixture->last.query;
}

static void expect_error(Fixture *fixture, const char *text, const char *part) {
    if (parse(fixture, text))
        assert_string_equal(text, "an error");
    assert_int_equal(fixture->ctx.status, STATUS_USAGE);
    if (!strstr(fixture->ctx.message, part))
        assert_string_equal(fixture->ctx.message, part);
}

// start, `count` times open, middle, `count` times close
static const char *repeated(Fixture *fixture, const char *const parts[4], size_t count) {
    Buffer text = {0};
    for (size_t part = 0; part < 4; part++)
        for (size_t i = 0; i < (part % 2 ? count : 1); i++)
            assert_true(buffer_printf(&fixture->ctx, &text, "%s", parts[part]));
    const char *copy = arena_copy(&fixture->arena, text.data, text.size);
    buffer_free(&text);
    return copy;
}

static void set_operations_group_as_in_the_standard(void **state) {
    const Query *query = query_of(*state, "SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 EXCEPT SELECT 4 ORDER BY 1");
    assert_int_equal(query->kind, QUERY_EXCEPT);
    assert_int_equal(query->order_count, 1);
    assert_int_equal(query->inputs[0]->kind, QUERY_UNION);
    assert_int_equal(query->inputs[0]->inputs[1]->kind, QUERY_INTERSECT);

    query = query_of(*state, "SELECT 1 UNION ALL SELECT 2 UNION SELECT 3");
    assert_true(!query->all && query->input_count == 2 && query->inputs[0]->all);

    query = query_of(*state, "(SELECT 1 LIMIT 2) ORDER BY ALL DESC NULLS FIRST OFFSET 1");
    assert_int_equal(query->kind, QUERY_NESTED);
    assert_true(query->inputs[0]->limit && !query->limit && query->skip);
    assert_true(!query->order[0].expression && query->order[0].descending && query->order[0].nulls_first);

    query = query_of(*state, repeated(*state, (const char *[]){"SELECT 1", " UNION ALL SELECT 1", "", ""}, 9999));
    assert_int_equal(query->input_count, 10000);
    assert_int_equal(query->depth, 1);
}

static void joins_bind_more_tightly_than_commas(void **state) {
    const From *from =
        query_of(*state, "SELECT * FROM a, 'b.h5' b(x) LEFT ANTI JOIN $c USING (x, y) NATURAL FULL JOIN range(1, 5) r")
            ->select.from;
    assert_string_equal(from->join.left->name, "a");
    const From *full = from->join.right;
    assert_true(full->join.kind == JOIN_FULL && full->join.natural &&
                full->join.right->series.call->operand_count == 2);
    const From *anti = full->join.left;
    assert_true(anti->join.kind == JOIN_ANTI && anti->join.using.count == 2);
    assert_true(anti->join.left->kind == FROM_STRING && anti->join.right->kind == FROM_PARAMETER);
    assert_string_equal(anti->join.left->columns.names[0].text, "x");
}

static void double_parentheses_are_read_by_what_follows(void **state) {
    const Select *select = &query_of(*state, "SELECT ((SELECT 1) + 1), ((SELECT 1) UNION SELECT 2), 1 IN ((SELECT 1)),"
                                             "1 IN ((SELECT 1), 2) FROM ((SELECT 1) EXCEPT SELECT 2),"
                                             "((SELECT 1) a CROSS JOIN b) c")
                                ->select;
    assert_int_equal(select->items[0].expression->op, OP_ADD);
    assert_int_equal(select->items[1].expression->query->kind, QUERY_UNION);
    assert_int_equal(select->items[2].expression->kind, SYNTAX_ANY);
    assert_int_equal(select->items[3].expression->operand_count, 3);
    assert_int_equal(select->from->join.left->query->kind, QUERY_EXCEPT);
    assert_int_equal(select->from->join.right->kind, FROM_JOIN);
    assert_string_equal(select->from->join.right->alias.text, "c");
}

static void types_have_their_bounds(void **state) {
    expect_error(*state, "SELECT x::DECIMAL(39)", "from 1 to 38 digits");
    expect_error(*state, "SELECT x::DECIMAL(2, 3)", "the places of a DECIMAL");
    expect_error(*state, "SELECT x::DOUBLE[0]", "the length of an array");
    expect_error(*state, "SELECT []", "at least one item");
}

static void jobs_are_read_as_people_save_them(void **state) {
    Fixture *fixture = *state;
    assert_true(parse(fixture, "\uFEFF;; -- a; b\rselect 1;\r\n/* ; */ WITH RECURSIVE w(n) AS (SELECT ';') SELECT n, "
                               "offset, FROM w -- end"));
    assert_int_equal(fixture->count, 2);
    assert_true(fixture->last.query->recursive);
    assert_int_equal(fixture->last.query->select.item_count, 2);
    expect_error(fixture, "SELECT 1;\r\nSELECT 2 +\r\n\r\n", "line 2, column 11");
    expect_error(fixture, "SELECT 1\nSELECT 2", "expected `;`");
    expect_error(fixture, "SELECT * FROM data.h5", "single quotes");
    expect_error(fixture, "SELECT * FROM a JOIN b", "ON or USING");
}

static void other_sql_is_called_unsupported(void **state) {
    static const char *const texts[] = {
        "SELECT * FROM a POSITIONAL JOIN b",
        "SELECT * FROM a RIGHT SEMI JOIN b USING (k)",
        "SELECT * FROM t TABLESAMPLE (10)",
        "SELECT * FROM t USING SAMPLE 10",
        "SELECT x COLLATE nocase FROM t",
        "SELECT x ISNULL FROM t",
        "SELECT x = ANY (1, 2)",
        "SELECT ARRAY(SELECT 1)",
        "SELECT x LIKE ALL (SELECT 1)",
        "SELECT TOP 3 x FROM t",
        "SELECT TIME '12:30'",
        "SELECT 1 LIMIT 10%",
        "SELECT 1 LIMIT 1, 2",
        "SELECT * FROM t FETCH FIRST 1 ROW WITH TIES",
        "SELECT * FROM read_csv('a.csv')",
        "INSERT INTO t SELECT 1",
        "CREATE TABLE t AS SELECT 1",
        "COPY t FROM 'a.csv'",
        "COPY t TO 'a.csv' (HEADER false)",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_error(*state, texts[i], "not supported");
}

static void limits_are_exact(void **state) {
    static const struct {
        const char *parts[4];
        size_t most;
    } cases[] = {
        {{"", "(", "SELECT *", ")"}, LIMIT_NESTING},
        {{"SELECT * FROM ", "(", "t", ")"}, LIMIT_NESTING},
        {{"SELECT * FROM ", "(SELECT * FROM ", "t", ")"}, LIMIT_NESTING},
        {{"SELECT * FROM ", "(SELECT * FROM ", "(SELECT 1) WHERE a", ")"}, LIMIT_NESTING - 1},
        {{"SELECT ", "(", "1", ")"}, LIMIT_NESTING},
        {{"SELECT ", "(SELECT ", "1", ")"}, LIMIT_NESTING},
        {{"SELECT ", "abs(", "1", ")"}, LIMIT_NESTING},
        {{"SELECT 1", " UNION SELECT 1 EXCEPT SELECT 1", "", ""}, LIMIT_NESTING / 2},
        {{"SELECT * FROM t", ", t", "", ""}, LIMIT_JOIN_TABLES - 1},
        {{"SELECT * FROM t", " JOIN (t) USING (k)", "", ""}, LIMIT_JOIN_TABLES - 1},
        {{"SELECT 1 GROUP BY ROLLUP (a", ", a", ")", ""}, LIMIT_GROUPING_SETS - 2},
        {{"SELECT * FROM t", " JOIN t", "", " ON true"}, LIMIT_JOIN_TABLES - 1},
        {{"SELECT 1", ", 1", "", ""}, LIMIT_COLUMNS - 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_non_null(query_of(*state, repeated(*state, cases[i].parts, cases[i].most)));
        expect_error(*state, repeated(*state, cases[i].parts, cases[i].most + 1), "past the limit");
        expect_error(*state, repeated(*state, cases[i].parts, 100000), "past the limit");
    }
}

static void depths_that_are_each_allowed_do_not_multiply(void **state) {
    const char *chain = repeated(*state, (const char *[]){")", "+1", "", ""}, 500);
    expect_error(*state, repeated(*state, (const char *[]){"SELECT ", "(SELECT ", "1", chain}, 50), "past the limit");
    const char *join = repeated(*state, (const char *[]){")", ", t", "", ""}, 100);
    expect_error(*state, repeated(*state, (const char *[]){"SELECT * FROM ", "(SELECT * FROM ", "t", join}, 100),
                 "past the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations_group_as_in_the_standard),
        cmocka_unit_test(joins_bind_more_tightly_than_commas),
        cmocka_unit_test(double_parentheses_are_read_by_what_follows),
        cmocka_unit_test(jobs_are_read_as_people_save_them),
        cmocka_unit_test(types_have_their_bounds),
        cmocka_unit_test(other_sql_is_called_unsupported),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(depths_that_are_each_allowed_do_not_multiply),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
