#include "data/decoder.h"
#include "data/encoder.h"
#include "exec/window/across.h"
#include "shuffle/comm.h"

typedef struct {
    RowSink sink;
    Context *ctx;
    const RowLayout *layout;
    Buffer bytes;
} Packer;

static bool pack(RowSink *sink, const RowBatch *batch) {
    Packer *packer = (Packer *)sink;
    for (uint32_t i = 0; i < batch->count; i++)
        if (!buffer_append(packer->ctx, &packer->bytes, batch->rows[i], row_size(packer->layout, batch->rows[i])))
            return false;
    return true;
}

typedef struct {
    Sink sink;
    Pile *pile;
} Unpacker;

static bool unpack(Sink *sink, const Batch *batch) {
    return pile_add(((Unpacker *)sink)->pile, batch->columns, 0, batch->rows);
}

bool piles_gather(Arena *arena, const Pile *mine, Pile *all) {
    Context *ctx = arena->ctx;
    const uint32_t count = mine->buffer.schema.count;
    Field *fields = arena_copy(arena, mine->fields, count * sizeof(Field));
    Vector *row = ARENA_NEW(arena, Vector, count);
    for (uint32_t i = 0; fields && i < count; i++)
        fields[i].id = i;
    const RowLayout *layout = fields && row ? row_layout(arena, &(Schema){fields, count}, 0) : NULL;
    if (!layout)
        return false;
    Packer packer = {{pack}, ctx, layout, {0}};
    Encoder encoder = encoder_for(ctx, layout, &packer.sink);
    bool going = true;
    for (uint32_t first = 0; going && first < mine->rows; first += BATCH_ROWS) {
        for (uint32_t i = 0; i < count; i++)
            row[i] = vector_slice(pile_columns(mine)[i], fields[i].type, first);
        going = encoder.sink.push(&encoder.sink, &(Batch){row, (uint32_t)min_u64(BATCH_ROWS, mine->rows - first)});
    }
    Buffer bytes = {0};
    Unpacker unpacker = {{unpack}, all};
    Decoder decoder;
    going = decoder_init(ctx, &decoder, &layout->schema, layout, NULL, &unpacker.sink) && going &&
            comm_gather_all(ctx, buffer_bytes(&packer.bytes), &bytes) &&
            rows_push_span(layout, buffer_bytes(&bytes), &decoder.sink);
    decoder_free(&decoder);
    encoder_free(&encoder);
    buffer_free(&packer.bytes);
    buffer_free(&bytes);
    return going;
}
