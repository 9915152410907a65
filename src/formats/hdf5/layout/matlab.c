// A MAT-file of version 7.3. The file's variables, or the fields of a struct, are the columns of a table.
//
// Each is a dataset whose MATLAB_class names its type. MATLAB keeps arrays by columns and gives HDF5 their extents in
// reverse, so N rows of k items are stored as (k, N). An empty array is stored as the list of its extents. The values
// of a cell array, and those of a field in an array of structs, are references to datasets in the group #refs#.
#include "formats/hdf5/column/cells.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/group.h"
#include "table/files/read_at.h"

#define CLASS_ATTRIBUTE "MATLAB_class"
#define FILE_MARK "MATLAB 7.3 MAT-file"

// Copies of its datasets in other files may have kept their attributes, but not their orientation.
static bool is_in_mat_file(Arena *arena, hid_t object) {
    char start[sizeof FILE_MARK - 1];
    const int error = read_at(file_descriptor(object), 0, start, sizeof start);
    const char *name = error != 0 ? object_file_name(arena, object) : NULL;
    if (name)
        record_failure(arena->ctx, STATUS_FAILED, "cannot read %s: %s", name, read_problem(error));
    return error == 0 && memcmp(start, FILE_MARK, sizeof start) == 0;
}

static bool recognise_group(Arena *arena, hid_t group) {
    const char *path = object_path(arena, group);
    return ((path && strcmp(path, "/") == 0) || has_attribute_named(group, CLASS_ATTRIBUTE)) &&
           is_in_mat_file(arena, group);
}

static bool holds_references(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const bool found = H5Tequal(type, H5T_STD_REF_OBJ) > 0;
    hdf5_release(type);
    return found;
}

static bool recognise_variable(Arena *arena, hid_t dataset) {
    return (has_attribute_named(dataset, CLASS_ATTRIBUTE) || holds_references(dataset)) &&
           is_in_mat_file(arena, dataset);
}

static bool is_struct(Arena *arena, hid_t group) {
    return !has_attribute_named(group, CLASS_ATTRIBUTE) || attribute_is(arena, group, CLASS_ATTRIBUTE, "struct");
}

static Child classify(Arena *arena, const char *link, hid_t child) {
    if (strcmp(link, "#refs#") == 0 || strcmp(link, "#subsystem#") == 0)
        return CHILD_BOOKKEEPING;
    const H5I_type_t kind = H5Iget_type(child);
    return kind == H5I_DATASET || (kind == H5I_GROUP && !is_struct(arena, child)) ? CHILD_COLUMN : CHILD_OTHER;
}

static bool add_empty(Description *description, const char *class, WantedDataset wanted) {
    Hdf5Column *column = add_column(description, wanted.name, wanted.role, 0);
    if (!column)
        return false;
    const TypeKind kind = matlab_kind(class);
    column->values.suffix = wanted.suffix;
    column->common.type = scalar_type(kind == TYPE_NULL ? TYPE_STRING : kind);
    return true;
}

// An object that MATLAB keeps in #subsystem# may well be a column, such as one of datetimes, so it stays in *.
static bool add_opaque(Description *description, hid_t object, const char *class, WantedDataset wanted) {
    Hdf5Column *column = add_column(description, wanted.name, wanted.role, NO_LENGTH);
    if (!column)
        return false;
    column->common.is_damaged = H5Iget_type(object) == H5I_DATASET;
    column->common.problem =
        has_attribute_named(object, "MATLAB_sparse")
            ? "it is a sparse matrix; save what full() or find() gives"
            : arena_printf(description->arena,
                           "it is a MATLAB %s, whose layout is not published; save plain arrays instead, such as "
                           "table2struct(t, 'ToScalar', true), cellstr() or posixtime() give",
                           class ? class : "object");
    return column->common.problem != NULL;
}

// A row vector is a column too, and is stored as one.
static bool is_row_vector(hid_t dataset) {
    hsize_t extents[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, extents, NULL);
    hdf5_release(space);
    while (rank > 1 && extents[rank - 1] == 1)
        rank--;
    return rank <= 1;
}

static bool add_array(Description *description, hid_t dataset, const char *class, WantedDataset wanted) {
    const TypeKind kind = matlab_kind(class);
    wanted.take = holds_references(dataset) ? TAKE_CELLS : kind == TYPE_STRING ? TAKE_CHARACTERS : TAKE_ROW;
    wanted.is_transposed = wanted.take == TAKE_CHARACTERS || !is_row_vector(dataset);
    if (!add_dataset(description, dataset, wanted))
        return false;
    Hdf5Column *column = &description->columns[description->count - 1];
    if (column->common.problem)
        return true;
    if (wanted.take == TAKE_CELLS)
        column->common.problem = cells_describe(description->arena, dataset, &column->common);
    else if (kind == TYPE_BOOL && kind_is_integer(column->common.type.kind))
        column->common.type.kind = TYPE_BOOL;
    return !failed(description->arena->ctx);
}

static bool add_variable(ColumnAdder *adder, Description *description, hid_t object, WantedDataset wanted) {
    (void)adder;
    const char *class = attribute_text(description->arena, object, CLASS_ATTRIBUTE);
    if (H5Iget_type(object) != H5I_DATASET || has_attribute_named(object, "MATLAB_object_decode"))
        return add_opaque(description, object, class, wanted);
    return attribute_integer(description->arena, object, "MATLAB_empty", 0) != 0
               ? add_empty(description, class, wanted)
               : add_array(description, object, class, wanted);
}

// Beside vectors, single values and empty arrays are settings, however many there are.
static void mark_settings(Description *description) {
    bool has_vectors = false;
    for (uint32_t i = 0; i < description->count; i++)
        has_vectors |= description->columns[i].common.role == COLUMN_PLAIN && description->lengths[i] > 1 &&
                       description->lengths[i] != NO_LENGTH;
    for (uint32_t i = 0; has_vectors && i < description->count; i++)
        description->columns[i].common.is_setting = description->lengths[i] <= 1;
}

static bool describe_variable(Description *description, hid_t object) {
    return add_variable(NULL, description, object,
                        (WantedDataset){.name = strrchr(description->path, '/') + 1, .suffix = ""});
}

static bool describe_group(Description *description, hid_t group) {
    if (!is_struct(description->arena, group))
        return describe_variable(description, group);
    ColumnAdder adder = {classify, add_variable};
    if (!add_children(description, group, &adder))
        return false;
    mark_settings(description);
    return true;
}

const TableLayout matlab_layout = {"MATLAB 7.3", H5I_GROUP, recognise_group, describe_group, classify};
const TableLayout matlab_variable_layout = {"MATLAB 7.3 variable", H5I_DATASET, recognise_variable, describe_variable,
                                            NULL};
