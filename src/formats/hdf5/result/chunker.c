// The ranks' rows follow each other in a dataset, and chunks cut it at fixed rows, so a chunk may hold rows of many
// ranks. It belongs to the rank that has its first byte. A rank compresses the chunks that it has whole as it drains
// the column, and keeps two parts: its head, which is what lies before its first chunk, and its last chunk, if that
// is not whole. Then one exchange takes each head to its chunk's owner, who finishes that chunk.
//
// The compressed chunks wait in a store, since HDF5 gives them places only once all their sizes are known.
#include "formats/hdf5/result/chunker.h"

#include "data/encoder.h"
#include "shuffle/comm.h"
#include "shuffle/exchange.h"

#include <assert.h>

// Within h5py's cache for a dataset, which holds 1 MiB.
enum { CHUNK_BYTES = 512 << 10, HEAD_PART_BYTES = PAGE_BYTES / 5 };

typedef struct {
    Outlet outlet;
    Chunks *chunks;
    const DatasetLayout *dataset;
    StoredChunk next;
    uint64_t chunk_bytes;
    uint64_t start;      // of this rank's bytes, in the dataset
    uint64_t head_bytes; // the most that can lie before its first chunk
    Buffer head;
    Buffer open; // the chunk that is being filled
} Cutter;

uint64_t chunk_rows_for(const DatasetLayout *dataset) {
    return min_u64(dataset->rows, max_u64(1, next_power_of_two(CHUNK_BYTES / dataset->row_bytes + 1) / 2));
}

bool chunks_init(Context *ctx, Chunks *chunks, Compression compression) {
    *chunks = (Chunks){.compressor = {.ctx = ctx, .compression = compression}, .store = store_create(ctx, 1)};
    return chunks->store != NULL;
}

void chunks_free(Chunks *chunks) {
    compressor_free(&chunks->compressor);
    store_free(chunks->store);
    buffer_free(&chunks->chunks);
}

static bool finish_chunk(Cutter *cutter) {
    Chunks *chunks = cutter->chunks;
    Context *ctx = chunks->compressor.ctx;
    Bytes packed;
    if (!compressor_run(&chunks->compressor, buffer_bytes(&cutter->open), shuffled_size(cutter->dataset), &packed))
        return false;
    cutter->next.size = packed.size;
    cutter->open.size = 0;
    const bool ok = buffer_append(ctx, &chunks->chunks, &cutter->next, sizeof cutter->next) &&
                    store_append(chunks->store, 0, packed.data, packed.size) && progress_advance(ctx, 0);
    cutter->next.first_row += cutter->dataset->chunk_rows;
    return ok;
}

static bool cut(Outlet *outlet, const Bytes *spans, size_t count) {
    Cutter *cutter = (Cutter *)outlet;
    Context *ctx = cutter->chunks->compressor.ctx;
    for (size_t i = 0; i < count; i++) {
        for (Bytes rest = spans[i]; rest.size > 0;) {
            const bool is_head = cutter->head.size < cutter->head_bytes;
            Buffer *target = is_head ? &cutter->head : &cutter->open;
            const size_t size = min_u64(rest.size, (is_head ? cutter->head_bytes : cutter->chunk_bytes) - target->size);
            if (!buffer_append(ctx, target, rest.data, size) ||
                (cutter->open.size == cutter->chunk_bytes && !finish_chunk(cutter)))
                return false;
            rest = bytes_after(rest, size);
        }
    }
    return true;
}

typedef enum { HEAD_PART, HEAD_OFFSET, HEAD_BYTES } HeadColumn;

typedef struct {
    RowSink sink;
    const RowLayout *layout;
    Cutter *cutters;    // of the receiver
    Exchange *exchange; // these two are the sender's
    uint32_t owner;
} HeadSink;

static bool send_head_parts(RowSink *sink, const RowBatch *batch) {
    const HeadSink *sender = (HeadSink *)sink;
    assert(batch->count == 1);
    return exchange_send(sender->exchange, batch, &sender->owner);
}

static bool take_head_parts(RowSink *sink, const RowBatch *batch) {
    const HeadSink *receiver = (HeadSink *)sink;
    const RowSlot *slots = receiver->layout->slots;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Buffer *open = &receiver->cutters[load_word(batch->rows[i] + slots[HEAD_PART].offset)].open;
        const uint64_t offset = load_word(batch->rows[i] + slots[HEAD_OFFSET].offset);
        const Bytes bytes = row_string(receiver->layout, batch->rows[i], &slots[HEAD_BYTES]);
        assert(offset + bytes.size <= open->size);
        memcpy(open->data + offset, bytes.data, bytes.size);
    }
    return true;
}

// `starts` has those of each rank's datasets. Ranks without bytes start where the next does, so the last is the one.
static bool send_head(HeadSink *sender, Encoder *encoder, const Cutter *cutter, const uint64_t *starts) {
    const uint64_t part = cutter->next.part;
    const uint64_t first = cutter->start % cutter->chunk_bytes;
    for (sender->owner = encoder->ctx->rank;
         starts[(size_t)sender->owner * COLUMN_PARTS + part] > cutter->start - first;)
        sender->owner--;
    bool ok = true;
    for (uint64_t done = 0; ok && done < cutter->head.size; done += HEAD_PART_BYTES) {
        const uint64_t offset = first + done;
        const Bytes bytes = {cutter->head.data + done, min_u64(HEAD_PART_BYTES, cutter->head.size - done)};
        const Vector columns[] = {
            [HEAD_PART] = {&part, NULL}, [HEAD_OFFSET] = {&offset, NULL}, [HEAD_BYTES] = {&bytes, NULL}};
        ok = encoder->sink.push(&encoder->sink, &(Batch){columns, 1});
    }
    return ok;
}

// Collective.
static bool exchange_heads(Context *ctx, Cutter *cutters) {
    static const Field fields[] = {[HEAD_PART] = {.id = HEAD_PART, .type = {.kind = TYPE_UINT64}},
                                   [HEAD_OFFSET] = {.id = HEAD_OFFSET, .type = {.kind = TYPE_UINT64}},
                                   [HEAD_BYTES] = {.id = HEAD_BYTES, .type = {.kind = TYPE_STRING}}};
    uint64_t own[COLUMN_PARTS];
    for (ResultPart part = 0; part < COLUMN_PARTS; part++)
        own[part] = cutters[part].start;
    Arena arena = {.ctx = ctx};
    Buffer starts = {0};
    const RowLayout *layout = row_layout(&arena, &(Schema){fields, COUNT_OF(fields)}, 0);
    HeadSink receiver = {.sink = {take_head_parts}, .layout = layout, .cutters = cutters};
    HeadSink sender = {.sink = {send_head_parts}};
    bool ok = layout && comm_gather_all(ctx, (Bytes){(const char *)own, sizeof own}, &starts) &&
              (sender.exchange = exchange_create(ctx, layout, &receiver.sink));
    Encoder encoder = encoder_for(ctx, layout, &sender.sink);
    for (ResultPart part = 0; ok && part < COLUMN_PARTS; part++)
        ok =
            cutters[part].head.size == 0 || send_head(&sender, &encoder, &cutters[part], (const uint64_t *)starts.data);
    uint64_t rounds = 0;
    ok = ok && exchange_finish(sender.exchange, &rounds);
    encoder_free(&encoder);
    exchange_free(sender.exchange);
    buffer_free(&starts);
    arena_free(&arena);
    return ok;
}

// HDF5 stores the last chunk of a dataset whole too.
static bool pad_open_chunk(Context *ctx, Cutter *cutter) {
    const size_t missing = cutter->open.size > 0 ? cutter->chunk_bytes - cutter->open.size : 0;
    char *rest = missing > 0 ? buffer_extend(ctx, &cutter->open, missing) : NULL;
    return missing == 0 || (rest && memset(rest, 0, missing));
}

bool chunks_add_column(Chunks *chunks, ResultColumns *columns, uint32_t column, const ColumnLayout *layout,
                       ColumnShare before) {
    Context *ctx = columns->ctx;
    Cutter cutters[COLUMN_PARTS];
    Outlet *outlets[COLUMN_PARTS];
    for (ResultPart part = 0; part < COLUMN_PARTS; part++) {
        const DatasetLayout *dataset = &layout->parts[part];
        const uint64_t chunk_bytes = max_u64(1, dataset->chunk_rows * dataset->row_bytes);
        const uint64_t start = share_bytes(layout, part, before, ctx->rank > 0);
        const uint64_t first = round_up(start, chunk_bytes);
        cutters[part] =
            (Cutter){.outlet = {cut},
                     .chunks = chunks,
                     .dataset = dataset,
                     .next = {.column = column, .part = part, .first_row = first / chunk_bytes * dataset->chunk_rows},
                     .chunk_bytes = chunk_bytes,
                     .start = start,
                     .head_bytes = first - start};
        outlets[part] = &cutters[part].outlet;
    }
    bool ok = column_drain(columns, column, layout, before.items, outlets);
    for (ResultPart part = 0; ok && part < COLUMN_PARTS; part++)
        ok = pad_open_chunk(ctx, &cutters[part]);
    ok = ok && (ctx->ranks == 1 || exchange_heads(ctx, cutters));
    for (ResultPart part = 0; part < COLUMN_PARTS; part++) {
        ok = ok && (cutters[part].open.size == 0 || finish_chunk(&cutters[part]));
        buffer_free(&cutters[part].head);
        buffer_free(&cutters[part].open);
    }
    return ok;
}

// Chunks that adjoin in the file are one stretch.
typedef struct {
    Outlet outlet;
    SharedFile *file;
    const StoredChunk *next; // the first that has no stretch yet
    const StoredChunk *end;
    Stretch stretch;
} ChunkWriter;

static void open_next_stretch(ChunkWriter *writer) {
    assert(writer->next < writer->end);
    const uint64_t start = writer->next->at;
    uint64_t end = start;
    for (; writer->next < writer->end && writer->next->at == end; writer->next++)
        end += writer->next->size;
    writer->stretch = stretch_open(writer->file, start, end - start);
}

static bool write_in_place(Outlet *outlet, const Bytes *spans, size_t count) {
    ChunkWriter *writer = (ChunkWriter *)outlet;
    Stretch *stretch = &writer->stretch;
    if (spans_size(spans, count) <= stretch->end - stretch->offset)
        return stretch_write(stretch, spans, count);
    for (size_t i = 0; i < count; i++) {
        for (Bytes rest = spans[i]; rest.size > 0;) {
            if (stretch->offset == stretch->end)
                open_next_stretch(writer);
            const Bytes part = {rest.data, min_u64(rest.size, stretch->end - stretch->offset)};
            if (!stretch_write(stretch, &part, 1))
                return false;
            rest = bytes_after(rest, part.size);
        }
    }
    return true;
}

bool chunks_write(Chunks *chunks, SharedFile *file) {
    const StoredChunk *first = (const StoredChunk *)buffer_bytes(&chunks->chunks).data;
    ChunkWriter writer = {
        .outlet = {write_in_place}, .file = file, .next = first, .end = first + chunks->chunks.size / sizeof *first};
    return outlet_write_bucket(&writer.outlet, chunks->store, 0, 0);
}
