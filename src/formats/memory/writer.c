// Keeps each rank's rows of a result where they are, as a table in memory. Like any store, they may spill.
#include "formats/memory/writer.h"

#include "data/encoder.h"
#include "formats/memory/table.h"
#include "output/traits.h"
#include "shuffle/comm.h"

typedef struct {
    Writer writer;
    const WriteJob *job;
    MemoryTable *table; // until it is published
    Encoder encoder;
    ColumnTraits *traits;
} MemoryWriter;

static bool push(Writer *base, const Batch *batch) {
    MemoryWriter *writer = (MemoryWriter *)base;
    const Schema *schema = writer->job->schema;
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        const Vector vector = batch->columns[i];
        for (uint32_t row = 0; field->type.kind == TYPE_STRING && row < batch->rows; row++)
            writer->table->text_bytes[i] += ((const Bytes *)vector.values)[row].size;
        if (field->type.kind == TYPE_INT128 &&
            !note_wide_integers(writer->job->ctx, field, vector, batch->rows * type_items(field->type),
                                &writer->traits[i]))
            return false;
    }
    return writer->encoder.sink.push(&writer->encoder.sink, batch);
}

static bool commit(Writer *base) {
    MemoryWriter *writer = (MemoryWriter *)base;
    Context *ctx = writer->job->ctx;
    MemoryTable *table = writer->table;
    Field *fields = (Field *)table->schema.fields;
    if (!comm_max(ctx, (uint64_t *)writer->traits, table->schema.count * (sizeof(ColumnTraits) / sizeof(uint64_t))))
        return false;
    for (uint32_t i = 0; i < table->schema.count; i++)
        if (fields[i].type.kind == TYPE_INT128 &&
            !narrow_wide_kind(ctx, &fields[i], &writer->traits[i], &fields[i].type.kind))
            return false;
    if (!memory_table_publish(table, table->result.rows))
        return false;
    writer->table = NULL;
    return true;
}

static void destroy(Writer *base) {
    MemoryWriter *writer = (MemoryWriter *)base;
    encoder_free(&writer->encoder);
    memory_table_free(writer->table);
    free(writer->traits);
    free(writer);
}

static bool prepare(MemoryWriter *writer) {
    Context *ctx = writer->job->ctx;
    MemoryTable *table = writer->table = memory_table_create(ctx, writer->job->options->into, writer->job->schema);
    if (!table)
        return false;
    const Schema stored = {arena_copy(&table->arena, table->schema.fields, table->schema.count * sizeof(Field)),
                           table->schema.count};
    const RowLayout *layout = stored.fields ? row_layout(&table->arena, &stored, 0) : NULL;
    writer->traits = allocate_zeroed(ctx, stored.count, sizeof(ColumnTraits));
    writer->encoder = encoder_for(ctx, layout, &table->result.sink);
    return layout && writer->traits && partition_init(ctx, &table->result, layout, 1, 0);
}

Writer *memory_writer_create(const WriteJob *job) {
    MemoryWriter *writer = allocate(job->ctx, 1, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (MemoryWriter){.writer = {push, commit, destroy}, .job = job};
    if (prepare(writer))
        return &writer->writer;
    destroy(&writer->writer);
    return NULL;
}
