#include "output/target.h"

#include "formats/hdf5/result/format.h"

#include <strings.h>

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

Escaping target_escaping(const Target *target, const OutputOptions *options) {
    return options->escaping == ESCAPE_FORMULAS && !target->file ? ESCAPE_NOTHING : options->escaping;
}
