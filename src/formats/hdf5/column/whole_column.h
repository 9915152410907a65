// A column that is held in memory all at once: the labels of a category, or the names of a table's columns.
#pragma once

#include "formats/hdf5/column/column.h"
#include "formats/hdf5/file/file.h"

// A zeroed one is empty.
typedef struct {
    uint64_t count;
    Buffer values;
    Buffer nulls; // a 0 or 1 for each value
    Arena texts;  // each has a NUL after it
} WholeColumn;

// Reads a scalar column of the piece at `path`. Fails if that would take more than `most_bytes`.
bool whole_column_load(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                       uint64_t most_bytes, WholeColumn *whole);
// Adds such a column to the end of `whole`. The limit is for all that it then holds.
bool whole_column_extend(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                         uint64_t most_bytes, WholeColumn *whole);
void whole_column_free(WholeColumn *whole);

// Copies the values at `positions` to `target`, and marks the NULLs among them. What is NULL already is not looked up,
// and `nulls` may be NULL where there can be none. Stops at a position past the end, and returns how many it has done.
size_t whole_column_look_up(const WholeColumn *whole, size_t size, const uint64_t *positions, size_t count,
                            const void *blank, void *target, uint8_t *nulls);
