// The units that files give their columns. They are only compared, as text.
#pragma once

#include "formats/hdf5/describe/description.h"

// For a description that holds just the columns of one compound. `units` has one for each of its members, or NULL.
void give_members_units(Description *description, const char *const *units, uint32_t count);

// From an attribute such as `units`, for the dataset's columns, which are those from `first` on. A list counts only
// `by_member`, and then as for give_members_units().
bool take_dataset_units(Description *description, hid_t dataset, uint32_t first, bool by_member);
