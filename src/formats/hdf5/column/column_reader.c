// The chosen rows go through these steps, each skipped where it has nothing to do: decode the stored bytes; find the
// NULLs by mask, fill value and valid range; turn codes and packed numbers into what they stand for; apply --null;
// widen to the table's type. A value that fails a step is an error only if its row is chosen and it is not NULL.
#include "formats/hdf5/column/column_reader.h"

#include "base/limits.h"
#include "formats/conventions/packing.h"
#include "formats/hdf5/column/cells.h"
#include "formats/hdf5/column/packed_lists.h"
#include "formats/hdf5/column/packed_texts.h"
#include "formats/hdf5/column/pickled_values.h"
#include "types/convert.h"
#include "types/number_text.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>

#define NOT_A_BOOL "is neither false nor true"

static bool has_bitmap(const ColumnReader *reader) {
    return reader->stored->mask.take == TAKE_BITS;
}

static bool open_items(ColumnReader *reader, PieceStreams *piece) {
    const Hdf5Column *items = reader->stored->items;
    const uint64_t stop = piece->stop;
    reader->items = reader->items ? reader->items : allocate_zeroed(reader->ctx, 1, sizeof *reader->items);
    piece->stop = INT64_MAX;
    const bool ok =
        reader->items && column_reader_open(reader->items, piece, items, items->common.type, (NullValues){0});
    piece->stop = stop;
    return ok;
}

static bool open_parts(ColumnReader *reader, PieceStreams *piece) {
    const Hdf5Column *stored = reader->stored;
    const uint64_t mask_stop = has_bitmap(reader) ? round_up(piece->stop, CHAR_BIT) / CHAR_BIT : piece->stop;
    if (stored->mask.suffix && !part_open(&reader->mask, piece, &stored->mask, mask_stop))
        return false;
    if (stored->items)
        return part_open(&reader->offsets, piece, &stored->offsets, piece->stop + 1) && open_items(reader, piece);
    if (!stored->offsets.suffix)
        return stored->is_constant || part_open(&reader->values, piece, &stored->values, piece->stop);
    return part_open(&reader->offsets, piece, &stored->offsets, piece->stop + 1) &&
           part_open(&reader->values, piece, &stored->values, UINT64_MAX) &&
           (reader->values.stream->row_bytes == 1 ||
            stream_refuse(reader->values.stream, "it does not hold single bytes, as the text of strings must"));
}

static bool is_enum(const ColumnReader *reader) {
    return reader->values.element.form == FORM_LABEL;
}

// Of the values before a code finds its label or a number is unpacked.
static TypeKind stored_kind(const ColumnReader *reader) {
    if (is_enum(reader))
        return reader->values.element.is_signed ? TYPE_INT64 : TYPE_UINT64;
    return reader->stored->is_constant ? reader->stored->common.type.kind
           : reader->offsets.stream    ? TYPE_STRING
                                       : reader->values.element.kind;
}

static Item fill_item(const ColumnReader *reader) {
    Item item = {0};
    if (stored_kind(reader) == TYPE_STRING)
        item.text = reader->stored->fill;
    else
        memcpy(&item, reader->stored->fill.data, min_u64(reader->stored->fill.size, sizeof item.bits));
    return item;
}

bool column_reader_open(ColumnReader *reader, PieceStreams *piece, const Hdf5Column *stored, Type type,
                        NullValues null_values) {
    reader->ctx = piece->arena->ctx;
    reader->stored = stored;
    reader->file = piece->file->name;
    reader->path = piece->path;
    reader->type = type;
    reader->null_count = 0;
    reader->null_items = ARENA_NEW(piece->arena, Item, null_values.count);
    if (!reader->null_items)
        return false;
    for (uint32_t i = 0; i < null_values.count; i++)
        reader->null_count +=
            item_parse(null_values.texts[i], stored->common.type.kind, &reader->null_items[reader->null_count]);
    return open_parts(reader, piece) && (!stored->labels || category_labels_load(piece->arena->ctx, piece->file,
                                                                                 piece->path, stored, &reader->labels));
}

void column_reader_close(ColumnReader *reader) {
    part_close(&reader->values);
    part_close(&reader->offsets);
    part_close(&reader->mask);
    if (reader->items)
        column_reader_close(reader->items);
}

void column_reader_free(ColumnReader *reader) {
    column_reader_close(reader);
    part_free(&reader->values);
    part_free(&reader->offsets);
    part_free(&reader->mask);
    category_labels_free(&reader->labels);
    list_builder_free(&reader->lists);
    if (reader->items)
        column_reader_free(reader->items);
    free(reader->items);
    reader->items = NULL;
    Buffer *const buffers[] = {&reader->nulls, &reader->texts, &reader->unpacked, &reader->widened, &reader->bounds};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

bool column_reader_refuse(const ColumnReader *reader, uint64_t row, const char *value, const char *cause) {
    const char *suffix = reader->stored->values.suffix;
    return fail(reader->ctx, STATUS_FAILED, "cannot read the column \"%s\" of %s:%s%s: the value %s%sin row %llu %s",
                reader->stored->common.name, reader->file, path_before(reader->path, suffix), suffix, value,
                value[0] ? " " : "", (unsigned long long)row, cause);
}

// Item `index` of the chosen rows.
static bool refuse_item(const ColumnReader *reader, const RowChoice *rows, TypeKind kind, const void *values,
                        size_t index, const char *cause) {
    char text[NUMBER_TEXT_BYTES];
    (void)number_text(kind, values, index, text);
    return column_reader_refuse(reader, chosen_row(rows, index / type_items(reader->type)), text, cause);
}

static bool is_past_end(const ColumnReader *reader, const RowChoice *rows) {
    return reader->stored->ends_early && chosen_row(rows, 0) >= reader->values.stream->extents[0];
}

static bool load_mask(const ColumnReader *reader, RowChoice *rows) {
    if (!has_bitmap(reader))
        return part_load(&reader->mask, rows, 0);
    const uint64_t byte = chosen_row(rows, 0) / CHAR_BIT;
    if (!stream_hold(reader->mask.stream, (RowNeed){.row = byte, .least = 1, .earliest = byte, .enough = UINT64_MAX}))
        return false;
    row_choice_cut(rows, reader->mask.stream->end * CHAR_BIT);
    return true;
}

bool column_reader_load(ColumnReader *reader, RowChoice *rows) {
    if (is_past_end(reader, rows) || reader->stored->is_constant)
        return true;
    return (!reader->mask.stream || load_mask(reader, rows)) &&
           (reader->stored->items    ? packed_lists_load(reader, rows)
            : reader->offsets.stream ? packed_texts_load(reader, rows)
                                     : part_load(&reader->values, rows, 0));
}

static const void *view_categories(ColumnReader *reader, const RowChoice *rows, const void *codes, uint8_t *nulls) {
    const TypeKind kind = reader->stored->common.type.kind;
    const uint64_t *positions = part_positions(&reader->values, codes, rows->count);
    if (!positions || !buffer_reserve(reader->ctx, &reader->unpacked, rows->count * kind_size(kind)))
        return NULL;
    const Bytes blank = kind == TYPE_STRING ? bytes_of("") : (Bytes){0};
    const size_t done = whole_column_look_up(&reader->labels.all, kind_size(kind), positions, rows->count, &blank,
                                             reader->unpacked.data, nulls);
    if (done == rows->count)
        return reader->unpacked.data;
    const char *absent = reader->labels.absent_file.data;
    char cause[MESSAGE_BYTES];
    (void)snprintf(cause, sizeof cause, "is not the code of one of its %llu categories, so the file is damaged%s%s",
                   (unsigned long long)reader->labels.all.count,
                   absent ? ", or its label is in a locale's file that is missing: " : "", absent ? absent : "");
    (void)refuse_item(reader, rows, stored_kind(reader), codes, done, cause);
    return NULL;
}

static const void *view_scaled(ColumnReader *reader, size_t count, const void *numbers) {
    const TypeKind kind = reader->stored->common.type.kind;
    if (!buffer_reserve(reader->ctx, &reader->unpacked, count * kind_size(kind)))
        return NULL;
    packing_scale(&reader->stored->packing, stored_kind(reader), numbers, count, kind, reader->unpacked.data);
    return reader->unpacked.data;
}

static const void *view_enum(ColumnReader *reader, const RowChoice *rows, const uint64_t *codes, const uint8_t *nulls) {
    if (!buffer_reserve(reader->ctx, &reader->texts, rows->count * sizeof(Bytes)))
        return NULL;
    Bytes *texts = (void *)reader->texts.data;
    for (uint32_t i = 0; i < rows->count; i++) {
        const Bytes *label = element_label(&reader->values.element, codes[i]);
        texts[i] = label ? *label : bytes_of("");
        if (!label && !(nulls && nulls[i])) {
            (void)refuse_item(reader, rows, stored_kind(reader), codes, i,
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
static const void *view_bools(ColumnReader *reader, const RowChoice *rows, size_t count, const uint8_t *bools,
                              const uint8_t *nulls) {
    if (any_bits(bools, count) <= 1)
        return bools;
    if (!buffer_reserve(reader->ctx, &reader->texts, count))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        reader->texts.data[i] = bools[i] == 1 ? 1 : 0;
        if (bools[i] > 1 && !(nulls && nulls[i])) {
            (void)refuse_item(reader, rows, TYPE_UINT8, bools, i, NOT_A_BOOL);
            return NULL;
        }
    }
    return reader->texts.data;
}

static bool check_sizes(const ColumnReader *reader, const RowChoice *rows, const Bytes *texts) {
    for (uint32_t i = 0; i < rows->count; i++)
        if (texts[i].size > LIMIT_VALUE_BYTES)
            return column_reader_refuse(reader, chosen_row(rows, i), "", VALUE_TOO_LARGE);
    return true;
}

static bool read_mask(ColumnReader *reader, const RowChoice *rows, size_t count, uint8_t *restrict nulls) {
    if (has_bitmap(reader)) {
        const RowChoice chosen = *rows;
        const RowChoice byte = all_rows(chosen_row(rows, 0) / CHAR_BIT, 1);
        const uint8_t *bits = (const uint8_t *)stream_records(reader->mask.stream, &byte).data;
        assert(count == chosen.count);
        for (size_t i = 0; i < count; i++) {
            const uint64_t bit = chosen_row(&chosen, i) - byte.start * CHAR_BIT;
            nulls[i] = !(bits[bit / CHAR_BIT] >> bit % CHAR_BIT & 1);
        }
        return true;
    }
    const uint8_t *mask = part_decode(&reader->mask, rows);
    if (mask && reader->mask.element.kind == TYPE_BOOL && any_bits(mask, count) > 1)
        return stream_refuse(reader->mask.stream, "a value of this mask " NOT_A_BOOL);
    for (size_t i = 0; mask && i < count; i++)
        nulls[i] = mask[i] != 0;
    return mask != NULL;
}

// Starts `nulls` from the mask and the values that stand for NULL. It stays NULL for a column that can hold none.
static bool find_nulls(ColumnReader *reader, const RowChoice *rows, const void *values, uint8_t **nulls) {
    const Hdf5Column *stored = reader->stored;
    const size_t count = rows->count * type_items(stored->common.type);
    if (!hdf5_column_is_nullable(stored) && reader->null_count == 0)
        return true;
    if (!buffer_reserve(reader->ctx, &reader->nulls, count))
        return false;
    uint8_t *flags = *nulls = memset(reader->nulls.data, 0, count);
    if (reader->mask.stream && !read_mask(reader, rows, count, flags))
        return false;
    if (stored->has_fill) {
        const Item fill = fill_item(reader);
        item_mark(&fill, stored_kind(reader), values, count, flags);
    }
    packing_mark(&stored->packing, stored_kind(reader), values, count, flags);
    return true;
}

// Fails on a value that has no equal in `to`, unless it is NULL.
static const void *convert(ColumnReader *reader, const RowChoice *rows, size_t count, Vector vector, TypeKind from,
                           TypeKind to, Buffer *room) {
    if (!buffer_reserve(reader->ctx, room, count * (kind_size(to) + 1)))
        return NULL;
    uint8_t *inexact = (uint8_t *)room->data + count * kind_size(to);
    const bool exact = convert_exactly(from, vector.values, to, room->data, inexact, count);
    for (size_t i = 0; !exact && i < count; i++) {
        if (inexact[i] && !(vector.nulls && vector.nulls[i])) {
            char cause[128];
            (void)snprintf(cause, sizeof cause, "has no exact equal in %s, which other pieces of the table need",
                           kind_name(to));
            (void)refuse_item(reader, rows, from, vector.values, i, to == TYPE_BOOL ? NOT_A_BOOL : cause);
            return NULL;
        }
    }
    return room->data;
}

// From stored values to those of the piece's column.
static const void *interpret(ColumnReader *reader, const RowChoice *rows, const void *values, uint8_t *nulls) {
    const Hdf5Column *stored = reader->stored;
    const size_t count = rows->count * type_items(stored->common.type);
    if (stored->labels)
        return view_categories(reader, rows, values, nulls);
    if (stored->values.take == TAKE_CELLS)
        return cells_view(reader, rows, values, nulls);
    if (stored->packing.product_kind != TYPE_NULL)
        return view_scaled(reader, count, values);
    if (is_enum(reader))
        return view_enum(reader, rows, values, nulls);
    if (stored_kind(reader) == TYPE_BOOL)
        return view_bools(reader, rows, count, values, nulls);
    if (stored->common.type.kind == TYPE_BOOL)
        return convert(reader, rows, count, (Vector){values, nulls}, stored_kind(reader), TYPE_BOOL, &reader->unpacked);
    const Form form = reader->values.element.form;
    return (form != FORM_VARIABLE_TEXT && form != FORM_SEQUENCE) || check_sizes(reader, rows, values) ? values : NULL;
}

static const void *view_constant(ColumnReader *reader, uint32_t rows) {
    const Bytes *constant = &reader->stored->constant;
    const TypeKind kind = reader->stored->common.type.kind;
    if (!buffer_reserve(reader->ctx, &reader->bounds, rows * kind_size(kind)))
        return NULL;
    vector_fill(reader->bounds.data, kind == TYPE_STRING ? (const void *)constant : constant->data, kind_size(kind),
                rows);
    return reader->bounds.data;
}

static const void *view_stored(ColumnReader *reader, const RowChoice *rows) {
    return reader->stored->is_constant ? view_constant(reader, rows->count)
           : reader->stored->items     ? packed_lists_view(reader, rows)
           : reader->offsets.stream    ? packed_texts_view(reader, rows)
                                       : part_decode(&reader->values, rows);
}

static bool view_all_null(ColumnReader *reader, size_t count, Vector *vector) {
    Context *ctx = reader->ctx;
    const size_t size = count * kind_size(reader->type.kind);
    if (!buffer_reserve(ctx, &reader->widened, size) || !buffer_reserve(ctx, &reader->nulls, count))
        return false;
    Bytes *texts = memset(reader->widened.data, 0, size);
    for (size_t i = 0; reader->type.kind == TYPE_STRING && i < count; i++)
        texts[i] = bytes_of("");
    *vector = (Vector){reader->widened.data, memset(reader->nulls.data, 1, count)};
    return true;
}

// From the values of the piece's column, which are NULL after a failure, to those of the table's.
static bool conclude(ColumnReader *reader, const RowChoice *rows, const void *values, uint8_t *nulls, Vector *vector) {
    const TypeKind kind = reader->stored->common.type.kind;
    const size_t count = rows->count * type_items(reader->type);
    if (!values)
        return false;
    for (uint32_t i = 0; i < reader->null_count; i++)
        item_mark(&reader->null_items[i], kind, values, count, nulls);
    *vector = (Vector){values, nulls && any_bits(nulls, count) ? nulls : NULL};
    if (kind != reader->type.kind)
        vector->values = convert(reader, rows, count, *vector, kind, reader->type.kind, &reader->widened);
    return vector->values != NULL;
}

static bool view_decoded(ColumnReader *reader, const RowChoice *rows, const void *values, Vector *vector) {
    uint8_t *nulls = NULL;
    return values && find_nulls(reader, rows, values, &nulls) &&
           conclude(reader, rows, interpret(reader, rows, values, nulls), nulls, vector);
}

bool column_reader_view(ColumnReader *reader, const RowChoice *rows, Vector *vector) {
    if (is_past_end(reader, rows))
        return view_all_null(reader, rows->count * type_items(reader->type), vector);
    if (!reader->values.pickle)
        return view_decoded(reader, rows, view_stored(reader, rows), vector);
    uint8_t *nulls = NULL;
    const void *values = pickled_values_view(reader, rows, &nulls);
    return conclude(reader, rows, values, nulls, vector);
}

bool column_reader_decode(ColumnReader *reader, Records records, const RowChoice *rows, Vector *vector) {
    ColumnPart *part = &reader->values;
    return view_decoded(reader, rows, element_decode(reader->ctx, &part->element, records, &part->room), vector);
}
