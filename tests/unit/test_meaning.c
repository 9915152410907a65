// A type's meaning decides what its values may meet, and survives whatever only picks or moves them.
#include "unit.h"

#include "expr/expr.h"
#include "plan/node.h"
#include "reduce/group/aggregate_function.h"

static const Type STAMP = {.kind = TYPE_INT64, .meaning = MEANING_TIMESTAMP, .unit = UNIT_NANOSECOND};

// Each is stored as STAMP is.
static const Type OTHERS[] = {{.kind = TYPE_INT64},
                              {.kind = TYPE_INT64, .meaning = MEANING_INTERVAL, .unit = UNIT_NANOSECOND}};

static Context ctx;
static Arena arena = {.ctx = &ctx};

static int set_up(void **state) {
    (void)state;
    context_init(&ctx);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    arena_free(&arena);
    context_free(&ctx);
    return 0;
}

static const Expr *column_of(Type type) {
    return expr_column(&arena, &(Field){1, "t", type, true, NULL});
}

static void assert_refused(const void *made, const char *reason) {
    assert_null(made);
    assert_int_equal(ctx.status, STATUS_USAGE);
    assert_non_null(strstr(ctx.message, reason));
    context_forgive(&ctx);
}

static void assert_is_stamp(const Expr *expr) {
    assert_non_null(expr);
    assert_true(type_equal(expr->type, STAMP));
}

static void different_meanings_do_not_mix(void **state) {
    (void)state;
    const Expr *stamp = column_of(STAMP);
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        Type type;
        assert_false(type_unite(STAMP, OTHERS[i], &type));
        assert_false(type_meet(OTHERS[i], STAMP, &type));
        assert_false(expr_equal(stamp, column_of(OTHERS[i])));
        assert_refused(expr_convert(&arena, stamp, OTHERS[i], CONVERT_CAST), "cannot convert t (timestamp(ns))");
        const Expr *others[] = {column_of(OTHERS[i]), expr_typed_constant(&arena, OTHERS[i], (Value){.integer = 1})};
        for (size_t j = 0; j < COUNT_OF(others); j++) {
            assert_refused(expr_binary(&arena, OP_LESS, stamp, others[j]), "cannot compare");
            assert_refused(expr_binary(&arena, OP_IN, stamp, others[j]), "cannot compare");
            assert_refused(expr_binary(&arena, OP_COALESCE, stamp, others[j]), "cannot mix");
        }
    }
}

static void a_time_is_not_a_number(void **state) {
    (void)state;
    const Expr *stamp = column_of(STAMP);
    assert_refused(expr_binary(&arena, OP_ADD, stamp, stamp), "cannot take");
    assert_refused(expr_unary(&arena, OP_SQRT, stamp), "needs a number");
    assert_refused(expr_unary(&arena, OP_BIT_COUNT, stamp), "needs an integer");
    assert_refused(expr_unary(&arena, OP_NOT, stamp), "needs a condition");
    Type type;
    assert_false(aggregate_result_type(AGGREGATE_SUM, &STAMP, &type));
    assert_false(aggregate_result_type(AGGREGATE_VAR_POP, &STAMP, &type));
}

static void choices_keep_the_meaning(void **state) {
    (void)state;
    const Type coarse = timestamp_type(UNIT_SECOND);
    Type array = STAMP;
    array.length = 2;
    const Expr *stamp = column_of(STAMP);
    const Expr *five = expr_typed_constant(&arena, coarse, (Value){.integer = 5});
    const Expr *six = expr_typed_constant(&arena, STAMP, (Value){.integer = 6});
    assert_is_stamp(expr_binary(&arena, OP_COALESCE, stamp, five));
    assert_is_stamp(expr_binary(&arena, OP_LEAST, column_of(coarse), stamp));
    assert_is_stamp(expr_binary(&arena, OP_NULLIF, stamp, five));
    assert_is_stamp(expr_binary(&arena, OP_CASE, expr_binary(&arena, OP_LESS, stamp, five), stamp));
    assert_is_stamp(expr_binary(&arena, OP_ITEM, column_of(array), expr_constant(&arena, TYPE_INT64, (Value){0})));
    assert_string_equal(expr_text(&arena, expr_binary(&arena, OP_GREATEST, five, six)),
                        "TIMESTAMP '1970-01-01 00:00:05'");
}

static void plans_keep_the_meaning(void **state) {
    (void)state;
    Planner planner = {.arena = &arena};
    const Expr *six = expr_typed_constant(&arena, STAMP, (Value){.integer = 6});
    const Node *numbers = plan_range(&planner, 0, 1, 1);
    const Node *stamps = plan_project(&planner, numbers, &six, (const char *[]){"t"}, 1);
    const Node *both = plan_set(&planner, SET_UNION, (const Node *[]){stamps, stamps}, 2);
    const Expr *key = expr_column(&arena, both->schema.fields);
    const AggregateCall calls[] = {
        call_of(AGGREGATE_MIN, &key), {AGGREGATE_MAX, 1, &key, true, NULL}, call_of(AGGREGATE_SOME_ROW, &key)};
    const Node *groups = plan_aggregate(&planner, both, &key, 1, calls, COUNT_OF(calls));
    for (uint32_t i = 0; i <= COUNT_OF(calls); i++)
        assert_true(type_equal(groups->schema.fields[i].type, STAMP));
    assert_refused(plan_set(&planner, SET_UNION, (const Node *[]){stamps, numbers}, 2), "timestamp(ns)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(different_meanings_do_not_mix),
        cmocka_unit_test(a_time_is_not_a_number),
        cmocka_unit_test(choices_keep_the_meaning),
        cmocka_unit_test(plans_keep_the_meaning),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
