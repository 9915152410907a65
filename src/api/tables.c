// The functions of relmr/tables.h.
#include "api/cursor.h"
#include "api/fields.h"
#include "shuffle/comm.h"

enum { SAMPLED_STRINGS = 256 };

static size_t value_bytes(Type type) {
    return type_is_list(type) ? sizeof(List) : type_size(type);
}

// A list has its count where a string has its size.
static uint64_t guess_text_bytes(const relmr_column *column, Type type, uint64_t rows) {
    const uint64_t count = min_u64(rows, SAMPLED_STRINGS);
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t row = share_start(rows, i, count);
        Bytes text = {0};
        if (!column->nulls || !column->nulls[row])
            memcpy(&text, (const char *)column->values + row * (column->stride ? column->stride : value_bytes(type)),
                   sizeof text);
        bytes += text.size * kind_size(type.item);
    }
    return count ? bytes / count * rows : 0;
}

static bool hold_columns(MemoryTable *table, const relmr_column *columns, uint64_t rows) {
    HeldColumn *held = ARENA_NEW(&table->arena, HeldColumn, table->schema.count);
    for (uint32_t i = 0; held && i < table->schema.count; i++) {
        const Field *field = &table->schema.fields[i];
        if (rows > 0 && (!columns[i].values || (columns[i].stride > 0 && columns[i].stride < value_bytes(field->type))))
            return fail(table->arena.ctx, STATUS_USAGE, "the column '%s' of the table '%s' has %s on rank %u",
                        field->name, table->name,
                        columns[i].values ? "a stride smaller than its values" : "rows but no values",
                        table->arena.ctx->rank);
        held[i].plain = (ForeignColumn){columns[i].values, columns[i].stride, columns[i].nulls};
        table->text_bytes[i] = field->type.kind == TYPE_STRING ? guess_text_bytes(&columns[i], field->type, rows) : 0;
    }
    table->chunks = held ? arena_copy(&table->arena, &(HeldChunk){rows, held}, sizeof(HeldChunk)) : NULL;
    return table->chunks != NULL;
}

static MemoryTable *create_table(Arena *arena, const char *name, const relmr_column *columns, size_t count) {
    relmr_field *fields = columns ? ARENA_NEW(arena, relmr_field, count) : NULL;
    for (size_t i = 0; fields && i < count; i++) {
        fields[i] = columns[i].field;
        fields[i].nullable |= columns[i].nulls != NULL;
    }
    Schema schema;
    return take_schema(arena, "the table", (relmr_schema){fields, count}, 0, &schema) &&
                   check_table_schema(arena, "the table", &schema)
               ? memory_table_create(arena->ctx, name, &schema)
               : NULL;
}

relmr_status relmr_register(relmr_context *context, const char *name, const relmr_column *columns, size_t column_count,
                            uint64_t rows, relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    MemoryTable *table = create_table(&call.arena, name, columns, column_count);
    if (table && !(hold_columns(table, columns, rows) && memory_table_publish(table, rows)))
        memory_table_free(table);
    return call_conclude(&call, error);
}

static MemoryTable *find_table(Context *ctx, const char *name) {
    MemoryTable *table = memory_table_find(ctx, name);
    if (!table)
        record_failure(ctx, STATUS_USAGE, "there is no table '%s' in memory", name ? name : "");
    return table;
}

relmr_status relmr_drop(relmr_context *context, const char *name, relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    MemoryTable *table = find_table(&context->ctx, name);
    if (comm_agree(&context->ctx) && table)
        table->is_dropped = true;
    return call_conclude(&call, error);
}

static bool start_cursor(relmr_cursor *cursor) {
    const Schema *schema = &cursor->table->schema;
    relmr_field *fields = ARENA_NEW(&cursor->arena, relmr_field, schema->count);
    WantedColumn *wanted = ARENA_NEW(&cursor->arena, WantedColumn, schema->count);
    Survey survey;
    cursor->vectors = ARENA_NEW(&cursor->arena, Vector, schema->count);
    if (!fields || !wanted || !cursor->vectors ||
        !memory_input_format.survey_held(&cursor->arena, cursor->table->name, NULL, &survey))
        return false;
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (field->origin && field->origin->problem)
            return fail(&cursor->context->ctx, STATUS_USAGE, "cannot read the column '%s' of the table '%s': %s",
                        field->name, cursor->table->name, field->origin->problem);
        fields[i] = (relmr_field){field->name, public_type(field->type),
                                  type_is_list(field->type) ? RELMR_LIST : field->type.length, field->nullable};
        wanted[i] = (WantedColumn){.stored = schema_column(survey.schemas, i), .type = field->type};
    }
    cursor->schema = (relmr_schema){fields, schema->count};
    const uint64_t *start = &cursor->table->starts[cursor->context->ctx.rank];
    cursor->request = (ReadRequest){.piece = survey.pieces,
                                    .first_row = start[0],
                                    .end_row = start[1],
                                    .columns = wanted,
                                    .count = schema->count,
                                    .batch_rows = schema_batch_rows(schema)};
    cursor->rows_left = relmr_cursor_rows(cursor);
    cursor->reader = memory_input_format.open_reader(&cursor->context->ctx, &cursor->request);
    return cursor->reader != NULL;
}

relmr_status relmr_open(relmr_context *context, const char *name, relmr_cursor **cursor, relmr_error *error) {
    ApiCall call;
    *cursor = NULL;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    MemoryTable *table = find_table(&context->ctx, name);
    relmr_cursor *opened = table ? allocate(&context->ctx, 1, sizeof *opened) : NULL;
    if (opened)
        *opened =
            (relmr_cursor){.context = context, .table = table, .arena.ctx = &context->ctx, .lists.ctx = &context->ctx};
    if (opened && start_cursor(opened))
        *cursor = opened;
    else
        relmr_close(opened);
    return call_conclude_alone(&call, error);
}

relmr_schema relmr_cursor_schema(const relmr_cursor *cursor) {
    return cursor->schema;
}

uint64_t relmr_cursor_rows(const relmr_cursor *cursor) {
    const uint64_t *start = &cursor->table->starts[cursor->context->ctx.rank];
    return start[1] - start[0];
}

uint64_t relmr_cursor_total_rows(const relmr_cursor *cursor) {
    return cursor->table->starts[cursor->context->ctx.ranks];
}

bool read_window(PieceReader *reader, const ReadRequest *request, uint64_t start, uint32_t *rows, Vector *vectors) {
    bool ok = reader->next(reader, rows);
    const RowChoice window = all_rows(start, *rows);
    for (uint32_t i = 0; ok && i < request->count; i++)
        ok = !request->columns[i].stored || reader->read(reader, i, &window, &vectors[i]);
    return ok;
}

// A program gets aligned items.
static bool present_lists(Arena *arena, TypeKind item, uint32_t rows, Vector *vector) {
    List *lists = ARENA_NEW(arena, List, rows);
    for (uint32_t row = 0; lists && row < rows; row++) {
        lists[row] = list_view(((const Bytes *)vector->values)[row], item);
        lists[row].items = arena_copy(arena, lists[row].items, lists[row].count * kind_size(item));
    }
    vector->values = lists;
    return !failed(arena->ctx);
}

bool cursor_next(relmr_cursor *cursor, Batch *batch) {
    *batch = (Batch){cursor->vectors, (uint32_t)min_u64(cursor->request.batch_rows, cursor->rows_left)};
    if (cursor->has_failed)
        return fail(&cursor->context->ctx, STATUS_USAGE, "the cursor has failed before; open another");
    cursor->has_failed =
        batch->rows > 0 && !read_window(cursor->reader, &cursor->request, cursor->request.end_row - cursor->rows_left,
                                        &batch->rows, cursor->vectors);
    cursor->rows_left -= batch->rows;
    return !cursor->has_failed;
}

static bool present_batch(relmr_cursor *cursor, uint32_t rows) {
    arena_reset(&cursor->lists);
    for (uint32_t i = 0; !cursor->has_failed && i < cursor->request.count; i++) {
        const Type type = cursor->request.columns[i].type;
        cursor->has_failed = type_is_list(type) && !present_lists(&cursor->lists, type.item, rows, &cursor->vectors[i]);
    }
    return !cursor->has_failed;
}

relmr_status relmr_next(relmr_cursor *cursor, relmr_batch *batch, relmr_error *error) {
    ApiCall call;
    Batch next;
    *batch = (relmr_batch){0};
    if (!call_begin(cursor ? cursor->context : NULL, &call, error) || !cursor)
        return RELMR_USAGE;
    if (cursor_next(cursor, &next) && present_batch(cursor, next.rows))
        *batch = (relmr_batch){(const relmr_vector *)next.columns, next.rows};
    return call_conclude_alone(&call, error);
}

void relmr_close(relmr_cursor *cursor) {
    if (!cursor)
        return;
    if (cursor->reader)
        cursor->reader->close(cursor->reader);
    if (!cursor->context->is_busy)
        memory_tables_sweep(&cursor->context->ctx, false);
    arena_free(&cursor->lists);
    arena_free(&cursor->arena);
    free(cursor);
}
