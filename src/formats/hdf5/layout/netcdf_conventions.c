#include "formats/hdf5/layout/netcdf_conventions.h"

#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/file/attributes.h"
#include "formats/hdf5/file/element.h"
#include "types/convert.h"

#include <strings.h>

enum { MOST_MISSING_VALUES = 256 };

bool file_is_netcdf(hid_t object) {
    return H5Aexists_by_name(object, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
           H5Aexists_by_name(object, "/", "_nc3_strict", H5P_DEFAULT) > 0;
}

// The numbers of an attribute that the stored kind can hold. As with _FillValue, a float is rounded to it first.
static Bytes stored_numbers(Arena *arena, Attribute attribute, TypeKind kind) {
    char *numbers = kind_is_number(attribute.kind) ? arena_allocate(arena, attribute.count, kind_size(kind)) : NULL;
    size_t size = 0;
    for (uint32_t i = 0; numbers && i < attribute.count; i++) {
        const char *value = (const char *)attribute.values + i * kind_size(attribute.kind);
        uint8_t inexact = 0;
        if (attribute.kind == TYPE_FLOAT64 && kind == TYPE_FLOAT32)
            *(float *)(void *)(numbers + size) = (float)*(const double *)(const void *)value;
        else
            (void)convert_exactly(attribute.kind, value, kind, numbers + size, &inexact, 1);
        size += inexact ? 0 : kind_size(kind);
    }
    return (Bytes){numbers, size};
}

static Bytes stored_bound(Arena *arena, hid_t variable, const char *name, TypeKind kind) {
    const Attribute attribute = attribute_read(arena, variable, name);
    return attribute.count == 1 ? stored_numbers(arena, attribute, kind) : (Bytes){0};
}

static void take_valid_range(Arena *arena, hid_t variable, TypeKind kind, Packing *packing) {
    const Bytes range = stored_numbers(arena, attribute_read(arena, variable, "valid_range"), kind);
    const size_t size = kind_size(kind);
    const bool has_range = range.size == 2 * size;
    packing->lowest = has_range ? (Bytes){range.data, size} : stored_bound(arena, variable, "valid_min", kind);
    packing->highest = has_range ? (Bytes){range.data + size, size} : stored_bound(arena, variable, "valid_max", kind);
}

static bool is_prefilled(hid_t variable) {
    const hid_t creation = H5Dget_create_plist(variable);
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    (void)H5Pfill_value_defined(creation, &status);
    hdf5_release(creation);
    return status == H5D_FILL_VALUE_USER_DEFINED;
}

// What netCDF leaves where nothing was written, and writes for a masked value. Bytes have no value to spare, so theirs
// counts only where filling is on.
static void take_default_fill(hid_t variable, Hdf5Column *column) {
    static const union {
        int8_t int8;
        int16_t int16;
        int32_t int32;
        int64_t int64;
        uint8_t uint8;
        uint16_t uint16;
        uint32_t uint32;
        uint64_t uint64;
        float float32;
        double float64;
    } defaults[] = {
        [TYPE_INT8] = {.int8 = -INT8_MAX},        [TYPE_INT16] = {.int16 = -INT16_MAX},
        [TYPE_INT32] = {.int32 = -INT32_MAX},     [TYPE_INT64] = {.int64 = 1 - INT64_MAX},
        [TYPE_UINT8] = {.uint8 = UINT8_MAX},      [TYPE_UINT16] = {.uint16 = UINT16_MAX},
        [TYPE_UINT32] = {.uint32 = UINT32_MAX},   [TYPE_UINT64] = {.uint64 = UINT64_MAX - 1},
        [TYPE_FLOAT32] = {.float32 = 0x1.ep122F}, [TYPE_FLOAT64] = {.float64 = 0x1.ep122},
    };
    const TypeKind kind = column->common.type.kind;
    if (kind_size(kind) > 1 || is_prefilled(variable)) {
        column->has_fill = true;
        column->fill = (Bytes){(const char *)&defaults[kind], kind_size(kind)};
    }
}

// Reads scale_factor or add_offset, and widens `kind` as numpy would for a product or sum with it.
static bool take_operand(Arena *arena, hid_t variable, const char *name, double *operand, TypeKind *kind) {
    if (!has_attribute_named(variable, name))
        return true;
    const Attribute attribute = attribute_read(arena, variable, name);
    uint8_t inexact = 0;
    if (!kind_is_number(attribute.kind) || attribute.count != 1 ||
        !convert_exactly(attribute.kind, attribute.values, TYPE_FLOAT64, operand, &inexact, 1))
        return false;
    const bool is_narrow = kind_holds(TYPE_FLOAT32, *kind) && kind_holds(TYPE_FLOAT32, attribute.kind) &&
                           (kind_is_float(*kind) || kind_is_float(attribute.kind));
    *kind = is_narrow ? TYPE_FLOAT32 : TYPE_FLOAT64;
    return true;
}

static void take_scaling(Arena *arena, hid_t variable, Hdf5Column *column) {
    double scale = 1;
    double offset = 0;
    TypeKind product = column->common.type.kind;
    const bool has_scale = take_operand(arena, variable, "scale_factor", &scale, &product);
    TypeKind sum = product;
    if (!has_scale || !take_operand(arena, variable, "add_offset", &offset, &sum)) {
        column->common.problem = "its scale_factor or add_offset is not one number";
    } else if (scale != 1 || offset != 0) {
        column->common.note = arena_printf(arena, "unpacked from %s", kind_name(column->common.type.kind));
        column->packing.product_kind = kind_is_float(product) ? product : sum;
        column->packing.scale = scale;
        column->packing.offset = offset;
        column->common.type.kind = sum;
    }
}

static void take_missing_values(Arena *arena, hid_t variable, Hdf5Column *column) {
    const TypeKind kind = column->common.type.kind;
    column->packing.missing = stored_numbers(arena, attribute_read(arena, variable, "missing_value"), kind);
    if (column->packing.missing.size > MOST_MISSING_VALUES * kind_size(kind))
        column->common.problem = "its missing_value holds more than 256 numbers";
}

void apply_netcdf_conventions(Arena *arena, hid_t variable, Hdf5Column *column) {
    static const char *const applied[] = {"_Unsigned",   "missing_value", "valid_min", "valid_max",
                                          "valid_range", "scale_factor",  "add_offset"};
    const TypeKind kind = column->common.type.kind;
    const char *sign = attribute_text(arena, variable, "_Unsigned");
    const bool is_unsigned = sign && strcasecmp(sign, "true") == 0 && unsigned_kind(kind) != kind;
    // The attributes of an _Unsigned variable are signed, and are taken by their bits as its values are.
    take_missing_values(arena, variable, column);
    take_valid_range(arena, variable, kind, &column->packing);
    if (is_unsigned) {
        column->values.take = TAKE_UNSIGNED;
        column->common.type.kind = column->values.kind = unsigned_kind(kind);
    } else if (!column->has_fill) {
        take_default_fill(variable, column);
    }
    take_scaling(arena, variable, column);
    column->common.origin.attributes =
        attributes_without(arena, column->common.origin.attributes, applied, COUNT_OF(applied));
}

void apply_time_conventions(Arena *arena, hid_t dataset, Hdf5Column *column) {
    static const char *const applied[] = {"missing_value", "scale_factor", "add_offset"};
    if (file_is_netcdf(dataset)) {
        apply_netcdf_conventions(arena, dataset, column);
        return;
    }
    take_missing_values(arena, dataset, column);
    take_scaling(arena, dataset, column);
    column->common.origin.attributes =
        attributes_without(arena, column->common.origin.attributes, applied, COUNT_OF(applied));
}
