// The other files that HDF5 opens by itself, for external links and the sources of virtual datasets. It does not say
// why one fails to open, so these functions look where it looks, and open the file as it does.
#pragma once

#include "base/arena.h"
#include "formats/hdf5/file/library.h"

typedef enum { LINKED_EXTERNAL, LINKED_VIRTUAL } LinkKind;

// The file that `object` calls `name`. NULL when it is nowhere.
const char *linked_file_find(Arena *arena, hid_t object, LinkKind kind, const char *name);

// Negative when that fails, and then hdf5_error() tells why.
hid_t linked_file_open(hid_t object, const char *found);

// Of `file`, without a last slash. NULL gives NULL.
const char *parent_of(Arena *arena, const char *file);

// Of the file that holds `object`.
const char *folder_of(Arena *arena, hid_t object);

// `name` under one of HDF5's prefixes, in which ${ORIGIN} stands for `folder`.
const char *in_prefix(Arena *arena, Bytes prefix, const char *folder, const char *name);

bool file_exists(const char *file);
