// Input files, opened read-only by one rank, and the names in them.
#pragma once

#include "base/arena.h"
#include "formats/hdf5/file/library.h"
#include "table/files/probe.h"
#include "table/files/stamp.h"
#include "table/files/string_list.h"

typedef struct {
    const char *name;
    hid_t id;
    Context *ctx;
    int descriptor;
    FileStamp stamp; // when it was opened
} InputFile;

// Whether it has HDF5's mark: at its start, or after a user block, which may hold anything.
bool file_is_hdf5(FileProbe *probe);

// Close it whatever the outcome. Until then it is the context's reading, unless that is ended or moved.
bool input_file_open(Context *ctx, const char *name, InputFile *file);
void input_file_close(InputFile *file);

// Refuses a file that is no longer as it was stamped. Ranks would otherwise mix rows of two versions.
bool input_file_check_unchanged(const InputFile *file, FileStamp expected);

// Of the file that holds `object`, for as long as that is open. Negative when it cannot be had.
int file_descriptor(hid_t object);

// Opens a file with no message of its own; negative when that fails.
hid_t input_file_try(const char *name);

// The same with the given properties, which it releases.
hid_t file_open_with(const char *name, hid_t access);

// For messages, as "%s%s%s": a path and a suffix without a doubled slash.
static inline const char *path_before(const char *path, const char *suffix) {
    return strcmp(path, "/") == 0 && suffix[0] == '/' ? "" : path;
}

// The links of a group: in creation order where the file tracks it, else by name. `path` is for the error.
bool group_links(Arena *arena, const InputFile *file, const char *path, hid_t group, StringList *links);

// Adds the paths that match a pattern, in natural order. A name that exists is never taken as a pattern.
// `skipped` gets what was looked for in groups that match only the start of the pattern.
bool file_match_paths(Arena *arena, const InputFile *file, const char *pattern, StringList *paths, StringList *skipped);

bool link_is_group(hid_t group, const char *link);
bool link_is_hard(hid_t group, const char *link);

static inline bool link_exists(hid_t group, const char *link) {
    return H5Lexists(group, link, H5P_DEFAULT) > 0;
}

// Whether `test` holds for one of the first `most` objects that a group has hard links to.
bool group_has_child(Arena *arena, hid_t group, uint64_t most, bool (*test)(Arena *arena, hid_t child));

typedef struct {
    const char *problem;
    bool leads_nowhere; // as opposed to something that is damaged, locked or forbidden
} LinkFault;

// Why `name` cannot be opened in `group`, to be called just after that has failed.
LinkFault link_fault(Arena *arena, hid_t group, const char *name);

// Negative after a failure, which says why.
hid_t object_open(Arena *arena, const InputFile *file, const char *path);

// Tells objects apart, whichever links lead to them.
typedef struct {
    uint64_t file;
    uint64_t address;
} ObjectKey;

ObjectKey object_key(hid_t object);

// HDF5 takes a dataset whose header has lost its extent for a named type.
bool object_is_maimed_dataset(hid_t object);

// The path by which `object` was opened. NULL where it has none, or after a failure.
const char *object_path(Arena *arena, hid_t object);

// The name under which the file that holds `object` was opened. NULL after a failure.
const char *object_file_name(Arena *arena, hid_t object);
