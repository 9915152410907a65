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

// NULL when they cannot be read.
static const void *read_values(Arena *arena, const Opened *opened, const Element *element) {
    char *stored = arena_allocate(arena, opened->count, element->size);
    if (!stored || opened->count == 0)
        return stored;
    if (attribute_fetch(arena->ctx, opened->id, opened->type, stored) < 0)
        return NULL;
    Buffer room = {0};
    const void *decoded =
        element_decode(arena->ctx, element, (Records){stored, element->size, opened->count, NULL}, &room);
    void *values = decoded ? arena_copy(arena, decoded, opened->count * kind_size(element->kind)) : NULL;
    for (size_t i = 0; values && element->kind == TYPE_STRING && i < opened->count; i++) {
        Bytes *text = (Bytes *)values + i;
        text->data = arena_copy(arena, text->data, text->size);
    }
    for (size_t i = 0; element->form == FORM_VARIABLE_TEXT && i < opened->count; i++)
        (void)H5free_memory(((void **)(void *)stored)[i]);
    buffer_free(&room);
    return failed(arena->ctx) ? NULL : values;
}

Attribute attribute_read(Arena *arena, hid_t object, const char *name) {
    Attribute attribute = {.kind = TYPE_NULL};
    Opened opened;
    Element element = {0};
    if (open_attribute(object, name, &opened) && !element_describe(arena, opened.type, (Bytes){0}, &element) &&
        !failed(arena->ctx) && element.dimensions == 0 && element.form != FORM_LABEL) {
        const void *values = read_values(arena, &opened, &element);
        const bool is_utf8 = element.kind == TYPE_STRING && H5Tget_cset(opened.type) == H5T_CSET_UTF8;
        if (values)
            attribute = (Attribute){element.kind, (uint32_t)opened.count, values, is_utf8};
    }
    element_release(&element);
    close_attribute(&opened);
    return attribute;
}

const char *attribute_text(Arena *arena, hid_t object, const char *name) {
    const Attribute attribute = attribute_read(arena, object, name);
    return attribute.kind == TYPE_STRING && attribute.count == 1 ? ((const Bytes *)attribute.values)->data : NULL;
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

static bool read_first_listed(Arena *arena, const Opened *opened, hobj_ref_t *reference) {
    hvl_t *lists = ARENA_NEW(arena, hvl_t, opened->count);
    const hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    const bool found = lists && attribute_fetch(arena->ctx, opened->id, type, lists) >= 0 && lists[0].len > 0;
    if (found)
        *reference = *(const hobj_ref_t *)lists[0].p;
    for (size_t i = 0; lists && i < opened->count; i++)
        (void)H5free_memory(lists[i].p);
    hdf5_release(type);
    return found;
}

hid_t attribute_follow(Arena *arena, hid_t object, const char *name) {
    Opened opened;
    hobj_ref_t reference = 0;
    const bool found = open_attribute(object, name, &opened) && opened.count > 0 &&
                       (H5Tget_class(opened.type) == H5T_VLEN
                            ? read_first_listed(arena, &opened, &reference)
                            : opened.count == 1 && H5Aread(opened.id, H5T_STD_REF_OBJ, &reference) >= 0);
    close_attribute(&opened);
    return found ? H5Rdereference2(object, H5P_DEFAULT, H5R_OBJECT, &reference) : H5I_INVALID_HID;
}
