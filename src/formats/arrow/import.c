#include "formats/arrow/import.h"

#include "base/digest.h"
#include "formats/arrow/categories.h"
#include "formats/memory/held_items.h"
#include "formats/memory/held_times.h"
#include "shuffle/comm.h"

static Validity validity_of(const struct ArrowArray *array, uint64_t first) {
    return (Validity){array->null_count != 0 && array->n_buffers > 0 ? array->buffers[0] : NULL, first};
}

// A count of -1 has not been computed.
static bool has_missing_rows(const struct ArrowArray *batch) {
    const Validity validity = validity_of(batch, (uint64_t)batch->offset);
    bool missing = batch->null_count > 0;
    for (uint64_t row = 0; validity.bits && !missing && row < (uint64_t)batch->length; row++)
        missing = is_missing(validity, row);
    return missing;
}

static uint64_t text_bytes(const HeldColumn *held, uint64_t rows) {
    const void *offsets = held->plain.values;
    const uint64_t first = held->first_item;
    switch (held->holding) {
    case HELD_BY_OFFSETS32:
    case HELD_BY_OFFSETS64:
        return offset_at(offsets, held->holding, first + rows) - offset_at(offsets, held->holding, first);
    case HELD_BY_WIDTH: return rows * held->width;
    case HELD_BY_DICTIONARY:
        return held->item_count ? text_bytes(held->items, held->item_count) / held->item_count * rows : 0;
    default: return 0;
    }
}

static bool hold_items(const struct ArrowSchema *schema, const struct ArrowArray *array, uint64_t first, uint64_t count,
                       HeldColumn *held) {
    (void)arrow_holding_of(schema->format, held);
    if (count == 0 || held->holding == HELD_AS_NOTHING)
        return true;
    const bool has_texts = held->holding >= HELD_BY_OFFSETS32 && held->holding <= HELD_BY_VIEWS;
    if (array->n_buffers < 2 + has_texts || (uint64_t)array->length < first + count || !array->buffers[1])
        return false;
    first += (uint64_t)array->offset;
    held->of_items = validity_of(array, first);
    held->first_item = first;
    held->plain.values = array->buffers[1];
    if (held->holding == HELD_PLAINLY)
        held->plain.values += first * kind_size(arrow_form_of_format(schema->format)->type.kind);
    held->texts = (const char *const *)array->buffers + 2;
    return true;
}

// Also in a batch without rows, for its labels.
static bool hold_dictionary(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array,
                            uint64_t first, uint64_t rows, HeldColumn *held) {
    HeldColumn *values = ARENA_NEW(arena, HeldColumn, 1);
    if (!values || !array->dictionary || !hold_items(schema, array, first, rows, held))
        return false;
    held->holding = HELD_BY_DICTIONARY;
    held->first_item = 0; // the codes were held plainly
    held->code_kind = arrow_form_of_format(schema->format)->type.kind;
    held->items = values;
    held->item_count = (uint64_t)array->dictionary->length;
    return hold_items(schema->dictionary, array->dictionary, 0, held->item_count, values);
}

static bool hold_lists(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array, uint64_t first,
                       uint64_t rows, HeldColumn *held) {
    HeldColumn *items = ARENA_NEW(arena, HeldColumn, 1);
    if (!items || array->n_children != 1 || array->n_buffers < 2 || !array->buffers[1] ||
        (uint64_t)array->length < first + rows)
        return false;
    first += (uint64_t)array->offset;
    *held = (HeldColumn){.holding = strcmp(schema->format, ARROW_LIST) == 0 ? HELD_BY_OFFSETS32 : HELD_BY_OFFSETS64,
                         .plain.values = array->buffers[1],
                         .first_item = first,
                         .of_rows = validity_of(array, first),
                         .items = items,
                         .item_count = (uint64_t)array->children[0]->length};
    return hold_items(schema->children[0], array->children[0], 0, held->item_count, items);
}

static bool hold_arrays(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array,
                        const Field *field, uint64_t first, uint64_t rows, HeldColumn *held) {
    HeldLevel *levels = ARENA_NEW(arena, HeldLevel, field->origin->dimensions + 1);
    held->levels = levels;
    uint64_t count = rows;
    for (uint64_t items = field->type.length; levels && arrow_extent_of(schema); schema = schema->children[0]) {
        if (array->n_children != 1 || (uint64_t)array->length < first + count)
            return false;
        first += (uint64_t)array->offset;
        const Validity validity = validity_of(array, first);
        if (items == field->type.length && !held->of_rows.bits)
            held->of_rows = validity;
        else if (validity.bits)
            levels[held->level_count++] = (HeldLevel){validity, items};
        first *= arrow_extent_of(schema);
        count *= arrow_extent_of(schema);
        items /= arrow_extent_of(schema);
        array = array->children[0];
    }
    return levels && hold_items(schema, array, first, count, held);
}

// False where the array is not what its schema says. `first` is the batch's own offset.
static bool hold_column(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array,
                        const Field *field, uint64_t first, uint64_t rows, HeldColumn *held) {
    if (field->origin->problem || (rows == 0 && !schema->dictionary)) {
        held->holding = field->origin->problem ? HELD_AS_NOTHING : HELD_PLAINLY;
        return true;
    }
    return schema->dictionary      ? hold_dictionary(arena, schema, array, first, rows, held)
           : arrow_is_list(schema) ? hold_lists(arena, schema, array, first, rows, held)
           : field->type.length    ? hold_arrays(arena, schema, array, field, first, rows, held)
                                   : hold_items(schema, array, first, rows, held);
}

static bool hold_batch(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       HeldChunk *chunk) {
    Field *fields = (Field *)table->schema.fields;
    HeldColumn *held = ARENA_NEW(&table->arena, HeldColumn, table->schema.count);
    *chunk = (HeldChunk){(uint64_t)batch->length, held};
    bool fits =
        batch->release && batch->length >= 0 && batch->n_children == schema->n_children && !has_missing_rows(batch);
    for (uint32_t i = 0; held && fits && i < table->schema.count; i++) {
        fits = hold_column(&table->arena, schema->children[i], batch->children[i], &fields[i], (uint64_t)batch->offset,
                           chunk->rows, &held[i]);
        fields[i].nullable |= fits && held_may_be_null(&held[i]);
        table->text_bytes[i] += fits ? text_bytes(&held[i], chunk->rows) * kind_size(fields[i].type.item) : 0;
    }
    return held && (fits || fail(table->arena.ctx, STATUS_USAGE,
                                 "an Arrow batch on rank %u is released, has missing rows, or does not fit its schema",
                                 table->arena.ctx->rank));
}

// Collective. Arrow's intervals of months, days and nanoseconds are months if any rank has one with months.
static bool choose_interval_units(MemoryTable *table, const struct ArrowSchema *schema, size_t chunk_count) {
    Field *fields = (Field *)table->schema.fields;
    uint64_t *has_months = ARENA_NEW(&table->arena, uint64_t, table->schema.count);
    for (const HeldChunk *chunk = table->chunks; has_months && chunk < table->chunks + chunk_count; chunk++)
        for (uint32_t i = 0; i < table->schema.count; i++)
            has_months[i] =
                has_months[i] || (chunk->columns[i].holding == HELD_AS_MONTH_DAY_TIME &&
                                  held_times_have_months(&chunk->columns[i], chunk->rows, type_items(fields[i].type)));
    if (!has_months || !memory_table_check_same(table) || !comm_max(table->arena.ctx, has_months, table->schema.count))
        return false;
    for (uint32_t i = 0; i < table->schema.count; i++)
        if (!has_months[i] && !fields[i].origin->problem &&
            arrow_form_of_format(arrow_items_of(schema->children[i])->format)->holding == HELD_AS_MONTH_DAY_TIME)
            fields[i].type.unit = UNIT_NANOSECOND;
    return true;
}

// Collective. Rows change ranks, so how a column came holds for it only if it came so on all.
static bool agree_on_origins(MemoryTable *table) {
    const Field *fields = table->schema.fields;
    uint64_t *same = ARENA_NEW(&table->arena, uint64_t, table->schema.count);
    for (uint32_t i = 0; same && i < table->schema.count; i++)
        same[i] = digest_add(0, fields[i].origin->arrow_field);
    if (!same || !digests_agree(table->arena.ctx, same, table->schema.count))
        return false;
    for (uint32_t i = 0; i < table->schema.count; i++)
        if (!same[i])
            ((ColumnOrigin *)fields[i].origin)->arrow_field = (Bytes){0};
    return true;
}

bool arrow_batches_hold(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batches,
                        size_t count) {
    HeldChunk *chunks = ARENA_NEW(&table->arena, HeldChunk, count);
    uint64_t rows = 0;
    for (size_t i = 0; chunks && i < count; rows += chunks[i++].rows)
        if (!hold_batch(table, schema, &batches[i], &chunks[i]))
            return false;
    table->chunks = chunks;
    return chunks && choose_interval_units(table, schema, count) && agree_on_origins(table) &&
           arrow_categories_settle(table, schema, count) && memory_table_publish(table, rows);
}
