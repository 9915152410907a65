#include "formats/hdf5/layout/pandas/pandas.h"

#include "formats/hdf5/file/attribute_values.h"
#include "table/unique_names.h"
#include "types/number_text.h"

#include <strings.h>

const Pickle *pandas_attribute(Arena *arena, hid_t object, const char *name) {
    const Attribute attribute = attribute_read(arena, object, name);
    Pickle *value = attribute.kind != TYPE_NULL && attribute.count <= 1 ? ARENA_NEW(arena, Pickle, 1) : NULL;
    if (!value)
        return NULL;
    value->text = bytes_of("");
    if (attribute.kind == TYPE_STRING) {
        const Bytes text = attribute.count ? *(const Bytes *)attribute.values : bytes_of("");
        const Pickle *unpickled = attribute.is_utf8 ? NULL : pickle_parse(arena, text);
        *value = unpickled ? *unpickled : (Pickle){.kind = PICKLE_TEXT, .text = text};
    } else if (attribute.count == 1) {
        char *text = arena_bytes(arena, NUMBER_TEXT_BYTES);
        if (text)
            *value =
                (Pickle){.kind = PICKLE_NUMBER, .text = {text, number_text(attribute.kind, attribute.values, 0, text)}};
    }
    return value;
}

const char *pandas_join_levels(Arena *arena, const char *name, const char *level) {
    return !name || !name[0] ? level : !level[0] ? name : arena_printf(arena, "%s/%s", name, level);
}

const char *pandas_label(Arena *arena, const Pickle *label) {
    if (!label || label->kind != PICKLE_LIST)
        return pickle_scalar_name(arena, label);
    const char *name = NULL;
    for (uint32_t i = 0; label->count <= PANDAS_MOST_LEVELS && i < label->count; i++) {
        const char *level = pickle_scalar_name(arena, label->items[i]);
        if (!level)
            return NULL;
        name = pandas_join_levels(arena, name, level);
    }
    return name;
}

static bool is_utf8(const char *encoding) {
    static const char *const names[] = {"utf-8", "utf8", "utf_8", "ascii"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(encoding, names[i]) == 0)
            return true;
    return false;
}

void pandas_interpret(Description *description, PandasType type, Part *part) {
    Hdf5Column *column = &part->column;
    column->common.origin = (ColumnOrigin){0};
    if (column->common.type.length > 0)
        part_refuse(part, "it has several items in a row, where pandas writes one");
    if (column->common.type.kind == TYPE_STRING && type.encoding && !is_utf8(type.encoding))
        part_refuse(
            part, arena_printf(description->arena, "its text is in %s; write it with encoding='UTF-8'", type.encoding));
    if (type.missing_text)
        part_null_text(part, type.missing_text);
    part_null_nan(description, part);
    part_of_times(description, part, type.dtype);
    if (column->common.origin.unit && type.has_zone)
        column->common.note = arena_printf(description->arena, "%s in UTC", column->common.origin.unit);
    if (type.dtype && strcmp(type.dtype, "date") == 0 && kind_is_integer(column->common.type.kind)) {
        const int64_t day = unit_nanoseconds(UNIT_DAY);
        column->common.note = column->common.origin.unit = "days from 0001-01-01, which is 1";
        column->common.coding =
            (TimeCoding){.origin = (int128)(first_day_of_year(1) - 1) * day, .step = day, .meaning = MEANING_TIMESTAMP};
    }
}

bool pandas_add_block(Description *description, hid_t group, WantedDataset wanted, const StringList *names,
                      PandasType type) {
    Arena *arena = description->arena;
    const uint32_t first = description->count;
    wanted.name = "";
    wanted.take = TAKE_ITEM;
    if (!wanted.suffix || !add_linked_dataset(description, group, wanted.suffix + 1, wanted))
        return false;
    Part leaves[2]; // named "", or "/r" and "/i"
    const uint32_t count = description->count - first;
    if (count == 0 || count > COUNT_OF(leaves))
        return refuse_layout(description, "a block holds records, which pandas does not write");
    for (uint32_t i = 0; i < count; i++) {
        leaves[i] = (Part){description->columns[first + i], description->lengths[first + i]};
        if (leaves[i].column.values.items != names->count)
            part_refuse(&leaves[i], "its block does not have one item in a row for each name");
        pandas_interpret(description, type, &leaves[i]);
    }
    description->count = first;
    for (uint32_t item = 0; item < names->count; item++) {
        for (uint32_t i = 0; i < count; i++) {
            leaves[i].column.values.item = item;
            if (!add_part(description, arena_printf(arena, "%s%s", names->items[item], leaves[i].column.common.name),
                          &leaves[i]))
                return false;
        }
    }
    return true;
}

typedef struct {
    const char *name;
    uint32_t place;
    uint32_t index;
} Placed;

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Placed *)left)->name, ((const Placed *)right)->name);
}

static int compare_places(const void *left, const void *right) {
    const Placed *a = left;
    const Placed *b = right;
    return a->place != b->place ? (a->place > b->place ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

// Sorts the columns by the places that `placed` gives them, one for each.
static bool reorder(Description *description, Placed *placed) {
    if (description->count == 0)
        return true;
    const Hdf5Column *columns =
        arena_copy(description->arena, description->columns, description->count * sizeof *columns);
    const uint64_t *lengths =
        arena_copy(description->arena, description->lengths, description->count * sizeof *lengths);
    if (!columns || !lengths)
        return false;
    qsort(placed, description->count, sizeof *placed, compare_places);
    for (uint32_t i = 0; i < description->count; i++) {
        description->columns[i] = columns[placed[i].index];
        description->lengths[i] = lengths[placed[i].index];
    }
    return true;
}

static uint32_t place_of(Arena *arena, const char *name, const Placed *sorted, uint32_t count) {
    const Placed *found = bsearch(&(Placed){.name = name}, sorted, count, sizeof *sorted, compare_names);
    const char *slash = found ? NULL : strrchr(name, '/'); // half of a complex number
    const char *stem = slash ? arena_copy(arena, name, (size_t)(slash - name)) : NULL;
    if (stem)
        found = bsearch(&(Placed){.name = stem}, sorted, count, sizeof *sorted, compare_names);
    return found ? found->place : count;
}

bool pandas_arrange(Description *description, const StringList *names) {
    Arena *arena = description->arena;
    Placed *sorted = ARENA_NEW(arena, Placed, names->count);
    Placed *placed = ARENA_NEW(arena, Placed, description->count);
    if (!sorted || !placed)
        return false;
    for (uint32_t i = 0; i < names->count; i++)
        sorted[i] = (Placed){.name = names->items[i], .place = i};
    qsort(sorted, names->count, sizeof *sorted, compare_names);
    for (uint32_t i = 0; i < description->count; i++)
        placed[i] =
            (Placed){.place = place_of(arena, description->columns[i].common.name, sorted, names->count), .index = i};
    return reorder(description, placed);
}

bool pandas_add_index(Description *description, const char *name, int64_t level, Part *index) {
    // Such an index numbers the rows. In * it would make equal rows differ, and be a key of every natural join.
    if (!name && level < 0 && kind_is_integer(index->column.common.type.kind) && !index->column.common.note &&
        !column_has_stored_form(&index->column.common) && !index->column.common.problem && description->count > 0)
        index->column.common.role = COLUMN_NESTED;
    if (!name)
        name = level < 0 ? "index" : arena_printf(description->arena, "level_%lld", (long long)level);
    return add_part(description, name, index);
}

static bool make_columns_unique(Description *description) {
    const char **names = ARENA_NEW(description->arena, const char *, description->count);
    for (uint32_t i = 0; names && i < description->count; i++)
        names[i] = description->columns[i].common.name;
    if (!names || !make_names_unique(description->arena, names, description->count))
        return false;
    for (uint32_t i = 0; i < description->count; i++)
        description->columns[i].common.name = names[i];
    return true;
}

bool pandas_finish(Description *description, uint32_t levels) {
    const uint32_t count = description->count;
    Placed *placed = ARENA_NEW(description->arena, Placed, count);
    for (uint32_t i = 0; placed && i < count; i++)
        placed[i] = (Placed){.place = i + levels < count, .index = i};
    return placed && make_columns_unique(description) && reorder(description, placed) && align_lengths(description);
}

Child pandas_classify(Arena *arena, const char *link, hid_t child) {
    if (H5Iget_type(child) != H5I_GROUP)
        return CHILD_COLUMN;
    const bool holds_categories = strcmp(link, "meta") == 0 && !has_attribute_named(child, "pandas_type");
    return holds_categories || attribute_is(arena, child, "CLASS", "TINDEX") ? CHILD_BOOKKEEPING : CHILD_OTHER;
}
