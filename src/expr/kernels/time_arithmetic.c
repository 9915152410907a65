// Sums of times, and intervals scaled by numbers. All is exact in 128 bits, so only a result can overflow.
#include "expr/kernels/time.h"

#include <math.h>

// The day stays, or becomes the last of its month.
static void add_months(Call *call, int64_t sign) {
    const Operand *instants = &call->operands[0];
    const int64_t day = unit_ratio(UNIT_DAY, call->expr->type.unit);
    const int64_t ratio = unit_ratio(instants->type.unit, call->expr->type.unit);
    int64_t days[BATCH_ROWS];
    instant_days(instants, call->rows, days);
    for (size_t row = 0; row < call->rows; row++) {
        const CivilDate from = civil_of_days(days[row]);
        const int128 months = months_of_civil(from) + (int128)sign * operand_int64(&call->operands[1], row);
        if (months < -YEAR_LIMIT * YEAR_MONTHS || months > YEAR_LIMIT * YEAR_MONTHS) {
            call_set_time(call, row, INT128_HIGHEST);
            continue;
        }
        const CivilDate to = civil_in_month(from, (int64_t)months);
        call_set_time(call, row,
                      (int128)operand_int64(instants, row) * ratio + (int128)(days_of_civil(to) - days[row]) * day);
    }
}

static Value refuse_months_and_more(Call *call, size_t row) {
    call_fault(call, row, "months with days or less, which make no interval but can be added to a time,");
    return (Value){0};
}

// What brings an operand to the result's unit. A number beside a date, and the difference of two, count days.
static int64_t ratio_of(const Call *call, const Operand *operand) {
    return type_is_time(operand->type) && type_is_time(call->expr->type)
               ? unit_ratio(operand->type.unit, call->expr->type.unit)
               : 1;
}

bool kernel_time_sum(Call *call) {
    const Operand *left = &call->operands[0];
    const Operand *right = &call->operands[1];
    const int64_t sign = call->expr->op == OP_ADD ? 1 : -1;
    if ((left->type.unit == UNIT_MONTH) != (right->type.unit == UNIT_MONTH)) {
        if (call->expr->type.meaning == MEANING_INTERVAL)
            return call_each_row(call, refuse_months_and_more);
        add_months(call, sign);
        return true;
    }
    const int64_t ratios[] = {ratio_of(call, left), ratio_of(call, right)};
    if (ratios[0] == 1 && ratios[1] == 1 && call->expr->type.meaning != MEANING_DATE)
        return kernel_integer(call);
    for (size_t row = 0; row < call->rows; row++)
        call_set_time(call, row,
                      (int128)operand_int64(left, row) * ratios[0] +
                          (int128)operand_int64(right, row) * (sign * ratios[1]));
    return true;
}

// A float64 rounds as DuckDB's does, while it holds the count; a longer float takes the others.
static long double scaled(int128 count, double factor, bool divides) {
    if (count > -((int128)1 << 53) && count < (int128)1 << 53)
        return divides ? (double)(int64_t)count / factor : (double)(int64_t)count * factor;
    return divides ? (long double)count / factor : (long double)count * factor;
}

static void scale_row(Call *call, size_t row, int128 count) {
    const bool divides = call->expr->op == OP_DIVIDE;
    const bool is_real = kind_is_float(call->operands[1].type.kind);
    const Value factor = operand_value(&call->operands[1], row);
    bool is_whole = true;
    if (divides && (is_real ? factor.real == 0 : factor.integer == 0)) {
        call_nulls(call)[row] = 1;
    } else if (is_real && isnan(factor.real)) {
        call_fault(call, row, "NaN, which makes no time,");
    } else if (is_real) {
        const long double exact = scaled(count, factor.real, divides);
        const long double whole = rintl(exact);
        is_whole = whole == exact;
        call_set_time(call, row, fabsl(whole) < 0x1p63L ? (int64_t)whole : INT128_HIGHEST);
    } else {
        is_whole = count % factor.integer == 0;
        call_set_time(call, row,
                      factor.integer < 0 ? divide_rounding(-count, -factor.integer)
                                         : divide_rounding(count, factor.integer));
    }
    if (!is_whole && call->expr->type.unit == UNIT_MONTH)
        call_fault(call, row, "a part of a month, which has no length,");
}

bool kernel_interval_scaling(Call *call) {
    if (call->expr->op == OP_MULTIPLY && !kind_is_float(call->operands[1].type.kind))
        return kernel_integer(call);
    const int64_t ratio = ratio_of(call, &call->operands[0]);
    memset(call->values, 0, call->rows * sizeof(int64_t));
    for (size_t row = 0; row < call->rows; row++)
        if (!call_skips(call, row))
            scale_row(call, row, (int128)operand_int64(&call->operands[0], row) * ratio);
    return true;
}

static double interval_ratio(Call *call, size_t row) {
    const Operand *operands = call->operands;
    const int64_t divisor = operand_int64(&operands[1], row);
    if (divisor == 0)
        call_nulls(call)[row] = 1;
    return divisor == 0
               ? 0
               : (double)((long double)operand_int64(&operands[0], row) * unit_nanoseconds(operands[0].type.unit) /
                          ((long double)divisor * unit_nanoseconds(operands[1].type.unit)));
}

ROW_KERNEL(kernel_interval_ratio, real, interval_ratio(call, row))
