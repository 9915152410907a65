#include "formats/hdf5/file/element.h"

#include "formats/hdf5/file/file.h"
#include "formats/hdf5/file/library.h"

#include <strings.h>

static const char *class_name(H5T_class_t class) {
    switch (class) {
    case H5T_TIME: return "H5T_TIME";
    case H5T_OPAQUE: return "H5T_OPAQUE";
    case H5T_REFERENCE: return "H5T_REFERENCE";
    case H5T_COMPOUND: return "H5T_COMPOUND inside an array or a sequence";
    default: return "of an unknown class";
    }
}

static const char *library_problem(Arena *arena) {
    return arena_printf(arena, "its type cannot be read: %s", hdf5_error().text);
}

static bool is_swapped(hid_t type) {
    return H5Tget_size(type) > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
}

static void take_converted(hid_t type, Element *element) {
    element->form = FORM_CONVERTED;
    element->number_type = H5Tcopy(type);
}

static const char *describe_integer(Arena *arena, hid_t type, Element *element) {
    const size_t precision = H5Tget_precision(type);
    if (precision > 64)
        return arena_printf(arena, "integers of %zu bits are not supported", precision);
    const size_t width = next_power_of_two(min_u64(element->size, sizeof(uint64_t)));
    element->is_signed = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
    element->kind = (TypeKind)((element->is_signed ? TYPE_INT8 : TYPE_UINT8) + __builtin_ctzll(width));
    element->swapped = is_swapped(type);
    if (width != element->size || precision != 8 * width)
        take_converted(type, element);
    return NULL;
}

static const char *describe_float(Arena *arena, hid_t type, Element *element) {
    size_t sign_at = 0;
    size_t exponent_at = 0;
    size_t exponent_bits = 0;
    size_t mantissa_at = 0;
    size_t mantissa_bits = 0;
    if (H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits) < 0)
        return library_problem(arena);
    if (exponent_bits > 11 || mantissa_bits > 52)
        return arena_printf(arena, "floats of %zu bits are not supported, since float64 would lose their digits",
                            H5Tget_precision(type));
    element->kind = exponent_bits <= 8 && mantissa_bits <= 23 ? TYPE_FLOAT32 : TYPE_FLOAT64;
    element->swapped = is_swapped(type);
    const hid_t standard[] = {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (H5Tequal(type, standard[i]) > 0)
            return NULL;
    if (element->size == 2 && sign_at == 15 && exponent_at == 10 && exponent_bits == 5 && mantissa_bits == 10 &&
        H5Tget_ebias(type) == 15)
        element->form = FORM_HALF;
    else
        take_converted(type, element);
    return NULL;
}

static int compare_labels(const void *left, const void *right) {
    const uint64_t a = ((const Label *)left)->code;
    const uint64_t b = ((const Label *)right)->code;
    return (a > b) - (a < b);
}

static bool read_label(Arena *arena, hid_t type, unsigned index, Element *element, Buffer *room) {
    _Alignas(uint64_t) char stored[sizeof(uint64_t)] = {0};
    char *name = H5Tget_member_value(type, index, stored) >= 0 ? H5Tget_member_name(type, index) : NULL;
    if (!name)
        return false;
    const Bytes text = {arena_copy(arena, name, strlen(name)), strlen(name)};
    (void)H5free_memory(name);
    const Element one = {.form = FORM_LABEL,
                         .size = element->size,
                         .items = 1,
                         .swapped = element->swapped,
                         .is_signed = element->is_signed};
    const uint64_t *code = element_decode(arena->ctx, &one, (Records){stored, element->size, 1, NULL}, room);
    if (!code || !text.data)
        return false;
    element->labels[element->label_count++] = (Label){*code, text};
    element->longest_label = max_u64(element->longest_label, text.size);
    return true;
}

static bool has_label(const Element *element, uint64_t code, const char *text) {
    const Bytes *label = element_label(element, code);
    return label && strcasecmp(label->data, text) == 0;
}

static const char *describe_enum(Arena *arena, hid_t type, Element *element) {
    const hid_t base = H5Tget_super(type);
    const char *problem = base < 0 ? library_problem(arena) : describe_integer(arena, base, element);
    hdf5_release(base);
    if (problem)
        return problem;
    if (element->form != FORM_PLAIN)
        return "enums over integers of an odd width are not supported";
    const int count = H5Tget_nmembers(type);
    element->labels = ARENA_NEW(arena, Label, count > 0 ? (size_t)count : 0);
    Buffer room = {0};
    bool ok = element->labels && count >= 0;
    for (int i = 0; ok && i < count; i++)
        ok = read_label(arena, type, (unsigned)i, element, &room);
    buffer_free(&room);
    if (!ok)
        return library_problem(arena);
    qsort(element->labels, element->label_count, sizeof(Label), compare_labels);
    const bool is_bool = count == 2 && has_label(element, 0, "false") && has_label(element, 1, "true");
    element->kind = is_bool ? TYPE_BOOL : TYPE_STRING;
    element->form = is_bool ? FORM_PLAIN : FORM_LABEL;
    return NULL;
}

static const char *describe_sequence(Arena *arena, hid_t type, Element *element) {
    element->item = ARENA_NEW(arena, Element, 1);
    if (!element->item)
        return NULL;
    element->kind = TYPE_STRING;
    element->form = FORM_SEQUENCE;
    const hid_t base = H5Tget_super(type);
    const char *problem = element_describe(arena, base, (Bytes){0}, element->item);
    hdf5_release(base);
    return problem || (element->item->kind != TYPE_STRING && element->item->dimensions == 0)
               ? problem
               : "sequences of strings, labels, arrays or sequences are not supported";
}

static const char *describe_item(Arena *arena, hid_t type, Element *element) {
    const H5T_class_t class = H5Tget_class(type);
    element->size = H5Tget_size(type);
    switch (class) {
    case H5T_INTEGER: return describe_integer(arena, type, element);
    case H5T_FLOAT: return describe_float(arena, type, element);
    case H5T_ENUM: return describe_enum(arena, type, element);
    case H5T_VLEN: return describe_sequence(arena, type, element);
    case H5T_BITFIELD:
        if (element->size == 1) { // how PyTables and pandas store bools
            element->kind = TYPE_BOOL;
            return NULL;
        }
        return describe_integer(arena, type, element) || element->form != FORM_PLAIN
                   ? "bitfields of an odd width are not supported"
                   : NULL;
    case H5T_STRING:
        element->kind = TYPE_STRING;
        element->form = H5Tis_variable_str(type) > 0 ? FORM_VARIABLE_TEXT : FORM_FIXED_TEXT;
        element->padding = H5Tget_strpad(type);
        return NULL;
    default: return arena_printf(arena, "its type, %s, is not supported", class_name(class));
    }
}

// Both of these take over `type`, and return the type inside it.
static hid_t enter_member(hid_t type, const char *name, Element *element) {
    const int index = H5Tget_member_index(type, name);
    const hid_t member = index < 0 ? H5I_INVALID_HID : H5Tget_member_type(type, (unsigned)index);
    if (member >= 0)
        element->offset += H5Tget_member_offset(type, (unsigned)index);
    hdf5_release(type);
    return member;
}

static hid_t enter_array(hid_t type, Element *element) {
    const int rank = H5Tget_array_ndims(type);
    const bool ok = rank > 0 && element->dimensions + (unsigned)rank < H5S_MAX_RANK &&
                    H5Tget_array_dims2(type, element->shape + element->dimensions) >= 0;
    for (int i = 0; ok && i < rank; i++)
        element->items *= element->shape[element->dimensions++];
    const hid_t item = ok ? H5Tget_super(type) : H5I_INVALID_HID;
    hdf5_release(type);
    return item;
}

const char *element_describe(Arena *arena, hid_t type, Bytes member, Element *element) {
    *element = (Element){.items = 1, .number_type = H5I_INVALID_HID};
    hid_t inner = H5Iinc_ref(type) < 0 ? H5I_INVALID_HID : type;
    for (size_t at = 0; inner >= 0 && at < member.size; at += strlen(member.data + at) + 1)
        inner = enter_member(inner, member.data + at, element);
    while (inner >= 0 && H5Tget_class(inner) == H5T_ARRAY)
        inner = enter_array(inner, element);
    const char *problem = inner < 0 ? "its type cannot be read" : describe_item(arena, inner, element);
    hdf5_release(inner);
    return problem;
}

void element_release(Element *element) {
    if (element->form == FORM_CONVERTED)
        hdf5_release(element->number_type);
    if (element->form == FORM_SEQUENCE)
        element_release(element->item);
    element->form = FORM_PLAIN;
}

bool element_take_characters(Element *element, uint64_t count) {
    const bool is_wide = element->form == FORM_PLAIN && element->kind == TYPE_UINT16;
    const bool is_narrow =
        element->form == FORM_FIXED_TEXT || (element->form == FORM_PLAIN && element->kind == TYPE_UINT8);
    if (element->items != 1 || !(is_wide || (is_narrow && element->size == 1)))
        return false;
    element->kind = TYPE_STRING;
    element->form = is_wide ? FORM_UTF16_TEXT : FORM_FIXED_TEXT;
    element->size *= count;
    element->trims_blanks = true;
    return true;
}

hid_t native_type(TypeKind kind) {
    switch (kind) {
    case TYPE_INT8: return H5T_NATIVE_INT8;
    case TYPE_INT16: return H5T_NATIVE_INT16;
    case TYPE_INT32: return H5T_NATIVE_INT32;
    case TYPE_INT64: return H5T_NATIVE_INT64;
    case TYPE_UINT8: return H5T_NATIVE_UINT8;
    case TYPE_UINT16: return H5T_NATIVE_UINT16;
    case TYPE_UINT32: return H5T_NATIVE_UINT32;
    case TYPE_UINT64: return H5T_NATIVE_UINT64;
    case TYPE_FLOAT32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
    }
}

hid_t string_type(size_t size) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, size) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0 &&
        H5Tset_strpad(type, size == H5T_VARIABLE ? H5T_STR_NULLTERM : H5T_STR_NULLPAD) >= 0)
        return type;
    hdf5_release(type);
    return H5I_INVALID_HID;
}

static bool inner_is_indirect(hid_t inner) {
    const bool indirect = inner < 0 || type_is_indirect(inner);
    hdf5_release(inner);
    return indirect;
}

bool type_is_indirect(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE: return true;
    case H5T_STRING: return H5Tis_variable_str(type) != 0;
    case H5T_ARRAY: return inner_is_indirect(H5Tget_super(type));
    case H5T_COMPOUND:
        for (int i = H5Tget_nmembers(type); i > 0; i--)
            if (inner_is_indirect(H5Tget_member_type(type, (unsigned)i - 1)))
                return true;
        return false;
    default: return false;
    }
}

const Bytes *element_label(const Element *element, uint64_t code) {
    if (code < element->label_count && element->labels[code].code == code)
        return &element->labels[code].text;
    const Label wanted = {.code = code};
    const Label *found = bsearch(&wanted, element->labels, element->label_count, sizeof(Label), compare_labels);
    return found ? &found->text : NULL;
}
