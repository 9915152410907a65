// Loading checks the offsets of all rows from the first chosen one to the last: they ascend and stay within the bytes.
// It then holds those bytes in one block, so viewing only points into that.
#include "formats/hdf5/column/packed_texts.h"

#include "base/limits.h"

static uint64_t terminator_bytes(const ColumnReader *reader) {
    return reader->stored->offsets.take == TAKE_STARTS;
}

// The last string then ends with the bytes, and makes a batch of its own.
static bool end_is_implied(const ColumnReader *reader, uint64_t row) {
    return reader->stored->offsets.take == TAKE_STARTS && row + 1 == reader->offsets.stream->extents[0];
}

// Those of all rows from the first chosen one to the last, and one more.
static const uint64_t *loaded_offsets(ColumnReader *reader, const RowChoice *rows, uint64_t last_two[2]) {
    const uint64_t row = chosen_row(rows, 0);
    const RowChoice run = all_rows(row, end_is_implied(reader, row) ? 1 : (uint32_t)(chosen_end(rows) - row) + 1);
    const uint64_t *offsets = part_positions(&reader->offsets, part_decode(&reader->offsets, &run), run.count);
    if (!offsets || !end_is_implied(reader, row))
        return offsets;
    last_two[0] = offsets[0];
    last_two[1] = reader->values.stream->stop;
    return last_two;
}

// NOLINTBEGIN(clang-analyzer-core.*): `last_two` serves only a batch of one row
bool packed_texts_load(ColumnReader *reader, RowChoice *rows) {
    Stream *bytes = reader->values.stream;
    uint64_t last_two[2];
    const uint64_t row = chosen_row(rows, 0);
    const uint64_t *offsets =
        part_load(&reader->offsets, rows, !end_is_implied(reader, row)) ? loaded_offsets(reader, rows, last_two) : NULL;
    if (!offsets)
        return false;
    const uint64_t terminator = terminator_bytes(reader);
    uint32_t taken = 0;
    for (const uint64_t count = chosen_end(rows) - row; taken < count; taken++) {
        const uint64_t start = offsets[taken];
        const uint64_t end = offsets[taken + 1];
        if (end < start || end - start < terminator || end > bytes->stop)
            return column_reader_refuse(reader, row + taken, "", "has damaged offsets");
        if (end - start - terminator > LIMIT_VALUE_BYTES)
            return column_reader_refuse(reader, row + taken, "", VALUE_TOO_LARGE);
        if (taken > 0 && end - offsets[0] > bytes->share)
            break;
    }
    const RowNeed need = {.row = offsets[0],
                          .least = offsets[taken] - offsets[0],
                          .earliest = offsets[0],
                          .enough = is_sparse(rows) ? offsets[taken] : UINT64_MAX};
    row_choice_cut(rows, row + taken);
    return need.least == 0 || stream_hold(bytes, need);
}

const Bytes *packed_texts_view(ColumnReader *reader, const RowChoice *rows) {
    const Stream *bytes = reader->values.stream;
    uint64_t last_two[2];
    const RowChoice chosen = *rows; // which the stores below then cannot change
    const uint64_t *offsets = loaded_offsets(reader, rows, last_two);
    if (!offsets || !buffer_reserve(bytes->ctx, &reader->texts, chosen.count * sizeof(Bytes)))
        return NULL;
    Bytes *texts = (void *)reader->texts.data;
    for (uint32_t i = 0, origin = chosen_offset(&chosen, 0); i < chosen.count; i++) {
        const uint64_t *start = offsets + (chosen_offset(&chosen, i) - origin);
        const size_t size = start[1] - start[0];
        texts[i] = (Bytes){size ? stream_row(bytes, start[0]) : "", size};
    }
    for (uint32_t i = 0; terminator_bytes(reader) && i < chosen.count; i++) {
        if (memchr(texts[i].data, '\0', texts[i].size) != texts[i].data + texts[i].size - 1) {
            (void)column_reader_refuse(reader, chosen_row(rows, i), "", "has damaged offsets");
            return NULL;
        }
        texts[i].size--;
    }
    return texts;
}
// NOLINTEND(clang-analyzer-core.*)
