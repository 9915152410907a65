// A cursor's batches as Arrow's. A consumer may move a child out of its parent, so each node owns one block of its own.
#include "api/arrow_formats.h"
#include "api/cursor.h"
#include "api/fields.h"
#include "base/utf8.h"
#include "formats/memory/held_times.h"
#include "relmr/arrow.h"
#include "types/time_text.h"

#include <limits.h>

enum { FORMAT_BYTES = 16, MOST_BUFFERS = 3, ALIGNMENT = 16 };

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static bool make_schema(Context *ctx, const char *format, const char *name, bool nullable, size_t children,
                        struct ArrowSchema *schema) {
    struct ArrowSchema *nodes =
        allocate_zeroed(ctx, 1, children * (sizeof *nodes + sizeof(void *)) + FORMAT_BYTES + strlen(name) + 1);
    if (!nodes)
        return false;
    struct ArrowSchema **pointers = (void *)(nodes + children);
    char *text = (char *)(pointers + children);
    for (size_t i = 0; i < children; i++)
        pointers[i] = &nodes[i];
    *schema = (struct ArrowSchema){.format = memcpy(text, format, strlen(format) + 1),
                                   .name = memcpy(text + FORMAT_BYTES, name, strlen(name) + 1),
                                   .flags = nullable ? ARROW_FLAG_NULLABLE : 0,
                                   .n_children = (int64_t)children,
                                   .children = pointers,
                                   .release = release_schema,
                                   .private_data = nodes};
    return true;
}

// Our strings are any bytes, and Arrow's are UTF-8. Sets `is_binary` for each column whose slice holds anything else.
static bool find_binary_columns(Arena *arena, const relmr_cursor *cursor, bool *is_binary) {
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
            for (uint32_t row = 0; wanted[i].stored && !is_binary[i] && row < rows; row++)
                is_binary[i] = !(vectors[i].nulls && vectors[i].nulls[row]) &&
                               !utf8_is_valid(((const Bytes *)vectors[i].values)[row]);
        left -= rows;
    }
    if (reader)
        reader->close(reader);
    return !failed(arena->ctx);
}

static bool export_field(Context *ctx, const Field *field, bool is_binary, struct ArrowSchema *schema) {
    if (!utf8_is_valid(bytes_of(field->name)))
        return fail(ctx, STATUS_FAILED, "the name of the column '%s' is not UTF-8, as Arrow needs; rename it with AS",
                    field->name);
    const char *format = is_binary ? ARROW_LARGE_BINARY : arrow_form_of_type(public_type(field->type))->format;
    if (type_is_list(field->type))
        return make_schema(ctx, ARROW_LARGE_LIST, field->name, field->nullable, 1, schema) &&
               make_schema(ctx, format, "item", true, 0, schema->children[0]);
    char list[FORMAT_BYTES];
    (void)snprintf(list, sizeof list, ARROW_FIXED_LIST "%u", field->type.length);
    return field->type.length ? make_schema(ctx, list, field->name, false, 1, schema) &&
                                    make_schema(ctx, format, "item", field->nullable, 0, schema->children[0])
                              : make_schema(ctx, format, field->name, field->nullable, 0, schema);
}

relmr_status relmr_cursor_arrow_schema(relmr_cursor *cursor, struct ArrowSchema *schema, relmr_error *error) {
    ApiCall call;
    schema->release = NULL;
    if (!call_begin(cursor ? cursor->context : NULL, &call, error) || !cursor)
        return RELMR_USAGE;
    const Schema *fields = &cursor->table->schema;
    bool *is_binary = ARENA_NEW(&call.arena, bool, fields->count);
    bool ok = is_binary && find_binary_columns(&call.arena, cursor, is_binary) &&
              make_schema(call.arena.ctx, ARROW_STRUCT, "", false, fields->count, schema);
    for (uint32_t i = 0; ok && i < fields->count; i++)
        ok = export_field(call.arena.ctx, &fields->fields[i], is_binary[i], schema->children[i]);
    if (!ok && schema->release)
        schema->release(schema);
    return call_conclude_alone(&call, error);
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    free(array->private_data);
    array->release = NULL;
}

// Its buffers are zeroed, and one of size 0 is absent.
static bool make_array(Context *ctx, size_t length, size_t children, const size_t *sizes, size_t buffers,
                       struct ArrowArray *array) {
    size_t starts[MOST_BUFFERS + 1] = {
        round_up(children * (sizeof *array + sizeof(void *)) + buffers * sizeof(void *), ALIGNMENT)};
    for (size_t i = 0; i < buffers; i++)
        starts[i + 1] = starts[i] + round_up(sizes[i], ALIGNMENT);
    struct ArrowArray *nodes = allocate_zeroed(ctx, 1, starts[buffers]);
    if (!nodes)
        return false;
    struct ArrowArray **pointers = (void *)(nodes + children);
    *array = (struct ArrowArray){.length = (int64_t)length,
                                 .n_buffers = (int64_t)buffers,
                                 .n_children = (int64_t)children,
                                 .buffers = (void *)(pointers + children),
                                 .children = pointers,
                                 .release = release_array,
                                 .private_data = nodes};
    for (size_t i = 0; i < children; i++)
        pointers[i] = &nodes[i];
    for (size_t i = 0; i < buffers; i++)
        array->buffers[i] = sizes[i] ? (char *)nodes + starts[i] : NULL;
    return true;
}

// Sets the bits of the flags that are `wanted`, and returns how many are not.
static int64_t pack_bits(const uint8_t *flags, uint8_t wanted, size_t count, const void *target) {
    int64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)target)[i / CHAR_BIT] |= (uint8_t)((flags[i] == wanted) << i % CHAR_BIT);
        others += flags[i] != wanted;
    }
    return others;
}

// Arrow's days and months have 32 bits.
static bool narrow_times(Context *ctx, const Field *field, Holding holding, Vector vector, size_t count, void *target) {
    const int64_t *times = vector.values;
    for (size_t i = 0; i < count; i++) {
        const int64_t time = vector.nulls && vector.nulls[i] ? 0 : times[i];
        if (time < INT32_MIN || time > INT32_MAX) {
            char text[VALUE_TEXT_BYTES];
            (void)time_text(field->type, time, text);
            return fail(ctx, STATUS_FAILED, "the column '%s' holds %s, which is too large for Arrow's 32 bits",
                        field->name, text);
        }
        if (holding == HELD_AS_INT32)
            ((int32_t *)target)[i] = (int32_t)time;
        else
            ((MonthDayTime *)target)[i].months = (int32_t)time;
    }
    return true;
}

static size_t values_size(Holding holding, TypeKind kind, size_t count) {
    switch (holding) {
    case HELD_AS_BITS: return count / CHAR_BIT + 1;
    case HELD_AS_INT32: return count * sizeof(int32_t);
    case HELD_AS_MONTH_DAY_TIME: return count * sizeof(MonthDayTime);
    case HELD_BY_OFFSETS64: return (count + 1) * sizeof(int64_t);
    default: return count * kind_size(kind);
    }
}

static bool export_items(Context *ctx, const Field *field, Vector vector, size_t count, struct ArrowArray *array) {
    const TypeKind kind = field->type.kind;
    const Holding holding = arrow_form_of_type(public_type(field->type))->holding;
    const Bytes *texts = vector.values;
    size_t sizes[] = {vector.nulls ? count / CHAR_BIT + 1 : 0, values_size(holding, kind, count), 1};
    for (size_t i = 0; kind == TYPE_STRING && i < count; i++)
        sizes[2] += texts[i].size;
    if (!make_array(ctx, count, 0, sizes, kind == TYPE_STRING ? 3 : 2, array))
        return false;
    if (vector.nulls)
        array->null_count = pack_bits(vector.nulls, 0, count, array->buffers[0]);
    if (holding_is_of_times(holding))
        return narrow_times(ctx, field, holding, vector, count, (void *)array->buffers[1]);
    if (kind == TYPE_BOOL)
        (void)pack_bits(vector.values, 1, count, array->buffers[1]);
    else if (kind != TYPE_STRING && count > 0)
        memcpy((void *)array->buffers[1], vector.values, sizes[1]);
    uint64_t *offsets = (uint64_t *)array->buffers[1];
    for (size_t i = 0; kind == TYPE_STRING && i < count; i++) {
        memcpy((char *)array->buffers[2] + offsets[i], texts[i].data, texts[i].size);
        offsets[i + 1] = offsets[i] + texts[i].size;
    }
    return true;
}

static bool export_lists(Context *ctx, const Field *field, Vector vector, size_t rows, struct ArrowArray *array) {
    const size_t sizes[] = {vector.nulls ? rows / CHAR_BIT + 1 : 0, (rows + 1) * sizeof(int64_t)};
    if (!make_array(ctx, rows, 1, sizes, COUNT_OF(sizes), array))
        return false;
    if (vector.nulls)
        array->null_count = pack_bits(vector.nulls, 0, rows, array->buffers[0]);
    const List *lists = vector.values;
    uint64_t *offsets = (uint64_t *)array->buffers[1];
    for (size_t row = 0; row < rows; row++)
        offsets[row + 1] = offsets[row] + lists[row].count;
    const Field item = {.name = field->name, .type = type_unnested(field->type)};
    const size_t size = type_size(item.type);
    char *items = allocate_zeroed(ctx, offsets[rows] + 1, size + 1);
    if (!items)
        return false;
    uint8_t *nulls = (uint8_t *)items + offsets[rows] * size;
    for (size_t row = 0; row < rows; row++) {
        memcpy(items + offsets[row] * size, lists[row].items, lists[row].count * size);
        if (lists[row].nulls)
            memcpy(nulls + offsets[row], lists[row].nulls, lists[row].count);
    }
    const Vector all = {items, memchr(nulls, 1, offsets[rows]) ? nulls : NULL};
    const bool ok = export_items(ctx, &item, all, offsets[rows], array->children[0]);
    free(items);
    return ok;
}

static bool export_batch(Context *ctx, const Schema *schema, const Batch *batch, struct ArrowArray *array) {
    static const size_t no_validity[] = {0};
    bool ok = make_array(ctx, batch->rows, schema->count, no_validity, 1, array);
    for (uint32_t i = 0; ok && i < schema->count; i++) {
        const Type type = schema->fields[i].type;
        struct ArrowArray *column = array->children[i];
        ok = type_is_list(type)
                 ? export_lists(ctx, &schema->fields[i], batch->columns[i], batch->rows, column)
                 : (!type.length || make_array(ctx, batch->rows, 1, no_validity, 1, column)) &&
                       export_items(ctx, &schema->fields[i], batch->columns[i], batch->rows * type_items(type),
                                    type.length ? column->children[0] : column);
    }
    return ok;
}

relmr_status relmr_next_arrow(relmr_cursor *cursor, struct ArrowArray *batch, relmr_error *error) {
    ApiCall call;
    Batch next;
    batch->release = NULL;
    if (!call_begin(cursor ? cursor->context : NULL, &call, error) || !cursor)
        return RELMR_USAGE;
    if (cursor_next(cursor, &next) && next.rows > 0 &&
        !export_batch(call.arena.ctx, &cursor->table->schema, &next, batch)) {
        cursor->has_failed = true;
        if (batch->release)
            batch->release(batch);
    }
    return call_conclude_alone(&call, error);
}
