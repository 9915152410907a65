// The columns that the attributes of several objects make together.
#pragma once

#include "table/attribute_table/values.h"

// As settle(), where each piece's detail is its NamedValues. Fills in all of `schema` but its format, and brings the
// values into the types of their columns.
bool attributes_unite(Arena *arena, const Survey *survey, PieceSchema *schema);
