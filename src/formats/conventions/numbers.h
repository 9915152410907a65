// What a netCDF variable's attributes say about its numbers, followed as the netCDF4 package for Python does.
#pragma once

#include "formats/conventions/packing.h"
#include "table/attributes.h"

// What stands for NULL where nothing was written. Bytes have no value to spare, so theirs counts only with filling on.
typedef enum { FILL_IS_GIVEN, FILL_BY_DEFAULT, FILL_BY_DEFAULT_BUT_FOR_BYTES } FillRule;

// Applies _Unsigned, the type's default fill value, missing_value, the valid range, scale_factor and add_offset to a
// column of numbers, and takes those attributes from it. Returns the kind as which the stored numbers are to be read.
TypeKind take_netcdf_numbers(Arena *arena, const AttributeSource *variable, FillRule fill, PieceColumn *column,
                             Packing *packing);

// Only missing_value, scale_factor and add_offset, without which a time in any file would be a wrong instant.
void take_time_numbers(Arena *arena, const AttributeSource *dataset, PieceColumn *column, Packing *packing);

// Makes the numbers of an attribute stand for NULL, as far as the stored `kind` can hold them.
void packing_add_missing(Arena *arena, Attribute attribute, TypeKind kind, Packing *packing);
