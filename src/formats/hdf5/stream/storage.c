#include "formats/hdf5/stream/storage.h"

#include "formats/hdf5/file/library.h"
#include "formats/hdf5/file/linked_file.h"
#include "formats/hdf5/stream/chunks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { DEEPEST_VIRTUAL = 8 };

typedef struct {
    Arena *arena;
    DatasetRef *source;
    StringList *files;
    const char *input; // outside whose folder external storage is refused; NULL allows it anywhere
    int depth;         // of virtual datasets
    uint64_t filtered_sources;
    uint64_t relative_files; // of external storage
} Check;

static const char *check_dataset(Check *check, hid_t dataset);

static const char *library_problem(const Check *check) {
    return arena_printf(check->arena, "its storage cannot be read: %s", hdf5_error().text);
}

// HDF5 sets the filter's item size itself. Only for these types is that the same in memory and in the file.
static bool shuffle_fits(hid_t dataset, unsigned item_bytes) {
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t kind = H5Tget_class(type);
    const bool is_plain = kind == H5T_INTEGER || kind == H5T_FLOAT || (kind == H5T_STRING && !H5Tis_variable_str(type));
    const bool fits = !is_plain || item_bytes == H5Tget_size(type);
    hdf5_release(type);
    return fits;
}

static const char *check_chunks(Check *check, hid_t dataset, hid_t creation) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        size_t parameters = 1;
        unsigned first_parameter = 0;
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, &parameters, &first_parameter, sizeof name, name, NULL);
        if (filter < 0)
            return library_problem(check);
        if (filter == H5Z_FILTER_SHUFFLE && !shuffle_fits(dataset, first_parameter))
            return "its shuffle filter does not fit its type, so the file is damaged";
        name[strcspn(name, ";:")] = '\0';
        const char *problem = filter_problem(check->arena, filter, name);
        if (problem && H5Dget_storage_size(dataset) > 0)
            return problem;
    }
    if (check->depth > 0) {
        Chunking chunking;
        if (!chunking_describe(dataset, creation, &chunking))
            return library_problem(check);
        DatasetRef *source = check->source;
        hsize_t extents[H5S_MAX_RANK] = {0};
        const hid_t space = H5Dget_space(dataset);
        (void)H5Sget_simple_extent_dims(space, extents, NULL);
        hdf5_release(space);
        const uint64_t rows = chunking_library_rows(&chunking, extents);
        source->library_rows = source->library_rows ? min_u64(source->library_rows, rows) : rows;
        source->cache_bytes = max_u64(source->cache_bytes, max_u64(chunking.bytes, chunking.sizes.most));
        if (chunking.filtered && (check->filtered_sources++ == 0 || chunking.sizes.least < source->least_chunk_bytes))
            source->least_chunk_bytes = chunking.sizes.least;
    }
    return NULL;
}

static uint64_t dataset_bytes(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const hid_t space = H5Dget_space(dataset);
    const hssize_t points = H5Sget_simple_extent_npoints(space);
    const uint64_t bytes = points > 0 ? (uint64_t)points * H5Tget_size(type) : 0;
    hdf5_release(space);
    hdf5_release(type);
    return bytes;
}

// Past all links. NULL where that cannot be found.
static const char *real_name(Arena *arena, const char *name) {
    char *real = name ? realpath(*name ? name : "/", NULL) : NULL;
    const char *copy = real ? arena_copy(arena, real, strlen(real)) : NULL;
    free(real);
    return copy;
}

// Hidden files do not count, since an input that lies in the home folder could otherwise name .ssh/id_rsa.
static bool lies_in(const char *folder, const char *file) {
    const size_t size = folder && strcmp(folder, "/") != 0 ? strlen(folder) : 0;
    return folder && file && strncmp(file, folder, size) == 0 && file[size] == '/' && !strstr(file + size, "/.");
}

// External storage is raw bytes, so a file from a stranger could put any of the user's into the result.
static bool is_allowed(const Check *check, const char *file) {
    Arena *arena = check->arena;
    const char *real = check->input ? real_name(arena, file) : NULL;
    return !check->input || lies_in(real_name(arena, parent_of(arena, check->input)), real) ||
           lies_in(parent_of(arena, real_name(arena, check->input)), real);
}

static const char *check_external(Check *check, hid_t dataset, hid_t creation) {
    Arena *arena = check->arena;
    const char *folder = folder_of(arena, dataset);
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    uint64_t left = dataset_bytes(dataset);
    for (int i = 0; folder && left > 0 && i < H5Pget_external_count(creation); i++) {
        char name[PATH_MAX] = "";
        off_t offset = 0;
        hsize_t size = 0;
        if (H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, &offset, &size) < 0)
            return library_problem(check);
        const char *file = arena_printf(arena, "%s", name);
        const char *beside = in_prefix(arena, bytes_of(folder), folder, name);
        if (name[0] != '/' && prefix && prefix[0]) {
            file = in_prefix(arena, bytes_of(prefix), folder, name);
        } else if (name[0] != '/') {
            // One choice holds for the whole read. HDF5's own is the working directory, where a namesake may lie.
            if (check->relative_files++ == 0)
                check->source->beside_file = file_exists(beside) || !file_exists(name);
            file = check->source->beside_file ? beside : file;
        }
        if (!string_list_add(arena, check->files, file))
            return NULL;
        struct stat status;
        if (stat(file, &status) != 0)
            return arena_printf(arena, "its values are in %s: %s", name, strerror(errno));
        if (!is_allowed(check, file))
            return arena_printf(arena,
                                "its values are in %s, which is hidden or outside the folder of %s; if you trust "
                                "that input, add --allow-external",
                                file, check->input);
        size = min_u64(size, left);
        if ((uint64_t)status.st_size < (uint64_t)offset + size)
            return arena_printf(arena, "its values are in %s, which is cut short", name);
        left -= size;
    }
    return NULL;
}

// In the name of a source, %% is a percent sign and %b is the number of a block.
static const char *source_name(Arena *arena, const char *pattern, uint64_t block, bool *numbered) {
    char *name = arena_allocate(arena, strlen(pattern) + 1, 11); // two characters become at most 20
    for (char *next = name; name && *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'b') {
            next += sprintf(next, "%llu", (unsigned long long)block);
            *numbered = true;
        } else {
            *next++ = *pattern;
        }
        pattern += pattern[0] == '%' && pattern[1];
    }
    return name;
}

static const char *check_source(Check *check, hid_t dataset, const char *file_name, const char *path, bool *missing) {
    Arena *arena = check->arena;
    reading_step(arena->ctx);
    const bool own = strcmp(file_name, ".") == 0;
    const char *found = own ? NULL : linked_file_find(arena, dataset, LINKED_VIRTUAL, file_name);
    *missing = !own && !found;
    if (*missing)
        return arena_printf(arena, "it is a virtual dataset whose source file %s is missing", file_name);
    if (found && !string_list_add(arena, check->files, found))
        return NULL;
    const hid_t file = found ? linked_file_open(dataset, found) : H5Iget_file_id(dataset);
    if (file < 0)
        return arena_printf(arena, "it is a virtual dataset whose source file %s cannot be opened: %s", file_name,
                            hdf5_error().text);
    const hid_t source = H5Dopen2(file, path, H5P_DEFAULT);
    *missing = source < 0;
    const char *problem = *missing ? "is missing" : check_dataset(check, source);
    hdf5_release(source);
    hdf5_release(file);
    return problem ? arena_printf(arena, "it is a virtual dataset whose source %s:%s %s%s", file_name, path,
                                  *missing ? "" : "cannot be read: ", problem)
                   : NULL;
}

static const char *mapping_name(Arena *arena, hid_t creation, size_t index,
                                ssize_t (*get)(hid_t, size_t, char *, size_t)) {
    const ssize_t size = get(creation, index, NULL, 0);
    char *name = size < 0 ? NULL : arena_allocate(arena, (size_t)size + 1, 1);
    return name && get(creation, index, name, (size_t)size + 1) >= 0 ? name : NULL;
}

static const char *check_mapping(Check *check, hid_t dataset, hid_t creation, size_t index) {
    const char *file_pattern = mapping_name(check->arena, creation, index, H5Pget_virtual_filename);
    const char *path_pattern = mapping_name(check->arena, creation, index, H5Pget_virtual_dsetname);
    if (!file_pattern || !path_pattern)
        return library_problem(check);
    for (uint64_t block = 0;; block++) {
        bool numbered = false;
        bool missing = false;
        const char *file = source_name(check->arena, file_pattern, block, &numbered);
        const char *path = source_name(check->arena, path_pattern, block, &numbered);
        const char *problem = file && path ? check_source(check, dataset, file, path, &missing) : NULL;
        if (numbered && missing && block > 0) // a numbered series ends where its sources do
            return NULL;
        if (!numbered || problem || failed(check->arena->ctx))
            return problem;
    }
}

static const char *check_virtual(Check *check, hid_t dataset, hid_t creation) {
    size_t count = 0;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return library_problem(check);
    if (check->depth == DEEPEST_VIRTUAL)
        return "its virtual datasets are nested too deep, or form a cycle";
    const char *problem = NULL;
    check->source->is_virtual = true;
    check->depth++;
    // Past a fault only the outermost level goes on, to learn its other files: they are inputs all the same.
    for (size_t i = 0; i < count && (!problem || check->depth == 1) && !failed(check->arena->ctx); i++) {
        const char *found = check_mapping(check, dataset, creation, i);
        problem = problem ? problem : found;
    }
    check->depth--;
    return problem;
}

static const char *check_dataset(Check *check, hid_t dataset) {
    const hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0)
        return library_problem(check);
    const char *problem = NULL;
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_CHUNKED)
        problem = check_chunks(check, dataset, creation);
    else if (layout == H5D_VIRTUAL)
        problem = check_virtual(check, dataset, creation);
    else if (H5Pget_external_count(creation) > 0)
        problem = check_external(check, dataset, creation);
    hdf5_release(creation);
    return problem;
}

const char *storage_check(Arena *arena, hid_t dataset, const char *input, DatasetRef *source, StringList *files) {
    Check check = {.arena = arena, .source = source, .files = files, .input = input};
    return check_dataset(&check, dataset);
}

bool storage_fits_extents(hid_t dataset, hid_t space) {
    hsize_t extents[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, extents, most);
    uint128 items = 1;
    for (int i = 0; i < rank; i++) {
        items *= extents[i];
        if (extents[i] > most[i] || items > INT64_MAX)
            return false;
    }
    const uint64_t stored = H5Dget_offset(dataset) == HADDR_UNDEF ? 0 : H5Dget_storage_size(dataset);
    const uint64_t item_bytes = stored ? stored_item_bytes(dataset) : 0;
    return item_bytes == 0 || items * item_bytes == stored;
}
