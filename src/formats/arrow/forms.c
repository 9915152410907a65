#include "formats/arrow/forms.h"

#include "base/limits.h"

#include <assert.h>

// Powers of ten up to this are floats.
enum { MOST_DECIMAL_PLACES = 22 };

#define PLAIN(KIND)                                                                                                    \
    { .kind = TYPE_##KIND }
#define TIME(MEANING, UNIT)                                                                                            \
    { .kind = TYPE_INT64, .meaning = MEANING_##MEANING, .unit = UNIT_##UNIT }

// A type is exported in the first of its forms.
static const ArrowForm FORMS[] = {
    {"b", PLAIN(BOOL), HELD_AS_BITS, false},
    {"c", PLAIN(INT8), HELD_PLAINLY, false},
    {"s", PLAIN(INT16), HELD_PLAINLY, false},
    {"i", PLAIN(INT32), HELD_PLAINLY, false},
    {"l", PLAIN(INT64), HELD_PLAINLY, false},
    {"C", PLAIN(UINT8), HELD_PLAINLY, false},
    {"S", PLAIN(UINT16), HELD_PLAINLY, false},
    {"I", PLAIN(UINT32), HELD_PLAINLY, false},
    {"L", PLAIN(UINT64), HELD_PLAINLY, false},
    {"f", PLAIN(FLOAT32), HELD_PLAINLY, false},
    {"g", PLAIN(FLOAT64), HELD_PLAINLY, false},
    {"e", PLAIN(FLOAT32), HELD_AS_HALVES, false},
    {"d:", PLAIN(FLOAT64), HELD_AS_DECIMALS, false},
    {"n", PLAIN(INT32), HELD_AS_NOTHING, false},
    {"U", PLAIN(STRING), HELD_BY_OFFSETS64, false},
    {"Z", PLAIN(STRING), HELD_BY_OFFSETS64, true},
    {"u", PLAIN(STRING), HELD_BY_OFFSETS32, false},
    {"z", PLAIN(STRING), HELD_BY_OFFSETS32, true},
    {"vu", PLAIN(STRING), HELD_BY_VIEWS, false},
    {"vz", PLAIN(STRING), HELD_BY_VIEWS, true},
    {"w:", PLAIN(STRING), HELD_BY_WIDTH, true},
    {"tdD", TIME(DATE, DAY), HELD_AS_INT32, false},
    {"tdm", TIME(DATE, DAY), HELD_AS_MILLISECONDS, false},
    // With a zone they count in UTC, and without one they are taken to.
    {"tss:", TIME(TIMESTAMP, SECOND), HELD_PLAINLY, false},
    {"tsm:", TIME(TIMESTAMP, MILLISECOND), HELD_PLAINLY, false},
    {"tsu:", TIME(TIMESTAMP, MICROSECOND), HELD_PLAINLY, false},
    {"tsn:", TIME(TIMESTAMP, NANOSECOND), HELD_PLAINLY, false},
    {"tDs", TIME(INTERVAL, SECOND), HELD_PLAINLY, false},
    {"tDm", TIME(INTERVAL, MILLISECOND), HELD_PLAINLY, false},
    {"tDu", TIME(INTERVAL, MICROSECOND), HELD_PLAINLY, false},
    {"tDn", TIME(INTERVAL, NANOSECOND), HELD_PLAINLY, false},
    // pyarrow has no arrays of months alone. On import, this form's values decide between months and nanoseconds.
    {"tin", TIME(INTERVAL, MONTH), HELD_AS_MONTH_DAY_TIME, false},
    {"tiM", TIME(INTERVAL, MONTH), HELD_AS_INT32, false},
    {"tiD", TIME(INTERVAL, MILLISECOND), HELD_AS_DAY_TIME, false},
    // Times of day have no type here.
    {"tts", PLAIN(INT32), HELD_PLAINLY, false},
    {"ttm", PLAIN(INT32), HELD_PLAINLY, false},
    {"ttu", PLAIN(INT64), HELD_PLAINLY, false},
    {"ttn", PLAIN(INT64), HELD_PLAINLY, false},
};

const ArrowForm *arrow_form_of_format(const char *format) {
    for (const ArrowForm *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        const size_t size = strlen(form->format);
        if (strncmp(format, form->format, size) == 0 && (!format[size] || format[size - 1] == ':'))
            return form;
    }
    return NULL;
}

const ArrowForm *arrow_form_of_type(Type item) {
    item.kind = item.kind == TYPE_INT128 ? TYPE_INT64 : item.kind;
    size_t index = 0;
    while (index < COUNT_OF(FORMS) - 1 && !type_equal(FORMS[index].type, item))
        index++;
    assert(type_equal(FORMS[index].type, item));
    return &FORMS[index];
}

const char *arrow_string_format(Holding holding, bool is_binary) {
    return holding == HELD_BY_OFFSETS32 ? (is_binary ? "z" : "u") : (is_binary ? "Z" : "U");
}

uint64_t arrow_extent_of(const struct ArrowSchema *column) {
    return bytes_start_with(bytes_of(column->format), bytes_of(ARROW_FIXED_LIST)) && column->n_children == 1
               ? strtoull(column->format + strlen(ARROW_FIXED_LIST), NULL, 10)
               : 0;
}

bool arrow_is_list(const struct ArrowSchema *column) {
    return (strcmp(column->format, ARROW_LIST) == 0 || strcmp(column->format, ARROW_LARGE_LIST) == 0) &&
           column->n_children == 1;
}

const struct ArrowSchema *arrow_items_of(const struct ArrowSchema *column) {
    if (column->dictionary || arrow_is_list(column))
        return column->dictionary ? column->dictionary : column->children[0];
    while (arrow_extent_of(column))
        column = column->children[0];
    return column;
}

// "w:WIDTH", and "d:PRECISION,PLACES" with ",BITS" unless those are 128.
bool arrow_holding_of(const char *format, HeldColumn *held) {
    held->holding = arrow_form_of_format(format)->holding;
    if (held->holding != HELD_BY_WIDTH && held->holding != HELD_AS_DECIMALS)
        return true;
    char *rest = NULL;
    const uint64_t first = strtoull(format + 2, &rest, 10);
    if (held->holding == HELD_BY_WIDTH) {
        held->width = (uint32_t)first;
        return first > 0 && first <= LIMIT_VALUE_BYTES;
    }
    const uint64_t places = *rest == ',' ? strtoull(rest + 1, &rest, 10) : UINT64_MAX;
    const uint64_t bits = *rest == ',' ? strtoull(rest + 1, NULL, 10) : 128;
    held->places = (uint32_t)places;
    held->width = (uint32_t)(bits / CHAR_BIT);
    return places <= MOST_DECIMAL_PLACES && (bits == 32 || bits == 64 || bits == 128);
}
