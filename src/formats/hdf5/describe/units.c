#include "formats/hdf5/describe/units.h"

#include "formats/conventions/units.h"
#include "formats/hdf5/file/attribute_values.h"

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
    const AttributeSource source = attribute_source(dataset);
    const Attribute attribute = find_units(arena, &source);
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
