// Arrow's format strings for relmr's types.
#pragma once

#include "formats/memory/table.h"
#include "relmr/types.h"

#define ARROW_STRUCT "+s"
#define ARROW_FIXED_LIST "+w:"
#define ARROW_LIST "+l"
#define ARROW_LARGE_LIST "+L"
#define ARROW_LARGE_BINARY "Z"

typedef struct {
    const char *format; // a timestamp's may go on with a zone
    relmr_type type;
    Holding holding;
} ArrowForm;

// NULL for a format that relmr does not read.
const ArrowForm *arrow_form_of_format(const char *format);

// The form in which a type is exported.
const ArrowForm *arrow_form_of_type(relmr_type type);
