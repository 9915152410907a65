// The parts of times, and times rounded down to spans. A kernel first takes the days or seconds of all its rows, and
// then the part, so that each loop divides by constants.
#include "expr/kernels/time.h"
#include "types/time_read.h"

void instant_days(const Operand *instants, size_t rows, int64_t *days) {
    if (instants->type.unit != UNIT_DAY) {
        count_spans(instants, rows, DAY_SECONDS, days);
        return;
    }
    for (size_t row = 0; row < rows; row++)
        days[row] = count_fits(UNIT_DAY, operand_int64(instants, row)) ? operand_int64(instants, row) : 0;
}

// There is no century 0.
ALWAYS_INLINE int64_t ordinal_of(int64_t year, int64_t years) {
    return year > 0 ? (year - 1) / years + 1 : year / years - 1;
}

ALWAYS_INLINE int64_t part_of_day(Operator part, int64_t day) {
    const CivilDate date = civil_of_days(day);
    // A week of ISO 8601 belongs to the year of its Thursday.
    const int64_t thursday = day - weekday_of(day) + 3;
    const int64_t iso_year = civil_of_days(thursday).year;
    const int64_t week = (thursday - first_day_of_year(iso_year)) / WEEK_DAYS + 1;
    switch (part) {
    case OP_WEEK: return week;
    case OP_QUARTER: return (date.month + 2) / 3;
    case OP_DECADE: return date.year / 10;
    case OP_CENTURY: return ordinal_of(date.year, 100);
    case OP_MILLENNIUM: return ordinal_of(date.year, 1000);
    case OP_ISO_YEAR: return iso_year;
    case OP_YEAR_WEEK: return iso_year * 100 + (iso_year > 0 ? week : -week);
    case OP_DAY_OF_WEEK: return (weekday_of(day) + 1) % WEEK_DAYS;
    case OP_ISO_DAY_OF_WEEK: return weekday_of(day) + 1;
    default: return day - first_day_of_year(date.year) + 1;
    }
}

// A part below the second includes the seconds. The parts of a negative interval are all negative.
ALWAYS_INLINE int64_t part_of_clock(Operator part, int64_t nanoseconds) {
    const int64_t whole = span_length(part == OP_HOUR ? SPAN_DAY : part == OP_MINUTE ? SPAN_HOUR : SPAN_MINUTE);
    return nanoseconds % whole / span_length((TimeSpan)(part - OP_NANOSECOND));
}

static int64_t part_of_interval(Operator part, int64_t count, TimeUnit unit) {
    if ((unit == UNIT_MONTH) != (part >= OP_MONTH))
        return part == OP_QUARTER;
    if (unit == UNIT_MONTH)
        return part == OP_MONTH     ? count % YEAR_MONTHS
               : part == OP_QUARTER ? count % YEAR_MONTHS / 3 + 1
                                    : count / span_length((TimeSpan)(part - OP_NANOSECOND));
    const int64_t day = unit_ratio(UNIT_DAY, unit);
    return part == OP_DAY ? count / day : part_of_clock(part, count % day * unit_nanoseconds(unit));
}

#define EACH_ROW(formula)                                                                                              \
    for (size_t row = 0; row < rows; row++)                                                                            \
    result[row] = (formula)

typedef enum { TAKE_YEAR, TAKE_MONTH, TAKE_DAY, TAKE_MONTHS, TAKE_FIRST_OF_MONTH } Taken;

ALWAYS_INLINE int64_t take_from(CivilDate date, int64_t day, Taken taken) {
    switch (taken) {
    case TAKE_YEAR: return date.year;
    case TAKE_MONTH: return date.month;
    case TAKE_DAY: return date.day;
    case TAKE_MONTHS: return months_of_civil(date);
    default: return day - date.day + 1;
    }
}

// The commonest uses of the calendar, in place of each day.
VECTORISED static void take_from_days(Taken taken, size_t rows, int64_t *result) {
    int64_t are_usual = 1;
    for (size_t row = 0; row < rows; row++)
        are_usual &= day_is_usual(result[row]);
    if (!are_usual) {
        EACH_ROW(take_from(civil_of_days(result[row]), result[row], taken));
        return;
    }
    switch (taken) {
#define CASE(TAKEN)                                                                                                    \
    case TAKEN: EACH_ROW(take_from(civil_of_usual_days(result[row]), result[row], TAKEN)); break
        CASE(TAKE_YEAR);
        CASE(TAKE_MONTH);
        CASE(TAKE_DAY);
        CASE(TAKE_MONTHS);
        CASE(TAKE_FIRST_OF_MONTH);
#undef CASE
    }
}

bool kernel_time_part(Call *call) {
    const Operand *times = &call->operands[0];
    const Operator part = call->expr->op;
    const TimeUnit unit = times->type.unit;
    const size_t rows = call->rows;
    int64_t *result = call->values;
    if (times->type.meaning == MEANING_INTERVAL) {
        EACH_ROW(part_of_interval(part, operand_int64(times, row), unit));
    } else if (part < OP_SECOND) {
        EACH_ROW(part_of_clock(part, floor_modulo(operand_int64(times, row), unit_ratio(UNIT_DAY, unit)) *
                                         unit_nanoseconds(unit)));
    } else if (part < OP_DAY) {
        count_spans(times, rows, 1, result);
        EACH_ROW(part == OP_HOUR     ? floor_modulo(result[row], DAY_SECONDS) / 3600
                 : part == OP_MINUTE ? floor_modulo(result[row], 3600) / 60
                                     : floor_modulo(result[row], 60));
    } else {
        instant_days(times, rows, result);
        if (part == OP_YEAR || part == OP_MONTH || part == OP_DAY)
            take_from_days(part == OP_YEAR ? TAKE_YEAR : part == OP_MONTH ? TAKE_MONTH : TAKE_DAY, rows, result);
        else
            EACH_ROW(part_of_day(part, result[row]));
    }
    return true;
}

static double quotient(int64_t count, int64_t divisor) {
    const bool is_exact = count > -((int64_t)1 << 53) && count < (int64_t)1 << 53;
    return is_exact ? (double)count / (double)divisor : (double)((long double)count / divisor);
}

// The count in another unit drops what is finer, towards zero.
bool kernel_epoch(Call *call) {
    static const double JULIAN_1970 = 2440588;
    const Operand *times = &call->operands[0];
    const Operator op = call->expr->op;
    const TimeUnit from = times->type.unit;
    const TimeUnit to = op == OP_JULIAN ? UNIT_DAY : (TimeUnit)(UNIT_SECOND + (op - OP_EPOCH));
    const int64_t factor = from <= to ? unit_ratio(from, to) : 1;
    const int64_t divisor = from <= to ? 1 : unit_ratio(to, from);
    for (size_t row = 0; row < call->rows; row++) {
        const int64_t count = operand_int64(times, row);
        if (op == OP_JULIAN)
            ((double *)call->values)[row] =
                (double)floor_divide(count, divisor) + JULIAN_1970 + quotient(floor_modulo(count, divisor), divisor);
        else if (op == OP_EPOCH)
            ((double *)call->values)[row] = quotient(count, divisor) * (double)factor;
        else
            call_set_time(call, row, divisor > 1 ? count / divisor : (int128)count * factor);
    }
    return true;
}

static TimeSpan span_of(const Call *call) {
    TimeSpan span = SPAN_DAY;
    (void)span_find(call_subject(call, 0), &span);
    return span;
}

// Numbers the spans of a second or more, and gives the one that each instant lies in.
static void number_spans(const Operand *instants, size_t rows, TimeSpan span, int64_t *result) {
    if (span == SPAN_SECOND)
        count_spans(instants, rows, 1, result);
    else if (span == SPAN_MINUTE)
        count_spans(instants, rows, 60, result);
    else if (span == SPAN_HOUR)
        count_spans(instants, rows, 3600, result);
    else
        instant_days(instants, rows, result);
    if (span >= SPAN_MONTH)
        take_from_days(TAKE_MONTHS, rows, result);
    const int64_t months = span_length(span);
    if (span > SPAN_MONTH)
        EACH_ROW(floor_divide(result[row], months));
}

// The same for a part of a second, in 128 bits.
static int128 number_fraction(const Operand *instants, size_t row, TimeSpan span) {
    const int64_t own = unit_nanoseconds(instants->type.unit);
    const int64_t count = operand_int64(instants, row);
    return own >= span_length(span) ? (int128)count * (own / span_length(span))
                                    : floor_divide(count, span_length(span) / own);
}

bool kernel_date_trunc(Call *call) {
    const Operand *instants = &call->operands[1];
    const TimeSpan span = span_of(call);
    // The result has the span's unit, or the instants' own if that is coarser.
    const TimeSpan counted = span < SPAN_SECOND ? (TimeSpan)(UNIT_NANOSECOND - call->expr->type.unit) : span;
    const int64_t length = span_length(span);
    const int64_t seconds = span >= SPAN_DAY ? DAY_SECONDS : length / SECOND_NANOSECONDS;
    int64_t *result = call->values;
    const size_t rows = call->rows;
    if (span >= SPAN_SECOND)
        number_spans(instants, rows, span == SPAN_MONTH ? SPAN_DAY : span, result);
    if (span == SPAN_WEEK)
        EACH_ROW(result[row] - weekday_of(result[row]));
    if (span == SPAN_MONTH)
        take_from_days(TAKE_FIRST_OF_MONTH, rows, result);
    if (span > SPAN_MONTH)
        EACH_ROW(days_of_civil(civil_of_months(result[row] * length)));
    for (size_t row = 0; row < rows; row++)
        call_set_time(call, row,
                      span < SPAN_SECOND ? number_fraction(instants, row, counted) : (int128)result[row] * seconds);
    return true;
}

// Counts the starts of spans that lie between the two. Weeks alone are seven days from any day.
bool kernel_date_diff(Call *call) {
    const TimeSpan span = span_of(call);
    int64_t from[BATCH_ROWS];
    int64_t *to = call->values;
    if (span >= SPAN_SECOND) {
        number_spans(&call->operands[1], call->rows, span, from);
        number_spans(&call->operands[2], call->rows, span, to);
    }
    for (size_t row = 0; row < call->rows; row++)
        call_set_time(call, row,
                      span < SPAN_SECOND ? number_fraction(&call->operands[2], row, span) -
                                               number_fraction(&call->operands[1], row, span)
                      : span == SPAN_WEEK ? (to[row] - from[row]) / WEEK_DAYS
                                          : (int128)to[row] - from[row]);
    return true;
}

// How far `value` lies past the last start of a bucket. `phase` is that of the origin, and below `width`.
ALWAYS_INLINE int64_t past_start(int64_t value, int64_t phase, int64_t width) {
    const int64_t past = floor_modulo(value, width) - phase;
    return past < 0 ? past + width : past;
}

bool kernel_time_bucket(Call *call) {
    const bool in_months = call->operands[0].type.unit == UNIT_MONTH;
    int64_t origin_months[BATCH_ROWS];
    Operand times = call->operands[1];
    Operand origins = call->operands[2];
    if (in_months) {
        number_spans(&times, call->rows, SPAN_MONTH, call->values);
        number_spans(&origins, origins.mask ? call->rows : 1, SPAN_MONTH, origin_months);
        times = (Operand){.values = call->values, .mask = SIZE_MAX};
        origins.values = origin_months;
    }
    const bool phase_varies = origins.mask || call->operands[0].mask;
    int64_t phase = 0;
    for (size_t row = 0; row < call->rows; row++) {
        const int64_t width = operand_int64(&call->operands[0], row);
        if (width <= 0) {
            if (!call_skips(call, row))
                call_fault(call, row, "a width that is not above zero");
            call_set_time(call, row, 0);
            continue;
        }
        if (row == 0 || phase_varies)
            phase = floor_modulo(operand_int64(&origins, row), width);
        int128 start = (int128)operand_int64(&times, row) - past_start(operand_int64(&times, row), phase, width);
        if (in_months)
            start = start < -YEAR_LIMIT * YEAR_MONTHS
                        ? INT128_LOWEST
                        : (int128)days_of_civil(civil_of_months((int64_t)start)) * DAY_SECONDS;
        call_set_time(call, row, start);
    }
    return true;
}

bool kernel_last_day(Call *call) {
    int64_t *days = call->values;
    instant_days(&call->operands[0], call->rows, days);
    for (size_t row = 0; row < call->rows; row++) {
        const CivilDate date = civil_of_days(days[row]);
        call_set_time(call, row, days[row] - date.day + days_in_month(date.year, date.month));
    }
    return true;
}
