#include "formats/text/form.h"

#include "base/names.h"
#include "table/unique_names.h"

#include <search.h>
#include <strings.h>

typedef struct {
    const char *name;
    uint32_t slot;
} Entry;

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static bool find_slot(Slots *slots, const char *name, uint32_t *slot) {
    const Entry *entry = arena_copy(slots->arena, &(Entry){name, slots->count}, sizeof *entry);
    const Entry *const *found = entry ? tsearch(entry, &slots->tree, compare_entries) : NULL;
    if (!found)
        return fail(slots->arena->ctx, STATUS_FAILED, "out of memory, listing columns");
    *slot = (*found)->slot;
    if (*found != entry)
        return true;
    slots->names = arena_grow(slots->arena, slots->names, slots->count, sizeof *slots->names);
    if (slots->names)
        slots->names[slots->count++] = name;
    return slots->names != NULL;
}

void slots_free(Slots *slots) {
    tdestroy(slots->tree, leave_to_arena);
}

bool same_header_names(const TextHeader *a, const TextHeader *b) {
    for (uint32_t i = 0; a->width == b->width && i < a->width; i++)
        if (strcmp(a->names[i], b->names[i]) != 0)
            return false;
    return a->width == b->width && a->has_header == b->has_header;
}

static bool name_fields(Arena *arena, const TextHeader *header, const char **names) {
    const uint32_t width = header->width;
    const char **numbered = names + width;
    for (uint32_t i = 0; i < width; i++) {
        numbered[i] = arena_printf(arena, "c%u", i);
        names[i] = header->names[i][0] ? header->names[i] : numbered[i];
    }
    if (failed(arena->ctx) || !make_names_unique(arena, names, width))
        return false;
    for (uint32_t i = 0; i < width; i++) {
        const unsigned long number = strtoul(names[i] + 1, NULL, 10);
        if (number < width && numbered[number] && strcasecmp(names[i], numbered[number]) == 0)
            numbered[number] = NULL;
    }
    return true;
}

// A rule for either name of a field is for the field.
static bool apply_null_rules(Arena *arena, const ReadOptions *options, uint32_t width, TextForm *form) {
    TableColumn *columns = ARENA_NEW(arena, TableColumn, 2 * (size_t)width);
    NullValues *values = form->null_values = ARENA_NEW(arena, NullValues, 2 * (size_t)width);
    for (uint32_t i = 0; columns && i < 2 * width; i++)
        columns[i] = (TableColumn){.field = {.name = form->names[i], .type = scalar_type(TYPE_STRING)},
                                   .role = form->names[i] ? COLUMN_PLAIN : COLUMN_HIDDEN};
    if (!columns || !values || !null_rules_apply(arena, options, columns, 2 * width, values))
        return false;
    for (uint32_t i = 0; i < width; i++)
        for (uint32_t j = 0; j < values[width + i].count; j++)
            if (!text_is_null_value(values[i], bytes_of(values[width + i].texts[j])) &&
                !null_values_add(arena, &values[i], values[width + i].texts[j]))
                return false;
    return true;
}

static bool apply_type_rules(Arena *arena, TypeRules rules, uint32_t width, TextForm *form) {
    TypeRule **chosen = ARENA_NEW(arena, TypeRule *, 2 * (size_t)width);
    if (!chosen || !type_rules_choose(arena->ctx, rules, form->names, 2 * (size_t)width, chosen))
        return false;
    for (uint32_t i = 0; i < 2 * width; i++)
        if (chosen[i] && (i < width || chosen[i]->column))
            form->given_kinds[i % width] = chosen[i]->type.kind;
    return true;
}

const TextForm *form_make(Slots *slots, const TextHeader *header, const ReadOptions *options) {
    Arena *arena = slots->arena;
    const uint32_t width = header->width;
    TextForm *form = ARENA_NEW(arena, TextForm, 1);
    if (!form)
        return NULL;
    form->names = ARENA_NEW(arena, const char *, 2 * (size_t)width);
    form->slots = ARENA_NEW(arena, uint32_t, 2 * (size_t)width);
    form->given_kinds = ARENA_NEW(arena, TypeKind, width);
    bool ok = form->names && form->slots && form->given_kinds && name_fields(arena, header, form->names) &&
              apply_null_rules(arena, options, width, form) &&
              apply_type_rules(arena, options->type_rules, width, form);
    for (uint32_t i = 0; ok && i < 2 * width; i++)
        ok = !form->names[i] || find_slot(slots, form->names[i], &form->slots[i]);
    return ok ? form : NULL;
}
