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

static bool stays(JoinKind kind, bool has_residual, uint64_t left, uint64_t right, KeyPlan *found) {
    const JoinLoad load = {.kind = kind, .has_residual = has_residual, .ranks = RANKS};
    return plan_key_in_place(&load, (const uint64_t[]){left, right}, RIGHT, found);
}

static void rows_stay_if_their_partners_are_cheaper_to_copy(void **state) {
    (void)state;
    KeyPlan found = HASHED;
    assert_false(stays(JOIN_INNER, false, 11, 10 * (uint64_t)RANKS, &found));
    assert_false(stays(JOIN_INNER, false, 0, MANY, &found));
    assert_false(stays(JOIN_SEMI, false, 1, MANY, &found));
    assert_false(stays(JOIN_LEFT, true, 1, MANY, &found));
    assert_plan(found, HASHED);
    assert_true(stays(JOIN_FULL, false, 10, 10 * (uint64_t)RANKS, &found));
    assert_plan(found, (KeyPlan){{FATE_PAIRED, FATE_PAIRED}, {1, RANKS}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grid_follows_the_sides),
        cmocka_unit_test(the_counts_settle_rows_that_make_no_pairs),
        cmocka_unit_test(a_side_with_flags_is_never_copied),
        cmocka_unit_test(a_heavy_side_is_not_copied_to_spread_one_row),
        cmocka_unit_test(rows_stay_if_their_partners_are_cheaper_to_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
