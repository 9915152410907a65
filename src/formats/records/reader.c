// Columns whose fields lie in the same short records share a block of those records, which is read at once. Where the
// records are long, each column has a block of its own, and only its fields are read.
//
// A window is cut to each block that it uses, and its later choices are parts of the earlier. So a block is never read
// anew while a vector points into it.
#include "formats/records/heap.h"

// A block stays in the cache between the read and the decoding. Skipping a gap of this size is worth a system call.
enum { BLOCK_BYTES = 256 << 10, ALL_BLOCKS_BYTES = 4 << 20, GAP_BYTES = 16 << 10 };

typedef struct {
    uint64_t start; // of the first wanted byte of row 0, in the file
    uint64_t span;  // from there to the end of the row's last
    uint64_t stride;
    uint64_t first_row; // of those that are held
    uint64_t end_row;
    Buffer bytes;
} Block;

typedef struct {
    Block *block;
    FieldDecoder decoder;
    HeapReader heap;
} Column;

typedef struct {
    PieceReader base;
    const ReadRequest *request;
    RecordFile file;
    Block *blocks;
    uint32_t block_count;
    uint32_t count;
    Column columns[];
} RecordReader;

static uint64_t held_stride(const Block *block) {
    return block->stride - block->span >= GAP_BYTES ? block->span : block->stride;
}

static bool fill_block(RecordReader *reader, Block *block, const RowChoice *rows) {
    const uint64_t stride = held_stride(block);
    const uint64_t most = max_u64(1, min_u64(BLOCK_BYTES, ALL_BLOCKS_BYTES / reader->block_count) / stride);
    const uint64_t batch = max_u64(1, reader->request->batch_rows);
    const uint64_t first = chosen_end(rows) - rows->start <= most ? rows->start : chosen_row(rows, 0);
    const bool has_gaps = stride < block->stride;
    const uint64_t count = min_u64(most > batch ? most - most % batch : most,
                                   (has_gaps ? chosen_end(rows) : reader->request->end_row) - first);
    const uint64_t offset = block->start + first * block->stride;
    block->first_row = first;
    block->end_row = first + count;
    if (!buffer_reserve(reader->file.ctx, &block->bytes, count * stride))
        return false;
    if (!has_gaps)
        return record_file_read(&reader->file, offset, block->bytes.data, (count - 1) * stride + block->span);
    bool ok = true;
    for (uint64_t i = 0; ok && i < count; i++)
        ok = record_file_read(&reader->file, offset + i * block->stride, block->bytes.data + i * stride, block->span);
    return ok;
}

// The window may start before the block does, but no chosen row.
static Fields fields_of(const RecordReader *reader, const Column *column, const RowChoice *rows) {
    const RecordPlaces *places = reader->file.piece->detail;
    const Block *block = column->block;
    const uint64_t stride = held_stride(block);
    const uint64_t within =
        places->starts[((const RecordColumn *)column->decoder.wanted->stored)->place] - block->start;
    return (Fields){block->bytes.data + (int64_t)((rows->start - block->first_row) * stride + within), stride, rows, 1};
}

static bool load(PieceReader *base, uint32_t index, RowChoice *rows) {
    RecordReader *reader = (RecordReader *)base;
    const Column *column = &reader->columns[index];
    const RecordColumn *stored = (const RecordColumn *)column->decoder.wanted->stored;
    const uint64_t first = chosen_row(rows, 0);
    if ((first < column->block->first_row || first >= column->block->end_row) &&
        !fill_block(reader, column->block, rows))
        return false;
    row_choice_cut(rows, column->block->end_row);
    if (stored->descriptor_half)
        heap_cut(stored, fields_of(reader, column, rows), rows);
    return true;
}

static bool read_column(PieceReader *base, uint32_t index, const RowChoice *rows, Vector *vector) {
    RecordReader *reader = (RecordReader *)base;
    Column *column = &reader->columns[index];
    const Fields fields = fields_of(reader, column, rows);
    return ((const RecordColumn *)column->decoder.wanted->stored)->descriptor_half
               ? heap_read(&column->heap, &reader->file, &column->decoder, fields, vector)
               : decode_fields(&column->decoder, fields.first, fields.stride, rows, vector);
}

static bool finish(PieceReader *base) {
    const RecordFile *file = &((RecordReader *)base)->file;
    return !failed(file->ctx) && record_file_check_unchanged(file);
}

static Block *share_block(RecordReader *reader, uint64_t start, uint64_t width, uint64_t stride) {
    for (Block *block = reader->blocks; block < reader->blocks + reader->block_count; block++) {
        const uint64_t first = min_u64(start, block->start);
        const uint64_t span = max_u64(start + width, block->start + block->span) - first;
        if (block->stride == stride && span <= stride && stride <= BLOCK_BYTES) {
            block->start = first;
            block->span = span;
            return block;
        }
    }
    Block *block = &reader->blocks[reader->block_count++];
    *block = (Block){.start = start, .span = width, .stride = stride, .bytes = block->bytes};
    return block;
}

static bool reopen(PieceReader *base, const ReadRequest *request) {
    RecordReader *reader = (RecordReader *)base;
    const RecordPlaces *places = request->piece->detail;
    Context *ctx = reader->file.ctx;
    reader->request = request;
    reader->block_count = 0;
    for (uint32_t i = 0; i < reader->count; i++) {
        const RecordColumn *stored = (const RecordColumn *)request->columns[i].stored;
        Column *column = &reader->columns[i];
        column->decoder.ctx = ctx;
        column->decoder.piece = request->piece;
        column->decoder.wanted = &request->columns[i];
        column->heap.held.size = 0;
        if (stored)
            column->block =
                share_block(reader, places->starts[stored->place], stored->width, places->strides[stored->place]);
    }
    if (reader->file.piece == request->piece)
        return true;
    record_file_close(&reader->file);
    return record_file_open(ctx, request->piece, &reader->file);
}

static void close_reader(PieceReader *base) {
    RecordReader *reader = (RecordReader *)base;
    for (uint32_t i = 0; reader->blocks && i < reader->count; i++) {
        field_decoder_free(&reader->columns[i].decoder);
        heap_reader_free(&reader->columns[i].heap);
        buffer_free(&reader->blocks[i].bytes);
    }
    record_file_close(&reader->file);
    free(reader->blocks);
    free(reader);
}

PieceReader *record_reader_open(Context *ctx, const ReadRequest *request) {
    RecordReader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(Column));
    if (!reader)
        return NULL;
    *reader = (RecordReader){
        .base = {.load = load, .read = read_column, .finish = finish, .reopen = reopen, .close = close_reader},
        .file.ctx = ctx,
        .blocks = allocate_zeroed(ctx, request->count, sizeof(Block)),
        .count = request->count};
    if (reader->blocks && reopen(&reader->base, request))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
