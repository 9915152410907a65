// A variable as a column.
#pragma once

#include "formats/netcdf/header.h"
#include "formats/records/column.h"

typedef enum {
    VARIABLE_BY_ROW,    // along its first dimension
    VARIABLE_AS_STORED, // the same, but unpacked only if it is a time
    VARIABLE_BY_CELL,
    VARIABLE_BY_STRING, // by cell, with the characters along its last dimension as one
} VariableUse;

// Sets all of the column but its place. Check the context too.
void describe_variable(Arena *arena, const TableFile *table, const NetcdfVariable *variable, VariableUse use,
                       RecordColumn *column);

// NULL where there is none.
const NetcdfVariable *find_variable(const NetcdfFile *file, const char *name);

AttributeSource variable_attributes(const NetcdfVariable *variable);
