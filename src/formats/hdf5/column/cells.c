#include "formats/hdf5/column/cells.h"

#include "base/limits.h"
#include "formats/hdf5/file/attribute_values.h"
#include "types/convert.h"

#define NOT_ONE_VALUE "is a cell that holds neither one number nor one row of characters"

enum { MOST_CELLS_TRIED = 1024, GUESSED_TEXT_BYTES = 16 };

typedef struct {
    TypeKind kind;     // of its class
    const void *value; // NULL where it is empty
} Cell;

TypeKind matlab_kind(const char *class) {
    static const char *const names[] = {
        [TYPE_BOOL] = "logical", [TYPE_FLOAT32] = "single", [TYPE_FLOAT64] = "double", [TYPE_STRING] = "char"};
    for (TypeKind kind = TYPE_BOOL; class && kind <= TYPE_STRING; kind++)
        if (kind != TYPE_INT128 && strcmp(class, names[kind] ? names[kind] : kind_name(kind)) == 0)
            return kind;
    return TYPE_NULL;
}

// The items of an array of one row; 0 for any other.
static uint64_t items_in_row(hid_t dataset) {
    hsize_t extents[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extents, NULL);
    hdf5_release(space);
    return rank == 2 && extents[1] == 1 ? extents[0] : 0;
}

// A cell gets none of the checks that let a column's values lie in other files.
static bool is_self_contained(hid_t dataset) {
    const hid_t creation = H5Dget_create_plist(dataset);
    const bool found = H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0;
    hdf5_release(creation);
    return found;
}

static const char *read_value(Arena *arena, hid_t dataset, hid_t type, Element *element, Cell *cell) {
    const uint64_t items = items_in_row(dataset);
    const bool is_text = cell->kind == TYPE_STRING;
    if (items > LIMIT_VALUE_BYTES / UTF16_GROWTH)
        return VALUE_TOO_LARGE;
    if (items == 0 || element->form != FORM_PLAIN || element->items != 1 || !is_self_contained(dataset) ||
        (is_text ? !element_take_characters(element, items)
                 : items > 1 || element->kind != (cell->kind == TYPE_BOOL ? TYPE_UINT8 : cell->kind)))
        return NOT_ONE_VALUE;
    char *stored = arena_allocate(arena, 1, element->size);
    if (stored && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored) < 0)
        return arena_printf(arena, "is a cell that cannot be read: %s", hdf5_error().text);
    Buffer room = {0};
    element->trims_blanks = false;
    const void *value =
        stored ? element_decode(arena->ctx, element, (Records){stored, element->size, 1, NULL}, &room) : NULL;
    void *copy = value ? arena_copy(arena, value, kind_size(element->kind)) : NULL;
    Bytes *text = is_text ? copy : NULL;
    if (text)
        text->data = arena_copy(arena, text->data, text->size);
    if (copy && cell->kind == TYPE_BOOL)
        *(uint8_t *)copy = *(uint8_t *)copy != 0;
    cell->value = copy;
    buffer_free(&room);
    return NULL;
}

// Returns what is wrong with it, as the end of a sentence about it; or NULL. Check the context too.
static const char *cell_read(Arena *arena, hid_t array, hobj_ref_t reference, Cell *cell) {
    const hid_t object = H5Rdereference2(array, H5P_DEFAULT, H5R_OBJECT, &reference);
    if (object < 0)
        return arena_printf(arena, "is a cell that cannot be opened: %s", hdf5_error().text);
    *cell = (Cell){matlab_kind(attribute_text(arena, object, "MATLAB_class")), NULL};
    const char *problem = NULL;
    if (attribute_integer(arena, object, "MATLAB_empty", 0) == 0) {
        const hid_t type = H5Iget_type(object) == H5I_DATASET ? H5Dget_type(object) : H5I_INVALID_HID;
        Element element = {0};
        problem = cell->kind == TYPE_NULL || type < 0 || element_describe(arena, type, (Bytes){0}, &element)
                      ? NOT_ONE_VALUE
                      : read_value(arena, object, type, &element, cell);
        element_release(&element);
        hdf5_release(type);
    }
    hdf5_release(object);
    return problem;
}

// Returns how many there are, up to MOST_CELLS_TRIED; 0 where they cannot be read.
static hsize_t read_first_references(hid_t dataset, hobj_ref_t *references) {
    hsize_t counts[H5S_MAX_RANK];
    hsize_t total = 1;
    const hid_t stored = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(stored, counts, NULL);
    for (int i = 0; i < rank; i++) {
        counts[i] = min_u64(counts[i], MOST_CELLS_TRIED);
        total *= counts[i];
    }
    const hid_t memory = H5Screate_simple(1, &total, NULL);
    const bool ok = rank > 0 && total <= MOST_CELLS_TRIED &&
                    H5Sselect_hyperslab(stored, H5S_SELECT_SET, (hsize_t[H5S_MAX_RANK]){0}, NULL, counts, NULL) >= 0 &&
                    H5Dread(dataset, H5T_STD_REF_OBJ, memory, stored, H5P_DEFAULT, references) >= 0;
    hdf5_release(memory);
    hdf5_release(stored);
    return ok ? total : 0;
}

const char *cells_describe(Arena *arena, hid_t dataset, PieceColumn *column) {
    if (column->type.length > 0)
        return "it is a matrix of cells, and only a vector of them makes a column";
    hobj_ref_t references[MOST_CELLS_TRIED];
    const hsize_t count = read_first_references(dataset, references);
    if (count == 0)
        return "its cells cannot be read";
    Cell cell = {0};
    for (hsize_t i = 0; i < count && !cell.value && cell.kind != TYPE_STRING; i++) {
        reading_step(arena->ctx);
        const char *problem = cell_read(arena, dataset, references[i], &cell);
        if (problem)
            return arena_printf(arena, "its row %llu %s", (unsigned long long)i, problem);
    }
    column->type = scalar_type(cell.kind == TYPE_NULL ? TYPE_FLOAT64 : cell.kind);
    column->text_bytes = cell.kind == TYPE_STRING ? GUESSED_TEXT_BYTES : 0;
    return NULL;
}

// The text of a string goes to the reader's `texts`, which may move, so only its size is set.
static const char *take_cell(ColumnReader *reader, Cell cell, void *target, uint8_t *null) {
    const TypeKind kind = reader->stored->common.type.kind;
    *null = !cell.value && !(kind == TYPE_STRING && cell.kind == TYPE_STRING);
    memset(target, 0, kind_size(kind));
    if (!cell.value)
        return NULL;
    if ((kind == TYPE_STRING) != (cell.kind == TYPE_STRING))
        return kind == TYPE_STRING ? "is a number, but earlier cells hold text"
                                   : "is text, but its column holds numbers";
    uint8_t inexact = 0;
    if (kind != TYPE_STRING)
        return convert_exactly(cell.kind, cell.value, kind, target, &inexact, 1)
                   ? NULL
                   : "has no exact equal in the type of the first cell";
    const Bytes *text = cell.value;
    ((Bytes *)target)->size = text->size;
    if (text->data)
        (void)buffer_append(reader->values.stream->ctx, &reader->texts, text->data, text->size);
    return NULL;
}

const void *cells_view(ColumnReader *reader, const RowChoice *rows, const hobj_ref_t *references, uint8_t *nulls) {
    const Stream *stream = reader->values.stream;
    const TypeKind kind = reader->stored->common.type.kind;
    Arena arena = {.ctx = stream->ctx};
    reader->texts.size = 0;
    bool ok = buffer_reserve(stream->ctx, &reader->unpacked, rows->count * kind_size(kind));
    for (uint32_t i = 0; ok && i < rows->count; i++) {
        Cell cell = {0};
        reading_step(stream->ctx);
        const char *problem = cell_read(&arena, stream->dataset, references[i], &cell);
        if (!problem)
            problem = take_cell(reader, cell, reader->unpacked.data + i * kind_size(kind), &nulls[i]);
        ok = !failed(stream->ctx) && (!problem || column_reader_refuse(reader, chosen_row(rows, i), "", problem));
        arena_reset(&arena);
    }
    arena_free(&arena);
    Bytes *texts = (void *)reader->unpacked.data;
    const char *next = reader->texts.data ? reader->texts.data : "";
    for (uint32_t i = 0; ok && kind == TYPE_STRING && i < rows->count; next += texts[i++].size)
        texts[i].data = next;
    return ok ? reader->unpacked.data : NULL;
}
