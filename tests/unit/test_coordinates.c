// Sines and cosines of degrees against long double, and wrapping into a periodic box.
#include "unit.h"

#include "expr/space.h"

#include <float.h>

// From the nearest multiple of 180, so that the reference keeps its digits beside a zero.
static long double exact_sine(long double degrees) {
    int half_turns = 0;
    const long double sine = sinl(remquol(degrees, 180, &half_turns) * (M_PIl / 180));
    return half_turns % 2 ? -sine : sine;
}

static void check_angle(double degrees) {
    double sine = 0;
    double cosine = 0;
    sincos_degrees(degrees, &sine, &cosine);
    const long double wanted_sine = exact_sine(degrees);
    const long double wanted_cosine = exact_sine(90 - fabsl(remainderl(degrees, 360)));
    assert_true(fabsl(sine - wanted_sine) <= 2 * DBL_EPSILON * fabsl(wanted_sine));
    assert_true(fabsl(cosine - wanted_cosine) <= 2 * DBL_EPSILON * fabsl(wanted_cosine));
}

static void sines_keep_their_digits(void **state) {
    (void)state;
    for (int step = -20000; step <= 20000; step++) {
        check_angle(step * 0.0371);
        check_angle(step * (SINCOS_MOST_DEGREES / 20001));
    }
    for (int axis = -8; axis <= 8; axis++)
        for (int power = 0; power > -60; power--) {
            check_angle(90 * axis + ldexp(1.3, power));
            check_angle(90 * axis - ldexp(1.7, power));
        }
}

static void axes_are_exact(void **state) {
    (void)state;
    static const double SINES[] = {0, 1, 0, -1, 0};
    for (int axis = -8; axis <= 8; axis++) {
        double sine = 0;
        double cosine = 0;
        sincos_degrees(90.0 * axis, &sine, &cosine);
        assert_true(sine == SINES[(axis + 8) % 4] && cosine == SINES[(axis + 8) % 4 + 1]);
        sincos_degrees(axis ? copysign(INFINITY, axis) : NAN, &sine, &cosine);
        assert_true(isnan(sine) && isnan(cosine));
    }
}

static void positions_wrap_into_the_box(void **state) {
    (void)state;
    static const double CASES[][3] = {{0, 10, 0},       {10, 10, 10},      {2.5, 10, 2.5}, {-2.5, 10, 7.5},
                                      {32.5, 10, 2.5},  {-32.5, 10, 7.5},  {-10, 10, 0},   {-1e-30, 10, 10},
                                      {1e22, 360, 280}, {-3, INFINITY, -3}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_true(wrap_into_box(CASES[i][0], CASES[i][1]) == CASES[i][2]);
    assert_true(isnan(wrap_into_box(INFINITY, 10)) && isnan(wrap_into_box(NAN, 10)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sines_keep_their_digits),
        cmocka_unit_test(axes_are_exact),
        cmocka_unit_test(positions_wrap_into_the_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
