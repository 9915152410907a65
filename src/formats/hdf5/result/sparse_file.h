// A file in memory that HDF5 lays a result out in. Only what HDF5 writes takes room.
#pragma once

#include "base/arena.h"

#include <hdf5.h>

// Start one with only the arena's context set.
typedef struct {
    Arena arena;
    void *pages; // a tsearch() tree
    uint64_t size;
    uint64_t last_place; // of the last write of SPARSE_PLACEHOLDER
} SparseFile;

// Stands for bytes that someone else will write. The file notes their place, and never looks at them.
extern const char SPARSE_PLACEHOLDER[1];

// As H5Fcreate(). Release `driver` with H5FDunregister() after the file, unless it is negative.
hid_t sparse_file_create(SparseFile *file, hid_t creation, hid_t access, hid_t *driver);

// What was never written is zero.
void sparse_file_read(const SparseFile *file, uint64_t offset, size_t size, char *target);

// Leaves it empty.
void sparse_file_free(SparseFile *file);
