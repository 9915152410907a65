#include "formats/hdf5/describe/units.h"

#include "formats/hdf5/file/attribute_values.h"
#include "types/number_text.h"

#include <ctype.h>

// As in CF, NeXus and NWB; NASA's products; and openPMD, which gives a factor.
static const char *const NAMES[] = {"units", "unit", "Units", "Unit", "UNITS", "unitSI"};

static Attribute find_units(Arena *arena, hid_t object) {
    Attribute attribute = {.kind = TYPE_NULL};
    for (size_t i = 0; attribute.kind == TYPE_NULL && i < COUNT_OF(NAMES); i++)
        attribute = attribute_read(arena, object, NAMES[i]);
    return attribute;
}

static const char *unit_text(Arena *arena, Attribute attribute, uint32_t index) {
    char number[NUMBER_TEXT_BYTES];
    Bytes text = attribute.kind == TYPE_STRING
                     ? ((const Bytes *)attribute.values)[index]
                     : (Bytes){number, number_text(attribute.kind, attribute.values, index, number)};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Bytes){text.data + 1, text.size - 1};
    return text.size > 0 ? arena_copy(arena, text.data, text.size) : NULL;
}

void give_members_units(Description *description, const char *const *units, uint32_t count) {
    Hdf5Column *columns = description->columns;
    for (uint32_t i = 0, member = 0; i < description->count && columns[i].values.member.size > 0; i++) {
        // The columns of a nested compound belong to one member.
        member += i > 0 && strcmp(columns[i].values.member.data, columns[i - 1].values.member.data) != 0;
        if (member < count && units[member])
            columns[i].common.origin.unit = units[member];
    }
}

bool take_dataset_units(Description *description, hid_t dataset, uint32_t first, bool by_member) {
    Arena *arena = description->arena;
    const Attribute attribute = find_units(arena, dataset);
    const uint32_t count = by_member || attribute.count == 1 ? attribute.count : 0;
    const char **units = ARENA_NEW(arena, const char *, count);
    if (!units)
        return false;
    for (uint32_t i = 0; i < count; i++)
        units[i] = unit_text(arena, attribute, i);
    for (uint32_t i = first; count == 1 && i < description->count; i++)
        description->columns[i].common.origin.unit = units[0];
    if (count > 1)
        give_members_units(description, units, count);
    return !failed(arena->ctx);
}
