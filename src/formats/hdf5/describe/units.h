// The units that files give their columns. They are only compared, as text.
#pragma once

#include "formats/hdf5/describe/description.h"

// From an attribute such as `units`. NULL where there is none; check the context too.
const char *unit_of(Arena *arena, hid_t object);

// For a description that holds just the columns of one compound. `units` has one for each of its members, or NULL.
void give_members_units(Description *description, const char *const *units, uint32_t count);

// The same from a `units` attribute that is a list.
bool take_member_units(Description *description, hid_t compound);
