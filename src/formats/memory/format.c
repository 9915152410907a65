#include "formats/memory/format.h"

#include "formats/memory/reader.h"

static bool holds(const Context *ctx, const char *name) {
    return memory_table_find(ctx, name) != NULL;
}

static bool survey_held(Arena *arena, const char *name, const ReadOptions *options, Survey *survey) {
    (void)options;
    MemoryTable *table = memory_table_find(arena->ctx, name);
    const uint32_t count = table->schema.count;
    MemoryColumn *columns = ARENA_NEW(arena, MemoryColumn, count);
    uint64_t *lengths = ARENA_NEW(arena, uint64_t, count);
    if (!columns || !lengths)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Field *field = &table->schema.fields[i];
        lengths[i] = table->starts[arena->ctx->ranks];
        columns[i] = (MemoryColumn){{.name = field->name,
                                     .problem = field->origin ? field->origin->problem : NULL,
                                     .type = field->type,
                                     .origin = field->origin ? *field->origin : (ColumnOrigin){.dimensions = 0},
                                     .text_bytes = table->text_bytes[i],
                                     .nullable = field->nullable},
                                    i};
    }
    const PieceSchema schema = {&memory_input_format, "in memory", NULL, columns, sizeof *columns, count};
    const Piece piece = {.format = &memory_input_format,
                         .file = table->name,
                         .path = "",
                         .lengths = lengths,
                         .detail = table,
                         .rank_starts = table->starts,
                         .resists_sampling = true};
    *survey = (Survey){.schemas = arena_copy(arena, &schema, sizeof schema),
                       .schema_count = 1,
                       .pieces = arena_copy(arena, &piece, sizeof piece),
                       .piece_count = 1};
    return survey->schemas && survey->pieces;
}

const InputFormat memory_input_format = {.holds = holds, .survey_held = survey_held, .open_reader = memory_reader_open};
