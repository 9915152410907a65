#include "unit.h"

#include "types/number_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void expect_text(TypeKind kind, const void *value, const char *expected) {
    char text[NUMBER_TEXT_BYTES];
    const size_t size = number_text(kind, value, 0, text);
    assert_string_equal(text, expected);
    assert_int_equal(size, strlen(expected));
}

static void integers_at_their_limits(void **state) {
    (void)state;
    expect_text(TYPE_BOOL, &(uint8_t){1}, "true");
    expect_text(TYPE_BOOL, &(uint8_t){0}, "false");
    expect_text(TYPE_INT8, &(int8_t){INT8_MIN}, "-128");
    expect_text(TYPE_UINT8, &(uint8_t){0}, "0");
    expect_text(TYPE_INT16, &(int16_t){-10000}, "-10000");
    expect_text(TYPE_UINT16, &(uint16_t){9999}, "9999");
    expect_text(TYPE_INT32, &(int32_t){INT32_MIN}, "-2147483648");
    expect_text(TYPE_UINT32, &(uint32_t){UINT32_MAX}, "4294967295");
    expect_text(TYPE_INT64, &(int64_t){INT64_MIN}, "-9223372036854775808");
    expect_text(TYPE_UINT64, &(uint64_t){UINT64_MAX}, "18446744073709551615");
    expect_text(TYPE_INT128, &(int128){(int128)10000000000 * 10000000000 + 7}, "100000000000000000007");
    expect_text(TYPE_INT128, &(int128){(int128)((uint128)1 << 127)}, "-170141183460469231731687303715884105728");
}

static void floats_look_like_floats(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.0, "0.0"},
                 {-0.0, "-0.0"},
                 {1, "1.0"},
                 {-12.5, "-12.5"},
                 {0.1, "0.1"},
                 {1200, "1200.0"},
                 {1e-4, "0.0001"},
                 {1.5e-5, "1.5e-05"},
                 {1e15, "1000000000000000.0"},
                 {1e16, "1e+16"},
                 {1e23, "1e+23"},
                 {5e-324, "5e-324"},
                 {DBL_MAX, "1.7976931348623157e+308"},
                 {0x1p-44, "5.684341886080802e-14"},
                 {NAN, "nan"},
                 {-NAN, "nan"},
                 {INFINITY, "inf"},
                 {-INFINITY, "-inf"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(TYPE_FLOAT64, &cases[i].value, cases[i].text);
    expect_text(TYPE_FLOAT32, &(float){0.1F}, "0.1");
    expect_text(TYPE_FLOAT32, &(float){FLT_MAX}, "3.4028235e+38");
    expect_text(TYPE_FLOAT32, &(float){0x1p-149F}, "1e-45");
}

static double parse(TypeKind kind, const char *text) {
    return kind == TYPE_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text) {
    int seen = 0;
    int significant = 0;
    for (; *text && *text != 'e'; text++) {
        seen += *text >= (seen ? '0' : '1');
        significant = *text >= '1' ? seen : significant;
    }
    return significant;
}

// Against libc: the text reads back, one digit fewer does not, and it is the nearest of its length that does.
static void expect_shortest(TypeKind kind, double value) {
    const float narrow = (float)value;
    value = kind == TYPE_FLOAT32 ? narrow : value;
    if (!isfinite(value) || value == 0)
        return;
    char text[NUMBER_TEXT_BYTES];
    char rounded[NUMBER_TEXT_BYTES];
    number_text(kind, kind == TYPE_FLOAT32 ? (const void *)&narrow : &value, 0, text);
    assert_true(parse(kind, text) == value);
    const int digits = significant_digits(text);
    (void)snprintf(rounded, sizeof rounded, "%.*e", digits - 1, value);
    assert_true(parse(kind, rounded) != value || strtold(rounded, NULL) == strtold(text, NULL));
    (void)snprintf(rounded, sizeof rounded, "%.*e", digits - 2, value);
    assert_true(digits == 1 || parse(kind, rounded) != value);
}

static void floats_are_shortest_and_read_back(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        for (int i = 0; i < 20; i++) {
            const double fraction = i < 2 ? i * DBL_EPSILON : erand48(seed) + erand48(seed) * 0x1p-48;
            expect_shortest(TYPE_FLOAT64, ldexp(1 + fraction, exponent));
            expect_shortest(TYPE_FLOAT64, ldexp(1 + fraction, exponent % 64));
            expect_shortest(TYPE_FLOAT32, ldexp(1 + fraction, exponent % 150));
            expect_shortest(TYPE_FLOAT64, floor(fraction * 1e6) * pow(10, exponent % 30));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_at_their_limits),
        cmocka_unit_test(floats_look_like_floats),
        cmocka_unit_test(floats_are_shortest_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
