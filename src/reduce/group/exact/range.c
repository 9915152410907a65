// head_add() for states that lie side by side, without a branch, so that it runs on whole registers. A head that
// refuses its value stays as it was, and is seen to afterwards.
#include "base/real_bits.h"
#include "data/batch.h"
#include "reduce/group/exact/sum.h"

#include <assert.h>

enum { HEAD_WORDS = sizeof(Head) / sizeof(uint64_t) };

ALWAYS_INLINE bool add_to_heads(uint64_t *restrict states, const double *restrict values, const uint8_t *restrict nulls,
                                size_t rows, uint64_t *restrict refused, size_t words) {
    uint64_t any = 0;
    for (size_t i = 0; i < rows; i++) {
        const uint64_t present = nulls ? (uint64_t)nulls[i] - 1 : UINT64_MAX;
        const uint64_t old_high = states[i * words];
        const uint64_t old_low = states[i * words + 1];
        const Head first = two_sum(real_of_bits(old_high), real_of_bits(bits_of_real(values[i]) & present));
        const double low = real_of_bits(old_low) + first.low;
        const uint64_t errors = bits_of_real((low - real_of_bits(old_low)) - first.low) |
                                bits_of_real((low - first.low) - real_of_bits(old_low));
        const uint64_t stays = errors << 1 ? UINT64_MAX : 0;
        states[i * words] = (old_high & stays) | (bits_of_real(first.high) & ~stays);
        states[i * words + 1] = (old_low & stays) | (bits_of_real(low) & ~stays);
        if (words > HEAD_WORDS)
            states[i * words + HEAD_WORDS] -= present;
        refused[i] = stays;
        any |= stays;
    }
    return any != 0;
}

VECTORISED static bool add_range(uint64_t *states, bool counts, const double *values, const uint8_t *nulls, size_t rows,
                                 uint64_t *refused) {
    if (nulls)
        return add_to_heads(states, values, nulls, rows, refused, HEAD_WORDS + 1);
    return counts ? add_to_heads(states, values, NULL, rows, refused, HEAD_WORDS + 1)
                  : add_to_heads(states, values, NULL, rows, refused, HEAD_WORDS);
}

bool sums_add_range(const SumColumn *column, size_t first, const double *values, const uint8_t *nulls, size_t rows) {
    const bool counts = column->stride > sizeof(Head);
    assert(rows <= BATCH_ROWS && column->stride == sizeof(Head) + counts * sizeof(int64_t));
    uint64_t refused[BATCH_ROWS];
    // Only a column that may have NULLs needs the count, and has it.
    if (!add_range((uint64_t *)(column->states + first * column->stride), counts, values, counts ? nulls : NULL, rows,
                   refused))
        return true;
    for (size_t i = 0; i < rows; i++)
        if (refused[i] && !sum_spill(sum_in_column(column, first + i), values[i], 1))
            return false;
    return true;
}
