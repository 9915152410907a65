#include "formats/hdf5/column/column_part.h"

#include "types/convert.h"

static Stream *find_stream(PieceStreams *piece, const DatasetRef *source, uint64_t stop) {
    const bool is_shared = source->member.size > 0 || source->take == TAKE_ITEM || source->take == TAKE_OBJECT;
    for (uint32_t i = piece->count; is_shared && i > 0; i--)
        if (strcmp(piece->streams[i - 1].source.suffix, source->suffix) == 0)
            return &piece->streams[i - 1];
    const char *path = arena_printf(piece->arena, "%s%s", path_before(piece->path, source->suffix), source->suffix);
    const StreamOptions options = {piece->file, path, *source, &piece->room, piece->share, stop};
    if (!path)
        return NULL;
    Stream *stream = &piece->streams[piece->count++];
    return stream_open(piece->arena->ctx, stream, &options) ? stream : NULL;
}

static bool open_pickle(ColumnPart *part, PieceStreams *piece) {
    part->element = (Element){.number_type = H5I_INVALID_HID};
    for (part->pickle = piece->pickles; part->pickle; part->pickle = part->pickle->next)
        if (part->pickle->stream == part->stream)
            return true;
    PickledBlock *block = part->pickle = ARENA_NEW(piece->arena, PickledBlock, 1);
    if (!block)
        return false;
    block->next = piece->pickles;
    piece->pickles = block;
    return pickled_block_open(block, part->stream, piece->rows, &piece->pickle_room);
}

void piece_streams_close(PieceStreams *piece) {
    for (; piece->pickles; piece->pickles = piece->pickles->next)
        pickled_block_free(piece->pickles);
    for (; piece->count > 0; piece->count--)
        stream_close(&piece->streams[piece->count - 1]);
    heap_cache_clear(&piece->room.heap);
}

// Narrows the element to what the source takes. False when the stored rows do not have it.
static bool take_from_rows(ColumnPart *part, const DatasetRef *source) {
    const Stream *stream = part->stream;
    Element *element = &part->element;
    const uint64_t records = !source->by_cell                  ? stream->row_bytes / stream->record_bytes
                             : source->take == TAKE_CHARACTERS ? stream->extents[stream->rank - 1]
                                                               : 1;
    if (element->items * records != source->items)
        return false;
    if (source->take == TAKE_ITEM) {
        element->offset +=
            source->item / element->items * stream->record_bytes + source->item % element->items * element->size;
        element->items = 1;
    } else if (source->take == TAKE_CHARACTERS) {
        if (!element_take_characters(element, source->items))
            return false;
    } else {
        element->items = source->items; // the records of a row lie end to end
    }
    if (source->take == TAKE_UNSIGNED)
        element->kind = element->kind == TYPE_BOOL ? TYPE_UINT8 : unsigned_kind(element->kind);
    return (element->form == FORM_SEQUENCE ? element->item->kind : element->kind) == source->kind &&
           (element->form == FORM_SEQUENCE) == (source->take == TAKE_SEQUENCE);
}

// The file is opened anew for the scan, so nothing that was learnt about it earlier is trusted with memory.
bool part_open(ColumnPart *part, PieceStreams *piece, const DatasetRef *source, uint64_t stop) {
    Stream *stream = part->stream = find_stream(piece, source, stop);
    if (!stream || !stream_want(stream, source->member))
        return false;
    if (take_is_pickled(source->take))
        return open_pickle(part, piece);
    const char *problem = NULL;
    if (source->take == TAKE_CELLS && H5Tequal(stream->type, H5T_STD_REF_OBJ) > 0)
        part->element = element_of_reference();
    else
        problem = element_describe(piece->arena, stream->type, source->member, &part->element);
    return !failed(stream->ctx) &&
           ((!problem && take_from_rows(part, source)) || stream_refuse(stream, CHANGED_WHILE_READ));
}

void part_close(ColumnPart *part) {
    element_release(&part->element);
    part->stream = NULL;
    part->pickle = NULL;
}

void part_free(ColumnPart *part) {
    buffer_free(&part->room);
    buffer_free(&part->converted);
}

bool part_load(const ColumnPart *part, RowChoice *rows, uint32_t extra) {
    if (part->pickle)
        return pickled_block_load(part->pickle, rows);
    const uint64_t row = chosen_row(rows, 0);
    const RowNeed need = {.row = row,
                          .least = 1 + extra,
                          .earliest = is_sparse(rows) ? row : rows->start,
                          .enough = is_sparse(rows) ? chosen_end(rows) + extra : UINT64_MAX,
                          .skips_most = rows->count < rows->span / 4};
    if (!stream_hold(part->stream, need))
        return false;
    row_choice_cut(rows, part->stream->end - extra);
    return true;
}

const void *part_decode(ColumnPart *part, const RowChoice *rows) {
    const Records records = stream_records(part->stream, rows);
    return records.data ? element_decode(part->stream->ctx, &part->element, records, &part->room) : NULL;
}

const uint64_t *part_positions(ColumnPart *part, const void *integers, size_t count) {
    if (!integers || kind_size(part->element.kind) == sizeof(uint64_t))
        return integers;
    if (!buffer_reserve(part->stream->ctx, &part->converted, count * (sizeof(uint64_t) + 1)))
        return NULL;
    uint64_t *positions = (void *)part->converted.data;
    (void)convert_exactly(part->element.kind, integers, TYPE_INT64, positions, (uint8_t *)(positions + count), count);
    return positions;
}
