// Only pointers move. A stack holds the runs of rows whose keys agree so far; at first that is all rows, at the first
// digit. Rows in different runs are in their final order. A run is sorted on its current digit: not at all if it is in
// order, by counting the smaller digits of each row if it is short, and else by one or two radix passes on the leading
// bits in which its digits differ. Rows that still tie become a new run: at the same digit if low bits were left out,
// else at the next, and not at all once their key has ended.
//
// Digits that crowd into a small part of their range, as those of floats do, would nearly all tie on their leading
// bits. They are first spread out evenly, by a histogram.
#include "reduce/sort/sorter.h"

// Two passes sort on SPARE_BITS more than it takes to number the rows, which leaves few of them tied.
enum { MOST_INSERTED = 4, MOST_COUNTED = 48, LANES = 8, MOST_PASS_BITS = 11, SPARE_BITS = 6, INDEX_BITS = 32 };

enum { FEWEST_SPREAD = 256, MOST_CELL_BITS = 12, PROBES = 32, PROBE_BITS = 8, CROWDED_PROBES = 3 };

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

// For a run whose digits are in order.
static bool defer_ties(Sorter *sorter, TiedRun run, const uint64_t *digits) {
    for (uint32_t end = 1; end < run.count; end++) {
        if (digits[end] != digits[end - 1])
            continue;
        const uint32_t first = end - 1;
        while (end < run.count && digits[end] == digits[first])
            end++;
        if (!defer_past(sorter, (TiedRun){run.first + first, end - first, run.at}, digits[first]))
            return false;
    }
    return true;
}

static void sort_by_insertion(size_t count, const char **rows, uint64_t *digits) {
    for (size_t i = 1; i < count; i++) {
        const uint64_t digit = digits[i];
        const char *row = rows[i];
        size_t to = i;
        for (; to > 0 && digits[to - 1] > digit; to--) {
            digits[to] = digits[to - 1];
            rows[to] = rows[to - 1];
        }
        digits[to] = digit;
        rows[to] = row;
    }
}

// Compares every pair, which vector units do faster than a branch can fail.
VECTORISED static void sort_by_counting(size_t count, const char **rows, uint64_t *digits) {
    int64_t copies[MOST_COUNTED] = {0};
    const char *unsorted[MOST_COUNTED];
    uint8_t equal[MOST_COUNTED] = {0};
    for (size_t i = 0; i < count; i++) {
        copies[i] = (int64_t)(digits[i] ^ (uint64_t)INT64_MIN);
        unsorted[i] = rows[i];
    }
    for (size_t first = 0; first < count; first += LANES) {
        uint64_t smaller[LANES] = {0};
        for (size_t other = 0; other < count; other++)
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++)
                smaller[lane] += copies[other] < copies[first + lane];
        for (size_t i = first; i < min_u64(count, first + LANES); i++) {
            const size_t place = smaller[i - first] + equal[smaller[i - first]]++;
            rows[place] = unsorted[i];
            digits[place] = (uint64_t)copies[i] ^ (uint64_t)INT64_MIN;
        }
    }
}

VECTORISED static bool ascend(const uint64_t *digits, size_t count) {
    enum { STRETCH = 32 };
    uint64_t descents = 0;
    for (size_t first = 1; first < count && !descents; first += STRETCH)
        for (size_t i = first, end = min_u64(count, first + STRETCH); i < end; i++)
            descents |= digits[i] < digits[i - 1];
    return !descents;
}

// The least and the greatest of the digits, with `skipped` added to each.
VECTORISED static void find_range(const uint64_t *digits, size_t count, uint64_t skipped, uint64_t range[2]) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = min_u64(low, digits[i] + skipped);
        high = max_u64(high, digits[i] + skipped);
    }
    range[0] = low - skipped;
    range[1] = high - skipped;
}

// NULLs lie at an end of all digits, where they would leave the others few bits. This moves them next to the others,
// and narrows `range` to fit.
static void draw_in_nulls(uint64_t *digits, size_t count, uint64_t range[2]) {
    if ((range[0] == 0) == (range[1] == UINT64_MAX))
        return;
    const bool are_last = range[1] == UINT64_MAX;
    const uint64_t null = are_last ? UINT64_MAX : 0;
    uint64_t others[2];
    find_range(digits, count, are_last ? 1 : UINT64_MAX, others); // in which the NULLs wrap round to the other end
    range[are_last] = are_last ? others[1] + 1 : others[0] - 1;
    for (size_t i = 0; i < count; i++)
        digits[i] = digits[i] == null ? range[are_last] : digits[i];
}

// An entry is the leading bits in which digits differ, above the row's index.
VECTORISED static void make_entries(uint64_t *digits, size_t count, uint64_t least, uint32_t dropped_bits) {
    for (size_t i = 0; i < count; i++)
        digits[i] = (digits[i] - least) >> dropped_bits << INDEX_BITS | i;
}

// Whether digits that were picked far apart often have the same leading bits, though they differ.
static bool are_crowded(const uint64_t *digits, size_t count, uint64_t least, uint32_t bits) {
    uint32_t crowded = 0;
    for (size_t i = 0, step = count / 2 / PROBES; i < PROBES; i++) {
        const uint64_t difference = (digits[i * step] - least) ^ (digits[count / 2 + i * step] - least);
        crowded += difference != 0 && difference >> (bits - PROBE_BITS) == 0;
    }
    return crowded >= CROWDED_PROBES;
}

// As make_entries(), with `kept_bits` that ascend with the digits: each of equal cells over their range gets a stretch
// that is as long as it has rows.
static void make_spread_entries(uint64_t *digits, size_t count, uint64_t least, uint32_t bits, uint32_t kept_bits) {
    uint32_t starts[(1 << MOST_CELL_BITS) + 1];
    const uint32_t cell_bits = (uint32_t)min_u64(MOST_CELL_BITS, bit_width(count));
    const size_t cells = (size_t)1 << cell_bits;
    const uint32_t scale = ((uint32_t)1 << kept_bits) / (uint32_t)count;
    memset(starts, 0, (cells + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        digits[i] = (digits[i] - least) << (64 - bits);
        starts[(digits[i] >> (64 - cell_bits)) + 1] += scale;
    }
    for (size_t i = 0; i < cells; i++)
        starts[i + 1] += starts[i];
    for (size_t i = 0; i < count; i++) {
        const uint32_t *cell = &starts[digits[i] >> (64 - cell_bits)];
        digits[i] = (cell[0] + ((digits[i] << cell_bits >> 32) * (cell[1] - cell[0]) >> 32)) << INDEX_BITS | i;
    }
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

static void sort_entries_once(uint64_t *restrict entries, uint64_t *restrict spare, size_t count, uint32_t bits) {
    uint32_t starts[1 << MOST_PASS_BITS];
    memset(starts, 0, sizeof *starts << bits);
    memcpy(spare, entries, count * sizeof *spare);
    for (size_t i = 0; i < count; i++)
        starts[spare[i] >> INDEX_BITS]++;
    for (uint32_t i = 0, sum = 0; i < (uint32_t)1 << bits; i++) {
        sum += starts[i];
        starts[i] = sum - starts[i];
    }
    for (size_t i = 0; i < count; i++)
        entries[starts[spare[i] >> INDEX_BITS]++] = spare[i];
}

static bool sort_by_radix(Sorter *sorter, TiedRun run, const char **rows, uint64_t *entries) {
    uint64_t range[2];
    find_range(entries, run.count, 0, range);
    const uint64_t real[2] = {range[0], range[1]};
    draw_in_nulls(entries, run.count, range);
    const uint64_t least = range[0];
    const uint32_t bits = bit_width(range[1] - least);
    const uint32_t pass_bits =
        (uint32_t)min_u64(MOST_PASS_BITS, (min_u64(bits, bit_width(run.count) + SPARE_BITS) + 1) / 2);
    const uint32_t dropped_bits = bits > 2 * pass_bits ? bits - 2 * pass_bits : 0;
    if (dropped_bits && run.count >= FEWEST_SPREAD && run.count >> 2 * pass_bits == 0 &&
        are_crowded(entries, run.count, least, bits))
        make_spread_entries(entries, run.count, least, bits, 2 * pass_bits);
    else
        make_entries(entries, run.count, least, dropped_bits);
    if (bits <= min_u64(MOST_PASS_BITS, bit_width(run.count)))
        sort_entries_once(entries, (uint64_t *)sorter->scratch[1].data, run.count, bits);
    else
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
        const uint64_t digit = first == 0 ? real[0] : end == run.count ? real[1] : least + leading;
        if (!(dropped_bits ? defer(sorter, tied) : defer_past(sorter, tied, digit)))
            return false;
    }
    return true;
}

static bool sort_run(Sorter *sorter, TiedRun run, const char **rows, uint64_t *digits) {
    if (run.count <= MOST_INSERTED)
        sort_by_insertion(run.count, rows, digits);
    else if (ascend(digits, run.count))
        return digits[0] == digits[run.count - 1] ? defer_past(sorter, run, digits[0])
                                                  : defer_ties(sorter, run, digits);
    else if (run.count <= MOST_COUNTED)
        sort_by_counting(run.count, rows, digits);
    else
        return sort_by_radix(sorter, run, rows, digits);
    return defer_ties(sorter, run, digits);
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
        if (!sort_run(sorter, run, rows, digits))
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
