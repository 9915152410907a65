// Writes the columns of numbers while the result is still being made. early.c has the method.
#pragma once

#include "formats/hdf5/result/columns.h"
#include "formats/hdf5/result/image.h"

// Start one zeroed.
typedef struct {
    SharedFile file;
    bool is_open;
    uint32_t count;     // of the columns that are written early
    uint32_t *columns;  // these three are for each of them
    uint64_t *offsets;  // of its dataset
    Stretch *stretches; // for this rank's quota
    uint64_t quota;     // the first rows of this rank, whose places are fixed
    uint64_t first_row; // the lower ranks' quotas
    uint64_t all_quotas;
    uint64_t room; // the rows that each column has room for
} EarlyFile;

// Collective. Leaves it closed where writing early would not pay, or not be safe.
bool early_open(EarlyFile *early, const WriteJob *job, const ResultColumns *columns, Forecast forecast);
void early_close(EarlyFile *early);

// Moves values from `columns` to the file, wherever enough have gathered.
bool early_write(EarlyFile *early, ResultColumns *columns);

// Collective. Sets the columns' `early_at` if what has been written can stay, in a result of `all_rows`.
bool early_keep(const EarlyFile *early, const ResultColumns *columns, uint64_t all_rows, ColumnLayout *layouts);

// Where the column goes on; NULL if it is not written early.
const Stretch *early_stretch(const EarlyFile *early, uint32_t column);

// If it cannot stay: copies it to `file`, in which this rank's rows begin at `first_row`.
bool early_move(const EarlyFile *early, const Schema *schema, const ColumnLayout *layouts, uint64_t first_row,
                SharedFile *file);
