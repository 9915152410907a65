// The columns of a table's unit.
#pragma once

#include "formats/fits/header.h"

// A compressed image is stored as a table, but is none.
bool fits_unit_is_table(const FitsUnit *unit);

// Fills in all of the description but its schema's format.
bool fits_describe_table(PieceDescription *description, const FitsUnit *unit);
