// Loading finds the bounds of all rows from the first chosen one to the last, checks them, and ends the window where
// the chosen lists grow large. Viewing reads their items as the rows of a column, a run of neighbouring lists at a
// time.
#include "formats/hdf5/column/packed_lists.h"

// Bound number i is where list i starts. NWB stores all but the first, and Arkouda all but the last.
static bool load_bounds(ColumnReader *reader, uint64_t first, uint64_t count) {
    Stream *stream = reader->offsets.stream;
    const uint64_t shift = reader->stored->offsets.take == TAKE_ENDS;
    const uint64_t implied = first < shift;
    const bool lacks_last = reader->stored->offsets.take == TAKE_STARTS && first + count > stream->extents[0];
    const RowChoice run = all_rows(first + implied - shift, (uint32_t)(count - implied - lacks_last));
    const RowNeed need = {.row = run.start, .least = run.count, .earliest = run.start, .enough = UINT64_MAX};
    const uint64_t *stored =
        buffer_reserve(reader->ctx, &reader->bounds, count * sizeof *stored) && stream_hold(stream, need)
            ? part_positions(&reader->offsets, part_decode(&reader->offsets, &run), run.count)
            : NULL;
    if (!stored)
        return false;
    uint64_t *bounds = (void *)reader->bounds.data;
    bounds[0] = 0;
    bounds[count - 1] = reader->items->values.stream->extents[0];
    memcpy(bounds + implied, stored, run.count * sizeof *stored);
    return true;
}

bool packed_lists_load(ColumnReader *reader, RowChoice *rows) {
    const uint64_t first = chosen_row(rows, 0);
    if (!load_bounds(reader, first, chosen_end(rows) - first + 1))
        return false;
    const TypeKind item = reader->stored->common.type.item;
    const uint64_t *bounds = (const void *)reader->bounds.data;
    uint64_t items = 0;
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint64_t row = chosen_row(rows, i);
        const uint64_t *bound = bounds + (row - first);
        if (items >= LIST_BATCH_BYTES / kind_size(item)) {
            row_choice_cut(rows, row);
            break;
        }
        if (bound[1] < bound[0] || bound[1] > reader->items->values.stream->extents[0])
            return column_reader_refuse(reader, row, "", "has damaged offsets");
        if (list_is_too_long(bound[1] - bound[0], item))
            return column_reader_refuse(reader, row, "", VALUE_TOO_LARGE);
        items += bound[1] - bound[0];
    }
    return true;
}

// Leaves them in the reader's `unpacked` and `texts`.
static bool read_items(ColumnReader *reader, uint64_t first, uint64_t end, bool *has_nulls) {
    enum { MOST_AT_ONCE = 16 * BATCH_ROWS };
    const size_t size = kind_size(reader->stored->common.type.item);
    if (!buffer_reserve(reader->ctx, &reader->unpacked, (end - first) * size) ||
        !buffer_reserve(reader->ctx, &reader->texts, end - first))
        return false;
    memset(reader->texts.data, 0, end - first);
    for (uint64_t next = first; next < end;) {
        RowChoice run = all_rows(next, (uint32_t)min_u64(MOST_AT_ONCE, end - next));
        Vector items;
        if (!column_reader_load(reader->items, &run) || !column_reader_view(reader->items, &run, &items))
            return false;
        memcpy(reader->unpacked.data + (next - first) * size, items.values, run.count * size);
        if (items.nulls)
            memcpy(reader->texts.data + (next - first), items.nulls, run.count);
        *has_nulls |= items.nulls != NULL;
        next += run.count;
    }
    return true;
}

const Bytes *packed_lists_view(ColumnReader *reader, const RowChoice *rows) {
    const TypeKind item = reader->stored->common.type.item;
    list_builder_reset(&reader->lists);
    for (uint32_t i = 0, count = 0; i < rows->count; i += count) {
        const uint64_t *bounds =
            (const uint64_t *)(void *)reader->bounds.data + (chosen_row(rows, i) - chosen_row(rows, 0));
        for (count = 1; i + count < rows->count && chosen_row(rows, i + count) == chosen_row(rows, i) + count;)
            count++;
        bool has_nulls = false;
        if (!read_items(reader, bounds[0], bounds[count], &has_nulls))
            return NULL;
        for (const uint64_t *bound = bounds; bound < bounds + count; bound++) {
            const List list = {reader->unpacked.data + (bound[0] - bounds[0]) * kind_size(item), bound[1] - bound[0],
                               has_nulls ? (const uint8_t *)reader->texts.data + (bound[0] - bounds[0]) : NULL};
            if (!list_builder_add(reader->ctx, &reader->lists, list, item))
                return NULL;
        }
    }
    return list_builder_finish(&reader->lists);
}
