#include "formats/hdf5/file/linked_file.h"

#include "formats/hdf5/file/file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *parent_of(Arena *arena, const char *file) {
    const char *slash = file ? strrchr(file, '/') : NULL;
    return slash ? arena_copy(arena, file, (size_t)(slash - file)) : file ? "." : NULL;
}

const char *folder_of(Arena *arena, hid_t object) {
    return parent_of(arena, object_file_name(arena, object));
}

const char *in_prefix(Arena *arena, Bytes prefix, const char *folder, const char *name) {
    const Bytes origin = bytes_of("${ORIGIN}");
    const size_t skip = prefix.size >= origin.size && !memcmp(prefix.data, origin.data, origin.size) ? origin.size : 0;
    return arena_printf(arena, "%s%.*s/%s", skip ? folder : "", (int)(prefix.size - skip), prefix.data + skip, name);
}

bool file_exists(const char *file) {
    struct stat status;
    return file && stat(file, &status) == 0;
}

const char *linked_file_find(Arena *arena, hid_t object, LinkKind kind, const char *name) {
    if (name[0] == '/' && file_exists(name))
        return name;
    name = name[0] == '/' ? strrchr(name, '/') + 1 : name;
    const char *folder = folder_of(arena, object);
    if (!folder)
        return NULL;
    const char *variable = kind == LINKED_VIRTUAL ? "HDF5_VDS_PREFIX" : "HDF5_EXT_PREFIX";
    for (const char *prefix = getenv(variable); prefix && *prefix; prefix += *prefix == ':') {
        const Bytes one = {prefix, strcspn(prefix, ":")};
        const char *file = in_prefix(arena, one, folder, name);
        if (file_exists(file))
            return file;
        prefix += one.size;
    }
    const char *beside = arena_printf(arena, "%s/%s", folder, name);
    if (file_exists(beside) || file_exists(name))
        return file_exists(beside) ? beside : name;
    char target[PATH_MAX];
    const char *own = object_file_name(arena, object);
    if (!own || !realpath(own, target))
        return NULL;
    beside = arena_printf(arena, "%.*s/%s", (int)(strrchr(target, '/') - target), target, name);
    return file_exists(beside) ? beside : NULL;
}

hid_t linked_file_open(hid_t object, const char *found) {
    const hid_t own = H5Iget_file_id(object);
    const hid_t access = H5Fget_access_plist(own);
    hdf5_release(own);
    return file_open_with(found, access);
}
