#include "formats/hdf5/file/file.h"

#include "base/memory.h"
#include "formats/hdf5/file/library.h"
#include "formats/hdf5/file/linked_file.h"
#include "table/files/pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

hid_t file_open_with(const char *name, hid_t access) {
    const hid_t file = H5Fopen(name, H5F_ACC_RDONLY, access);
    const hid_t errors = H5Eget_current_stack(); // any further call would clear them
    hdf5_release(access);
    (void)H5Eset_current_stack(errors);
    return file;
}

static hid_t open_file(const char *name, bool locks) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    // Readers rely on this driver's file descriptor.
    if (access >= 0 && H5Pset_fapl_sec2(access) >= 0 && H5Pset_file_locking(access, locks, true) >= 0)
        return file_open_with(name, access);
    hdf5_release(access);
    return H5I_INVALID_HID;
}

// HDF5 excuses only ENOSYS from flock(). NFS without its lock daemon gives ENOLCK, and Cray's DVS 524.
hid_t input_file_try(const char *name) {
    hdf5_silence();
    const hid_t file = open_file(name, true);
    if (file >= 0 || hdf5_error().cause != CAUSE_NO_LOCKS)
        return file;
    hdf5_lock_linked_files(false);
    return open_file(name, false);
}

int file_descriptor(hid_t object) {
    const hid_t file = H5Iget_file_id(object);
    void *handle = NULL;
    const bool found = file >= 0 && H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 && handle;
    const int descriptor = found ? *(const int *)handle : -1;
    hdf5_release(file);
    return descriptor;
}

bool file_is_hdf5(FileProbe *probe) {
    enum { SMALLEST_USER_BLOCK = 512 };
    for (uint64_t at = 0; at < probe->size; at = max_u64(2 * at, SMALLEST_USER_BLOCK))
        if (probe_finds(probe, at, bytes_of("\x89HDF\r\n\x1A\n")))
            return true;
    return false;
}

static bool refuse_file(Context *ctx, const char *name) {
    const Hdf5Error error = hdf5_error();
    if (strstr(error.text, "truncated file"))
        return fail(ctx, STATUS_FAILED, "%s is cut short; copy or write it again (%s)", name, error.text);
    if (error.cause != CAUSE_OTHER)
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s", name, error.text);
    FileProbe probe = probe_open(name);
    const bool is_other = !file_is_hdf5(&probe) && probe_is_readable(&probe);
    probe_close(&probe);
    if (is_other)
        return fail(ctx, STATUS_FAILED, "%s is not an HDF5 file", name);
    return fail(ctx, STATUS_FAILED, "cannot open %s, which may be damaged or cut short: %s", name, error.text);
}

bool input_file_open(Context *ctx, const char *name, InputFile *file) {
    *file = (InputFile){.name = name, .id = H5I_INVALID_HID};
    struct stat status;
    if (stat(name, &status) != 0 || access(name, R_OK) != 0)
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s", name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s; name its files, as in '%s/*.h5'", name, strerror(EISDIR),
                    name);
    if (!S_ISREG(status.st_mode))
        return fail(ctx, STATUS_FAILED, "%s is not an HDF5 file, nor any regular file", name);
    file->ctx = ctx;
    reading_begin(ctx, name, (uint64_t)status.st_size);
    file->id = input_file_try(name);
    if (file->id < 0)
        return refuse_file(ctx, name);
    file->descriptor = file_descriptor(file->id);
    if (fstat(file->descriptor, &status) != 0)
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s", name, strerror(errno));
    file->stamp = stamp_of(&status);
    return true;
}

bool input_file_check_unchanged(const InputFile *file, FileStamp expected) {
    struct stat status;
    return (fstat(file->descriptor, &status) == 0 && stamp_equal(stamp_of(&status), expected)) ||
           fail(file->ctx, STATUS_FAILED,
                "%s changed or shrank while it was being read; run again once nothing writes to it", file->name);
}

void input_file_close(InputFile *file) {
    hdf5_release(file->id);
    if (file->ctx)
        reading_end(file->ctx);
    *file = (InputFile){.id = H5I_INVALID_HID};
}

typedef struct {
    const char *name;
    int64_t order;
} Link;

typedef struct {
    Arena *arena;
    Link *items;
    uint32_t count;
} Links;

static herr_t collect_link(hid_t group, const char *name, const H5L_info_t *info, void *state) {
    (void)group;
    Links *links = state;
    reading_step(links->arena->ctx);
    links->items = arena_grow(links->arena, links->items, links->count, sizeof(Link));
    const char *copy = arena_copy(links->arena, name, strlen(name));
    if (!links->items || !copy)
        return -1;
    links->items[links->count++] = (Link){copy, info->corder_valid ? info->corder : 0};
    return 0;
}

static int compare_links(const void *left, const void *right) {
    const Link *a = left;
    const Link *b = right;
    return a->order != b->order ? (a->order > b->order ? 1 : -1) : strcmp(a->name, b->name);
}

bool group_links(Arena *arena, const InputFile *file, const char *path, hid_t group, StringList *links) {
    Links found = {.arena = arena};
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_link, &found) < 0)
        return fail(arena->ctx, STATUS_FAILED, "cannot list %s:%s: %s", file->name, path, hdf5_error().text);
    if (found.count > 1)
        qsort(found.items, found.count, sizeof(Link), compare_links);
    *links = (StringList){0};
    for (uint32_t i = 0; i < found.count; i++)
        if (!string_list_add(arena, links, found.items[i].name))
            return false;
    return true;
}

bool link_is_hard(hid_t group, const char *link) {
    H5L_info_t info;
    return H5Lget_info(group, link, &info, H5P_DEFAULT) >= 0 && info.type == H5L_TYPE_HARD;
}

bool link_is_group(hid_t group, const char *link) {
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    const bool found = object >= 0 && H5Iget_type(object) == H5I_GROUP;
    hdf5_release(object);
    return found;
}

typedef struct {
    Arena *arena;
    uint64_t left;
    bool (*test)(Arena *arena, hid_t child);
    bool found;
} ChildSearch;

static herr_t test_child(hid_t group, const char *name, const H5L_info_t *info, void *state) {
    ChildSearch *search = state;
    const hid_t child = info->type == H5L_TYPE_HARD ? H5Oopen(group, name, H5P_DEFAULT) : H5I_INVALID_HID;
    search->found = child >= 0 && search->test(search->arena, child);
    search->left -= child >= 0;
    hdf5_release(child);
    return search->found || search->left == 0;
}

bool group_has_child(Arena *arena, hid_t group, uint64_t most, bool (*test)(Arena *arena, hid_t child)) {
    ChildSearch search = {arena, most, test, false};
    (void)H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, test_child, &search);
    return search.found;
}

// Adds the links of the group at `parent` that match one name of a pattern. What is not a group has none.
static bool match_in_group(Arena *arena, const InputFile *file, const char *parent, const char *name, StringList *paths,
                           StringList *skipped) {
    const uint32_t before = paths->count;
    const char *path = parent[0] ? parent : "/";
    const hid_t group = object_open(arena, file, path);
    if (group < 0)
        return false;
    StringList links = {0};
    bool ok = true;
    const bool is_group = H5Iget_type(group) == H5I_GROUP;
    if (is_group) {
        const htri_t exists = strcmp(name, ".") == 0 ? 1 : H5Lexists(group, name, H5P_DEFAULT);
        if (exists > 0)
            ok = string_list_add(arena, paths, arena_printf(arena, "%s/%s", parent, name));
        else if (exists < 0)
            ok = fail(arena->ctx, STATUS_FAILED, "cannot list %s:%s: %s", file->name, path, hdf5_error().text);
        else if (is_pattern(name))
            ok = group_links(arena, file, path, group, &links);
    }
    hdf5_release(group);
    sort_naturally(links.items, links.count);
    for (uint32_t i = 0; ok && i < links.count; i++)
        if (fnmatch(name, links.items[i], 0) == 0)
            ok = string_list_add(arena, paths, arena_printf(arena, "%s/%s", parent, links.items[i]));
    return ok && (!is_group || paths->count > before ||
                  string_list_add(arena, skipped, arena_printf(arena, "%s/%s", parent, name)));
}

bool file_match_paths(Arena *arena, const InputFile *file, const char *pattern, StringList *paths,
                      StringList *skipped) {
    char *names = arena_copy(arena, pattern, strlen(pattern));
    if (!names || !string_list_add(arena, paths, strcmp(pattern, "/") == 0 ? "/" : ""))
        return false;
    char *rest = NULL;
    for (const char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        const StringList parents = *paths;
        *paths = (StringList){0};
        for (uint32_t i = 0; i < parents.count; i++)
            if (!match_in_group(arena, file, parents.items[i], name, paths, skipped))
                return false;
    }
    return true;
}

// Why the file that an external link names cannot be opened. NULL if it can, or is nowhere.
static const char *target_problem(Arena *arena, hid_t group, const char *name) {
    const char *found = linked_file_find(arena, group, LINKED_EXTERNAL, name);
    const hid_t file = found ? linked_file_open(group, found) : H5I_INVALID_HID;
    hdf5_release(file);
    return found && file < 0 ? arena_printf(arena, "%s", hdf5_error().text) : NULL;
}

static LinkFault describe_link(Arena *arena, hid_t group, const char *name) {
    const Hdf5Error error = hdf5_error();
    H5L_info_t info;
    if (H5Lget_info(group, name, &info, H5P_DEFAULT) < 0 || info.type == H5L_TYPE_HARD) {
        const char *advice = strstr(error.text, "bad version")
                                 ? "; it may have been written by a newer HDF5 library than this one, " H5_VERS_INFO
                                   ", so write it without libver='latest' or build relmr on a newer one"
                                 : "";
        return (LinkFault){.problem = arena_printf(arena, "%s%s", error.text, advice)};
    }
    char *value = arena_allocate(arena, info.u.val_size + 1, 1);
    const char *file = NULL;
    const char *path = value;
    if (!value || H5Lget_val(group, name, value, info.u.val_size, H5P_DEFAULT) < 0 ||
        (info.type == H5L_TYPE_EXTERNAL && H5Lunpack_elink_val(value, info.u.val_size, NULL, &file, &path) < 0))
        return (LinkFault){.problem = arena_printf(arena, "%s", error.text)};
    const char *cause = file ? target_problem(arena, group, file) : NULL;
    return (LinkFault){.problem =
                           arena_printf(arena, "it is a link to %s%s%s, which cannot be opened%s%s", file ? file : "",
                                        file ? ":" : "", path, cause ? ": " : "", cause ? cause : ""),
                       .leads_nowhere = !cause};
}

LinkFault link_fault(Arena *arena, hid_t group, const char *name) {
    const LinkFault fault = describe_link(arena, group, name);
    return fault.problem ? fault : (LinkFault){.problem = "out of memory"};
}

hid_t object_open(Arena *arena, const InputFile *file, const char *path) {
    const hid_t object = H5Oopen(file->id, path, H5P_DEFAULT);
    if (object < 0)
        record_failure(arena->ctx, STATUS_FAILED, "cannot open %s:%s: %s", file->name, path,
                       link_fault(arena, file->id, path).problem);
    return object;
}

ObjectKey object_key(hid_t object) {
    H5O_info_t info;
    if (H5Oget_info2(object, &info, H5O_INFO_BASIC) < 0)
        return (ObjectKey){0};
    return (ObjectKey){info.fileno, info.addr};
}

bool object_is_maimed_dataset(hid_t object) {
    enum { LAYOUT_MESSAGE = 8 }; // its number in the file format
    H5O_info_t info;
    return H5Iget_type(object) == H5I_DATATYPE && H5Oget_info2(object, &info, H5O_INFO_HDR) >= 0 &&
           (info.hdr.mesg.present >> LAYOUT_MESSAGE & 1);
}

const char *object_path(Arena *arena, hid_t object) {
    const ssize_t size = H5Iget_name(object, NULL, 0);
    char *path = size > 0 ? arena_allocate(arena, (size_t)size + 1, 1) : NULL;
    return path && H5Iget_name(object, path, (size_t)size + 1) > 0 ? path : NULL;
}

const char *object_file_name(Arena *arena, hid_t object) {
    const ssize_t size = H5Fget_name(object, NULL, 0);
    char *name = arena_allocate(arena, size > 0 ? (size_t)size + 1 : 1, 1);
    if (name && (size < 0 || H5Fget_name(object, name, (size_t)size + 1) < 0)) {
        record_failure(arena->ctx, STATUS_FAILED, "cannot tell an open file's name: %s", hdf5_error().text);
        return NULL;
    }
    return name;
}
