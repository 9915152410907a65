// All rows are compared on their first digit. The pairs that tie there go on together, a digit at a time; one whose
// next digit has another position than that of the first such pair finishes alone.
#include "reduce/sort/steps.h"

// Pairs of neighbours that agree up to and with their digit at `at`.
typedef struct {
    DigitPosition at;
    uint32_t count;
    uint32_t later[ROW_BATCH]; // each one's second row, in the batch
    uint64_t digits[ROW_BATCH];
} Pairs;

static inline Step step_between(uint64_t before, uint64_t after) {
    return (Step)((after > before) * STEP_UP + (after < before) * STEP_DOWN);
}

static Step step_from(const SortOrder *order, DigitPosition at, const char *before, const char *after) {
    uint64_t digits[2];
    do {
        sort_digits(order, at, (const char *const[]){before, after}, 2, digits);
    } while (digits[0] == digits[1] && sort_advance(order, &at, digits[0]));
    return step_between(digits[0], digits[1]);
}

// NOLINTBEGIN(clang-analyzer-core.*): sort_digits() fills as many as it is given
static void compare_next_digits(const SortOrder *order, const char *last, const RowBatch *batch, Pairs *pairs,
                                Step *steps) {
    const char *rows[2][ROW_BATCH];
    uint64_t digits[2][ROW_BATCH];
    const DigitPosition at = pairs->at;
    DigitPosition next = at;
    bool goes_on = false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < pairs->count; i++) {
        if (i == 0 || pairs->digits[i] != pairs->digits[i - 1]) {
            next = at;
            goes_on = sort_advance(order, &next, pairs->digits[i]);
        }
        if (!goes_on)
            continue;
        const uint32_t later = pairs->later[i];
        rows[0][count] = later ? batch->rows[later - 1] : last;
        rows[1][count] = batch->rows[later];
        if (count == 0)
            pairs->at = next;
        if (same_position(next, pairs->at))
            pairs->later[count++] = later;
        else
            steps[later] = step_from(order, next, rows[0][count], rows[1][count]);
    }
    pairs->count = 0;
    if (count == 0)
        return;
    sort_digits(order, pairs->at, rows[0], count, digits[0]);
    sort_digits(order, pairs->at, rows[1], count, digits[1]);
    for (uint32_t i = 0; i < count; i++) {
        steps[pairs->later[i]] = step_between(digits[0][i], digits[1][i]);
        if (digits[0][i] != digits[1][i])
            continue;
        pairs->later[pairs->count] = pairs->later[i];
        pairs->digits[pairs->count++] = digits[0][i];
    }
}

// `digits` begins with that of the row before the first.
VECTORISED static void compare_first_digits(const uint64_t *digits, size_t count, Step *restrict steps, Pairs *pairs) {
    for (size_t i = 0; i < count; i++)
        steps[i] = step_between(digits[i], digits[i + 1]);
    pairs->at = (DigitPosition){0};
    pairs->count = 0;
    if (!memchr(steps, STEP_LEVEL, count))
        return;
    for (size_t i = 0; i < count; i++)
        pairs->later[i] = steps[i];
    pairs->count = pick_marked(pairs->later, MARK_ZERO, NULL, (uint32_t)count, pairs->later);
    for (size_t i = 0; i < pairs->count; i++)
        pairs->digits[i] = digits[pairs->later[i]];
}
// NOLINTEND(clang-analyzer-core.*)

bool find_steps(StepFinder *finder, const RowBatch *batch, Step *steps) {
    if (batch->count == 0)
        return true;
    const SortOrder *order = &finder->order;
    const char *last = finder->last.size ? finder->last.data : batch->rows[0];
    uint64_t digits[ROW_BATCH + 1];
    Pairs pairs;
    sort_digits(order, (DigitPosition){0}, &last, 1, digits);
    sort_digits(order, (DigitPosition){0}, batch->rows, batch->count, digits + 1);
    compare_first_digits(digits, batch->count, steps, &pairs);
    while (pairs.count)
        compare_next_digits(order, last, batch, &pairs, steps);
    if (!finder->last.size)
        steps[0] = STEP_UP;
    last = batch->rows[batch->count - 1];
    finder->last.size = 0;
    return buffer_append(finder->ctx, &finder->last, last, row_size(order->layout, last));
}
