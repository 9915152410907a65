// An AnnData data frame, such as obs or var, from release 0.7 on: a group whose attributes name its index and its
// columns. A column is a dataset, or a group whose encoding-type says how its datasets go together.
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/layout.h"
#include "formats/hdf5/layout/ordered.h"

#define ENCODING "encoding-type"

enum { MISSING_CODE = -1 };

static Part read_element(Description *description, hid_t frame, const char *suffix, bool may_have_categories);

// `marked` is the path of the object that says whether the labels are ordered.
static Part categorical(Description *description, hid_t frame, const char *marked, Part codes, const Part *labels) {
    part_null_integer(description, &codes, MISSING_CODE);
    Part part = part_of_categories(description, &codes, labels);
    const hid_t object = part.column.common.problem ? H5I_INVALID_HID : H5Oopen(frame, marked + 1, H5P_DEFAULT);
    if (object >= 0 && attribute_integer(description->arena, object, "ordered", 0) != 0)
        part_order_by_labels(description, &part, labels->length);
    hdf5_release(object);
    return part;
}

// In release 0.7, codes refer to their labels, which are in __categories under the column's name.
static Part referenced_categories(Description *description, hid_t frame, const char *suffix, hid_t codes) {
    Part labels = part_inside(description, frame, "/__categories", suffix + 1);
    if (!labels.column.common.problem) {
        const hid_t referenced = attribute_follow(description->arena, codes, "categories", 0);
        const hid_t named = H5Oopen(frame, labels.column.values.suffix + 1, H5P_DEFAULT);
        if (object_key(referenced).address != object_key(named).address)
            part_refuse(&labels, "its reference to them does not lead to their place in __categories");
        hdf5_release(named);
        hdf5_release(referenced);
    }
    return categorical(description, frame, labels.column.values.suffix, part_inside(description, frame, "", suffix + 1),
                       &labels);
}

static Part read_group(Description *description, hid_t frame, const char *suffix, const char *encoding,
                       bool may_have_categories) {
    if (may_have_categories && strcmp(encoding, "categorical") == 0) {
        const char *inner = arena_printf(description->arena, "%s/categories", suffix);
        const Part labels = read_element(description, frame, inner, false);
        return categorical(description, frame, suffix, part_inside(description, frame, suffix, "codes"), &labels);
    }
    if (strcmp(encoding, "nullable-integer") != 0 && strcmp(encoding, "nullable-boolean") != 0 &&
        strcmp(encoding, "nullable-string-array") != 0)
        return part_unreadable(arena_printf(description->arena, "its " ENCODING ", '%s', is not supported", encoding));
    Part values = part_inside(description, frame, suffix, "values");
    const char *mask_link = arena_printf(description->arena, "%s/mask", suffix + 1);
    if (mask_link && link_exists(frame, mask_link)) {
        const Part mask = part_inside(description, frame, suffix, "mask");
        part_mask(description, &values, &mask);
    }
    return values;
}

static Part read_element(Description *description, hid_t frame, const char *suffix, bool may_have_categories) {
    if (!suffix)
        return part_unreadable(NULL);
    const hid_t object = H5Oopen(frame, suffix + 1, H5P_DEFAULT);
    Part part;
    if (object >= 0 && H5Iget_type(object) == H5I_GROUP) {
        const char *encoding = attribute_text(description->arena, object, ENCODING);
        part = read_group(description, frame, suffix, encoding ? encoding : "", may_have_categories);
    } else if (object >= 0 && may_have_categories && has_attribute_named(object, "categories")) {
        part = referenced_categories(description, frame, suffix, object);
    } else {
        part = part_inside(description, frame, "", suffix + 1);
        part_null_nan(description, &part);
    }
    hdf5_release(object);
    return part;
}

static bool add_element(Description *description, hid_t frame, const char *name) {
    const Part part = read_element(description, frame, arena_printf(description->arena, "/%s", name), true);
    return add_part(description, name, &part);
}

static bool recognise(Arena *arena, hid_t group) {
    return attribute_is(arena, group, ENCODING, "dataframe");
}

static bool describe(Description *description, hid_t frame) {
    const char *index = attribute_text(description->arena, frame, "_index");
    const Attribute order = attribute_read(description->arena, frame, "column-order");
    if (!index || (order.kind != TYPE_STRING && (order.kind == TYPE_NULL || order.count > 0)))
        return refuse_layout(description, "its attributes _index and column-order do not name its columns");
    bool ok = add_element(description, frame, index);
    for (uint32_t i = 0; ok && i < order.count; i++) {
        const char *name = ((const Bytes *)order.values)[i].data;
        ok = strcmp(name, index) == 0 || add_element(description, frame, name);
    }
    return ok && align_lengths(description);
}

const TableLayout anndata_layout = {"AnnData", H5I_GROUP, recognise, describe, NULL};
