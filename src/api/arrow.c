// The functions of relmr/arrow.h.
#include "api/cursor.h"
#include "api/fields.h"
#include "base/utf8.h"
#include "formats/arrow/builder.h"
#include "formats/arrow/fields.h"
#include "formats/arrow/import.h"

relmr_status relmr_register_arrow(relmr_context *context, const char *name, const struct ArrowSchema *schema,
                                  const struct ArrowArray *batches, size_t batch_count, relmr_error *error) {
    ApiCall call;
    Schema fields;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    const char *what = arena_printf(&call.arena, "the table '%s'", name ? name : "");
    MemoryTable *table =
        what && arrow_fields_take(&call.arena, schema, &fields) && check_table_schema(&call.arena, what, &fields)
            ? memory_table_create(&context->ctx, name, &fields)
            : NULL;
    if (table && !arrow_batches_hold(table, schema, batches, batch_count))
        memory_table_free(table);
    return call_conclude(&call, error);
}

// Reads this rank's slice for strings that are not UTF-8.
static bool find_binary_columns(Arena *arena, const relmr_cursor *cursor, const ArrowColumn *columns) {
    ReadRequest request = cursor->request;
    WantedColumn *wanted = arena_copy(arena, request.columns, request.count * sizeof *wanted);
    Vector *vectors = ARENA_NEW(arena, Vector, request.count);
    if (!wanted || !vectors)
        return false;
    bool has_strings = false;
    for (uint32_t i = 0; i < request.count; i++) {
        wanted[i].stored = type_is(wanted[i].type, CLASS_TEXT) ? wanted[i].stored : NULL;
        has_strings |= wanted[i].stored != NULL;
    }
    request.columns = wanted;
    PieceReader *reader = has_strings ? memory_input_format.open_reader(arena->ctx, &request) : NULL;
    for (uint64_t left = reader ? relmr_cursor_rows(cursor) : 0; left > 0;) {
        uint32_t rows = (uint32_t)min_u64(left, request.batch_rows);
        if (!read_window(reader, &request, request.end_row - left, &rows, vectors))
            break;
        for (uint32_t i = 0; i < request.count; i++)
            for (uint32_t row = 0; wanted[i].stored && !columns[i].found->is_binary && row < rows; row++)
                columns[i].found->is_binary = !(vectors[i].nulls && vectors[i].nulls[row]) &&
                                              !utf8_is_valid(((const Bytes *)vectors[i].values)[row]);
        left -= rows;
    }
    if (reader)
        reader->close(reader);
    return !failed(arena->ctx);
}

relmr_status relmr_cursor_arrow_schema(relmr_cursor *cursor, struct ArrowSchema *schema, relmr_error *error) {
    ApiCall call;
    schema->release = NULL;
    if (!call_begin(cursor ? cursor->context : NULL, &call, error) || !cursor)
        return RELMR_USAGE;
    const ArrowColumn *columns = arrow_columns_plan(&call.arena, &cursor->table->schema, true);
    (void)(columns && find_binary_columns(&call.arena, cursor, columns) &&
           arrow_schema_make(&call.arena, columns, cursor->table->schema.count, schema));
    return call_conclude_alone(&call, error);
}

static bool export_batch(Arena *arena, const Schema *schema, const Batch *rows, struct ArrowArray *batch) {
    const ArrowColumn *columns = arrow_columns_plan(arena, schema, true);
    return columns && arrow_batch_init(arena->ctx, columns, schema->count, batch) &&
           arrow_batch_append(arena->ctx, columns, rows, batch);
}

relmr_status relmr_next_arrow(relmr_cursor *cursor, struct ArrowArray *batch, relmr_error *error) {
    ApiCall call;
    Batch next;
    batch->release = NULL;
    if (!call_begin(cursor ? cursor->context : NULL, &call, error) || !cursor)
        return RELMR_USAGE;
    if (cursor_next(cursor, &next) && next.rows > 0 &&
        !export_batch(&call.arena, &cursor->table->schema, &next, batch)) {
        cursor->has_failed = true;
        if (batch->release)
            batch->release(batch);
    }
    return call_conclude_alone(&call, error);
}
