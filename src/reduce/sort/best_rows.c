// Rows are held until there are twice as many as are wanted. They are then sorted and cut back, and the last that stays
// becomes the threshold. The wanted number of rows are at least as good as it, so a row that does not come before it
// can be dropped. The threshold only ever tightens. If the wanted rows are too many to hold, rows pass on unsorted.
#include "reduce/sort/best_rows.h"

#include "base/budget.h"

#include <assert.h>

// It holds the bytes of so many buckets, and gives up when the wanted rows take half of that.
enum { HELD_BUCKETS = 16 };

enum { SECOND_KEY_SHARE = 16 };

static uint64_t most_bytes(const BestRows *best) {
    const Context *ctx = best->held.ctx;
    return min_u64(min_u64(ctx->settings.bucket_bytes, 64 * MIB) * HELD_BUCKETS, budget_work_bytes(ctx));
}

static const SpelledKey *threshold_of(const BestRows *best) {
    return best->threshold.size ? (const SpelledKey *)best->threshold.data : NULL;
}

static bool drop_unwanted(BestRows *best) {
    Sorter *held = &best->held;
    if (held->count <= best->wanted)
        return true;
    sorter_clear(&best->spare);
    best->threshold.size = 0;
    if (!sorter_sort(held) || !sorter_push(held, (uint32_t)best->wanted, &best->spare.sink) ||
        !sort_spell(held->ctx, held->order, ((const char **)held->rows.data)[best->wanted - 1], &best->threshold))
        return false;
    sorter_take_rows(held, &best->spare);
    return true;
}

bool best_rows_finish(BestRows *best) {
    const bool passed =
        drop_unwanted(best) && rows_push_span(best->held.order->layout, buffer_bytes(&best->held.copies), best->next);
    sorter_clear(&best->held);
    return passed;
}

static bool hold(BestRows *best, const RowBatch *batch) {
    Sorter *held = &best->held;
    if (best->overflowed)
        return best->next->push(best->next, batch);
    if (!held->sink.push(&held->sink, batch))
        return false;
    if (held->count / 2 < best->wanted && held->copies.size <= most_bytes(best))
        return true;
    if (!drop_unwanted(best))
        return false;
    best->overflowed = held->copies.size > most_bytes(best) / 2;
    return !best->overflowed || best_rows_finish(best);
}

static bool take_rows(RowSink *sink, const RowBatch *batch) {
    BestRows *best = ((struct BestRowsInlet *)sink)->best;
    const SpelledKey *threshold = threshold_of(best);
    if (!threshold)
        return hold(best, batch);
    const SortOrder *order = best->held.order;
    uint64_t digits[ROW_BATCH];
    const char *tied[ROW_BATCH]; // with the threshold, so far
    RowBatch better;
    better.count = 0;
    DigitPosition at = {0};
    memcpy((void *)tied, (const void *)batch->rows, batch->count * sizeof *tied);
    for (uint32_t depth = 0, count = batch->count; count && depth < threshold->length; depth++) {
        const uint64_t digit = threshold->digits[depth];
        const uint32_t compared = count;
        sort_digits(order, at, tied, compared, digits);
        count = 0;
        for (uint32_t i = 0; i < compared; i++)
            if (digits[i] < digit)
                better.rows[better.count++] = tied[i];
            else if (digits[i] == digit)
                tied[count++] = tied[i];
        (void)sort_advance(order, &at, digit);
    }
    rows_set_count(&better, better.count);
    return hold(best, &better);
}

// Where many rows share the threshold's first digit, and that is all of the first key, the next key drops most of them.
static uint32_t pick_by_second_key(const BestRows *best, const Batch *batch, const uint64_t *firsts, uint32_t *indices,
                                   uint32_t count) {
    const SortOrder *order = best->held.order;
    const uint64_t *threshold = threshold_of(best)->digits;
    DigitPosition at = {0};
    if (count <= batch->rows / SECOND_KEY_SHARE || !sort_advance(order, &at, threshold[0]) || at.key == 0 ||
        at.key >= order->key_count - order->bit_count)
        return count;
    const SortOrder second = sort_order(order->layout, order->keys + 1, 1);
    uint64_t seconds[BATCH_ROWS];
    sort_first_digits(&second, batch, seconds);
    for (size_t i = 0, rows = batch->rows; i < rows; i++)
        indices[i] = (firsts[i] < threshold[0]) | ((firsts[i] == threshold[0]) & (seconds[i] <= threshold[1]));
    return pick_marked(indices, MARK_NONZERO, NULL, batch->rows, indices);
}

// Most rows fail on their first digit, and are never encoded.
static bool take_batch(Sink *sink, const Batch *batch) {
    BestRows *best = (BestRows *)sink;
    Sink *encoder = &best->encoder.sink;
    const SpelledKey *threshold = threshold_of(best);
    if (!threshold)
        return encoder->push(encoder, batch);
    uint64_t digits[BATCH_ROWS];
    uint32_t indices[BATCH_ROWS];
    uint32_t count = 0;
    const uint64_t worst = threshold->digits[0] - (threshold->length == 1 && threshold->digits[0] > 0);
    sort_first_digits(best->held.order, batch, digits);
    for (uint32_t i = 0; i < batch->rows; i++) {
        indices[count] = i;
        count += digits[i] <= worst;
    }
    count = pick_by_second_key(best, batch, digits, indices, count);
    if (count == batch->rows)
        return encoder->push(encoder, batch);
    Batch candidates;
    return !count || (batch_gather(best->held.ctx, batch, indices, count, &best->candidates, &candidates) &&
                      encoder->push(encoder, &candidates));
}

bool best_rows_init(Context *ctx, BestRows *best, const SortOrder *order, uint64_t wanted, RowSink *next) {
    assert(wanted > 0);
    *best = (BestRows){.sink = {take_batch},
                       .inlet = {{take_rows}, best},
                       .encoder = encoder_for(ctx, order->layout, &best->inlet.sink),
                       .held = sorter_for(ctx, order),
                       .spare = sorter_for(ctx, order),
                       .wanted = wanted,
                       .next = next};
    best->overflowed = wanted > most_bytes(best) / 2 / order->layout->fixed_bytes;
    return batch_buffer_init(ctx, &best->candidates, &order->layout->schema);
}

void best_rows_free(BestRows *best) {
    encoder_free(&best->encoder);
    batch_buffer_free(&best->candidates);
    sorter_free(&best->held);
    sorter_free(&best->spare);
    buffer_free(&best->threshold);
}
