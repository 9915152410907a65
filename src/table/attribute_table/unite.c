// Attributes meet by name, and an object that lacks one has NULL. Numbers take a type that holds all: an array if each
// object has as many, and else a list. Several strings, and numbers beside strings, are spelt as one text.
#include "table/attribute_table/unite.h"

#include "types/convert.h"
#include "types/list.h"
#include "types/number_text.h"
#include "types/time_convert.h"

#include <search.h>

typedef struct {
    const char *name;
    uint32_t column;
    uint32_t count; // of the items of the first value that has any
    bool counts_differ;
    uint32_t objects; // that have a value
} Entry;

typedef struct {
    Arena *arena;
    void *by_name; // a tsearch() tree of Entry
    PieceColumn *columns;
    Entry **entries; // for each column
    uint32_t count;
} Union;

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static Entry *find_entry(Union *all, const char *name) {
    Arena *arena = all->arena;
    Entry *const *found = tfind(&(Entry){.name = name}, &all->by_name, compare_entries);
    if (found)
        return *found;
    Entry *entry = ARENA_NEW(arena, Entry, 1);
    all->columns = arena_grow(arena, all->columns, all->count, sizeof(PieceColumn));
    all->entries = (Entry **)arena_grow(arena, (const void *)all->entries, all->count, sizeof(Entry *));
    if (!entry || !all->columns || !all->entries)
        return NULL;
    *entry = (Entry){.name = name, .column = all->count};
    all->columns[all->count] = (PieceColumn){.name = name};
    all->entries[all->count++] = entry;
    return tsearch(entry, &all->by_name, compare_entries) ||
                   fail(arena->ctx, STATUS_FAILED, "out of memory, listing attributes")
               ? entry
               : NULL;
}

static void take_value(Arena *arena, Entry *entry, PieceColumn *column, const NamedValue *value, const Piece *piece) {
    const char *problem = value->problem;
    Type united = value->type;
    if (!problem && value->count == 0)
        return;
    if (!problem && entry->count > 0 && !type_unite(column->type, value->type, &united)) {
        united = scalar_type(TYPE_STRING);
        problem = type_is_time(column->type) || type_is_time(value->type) || column->type.scale || value->type.scale
                      ? "it is another kind of value than in the other objects"
                      : NULL;
    }
    if (value->unit && column->origin.unit && strcmp(value->unit, column->origin.unit) != 0)
        problem = arena_printf(arena, "its unit is '%s', but '%s' in other objects", value->unit, column->origin.unit);
    if (problem && !column->problem)
        column->problem = arena_printf(arena, "in %s:%s, %s", piece->file, piece->path, problem);
    if (problem)
        return;
    column->type = united;
    column->origin.unit = value->unit ? value->unit : column->origin.unit;
    entry->counts_differ |= entry->count > 0 && entry->count != value->count;
    entry->count = value->count;
    entry->objects += !value->is_null;
}

static void choose_type(const Entry *entry, PieceColumn *column, uint32_t objects) {
    const TypeKind kind = column->type.kind;
    column->nullable = entry->objects < objects;
    column->role = column->problem ? COLUMN_NESTED : COLUMN_PLAIN;
    if (kind == TYPE_NULL || kind == TYPE_STRING)
        column->type = scalar_type(TYPE_STRING);
    else if (entry->counts_differ)
        column->type = list_type(kind == TYPE_INT128 ? TYPE_FLOAT64 : kind);
    else if (entry->count > 1)
        column->type.length = entry->count;
}

static Bytes spell(Arena *arena, const NamedValue *value) {
    const bool is_list = value->count > 1;
    Buffer text = {0};
    bool ok = buffer_printf(arena->ctx, &text, "%s", is_list ? "[" : "");
    for (uint32_t i = 0; ok && i < value->count; i++) {
        char number[NUMBER_TEXT_BYTES];
        const Bytes item = value->type.kind == TYPE_STRING
                               ? ((const Bytes *)value->items)[i]
                               : (Bytes){number, number_text(value->type.kind, value->items, i, number)};
        ok = buffer_printf(arena->ctx, &text, "%s", i ? ", " : "") &&
             buffer_append(arena->ctx, &text, item.data, item.size);
    }
    ok = ok && buffer_printf(arena->ctx, &text, "%s", is_list ? "]" : "");
    const Bytes spelt = {ok ? arena_copy(arena, text.data, text.size) : NULL, text.size};
    buffer_free(&text);
    return spelt;
}

static const void *convert_items(Arena *arena, const NamedValue *value, PieceColumn *column) {
    const Type to = type_unnested(column->type);
    void *items = arena_allocate(arena, value->count, kind_size(to.kind));
    uint8_t *inexact = ARENA_NEW(arena, uint8_t, value->count);
    if (items && inexact && !value->is_null &&
        !(type_is_time(to) ? times_convert(value->type.unit, value->items, to.unit, items, inexact, value->count)
                           : convert_exactly(value->type.kind, value->items, to.kind, items, inexact, value->count))) {
        column->problem =
            arena_printf(arena, "a value has no exact equal in %s, which other objects need", type_name(to).text);
        column->role = COLUMN_NESTED;
    }
    return items;
}

// Afterwards its items are one value of the column.
static bool convert_value(Arena *arena, NamedValue *value, PieceColumn *column) {
    value->is_null |= value->count == 0;
    if (column->problem || value->count == 0)
        return true;
    if (column->type.kind != TYPE_STRING)
        return (value->items = convert_items(arena, value, column)) != NULL;
    const List list = {type_is_list(column->type) ? convert_items(arena, value, column) : NULL, value->count, NULL};
    char *room = list.items ? arena_bytes(arena, list_room(list, column->type.item)) : NULL;
    const Bytes stored = room                 ? list_store(list, column->type.item, room)
                         : failed(arena->ctx) ? (Bytes){0}
                                              : spell(arena, value);
    column->text_bytes = max_u64(column->text_bytes, stored.size);
    return stored.data && (value->items = arena_copy(arena, &stored, sizeof stored));
}

bool attributes_unite(Arena *arena, const Survey *survey, PieceSchema *schema) {
    Union all = {.arena = arena};
    const Piece *end = survey->pieces + survey->piece_count;
    for (const Piece *piece = survey->pieces; piece < end; piece++) {
        const NamedValues *values = piece->detail;
        for (uint32_t i = 0; i < values->count && !failed(arena->ctx); i++) {
            Entry *entry = find_entry(&all, values->items[i].name);
            if (entry)
                take_value(arena, entry, &all.columns[values->items[i].column = entry->column], &values->items[i],
                           piece);
        }
    }
    tdestroy(all.by_name, leave_to_arena);
    bool ok = !failed(arena->ctx);
    for (uint32_t i = 0; ok && i < all.count; i++)
        choose_type(all.entries[i], &all.columns[i], survey->piece_count);
    for (const Piece *piece = survey->pieces; piece < end; piece++) {
        const NamedValues *values = piece->detail;
        for (uint32_t i = 0; ok && all.columns && i < values->count; i++)
            ok = convert_value(arena, &values->items[i], &all.columns[values->items[i].column]);
    }
    *schema = (PieceSchema){
        .layout = "attributes", .columns = all.columns, .column_size = sizeof(PieceColumn), .count = all.count};
    return ok;
}
