// A period is stored as the number of steps from 1970, and its frequency as a pickled offset. Since pandas 1.1 that is
// a call such as QuarterEnd(n, normalize, month). Before, it was a bare instance, with those values in its state.
#include "formats/hdf5/layout/pandas/pandas.h"

#include <stdlib.h>

enum { ARGUMENT_MULTIPLE = 0, ARGUMENT_ANCHOR = 2 };

typedef struct {
    const char *offset;
    const char *code;
    const char *anchor_key; // where the step ends on a month or a weekday; else NULL
    const char *anchors;    // three letters for each
    long first_anchor;
} Frequency;

#define MONTHS "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"

static const Frequency FREQUENCIES[] = {
    {"YearEnd", "Y", "month", MONTHS, 1},
    {"QuarterEnd", "Q", "startingMonth", MONTHS, 1},
    {"Week", "W", "weekday", "MONTUEWEDTHUFRISATSUN", 0},
    {.offset = "MonthEnd", .code = "M"},
    {.offset = "BusinessDay", .code = "B"},
    {.offset = "Day", .code = "D"},
    {.offset = "Hour", .code = "h"},
    {.offset = "Minute", .code = "min"},
    {.offset = "Second", .code = "s"},
    {.offset = "Milli", .code = "ms"},
    {.offset = "Micro", .code = "us"},
    {.offset = "Nano", .code = "ns"},
};

// -1 where the offset has no such number.
static long parameter(Arena *arena, const Pickle *offset, const char *key, uint32_t argument) {
    const Pickle *in_state = pickle_find(pickle_item(offset, 2), key);
    const char *text = pickle_scalar_name(arena, in_state ? in_state : pickle_item(pickle_item(offset, 1), argument));
    return text ? strtol(text, NULL, 10) : -1;
}

static const char *spell(Arena *arena, const Frequency *frequency, const Pickle *offset) {
    const long multiple = parameter(arena, offset, "n", ARGUMENT_MULTIPLE);
    const long anchor = frequency->anchors ? parameter(arena, offset, frequency->anchor_key, ARGUMENT_ANCHOR) : -1;
    const bool has_anchor = frequency->anchors && anchor >= frequency->first_anchor &&
                            anchor - frequency->first_anchor < (long)strlen(frequency->anchors) / 3;
    // A 0 with no digits is empty.
    return arena_printf(arena, "period[%.0ld%s%s%.3s]", multiple > 1 ? multiple : 0, frequency->code,
                        has_anchor ? "-" : "",
                        has_anchor ? frequency->anchors + 3 * (anchor - frequency->first_anchor) : "");
}

const char *pandas_period(Arena *arena, const Pickle *frequency) {
    const Pickle *named = frequency && frequency->kind == PICKLE_CALL ? pickle_item(frequency, 0) : frequency;
    if (named && strcmp(named->text.data, "_reconstructor") == 0)
        named = pickle_item(pickle_item(frequency, 1), 0);
    for (size_t i = 0; named && i < COUNT_OF(FREQUENCIES); i++)
        if (strcmp(named->text.data, FREQUENCIES[i].offset) == 0)
            return spell(arena, &FREQUENCIES[i], frequency);
    return arena_printf(arena, "period[%s]", named ? named->text.data : "");
}
