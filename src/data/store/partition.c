#include "data/store/partition.h"

#include "base/budget.h"
#include "data/decoder.h"
#include "data/key.h"

#include <assert.h>

enum { PREFETCH_DISTANCE = 128, GROUP = 4, FEW_ROWS = 16 };

uint32_t buckets_for(const Context *ctx, double bytes, uint32_t sharers) {
    // Each bucket has a page open, and a few partitions are filled at once.
    const uint64_t affordable = min_u64(MOST_BUCKETS, budget_page_bytes(ctx) / 4 / PAGE_BYTES);
    const uint64_t most = clamp_u64(4 * affordable / sharers, 2, affordable);
    const double wanted = bytes / (double)ctx->settings.bucket_bytes + 1;
    return (uint32_t)(wanted < (double)most ? wanted : (double)most);
}

// Takes room for a group of rows before it copies any, so that their cursors are loaded side by side; see base/marks.h.
// False, with nothing done, when one of their pages could fill.
ALWAYS_INLINE bool scatter_group(Cursor *cursors, const char *const *rows, const uint32_t *buckets, size_t width) {
    Cursor *chosen[GROUP];
    char *targets[GROUP];
    bool roomy = true;
#pragma GCC unroll GROUP
    for (size_t i = 0; i < GROUP; i++) {
        chosen[i] = &cursors[buckets[i]];
        roomy &= (size_t)(chosen[i]->end - chosen[i]->next) >= GROUP * width;
    }
    if (!roomy)
        return false;
#pragma GCC unroll GROUP
    for (size_t i = 0; i < GROUP; i++) {
        targets[i] = chosen[i]->next;
        chosen[i]->next = targets[i] + width;
    }
#pragma GCC unroll GROUP
    for (size_t i = 0; i < GROUP; i++) {
        __builtin_prefetch(targets[i] + PREFETCH_DISTANCE, 1);
        copy_row(targets[i], rows[i], width);
    }
    return true;
}

ALWAYS_INLINE bool scatter_rows(Partition *partition, const RowBatch *batch, const uint32_t *buckets, size_t width) {
    Store *store = partition->store;
    Cursor *const cursors = store->cursors;
    const size_t count = batch->count;
    uint64_t bytes = count * width;
    for (size_t i = 0; i < count; i++) {
        while (width && i + GROUP < count && scatter_group(cursors, batch->rows + i, buckets + i, width))
            i += GROUP;
        const size_t size = width ? width : row_size(partition->layout, batch->rows[i]);
        char *target = store_extend(store, buckets[i], size);
        if (!target)
            return false;
        // The hardware follows only a few streams, and here are hundreds.
        __builtin_prefetch(target + PREFETCH_DISTANCE, 1);
        copy_row(target, batch->rows[i], size);
        bytes += width ? 0 : size;
    }
    partition->rows += count;
    partition->bytes += bytes;
    return true;
}

bool partition_scatter(Partition *partition, const RowBatch *batch, const uint32_t *buckets) {
    assert(batch->count <= ROW_BATCH && batch_row_width(partition->layout, batch) % WORD == 0);
    return WITH_ROW_WIDTH(batch_row_width(partition->layout, batch), scatter_rows, partition, batch, buckets);
}

void partition_find_buckets(const Partition *partition, const RowLayout *layout, const RowBatch *batch,
                            uint32_t *buckets) {
    if (partition->store->bucket_count == 1) {
        memset(buckets, 0, batch->count * sizeof *buckets);
        return;
    }
    keys_hash(partition->store->ctx, layout, batch, SEED_BUCKET + partition->level, buckets);
    hashes_choose(buckets, batch->count, partition->store->bucket_count);
}

// For one bucket, and rows that lie back to back.
static bool append_packed(Partition *partition, const RowBatch *batch) {
    const Cursor *cursor = partition->store->cursors;
    const size_t width = batch->width;
    for (size_t done = 0, count = 0; done < batch->count; done += count) {
        count = clamp_u64((size_t)(cursor->end - cursor->next) / width, 1, batch->count - done);
        char *target = store_extend(partition->store, 0, count * width);
        if (!target)
            return false;
        memcpy(target, batch->rows[done], count * width);
    }
    partition->rows += batch->count;
    partition->bytes += batch->count * width;
    return true;
}

static bool add_rows(RowSink *sink, const RowBatch *batch) {
    Partition *partition = (Partition *)sink;
    if (batch->packed && partition->store->bucket_count == 1)
        return append_packed(partition, batch);
    uint32_t buckets[ROW_BATCH];
    partition_find_buckets(partition, partition->layout, batch, buckets);
    return partition_scatter(partition, batch, buckets);
}

bool partition_init(Context *ctx, Partition *partition, const RowLayout *layout, uint32_t buckets, uint32_t level) {
    *partition = (Partition){.sink = {add_rows}, .layout = layout, .store = store_create(ctx, buckets), .level = level};
    return partition->store != NULL;
}

void partition_free(Partition *partition) {
    store_free(partition->store);
    partition->store = NULL;
}

// A page holds only a few rows of very many columns, and each batch has a cost for each column.
static bool push_gathered(const RowLayout *layout, const BucketReader *reader, RowSink *sink) {
    RowBatch batch;
    uint32_t count = 0;
    for (const Bytes *span = reader->spans; span < reader->spans + reader->span_count; span++)
        for (const char *row = span->data; row < span->data + span->size; row += row_size(layout, row)) {
            batch.rows[count++] = row;
            if (count < ROW_BATCH)
                continue;
            rows_set_count(&batch, count);
            count = 0;
            if (!sink->push(sink, &batch))
                return false;
        }
    rows_set_count(&batch, count);
    return count == 0 || sink->push(sink, &batch);
}

static bool push_spans(const RowLayout *layout, const BucketReader *reader, RowSink *sink) {
    if (layout->fixed_bytes > PAGE_BYTES / FEW_ROWS)
        return push_gathered(layout, reader, sink);
    for (size_t i = 0; i < reader->span_count; i++)
        if (!rows_push_span(layout, reader->spans[i], sink))
            return false;
    return true;
}

bool partition_push_bucket(const Partition *partition, uint32_t bucket, ReadMode mode, RowSink *sink) {
    BucketReader reader = bucket_reader(partition->store, bucket, mode);
    bool going = true;
    while (going && bucket_next(&reader) && progress_advance(partition->store->ctx, 0))
        going = push_spans(partition->layout, &reader, sink);
    return bucket_close(&reader) && going;
}

bool partition_push_all(const Partition *partition, ReadMode mode, RowSink *sink) {
    for (uint32_t bucket = 0; bucket < partition->store->bucket_count; bucket++)
        if (!partition_push_bucket(partition, bucket, mode, sink))
            return false;
    return true;
}

bool partition_decode(const Partition *partition, const Schema *columns, ReadMode mode, Sink *sink) {
    Decoder decoder;
    const bool done = decoder_init(partition->store->ctx, &decoder, columns, partition->layout, NULL, sink) &&
                      partition_push_all(partition, mode, &decoder.sink);
    decoder_free(&decoder);
    return done;
}
