// The pickled blocks of pandas' fixed format.
#pragma once

#include "formats/hdf5/describe/parts.h"

// One part for each of the `count` columns in the dataset `link`. Where pandas says that they are strings, the pickle
// is left alone, and they have NO_LENGTH. NULL after a failure.
Part *pandas_object_parts(Description *description, hid_t group, const char *link, uint32_t count, bool are_strings);

// A vector of labels, which may mix strings and numbers, as their text. It has NO_LENGTH.
Part pandas_object_names(Description *description, hid_t group, const char *link);
