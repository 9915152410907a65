// Only pointers move. A stack holds the runs of rows whose keys agree so far; at first that is all rows, at the first
// digit. Rows in different runs are in their final order. A run is sorted on its current digit, by insertion if it is
// short, and else by two radix passes on the leading bits in which its digits differ. Rows that still tie become a new
// run: at the same digit if low bits were left out, else at the next, and not at all once their key has ended.
#include "reduce/sort/sorter.h"

// Two passes sort on SPARE_BITS more than it takes to number the rows, which leaves few of them tied.
enum { MOST_INSERTED = 20, MOST_PASS_BITS = 11, SPARE_BITS = 6, INDEX_BITS = 32 };

// Rows whose keys agree before `at`.
typedef struct {
    uint32_t first;
    uint32_t count;
    DigitPosition at;
} TiedRun;

static bool copy_rows(RowSink *sink, const RowBatch *batch) {
    Sorter *sorter = (Sorter *)sink;
    const RowLayout *layout = sorter->order->layout;
    sorter->count += batch->count;
    if (batch->packed && batch->count)
        return buffer_append(sorter->ctx, &sorter->copies, batch->rows[0], batch->count * batch->width);
    for (uint32_t i = 0; i < batch->count; i++)
        if (!buffer_append(sorter->ctx, &sorter->copies, batch->rows[i], row_size(layout, batch->rows[i])))
            return false;
    return true;
}

Sorter sorter_for(Context *ctx, const SortOrder *order) {
    return (Sorter){.sink = {copy_rows}, .ctx = ctx, .order = order};
}

void sorter_free(Sorter *sorter) {
    buffer_free(&sorter->copies);
    buffer_free(&sorter->rows);
    buffer_free(&sorter->runs);
    for (size_t i = 0; i < COUNT_OF(sorter->scratch); i++)
        buffer_free(&sorter->scratch[i]);
}

void sorter_take_rows(Sorter *sorter, Sorter *kept) {
    const Buffer dropped = sorter->copies;
    sorter->copies = kept->copies;
    sorter->count = kept->count;
    kept->copies = dropped;
}

void sorter_clear(Sorter *sorter) {
    sorter->count = 0;
    sorter->copies.size = 0;
}

static uint32_t bit_width(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

static bool defer(Sorter *sorter, TiedRun run) {
    return buffer_append(sorter->ctx, &sorter->runs, &run, sizeof run);
}

static bool defer_past(Sorter *sorter, TiedRun run, uint64_t digit) {
    return !sort_advance(sorter->order, &run.at, digit) || defer(sorter, run);
}

static bool sort_by_insertion(Sorter *sorter, TiedRun run, const char **rows, uint64_t *digits) {
    for (uint32_t i = 1; i < run.count; i++) {
        const uint64_t digit = digits[i];
        const char *row = rows[i];
        uint32_t to = i;
        for (; to > 0 && digits[to - 1] > digit; to--) {
            digits[to] = digits[to - 1];
            rows[to] = rows[to - 1];
        }
        digits[to] = digit;
        rows[to] = row;
    }
    for (uint32_t first = 0, end = 1; end <= run.count; end++) {
        if (end < run.count && digits[end] == digits[first])
            continue;
        if (end - first > 1 && !defer_past(sorter, (TiedRun){run.first + first, end - first, run.at}, digits[first]))
            return false;
        first = end;
    }
    return true;
}

// Returns the greatest digit less the least.
VECTORISED static uint64_t find_spread(const uint64_t *digits, size_t count, uint64_t *least) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = min_u64(low, digits[i]);
        high = max_u64(high, digits[i]);
    }
    *least = low;
    return high - low;
}

// An entry is the leading bits in which digits differ, above the row's index.
VECTORISED static void make_entries(uint64_t *digits, size_t count, uint64_t least, uint32_t dropped_bits) {
    for (size_t i = 0; i < count; i++)
        digits[i] = (digits[i] - least) >> dropped_bits << INDEX_BITS | i;
}

static void sort_entries(uint64_t *restrict entries, uint64_t *restrict spare, size_t count, uint32_t pass_bits) {
    uint32_t low[1 << MOST_PASS_BITS];
    uint32_t high[1 << MOST_PASS_BITS];
    const size_t mask = ((size_t)1 << pass_bits) - 1;
    const uint32_t high_shift = INDEX_BITS + pass_bits;
    memset(low, 0, (mask + 1) * sizeof *low);
    memset(high, 0, (mask + 1) * sizeof *high);
    for (size_t i = 0; i < count; i++) {
        low[entries[i] >> INDEX_BITS & mask]++;
        high[entries[i] >> high_shift]++;
    }
    for (uint32_t i = 0, low_sum = 0, high_sum = 0; i <= mask; i++) {
        low_sum += low[i];
        low[i] = low_sum - low[i];
        high_sum += high[i];
        high[i] = high_sum - high[i];
    }
    for (size_t i = 0; i < count; i++)
        spare[low[entries[i] >> INDEX_BITS & mask]++] = entries[i];
    for (size_t i = 0; i < count; i++)
        entries[high[spare[i] >> high_shift]++] = spare[i];
}

static bool sort_by_radix(Sorter *sorter, TiedRun run, const char **rows, uint64_t *entries) {
    uint64_t least = 0;
    const uint32_t bits = bit_width(find_spread(entries, run.count, &least));
    if (!bits)
        return defer_past(sorter, run, least);
    const uint32_t pass_bits =
        (uint32_t)min_u64(MOST_PASS_BITS, (min_u64(bits, bit_width(run.count) + SPARE_BITS) + 1) / 2);
    const uint32_t dropped_bits = bits > 2 * pass_bits ? bits - 2 * pass_bits : 0;
    make_entries(entries, run.count, least, dropped_bits);
    sort_entries(entries, (uint64_t *)sorter->scratch[1].data, run.count, pass_bits);
    const char **unsorted = (const char **)sorter->scratch[1].data;
    memcpy((void *)unsorted, (const void *)rows, run.count * sizeof *rows);
    for (size_t i = 0; i < run.count; i++)
        rows[i] = unsorted[(uint32_t)entries[i]];
    for (uint32_t end = 1; end < run.count; end++) {
        if (__builtin_expect((entries[end] ^ entries[end - 1]) >> INDEX_BITS != 0, 1))
            continue;
        const uint32_t first = end - 1;
        const uint64_t leading = entries[first] >> INDEX_BITS;
        while (end < run.count && entries[end] >> INDEX_BITS == leading)
            end++;
        const TiedRun tied = {run.first + first, end - first, run.at};
        if (!(dropped_bits ? defer(sorter, tied) : defer_past(sorter, tied, least + leading)))
            return false;
    }
    return true;
}

VECTORISED static void list_rows(const RowLayout *layout, const char *next, size_t count, const char **restrict rows) {
    const size_t width = row_width(layout);
    if (width)
        for (size_t i = 0; i < count; i++, next += width)
            rows[i] = next;
    else
        for (size_t i = 0; i < count; i++, next += row_size(layout, next))
            rows[i] = next;
}

bool sorter_sort(Sorter *sorter) {
    Context *ctx = sorter->ctx;
    const size_t bytes = sorter->count * sizeof(uint64_t);
    if (!buffer_reserve(ctx, &sorter->rows, bytes) || !buffer_reserve(ctx, &sorter->scratch[0], bytes) ||
        !buffer_reserve(ctx, &sorter->scratch[1], bytes) || !defer(sorter, (TiedRun){.count = sorter->count}))
        return false;
    list_rows(sorter->order->layout, sorter->copies.data, sorter->count, (const char **)sorter->rows.data);
    uint64_t *digits = (uint64_t *)sorter->scratch[0].data;
    while (sorter->runs.size) {
        sorter->runs.size -= sizeof(TiedRun);
        const TiedRun run = *(const TiedRun *)(sorter->runs.data + sorter->runs.size);
        const char **rows = (const char **)sorter->rows.data + run.first;
        sort_digits(sorter->order, run.at, rows, run.count, digits);
        if (!(run.count <= MOST_INSERTED ? sort_by_insertion : sort_by_radix)(sorter, run, rows, digits))
            return false;
    }
    return true;
}

bool sorter_push(const Sorter *sorter, uint32_t count, RowSink *sink) {
    RowBatch batch;
    for (uint32_t done = 0; done < count; done += batch.count) {
        rows_set_count(&batch, (uint32_t)min_u64(ROW_BATCH, count - done));
        memcpy((void *)batch.rows, sorter->rows.data + done * sizeof *batch.rows, batch.count * sizeof *batch.rows);
        if (!sink->push(sink, &batch))
            return false;
    }
    return true;
}
