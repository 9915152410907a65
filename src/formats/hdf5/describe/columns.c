#include "formats/hdf5/describe/columns.h"

#include "base/limits.h"
#include "formats/hdf5/describe/units.h"
#include "formats/hdf5/file/attributes.h"
#include "formats/hdf5/file/element.h"
#include "formats/hdf5/file/global_heap.h"
#include "formats/hdf5/stream/storage.h"
#include "formats/hdf5/stream/transpose.h"
#include "types/convert.h"

#define FILL_ATTRIBUTE "_FillValue"
#define TOO_LARGE "one of its values is larger than the limit of 16 MiB"

enum { GUESSED_TEXT_BYTES = 32, GUESSED_LIST_BYTES = 256 };

// What the columns of one dataset share.
typedef struct {
    Description *description;
    hid_t dataset;
    hid_t type;
    DatasetRef source;
    ColumnRole role;
    const char *problem;
    int rank;
    hsize_t extents[H5S_MAX_RANK];
} Stored;

Hdf5Column *add_column(Description *description, const char *name, ColumnRole role, uint64_t length) {
    reading_step(description->arena->ctx);
    description->columns = arena_grow(description->arena, description->columns, description->count, sizeof(Hdf5Column));
    description->lengths = arena_grow(description->arena, description->lengths, description->count, sizeof(uint64_t));
    if (!name || !description->columns || !description->lengths)
        return NULL;
    description->lengths[description->count] = length;
    description->columns[description->count] =
        (Hdf5Column){.common = {.name = name, .role = role, .type = scalar_type(TYPE_INT64)}};
    return &description->columns[description->count++];
}

bool dataset_has_rows(hid_t dataset) {
    const hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_ndims(space);
    hdf5_release(space);
    return rank > 0;
}

bool dataset_is_compound(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const bool is_compound = H5Tget_class(type) == H5T_COMPOUND;
    hdf5_release(type);
    return is_compound;
}

static const char *take_characters(const Stored *stored, Element element, Hdf5Column *column) {
    if (stored->rank != 2 || !element_take_characters(&element, column->values.items))
        return "it is not a matrix of characters";
    column->values.kind = TYPE_STRING;
    column->common.type = scalar_type(TYPE_STRING);
    column->common.text_bytes = column->values.items;
    const uint64_t growth = element.form == FORM_UTF16_TEXT ? UTF16_GROWTH : 1;
    return column->common.text_bytes * growth > LIMIT_VALUE_BYTES ? TOO_LARGE : NULL;
}

// A value is the dataset's extents after the first, then those of an array type.
static const char *take_type(const Stored *stored, const Element *element, Hdf5Column *column) {
    Arena *arena = stored->description->arena;
    const uint32_t outer = (uint32_t)stored->rank - 1;
    const uint32_t dimensions = outer + element->dimensions;
    uint64_t *shape = ARENA_NEW(arena, uint64_t, dimensions);
    uint64_t items = 1;
    for (uint32_t i = 0; shape && i < dimensions; i++) {
        shape[i] = i < outer ? stored->extents[i + 1] : element->shape[i - outer];
        items = min_u64(items, UINT32_MAX) * min_u64(shape[i], UINT32_MAX);
    }
    if (items == 0)
        return "its arrays have no items";
    if (items > UINT32_MAX)
        return TOO_LARGE;
    if (element->form == FORM_SEQUENCE && (items > 1 || column->values.take != TAKE_ROW))
        return "arrays of sequences are not supported";
    if (element->form == FORM_SEQUENCE) {
        column->values.take = TAKE_SEQUENCE;
        column->values.kind = element->item->kind;
        column->values.items = 1;
        column->common.type = list_type(element->item->kind);
        column->common.text_bytes = GUESSED_LIST_BYTES;
        return NULL;
    }
    column->values.kind = element->kind;
    column->values.items = (uint32_t)items;
    if (column->values.take == TAKE_CHARACTERS)
        return take_characters(stored, *element, column);
    if (column->values.take == TAKE_ITEM)
        items = 1;
    if (items > 1 && element->kind == TYPE_STRING)
        return "arrays of strings or labels are not supported";
    if (items > element->items && column->values.member.size > 0)
        return "compound datasets of more than one dimension are not supported";
    if ((uint128)items * (element->kind == TYPE_STRING ? element->size : kind_size(element->kind)) > LIMIT_VALUE_BYTES)
        return TOO_LARGE;
    column->common.type = plain_type(element->kind, items > 1 ? (uint32_t)items : 0);
    if (items > 1 && dimensions > 1 && dimensions < H5S_MAX_RANK)
        column->common.origin = (ColumnOrigin){.dimensions = dimensions, .shape = shape};
    if (element->kind == TYPE_STRING)
        column->common.text_bytes = element->form == FORM_FIXED_TEXT ? element->size
                                    : element->form == FORM_LABEL    ? element->longest_label
                                                                     : GUESSED_TEXT_BYTES;
    return NULL;
}

// A fill value of another type than its column counts if the column can hold it; a float is rounded first.
static void convert_fill(Arena *arena, const Element *from, const void *value, const Element *to, Hdf5Column *column) {
    const bool from_text = from->kind == TYPE_STRING && from->form != FORM_LABEL;
    const bool to_text = to->kind == TYPE_STRING && to->form != FORM_LABEL;
    if (from_text != to_text)
        return;
    const TypeKind from_kind = from->form == FORM_LABEL ? (from->is_signed ? TYPE_INT64 : TYPE_UINT64) : from->kind;
    const TypeKind to_kind = to->form == FORM_LABEL ? (to->is_signed ? TYPE_INT64 : TYPE_UINT64) : to->kind;
    _Alignas(uint64_t) char number[sizeof(uint64_t)];
    Bytes fill = {number, kind_size(to_kind)};
    uint8_t inexact = 0;
    if (to_text) {
        fill = *(const Bytes *)value;
    } else if (from_kind == TYPE_FLOAT64 && to_kind == TYPE_FLOAT32) {
        const float rounded = (float)*(const double *)value;
        memcpy(number, &rounded, sizeof rounded);
    } else if (!convert_exactly(from_kind, value, to_kind, number, &inexact, 1)) {
        return;
    }
    column->has_fill = true;
    column->fill = (Bytes){arena_copy(arena, fill.data, fill.size), fill.size};
}

static const char *read_fill(Arena *arena, hid_t attribute, hid_t type, const Element *target, Hdf5Column *column) {
    const bool is_compound = H5Tget_class(type) == H5T_COMPOUND;
    if (is_compound && type_is_indirect(type))
        return NULL;
    Element element;
    const bool usable = !element_describe(arena, type, is_compound ? column->values.member : (Bytes){0}, &element);
    char *stored = usable && element.items == 1 && element.form != FORM_SEQUENCE
                       ? arena_allocate(arena, 1, H5Tget_size(type))
                       : NULL;
    const char *problem = NULL;
    if (stored && attribute_fetch(arena->ctx, attribute, type, stored) < 0) {
        problem = arena_printf(arena, "its " FILL_ATTRIBUTE " cannot be read: %s", hdf5_error().text);
    } else if (stored) {
        Buffer room = {0};
        const void *value = element_decode(arena->ctx, &element, (Records){stored, H5Tget_size(type), 1, NULL}, &room);
        if (value)
            convert_fill(arena, &element, value, target, column);
        if (element.form == FORM_VARIABLE_TEXT)
            (void)H5free_memory(*(void **)stored);
        buffer_free(&room);
    }
    element_release(&element);
    return problem;
}

static const char *take_fill(const Stored *stored, const Element *element, Hdf5Column *column) {
    const htri_t exists = H5Aexists(stored->dataset, FILL_ATTRIBUTE);
    if (exists < 0)
        return arena_printf(stored->description->arena, "its attributes cannot be read: %s", hdf5_error().text);
    if (!exists)
        return NULL;
    const hid_t attribute = H5Aopen(stored->dataset, FILL_ATTRIBUTE, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute);
    const hid_t space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const char *problem = count == 1   ? read_fill(stored->description->arena, attribute, type, element, column)
                          : count == 0 ? NULL
                                       : "its " FILL_ATTRIBUTE " is not a single value";
    hdf5_release(space);
    hdf5_release(type);
    hdf5_release(attribute);
    return problem;
}

bool take_attributes(Description *description, hid_t object, Hdf5Column *column) {
    Buffer captured = {0};
    if (attributes_capture(description->arena->ctx, object, &captured))
        column->common.origin.attributes =
            (Bytes){arena_copy(description->arena, captured.data, captured.size), captured.size};
    buffer_free(&captured);
    return !failed(description->arena->ctx);
}

static bool add_leaf(const Stored *stored, const char *name, Bytes member) {
    Description *description = stored->description;
    Hdf5Column *column = add_column(description, name, stored->role, stored->extents[0]);
    if (!column)
        return false;
    column->values = stored->source;
    column->values.member = member;
    Element element = element_of_reference();
    const char *problem =
        column->values.take == TAKE_CELLS ? NULL : element_describe(description->arena, stored->type, member, &element);
    if (!problem)
        problem = take_type(stored, &element, column);
    if (!problem && column->values.take != TAKE_CHARACTERS && column->values.take != TAKE_SEQUENCE)
        problem = take_fill(stored, &element, column);
    column->common.problem = problem ? problem : stored->problem;
    column->is_bitfield = element.kind == TYPE_BOOL && element.label_count == 0;
    element_release(&element);
    // A compound's attributes describe the table, not any one member.
    return member.size > 0 ? !failed(description->arena->ctx) : take_attributes(description, stored->dataset, column);
}

static bool add_members(const Stored *stored, hid_t type, const char *name, Bytes member) {
    Arena *arena = stored->description->arena;
    if (H5Tget_class(type) != H5T_COMPOUND)
        return add_leaf(stored, name, member);
    bool ok = true;
    for (int i = 0; ok && i < H5Tget_nmembers(type); i++) {
        char *own = H5Tget_member_name(type, (unsigned)i);
        const hid_t inner = own ? H5Tget_member_type(type, (unsigned)i) : H5I_INVALID_HID;
        ok = inner >= 0 || fail(arena->ctx, STATUS_FAILED, "cannot read a compound type in %s:%s: %s",
                                stored->description->file->name, stored->description->path, hdf5_error().text);
        const size_t size = ok ? member.size + strlen(own) + 1 : 0;
        char *path = ok ? arena_bytes(arena, size) : NULL;
        const char *full = path ? arena_printf(arena, "%s%s%s", name ? name : "", name ? "/" : "", own) : NULL;
        if (full)
            memcpy(mempcpy(path, member.data, member.size), own, size - member.size);
        ok = full && add_members(stored, inner, full, (Bytes){path, size});
        hdf5_release(inner);
        (void)H5free_memory(own);
    }
    return ok;
}

static bool add_unreadable(Description *description, WantedDataset wanted, const char *problem) {
    const char *name = wanted.name ? wanted.name : strrchr(description->path, '/') + 1;
    Hdf5Column *column = add_column(description, name, wanted.role, NO_LENGTH);
    if (column)
        column->common.problem = problem;
    return !failed(description->arena->ctx);
}

// What is damaged may well be a column, so it stays in *.
static bool add_damaged(Description *description, WantedDataset wanted, const char *problem) {
    if (!add_unreadable(description, wanted, problem))
        return false;
    description->columns[description->count - 1].common.is_damaged = true;
    return true;
}

// It may still lend its unit to a column that holds its bounds.
static bool add_scalar(Description *description, hid_t dataset, WantedDataset wanted) {
    if (!add_unreadable(description, wanted, "it is a scalar dataset, which has no rows"))
        return false;
    if (H5Aexists(dataset, "bounds") <= 0)
        return true;
    description->columns[description->count - 1].values.suffix = wanted.suffix;
    return take_dataset_units(description, dataset, description->count - 1, false);
}

static bool add_one_member(const Stored *stored, WantedDataset wanted) {
    const int index =
        H5Tget_class(stored->type) == H5T_COMPOUND ? H5Tget_member_index(stored->type, wanted.member) : -1;
    if (index < 0)
        return add_unreadable(stored->description, wanted,
                              arena_printf(stored->description->arena, "its member %s is missing", wanted.member));
    const hid_t type = H5Tget_member_type(stored->type, (unsigned)index);
    const bool ok = add_members(stored, type, wanted.name, (Bytes){wanted.member, strlen(wanted.member) + 1});
    hdf5_release(type);
    return ok;
}

bool add_dataset(Description *description, hid_t dataset, WantedDataset wanted) {
    Arena *arena = description->arena;
    Stored stored = {.description = description, .dataset = dataset, .role = wanted.role};
    stored.source.suffix = wanted.suffix;
    stored.source.take = wanted.take;
    stored.source.is_transposed = wanted.is_transposed;
    const char *home = object_file_name(arena, dataset);
    if (!home ||
        (strcmp(home, description->file->name) != 0 && !string_list_add(arena, &description->other_files, home)))
        return false;
    const hid_t space = H5Dget_space(dataset);
    stored.rank = space < 0 ? -1 : H5Sget_simple_extent_dims(space, stored.extents, NULL);
    const char *damage = stored.rank < 0 ? arena_printf(arena, "its extent cannot be read: %s", hdf5_error().text)
                         : stored.rank > 0 && !storage_fits_extents(dataset, space)
                             ? "its extent does not fit its storage, so the file is damaged"
                             : NULL;
    hdf5_release(space);
    if (damage)
        return add_damaged(description, wanted, damage);
    if (stored.rank <= 0)
        return add_scalar(description, dataset, wanted);
    if (wanted.is_transposed)
        reverse_axes(stored.rank, stored.extents, stored.extents);
    stored.source.by_cell = wanted.by_cell;
    if (wanted.by_cell) {
        stored.extents[1] = stored.extents[stored.rank - 1];
        stored.rank = 1 + (wanted.take == TAKE_CHARACTERS);
    }
    stored.problem = storage_check(arena, dataset, description->allow_external ? NULL : description->file->name,
                                   &stored.source, &description->other_files);
    const uint32_t first = description->count;
    stored.type = H5Dget_type(dataset);
    const bool ok =
        wanted.member ? add_one_member(&stored, wanted) : add_members(&stored, stored.type, wanted.name, bytes_of(""));
    hdf5_release(stored.type);
    return ok && take_dataset_units(description, dataset, first, wanted.units_by_member);
}

bool add_linked_dataset(Description *description, hid_t group, const char *link, WantedDataset wanted) {
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    if (object < 0) {
        const LinkFault fault = link_fault(description->arena, group, link);
        return (fault.leads_nowhere ? add_unreadable : add_damaged)(description, wanted, fault.problem);
    }
    const bool ok = H5Iget_type(object) == H5I_DATASET ? add_dataset(description, object, wanted)
                    : object_is_maimed_dataset(object) ? add_damaged(description, wanted, "its header is damaged")
                                                       : add_unreadable(description, wanted, "it is not a dataset");
    hdf5_release(object);
    return ok;
}
