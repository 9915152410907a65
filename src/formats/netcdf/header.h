// The header of a classic netCDF file.
#pragma once

#include "table/attribute_table/values.h"

typedef struct {
    const char *name;
    uint64_t length;
} NetcdfDimension;

typedef struct {
    const char *name;
    TypeKind kind; // TYPE_STRING for characters
    uint32_t rank;
    const int *dimensions;
    uint64_t start;     // of its first row
    uint64_t stride;    // from one to the next, which for a record variable lies in the next record
    uint64_t row_items; // along all dimensions but the first
    NamedValues attributes;
} NetcdfVariable;

typedef struct {
    Arena arena;
    int descriptor; // for the values of scalars
    NetcdfDimension *dimensions;
    uint32_t dimension_count;
    NetcdfVariable *variables;
    uint32_t variable_count;
    NamedValues attributes;
} NetcdfFile;

// Refuses a file that does not hold all the data that its header promises.
bool netcdf_read_header(const FileProbe *probe, NetcdfFile *file);

static inline size_t variable_item_bytes(const NetcdfVariable *variable) {
    return variable->kind == TYPE_STRING ? 1 : kind_size(variable->kind);
}

static inline uint64_t variable_extent(const NetcdfFile *file, const NetcdfVariable *variable, uint32_t axis) {
    return file->dimensions[variable->dimensions[axis]].length;
}
