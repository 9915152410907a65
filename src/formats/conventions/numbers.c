#include "formats/conventions/numbers.h"

#include "types/convert.h"

#include <strings.h>

enum { MOST_MISSING_VALUES = 256 };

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

static Bytes stored_bound(Arena *arena, const AttributeSource *variable, const char *name, TypeKind kind) {
    const Attribute attribute = attribute_of(arena, variable, name);
    return attribute.count == 1 ? stored_numbers(arena, attribute, kind) : (Bytes){0};
}

static void take_valid_range(Arena *arena, const AttributeSource *variable, TypeKind kind, Packing *packing) {
    const Bytes range = stored_numbers(arena, attribute_of(arena, variable, "valid_range"), kind);
    const size_t size = kind_size(kind);
    const bool has_range = range.size == 2 * size;
    packing->lowest = has_range ? (Bytes){range.data, size} : stored_bound(arena, variable, "valid_min", kind);
    packing->highest = has_range ? (Bytes){range.data + size, size} : stored_bound(arena, variable, "valid_max", kind);
}

void packing_add_missing(Arena *arena, Attribute attribute, TypeKind kind, Packing *packing) {
    const Bytes added = stored_numbers(arena, attribute, kind);
    char *all = added.size > 0 ? arena_allocate(arena, packing->missing.size + added.size, 1) : NULL;
    if (!all)
        return;
    if (packing->missing.size > 0)
        memcpy(all, packing->missing.data, packing->missing.size);
    memcpy(all + packing->missing.size, added.data, added.size);
    packing->missing = (Bytes){all, packing->missing.size + added.size};
}

// What netCDF leaves where nothing was written, and writes for a masked value.
static void take_default_fill(Arena *arena, TypeKind kind, Packing *packing) {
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
    packing_add_missing(arena, (Attribute){.kind = kind, .count = 1, .values = &defaults[kind]}, kind, packing);
}

// Reads scale_factor or add_offset, and widens `kind` as numpy would for a product or sum with it.
static bool take_operand(Arena *arena, const AttributeSource *variable, const char *name, double *operand,
                         TypeKind *kind) {
    const Attribute attribute = attribute_of(arena, variable, name);
    if (!attribute.exists)
        return true;
    uint8_t inexact = 0;
    if (!kind_is_number(attribute.kind) || attribute.count != 1 ||
        !convert_exactly(attribute.kind, attribute.values, TYPE_FLOAT64, operand, &inexact, 1))
        return false;
    const bool is_narrow = kind_holds(TYPE_FLOAT32, *kind) && kind_holds(TYPE_FLOAT32, attribute.kind) &&
                           (kind_is_float(*kind) || kind_is_float(attribute.kind));
    *kind = is_narrow ? TYPE_FLOAT32 : TYPE_FLOAT64;
    return true;
}

static void take_scaling(Arena *arena, const AttributeSource *variable, PieceColumn *column, Packing *packing) {
    double scale = 1;
    double offset = 0;
    TypeKind product = column->type.kind;
    const bool has_scale = take_operand(arena, variable, "scale_factor", &scale, &product);
    TypeKind sum = product;
    if (!has_scale || !take_operand(arena, variable, "add_offset", &offset, &sum)) {
        column->problem = "its scale_factor or add_offset is not one number";
    } else if (scale != 1 || offset != 0) {
        column->note = arena_printf(arena, "unpacked from %s", kind_name(column->type.kind));
        packing->product_kind = kind_is_float(product) ? product : sum;
        packing->scale = scale;
        packing->offset = offset;
        column->type.kind = sum;
    }
}

static void take_missing_values(Arena *arena, const AttributeSource *variable, PieceColumn *column, Packing *packing) {
    const TypeKind kind = column->type.kind;
    packing_add_missing(arena, attribute_of(arena, variable, "missing_value"), kind, packing);
    if (packing->missing.size > MOST_MISSING_VALUES * kind_size(kind))
        column->problem = "its missing_value holds more than 256 numbers";
}

TypeKind take_netcdf_numbers(Arena *arena, const AttributeSource *variable, FillRule fill, PieceColumn *column,
                             Packing *packing) {
    static const char *const applied[] = {"_Unsigned",   "missing_value", "valid_min", "valid_max",
                                          "valid_range", "scale_factor",  "add_offset"};
    TypeKind kind = column->type.kind;
    const char *sign = attribute_as_text(attribute_of(arena, variable, "_Unsigned"));
    // The attributes of an _Unsigned variable are signed, and are taken by their bits as its values are.
    take_missing_values(arena, variable, column, packing);
    take_valid_range(arena, variable, kind, packing);
    if (sign && strcasecmp(sign, "true") == 0 && unsigned_kind(kind) != kind)
        column->type.kind = kind = unsigned_kind(kind);
    else if (fill == FILL_BY_DEFAULT || (fill == FILL_BY_DEFAULT_BUT_FOR_BYTES && kind_size(kind) > 1))
        take_default_fill(arena, kind, packing);
    take_scaling(arena, variable, column, packing);
    column->origin.attributes = attributes_without(arena, column->origin.attributes, applied, COUNT_OF(applied));
    return kind;
}

void take_time_numbers(Arena *arena, const AttributeSource *dataset, PieceColumn *column, Packing *packing) {
    static const char *const applied[] = {"missing_value", "scale_factor", "add_offset"};
    take_missing_values(arena, dataset, column, packing);
    take_scaling(arena, dataset, column, packing);
    column->origin.attributes = attributes_without(arena, column->origin.attributes, applied, COUNT_OF(applied));
}
