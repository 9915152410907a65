// Arrow batches as a table in memory, read in place.
#include "api/arrow_formats.h"
#include "api/call.h"
#include "api/fields.h"
#include "formats/memory/held_times.h"
#include "relmr/arrow.h"
#include "shuffle/comm.h"

static bool is_fixed_list(const struct ArrowSchema *column) {
    return bytes_start_with(bytes_of(column->format), bytes_of(ARROW_FIXED_LIST)) && column->n_children == 1;
}

static bool is_list(const struct ArrowSchema *column) {
    return (strcmp(column->format, ARROW_LIST) == 0 || strcmp(column->format, ARROW_LARGE_LIST) == 0) &&
           column->n_children == 1;
}

static const struct ArrowSchema *items_of(const struct ArrowSchema *column) {
    return is_fixed_list(column) || is_list(column) ? column->children[0] : column;
}

static bool take_field(Context *ctx, const struct ArrowSchema *column, relmr_field *field) {
    const struct ArrowSchema *items = items_of(column);
    const ArrowForm *form = arrow_form_of_format(items->format);
    const uint64_t length = is_fixed_list(column) ? strtoull(column->format + strlen(ARROW_FIXED_LIST), NULL, 10) : 0;
    if (items->dictionary || !form || (is_fixed_list(column) && length == 0))
        return fail(
            ctx, STATUS_USAGE,
            "the Arrow column '%s' has the format '%s'%s, which relmr does not read; cast it to numbers, bools, "
            "times or strings",
            column->name ? column->name : "", column->format, items->dictionary ? " with a dictionary" : "");
    *field = (relmr_field){column->name, form->type,
                           is_list(column) ? RELMR_LIST : (uint32_t)min_u64(length, RELMR_LIST - 1), false};
    return true;
}

static MemoryTable *create_table(Arena *arena, const char *name, const struct ArrowSchema *given) {
    if (!given || !given->release || strcmp(given->format, ARROW_STRUCT) != 0) {
        record_failure(arena->ctx, STATUS_USAGE, "the Arrow schema is released, or is not that of a record batch");
        return NULL;
    }
    relmr_field *fields = ARENA_NEW(arena, relmr_field, (size_t)given->n_children);
    for (int64_t i = 0; fields && i < given->n_children; i++)
        if (!take_field(arena->ctx, given->children[i], &fields[i]))
            return NULL;
    Schema schema;
    return fields &&
                   take_schema(arena, "the Arrow schema", (relmr_schema){fields, (size_t)given->n_children}, 0,
                               &schema) &&
                   check_table_schema(arena, "the Arrow schema", &schema)
               ? memory_table_create(arena->ctx, name, &schema)
               : NULL;
}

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
    if (held->holding == HELD_BY_OFFSETS32)
        return ((const uint32_t *)offsets)[first + rows] - ((const uint32_t *)offsets)[first];
    return held->holding == HELD_BY_OFFSETS64
               ? ((const uint64_t *)offsets)[first + rows] - ((const uint64_t *)offsets)[first]
               : 0;
}

static bool hold_items(const struct ArrowSchema *schema, const struct ArrowArray *array, TypeKind kind, uint64_t first,
                       uint64_t count, HeldColumn *held) {
    if (array->n_buffers < (kind == TYPE_STRING ? 3 : 2) || (uint64_t)array->length < first + count ||
        !array->buffers[1])
        return false;
    first += (uint64_t)array->offset;
    held->holding = arrow_form_of_format(schema->format)->holding;
    held->of_items = validity_of(array, first);
    held->first_item = first;
    held->plain.values =
        (const char *)array->buffers[1] + (held->holding == HELD_PLAINLY ? first * kind_size(kind) : 0);
    held->texts = (const char *const *)array->buffers + 2;
    return true;
}

static bool hold_lists(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array, TypeKind item,
                       uint64_t first, uint64_t rows, HeldColumn *held) {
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
    return held->item_count == 0 ||
           hold_items(schema->children[0], array->children[0], item, 0, held->item_count, items);
}

// False where the array is not what its schema says. `first` is the batch's own offset.
static bool hold_column(Arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array, Type type,
                        uint64_t first, uint64_t rows, HeldColumn *held) {
    if (is_list(schema))
        return hold_lists(arena, schema, array, type.item, first, rows, held);
    uint64_t count = rows;
    if (is_fixed_list(schema)) {
        if (array->n_children != 1 || (uint64_t)array->length < first + rows)
            return false;
        first += (uint64_t)array->offset;
        held->of_rows = validity_of(array, first);
        first *= type.length;
        count *= type.length;
        schema = schema->children[0];
        array = array->children[0];
    }
    return hold_items(schema, array, type.kind, first, count, held);
}

static bool hold_batch(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       HeldChunk *chunk) {
    Field *fields = (Field *)table->schema.fields;
    HeldColumn *held = ARENA_NEW(&table->arena, HeldColumn, table->schema.count);
    *chunk = (HeldChunk){(uint64_t)batch->length, held};
    bool fits =
        batch->release && batch->length >= 0 && batch->n_children == schema->n_children && !has_missing_rows(batch);
    for (uint32_t i = 0; held && fits && chunk->rows > 0 && i < table->schema.count; i++) {
        fits = hold_column(&table->arena, schema->children[i], batch->children[i], fields[i].type,
                           (uint64_t)batch->offset, chunk->rows, &held[i]);
        fields[i].nullable |= held[i].of_items.bits || held[i].of_rows.bits;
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
        if (!has_months[i] &&
            arrow_form_of_format(items_of(schema->children[i])->format)->holding == HELD_AS_MONTH_DAY_TIME)
            fields[i].type.unit = UNIT_NANOSECOND;
    return true;
}

static bool hold_batches(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batches,
                         size_t count) {
    HeldChunk *chunks = ARENA_NEW(&table->arena, HeldChunk, count);
    uint64_t rows = 0;
    for (size_t i = 0; chunks && i < count; rows += chunks[i++].rows)
        if (!hold_batch(table, schema, &batches[i], &chunks[i]))
            return false;
    table->chunks = chunks;
    return chunks && choose_interval_units(table, schema, count) && memory_table_publish(table, rows);
}

relmr_status relmr_register_arrow(relmr_context *context, const char *name, const struct ArrowSchema *schema,
                                  const struct ArrowArray *batches, size_t batch_count, relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    MemoryTable *table = create_table(&call.arena, name, schema);
    if (table && !hold_batches(table, schema, batches, batch_count))
        memory_table_free(table);
    return call_conclude(&call, error);
}
