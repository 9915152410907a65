#include "formats/hdf5/file/attribute_values.h"

#include "base/limits.h"
#include "formats/hdf5/file/element.h"
#include "formats/hdf5/file/global_heap.h"
#include "types/convert.h"

typedef struct {
    hid_t id;
    hid_t type;
    hid_t space;
    size_t count;
} Opened;

// False when it is absent or too large. Close it either way.
static bool open_attribute(hid_t object, const char *name, Opened *opened) {
    *opened = (Opened){H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, 0};
    if (!name || !has_attribute_named(object, name))
        return false;
    opened->id = H5Aopen(object, name, H5P_DEFAULT);
    opened->type = H5Aget_type(opened->id);
    opened->space = H5Aget_space(opened->id);
    const hssize_t count = H5Sget_simple_extent_npoints(opened->space);
    opened->count = count > 0 ? (size_t)count : 0;
    return count >= 0 && opened->type >= 0 && (uint128)opened->count * H5Tget_size(opened->type) <= LIMIT_VALUE_BYTES;
}

static void close_attribute(const Opened *opened) {
    hdf5_release(opened->space);
    hdf5_release(opened->type);
    hdf5_release(opened->id);
}

// False where a code has no label.
static bool copy_values(Arena *arena, const Element *element, const void *decoded, size_t count, void *values) {
    if (element->kind != TYPE_STRING)
        return memcpy(values, decoded, count * kind_size(element->kind));
    for (size_t i = 0; i < count; i++) {
        const Bytes *text = element->form == FORM_LABEL ? element_label(element, ((const uint64_t *)decoded)[i])
                                                        : (const Bytes *)decoded + i;
        if (!text)
            return false;
        ((Bytes *)values)[i] = (Bytes){arena_copy(arena, text->data, text->size), text->size};
    }
    return !failed(arena->ctx);
}

static Attribute read_opened(Arena *arena, const Opened *opened) {
    Element element = {0};
    const bool is_usable = !element_describe(arena, opened->type, (Bytes){0}, &element) && !failed(arena->ctx) &&
                           element.form != FORM_SEQUENCE && (element.form != FORM_VARIABLE_TEXT || !element.dimensions);
    const size_t count = opened->count * element.items;
    char *stored = is_usable ? arena_allocate(arena, count, element.size) : NULL;
    void *values = stored ? arena_allocate(arena, count, kind_size(element.kind)) : NULL;
    bool ok = values && (count == 0 || attribute_fetch(arena->ctx, opened->id, opened->type, stored) >= 0);
    if (ok && count > 0) {
        Buffer room = {0};
        element.items = 1;
        const void *decoded = element_decode(arena->ctx, &element, (Records){stored, element.size, count, NULL}, &room);
        ok = decoded && copy_values(arena, &element, decoded, count, values);
        for (size_t i = 0; element.form == FORM_VARIABLE_TEXT && i < count; i++)
            (void)H5free_memory(((void **)(void *)stored)[i]);
        buffer_free(&room);
    }
    const bool is_utf8 =
        ok && element.kind == TYPE_STRING && element.form != FORM_LABEL && H5Tget_cset(opened->type) == H5T_CSET_UTF8;
    element_release(&element);
    return ok ? (Attribute){element.kind, (uint32_t)count, values, is_utf8, true} : (Attribute){.exists = true};
}

Attribute attribute_read(Arena *arena, hid_t object, const char *name) {
    Opened opened;
    const Attribute attribute = open_attribute(object, name, &opened)
                                    ? read_opened(arena, &opened)
                                    : (Attribute){.exists = name && has_attribute_named(object, name)};
    close_attribute(&opened);
    return attribute;
}

// External storage is for tables, which check where it lies.
Attribute scalar_dataset_read(Arena *arena, hid_t dataset) {
    const Opened opened = {dataset, H5Dget_type(dataset), H5I_INVALID_HID, 1};
    const hid_t creation = H5Dget_create_plist(dataset);
    const bool is_readable = H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
                             H5Tget_size(opened.type) <= LIMIT_VALUE_BYTES;
    const Attribute value = is_readable ? read_opened(arena, &opened) : (Attribute){.exists = true};
    hdf5_release(creation);
    hdf5_release(opened.type);
    return value;
}

static Attribute read_from_source(Arena *arena, const AttributeSource *source, const char *name) {
    return attribute_read(arena, source->object, name);
}

AttributeSource attribute_source(hid_t object) {
    return (AttributeSource){.read = read_from_source, .object = object};
}

const char *attribute_text(Arena *arena, hid_t object, const char *name) {
    return attribute_as_text(attribute_read(arena, object, name));
}

bool attribute_is(Arena *arena, hid_t object, const char *name, const char *text) {
    const char *stored = attribute_text(arena, object, name);
    return stored && strcmp(stored, text) == 0;
}

int64_t attribute_integer(Arena *arena, hid_t object, const char *name, int64_t otherwise) {
    const Attribute attribute = attribute_read(arena, object, name);
    int64_t value = 0;
    uint8_t inexact = 0;
    return attribute.kind != TYPE_STRING && attribute.count == 1 &&
                   convert_exactly(attribute.kind, attribute.values, TYPE_INT64, &value, &inexact, 1)
               ? value
               : otherwise;
}

static bool read_first_listed(Arena *arena, const Opened *opened, size_t index, hobj_ref_t *reference) {
    hvl_t *lists = ARENA_NEW(arena, hvl_t, opened->count);
    const hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    const bool found = lists && attribute_fetch(arena->ctx, opened->id, type, lists) >= 0 && lists[index].len > 0;
    if (found)
        *reference = *(const hobj_ref_t *)lists[index].p;
    for (size_t i = 0; lists && i < opened->count; i++)
        (void)H5free_memory(lists[i].p);
    hdf5_release(type);
    return found;
}

hid_t attribute_follow(Arena *arena, hid_t object, const char *name, size_t index) {
    Opened opened;
    hobj_ref_t reference = 0;
    const bool found = open_attribute(object, name, &opened) && opened.count > index &&
                       (H5Tget_class(opened.type) == H5T_VLEN
                            ? read_first_listed(arena, &opened, index, &reference)
                            : opened.count == 1 && H5Aread(opened.id, H5T_STD_REF_OBJ, &reference) >= 0);
    close_attribute(&opened);
    return found ? H5Rdereference2(object, H5P_DEFAULT, H5R_OBJECT, &reference) : H5I_INVALID_HID;
}
