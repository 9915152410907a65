// Arkouda: parallel objects, each marked with an ObjType. Strings are a group of `values`, bytes with a NUL after each
// string, and `segments`, where each starts. A SegArray is the same with numbers and no NUL.
// Files before format 2 have only a group _arkouda_metadata as their mark.
#include "formats/hdf5/column/category_labels.h"
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/file/attributes.h"
#include "formats/hdf5/layout/group.h"

#define METADATA "_arkouda_metadata"

typedef enum {
    OBJECT_UNMARKED = -1,
    OBJECT_STRINGS = 2,
    OBJECT_SEGMENTED_ARRAY = 3,
    OBJECT_CATEGORICAL = 4, // the last group that is one column
    OBJECT_DATETIME = 7,
    OBJECT_TIMEDELTA = 8,
} ObjectType;

enum { SINGLE_FILE = 0 }; // a File_Format; the other is a file for each locale

static int64_t object_type(Arena *arena, hid_t object) {
    const bool is_group = H5Iget_type(object) == H5I_GROUP;
    if (has_attribute_named(object, "ObjType") &&
        (has_attribute_named(object, "arkouda_version") || has_attribute_named(object, "isBool") ||
         (is_group && (link_exists(object, "values") || link_exists(object, "codes")))))
        return attribute_integer(arena, object, "ObjType", OBJECT_UNMARKED);
    return is_group && link_exists(object, "values") && link_exists(object, "/" METADATA) ? OBJECT_STRINGS
                                                                                          : OBJECT_UNMARKED;
}

static bool is_marked(Arena *arena, hid_t object) {
    return object_type(arena, object) != OBJECT_UNMARKED;
}

static bool is_column_group(Arena *arena, hid_t object) {
    const int64_t type = H5Iget_type(object) == H5I_GROUP ? object_type(arena, object) : OBJECT_UNMARKED;
    return type > OBJECT_UNMARKED && type <= OBJECT_CATEGORICAL;
}

static Part read_strings(Description *description, hid_t piece, const char *suffix) {
    const char *segments = suffix ? arena_printf(description->arena, "%s/segments", suffix) : NULL;
    if (!segments || !link_exists(piece, segments + 1))
        return part_unreadable("its strings have no segments; save them with save_offsets=True");
    const Part bytes = part_inside(description, piece, suffix, "values");
    const Part starts = part_inside(description, piece, suffix, "segments");
    return part_of_strings(description, &bytes, &starts, TAKE_STARTS);
}

// A SegArray of strings has a group as its values, and so cannot be read.
static Part read_lists(Description *description, hid_t piece, const char *suffix) {
    Part items = part_inside(description, piece, suffix, "values");
    const hid_t values =
        items.column.common.problem ? H5I_INVALID_HID : H5Oopen(piece, items.column.values.suffix + 1, H5P_DEFAULT);
    if (kind_is_integer(items.column.common.type.kind) &&
        attribute_integer(description->arena, values, "isBool", 0) == 1)
        items.column.common.type.kind = TYPE_BOOL;
    hdf5_release(values);
    const Part starts = part_inside(description, piece, suffix, "segments");
    return part_of_lists(description, &items, &starts, TAKE_STARTS);
}

static bool is_of_a_locale(const Description *description) {
    return locale_number(description->file->name).size > 0 &&
           attribute_integer(description->arena, description->file->id, "File_Format", -1) != SINGLE_FILE;
}

// NA_Codes holds the code of the label that stands for a missing value. Of several locales, only one has it.
static Part read_categorical(Description *description, hid_t piece, const char *suffix) {
    const Part codes = part_inside(description, piece, suffix, "codes");
    const Part labels = read_strings(description, piece, arena_printf(description->arena, "%s/categories", suffix));
    Part part = part_of_categories(description, &codes, &labels);
    part.column.spans_locales = is_of_a_locale(description);
    const char *link = arena_printf(description->arena, "%s/NA_Codes", suffix);
    if (!link || !link_exists(piece, link + 1))
        return part;
    const Part missing = part_inside(description, piece, suffix, "NA_Codes");
    if (missing.column.common.problem || missing.length > 1 ||
        !type_equal(missing.column.common.type, scalar_type(TYPE_INT64)))
        part_refuse(&part, "its NA_Codes is not one integer");
    if (missing.length == 0 && !part.column.spans_locales)
        part_refuse(&part, "its labels are dealt out over the files of several locales, which are found by their "
                           "names; keep the names that Arkouda gave, such as NAME_LOCALE0001");
    part.column.missing_code = missing.column.values;
    return part;
}

static Part read_group(Description *description, hid_t piece, const char *suffix, int64_t type) {
    if (type == OBJECT_STRINGS)
        return read_strings(description, piece, suffix);
    if (type == OBJECT_SEGMENTED_ARRAY)
        return read_lists(description, piece, suffix);
    if (type != OBJECT_CATEGORICAL)
        return part_unreadable("it is an array of big integers");
    return read_categorical(description, piece, suffix);
}

typedef struct {
    ColumnAdder adder;
    hid_t piece;
} Adder;

static bool add_object(ColumnAdder *adder, Description *description, hid_t object, WantedDataset wanted) {
    static const char *const marks[] = {"ObjType", "isBool", "file_version", "arkouda_version"};
    Arena *arena = description->arena;
    const hid_t piece = ((const Adder *)adder)->piece;
    const int64_t type = object_type(arena, object);
    Part part = H5Iget_type(object) == H5I_GROUP ? read_group(description, piece, wanted.suffix, type)
                                                 : part_placed(description, piece, wanted);
    Hdf5Column *column = &part.column;
    if (H5Iget_type(object) == H5I_DATASET && kind_is_integer(column->common.type.kind) &&
        attribute_integer(arena, object, "isBool", 0) == 1)
        column->common.type.kind = TYPE_BOOL;
    if (type == OBJECT_DATETIME || type == OBJECT_TIMEDELTA)
        part_of_times(description, &part, type == OBJECT_DATETIME ? "datetime64[ns]" : "timedelta64[ns]");
    column->common.origin.attributes =
        attributes_without(arena, column->common.origin.attributes, marks, COUNT_OF(marks));
    column->common.role = wanted.role;
    return add_part(description, wanted.name, &part);
}

static Child classify(Arena *arena, const char *link, hid_t child) {
    if (strcmp(link, METADATA) == 0)
        return CHILD_BOOKKEEPING;
    return is_column_group(arena, child) ? CHILD_COLUMN : classify_plainly(arena, link, child);
}

// Arkouda marks all that it writes, so one child tells.
static bool recognise(Arena *arena, hid_t group) {
    return link_exists(group, METADATA) || group_has_child(arena, group, 1, is_marked);
}

static bool describe(Description *description, hid_t group) {
    Adder adder = {{classify, add_object}, group};
    return add_children(description, group, &adder.adder) && demote_lone_compounds(description);
}

static bool describe_column(Description *description, hid_t group) {
    const Part part = read_group(description, group, "", object_type(description->arena, group));
    return add_part(description, strrchr(description->path, '/') + 1, &part) && align_lengths(description);
}

const TableLayout arkouda_layout = {"Arkouda", H5I_GROUP, recognise, describe, classify};
const TableLayout arkouda_column_layout = {"Arkouda column", H5I_GROUP, is_column_group, describe_column, NULL};
