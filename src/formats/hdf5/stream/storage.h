// Whether a dataset's bytes can be had. HDF5 gives fill values for a missing source file and zeros for a short one.
#pragma once

#include "formats/hdf5/file/file.h"
#include "formats/hdf5/stream/dataset_ref.h"

// Returns why `dataset` cannot be read, or NULL; check the context too. Adds the other files that reading it opens to
// `files`, and sets how to open it in `source`. External storage must lie in the folder of `input`, unless that is
// NULL.
const char *storage_check(Arena *arena, hid_t dataset, const char *input, DatasetRef *source, StringList *files);

// False where a dataset's extents pass their own limits, or are not those of its contiguous bytes: a sign of damage.
bool storage_fits_extents(hid_t dataset, hid_t space);
