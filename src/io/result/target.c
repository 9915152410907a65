#include "io/result/target.h"

#include "io/hdf5/library.h"
#include "io/result/format.h"
#include "io/result/resume.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

static bool kind_by_extension(const char *name, size_t size, TargetKind *kind) {
    static const struct {
        const char *text;
        TargetKind kind;
    } extensions[] = {{".h5", TARGET_HDF5},  {".hdf5", TARGET_HDF5}, {".hdf", TARGET_HDF5},
                      {".he5", TARGET_HDF5}, {".csv", TARGET_CSV},   {".tsv", TARGET_TSV}};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        const size_t length = strlen(extensions[i].text);
        if (size >= length && strncasecmp(name + size - length, extensions[i].text, length) == 0) {
            *kind = extensions[i].kind;
            return true;
        }
    }
    return false;
}

// The length of FILE in FILE[:PATH], or 0 when nothing tells its kind. Files and folders may have colons in their
// names.
static size_t file_length(const char *text, TargetKind *kind) {
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        if (kind_by_extension(text, (size_t)(colon - text), kind))
            return (size_t)(colon - text);
    if (kind_by_extension(text, strlen(text), kind))
        return strlen(text);
    const char *path = strstr(text, ":/");
    *kind = TARGET_HDF5;
    return path ? (size_t)(path - text) : 0;
}

// With one slash before each name, and none at the end.
static const char *normal_group(Arena *arena, const char *path) {
    char *group = ARENA_NEW(arena, char, strlen(path) + 2);
    if (!group)
        return NULL;
    char *end = group;
    *group = '/';
    while (*path) {
        const size_t size = strcspn(path, "/");
        if (size > 1 || (size == 1 && *path != '.')) {
            *end++ = '/';
            end = mempcpy(end, path, size);
        }
        path += size + (path[size] == '/');
    }
    return group;
}

bool target_parse(Arena *arena, const char *text, Target *target) {
    *target = (Target){.kind = text ? TARGET_STREAM : TARGET_PREVIEW};
    if (!text || strcmp(text, "-") == 0)
        return true;
    const size_t length = file_length(text, &target->kind);
    if (length == 0)
        return fail(arena->ctx, STATUS_USAGE,
                    "cannot tell the format of the output '%s'; end its name in .h5, .csv or "
                    ".tsv, add :/PATH for an HDF5 file of another name, or use -o - for standard output",
                    text);
    const char *path = text[length] ? text + length + 1 : "";
    if (target->kind != TARGET_HDF5 && text[length])
        return fail(arena->ctx, STATUS_USAGE, "the output '%s' is text, which has no groups; leave out ':%s'", text,
                    path);
    target->file = arena_copy(arena, text, length);
    target->group = normal_group(arena, *path ? path : RESULT_DEFAULT_PATH);
    return target->file && target->group;
}

static bool is_same_file(const char *name, const struct stat *file) {
    struct stat other;
    return stat(name, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool table_reads(const Table *table, const struct stat *file) {
    for (uint32_t i = 0; i < table->file_count; i++)
        if (is_same_file(table->files[i], file))
            return true;
    return table->reference[0] == '@' && is_same_file(table->reference + 1, file);
}

bool target_check_not_input(Context *ctx, const char *file, const Table *const *inputs, uint32_t input_count) {
    struct stat status;
    if (stat(file, &status) != 0)
        return true;
    for (uint32_t i = 0; i < input_count; i++)
        if (table_reads(inputs[i], &status))
            return fail(ctx, STATUS_USAGE,
                        "the output '%s' is also an input ('%s'), and an input is never replaced; "
                        "write to another file",
                        file, inputs[i]->reference);
    return true;
}

// A walk from the root of a file down to the result's group, which stops at the first thing that lies beside it.
typedef struct {
    const char *rest; // of the group's path, from the name that is expected next
    hid_t next;       // the object of that name
    char other[256];
} Walk;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *info, void *state) {
    Walk *walk = state;
    const Bytes expected = {walk->rest, strcspn(walk->rest, "/")};
    if (info->type == H5L_TYPE_HARD && bytes_compare(bytes_of(name), expected) == 0) {
        walk->next = H5Oopen(group, name, H5P_DEFAULT);
        if (walk->next < 0)
            return -1;
        if (walk->rest[expected.size] == '\0' || H5Iget_type(walk->next) == H5I_GROUP)
            return 0;
    }
    (void)snprintf(walk->other, sizeof walk->other, "'%s'", name);
    return 1;
}

static herr_t visit_attribute(hid_t group, const char *name, const H5A_info_t *info, void *state) {
    (void)group;
    (void)info;
    Walk *walk = state;
    (void)snprintf(walk->other, sizeof walk->other, "the attribute '%s'", name);
    return 1;
}

static bool refuse_unreadable(Context *ctx, const Target *target) {
    return fail(ctx, STATUS_FAILED,
                "cannot tell what '%s' holds (%s), so it is not replaced; remove it or write to "
                "another file",
                target->file, hdf5_error().text);
}

static bool check_holds_only_group(Context *ctx, const Target *target, hid_t file) {
    Walk walk = {.rest = target->group + 1, .next = H5Gopen2(file, "/", H5P_DEFAULT)};
    if (walk.next < 0)
        return refuse_unreadable(ctx, target);
    // Everything lies under the root, so as PATH it only stands for an earlier result.
    bool arrived = *walk.rest == '\0' && result_is_marked(walk.next);
    while (!arrived && !failed(ctx)) {
        const hid_t group = walk.next;
        walk.next = H5I_INVALID_HID;
        herr_t found = H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, &walk);
        if (found == 0)
            found = H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, &walk);
        if (found < 0)
            (void)refuse_unreadable(ctx, target);
        if (found > 0)
            record_failure(ctx, STATUS_FAILED,
                           "'%s' already exists and holds %s besides the result's %s, so not even "
                           "--overwrite replaces it; write to another file",
                           target->file, walk.other, target->group);
        hdf5_release(group);
        const char *slash = strchr(walk.rest, '/');
        arrived = !slash || walk.next < 0;
        walk.rest = slash ? slash + 1 : "";
    }
    hdf5_release(walk.next);
    return !failed(ctx);
}

static bool check_hdf5_contents(Context *ctx, const Target *target) {
    const hid_t file = result_file_open(target->file);
    const bool ok = file < 0 ? refuse_unreadable(ctx, target) : check_holds_only_group(ctx, target, file);
    hdf5_release(file);
    return ok;
}

static bool check_contents(Context *ctx, const Target *target) {
    hdf5_silence();
    const htri_t is_hdf5 = H5Fis_hdf5(target->file);
    if (is_hdf5 < 0)
        return refuse_unreadable(ctx, target);
    if ((is_hdf5 > 0) != (target->kind == TARGET_HDF5))
        return fail(ctx, STATUS_FAILED,
                    "'%s' already exists and is %s HDF5 file, so not even --overwrite replaces it; "
                    "remove it or write to another file",
                    target->file, is_hdf5 ? "an" : "not an");
    return !is_hdf5 || check_hdf5_contents(ctx, target);
}

bool target_check(Context *ctx, const Target *target, const OutputOptions *options) {
    struct stat status;
    if (lstat(target->file, &status) != 0)
        return errno == ENOENT || fail(ctx, STATUS_FAILED, "cannot create '%s': %s", target->file, strerror(errno));
    if (!target_check_not_input(ctx, target->file, options->inputs, options->input_count))
        return false;
    if (stat(target->file, &status) != 0)
        return fail(ctx, STATUS_FAILED, "the output '%s' is a broken link: %s", target->file, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(ctx, STATUS_FAILED, "the output '%s' is %s; name a file, or use -o - for standard output",
                    target->file, S_ISDIR(status.st_mode) ? "a folder" : "a device or pipe");
    uint64_t digest = 0;
    if (!options->overwrite && options->resume && !resume_recognise(target, &digest))
        return fail(
            ctx, STATUS_FAILED, "the output '%s' already exists, and %s; add --overwrite to replace it", target->file,
            target->kind == TARGET_HDF5 ? "relmr did not make it" : "relmr has no record of making it as it is");
    if (!options->overwrite && !options->resume)
        return fail(ctx, STATUS_FAILED, "the output '%s' already exists; add --overwrite to replace it", target->file);
    return status.st_size == 0 || check_contents(ctx, target);
}
