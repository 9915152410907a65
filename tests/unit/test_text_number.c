// The short path, the general path and the C library must all read a number alike.
#include "formats/text/record/file.h"
#include "types/number_read.h"
#include "unit.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void assert_same_bits(double actual, double expected) {
    assert_memory_equal(&actual, &expected, sizeof actual);
}

// Returns whether the short path took it.
static bool check(const char *text) {
    const Bytes bytes = bytes_of(text);
    const double expected = strtod(text, NULL);
    const Number general = number_read(bytes, '.', false);
    assert_int_equal(general.kind == NUMBER_NONE, isinf(expected) != 0);
    if (general.kind != NUMBER_NONE)
        assert_same_bits(general.real, expected);
    PlainNumber plain;
    if (!plain_number(bytes, &plain))
        return false;
    assert_same_bits(plain_number_real(&plain, false), expected);
    assert_same_bits(plain_number_real(&plain, true), strtof(text, NULL));
    return true;
}

static void random_numbers_round_as_in_libc(void **state) {
    (void)state;
    uint64_t seed = 1;
    int plain = 0;
    for (int i = 0; i < 100000; i++) {
        char text[128 + TEXT_SLACK] = {0};
        const double fraction = (double)(int64_t)next_random(&seed) * 0x1p-63;
        const int digits = (int)(next_random(&seed) % 22);
        if (i % 2)
            (void)snprintf(text, sizeof text, "%.*e", digits, ldexp(fraction, (int)(next_random(&seed) % 2090) - 1070));
        else
            (void)snprintf(text, sizeof text, "%.*f", digits, ldexp(fraction, (int)(next_random(&seed) % 70) - 20));
        plain += check(text);
    }
    assert_true(plain > 50000);
}

static void halfway_cases_round_to_even(void **state) {
    (void)state;
    static const char *const texts[] = {"9007199254740993",
                                        "9007199254740995",
                                        "9007199254740993.000000000000000000001",
                                        "4503599627370496.5",
                                        "16777217.0",
                                        "7.038531e-26",
                                        "2.2250738585072011e-308",
                                        "1.7976931348623159e308",
                                        "-0.0",
                                        "1e23"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char text[128] = {0};
        (void)snprintf(text, sizeof text, "%s", texts[i]);
        (void)check(text);
    }
    char text[2048] = "9007199254740993.";
    memset(text + strlen(text), '0', 1500);
    text[strlen(text)] = '1';
    (void)check(text);
}

static void only_whole_groups_part_thousands(void **state) {
    (void)state;
    assert_int_equal(number_read(bytes_of("-1.234.567"), ',', false).integer, -1234567);
    assert_same_bits(number_read(bytes_of("12,345.5"), '.', false).real, 12345.5);
    static const char *const others[] = {"1,23", "1234,567", "0,123", "1,2345", ",123", ".", "-", "1e", "1d5", "1.2.3"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(number_read(bytes_of(others[i]), '.', false).kind, NUMBER_NONE);
}

// Short strings of a numeral's own characters reach every turn of the grammar.
static void numerals_are_read_as_the_c_library_does(void **state) {
    (void)state;
    static const char *const parts[] = {"0", "1", "9",   "75", "0x", "f",   ".",     "e", "E", "p",
                                        "-", "+", "nan", "(",  ")",  "inf", "inity", "d", ","};
    uint64_t seed = 1;
    for (int trial = 0; trial < 200000; trial++) {
        char text[64] = "";
        char *end = text;
        for (int i = 0; i <= trial % 7; i++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            end = stpcpy(end, parts[(seed >> 33) % (i % 2 ? COUNT_OF(parts) : 7)]);
        }
        const bool narrow = trial % 2;
        errno = 0;
        const double expected = narrow ? strtof(text, &end) : strtod(text, &end);
        const NumeralStatus status = *end                       ? NUMERAL_MALFORMED
                                     : errno && isinf(expected) ? NUMERAL_OUT_OF_RANGE
                                                                : NUMERAL_VALID;
        double real = 0;
        assert_int_equal(numeral_real(bytes_of(text), narrow, &real), status);
        if (status == NUMERAL_VALID)
            assert_same_bits(real, expected);
    }
    double real = 0;
    assert_int_equal(numeral_real(bytes_of(" -NaN(ind)\n"), false, &real), NUMERAL_VALID);
    assert_true(isnan(real));
    assert_int_equal(numeral_real(bytes_of("nan(1"), false, &real), NUMERAL_MALFORMED);
}

static void integer_numerals_round_without_a_float(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {{" +12\t", 12}, {"-0x1F", -31}, {"2.5", 3},
                 {"-.5", -1},    {"0.05", 0},    {"0e999999999999", 0},
                 {"15e-1", 2},   {"1.e3", 1000}, {"9007199254740992.5", 9007199254740993}};
    int128 value = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(numeral_integer(bytes_of(cases[i].text), FRACTION_ROUNDED, &value), NUMERAL_VALID);
        assert_true(value == cases[i].value);
    }
    const Bytes lowest = bytes_of("-170141183460469231731687303715884105728");
    assert_int_equal(numeral_integer(lowest, FRACTION_REFUSED, &value), NUMERAL_VALID);
    assert_true((uint128)value == (uint128)1 << 127);
    assert_int_equal(numeral_integer(bytes_after(lowest, 1), FRACTION_REFUSED, &value), NUMERAL_OUT_OF_RANGE);
    assert_int_equal(numeral_integer(bytes_of("1.0"), FRACTION_REFUSED, &value), NUMERAL_MALFORMED);
    assert_int_equal(numeral_integer(bytes_of("0x1p3"), FRACTION_ROUNDED, &value), NUMERAL_MALFORMED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numerals_are_read_as_the_c_library_does),
        cmocka_unit_test(integer_numerals_round_without_a_float),
        cmocka_unit_test(random_numbers_round_as_in_libc),
        cmocka_unit_test(halfway_cases_round_to_even),
        cmocka_unit_test(only_whole_groups_part_thousands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
