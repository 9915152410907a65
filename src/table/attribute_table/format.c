// Each object is a piece of one row, whose values travel to all ranks with its description.
#include "table/attribute_table/format.h"

#include "table/attribute_table/unite.h"
#include "table/unique_names.h"

static bool open_file(Context *ctx, FileProbe *probe, TableFile *file) {
    return view_open(ctx, probe, file) &&
           (((const TableFile *)file->handle)->format->attributes ||
            fail(ctx, STATUS_FAILED, "%s is in a format that has no attributes; name it without attributes()",
                 file->name));
}

static bool find_tables(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                        StringList *skipped) {
    const TableFile *viewed = file->handle;
    return viewed->format->attributes->find_objects(arena, viewed, pattern ? pattern : "/", paths,
                                                    skipped ? skipped : &(StringList){0});
}

static bool describe(PieceDescription *description) {
    Arena *arena = description->arena;
    const TableFile *viewed = description->file->handle;
    NamedValues *values = description->detail = ARENA_NEW(arena, NamedValues, 1);
    const char **names = values && viewed->format->attributes->read(arena, viewed, description->path, values)
                             ? ARENA_NEW(arena, const char *, values->count)
                             : NULL;
    for (uint32_t i = 0; names && i < values->count; i++)
        names[i] = values->items[i].name;
    if (!names || !make_names_unique(arena, names, values->count))
        return false;
    for (uint32_t i = 0; i < values->count; i++)
        values->items[i].name = names[i];
    return true;
}

static void wire_value(Wire *wire, NamedValue *value) {
    wire_text(wire, &value->name);
    wire_text(wire, &value->problem);
    if (value->problem)
        return;
    wire_text(wire, &value->unit);
    wire_type(wire, &value->type);
    WIRE_VALUE(wire, value->count);
    WIRE_VALUE(wire, value->is_null);
    if (!wire->out)
        value->items = arena_allocate(wire->arena, value->count, type_size(value->type));
    if (value->type.kind != TYPE_STRING && value->count > 0)
        wire_raw(wire, (void *)value->items, value->count * type_size(value->type));
    for (uint32_t i = 0; value->type.kind == TYPE_STRING && i < value->count && !failed(wire->ctx); i++)
        wire_bytes(wire, (Bytes *)value->items + i);
}

static void wire_detail(Wire *wire, void **detail) {
    NamedValues *values = *detail = wire->out ? *detail : ARENA_NEW(wire->arena, NamedValues, 1);
    if (!values)
        return;
    WIRE_VALUE(wire, values->count);
    if (!wire->out)
        values->items = ARENA_NEW(wire->arena, NamedValue, values->count);
    for (uint32_t i = 0; i < values->count && !failed(wire->ctx); i++)
        wire_value(wire, &values->items[i]);
}

static bool settle(Arena *arena, const ReadOptions *options, Survey *survey) {
    (void)options;
    PieceSchema *schema = survey->schemas = ARENA_NEW(arena, PieceSchema, 1);
    uint64_t *lengths =
        schema && attributes_unite(arena, survey, schema) ? ARENA_NEW(arena, uint64_t, schema->count) : NULL;
    if (!lengths)
        return false;
    schema->format = &attributes_input_format;
    survey->schema_count = 1;
    for (uint32_t i = 0; i < schema->count; i++)
        lengths[i] = 1;
    for (uint32_t p = 0; p < survey->piece_count; p++) {
        NamedValues *values = survey->pieces[p].detail;
        values->columns = schema->columns;
        survey->pieces[p].schema = 0;
        survey->pieces[p].lengths = lengths;
    }
    return schema->count > 0 ||
           fail(arena->ctx, STATUS_FAILED, "%s:%s has no attributes%s", survey->pieces->file, survey->pieces->path,
                survey->piece_count > 1 ? ", nor have the other objects" : "");
}

typedef struct {
    PieceReader base;
    const ReadRequest *request;
    Arena arena;
    VectorBuffer rooms[]; // for each wanted column
} ValueReader;

static bool read_value(PieceReader *base, uint32_t index, const RowChoice *rows, Vector *vector) {
    (void)rows;
    ValueReader *reader = (ValueReader *)base;
    const WantedColumn *wanted = &reader->request->columns[index];
    const NamedValues *values = reader->request->piece->detail;
    const size_t items = type_items(wanted->type);
    for (const NamedValue *value = values->items; value < values->items + values->count; value++) {
        *vector = (Vector){value->items, NULL};
        if (&values->columns[value->column] == wanted->stored && !value->is_null)
            return vector_conform(reader->arena.ctx, reader->request->piece, wanted, items, vector,
                                  &reader->rooms[index]);
    }
    Bytes *blank = ARENA_NEW(&reader->arena, Bytes, items);
    uint8_t *nulls = ARENA_NEW(&reader->arena, uint8_t, items);
    if (!blank || !nulls)
        return false;
    blank->data = wanted->type.kind == TYPE_STRING ? "" : NULL;
    *vector = (Vector){blank, memset(nulls, 1, items)};
    return true;
}

static void close_reader(PieceReader *base) {
    ValueReader *reader = (ValueReader *)base;
    for (uint32_t i = 0; i < reader->request->count; i++)
        vector_buffer_free(&reader->rooms[i]);
    arena_free(&reader->arena);
    free(reader);
}

static PieceReader *open_reader(Context *ctx, const ReadRequest *request) {
    ValueReader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(VectorBuffer));
    if (reader)
        *reader =
            (ValueReader){.base = {.read = read_value, .close = close_reader}, .request = request, .arena.ctx = ctx};
    return (PieceReader *)reader;
}

const InputFormat attributes_input_format = {.recognise = view_recognise,
                                             .open = open_file,
                                             .close = view_close,
                                             .find_tables = find_tables,
                                             .describe = describe,
                                             .wire_detail = wire_detail,
                                             .settle = settle,
                                             .open_reader = open_reader};
