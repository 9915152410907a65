#include "io/hdf5/column_reader.h"

#include "base/limits.h"
#include "data/convert.h"
#include "data/number_text.h"

#include <stdio.h>

static Stream *find_stream(PieceStreams *piece, const Source *source, uint64_t stop) {
    for (uint32_t i = piece->count; source->member.size > 0 && i > 0; i--)
        if (strcmp(piece->streams[i - 1].source.suffix, source->suffix) == 0)
            return &piece->streams[i - 1];
    const char *path = arena_printf(piece->arena, "%s%s", path_before(piece->path, source->suffix), source->suffix);
    const StreamOptions options = {piece->file, path, *source, &piece->room, piece->share, stop};
    if (!path)
        return NULL;
    Stream *stream = &piece->streams[piece->count++];
    return stream_open(piece->arena->ctx, stream, &options) ? stream : NULL;
}

// The file is opened anew for the scan, so nothing that was learnt about it earlier is trusted with memory.
static bool open_part(ColumnPart *part, PieceStreams *piece, const Source *source, uint64_t stop, uint64_t items) {
    Stream *stream = part->stream = find_stream(piece, source, stop);
    if (!stream || !stream_want(stream, source->member))
        return false;
    const char *problem = element_describe(piece->arena, stream->type, source->member, &part->element);
    const bool same = !problem && part->element.items * (stream->row_bytes / stream->record_bytes) == items;
    return !failed(stream->ctx) && (same || stream_refuse(stream, CHANGED_WHILE_READ));
}

static bool require(const ColumnPart *part, bool unchanged) {
    return unchanged || stream_refuse(part->stream, CHANGED_WHILE_READ);
}

static bool open_parts(ColumnReader *reader, PieceStreams *piece) {
    const PieceColumn *stored = reader->stored;
    const uint64_t items = type_items(stored->type);
    if (stored->mask.suffix && !(open_part(&reader->mask, piece, &stored->mask, piece->stop, items) &&
                                 require(&reader->mask, kind_size(reader->mask.element.kind) == 1)))
        return false;
    if (!stored->offsets.suffix)
        return open_part(&reader->values, piece, &stored->values, piece->stop, items) &&
               require(&reader->values, reader->values.element.kind == stored->type.kind);
    return open_part(&reader->offsets, piece, &stored->offsets, piece->stop + 1, 1) &&
           require(&reader->offsets, reader->offsets.element.kind == TYPE_INT64) &&
           open_part(&reader->values, piece, &stored->values, UINT64_MAX, 1) &&
           require(&reader->values, reader->values.stream->row_bytes == 1);
}

static bool has_labels(const ColumnReader *reader) {
    return reader->values.element.form == FORM_LABEL;
}

static Item fill_item(const ColumnReader *reader) {
    Item item = {0};
    if (reader->stored->type.kind == TYPE_STRING && !has_labels(reader))
        item.text = reader->stored->fill;
    else
        memcpy(&item, reader->stored->fill.data, min_u64(reader->stored->fill.size, sizeof item.bits));
    return item;
}

bool column_reader_open(ColumnReader *reader, PieceStreams *piece, const PieceColumn *stored, Type type,
                        NullValues null_values) {
    reader->stored = stored;
    reader->type = type;
    reader->null_count = 0;
    reader->null_items = ARENA_NEW(piece->arena, Item, null_values.count);
    if (!reader->null_items)
        return false;
    for (uint32_t i = 0; i < null_values.count; i++)
        reader->null_count +=
            item_parse(null_values.texts[i], stored->type.kind, &reader->null_items[reader->null_count]);
    return open_parts(reader, piece);
}

void column_reader_close(ColumnReader *reader) {
    ColumnPart *const parts[] = {&reader->values, &reader->offsets, &reader->mask};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        element_release(&parts[i]->element);
        parts[i]->stream = NULL;
    }
}

void column_reader_free(ColumnReader *reader) {
    column_reader_close(reader);
    Buffer *const buffers[] = {&reader->values.room, &reader->offsets.room, &reader->mask.room,
                               &reader->nulls,       &reader->texts,        &reader->widened};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static bool refuse_value(const ColumnReader *reader, uint64_t row, const char *value, const char *cause) {
    const Stream *stream = reader->values.stream;
    return fail(stream->ctx, STATUS_FAILED, "cannot read the column \"%s\" of %s:%s: the value %s%sin row %llu %s",
                reader->stored->name, stream->file->name, stream->path, value, value[0] ? " " : "",
                (unsigned long long)row, cause);
}

// Item `index` of those that start in `row`.
static bool refuse_item(const ColumnReader *reader, uint64_t row, TypeKind kind, const void *values, size_t index,
                        const char *cause) {
    char text[NUMBER_TEXT_BYTES];
    (void)number_text(kind, values, index, text);
    return refuse_value(reader, row + index / type_items(reader->type), text, cause);
}

static bool refuse_size(const ColumnReader *reader, uint64_t row) {
    return refuse_value(reader, row, "", "is larger than the limit of 16 MiB");
}

// `extra` is how many rows past the last one the part needs.
static bool load_part(const ColumnPart *part, uint64_t row, uint32_t extra, uint32_t *rows) {
    if (!stream_hold(part->stream, row, 1 + extra))
        return false;
    *rows = (uint32_t)min_u64(*rows, part->stream->end - row - extra);
    return true;
}

static const void *decode_part(ColumnPart *part, uint64_t row, size_t rows) {
    return element_decode(part->stream->ctx, &part->element, stream_records(part->stream, row, rows), &part->room);
}

// Takes as many strings as fit the stream's share of memory, and at least one.
static bool load_packed_texts(ColumnReader *reader, uint64_t row, uint32_t *rows) {
    Stream *bytes = reader->values.stream;
    const uint64_t *offsets =
        load_part(&reader->offsets, row, 1, rows) ? decode_part(&reader->offsets, row, *rows + 1) : NULL;
    if (!offsets)
        return false;
    uint32_t taken = 0;
    for (; taken < *rows; taken++) {
        if (offsets[taken + 1] < offsets[taken] || offsets[taken + 1] > bytes->stop)
            return refuse_value(reader, row + taken, "", "has damaged offsets");
        if (offsets[taken + 1] - offsets[taken] > LIMIT_VALUE_BYTES)
            return refuse_size(reader, row + taken);
        if (taken > 0 && offsets[taken + 1] - offsets[0] > bytes->share)
            break;
    }
    *rows = taken;
    return offsets[taken] == offsets[0] || stream_hold(bytes, offsets[0], offsets[taken] - offsets[0]);
}

bool column_reader_load(ColumnReader *reader, uint64_t row, uint32_t *rows) {
    return (!reader->mask.stream || load_part(&reader->mask, row, 0, rows)) &&
           (reader->offsets.stream ? load_packed_texts(reader, row, rows) : load_part(&reader->values, row, 0, rows));
}

static const void *view_packed_texts(ColumnReader *reader, uint64_t row, uint32_t rows) {
    const Stream *bytes = reader->values.stream;
    const uint64_t *offsets = decode_part(&reader->offsets, row, rows + 1);
    if (!offsets || !buffer_reserve(bytes->ctx, &reader->texts, rows * sizeof(Bytes)))
        return NULL;
    Bytes *texts = (void *)reader->texts.data;
    for (uint32_t i = 0; i < rows; i++) {
        const size_t size = offsets[i + 1] - offsets[i];
        texts[i] = (Bytes){size ? stream_records(bytes, offsets[i], size).data : "", size};
    }
    return texts;
}

static TypeKind code_kind(const ColumnReader *reader) {
    return reader->values.element.is_signed ? TYPE_INT64 : TYPE_UINT64;
}

static const void *view_labels(ColumnReader *reader, uint64_t row, uint32_t rows, const uint64_t *codes,
                               const uint8_t *nulls) {
    if (!buffer_reserve(reader->values.stream->ctx, &reader->texts, rows * sizeof(Bytes)))
        return NULL;
    Bytes *texts = (void *)reader->texts.data;
    for (uint32_t i = 0; i < rows; i++) {
        const Bytes *label = element_label(&reader->values.element, codes[i]);
        texts[i] = label ? *label : bytes_of("");
        if (!label && !(nulls && nulls[i])) {
            (void)refuse_item(reader, row, code_kind(reader), codes, i,
                              "has no label in its enum; if it means missing, make it the _FillValue attribute");
            return NULL;
        }
    }
    return texts;
}

static uint8_t any_bits(const uint8_t *bytes, size_t count) {
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= bytes[i];
    return bits;
}

// Other bytes than 0 and 1 are allowed only under NULLs, and are cleared there.
static const void *view_bools(ColumnReader *reader, uint64_t row, size_t count, const uint8_t *bools,
                              const uint8_t *nulls) {
    if (any_bits(bools, count) <= 1)
        return bools;
    if (!buffer_reserve(reader->values.stream->ctx, &reader->texts, count))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        reader->texts.data[i] = bools[i] == 1 ? 1 : 0;
        if (bools[i] > 1 && !(nulls && nulls[i])) {
            (void)refuse_item(reader, row, TYPE_UINT8, bools, i, "is neither false nor true");
            return NULL;
        }
    }
    return reader->texts.data;
}

static bool check_sizes(const ColumnReader *reader, uint64_t row, uint32_t rows, const Bytes *texts) {
    for (uint32_t i = 0; i < rows; i++)
        if (texts[i].size > LIMIT_VALUE_BYTES)
            return refuse_size(reader, row + i);
    return true;
}

// Starts `nulls` from the mask and the fill value. It stays NULL for a column that can hold none.
static bool find_nulls(ColumnReader *reader, uint64_t row, uint32_t rows, const void *values, uint8_t **nulls) {
    const PieceColumn *stored = reader->stored;
    const size_t count = rows * type_items(stored->type);
    if (!reader->mask.stream && !stored->has_fill && reader->null_count == 0)
        return true;
    const uint8_t *mask = reader->mask.stream ? decode_part(&reader->mask, row, rows) : NULL;
    if ((reader->mask.stream && !mask) || !buffer_reserve(reader->values.stream->ctx, &reader->nulls, count))
        return false;
    uint8_t *flags = *nulls = memset(reader->nulls.data, 0, count);
    for (size_t i = 0; mask && i < count; i++)
        flags[i] = mask[i] != 0;
    if (stored->has_fill) {
        const Item fill = fill_item(reader);
        item_mark(&fill, has_labels(reader) ? code_kind(reader) : stored->type.kind, values, count, flags);
    }
    return true;
}

static bool widen(ColumnReader *reader, uint64_t row, size_t count, Vector *vector) {
    const TypeKind from = reader->stored->type.kind;
    const TypeKind to = reader->type.kind;
    if (!buffer_reserve(reader->values.stream->ctx, &reader->widened, count * (kind_size(to) + 1)))
        return false;
    uint8_t *inexact = (uint8_t *)reader->widened.data + count * kind_size(to);
    const bool exact = convert_exactly(from, vector->values, to, reader->widened.data, inexact, count);
    for (size_t i = 0; !exact && i < count; i++) {
        if (inexact[i] && !(vector->nulls && vector->nulls[i])) {
            char cause[128];
            (void)snprintf(cause, sizeof cause, "has no exact equal in %s, which other pieces of the table need",
                           kind_name(to));
            return refuse_item(reader, row, from, vector->values, i, cause);
        }
    }
    vector->values = reader->widened.data;
    return true;
}

bool column_reader_view(ColumnReader *reader, uint64_t row, uint32_t rows, Vector *vector) {
    const TypeKind kind = reader->stored->type.kind;
    const size_t count = rows * type_items(reader->type);
    const void *values =
        reader->offsets.stream ? view_packed_texts(reader, row, rows) : decode_part(&reader->values, row, rows);
    uint8_t *nulls = NULL;
    if (!values || !find_nulls(reader, row, rows, values, &nulls))
        return false;
    if (has_labels(reader))
        values = view_labels(reader, row, rows, values, nulls);
    else if (kind == TYPE_BOOL)
        values = view_bools(reader, row, count, values, nulls);
    if (!values || (reader->values.element.form == FORM_VARIABLE_TEXT && !check_sizes(reader, row, rows, values)))
        return false;
    for (uint32_t i = 0; i < reader->null_count; i++)
        item_mark(&reader->null_items[i], kind, values, count, nulls);
    *vector = (Vector){values, nulls && any_bits(nulls, count) ? nulls : NULL};
    return kind == reader->type.kind || widen(reader, row, count, vector);
}
