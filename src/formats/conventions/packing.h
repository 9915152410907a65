// Which stored numbers are NULL, and what the others stand for.
#pragma once

#include "table/wire.h"

// As netCDF and FITS have it. The Bytes hold numbers of the stored kind, and may be empty.
typedef struct {
    Bytes missing; // each stands for NULL
    Bytes lowest;  // what is below it is NULL
    Bytes highest;
    TypeKind product_kind; // the float that `stored * scale` is rounded to; TYPE_NULL when there is no scaling
    double scale;
    double offset;
} Packing;

static inline bool packing_has_nulls(const Packing *packing) {
    return packing->missing.size + packing->lowest.size + packing->highest.size > 0;
}

void wire_packing(Wire *wire, Packing *packing);

// Sets `nulls` to 1 wherever a number is missing or outside the valid range.
void packing_mark(const Packing *packing, TypeKind kind, const void *stored, size_t count, uint8_t *nulls);

// Writes `stored * scale + offset` as floats of the kind `to`.
void packing_scale(const Packing *packing, TypeKind from, const void *stored, size_t count, TypeKind to, void *target);
