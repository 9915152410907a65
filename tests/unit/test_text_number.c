// The short path, the general path and the C library must all read a number alike.
#include "formats/text/file.h"
#include "types/number_read.h"
#include "unit.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_numbers_round_as_in_libc),
        cmocka_unit_test(halfway_cases_round_to_even),
        cmocka_unit_test(only_whole_groups_part_thousands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
