// A stored type as relmr sees it, and the decoding of its bytes.
//
// Bytes are always read as they are stored. HDF5's own conversions clamp integers and cut strings without a word.
#pragma once

#include "base/arena.h"
#include "data/batch.h"

#include <hdf5.h>

typedef enum {
    FORM_PLAIN,     // a number or bool as in memory, but perhaps for its byte order
    FORM_HALF,      // IEEE float16
    FORM_CONVERTED, // a number of an odd width or format, which HDF5 widens exactly
    FORM_LABEL,     // an enum
    FORM_FIXED_TEXT,
    FORM_VARIABLE_TEXT,
    FORM_UTF16_TEXT, // of a fixed size
    FORM_SEQUENCE,   // an hvl_t, which becomes a list
} Form;

typedef struct {
    uint64_t code;
    Bytes text;
} Label;

typedef struct Element {
    TypeKind kind;
    Form form;
    size_t offset; // of the first item in its record
    size_t size;   // of one stored item
    uint64_t items;
    uint32_t dimensions;
    hsize_t shape[H5S_MAX_RANK];
    bool swapped;
    bool is_signed;
    H5T_str_t padding;
    bool trims_blanks; // at the end of a text, whatever its padding
    hid_t number_type; // for FORM_CONVERTED
    Label *labels;     // sorted by code
    uint32_t label_count;
    size_t longest_label;
    struct Element *item; // for FORM_SEQUENCE
} Element;

// Describes one member of `type`, or all of it when `member` is empty. Returns why it cannot be read, or NULL; check
// the context too. Either way the element must be released.
const char *element_describe(Arena *arena, hid_t type, Bytes member, Element *element);
void element_release(Element *element);

// The most bytes of UTF-8 for one unit of UTF-16.
enum { UTF16_GROWTH = 3 };

// Makes an element of one character, as netCDF or MATLAB stores it, that of a text of `count`. False for any other.
bool element_take_characters(Element *element, uint64_t count);

// The element of a reference to an object, which is that object's address.
static inline Element element_of_reference(void) {
    return (Element){.kind = TYPE_UINT64, .size = sizeof(hobj_ref_t), .items = 1};
}

// The library's own type for a kind of number.
hid_t native_type(TypeKind kind);
// UTF-8 of `size` bytes or H5T_VARIABLE, as a handle to release.
hid_t string_type(size_t size);

// Whether values of `type` point to data elsewhere, so that their stored bytes mean nothing on their own.
bool type_is_indirect(hid_t type);

// Stored records, which lie `stride` bytes apart.
typedef struct {
    const char *data;
    size_t stride;
    size_t count;
    const uint32_t *places; // the numbers of those to take, ascending; NULL for the first `count`
} Records;

// The items of `records` as values of the element's kind, either in place or in `room`. Strings point into the
// records, and an enum gives its codes as 64-bit numbers. Bools are not checked. NULL after a failure.
const void *element_decode(Context *ctx, const Element *element, Records records, Buffer *room);

// NULL when the code has no label.
const Bytes *element_label(const Element *element, uint64_t code);
