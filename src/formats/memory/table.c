#include "formats/memory/table.h"

#include "base/hash.h"
#include "shuffle/comm.h"
#include "types/scale.h"

#include <strings.h>

static const ColumnOrigin *copy_origin(Arena *arena, const ColumnOrigin *origin) {
    ColumnOrigin *copy = origin ? arena_copy(arena, origin, sizeof *origin) : NULL;
    if (copy && origin->attributes.size)
        copy->attributes.data = arena_copy(arena, origin->attributes.data, origin->attributes.size);
    if (copy && origin->unit)
        copy->unit = arena_copy(arena, origin->unit, strlen(origin->unit));
    if (copy && origin->problem)
        copy->problem = arena_copy(arena, origin->problem, strlen(origin->problem));
    if (copy && origin->arrow_field.size)
        copy->arrow_field.data = arena_copy(arena, origin->arrow_field.data, origin->arrow_field.size);
    if (copy && origin->dimensions)
        copy->shape = arena_copy(arena, origin->shape, origin->dimensions * sizeof *origin->shape);
    return copy;
}

MemoryTable *memory_table_create(Context *ctx, const char *name, const Schema *schema) {
    if (!name || !name[0]) {
        record_failure(ctx, STATUS_USAGE, "a table in memory needs a name");
        return NULL;
    }
    Arena arena = {.ctx = ctx};
    MemoryTable *table = ARENA_NEW(&arena, MemoryTable, 1);
    Field *fields = ARENA_NEW(&arena, Field, schema->count);
    for (uint32_t i = 0; fields && i < schema->count; i++) {
        const Field *given = &schema->fields[i];
        fields[i] = (Field){i, arena_copy(&arena, given->name, strlen(given->name)), given->type, given->nullable,
                            copy_origin(&arena, given->origin)};
    }
    if (table)
        *table = (MemoryTable){.name = arena_copy(&arena, name, strlen(name)),
                               .schema = {fields, schema->count},
                               .starts = ARENA_NEW(&arena, uint64_t, (size_t)ctx->ranks + 1),
                               .text_bytes = ARENA_NEW(&arena, uint64_t, schema->count)};
    if (!table || failed(ctx)) {
        arena_free(&arena);
        return NULL;
    }
    table->arena = arena;
    return table;
}

void memory_table_free(MemoryTable *table) {
    if (!table)
        return;
    Arena arena = table->arena;
    partition_free(&table->result);
    arena_free(&arena);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = hash_word(hash, (unsigned char)*text);
    return hash_word(hash, 0);
}

static uint64_t hash_field(const Field *field) {
    const ColumnOrigin origin = field->origin ? *field->origin : (ColumnOrigin){0};
    uint64_t hash = hash_text(hash_text(hash_start(0), field->name), type_name(field->type).text);
    hash = hash_text(hash_text(hash, field->type.scale ? field->type.scale->text : ""), origin.unit ? origin.unit : "");
    for (uint32_t i = 0; i < origin.dimensions; i++)
        hash = hash_word(hash, origin.shape[i]);
    return hash_word(hash, origin.problem != NULL);
}

// The greatest of their complements tells the least of them.
bool digests_agree(Context *ctx, uint64_t *digests, size_t count) {
    uint64_t *extremes = allocate(ctx, 2 * count + 1, sizeof *extremes);
    for (size_t i = 0; extremes && i < count; i++) {
        extremes[i] = digests[i];
        extremes[count + i] = ~digests[i];
    }
    const bool ok = extremes && comm_max(ctx, extremes, 2 * count);
    for (size_t i = 0; ok && i < count; i++)
        digests[i] = extremes[i] == ~extremes[count + i];
    free(extremes);
    return ok;
}

bool memory_table_check_same(const MemoryTable *table) {
    Context *ctx = table->arena.ctx;
    const uint32_t count = table->schema.count;
    uint64_t whole = hash_word(hash_text(hash_start(0), table->name), count);
    if (!digests_agree(ctx, &whole, 1))
        return false;
    if (!whole)
        return fail(ctx, STATUS_USAGE, "the ranks differ on the name or the number of columns of the table '%s'",
                    table->name);
    uint64_t *same = allocate(ctx, (size_t)count + 1, sizeof *same);
    for (uint32_t i = 0; same && i < count; i++)
        same[i] = hash_field(&table->schema.fields[i]);
    bool ok = same && digests_agree(ctx, same, count);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = same[i] || fail(ctx, STATUS_USAGE,
                             "the ranks differ on the name, type, shape or unit of the column '%s' of the table '%s'",
                             table->schema.fields[i].name, table->name);
    free(same);
    return ok;
}

// A column is nullable everywhere if it is anywhere.
static bool share_nullability(MemoryTable *table) {
    Field *fields = (Field *)table->schema.fields;
    uint64_t *nullable = ARENA_NEW(&table->arena, uint64_t, table->schema.count);
    for (uint32_t i = 0; nullable && i < table->schema.count; i++)
        nullable[i] = fields[i].nullable;
    if (!nullable || !comm_max(table->arena.ctx, nullable, table->schema.count))
        return false;
    for (uint32_t i = 0; i < table->schema.count; i++)
        fields[i].nullable = nullable[i];
    return true;
}

bool memory_table_publish(MemoryTable *table, uint64_t rows) {
    Context *ctx = table->arena.ctx;
    table->starts[ctx->rank + 1] = rows;
    if (!memory_table_check_same(table) || !share_nullability(table) ||
        !comm_sum(ctx, table->starts, (size_t)ctx->ranks + 1) || !comm_sum(ctx, table->text_bytes, table->schema.count))
        return false;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        table->starts[rank + 1] += table->starts[rank];
    for (uint32_t i = 0; i < table->schema.count; i++)
        table->text_bytes[i] /= max_u64(table->starts[ctx->ranks], 1);
    for (MemoryTable *other = ctx->tables; other; other = other->next)
        other->is_dropped |= strcmp(other->name, table->name) == 0;
    table->next = ctx->tables;
    ctx->tables = table;
    return true;
}

MemoryTable *memory_table_find(const Context *ctx, const char *name) {
    MemoryTable *alike = NULL;
    uint32_t count = 0;
    for (MemoryTable *table = ctx->tables; table && name; table = table->next) {
        if (table->is_dropped || strcasecmp(table->name, name) != 0)
            continue;
        if (strcmp(table->name, name) == 0)
            return table;
        alike = table;
        count++;
    }
    return count == 1 ? alike : NULL;
}

void memory_tables_sweep(Context *ctx, bool all) {
    for (MemoryTable **link = &ctx->tables; *link;) {
        MemoryTable *table = *link;
        if (all || (table->is_dropped && table->readers == 0)) {
            *link = table->next;
            memory_table_free(table);
        } else {
            link = &table->next;
        }
    }
}
