#include "output/target.h"

#include "output/writer.h"

#include <errno.h>

static const OutputFormat *format_by_extension(const OutputFormatList *formats, Bytes name) {
    for (size_t i = 0; i < formats->file_count; i++)
        if (has_extension(name, formats->files[i]->extensions))
            return formats->files[i];
    return NULL;
}

// The length of FILE in FILE[:PATH], or 0 when nothing tells its format. Files and folders may have colons in their
// names.
static size_t file_length(const OutputFormatList *formats, const char *text, const OutputFormat **format) {
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        if ((*format = format_by_extension(formats, (Bytes){text, (size_t)(colon - text)})))
            return (size_t)(colon - text);
    if ((*format = format_by_extension(formats, bytes_of(text))))
        return strlen(text);
    const char *path = strstr(text, ":/");
    *format = formats->files[0];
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

bool target_parse(Arena *arena, const OutputOptions *options, Target *target) {
    const char *text = options->target;
    *target = (Target){.kind = text ? TARGET_STREAM : TARGET_PREVIEW};
    if (!text || strcmp(text, "-") == 0)
        return true;
    const OutputFormat *format = NULL;
    const size_t length = file_length(options->formats, text, &format);
    if (length == 0)
        return fail(arena->ctx, STATUS_USAGE,
                    "cannot tell the format of the output '%s'; %s, or use -o - for standard output", text,
                    options->formats->naming_advice);
    const char *path = text[length] ? text + length + 1 : "";
    if (!format->default_group && text[length])
        return fail(arena->ctx, STATUS_USAGE, "the output '%s' is %s, which has no groups; leave out ':%s'", text,
                    format->noun, path);
    *target = (Target){TARGET_FILE, format, arena_copy(arena, text, length),
                       format->default_group ? normal_group(arena, *path ? path : format->default_group) : NULL};
    return !failed(arena->ctx);
}

Escaping target_escaping(const Target *target, const OutputOptions *options) {
    return options->escaping == ESCAPE_FORMULAS && !target->file ? ESCAPE_NOTHING : options->escaping;
}

bool target_fail_writing(Context *ctx, const Target *target, int error) {
    return fail(ctx, STATUS_FAILED, "cannot write '%s': %s%s", target->file, strerror(error),
                error == ENOSPC || error == EDQUOT ? "; free some space or write elsewhere" : "");
}
