// A vaex table: a group for each column in its subgroup `columns`. Each has `data`, and perhaps a `mask` or, as in
// Arrow, a `null_bitmap` and the `indices` of strings.
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/layout.h"

#include <limits.h>

#define COLUMNS "columns"

static void attach_bitmap(Description *description, Part *part, const Part *bitmap) {
    if (bitmap->column.common.problem)
        part_refuse(part, arena_printf(description->arena, "its null_bitmap cannot be read: %s",
                                       bitmap->column.common.problem));
    if (!type_equal(bitmap->column.common.type, scalar_type(TYPE_UINT8)) || part->column.common.type.length > 0 ||
        part->column.mask.suffix || (uint128)bitmap->length * CHAR_BIT < part->length)
        part_refuse(part, "its null_bitmap does not have a bit for each value");
    part->column.mask = bitmap->column.values;
    part->column.mask.take = TAKE_BITS;
}

// `dtype` is numpy's or Arrow's name for what the stored type cannot say.
static void apply_dtype(Description *description, hid_t table, const char *suffix, const char *dtype, Part *part) {
    if (strcmp(dtype, "str") == 0) {
        const Part offsets = part_inside(description, table, suffix, "indices");
        *part = part_of_strings(description, part, &offsets, TAKE_ROW);
    } else if (strcmp(dtype, "utf32") == 0) {
        part_refuse(part, "its strings are in UTF-32; export the table again with a newer vaex");
    } else {
        // Arrow's name for numpy's timedelta64.
        if (strncmp(dtype, "duration[", strlen("duration[")) == 0)
            dtype = arena_printf(description->arena, "timedelta64%s", strchr(dtype, '['));
        part->column.common.note = part->column.common.origin.unit = dtype;
        part_of_times(description, part, dtype);
    }
}

static Part read_values(Description *description, hid_t table, const char *suffix) {
    Part part = part_inside(description, table, suffix, "data");
    if (part.column.common.problem)
        return part;
    const hid_t group = H5Oopen(table, suffix + 1, H5P_DEFAULT);
    const hid_t data = H5Oopen(group, "data", H5P_DEFAULT);
    const char *dtype = attribute_text(description->arena, data, "dtype");
    if (dtype)
        apply_dtype(description, table, suffix, dtype, &part);
    if (link_exists(group, "mask")) {
        const Part mask = part_inside(description, table, suffix, "mask");
        part_mask(description, &part, &mask);
    }
    if (link_exists(group, "null_bitmap")) {
        const Part bitmap = part_inside(description, table, suffix, "null_bitmap");
        attach_bitmap(description, &part, &bitmap);
    }
    (void)take_attributes(description, group, &part.column);
    hdf5_release(data);
    hdf5_release(group);
    return part;
}

static Part read_column(Description *description, hid_t table, const char *suffix, const char *type) {
    if (!type)
        return read_values(description, table, suffix);
    if (strcmp(type, "dictionary_encoded") != 0)
        return part_unreadable(arena_printf(description->arena, "its type, %s, is not supported", type));
    const char *indices = arena_printf(description->arena, "%s/indices", suffix);
    const char *dictionary = arena_printf(description->arena, "%s/dictionary", suffix);
    if (!indices || !dictionary)
        return part_unreadable(NULL);
    const Part codes = read_values(description, table, indices);
    const Part labels = read_values(description, table, dictionary);
    return part_of_categories(description, &codes, &labels);
}

static bool add_vaex_column(Description *description, hid_t table, const char *link) {
    const char *suffix = arena_printf(description->arena, "/" COLUMNS "/%s", link);
    if (!suffix)
        return false;
    const hid_t group = H5Oopen(table, suffix + 1, H5P_DEFAULT);
    const char *alias = attribute_text(description->arena, group, "alias");
    const Part part = read_column(description, table, suffix, attribute_text(description->arena, group, "type"));
    hdf5_release(group);
    return add_part(description, alias ? alias : link, &part);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Adds the columns that column_order names, and their links to `taken`. A name with a slash leads into a subgroup.
static bool add_listed(Description *description, hid_t table, hid_t columns, StringList *taken) {
    Arena *arena = description->arena;
    const char *order = attribute_text(arena, columns, "column_order");
    char *names = order ? arena_copy(arena, order, strlen(order)) : NULL;
    char *rest = NULL;
    for (const char *name = names ? strtok_r(names, ",", &rest) : NULL; name; name = strtok_r(NULL, ",", &rest))
        if (link_exists(columns, name) && !(add_vaex_column(description, table, name) &&
                                            string_list_add(arena, taken, arena_copy(arena, name, strcspn(name, "/")))))
            return false;
    if (taken->count > 1)
        qsort(taken->items, taken->count, sizeof *taken->items, compare_texts);
    return true;
}

static bool recognise(Arena *arena, hid_t group) {
    return attribute_is(arena, group, "type", "table") && link_is_group(group, COLUMNS);
}

static bool describe(Description *description, hid_t table) {
    const hid_t columns = H5Oopen(table, COLUMNS, H5P_DEFAULT);
    StringList links = {0};
    StringList taken = {0};
    bool ok = group_links(description->arena, description->file, description->path, columns, &links) &&
              add_listed(description, table, columns, &taken);
    for (uint32_t i = 0; ok && i < links.count; i++)
        if (taken.count == 0 || !bsearch(&links.items[i], taken.items, taken.count, sizeof *taken.items, compare_texts))
            ok = add_vaex_column(description, table, links.items[i]);
    hdf5_release(columns);
    return ok && align_lengths(description);
}

const TableLayout vaex_layout = {"vaex", H5I_GROUP, recognise, describe, NULL};
