#include "unit.h"

#include "base/hash.h"
#include "base/marks.h"

enum { MOST = 200, GUARD = 0xdead };

static void check(Picker pick, const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count) {
    uint32_t kept[MOST + 1];
    uint32_t in_place[MOST];
    for (uint32_t i = 0; i <= MOST; i++)
        kept[i] = GUARD;
    memcpy(in_place, marks, sizeof in_place);
    const uint32_t picked = pick(marks, wanted, values, count, kept);
    assert_int_equal(pick(in_place, wanted, values, count, in_place), picked);
    uint32_t expected = 0;
    for (uint32_t i = 0; i < count; i++) {
        if ((marks[i] != 0) != (wanted == MARK_NONZERO))
            continue;
        assert_int_equal(kept[expected], values ? values[i] : i);
        assert_int_equal(in_place[expected], kept[expected]);
        expected++;
    }
    assert_int_equal(picked, expected);
    assert_int_equal(kept[count], GUARD);
}

static void every_form_equals_the_plain_loop(void **state) {
    (void)state;
    const Picker pickers[] = {picker_for(0), picker_for(256), pick_marked};
    uint32_t marks[MOST];
    uint32_t values[MOST];
    for (uint32_t count = 0; count <= MOST; count++)
        for (uint32_t quarters = 0; quarters <= 4; quarters++) {
            for (uint32_t i = 0; i < MOST; i++) {
                values[i] = hash_finish(hash_word(hash_start(count), i));
                marks[i] = values[i] % 4 < quarters ? 1U << (i % 32) : 0;
            }
            for (size_t i = 0; i < COUNT_OF(pickers); i++)
                for (Mark wanted = MARK_ZERO; wanted <= MARK_NONZERO; wanted++) {
                    check(pickers[i], marks, wanted, values, count);
                    check(pickers[i], marks, wanted, NULL, count);
                }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_equals_the_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
