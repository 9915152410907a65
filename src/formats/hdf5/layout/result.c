// A result that relmr wrote; see result/format.h.
#include "formats/conventions/units.h"
#include "formats/hdf5/describe/masks.h"
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/layout.h"
#include "formats/hdf5/result/format.h"
#include "types/scale.h"

static Part list_items(Description *description, hid_t group, const char *suffix) {
    Part items = part_inside(description, group, suffix, RESULT_ITEMS);
    const char *link = arena_printf(description->arena, "%s/" RESULT_ITEM_MASK, suffix + 1);
    if (link && H5Lexists(group, link, H5P_DEFAULT) != 0) {
        const Part mask = part_inside(description, group, suffix, RESULT_ITEM_MASK);
        part_mask(description, &items, &mask);
    }
    return items;
}

// Long strings, or lists.
static Part ragged_values(Description *description, hid_t group, const char *suffix, bool are_lists) {
    const Part items =
        are_lists ? list_items(description, group, suffix) : part_inside(description, group, suffix, RESULT_BYTES);
    const Part offsets = part_inside(description, group, suffix, RESULT_OFFSETS);
    Part values = (are_lists ? part_of_lists : part_of_strings)(description, &items, &offsets, TAKE_ROW);
    const hid_t subgroup = H5Oopen(group, suffix + 1, H5P_DEFAULT);
    const AttributeSource source = attribute_source(subgroup);
    (void)take_attributes(description, subgroup, &values.column);
    values.column.common.origin.unit = are_lists ? find_unit(description->arena, &source) : NULL;
    hdf5_release(subgroup);
    return values;
}

static void take_time(Description *description, Type written, Part *part) {
    PieceColumn *column = &part->column.common;
    if (column->type.kind != TYPE_INT64) {
        part_refuse(part, arena_printf(description->arena, "it was written as %s, but now holds %s",
                                       type_name(written).text, type_name(column->type).text));
    } else if (written.meaning == MEANING_DATE) {
        column_take_coding(column, time_coding_of(written)); // so that the table checks their range
    } else {
        written.length = column->type.length;
        column->type = written;
    }
}

static void take_scale(Description *description, hid_t group, const char *link, Part *part) {
    if (H5Aexists_by_name(group, link, RESULT_SCALE_ATTRIBUTE, H5P_DEFAULT) <= 0)
        return;
    Type *type = &part->column.common.type;
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    const char *text = attribute_text(description->arena, object, RESULT_SCALE_ATTRIBUTE);
    hdf5_release(object);
    const Scale *scale = text ? scale_from_text(description->arena->ctx, text) : NULL;
    if (scale && (scale->kind == SCALE_COUNT ? kind_is_number(type->kind) : type->kind == TYPE_STRING))
        type->scale = scale;
    else
        part_refuse(part, "its attribute " RESULT_SCALE_ATTRIBUTE " is damaged; delete that to read the plain values");
    if (scale_is(type->scale, SCALE_LABELS))
        part->column.common.note = "ordered categories";
}

static bool add_result_column(Description *description, hid_t group, const ResultColumn *stored, uint64_t *links) {
    const char *suffix = arena_printf(description->arena, "/%s", stored->link);
    const char *mask_link = arena_printf(description->arena, "%s" RESULT_MASK_SUFFIX, stored->link);
    if (!suffix || !mask_link)
        return false;
    Part part = link_is_group(group, stored->link)
                    ? ragged_values(description, group, suffix, type_is_list(stored->type))
                    : part_inside(description, group, "", stored->link);
    Type *type = &part.column.common.type;
    if (stored->is_array && type->length == 0 && type->kind != TYPE_STRING)
        type->length = 1;
    *links += 1;
    const bool has_mask = H5Lexists(group, mask_link, H5P_DEFAULT) != 0;
    Part mask = has_mask ? part_inside(description, group, "", mask_link) : (Part){0};
    // relmr writes masks of bools, so one of bytes was added later.
    const bool is_open = has_mask && mask_fits(&part, &mask) && mask_mark_bytes(&mask.column);
    if (has_mask && !is_open)
        part_mask(description, &part, &mask);
    *links += has_mask;
    if (type_is_time(stored->type)) {
        take_time(description, stored->type, &part);
        part.column.has_fill &= !has_mask || is_open; // the mask tells a NULL from the least time
    } else if (stored->is_of_format_2 && stored->type.kind == TYPE_NULL) {
        part_refuse(&part, "its entry in " RESULT_KINDS_ATTRIBUTE " is damaged, so it may be a time or not");
    } else {
        take_scale(description, group, stored->link, &part);
    }
    if (part.length == NO_LENGTH)
        part.length = description->count ? description->lengths[0] : 0; // so that * does not leave it out
    return add_part(description, stored->name, &part) &&
           (!is_open ||
            add_part(description, arena_printf(description->arena, "%s" RESULT_MASK_SUFFIX, stored->name), &mask));
}

static bool is_listed(const char *link, const ResultColumn *columns, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const size_t size = strlen(columns[i].link);
        if (strncmp(link, columns[i].link, size) == 0 && (!link[size] || !strcmp(link + size, RESULT_MASK_SUFFIX)))
            return true;
    }
    return false;
}

// Datasets that someone put beside the result's own come after them.
static bool add_later_datasets(Description *description, hid_t group, const StringList *links,
                               const ResultColumn *columns, uint32_t count) {
    for (uint32_t i = 0; i < links->count; i++) {
        const char *link = links->items[i];
        if (is_listed(link, columns, count) || link_is_group(group, link))
            continue;
        const char *suffix = arena_printf(description->arena, "/%s", link);
        if (!suffix || !add_linked_dataset(description, group, link, (WantedDataset){.name = link, .suffix = suffix}))
            return false;
    }
    return true;
}

static bool describe(Description *description, hid_t group) {
    Arena *arena = description->arena;
    const char *where = arena_printf(arena, "%s:%s", description->file->name, description->path);
    const ResultColumn *columns = NULL;
    uint32_t count = 0;
    StringList links = {0};
    if (!where || !result_read_columns(arena, group, where, &columns, &count) ||
        !group_links(arena, description->file, description->path, group, &links))
        return false;
    uint64_t links_taken = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!add_result_column(description, group, &columns[i], &links_taken))
            return false;
    return links_taken == links.count || add_later_datasets(description, group, &links, columns, count);
}

static bool recognise(Arena *arena, hid_t group) {
    (void)arena;
    return result_is_marked(group);
}

const TableLayout result_layout = {"relmr result", H5I_GROUP, recognise, describe, NULL};
