// Arrow batches as a table in memory, read in place.
#include "api/arrow_formats.h"
#include "api/call.h"
#include "api/fields.h"
#include "formats/memory/table.h"
#include "relmr/arrow.h"

#include <limits.h>
#include <strings.h>

typedef struct {
    TypeKind kind;
    Holding holding;
} ItemForm;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Dates, times and durations are their integers.
static ItemForm item_form(const char *format) {
    if (strcasecmp(format, "u") == 0 || strcasecmp(format, "z") == 0)
        return (ItemForm){TYPE_STRING, format[0] == 'u' || format[0] == 'z' ? HELD_BY_OFFSETS32 : HELD_BY_OFFSETS64};
    if (strcmp(format, "vu") == 0 || strcmp(format, "vz") == 0)
        return (ItemForm){TYPE_STRING, HELD_BY_VIEWS};
    if (format[0] == 't' && !starts_with(format, "ti"))
        return (ItemForm){strcmp(format, "tdD") == 0 || strcmp(format, "tts") == 0 || strcmp(format, "ttm") == 0
                              ? TYPE_INT32
                              : TYPE_INT64,
                          HELD_PLAINLY};
    for (TypeKind kind = TYPE_BOOL; kind < TYPE_STRING; kind++)
        if (ARROW_FORMATS[kind] && strcmp(format, ARROW_FORMATS[kind]) == 0)
            return (ItemForm){kind, kind == TYPE_BOOL ? HELD_AS_BITS : HELD_PLAINLY};
    return (ItemForm){TYPE_NULL, HELD_PLAINLY};
}

static bool is_list(const struct ArrowSchema *column) {
    return starts_with(column->format, ARROW_FIXED_LIST) && column->n_children == 1;
}

static bool take_field(Context *ctx, const struct ArrowSchema *column, relmr_field *field) {
    const struct ArrowSchema *items = is_list(column) ? column->children[0] : column;
    const uint64_t length = is_list(column) ? strtoull(column->format + strlen(ARROW_FIXED_LIST), NULL, 10) : 0;
    *field = (relmr_field){column->name, (relmr_type)item_form(items->format).kind,
                           (uint32_t)min_u64(length, UINT32_MAX), false};
    if (items->dictionary || item_form(items->format).kind == TYPE_NULL || (is_list(column) && length == 0))
        return fail(ctx, STATUS_USAGE,
                    "the Arrow column '%s' has the format '%s'%s, which relmr does not read; cast it to numbers, bools "
                    "or strings",
                    column->name ? column->name : "", column->format, items->dictionary ? " with a dictionary" : "");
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
        missing = !(validity.bits[(validity.first + row) / CHAR_BIT] >> (validity.first + row) % CHAR_BIT & 1);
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

// False where the array is not what its schema says. `first` is the batch's own offset.
static bool hold_column(const struct ArrowSchema *schema, const struct ArrowArray *array, Type type, uint64_t first,
                        uint64_t rows, HeldColumn *held) {
    uint64_t count = rows;
    if (is_list(schema)) {
        if (array->n_children != 1 || (uint64_t)array->length < first + rows)
            return false;
        first += (uint64_t)array->offset;
        held->of_rows = validity_of(array, first);
        first *= type.length;
        count *= type.length;
        schema = schema->children[0];
        array = array->children[0];
    }
    if (array->n_buffers < (type.kind == TYPE_STRING ? 3 : 2) || (uint64_t)array->length < first + count ||
        !array->buffers[1])
        return false;
    first += (uint64_t)array->offset;
    held->holding = item_form(schema->format).holding;
    held->of_items = validity_of(array, first);
    held->first_item = first;
    held->plain.values =
        (const char *)array->buffers[1] + (held->holding == HELD_PLAINLY ? first * kind_size(type.kind) : 0);
    held->texts = (const char *const *)array->buffers + 2;
    return true;
}

static bool hold_batch(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       HeldChunk *chunk) {
    Field *fields = (Field *)table->schema.fields;
    HeldColumn *held = ARENA_NEW(&table->arena, HeldColumn, table->schema.count);
    *chunk = (HeldChunk){(uint64_t)batch->length, held};
    bool fits =
        batch->release && batch->length >= 0 && batch->n_children == schema->n_children && !has_missing_rows(batch);
    for (uint32_t i = 0; held && fits && chunk->rows > 0 && i < table->schema.count; i++) {
        fits = hold_column(schema->children[i], batch->children[i], fields[i].type, (uint64_t)batch->offset,
                           chunk->rows, &held[i]);
        fields[i].nullable |= held[i].of_items.bits || held[i].of_rows.bits;
        table->text_bytes[i] += fits ? text_bytes(&held[i], chunk->rows) : 0;
    }
    return held && (fits || fail(table->arena.ctx, STATUS_USAGE,
                                 "an Arrow batch on rank %u is released, has missing rows, or does not fit its schema",
                                 table->arena.ctx->rank));
}

static bool hold_batches(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batches,
                         size_t count) {
    HeldChunk *chunks = ARENA_NEW(&table->arena, HeldChunk, count);
    uint64_t rows = 0;
    for (size_t i = 0; chunks && i < count; rows += chunks[i++].rows)
        if (!hold_batch(table, schema, &batches[i], &chunks[i]))
            return false;
    table->chunks = chunks;
    return chunks && memory_table_publish(table, rows);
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
