#include "formats/hdf5/column/packed_texts.h"

#include "base/limits.h"

static uint64_t terminator_bytes(const ColumnReader *reader) {
    return reader->stored->offsets.take == TAKE_STARTS;
}

// The last string then ends with the bytes, and makes a batch of its own.
static bool end_is_implied(const ColumnReader *reader, uint64_t row) {
    return reader->stored->offsets.take == TAKE_STARTS && row + 1 == reader->offsets.stream->extents[0];
}

// One more than `rows`.
static const uint64_t *loaded_offsets(ColumnReader *reader, uint64_t row, uint32_t rows, uint64_t last_two[2]) {
    const size_t count = end_is_implied(reader, row) ? 1 : (size_t)rows + 1;
    const uint64_t *offsets = part_positions(&reader->offsets, part_decode(&reader->offsets, row, count), count);
    if (!offsets || !end_is_implied(reader, row))
        return offsets;
    last_two[0] = offsets[0];
    last_two[1] = reader->values.stream->stop;
    return last_two;
}

// NOLINTBEGIN(clang-analyzer-core.*): `last_two` serves only a batch of one row
bool packed_texts_load(ColumnReader *reader, uint64_t row, uint32_t *rows) {
    Stream *bytes = reader->values.stream;
    uint64_t last_two[2];
    const uint64_t *offsets = part_load(&reader->offsets, row, !end_is_implied(reader, row), rows)
                                  ? loaded_offsets(reader, row, *rows, last_two)
                                  : NULL;
    if (!offsets)
        return false;
    const uint64_t terminator = terminator_bytes(reader);
    uint32_t taken = 0;
    for (; taken < *rows; taken++) {
        const uint64_t start = offsets[taken];
        const uint64_t end = offsets[taken + 1];
        if (end < start || end - start < terminator || end > bytes->stop)
            return column_reader_refuse(reader, row + taken, "", "has damaged offsets");
        if (end - start - terminator > LIMIT_VALUE_BYTES)
            return column_reader_refuse(reader, row + taken, "", VALUE_TOO_LARGE);
        if (taken > 0 && end - offsets[0] > bytes->share)
            break;
    }
    *rows = taken;
    return offsets[taken] == offsets[0] || stream_hold(bytes, offsets[0], offsets[taken] - offsets[0]);
}

const Bytes *packed_texts_view(ColumnReader *reader, uint64_t row, uint32_t rows) {
    const Stream *bytes = reader->values.stream;
    uint64_t last_two[2];
    const uint64_t *offsets = loaded_offsets(reader, row, rows, last_two);
    if (!offsets || !buffer_reserve(bytes->ctx, &reader->texts, rows * sizeof(Bytes)))
        return NULL;
    Bytes *texts = (void *)reader->texts.data;
    for (uint32_t i = 0; i < rows; i++) {
        const size_t size = offsets[i + 1] - offsets[i];
        texts[i] = (Bytes){size ? bytes->block.data + (offsets[i] - bytes->first) : "", size};
    }
    for (uint32_t i = 0; terminator_bytes(reader) && i < rows; i++) {
        if (memchr(texts[i].data, '\0', texts[i].size) != texts[i].data + texts[i].size - 1) {
            (void)column_reader_refuse(reader, row + i, "", "has damaged offsets");
            return NULL;
        }
        texts[i].size--;
    }
    return texts;
}
// NOLINTEND(clang-analyzer-core.*)
