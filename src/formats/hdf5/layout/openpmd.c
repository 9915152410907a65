// openPMD: groups of parallel records. One that is the same for all particles is a group with no dataset, whose
// attributes `value` and `shape` say what it would hold.
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/describe/units.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/group.h"

static bool is_openpmd(Arena *arena, hid_t object) {
    (void)arena;
    return H5Aexists_by_name(object, "/", "openPMD", H5P_DEFAULT) > 0;
}

static bool is_constant(Arena *arena, hid_t object) {
    return H5Iget_type(object) == H5I_GROUP && has_attribute_named(object, "value") &&
           attribute_integer(arena, object, "shape", -1) >= 0 && is_openpmd(arena, object);
}

static bool add_constant(Description *description, hid_t group, WantedDataset wanted) {
    static const char *const applied[] = {"value", "shape"};
    Arena *arena = description->arena;
    const Attribute value = attribute_read(arena, group, "value");
    Hdf5Column *column =
        add_column(description, wanted.name, wanted.role, (uint64_t)attribute_integer(arena, group, "shape", 0));
    if (!column || !take_attributes(description, group, column))
        return false;
    PieceColumn *common = &column->common;
    common->origin.attributes = attributes_without(arena, common->origin.attributes, applied, COUNT_OF(applied));
    common->note = "constant";
    column->values.suffix = wanted.suffix;
    column->is_constant = true;
    if (value.count == 1) {
        common->type = scalar_type(value.kind);
        column->constant =
            value.kind == TYPE_STRING ? *(const Bytes *)value.values : (Bytes){value.values, kind_size(value.kind)};
    } else {
        common->problem = "it is a constant record whose value is not one number or text";
    }
    return take_dataset_units(description, group, description->count - 1, false);
}

static Child classify(Arena *arena, const char *link, hid_t child) {
    return is_constant(arena, child) ? CHILD_COLUMN : classify_plainly(arena, link, child);
}

static bool add_record(ColumnAdder *adder, Description *description, hid_t object, WantedDataset wanted) {
    (void)adder;
    return (H5Iget_type(object) == H5I_GROUP ? add_constant : add_dataset)(description, object, wanted);
}

static bool describe(Description *description, hid_t group) {
    ColumnAdder adder = {classify, add_record};
    return add_children(description, group, &adder) && take_cf_times(description, NUMBERS_AS_STORED) &&
           demote_lone_compounds(description);
}

static bool describe_constant(Description *description, hid_t group) {
    return add_constant(description, group, (WantedDataset){.name = strrchr(description->path, '/') + 1, .suffix = ""});
}

const TableLayout openpmd_layout = {"openPMD", H5I_GROUP, is_openpmd, describe, classify};
const TableLayout openpmd_constant_layout = {"openPMD constant", H5I_GROUP, is_constant, describe_constant, NULL};
