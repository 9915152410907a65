// Times that Arrow stores otherwise than as our int64 counts.
#pragma once

#include "formats/memory/table.h"

static inline bool holding_is_of_times(Holding holding) {
    return holding >= HELD_AS_INT32 && holding <= HELD_AS_MONTH_DAY_TIME;
}

// Gives `count` items from `first` on in `unit`. Returns what is wrong with one that `nulls` does not mark, or NULL.
const char *held_times_unpack(const HeldColumn *held, uint64_t first, size_t count, const uint8_t *nulls, TimeUnit unit,
                              int64_t *times);

// Whether a value among the `rows` of a column that is HELD_AS_MONTH_DAY_TIME has months.
bool held_times_have_months(const HeldColumn *held, uint64_t rows, size_t items);
