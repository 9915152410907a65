// Times from other times, from their parts and from text, and times as text by a format.
#include "expr/kernels/time.h"
#include "types/time_format.h"

#include <math.h>

// A CAST takes an instant's day, and otherwise the nearest count, with halves away from zero.
static int128 rounded_count(int128 nanoseconds, TimeUnit unit) {
    const int128 step = unit_nanoseconds(unit);
    return unit == UNIT_DAY ? nanoseconds / step - (nanoseconds % step < 0) : divide_rounding(nanoseconds, step);
}

static void convert_inexact(Call *call, size_t item) {
    const Operand *source = &call->operands[0];
    const Type type = call->expr->type;
    const bool is_coarser = type.unit < source->type.unit;
    if (call->expr->mode == CONVERT_OR_NULL)
        call_nulls(call)[item] = 1;
    else if (mode_is_cast(call->expr->mode) && is_coarser)
        ((int64_t *)call->values)[item] = (int64_t)rounded_count(operand_unitless(source, item).integer, type.unit);
    else
        call_refuse(call, item, is_coarser ? "a time that needs a CAST, since it has no exact equal," : TIME_OVERFLOW);
}

static void convert_times(Call *call) {
    const Operand *source = &call->operands[0];
    const Type type = call->expr->type;
    const size_t items = call->rows * type_items(type);
    if (type.unit == UNIT_DAY && mode_is_cast(call->expr->mode)) {
        instant_days(source, items, call->values);
        return;
    }
    // A constant that did not fold comes here with many rows.
    const size_t step = source->mask ? BATCH_ROWS : 1;
    uint8_t inexact[BATCH_ROWS];
    for (size_t first = 0; first < items; first += step) {
        const size_t count = min_u64(items - first, step);
        if (times_convert(source->type.unit, (const int64_t *)source->values + (first & source->mask), type.unit,
                          (int64_t *)call->values + first, inexact, count))
            continue;
        for (size_t i = 0; i < count; i++)
            if (inexact[i] && !operand_is_null(source, first + i))
                convert_inexact(call, first + i);
    }
}

// These two return the reason for a fault, or NULL. Microseconds are the unit that nobody chose, so they drop no digit.
static const char *count_of_text(Moment moment, TimeUnit unit, int64_t *count) {
    if (moment_count(moment, unit, count))
        return NULL;
    if (unit == UNIT_MICROSECOND && moment_unit(moment) > unit)
        return "text with nanoseconds, which needs TIMESTAMP_NS or %n,";
    const int128 rounded = rounded_count((int128)moment.seconds * SECOND_NANOSECONDS + moment.nanoseconds, unit);
    *count = (int64_t)rounded;
    return count_fits(unit, rounded) ? NULL : TIME_OVERFLOW;
}

static const char *parse_time(Bytes text, Type type, int64_t *count) {
    Interval interval;
    Instant instant;
    if (type.meaning == MEANING_INTERVAL)
        return !interval_read(text, &interval) ? "text that is not an interval"
               : interval.months               ? "text with months, which needs to_months(),"
                                               : count_of_text(interval.moment, type.unit, count);
    switch (instant_read(text, DATE_ORDER_UNKNOWN, &instant)) {
    case TIME_VALID:
        // A column that has 04/13/2020 may have 13/04/2020 too, and one row cannot tell.
        return instant.proves ? "a date whose order needs strptime()" : count_of_text(instant.moment, type.unit, count);
    case TIME_AMBIGUOUS:
    case TIME_SHORT_YEAR: return "a date whose order or century needs strptime()";
    default: return "text that is not a time";
    }
}

static Value parse_row(Call *call, size_t row) {
    int64_t count = 0;
    const char *reason = parse_time(bytes_trimmed(call_subject(call, row)), call->expr->type, &count);
    if (reason)
        call_refuse(call, row, reason);
    return (Value){.integer = reason ? 0 : count};
}

bool kernel_time_convert(Call *call) {
    if (call->operands[0].type.kind == TYPE_STRING)
        return call_each_row(call, parse_row);
    convert_times(call);
    return true;
}

static int64_t day_of_parts(Call *call, size_t row) {
    const int64_t month = operand_int64(&call->operands[1], row);
    const int64_t day = operand_int64(&call->operands[2], row);
    const CivilDate date = {operand_int64(&call->operands[0], row), (int32_t)month, (int32_t)day};
    if (date.month == month && date.day == day && civil_is_valid(date))
        return days_of_civil(date);
    call_fault(call, row, "a day that no calendar has");
    return 0;
}

ROW_KERNEL(kernel_make_date, integer, day_of_parts(call, row))

// 60 seconds, as a rounded or a leap second gives, and 24:00:00 run over into what follows.
static int64_t instant_of_parts(Call *call, size_t row) {
    const int64_t ratio = unit_ratio(UNIT_SECOND, call->expr->type.unit);
    const int64_t hour = operand_int64(&call->operands[3], row);
    const int64_t minute = operand_int64(&call->operands[4], row);
    const double seconds = operand_value(&call->operands[5], row).real;
    const int64_t day = day_of_parts(call, row);
    if (hour < 0 || minute < 0 || minute >= 60 || !(seconds >= 0 && seconds <= 60) ||
        hour >= 24 + (!minute && seconds == 0)) {
        call_fault(call, row, "a time that no day has");
        return 0;
    }
    const int128 count = (((int128)day * 24 + hour) * 60 + minute) * 60 * ratio + llround(seconds * (double)ratio);
    if (!count_fits(call->expr->type.unit, count))
        call_fault(call, row, TIME_OVERFLOW);
    return (int64_t)count;
}

ROW_KERNEL(kernel_make_timestamp, integer, instant_of_parts(call, row))

static Bytes formatted(Call *call, size_t row, const TimeFormat *format) {
    const Operand *times = &call->operands[0];
    char room[FORMATTED_TIME_BYTES];
    size_t size = 0;
    if (!time_format_write(format, moment_of(operand_int64(times, row), times->type.unit), room, &size))
        call_fault(call, row, "a year that is too far off to be formatted");
    char *text = size ? call_text(call, row, size) : NULL;
    return text ? (Bytes){memcpy(text, room, size), size} : bytes_of("");
}

bool kernel_strftime(Call *call) {
    TimeFormat format;
    (void)time_format_parse(operand_string(&call->operands[1], 0), FORMAT_TO_WRITE, &format);
    for (size_t row = 0; row < call->rows; row++)
        ((Bytes *)call->values)[row] = call_skips(call, row) ? bytes_of("") : formatted(call, row, &format);
    return !failed(call->workspace->text.ctx);
}

bool kernel_strptime(Call *call) {
    TimeFormat format;
    (void)time_format_parse(operand_string(&call->operands[1], 0), FORMAT_TO_READ, &format);
    int64_t *counts = memset(call->values, 0, call->rows * sizeof *counts);
    for (size_t row = 0; row < call->rows; row++) {
        Instant instant;
        const char *reason = call_skips(call, row) ? NULL
                             : time_format_read(&format, bytes_trimmed(call_subject(call, row)), &instant)
                                 ? count_of_text(instant.moment, call->expr->type.unit, &counts[row])
                                 : "text that is no time in this format";
        if (reason && call->expr->op == OP_TRY_STRPTIME)
            call_nulls(call)[row] = 1;
        else if (reason)
            call_fault(call, row, reason);
    }
    return true;
}
