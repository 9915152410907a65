// A result that relmr wrote; see result/format.h.
#include "io/layout/columns.h"
#include "io/result/format.h"

static bool is_group(hid_t group, const char *link) {
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    const bool found = object >= 0 && H5Iget_type(object) == H5I_GROUP;
    hdf5_release(object);
    return found;
}

// Adds exactly one column, for the dataset at `link` followed by `more`.
static bool add_part(Description *description, hid_t group, const char *name, const char *link, const char *more) {
    const char *suffix = arena_printf(description->arena, "/%s%s", link, more);
    const uint32_t index = description->shape.count;
    if (!suffix || !add_linked_dataset(description, group, suffix + 1, (Placement){name, suffix, COLUMN_PLAIN}))
        return false;
    PieceColumn *column = &description->shape.columns[index];
    column->name = name;
    if (column->values.member.size > 0)
        column->problem = "it is a compound dataset, which no result holds";
    if (description->lengths[index] == NO_LENGTH)
        description->lengths[index] = index ? description->lengths[0] : 0; // so that * does not leave it out
    description->shape.count = index + 1;
    return true;
}

static bool add_long_strings(Description *description, hid_t group, const ResultColumn *stored) {
    if (!add_part(description, group, stored->name, stored->link, "/" RESULT_BYTES) ||
        !add_part(description, group, stored->name, stored->link, "/" RESULT_OFFSETS))
        return false;
    const uint32_t last = --description->shape.count;
    PieceColumn *column = &description->shape.columns[last - 1];
    const PieceColumn *offsets = &description->shape.columns[last];
    const uint64_t offset_count = description->lengths[last];
    if (!column->problem)
        column->problem = offsets->problem;
    if (!column->problem && (offset_count == 0 || !type_equal(column->type, scalar_type(TYPE_UINT8)) ||
                             !type_equal(offsets->type, scalar_type(TYPE_INT64))))
        column->problem = "its " RESULT_OFFSETS " and " RESULT_BYTES " are not as relmr writes them";
    column->type = scalar_type(TYPE_STRING);
    column->offsets = offsets->values;
    column->has_fill = false;
    column->text_bytes = next_power_of_two(description->lengths[last - 1] / max_u64(offset_count, 1));
    description->lengths[last - 1] = max_u64(offset_count, 1) - 1;
    const hid_t subgroup = H5Oopen(group, stored->link, H5P_DEFAULT);
    const bool ok = take_attributes(description, subgroup, column);
    hdf5_release(subgroup);
    return ok;
}

static bool add_result_column(Description *description, hid_t group, const ResultColumn *stored, uint64_t *links) {
    const char *mask = arena_printf(description->arena, "%s" RESULT_MASK_SUFFIX, stored->link);
    if (!mask || !(is_group(group, stored->link) ? add_long_strings(description, group, stored)
                                                 : add_part(description, group, stored->name, stored->link, "")))
        return false;
    Type *type = &description->shape.columns[description->shape.count - 1].type;
    if (stored->is_array && type->length == 0 && type->kind != TYPE_STRING)
        type->length = 1;
    *links += 1;
    if (H5Lexists(group, mask, H5P_DEFAULT) == 0)
        return true;
    *links += 1;
    if (!add_part(description, group, stored->name, mask, ""))
        return false;
    take_last_as_mask(description);
    return true;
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
static bool add_later_datasets(Description *description, hid_t group, const Names *links, const ResultColumn *columns,
                               uint32_t count) {
    for (uint32_t i = 0; i < links->count; i++) {
        const char *link = links->items[i];
        if (is_listed(link, columns, count) || is_group(group, link))
            continue;
        const char *suffix = arena_printf(description->arena, "/%s", link);
        if (!suffix || !add_linked_dataset(description, group, link, (Placement){link, suffix, COLUMN_PLAIN}))
            return false;
    }
    return true;
}

static bool describe(Description *description, hid_t group) {
    Arena *arena = description->arena;
    const char *where = arena_printf(arena, "%s:%s", description->file->name, description->path);
    const ResultColumn *columns = NULL;
    uint32_t count = 0;
    Names links = {0};
    if (!where || !result_read_columns(arena, group, where, &columns, &count) ||
        !group_links(arena, description->file, description->path, group, &links))
        return false;
    uint64_t links_taken = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!add_result_column(description, group, &columns[i], &links_taken))
            return false;
    return links_taken == links.count || add_later_datasets(description, group, &links, columns, count);
}

const Layout result_layout = {"relmr result", H5I_GROUP, result_is_marked, describe};
