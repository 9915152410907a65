// A group of parallel datasets. Those in its subgroups are columns too, under names such as geolocation/lat.
#include "formats/hdf5/layout/group.h"

#include "base/limits.h"
#include "formats/hdf5/describe/masks.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/cf_times.h"

// Links can lead to one subgroup along exponentially many ways.
enum { MOST_NESTED_LINKS = 16 * LIMIT_COLUMNS };

typedef struct Level {
    const struct Level *parent;
    ObjectKey key;
    const char *suffix;
    int depth;
} Level;

typedef struct {
    Description *description;
    ColumnAdder *adder;
    uint32_t nested_links;
} Walk;

static bool leads_back(const Level *level) {
    for (const Level *above = level->parent; above; above = above->parent)
        if (memcmp(&above->key, &level->key, sizeof level->key) == 0)
            return true;
    return false;
}

static bool add_group(Walk *walk, hid_t group, const Level *level);

static bool add_link(Walk *walk, hid_t group, const char *link, const Level *level) {
    Description *description = walk->description;
    const char *suffix = arena_printf(description->arena, "%s/%s", level->suffix, link);
    if (!suffix)
        return false;
    WantedDataset wanted = {.name = suffix + 1, .suffix = suffix, .role = level->parent ? COLUMN_NESTED : COLUMN_PLAIN};
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    if (object < 0 || object_is_maimed_dataset(object)) {
        hdf5_release(object);
        return add_linked_dataset(description, group, link, wanted);
    }
    bool ok = true;
    const Child child = walk->adder->classify(description->arena, link, object);
    if (child == CHILD_COLUMN) {
        ok = walk->adder->add(walk->adder, description, object, wanted);
    } else if (child == CHILD_OTHER && H5Iget_type(object) == H5I_DATASET) {
        ok = add_dataset(description, object, wanted);
    } else if (child == CHILD_OTHER && H5Iget_type(object) == H5I_GROUP && description->with_subgroups) {
        const Level inner = {level, object_key(object), suffix, level->depth + 1};
        ok = leads_back(&inner) || add_group(walk, object, &inner);
    }
    hdf5_release(object);
    return ok;
}

static bool add_group(Walk *walk, hid_t group, const Level *level) {
    Description *description = walk->description;
    if (level->depth > LIMIT_NESTING || walk->nested_links > MOST_NESTED_LINKS) {
        description->warning = "its subgroups are too many or too deep for all their datasets to be columns; "
                               "name a subgroup as the table to reach the rest";
        return true;
    }
    StringList links = {0};
    bool ok = group_links(description->arena, description->file, description->path, group, &links);
    walk->nested_links += level->parent ? links.count : 0;
    for (uint32_t i = 0; ok && i < links.count; i++)
        ok = add_link(walk, group, links.items[i], level);
    return ok;
}

bool demote_lone_compounds(Description *description) {
    Hdf5Column *columns = description->columns;
    uint64_t *lengths = ARENA_NEW(description->arena, uint64_t, description->count);
    if (!lengths)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < description->count; i++)
        if (columns[i].common.role == COLUMN_PLAIN && columns[i].values.member.size == 0)
            lengths[count++] = description->lengths[i];
    qsort(lengths, count, sizeof *lengths, compare_u64);
    for (uint32_t i = 0; i < description->count; i++)
        if (!bsearch(&description->lengths[i], lengths, count, sizeof *lengths, compare_u64))
            columns[i].common.role = COLUMN_NESTED;
    return true;
}

bool add_children(Description *description, hid_t group, ColumnAdder *adder) {
    Walk walk = {.description = description, .adder = adder};
    const Level top = {.key = object_key(group), .suffix = ""};
    return add_group(&walk, group, &top);
}

Child classify_plainly(Arena *arena, const char *link, hid_t child) {
    if (H5Iget_type(child) != H5I_DATASET) // PyTables keeps the indexes of TABLE in a group _i_TABLE
        return strncmp(link, "_i_", 3) == 0 && attribute_is(arena, child, "CLASS", "TINDEX") ? CHILD_BOOKKEEPING
                                                                                             : CHILD_OTHER;
    const char *dot = strrchr(link, '.');
    if (dot && strcmp(dot + 1, ASTROPY_METADATA) == 0)
        return CHILD_BOOKKEEPING;
    return !dataset_is_compound(child) && dataset_has_rows(child) ? CHILD_COLUMN : CHILD_OTHER;
}

static bool recognise(Arena *arena, hid_t group) {
    (void)arena;
    (void)group;
    return true;
}

static bool add_plainly(ColumnAdder *adder, Description *description, hid_t dataset, WantedDataset wanted) {
    (void)adder;
    return add_dataset(description, dataset, wanted);
}

static bool describe(Description *description, hid_t group) {
    ColumnAdder adder = {classify_plainly, add_plainly};
    return add_children(description, group, &adder) && attach_masks(description) &&
           take_cf_times(description, NUMBERS_AS_STORED) && demote_lone_compounds(description);
}

const TableLayout group_layout = {"group of columns", H5I_GROUP, recognise, describe, classify_plainly};
