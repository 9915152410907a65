// Rows are held until there are twice as many as are wanted. They are then sorted and cut back, and the last that stays
// becomes the threshold. The wanted number of rows are at least as good as it, so a row that does not come before it
// can be dropped. The threshold only ever tightens. If the wanted rows are too many to hold, rows pass on unsorted.
#include "reduce/sort/best_rows.h"

#include "base/budget.h"

#include <assert.h>

// It holds the bytes of so many buckets, and gives up when the wanted rows take half of that.
enum { HELD_BUCKETS = 16 };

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
    uint64_t digits[ROW_BATCH];
    RowBatch better;
    better.count = 0;
    sort_digits(best->held.order, (DigitPosition){0}, batch->rows, batch->count, digits);
    for (uint32_t i = 0; i < batch->count; i++)
        if (digits[i] < threshold->digits[0] ||
            (digits[i] == threshold->digits[0] && sort_place(best->held.order, batch->rows[i], &threshold, 1) == 0))
            better.rows[better.count++] = batch->rows[i];
    rows_set_picked(&better, batch, better.count);
    return hold(best, &better);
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
