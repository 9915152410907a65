// Takes in a program's own values, which need not keep to the rules of a Vector.
#pragma once

#include "data/batch.h"

typedef struct {
    const char *values;
    size_t stride; // from row to row; 0 when they are packed
    const uint8_t *nulls;
} ForeignColumn;

// Rows `first` on, as a vector. They are copied to `buffer` only where they must be. `owner` is for errors.
bool intake_rows(Context *ctx, const char *owner, const Field *field, ForeignColumn column, uint64_t first,
                 uint32_t rows, VectorBuffer *buffer, Vector *vector);

// Always false.
bool refuse_null(Context *ctx, const char *owner, const Field *field);
bool refuse_string(Context *ctx, const char *owner, const Field *field, Bytes text);
