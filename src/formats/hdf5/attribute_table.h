// The attributes of a group or a dataset, and the scalar datasets in a group.
#pragma once

#include "table/attribute_table/values.h"

extern const AttributeFormat hdf5_attribute_format;
