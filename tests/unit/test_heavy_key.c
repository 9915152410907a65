#include "unit.h"

#include "stages/heavy_key.h"

enum { RANKS = 8, MANY = 600000 };

static KeyPlan plan(JoinKind kind, bool has_residual, uint64_t left, uint64_t right) {
    const JoinLoad load = {.kind = kind,
                           .has_residual = has_residual,
                           .ranks = RANKS,
                           .input_rows = 2e6,
                           .pairs = 1e6 + (double)left * (double)right};
    return plan_key(&load, (const uint64_t[]){left, right});
}

static void assert_plan(KeyPlan actual, KeyPlan expected) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        assert_int_equal(actual.fates[side], expected.fates[side]);
        assert_int_equal(actual.shares[side], expected.shares[side]);
    }
}

static const KeyPlan HASHED = {{FATE_HASHED, FATE_HASHED}, {1, 1}};

static void the_grid_follows_the_sides(void **state) {
    (void)state;
    assert_plan(plan(JOIN_INNER, false, 20, 20), HASHED);
    assert_plan(plan(JOIN_FULL, false, MANY, 1), (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {RANKS, 1}});
    assert_plan(plan(JOIN_LEFT, false, 1, MANY), (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {1, RANKS}});
    assert_plan(plan(JOIN_INNER, false, 8000, 16000), (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {2, 4}});
}

static void the_counts_settle_rows_that_make_no_pairs(void **state) {
    (void)state;
    const KeyPlan left_alone = {{FATE_ALONE, FATE_DROPPED}, {RANKS, 1}};
    const KeyPlan dropped = {{FATE_DROPPED, FATE_DROPPED}, {1, 1}};
    assert_plan(plan(JOIN_SEMI, false, MANY, 1), left_alone);
    assert_plan(plan(JOIN_ANTI, true, MANY, 0), left_alone);
    assert_plan(plan(JOIN_ANTI, false, MANY, 1), dropped);
    assert_plan(plan(JOIN_LEFT, false, 0, MANY), dropped);
}

static void a_side_with_flags_is_never_copied(void **state) {
    (void)state;
    assert_plan(plan(JOIN_LEFT, true, 8000, MANY), (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {RANKS, 1}});
    assert_plan(plan(JOIN_RIGHT, true, MANY, 8000), (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {1, RANKS}});
    assert_plan(plan(JOIN_FULL, true, MANY, MANY), HASHED);
}

static void a_heavy_side_is_not_copied_to_spread_one_row(void **state) {
    (void)state;
    assert_plan(plan(JOIN_LEFT, true, 1, MANY), HASHED);
    assert_plan(plan(JOIN_RIGHT, true, MANY, 1), HASHED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grid_follows_the_sides),
        cmocka_unit_test(the_counts_settle_rows_that_make_no_pairs),
        cmocka_unit_test(a_side_with_flags_is_never_copied),
        cmocka_unit_test(a_heavy_side_is_not_copied_to_spread_one_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
