// What the kernels of times share.
#pragma once

#include "expr/kernels/kernel.h"

#define TIME_OVERFLOW "an overflow of time"

// Stores a count of the result's unit, or marks the row if there is no such time.
ALWAYS_INLINE void call_set_time(Call *call, size_t row, int128 count) {
    const bool fits = count_fits(call->expr->type.unit, count);
    ((int64_t *)call->values)[row] = fits ? (int64_t)count : 0;
    if (!fits && !call_skips(call, row))
        call_fault(call, row, TIME_OVERFLOW);
}

// The whole spans of `seconds` from 1970 to each instant, which is a multiplication where `seconds` is a constant.
ALWAYS_INLINE void count_spans(const Operand *instants, size_t rows, int64_t seconds, int64_t *restrict spans) {
    switch (instants->type.unit) {
#define CASE(UNIT)                                                                                                     \
    case UNIT:                                                                                                         \
        for (size_t row = 0; row < rows; row++)                                                                        \
            spans[row] = floor_divide(operand_int64(instants, row), seconds * unit_ratio(UNIT_SECOND, UNIT));          \
        break
        CASE(UNIT_SECOND);
        CASE(UNIT_MILLISECOND);
        CASE(UNIT_MICROSECOND);
        CASE(UNIT_NANOSECOND);
#undef CASE
    default:
        for (size_t row = 0; row < rows; row++)
            spans[row] = floor_divide(moment_of(operand_int64(instants, row), UNIT_DAY).seconds, seconds);
    }
}

// The day of each instant. Whatever lies under a NULL gives some day that the calendar takes.
void instant_days(const Operand *instants, size_t rows, int64_t *days);
