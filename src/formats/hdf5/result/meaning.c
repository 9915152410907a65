// Times follow the CF conventions, and intervals the way in which xarray writes a timedelta.
#include "formats/hdf5/result/meaning.h"

#include "formats/hdf5/result/format.h"
#include "table/attributes.h"

#include <assert.h>

static const struct {
    const char *word;
    const char *dtype; // xarray has no timedelta of months
} UNITS[] = {
    [UNIT_MONTH] = {"months", NULL},
    [UNIT_DAY] = {"days", NULL},
    [UNIT_SECOND] = {"seconds", "timedelta64[s]"},
    [UNIT_MILLISECOND] = {"milliseconds", "timedelta64[ms]"},
    [UNIT_MICROSECOND] = {"microseconds", "timedelta64[us]"},
    [UNIT_NANOSECOND] = {"nanoseconds", "timedelta64[ns]"},
};

static void add(MeaningAttributes *attributes, const char *name, const char *text) {
    assert(attributes->count < MOST_MEANING_ATTRIBUTES);
    attributes->items[attributes->count].name = name;
    attributes->items[attributes->count].text = text;
    attributes->count += text != NULL;
}

static void describe_time(Arena *arena, Type type, MeaningAttributes *attributes) {
    static const char *const replaced[] = {"units", "calendar", "dtype"};
    attributes->kept = attributes_without(arena, attributes->kept, replaced, COUNT_OF(replaced));
    if (type.meaning == MEANING_INTERVAL) {
        add(attributes, "units", UNITS[type.unit].word);
        add(attributes, "dtype", UNITS[type.unit].dtype);
    } else {
        add(attributes, "units", arena_printf(arena, "%s since 1970-01-01", UNITS[type.unit].word));
        add(attributes, "calendar", "proleptic_gregorian");
    }
}

// A count of another calendar is "UNITS, CALENDAR". A column that was computed, as by min(), has neither attribute of
// its own. CF's readers would take a minus sign in the origin for that of a zone.
static void describe_count(Arena *arena, const char *count, MeaningAttributes *attributes) {
    const char *comma = strrchr(count, ',');
    if (!comma || comma[1] != ' ' || !strstr(count, " since ") || strstr(count, " -"))
        return;
    if (!attributes_have(attributes->kept, "units"))
        add(attributes, "units", arena_copy(arena, count, (size_t)(comma - count)));
    if (!attributes_have(attributes->kept, "calendar"))
        add(attributes, "calendar", comma + 2);
}

MeaningAttributes meaning_attributes(Arena *arena, const Field *field) {
    MeaningAttributes attributes = {.kept = field->origin ? field->origin->attributes : (Bytes){0}};
    const Scale *scale = field->type.scale;
    if (type_is_time(field->type))
        describe_time(arena, field->type, &attributes);
    else if (scale)
        add(&attributes, RESULT_SCALE_ATTRIBUTE, scale->text);
    if (scale_is(scale, SCALE_COUNT))
        describe_count(arena, scale->count, &attributes);
    else if (!type_is_time(field->type) && field->origin && attributes.kept.size == 0)
        add(&attributes, "units", field->origin->unit); // as of a text file, which has no attribute to hold it
    return attributes;
}
