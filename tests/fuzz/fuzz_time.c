// A libFuzzer target: any text is no time, or one that is written and read back equal. A second line is a format.
#include "types/time_format.h"
#include "types/time_text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_instant(const Instant *instant) {
    const Type type = instant_type(instant);
    char text[VALUE_TEXT_BYTES];
    int64_t count = 0;
    Instant again;
    if (moment_count(instant->moment, type.unit, &count) &&
        (instant_read((Bytes){text, time_text(type, count, text)}, DATE_ORDER_UNKNOWN, &again) != TIME_VALID ||
         again.moment.seconds != instant->moment.seconds || again.moment.nanoseconds != instant->moment.nanoseconds))
        abort();
}

static void check_interval(const Interval *interval) {
    const Type type = interval_type_of(interval);
    char text[VALUE_TEXT_BYTES];
    int64_t count = 0;
    int64_t count_again = 0;
    Interval again;
    if (interval_count(interval, type.unit, &count) &&
        (!interval_read((Bytes){text, time_text(type, count, text)}, &again) ||
         !interval_count(&again, type.unit, &count_again) || count_again != count))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Bytes input = {(const char *)data, size};
    const Bytes text = {input.data, min_u64(bytes_find(input, bytes_of("\n")), size)};
    const Bytes second_line = bytes_after(input, min_u64(text.size + 1, size));
    Instant instant;
    Interval interval;
    TimeFormat format;
    if (interval_read(text, &interval))
        check_interval(&interval);
    if (!time_format_parse(second_line, FORMAT_TO_READ, &format) && time_format_read(&format, text, &instant))
        check_instant(&instant);
    for (DateOrder order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_MONTH_FIRST; order++)
        if (instant_read(text, order, &instant) == TIME_VALID)
            check_instant(&instant);
    char written[FORMATTED_TIME_BYTES];
    size_t written_size = 0;
    if (!time_format_parse(second_line, FORMAT_TO_WRITE, &format) &&
        time_format_write(&format, instant.moment, written, &written_size) && written_size == 0)
        abort();
    return 0;
}
