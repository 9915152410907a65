// A netCDF-4 group. Its variables are columns along their first dimension. A dimension is a dataset too, an HDF5
// dimension scale, and has values only where a variable has its name.
#include "formats/hdf5/layout/netcdf.h"

#include "formats/conventions/dimensions.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/group.h"
#include "formats/hdf5/layout/netcdf_conventions.h"

#define WITHOUT_VALUES "This is a netCDF dimension but not a netCDF variable"
#define RENAMED "_nc4_non_coord_" // before the name of a variable that a dimension has taken
#define NO_COLUMN UINT32_MAX

// A variable or a dimension.
typedef struct {
    ObjectKey dimension;        // its first; zero when it has none
    const char *dimension_name; // when it is that dimension
    const char *suffix;
    uint64_t length;
    bool can_grow;
    uint32_t column;
    uint32_t end_column; // after its last
} Entry;

typedef struct {
    ColumnAdder adder;
    Entry *entries;
    uint32_t count;
} Variables;

// The entries along one dimension.
typedef struct {
    const Entry *entries;
    uint32_t count;
    const char *name; // NULL for one of a group above
    uint64_t length;
    bool has_columns;
} Dimension;

bool netcdf_lacks_values(Arena *arena, hid_t dataset) {
    const char *name = attribute_text(arena, dataset, "NAME");
    return name && strncmp(name, WITHOUT_VALUES, strlen(WITHOUT_VALUES)) == 0;
}

static bool is_dimension(Arena *arena, hid_t dataset) {
    return has_attribute_named(dataset, "_Netcdf4Dimid") || netcdf_lacks_values(arena, dataset);
}

static bool is_marked(Arena *arena, hid_t object) {
    if (H5Iget_type(object) != H5I_DATASET)
        return false;
    const hid_t scale = attribute_follow(arena, object, "DIMENSION_LIST", 0);
    const bool found = is_dimension(arena, scale >= 0 ? scale : object);
    hdf5_release(scale);
    return found;
}

bool netcdf_is_variable(Arena *arena, hid_t dataset) {
    return file_is_netcdf(dataset) || is_marked(arena, dataset);
}

const char *netcdf_variable_name(Arena *arena, const char *link) {
    const char *renamed = strstr(link, RENAMED);
    return renamed ? arena_printf(arena, "%.*s%s", (int)(renamed - link), link, renamed + strlen(RENAMED)) : link;
}

// Files from before netCDF 4.4.1 have their marks on the dimensions only.
static bool recognise(Arena *arena, hid_t group) {
    return file_is_netcdf(group) || group_has_child(arena, group, UINT64_MAX, is_marked);
}

static Child classify(Arena *arena, const char *link, hid_t child) {
    const Child plain = classify_plainly(arena, link, child);
    return plain == CHILD_COLUMN && netcdf_lacks_values(arena, child) ? CHILD_BOOKKEEPING : plain;
}

static ObjectKey first_dimension(Arena *arena, hid_t variable) {
    const hid_t scale = attribute_follow(arena, variable, "DIMENSION_LIST", 0);
    const ObjectKey key = scale >= 0 ? object_key(scale) : (ObjectKey){0};
    hdf5_release(scale);
    return key;
}

bool netcdf_holds_characters(hid_t variable) {
    const hid_t type = H5Dget_type(variable);
    const bool found = H5Tget_class(type) == H5T_STRING && H5Tget_size(type) == 1;
    hdf5_release(type);
    return found;
}

static bool add_variable(ColumnAdder *adder, Description *description, hid_t dataset, WantedDataset wanted) {
    Arena *arena = description->arena;
    Variables *variables = (Variables *)adder;
    hsize_t extents[H5S_MAX_RANK] = {0};
    hsize_t limits[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extents, limits);
    hdf5_release(space);
    const bool is_scale = attribute_is(arena, dataset, "CLASS", "DIMENSION_SCALE");
    variables->entries = arena_grow(arena, variables->entries, variables->count, sizeof(Entry));
    if (!variables->entries)
        return false;
    Entry *entry = &variables->entries[variables->count++];
    *entry = (Entry){is_scale ? object_key(dataset) : first_dimension(arena, dataset),
                     is_scale ? wanted.name : NULL,
                     wanted.suffix,
                     extents[0],
                     limits[0] == H5S_UNLIMITED,
                     NO_COLUMN,
                     0};
    if (netcdf_lacks_values(arena, dataset))
        return true;
    wanted.name = netcdf_variable_name(arena, wanted.name);
    wanted.take = rank == 2 && netcdf_holds_characters(dataset) ? TAKE_CHARACTERS : TAKE_ROW;
    entry->column = description->count;
    if (!wanted.name || !add_dataset(description, dataset, wanted))
        return false;
    entry->end_column = description->count;
    Hdf5Column *column = &description->columns[entry->column];
    if (!column->common.problem && kind_is_number(column->common.type.kind))
        apply_netcdf_conventions(arena, dataset, column);
    if (type_is_list(column->common.type) &&
        (has_attribute_named(dataset, "scale_factor") || has_attribute_named(dataset, "add_offset")))
        column->common.problem = "its lists are packed; the path of its dataset reads them as they are stored";
    return !failed(arena->ctx);
}

static int compare_entries(const void *left, const void *right) {
    return memcmp(&((const Entry *)left)->dimension, &((const Entry *)right)->dimension, sizeof(ObjectKey));
}

// Takes the first of some sorted entries, and those that share its dimension.
static Dimension gather_dimension(const Entry *entries, uint32_t count) {
    Dimension dimension = {.entries = entries};
    for (; dimension.count < count && compare_entries(entries, &entries[dimension.count]) == 0; dimension.count++) {
        const Entry *entry = &entries[dimension.count];
        dimension.name = entry->dimension_name ? entry->dimension_name : dimension.name;
        dimension.length = max_u64(dimension.length, entry->length);
        dimension.has_columns |= entry->column != NO_COLUMN;
    }
    return dimension;
}

// Finding the path of a dimension in a group above takes a search of the file.
static const char *dimension_name(const Description *description, hid_t group, const Dimension *dimension) {
    if (dimension->name)
        return dimension->name;
    const hid_t variable = H5Oopen(group, dimension->entries->suffix + 1, H5P_DEFAULT);
    const hid_t scale = attribute_follow(description->arena, variable, "DIMENSION_LIST", 0);
    const char *path = scale >= 0 ? object_path(description->arena, scale) : NULL;
    hdf5_release(scale);
    hdf5_release(variable);
    return path ? path : arena_printf(description->arena, "the dimension of %s", dimension->entries->suffix + 1);
}

// An unlimited dimension is as long as its longest variable, and the others are missing from their ends on.
static void place_along(Description *description, const Dimension *dimension, const char *name, ColumnAlong *along,
                        uint32_t *count) {
    for (const Entry *entry = dimension->entries; entry < dimension->entries + dimension->count; entry++) {
        if (entry->column != NO_COLUMN && entry->can_grow && entry->length < dimension->length) {
            description->columns[entry->column].ends_early = true;
            description->lengths[entry->column] = dimension->length;
        }
        for (uint32_t i = entry->column; i < entry->end_column; i++)
            along[(*count)++] = (ColumnAlong){&description->columns[i].common, name, dimension->length};
    }
}

static bool place_variables(Description *description, hid_t group, Variables *variables) {
    ColumnAlong *along = ARENA_NEW(description->arena, ColumnAlong, description->count);
    if (!along || variables->count == 0)
        return along != NULL;
    qsort(variables->entries, variables->count, sizeof(Entry), compare_entries);
    uint32_t count = 0;
    for (uint32_t i = 0; i < variables->count;) {
        const Dimension dimension = gather_dimension(variables->entries + i, variables->count - i);
        i += dimension.count;
        if (dimension.entries->dimension.address != 0 && dimension.has_columns)
            place_along(description, &dimension, dimension_name(description, group, &dimension), along, &count);
    }
    return !failed(description->arena->ctx) &&
           keep_dimensions_apart(description->arena, along, count, &description->warning);
}

static bool describe(Description *description, hid_t group) {
    Variables variables = {.adder = {classify_plainly, add_variable}};
    return add_children(description, group, &variables.adder) && take_cf_times(description, NUMBERS_UNPACKED) &&
           place_variables(description, group, &variables) && demote_lone_compounds(description);
}

const TableLayout netcdf_layout = {"netCDF-4", H5I_GROUP, recognise, describe, classify};
