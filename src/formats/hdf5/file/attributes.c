// Each attribute is a Record, then its name with a NUL, its extents, its encoded type and its values. Variable-length
// strings stand one after another, each with a NUL.
#include "formats/hdf5/file/attributes.h"

#include "base/limits.h"
#include "formats/hdf5/file/global_heap.h"

#include <fnmatch.h>

typedef struct {
    uint64_t space_class;
    uint64_t dimensions;
    uint64_t type_bytes;
    uint64_t value_bytes;
} Record;

typedef struct {
    Context *ctx;
    Buffer *out;
    bool has_class;
} Capture;

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static bool is_bookkeeping(const char *name, bool has_class) {
    static const char *const always[] = {"_FillValue",       "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST",
                                         "_Netcdf4*",        "_nc3_strict",    "_NCProperties",    "encoding-type",
                                         "encoding-version", "relmr_*"};
    // Dimension scales and PyTables mark their datasets with CLASS. Without it these names are the user's own.
    static const char *const with_class[] = {"CLASS", "NAME", "VERSION", "FLAVOR", "EXTDIM", "NROWS", "FIELD_[0-9]*"};
    return matches_any(name, always, COUNT_OF(always)) ||
           (has_class && matches_any(name, with_class, COUNT_OF(with_class)));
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
    Record record = {(uint64_t)H5Sget_simple_extent_type(space), (uint64_t)dimensions, type_bytes, 0};
    const size_t start = out->size;
    if (!buffer_extend(ctx, out, sizeof record) || !buffer_append(ctx, out, name, strlen(name) + 1) ||
        !buffer_append(ctx, out, extents, record.dimensions * sizeof extents[0]))
        return false;
    void *encoded = buffer_extend(ctx, out, type_bytes);
    if (!encoded || H5Tencode(type, memset(encoded, 0, type_bytes), &type_bytes) < 0)
        return false;
    const size_t values_start = out->size;
    if (!capture_values(capture, attribute, type, (size_t)count))
        return false;
    record.value_bytes = out->size - values_start;
    memcpy(out->data + start, &record, sizeof record);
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

// Returns the next record, or NULL after a failure.
static const char *restore_record(Context *ctx, const char *start, hid_t object) {
    Record record;
    memcpy(&record, start, sizeof record);
    const char *name = start + sizeof record;
    const char *stored_extents = name + strlen(name) + 1;
    hsize_t extents[H5S_MAX_RANK];
    memcpy(extents, stored_extents, record.dimensions * sizeof extents[0]);
    const char *encoded = stored_extents + record.dimensions * sizeof extents[0];
    const char *values = encoded + record.type_bytes;

    const hid_t type = H5Tdecode(encoded);
    const hid_t space = record.dimensions ? H5Screate_simple((int)record.dimensions, extents, NULL)
                                          : H5Screate((H5S_class_t)record.space_class);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool ok = (attribute >= 0 && restore_values(ctx, attribute, type, count, values)) ||
                    fail(ctx, STATUS_FAILED, "cannot copy the attribute '%s': %s", name, hdf5_error().text);
    hdf5_release(attribute);
    hdf5_release(space);
    hdf5_release(type);
    return ok ? values + record.value_bytes : NULL;
}

bool attributes_restore(Context *ctx, Bytes captured, hid_t object) {
    for (size_t done = 0; done < captured.size;) {
        const char *next = restore_record(ctx, captured.data + done, object);
        if (!next)
            return false;
        done = (size_t)(next - captured.data);
    }
    return true;
}

static Bytes attributes_first(Bytes captured) {
    Record record;
    memcpy(&record, captured.data, sizeof record);
    return (Bytes){captured.data, sizeof record + strlen(captured.data + sizeof record) + 1 +
                                      record.dimensions * sizeof(hsize_t) + record.type_bytes + record.value_bytes};
}

Bytes attributes_without(Arena *arena, Bytes captured, const char *const *patterns, size_t count) {
    char *kept = captured.size > 0 ? arena_bytes(arena, captured.size) : NULL;
    size_t size = 0;
    for (size_t done = 0; kept && done < captured.size;) {
        const Bytes attribute = attributes_first((Bytes){captured.data + done, captured.size - done});
        if (!matches_any(attribute.data + sizeof(Record), patterns, count)) {
            memcpy(kept + size, attribute.data, attribute.size);
            size += attribute.size;
        }
        done += attribute.size;
    }
    return (Bytes){kept, size};
}

static Bytes after(Bytes all, Bytes first) {
    return (Bytes){all.data + first.size, all.size - first.size};
}

static bool has_attribute(Bytes attributes, Bytes wanted) {
    for (; attributes.size > 0; attributes = after(attributes, attributes_first(attributes)))
        if (bytes_compare(attributes_first(attributes), wanted) == 0)
            return true;
    return false;
}

void attributes_narrow(Arena *arena, Bytes *kept, Bytes other, bool same_unit) {
    if (kept->size == 0 || bytes_compare(*kept, other) == 0)
        return;
    char *shared = NULL; // made once one is dropped
    size_t size = 0;
    for (Bytes rest = *kept; rest.size > 0; rest = after(rest, attributes_first(rest))) {
        const Bytes attribute = attributes_first(rest);
        if (has_attribute(other, attribute) || (same_unit && strcmp(attribute.data + sizeof(Record), "units") == 0)) {
            if (shared)
                memcpy(shared + size, attribute.data, attribute.size);
            size += attribute.size;
        } else if (!shared) {
            shared = arena_copy(arena, kept->data, kept->size);
        }
    }
    if (shared)
        *kept = (Bytes){shared, size};
}
