#include "output/stretch.h"

#include "data/encoder.h"
#include "shuffle/exchange.h"

#include <assert.h>

enum { TRIMMING_BYTES = 4 << 20 };

// A seam is kept in parts that fit a page.
enum { SEAM_PART_BYTES = PAGE_BYTES / 5 };

typedef enum { SEAM_OFFSET, SEAM_BYTES } SeamColumn;

bool shared_file_open(Context *ctx, SharedFile *file, const Target *target, const OutputOptions *options) {
    static const Field fields[] = {[SEAM_OFFSET] = {.id = SEAM_OFFSET, .type = {.kind = TYPE_UINT64}},
                                   [SEAM_BYTES] = {.id = SEAM_BYTES, .type = {.kind = TYPE_STRING}}};
    *file = (SharedFile){.arena.ctx = ctx};
    if (!draft_open(ctx, &file->draft, target, options))
        return false;
    const RowLayout *layout = row_layout(&file->arena, &(Schema){fields, COUNT_OF(fields)}, 0);
    return layout && partition_init(ctx, &file->seams, layout, 1, 0);
}

void shared_file_close(SharedFile *file) {
    partition_free(&file->seams);
    arena_free(&file->arena);
    draft_close(&file->draft);
}

typedef struct {
    RowSink sink;
    const SharedFile *file;
    Exchange *exchange;
} SeamSink;

static uint64_t seam_offset(const SharedFile *file, const char *row) {
    return load_word(row + file->seams.layout->slots[SEAM_OFFSET].offset);
}

static bool send_seams(RowSink *sink, const RowBatch *batch) {
    const SeamSink *seams = (SeamSink *)sink;
    uint32_t writers[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        writers[i] =
            (uint32_t)(seam_offset(seams->file, batch->rows[i]) / FILE_BLOCK_BYTES % seams->file->draft.ctx->ranks);
    return exchange_send(seams->exchange, batch, writers);
}

static bool write_seams(RowSink *sink, const RowBatch *batch) {
    const SharedFile *file = ((SeamSink *)sink)->file;
    const RowLayout *layout = file->seams.layout;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Bytes bytes = row_string(layout, batch->rows[i], &layout->slots[SEAM_BYTES]);
        assert(seam_offset(file, batch->rows[i]) / FILE_BLOCK_BYTES % file->draft.ctx->ranks == file->draft.ctx->rank);
        if (!draft_write(&file->draft, seam_offset(file, batch->rows[i]), &bytes, 1))
            return false;
    }
    return true;
}

bool shared_file_publish(SharedFile *file) {
    SeamSink receiver = {{write_seams}, file, NULL};
    SeamSink sender = {{send_seams}, file, exchange_create(file->draft.ctx, file->seams.layout, &receiver.sink)};
    uint64_t rounds = 0;
    const bool written = sender.exchange && partition_push_all(&file->seams, READ_CONSUME, &sender.sink) &&
                         exchange_finish(sender.exchange, &rounds);
    exchange_free(sender.exchange);
    return written && draft_publish(&file->draft);
}

Stretch stretch_open(SharedFile *file, uint64_t offset, uint64_t size) {
    const uint64_t block = file->draft.ctx->ranks > 1 ? FILE_BLOCK_BYTES : 1; // a lone rank shares nothing
    const uint64_t own_start = round_up(offset, block);
    return (Stretch){file,
                     offset,
                     offset + size,
                     own_start,
                     max_u64(own_start, (offset + size) / block * block),
                     huge_pages_for(file->draft.descriptor, offset, size)};
}

void stretch_close(Stretch *stretch) {
    huge_pages_close(&stretch->huge);
}

static bool keep_seam(SharedFile *file, uint64_t offset, Bytes bytes) {
    const Vector columns[] = {[SEAM_OFFSET] = {&offset, NULL}, [SEAM_BYTES] = {&bytes, NULL}};
    Encoder encoder = encoder_for(file->draft.ctx, file->seams.layout, &file->seams.sink);
    const bool kept = encoder.sink.push(&encoder.sink, &(Batch){columns, 1});
    encoder_free(&encoder);
    return kept;
}

// Takes the start of `*bytes`, as far as that goes one way, and cuts `*bytes` to it.
static bool write_part(Stretch *stretch, Bytes *bytes) {
    const uint64_t offset = stretch->offset;
    if (offset < stretch->own_start || offset >= stretch->own_end) {
        bytes->size = min_u64(min_u64(bytes->size, SEAM_PART_BYTES), FILE_BLOCK_BYTES - offset % FILE_BLOCK_BYTES);
        return keep_seam(stretch->file, offset, *bytes);
    }
    bytes->size = min_u64(bytes->size, stretch->own_end - offset);
    return huge_pages_copy(&stretch->huge, offset, bytes) || draft_write(&stretch->file->draft, offset, bytes, 1);
}

bool stretch_write(Stretch *stretch, const Bytes *spans, size_t count) {
    const uint64_t start = stretch->offset;
    uint64_t end = start;
    for (size_t i = 0; i < count; i++)
        end += spans[i].size;
    assert(end <= stretch->end);
    if (!stretch->huge.end && start >= stretch->own_start && end <= stretch->own_end) {
        stretch->offset = end;
        return draft_write(&stretch->file->draft, start, spans, count);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; done < spans[i].size;) {
            Bytes part = {spans[i].data + done, spans[i].size - done};
            if (!write_part(stretch, &part))
                return false;
            stretch->offset += part.size;
            done += part.size;
        }
    }
    return true;
}

bool shared_file_write_bucket(SharedFile *file, uint64_t offset, Store *store, uint32_t bucket, uint64_t rows) {
    Context *ctx = file->draft.ctx;
    const uint64_t size = store_bucket_bytes(store, bucket);
    Stretch stretch = stretch_open(file, offset, size);
    BucketReader reader = bucket_reader(store, bucket, READ_CONSUME);
    bool ok = true;
    while (ok && bucket_next(&reader)) {
        // The file's cache can then have the memory that the rows have left.
        if (size > TRIMMING_BYTES)
            page_pool_trim(&ctx->pages);
        const uint64_t reported = share_start(rows, stretch.offset - offset, size);
        ok = stretch_write(&stretch, reader.spans, reader.span_count) &&
             progress_advance(ctx, share_start(rows, stretch.offset - offset, size) - reported);
    }
    stretch_close(&stretch);
    return bucket_close(&reader) && ok;
}
