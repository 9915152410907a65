// Arrow's format strings for relmr's types.
#pragma once

#include "formats/memory/table.h"
#include "relmr/arrow.h"

#define ARROW_STRUCT "+s"
#define ARROW_FIXED_LIST "+w:"
#define ARROW_LIST "+l"
#define ARROW_LARGE_LIST "+L"

typedef struct {
    const char *format; // one that ends in a colon goes on with a zone, a width or a precision
    Type type;
    Holding holding;
    bool is_binary;
} ArrowForm;

// NULL for a format that relmr does not read.
const ArrowForm *arrow_form_of_format(const char *format);

// The form in which an item of a type is exported. An int128 takes that of int64.
const ArrowForm *arrow_form_of_type(Type item);

// For strings, with offsets as `holding` has them.
const char *arrow_string_format(Holding holding, bool is_binary);

// Of a column, however many lists, arrays and dictionaries lie around them.
const struct ArrowSchema *arrow_items_of(const struct ArrowSchema *column);

// 0 for what is no fixed-size list.
uint64_t arrow_extent_of(const struct ArrowSchema *column);

bool arrow_is_list(const struct ArrowSchema *column);

// How the items of a format that has a form are held, but for where they are. False for a width or a number of places
// that relmr does not read.
bool arrow_holding_of(const char *format, HeldColumn *held);
