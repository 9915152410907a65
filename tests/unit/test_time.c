// The calendar, times as text and back, and scales.
#include "unit.h"

#include "types/scale.h"
#include "types/time_format.h"
#include "types/time_text.h"

#include <time.h>

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 29;
}

static void the_calendar_is_that_of_the_c_library(void **state) {
    (void)state;
    for (int64_t day = -1000000; day < 1000000; day += day % 5 ? 1 : 3) {
        struct tm parts;
        assert_non_null(gmtime_r(&(time_t){day * DAY_SECONDS}, &parts));
        const CivilDate date = civil_of_days(day);
        assert_true(date.year == parts.tm_year + 1900 && date.month == parts.tm_mon + 1 && date.day == parts.tm_mday);
        assert_true(civil_is_valid(date) && days_of_civil(date) == day);
        const CivilDate usual = day_is_usual(day) ? civil_of_usual_days(day) : date;
        assert_memory_equal(&usual, &date, sizeof date);
        assert_true((weekday_of(day) + 1) % WEEK_DAYS == parts.tm_wday);
        assert_true((civil_of_days(day + 1).day == 1) == (date.day == days_in_month(date.year, date.month)));
    }
}

static void every_time_reads_back(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        const TimeUnit unit = (TimeUnit)(UNIT_MONTH + round % 6);
        const bool is_interval = unit == UNIT_MONTH || (unit != UNIT_DAY && round % 5 < 2);
        const Type type = is_interval ? interval_type(unit) : unit == UNIT_DAY ? date_type() : timestamp_type(unit);
        int64_t count =
            round < 60 ? (round < 30 ? INT64_MIN : INT64_MAX) : (int64_t)next_random(&seed) >> next_random(&seed) % 64;
        if (!is_interval && unit <= UNIT_SECOND)
            count %= YEAR_LIMIT * 365 * unit_ratio(UNIT_DAY, unit);
        char text[VALUE_TEXT_BYTES];
        const Bytes written = {text, time_text(type, count, text)};
        assert_true(written.size < VALUE_TEXT_BYTES);
        Instant instant;
        Interval interval;
        int64_t read = 0;
        const bool is_read = is_interval ? interval_read(written, &interval) && interval_count(&interval, unit, &read)
                                         : instant_read(written, DATE_ORDER_UNKNOWN, &instant) == TIME_VALID &&
                                               moment_count(instant.moment, unit, &read);
        assert_string_equal(is_read && read == count ? text : "not read back", text);
    }
}

static const char *read_as(const char *text, DateOrder order) {
    static const char *const names[] = {
        [TIME_NONE] = "none", [TIME_AMBIGUOUS] = "ambiguous", [TIME_SHORT_YEAR] = "short", [TIME_INVALID] = "invalid"};
    static char written[VALUE_TEXT_BYTES];
    Instant instant;
    int64_t count = 0;
    const TimeStatus status = instant_read(bytes_of(text), order, &instant);
    if (status != TIME_VALID)
        return names[status];
    assert_true(moment_count(instant.moment, instant_type(&instant).unit, &count));
    time_text(instant_type(&instant), count, written);
    return written;
}

static void dates_are_read_as_people_spell_them(void **state) {
    (void)state;
    static const char *const cases[][12] = {
        {"2020-03-04", "2020/3/4", "2020.03.04", "04.03.2020", "4.3.2020", "4. 3. 2020", "4 Mar 2020", "04-MAR-2020",
         "04mar2020", "March 4, 2020", "Wed, 4th March 2020", "2020-Mar-04"},
        {"2020-03-14", "14/03/2020", "3/14/2020", "03-14-2020", "Mar. 14 2020"},
        {"2020-03-04 12:30:00", "2020-03-04T12:30Z", "2020-03-04 12:30:00 UTC", "4 Mar 2020, 12:30 pm",
         "20200304T123000", "2020-03-04 13:30:00+01", "2020-03-04T07:00:00-05:30", "2020-03-04 14:30 +0200",
         "2020-03-04 13:30 GMT+1"},
        {"2020-03-04 00:00:00.25", "2020-03-04 12:00:00,25 AM", "2020-03-04 0:00:00.2500000009"},
        {"2020-03-01 00:00:00", "2020-02-29 24:00:00"},
        {"ambiguous", "04/03/2020", "4-3-2020 10:00"},
        {"short", "3/4/20", "04.03.20", "4 Mar 20"},
        {"invalid", "2021-02-29", "2020-13-01", "0000-00-00", "13/13/2020", "2020-03-04 25:00", "2016-12-31 23:59:60",
         "2020-03-04 12:30 CET", "2020-03-04 13:30 PM"},
        {"none", "", "20200304", "2020-03", "1.2.3", "2020.1.3", "12:30:00", "10.0.0.1", "2020-03-04x",
         "2020-03-04 and more", "2020-03/04", "May"},
        {"none", "1 2 2020", "12345-6-7", "2020-03-041", "Mar Apr 2020", "55-66-77", "555-12-1234"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t j = 1; j < COUNT_OF(cases[i]) && cases[i][j]; j++)
            assert_string_equal(strcmp(read_as(cases[i][j], DATE_ORDER_UNKNOWN), cases[i][0]) ? "misread" : cases[i][j],
                                cases[i][j]);
    assert_string_equal(read_as("04/03/2020", DATE_ORDER_DAY_FIRST), "2020-03-04");
    assert_string_equal(read_as("04/03/2020", DATE_ORDER_MONTH_FIRST), "2020-04-03");
    assert_string_equal(read_as("14/03/2020", DATE_ORDER_MONTH_FIRST), "invalid");
    assert_string_equal(read_as("04.03.2020", DATE_ORDER_MONTH_FIRST), "2020-03-04");
}

static void a_format_takes_no_zone_by_name_and_no_day_that_is_not_there(void **state) {
    (void)state;
    TimeFormat format;
    Instant instant;
    assert_null(time_format_parse(bytes_of("%d.%m.%y %H:%M:%S.%g %Z"), FORMAT_TO_READ, &format));
    assert_true(time_format_read(&format, bytes_of("31.12.69 23:59:59.25 UTC"), &instant));
    assert_true(instant.moment.seconds == -1 && instant.moment.nanoseconds == 250000000);
    assert_false(time_format_read(&format, bytes_of("31.12.69 23:59:59.25 EST"), &instant));
    assert_false(time_format_read(&format, bytes_of("31.11.69 23:59:59.25 UTC"), &instant));
    assert_false(time_format_read(&format, bytes_of("31.12.69 23:59:59.25 UTC+1"), &instant));
    assert_non_null(time_format_parse(bytes_of("%s"), FORMAT_TO_READ, &format));
    assert_non_null(time_format_parse(bytes_of("%999999d"), FORMAT_TO_WRITE, &format));
}

static void equal_scales_are_one_and_keep_any_labels(void **state) {
    (void)state;
    Context ctx;
    context_init(&ctx);
    const Bytes labels[] = {bytes_of("low, 5%2C"), {"a\0b", 3}, bytes_of(""), bytes_of("höch")};
    const Scale *order = scale_of_labels(&ctx, labels, COUNT_OF(labels));
    assert_ptr_equal(scale_from_text(&ctx, order->text), order);
    uint32_t place = 0;
    for (uint32_t i = 0; i < COUNT_OF(labels); i++)
        assert_true(scale_find_label(order, labels[i], &place) && place == i);
    assert_false(scale_find_label(order, bytes_of("a"), &place));
    assert_int_equal(scales_united(order, scale_of_labels(&ctx, labels, 2))->label_count, 0);
    assert_true(scales_mix(scale_of_count(&ctx, "days"), scale_of_count(&ctx, "days")));
    assert_false(scales_mix(scale_of_count(&ctx, "days"), scale_of_count(&ctx, "hours")));
    assert_null(scale_from_text(&ctx, "orderly"));
    context_free(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_is_that_of_the_c_library),
        cmocka_unit_test(every_time_reads_back),
        cmocka_unit_test(dates_are_read_as_people_spell_them),
        cmocka_unit_test(a_format_takes_no_zone_by_name_and_no_day_that_is_not_there),
        cmocka_unit_test(equal_scales_are_one_and_keep_any_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
