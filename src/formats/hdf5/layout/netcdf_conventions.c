#include "formats/hdf5/layout/netcdf_conventions.h"

#include "formats/hdf5/file/attribute_values.h"

bool file_is_netcdf(hid_t object) {
    return H5Aexists_by_name(object, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
           H5Aexists_by_name(object, "/", "_nc3_strict", H5P_DEFAULT) > 0;
}

static bool is_prefilled(hid_t variable) {
    const hid_t creation = H5Dget_create_plist(variable);
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    (void)H5Pfill_value_defined(creation, &status);
    hdf5_release(creation);
    return status == H5D_FILL_VALUE_USER_DEFINED;
}

FillRule netcdf_fill_rule(hid_t variable) {
    return is_prefilled(variable) ? FILL_BY_DEFAULT : FILL_BY_DEFAULT_BUT_FOR_BYTES;
}

void apply_netcdf_conventions(Arena *arena, hid_t variable, Hdf5Column *column) {
    const AttributeSource source = attribute_source(variable);
    const TypeKind kind = column->common.type.kind;
    const FillRule fill = column->has_fill ? FILL_IS_GIVEN : netcdf_fill_rule(variable);
    const TypeKind taken = take_netcdf_numbers(arena, &source, fill, &column->common, &column->packing);
    if (taken != kind) {
        column->values.take = TAKE_UNSIGNED;
        column->values.kind = taken;
    }
}

void apply_time_conventions(Arena *arena, hid_t dataset, Hdf5Column *column) {
    const AttributeSource source = attribute_source(dataset);
    if (file_is_netcdf(dataset))
        apply_netcdf_conventions(arena, dataset, column);
    else
        take_time_numbers(arena, &source, &column->common, &column->packing);
}
