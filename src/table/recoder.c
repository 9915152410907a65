#include "table/recoder.h"

#include "data/match.h"
#include "table/format.h"
#include "types/convert.h"
#include "types/time_text.h"

#include <stdio.h>

static Recoding choose_recoding(Type type, const PieceColumn *stored, NullValues null_values) {
    if (type_is_list(type))
        return type.item != stored->type.item || null_values.count > 0 ? RECODE_LISTS : RECODE_NOTHING;
    if (type_is_time(type))
        return column_is_coded(stored) || stored->type.unit != type.unit ? RECODE_TO_TIMES : RECODE_NOTHING;
    if (type.kind == stored->type.kind || !column_has_stored_form(stored))
        return RECODE_NOTHING;
    return type.kind == TYPE_STRING ? RECODE_TO_TEXT : RECODE_TO_NUMBERS;
}

WantedColumn recoder_open(Context *ctx, Recoder *recoder, const Table *table, uint32_t piece, uint32_t column) {
    const ColumnFacts *facts = &table->pieces->facts[column];
    const PieceColumn *stored = piece_column(table->pieces, piece, column);
    const Type type = table->columns[column].field.type;
    *recoder = (Recoder){.ctx = ctx,
                         .piece = &table->pieces->survey.pieces[piece],
                         .stored = stored,
                         .type = type,
                         .recoding = choose_recoding(type, stored, facts->null_values),
                         .null_values = type_is_time(type) || type_is_list(type) ? facts->null_values : (NullValues){0},
                         .room = recoder->room,
                         .spare = recoder->spare,
                         .lists = recoder->lists};
    if (recoder->recoding == RECODE_TO_TIMES) {
        TimeCoding coding = column_is_coded(stored) ? stored->coding : time_coding_of(stored->type);
        coding.is_far = facts->is_far;
        recoder->decoder = time_decoder(&coding, stored->type.kind, type.unit);
    }
    const bool is_widened = recoder->recoding == RECODE_NOTHING && type.kind != stored->type.kind;
    return (WantedColumn){stored, is_widened ? type : stored->type,
                          type_is_list(type) ? (NullValues){0} : facts->null_values};
}

void recoder_free(Recoder *recoder) {
    vector_buffer_free(&recoder->room);
    buffer_free(&recoder->spare);
    list_builder_free(&recoder->lists);
}

static bool refuse_item(const Recoder *recoder, const RowChoice *rows, Vector vector, size_t index, const char *cause) {
    const Piece *piece = recoder->piece;
    const PieceColumn *stored = recoder->stored;
    char value[VALUE_TEXT_BYTES];
    (void)value_text(type_is_time(recoder->type) ? stored->type : scalar_type(stored->type.kind), vector.values, index,
                     value);
    return fail(recoder->ctx, STATUS_FAILED,
                "cannot read the column \"%s\" of %s%s%s: the value %s in row %llu %s; --type '%s=%s' gives the "
                "column as it is stored",
                stored->name, piece->file, piece->path[0] ? ":" : "", piece->path, value,
                (unsigned long long)chosen_row(rows, index / type_items(stored->type)), cause, stored->name,
                piece->format->is_textual ? "string" : kind_name(stored->type.kind));
}

// Makes the vector's NULLs the recoder's own, to add to.
static uint8_t *own_nulls(const Recoder *recoder, size_t count, Vector *vector) {
    uint8_t *nulls = (uint8_t *)recoder->room.nulls.data;
    vector->nulls = vector->nulls ? memmove(nulls, vector->nulls, count) : memset(nulls, 0, count);
    return nulls;
}

static bool to_times(Recoder *recoder, const RowChoice *rows, size_t count, Vector *vector) {
    const TimeDecoder *decoder = &recoder->decoder;
    int64_t *times = (void *)recoder->room.values.data;
    const Type stored = scalar_type(recoder->stored->type.kind);
    if (!time_decoder_is_idle(decoder) && vector_is_uniform(stored, (Vector){vector->values, NULL}, (uint32_t)count) &&
        time_decode_usual(decoder, vector->values, 1, times)) {
        vector_fill(times + 1, times, sizeof *times, count - 1);
    } else if (!time_decode_usual(decoder, vector->values, count, times)) {
        uint8_t *nulls = own_nulls(recoder, count, vector);
        const size_t done = time_decode_rest(decoder, vector->values, count, times, nulls);
        if (done < count) {
            char cause[160];
            (void)snprintf(cause, sizeof cause, "overflows %s, which holds %s",
                           type_name(type_of_item(recoder->type)).text, time_range_text(recoder->type));
            return refuse_item(recoder, rows, *vector, done, cause);
        }
        vector->nulls = memchr(nulls, 1, count) ? nulls : NULL;
    }
    if (!time_decoder_is_idle(decoder))
        vector->values = times;
    return true;
}

static bool to_numbers(Recoder *recoder, const RowChoice *rows, size_t count, Vector *vector) {
    if (!buffer_reserve(recoder->ctx, &recoder->spare, count))
        return false;
    uint8_t *inexact = (uint8_t *)recoder->spare.data;
    const bool exact = convert_exactly(recoder->stored->type.kind, vector->values, recoder->type.kind,
                                       recoder->room.values.data, inexact, count);
    for (size_t i = 0; !exact && i < count; i++) {
        if (inexact[i] && !(vector->nulls && vector->nulls[i])) {
            char cause[64];
            (void)snprintf(cause, sizeof cause, "has no exact equal in %s", kind_name(recoder->type.kind));
            return refuse_item(recoder, rows, *vector, i, cause);
        }
    }
    vector->values = recoder->room.values.data;
    return true;
}

static bool to_text(Recoder *recoder, size_t count, Vector *vector) {
    if (!buffer_reserve(recoder->ctx, &recoder->spare, count * NUMBER_TEXT_BYTES))
        return false;
    Bytes *texts = (void *)recoder->room.values.data;
    char *next = recoder->spare.data;
    const Type stored = recoder->stored->type;
    const Type spelt = recoder->type.scale ? stored : scalar_type(stored.kind); // as a label, or as it is stored
    for (size_t i = 0; i < count; next += texts[i++].size)
        texts[i] = (Bytes){next, value_text(spelt, vector->values, i, next)};
    vector->values = texts;
    return true;
}

static bool recode_list(Recoder *recoder, List list, uint64_t row) {
    const TypeKind from = recoder->stored->type.item;
    const TypeKind to = recoder->type.item;
    const size_t step = list.count * sizeof(uint64_t);
    if (!buffer_reserve(recoder->ctx, &recoder->spare, 2 * step + 2 * list.count))
        return false;
    char *stored = memcpy(recoder->spare.data, list.items, list.count * kind_size(from));
    uint8_t *nulls = (uint8_t *)stored + 2 * step;
    uint8_t *inexact = nulls + list.count;
    (void)(list.nulls ? memcpy(nulls, list.nulls, list.count) : memset(nulls, 0, list.count));
    for (uint32_t i = 0; i < recoder->null_values.count; i++) {
        Item item;
        if (item_parse(recoder->null_values.texts[i], from, &item))
            item_mark(&item, from, stored, list.count, nulls);
    }
    const bool exact = convert_exactly(from, stored, to, stored + step, inexact, list.count);
    for (size_t i = 0; !exact && i < list.count; i++)
        if (inexact[i] && !nulls[i])
            return fail(recoder->ctx, STATUS_FAILED,
                        "cannot read the column \"%s\" of %s:%s: an item in row %llu has no exact equal in %s, which "
                        "other pieces of the table need",
                        recoder->stored->name, recoder->piece->file, recoder->piece->path, (unsigned long long)row,
                        kind_name(to));
    return list_builder_add(recoder->ctx, &recoder->lists, (List){stored + step, list.count, nulls}, to);
}

static bool recode_lists(Recoder *recoder, const RowChoice *rows, Vector *vector) {
    const Bytes *values = vector->values;
    list_builder_reset(&recoder->lists);
    for (uint32_t i = 0; i < rows->count; i++)
        if (!recode_list(recoder, list_view(values[i], recoder->stored->type.item), chosen_row(rows, i)))
            return false;
    vector->values = list_builder_finish(&recoder->lists);
    return true;
}

// The reader has marked the values that are spelt as numbers.
static void mark_null_times(const Recoder *recoder, size_t count, Vector *vector) {
    for (uint32_t i = 0; i < recoder->null_values.count; i++) {
        Item item;
        if (item_parse_time(recoder->null_values.texts[i], recoder->type, &item))
            item_mark(&item, TYPE_INT64, vector->values, count, own_nulls(recoder, count, vector));
    }
}

bool recoder_apply(Recoder *recoder, const RowChoice *rows, Vector *vector) {
    const size_t count = rows->count * type_items(recoder->type);
    if (!vector_buffer_reserve(recoder->ctx, &recoder->room, recoder->type, rows->count))
        return false;
    switch (recoder->recoding) {
    case RECODE_TO_NUMBERS: return to_numbers(recoder, rows, count, vector);
    case RECODE_LISTS: return recode_lists(recoder, rows, vector);
    case RECODE_TO_TEXT: return to_text(recoder, count, vector);
    case RECODE_TO_TIMES:
        if (!to_times(recoder, rows, count, vector))
            return false;
        break;
    case RECODE_NOTHING: break;
    }
    mark_null_times(recoder, count, vector);
    return true;
}
