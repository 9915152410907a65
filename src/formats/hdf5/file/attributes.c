// Types are encoded by H5Tencode(). Variable-length strings stand one after another, each with a NUL.
#include "formats/hdf5/file/attributes.h"

#include "base/limits.h"
#include "formats/hdf5/file/element.h"
#include "formats/hdf5/file/global_heap.h"

typedef struct {
    Context *ctx;
    Buffer *out;
    bool has_class;
} Capture;

static bool is_bookkeeping(const char *name, bool has_class) {
    static const char *const always[] = {"_FillValue",       "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST",
                                         "_Netcdf4*",        "_nc3_strict",    "_NCProperties",    "encoding-type",
                                         "encoding-version", "relmr_*",        "MATLAB_*",         "H5PATH"};
    // Dimension scales and PyTables mark their datasets with CLASS. Without it these names are the user's own.
    static const char *const with_class[] = {"CLASS", "NAME", "VERSION", "FLAVOR", "EXTDIM", "NROWS", "FIELD_[0-9]*"};
    return name_matches_any(name, always, COUNT_OF(always)) ||
           (has_class && name_matches_any(name, with_class, COUNT_OF(with_class)));
}

// Whether the bytes of a value are all there is to it.
static bool is_self_contained(hid_t type, unsigned depth) {
    const H5T_class_t type_class = H5Tget_class(type);
    if (depth > LIMIT_NESTING || type_class == H5T_NO_CLASS || type_class == H5T_REFERENCE || type_class == H5T_VLEN)
        return false;
    if (type_class == H5T_STRING)
        return H5Tis_variable_str(type) == 0;
    const int parts = type_class == H5T_COMPOUND ? H5Tget_nmembers(type) : type_class == H5T_ARRAY;
    bool contained = true;
    for (int i = 0; contained && i < parts; i++) {
        const hid_t part = type_class == H5T_ARRAY ? H5Tget_super(type) : H5Tget_member_type(type, (unsigned)i);
        contained = is_self_contained(part, depth + 1);
        hdf5_release(part);
    }
    return contained;
}

static bool capture_strings(Capture *capture, hid_t attribute, hid_t type, size_t count) {
    char **strings = allocate_zeroed(capture->ctx, count, sizeof(char *));
    if (!strings)
        return false;
    bool ok = attribute_fetch(capture->ctx, attribute, type, (void *)strings) >= 0;
    for (size_t i = 0; i < count; i++) {
        const char *text = strings[i] ? strings[i] : "";
        ok = ok && buffer_append(capture->ctx, capture->out, text, strlen(text) + 1);
        (void)H5free_memory(strings[i]);
    }
    free((void *)strings);
    return ok;
}

static bool capture_values(Capture *capture, hid_t attribute, hid_t type, size_t count) {
    if (count == 0)
        return true;
    if (H5Tis_variable_str(type) > 0)
        return capture_strings(capture, attribute, type, count);
    void *values = buffer_extend(capture->ctx, capture->out, count * H5Tget_size(type));
    return values && H5Aread(attribute, type, values) >= 0;
}

// False when the attribute is left out, or after a failure.
static bool capture_record(Capture *capture, const char *name, hid_t attribute, hid_t type, hid_t space) {
    Context *ctx = capture->ctx;
    Buffer *out = capture->out;
    hsize_t extents[H5S_MAX_RANK];
    const int dimensions = H5Sget_simple_extent_dims(space, extents, NULL);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    size_t type_bytes = 0;
    if (dimensions < 0 || count < 0 || (uint128)count * H5Tget_size(type) > LIMIT_VALUE_BYTES ||
        (H5Tis_variable_str(type) <= 0 && !is_self_contained(type, 0)) || H5Tencode(type, NULL, &type_bytes) < 0)
        return false;
    const ValueHeader header = {TYPE_NULL, H5Sget_simple_extent_type(space) == H5S_NULL, (uint64_t)dimensions,
                                type_bytes};
    const size_t start = out->size;
    if (!attribute_begin(ctx, out, name) || !buffer_append(ctx, out, &header, sizeof header) ||
        !buffer_append(ctx, out, extents, header.dimensions * sizeof extents[0]))
        return false;
    void *encoded = buffer_extend(ctx, out, type_bytes);
    if (!encoded || H5Tencode(type, memset(encoded, 0, type_bytes), &type_bytes) < 0)
        return false;
    if (!capture_values(capture, attribute, type, (size_t)count))
        return false;
    attribute_end(out, start);
    return true;
}

static herr_t capture_attribute(hid_t dataset, const char *name, const H5A_info_t *info, void *state) {
    (void)info;
    Capture *capture = state;
    if (is_bookkeeping(name, capture->has_class))
        return 0;
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    const hid_t stored_type = H5Aget_type(attribute);
    const hid_t type = H5Tcopy(stored_type); // a named type belongs to its file
    const hid_t space = H5Aget_space(attribute);
    const size_t start = capture->out->size;
    if (!capture_record(capture, name, attribute, type, space))
        capture->out->size = start;
    hdf5_release(space);
    hdf5_release(type);
    hdf5_release(stored_type);
    hdf5_release(attribute);
    return failed(capture->ctx) ? -1 : 0;
}

bool attributes_capture(Context *ctx, hid_t dataset, Buffer *out) {
    Capture capture = {ctx, out, H5Aexists(dataset, "CLASS") > 0};
    (void)H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_INC, NULL, capture_attribute, &capture);
    return !failed(ctx);
}

static bool restore_values(Context *ctx, hid_t attribute, hid_t type, size_t count, const char *values) {
    if (count == 0)
        return true;
    if (H5Tis_variable_str(type) <= 0)
        return H5Awrite(attribute, type, values) >= 0;
    const char **strings = allocate(ctx, count, sizeof(char *));
    if (!strings)
        return false;
    for (size_t i = 0; i < count; i++, values += strlen(values) + 1)
        strings[i] = values;
    const bool ok = H5Awrite(attribute, type, (const void *)strings) >= 0;
    free((void *)strings);
    return ok;
}

// The caller releases `type` and `space`. Returns the values.
static const char *open_record(Bytes captured, hid_t *type, hid_t *space) {
    ValueHeader header;
    memcpy(&header, attribute_value(captured), sizeof header);
    const char *stored_extents = attribute_value(captured) + sizeof header;
    hsize_t extents[H5S_MAX_RANK];
    memcpy(extents, stored_extents, header.dimensions * sizeof extents[0]);
    const char *encoded = stored_extents + header.dimensions * sizeof extents[0];
    *type = header.kind == TYPE_NULL     ? H5Tdecode(encoded)
            : header.kind == TYPE_STRING ? string_type(H5T_VARIABLE)
                                         : H5Tcopy(native_type((TypeKind)header.kind));
    *space = header.dimensions ? H5Screate_simple((int)header.dimensions, extents, NULL)
                               : H5Screate(header.is_empty ? H5S_NULL : H5S_SCALAR);
    return encoded + header.type_bytes;
}

static Attribute decode_values(Arena *arena, hid_t type, size_t count, const char *values) {
    const size_t size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_STRING && count == 1) {
        const char *text =
            arena_copy(arena, values, strnlen(values, H5Tis_variable_str(type) > 0 ? LIMIT_VALUE_BYTES : size));
        const Bytes *item = text ? arena_copy(arena, (Bytes[]){bytes_of(text)}, sizeof *item) : NULL;
        return (Attribute){.kind = item ? TYPE_STRING : TYPE_NULL, .count = 1, .values = item};
    }
    for (TypeKind kind = TYPE_INT8; kind <= TYPE_FLOAT64; kind++) {
        const bool fits = kind != TYPE_INT128 && kind_size(kind) == size &&
                          H5Tget_class(type) == H5Tget_class(native_type(kind)) &&
                          (kind_is_float(kind) || H5Tget_sign(type) == H5Tget_sign(native_type(kind)));
        void *items = fits ? arena_copy(arena, values, count * size) : NULL;
        if (items && H5Tconvert(type, native_type(kind), count, items, NULL, H5P_DEFAULT) >= 0)
            return (Attribute){.kind = kind, .count = (uint32_t)count, .values = items};
    }
    return (Attribute){.kind = TYPE_NULL};
}

Attribute attribute_decode(Arena *arena, Bytes record) {
    hid_t type = H5I_INVALID_HID;
    hid_t space = H5I_INVALID_HID;
    const char *values = open_record(record, &type, &space);
    const hssize_t count = H5Sget_simple_extent_ndims(space) <= 1 ? H5Sget_simple_extent_npoints(space) : 0;
    const Attribute attribute =
        count > 0 ? decode_values(arena, type, (size_t)count, values) : (Attribute){.kind = TYPE_NULL};
    hdf5_release(space);
    hdf5_release(type);
    return attribute;
}

static bool restore_record(Context *ctx, Bytes captured, hid_t object) {
    const char *name = attribute_name(captured);
    hid_t type = H5I_INVALID_HID;
    hid_t space = H5I_INVALID_HID;
    const char *values = open_record(captured, &type, &space);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool ok = (attribute >= 0 && restore_values(ctx, attribute, type, count, values)) ||
                    fail(ctx, STATUS_FAILED, "cannot copy the attribute '%s': %s", name, hdf5_error().text);
    hdf5_release(attribute);
    hdf5_release(space);
    hdf5_release(type);
    return ok;
}

bool attributes_restore(Context *ctx, Bytes captured, hid_t object) {
    while (captured.size > 0)
        if (!restore_record(ctx, attributes_take(&captured), object))
            return false;
    return true;
}
