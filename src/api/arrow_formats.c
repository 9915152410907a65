#include "api/arrow_formats.h"

#include <assert.h>

// A type is exported in the first of its forms.
static const ArrowForm FORMS[] = {
    {"b", RELMR_BOOL, HELD_AS_BITS},
    {"c", RELMR_INT8, HELD_PLAINLY},
    {"s", RELMR_INT16, HELD_PLAINLY},
    {"i", RELMR_INT32, HELD_PLAINLY},
    {"l", RELMR_INT64, HELD_PLAINLY},
    {"C", RELMR_UINT8, HELD_PLAINLY},
    {"S", RELMR_UINT16, HELD_PLAINLY},
    {"I", RELMR_UINT32, HELD_PLAINLY},
    {"L", RELMR_UINT64, HELD_PLAINLY},
    {"f", RELMR_FLOAT32, HELD_PLAINLY},
    {"g", RELMR_FLOAT64, HELD_PLAINLY},
    {"U", RELMR_STRING, HELD_BY_OFFSETS64},
    {ARROW_LARGE_BINARY, RELMR_STRING, HELD_BY_OFFSETS64},
    {"u", RELMR_STRING, HELD_BY_OFFSETS32},
    {"z", RELMR_STRING, HELD_BY_OFFSETS32},
    {"vu", RELMR_STRING, HELD_BY_VIEWS},
    {"vz", RELMR_STRING, HELD_BY_VIEWS},
    {"tdD", RELMR_DATE, HELD_AS_INT32},
    {"tdm", RELMR_DATE, HELD_AS_MILLISECONDS},
    // With a zone they count in UTC, and without one they are taken to.
    {"tss:", RELMR_TIMESTAMP_S, HELD_PLAINLY},
    {"tsm:", RELMR_TIMESTAMP_MS, HELD_PLAINLY},
    {"tsu:", RELMR_TIMESTAMP_US, HELD_PLAINLY},
    {"tsn:", RELMR_TIMESTAMP_NS, HELD_PLAINLY},
    {"tDs", RELMR_INTERVAL_S, HELD_PLAINLY},
    {"tDm", RELMR_INTERVAL_MS, HELD_PLAINLY},
    {"tDu", RELMR_INTERVAL_US, HELD_PLAINLY},
    {"tDn", RELMR_INTERVAL_NS, HELD_PLAINLY},
    // pyarrow has no arrays of months alone. On import, this form's values decide between months and nanoseconds.
    {"tin", RELMR_INTERVAL_MONTHS, HELD_AS_MONTH_DAY_TIME},
    {"tiM", RELMR_INTERVAL_MONTHS, HELD_AS_INT32},
    {"tiD", RELMR_INTERVAL_MS, HELD_AS_DAY_TIME},
    // Times of day have no type here.
    {"tts", RELMR_INT32, HELD_PLAINLY},
    {"ttm", RELMR_INT32, HELD_PLAINLY},
    {"ttu", RELMR_INT64, HELD_PLAINLY},
    {"ttn", RELMR_INT64, HELD_PLAINLY},
};

const ArrowForm *arrow_form_of_format(const char *format) {
    for (const ArrowForm *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        const size_t size = strlen(form->format);
        if (strncmp(format, form->format, size) == 0 && (!format[size] || format[size - 1] == ':'))
            return form;
    }
    return NULL;
}

const ArrowForm *arrow_form_of_type(relmr_type type) {
    size_t index = 0;
    while (index < COUNT_OF(FORMS) - 1 && FORMS[index].type != type)
        index++;
    assert(FORMS[index].type == type);
    return &FORMS[index];
}
