#include "base/utf8.h"
#include "unit.h"

static void validity_follows_unicode(void **state) {
    (void)state;
    static const char *const valid[] = {
        "", "plain", "more than a word ä and more", "größe", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf"};
    static const char *const invalid[] = {"\x80",
                                          "a\xc3",
                                          "more than a word \xe4 and more",
                                          "\xc0\xaf",
                                          "\xc3(",
                                          "\xe0\x9f\xbf",
                                          "\xed\xa0\x80",
                                          "\xf4\x90\x80\x80",
                                          "\xc3\xa4\xa4"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_true(utf8_is_valid(bytes_of(valid[i])));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(utf8_is_valid(bytes_of(invalid[i])));
}

static void text_is_cut_between_characters(void **state) {
    (void)state;
    const Bytes text = bytes_of("a€ß");
    static const size_t boundaries[] = {0, 1, 1, 1, 4, 4, 6, 6};
    for (size_t offset = 0; offset < COUNT_OF(boundaries); offset++)
        assert_int_equal(utf8_boundary(text, offset), boundaries[offset]);
    assert_int_equal(utf8_last(text).size, 2);
    assert_int_equal(utf8_length(text), 3);
    assert_int_equal(utf8_length(bytes_of("\x80\x80z\xff")), 3);
}

static void case_changes_only_valid_letters(void **state) {
    (void)state;
    static const char *const capitals[][2] = {{"a", "A"},
                                              {"ä", "Ä"},
                                              {"ɐ", "Ɐ"},
                                              {"ß", "ß"},
                                              {"€", "€"},
                                              {"\xe4", "\xe4"},
                                              {"\xc1\xa1", "\xc1\xa1"},
                                              {"\xc3\xa4\xa4", "\xc3\xa4\xa4"}};
    for (size_t i = 0; i < COUNT_OF(capitals); i++) {
        char room[UTF8_LONGEST];
        const Bytes small = bytes_of(capitals[i][0]);
        const Bytes capital = bytes_of(capitals[i][1]);
        assert_int_equal(bytes_compare(utf8_change_case(small, true, room), capital), 0);
        assert_int_equal(bytes_compare(utf8_change_case(capital, false, room), small), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validity_follows_unicode),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(case_changes_only_valid_letters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
