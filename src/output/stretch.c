#include "output/stretch.h"

#include "data/encoder.h"
#include "shuffle/exchange.h"
#include "table/files/read_at.h"

#include <assert.h>

enum { WRITE_BACK_BYTES = 4 << 20, MOVED_BYTES = 1 << 19 };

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
    return (Stretch){.file = file,
                     .offset = offset,
                     .end = offset + size,
                     .own_start = own_start,
                     .own_end = max_u64(own_start, (offset + size) / block * block),
                     .start = offset,
                     .flushed = own_start};
}

static bool keep_seam(SharedFile *file, uint64_t offset, Bytes bytes) {
    const Vector columns[] = {[SEAM_OFFSET] = {&offset, NULL}, [SEAM_BYTES] = {&bytes, NULL}};
    Encoder encoder = encoder_for(file->draft.ctx, file->seams.layout, &file->seams.sink);
    const bool kept = encoder.sink.push(&encoder.sink, &(Batch){columns, 1});
    encoder_free(&encoder);
    return kept;
}

// Takes the first `size` bytes off `*spans`, and lists them in `taken`. Returns how many spans those are.
static size_t take_spans(Bytes **spans, uint64_t size, Bytes *taken) {
    size_t count = 0;
    for (; size > 0; size -= taken[count++].size) {
        taken[count] = (Bytes){(*spans)->data, min_u64((*spans)->size, size)};
        **spans = bytes_after(**spans, taken[count].size);
        *spans += (*spans)->size == 0;
    }
    return count;
}

// Writes the first `size` bytes of `*spans`, and takes them off.
static bool write_spans(Stretch *stretch, Bytes **spans, uint64_t size) {
    const uint64_t end = stretch->offset + size;
    assert(end <= stretch->end);
    while (stretch->offset < end) {
        const uint64_t offset = stretch->offset;
        const bool is_own = offset >= stretch->own_start && offset < stretch->own_end;
        const uint64_t seam =
            min_u64(min_u64((*spans)->size, SEAM_PART_BYTES), FILE_BLOCK_BYTES - offset % FILE_BLOCK_BYTES);
        if ((*spans)->size == 0) {
            ++*spans;
            continue;
        }
        stretch->offset = min_u64(end, is_own ? stretch->own_end : offset + seam);
        if (offset == stretch->own_start && stretch->own_end - offset >= WRITE_BACK_BYTES)
            draft_reserve(&stretch->file->draft, offset, stretch->own_end - offset);
        Bytes taken[READER_SPANS] = {0};
        const size_t count = take_spans(spans, stretch->offset - offset, taken);
        if (!(is_own ? draft_write(&stretch->file->draft, offset, taken, count)
                     : keep_seam(stretch->file, offset, *taken)))
            return false;
    }
    // A page that is still being filled would go to the disk twice.
    const uint64_t whole = min_u64(end, stretch->own_end) / FILE_BLOCK_BYTES * FILE_BLOCK_BYTES;
    if (whole >= stretch->flushed + WRITE_BACK_BYTES) {
        draft_start_write_back(&stretch->file->draft, stretch->flushed, whole - stretch->flushed);
        stretch->flushed = whole;
    }
    return true;
}

bool stretch_write(Stretch *stretch, const Bytes *spans, size_t count) {
    Bytes room[READER_SPANS];
    Bytes *left = memcpy(room, spans, count * sizeof *spans);
    return write_spans(stretch, &left, spans_size(spans, count));
}

static bool write_to_pair(Outlet *outlet, const Bytes *spans, size_t count) {
    StretchPair *pair = (StretchPair *)outlet;
    Bytes room[READER_SPANS];
    Bytes *left = memcpy(room, spans, count * sizeof *spans);
    const uint64_t size = spans_size(spans, count);
    const uint64_t first = min_u64(size, pair->first.end - pair->first.offset);
    return write_spans(&pair->first, &left, first) && write_spans(&pair->second, &left, size - first);
}

StretchPair stretch_pair(Stretch first, Stretch second) {
    return (StretchPair){{write_to_pair}, first, second};
}

bool shared_file_write_bucket(SharedFile *file, uint64_t offset, Store *store, uint32_t bucket, uint64_t rows) {
    StretchPair pair = stretch_pair(stretch_open(file, offset, store_bucket_bytes(store, bucket)), (Stretch){0});
    return outlet_write_bucket(&pair.outlet, store, bucket, rows);
}

typedef struct {
    RowSink sink;
    const Stretch *stretches;
    const uint64_t *offsets;
    uint32_t count;
    SharedFile *file;
} Mover;

static bool move_seams(RowSink *sink, const RowBatch *batch) {
    const Mover *mover = (Mover *)sink;
    const SharedFile *old = mover->stretches->file;
    for (uint32_t row = 0; row < batch->count; row++) {
        const uint64_t offset = seam_offset(old, batch->rows[row]);
        const Bytes bytes = row_string(old->seams.layout, batch->rows[row], &old->seams.layout->slots[SEAM_BYTES]);
        for (uint32_t i = 0; i < mover->count; i++) {
            const Stretch *from = &mover->stretches[i];
            if (offset < from->start || offset >= from->offset)
                continue;
            Stretch to = stretch_open(mover->file, mover->offsets[i] + offset - from->start, bytes.size);
            if (!stretch_write(&to, &bytes, 1))
                return false;
        }
    }
    return true;
}

// Only this rank has written these blocks, so even a network file system gives them back as they are.
static bool move_own_blocks(const Stretch *from, uint64_t offset, SharedFile *file, char *room) {
    const uint64_t end = min_u64(from->offset, from->own_end);
    if (end <= from->own_start)
        return true;
    Stretch to = stretch_open(file, offset + from->own_start - from->start, end - from->own_start);
    for (uint64_t at = from->own_start; at < end; at += MOVED_BYTES) {
        const Bytes bytes = {room, min_u64(MOVED_BYTES, end - at)};
        const int error = read_at(from->file->draft.descriptor, at, room, bytes.size);
        if (error != 0)
            return draft_fail(&file->draft, error == READ_CUT_SHORT ? EIO : error);
        draft_discard(&from->file->draft, at, bytes.size);
        if (!stretch_write(&to, &bytes, 1) || !progress_advance(file->draft.ctx, 0))
            return false;
    }
    return true;
}

bool stretches_move(const Stretch *stretches, const uint64_t *offsets, uint32_t count, SharedFile *file) {
    Mover mover = {{move_seams}, stretches, offsets, count, file};
    char *room = allocate(file->draft.ctx, 1, MOVED_BYTES);
    bool ok = room && partition_push_all(&stretches->file->seams, READ_CONSUME, &mover.sink);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = move_own_blocks(&stretches[i], offsets[i], file, room);
    free(room);
    return ok;
}
