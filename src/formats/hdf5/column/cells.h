// MATLAB's cell arrays as columns. Each row is a reference to a dataset of its own, which holds one number or one text.
// An empty array is NULL, but for that of characters in a column of strings.
#pragma once

#include "formats/hdf5/column/column_reader.h"

// Of the values of a MATLAB_class, which may be NULL. TYPE_NULL for any but numbers, logical and char.
TypeKind matlab_kind(const char *class);

// Gives the column the type of the first cell that is not empty. Returns why it cannot be read, or NULL; check the
// context too.
const char *cells_describe(Arena *arena, hid_t dataset, PieceColumn *column);

// The values that the chosen rows refer to. NULL after a failure.
const void *cells_view(ColumnReader *reader, const RowChoice *rows, const hobj_ref_t *references, uint8_t *nulls);
