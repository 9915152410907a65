#include "table/files/reference.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static bool add_location(Arena *arena, Locations *locations, const char *file, const char *path) {
    locations->items = arena_grow(arena, locations->items, locations->count, sizeof(Location));
    const char *copy = arena_copy(arena, file, strlen(file));
    if (!locations->items || !copy)
        return false;
    locations->items[locations->count++] = (Location){copy, path, 0};
    return true;
}

void warn_of_skipped(Context *ctx, const char *first, uint32_t count, const char *place, const char *wanted) {
    if (count == 1)
        warning(ctx, "skipped %s, since that %s has no such %s", first, place, wanted);
    else if (count > 1)
        warning(ctx, "skipped %s and %u more, since those %ss have no such %s", first, count - 1, place, wanted);
}

// Adds the files that `name` means. A file of that very name wins over reading it as a pattern.
static bool add_files(Arena *arena, Locations *locations, const char *name, const char *path) {
    struct stat status;
    if (stat(name, &status) == 0)
        return add_location(arena, locations, name, path);
    if (!is_pattern(name) && name[0] != '~')
        return true;
    Matches matches = {0};
    bool ok = pattern_match(arena, name, &matches);
    for (uint32_t i = 0; ok && i < matches.count; i++)
        ok = add_location(arena, locations, matches.files[i], path);
    if (ok && matches.count > 0)
        warn_of_skipped(arena->ctx, matches.first_skipped, matches.skipped_count, "folder", "file");
    return ok;
}

// The path with one slash before each name and none after. NULL when it is empty, or after a failure.
static const char *clean_path(Arena *arena, const char *typed) {
    char *path = typed[0] ? arena_allocate(arena, strlen(typed) + 2, 1) : NULL;
    if (!path)
        return NULL;
    size_t size = 0;
    path[size++] = '/';
    for (; *typed; typed++)
        if (*typed != '/' || path[size - 1] != '/')
            path[size++] = *typed;
    if (size > 1 && path[size - 1] == '/')
        path[size - 1] = '\0';
    return path;
}

static bool refuse_missing(Arena *arena, const char *reference) {
    const char *colon = strstr(reference, ":/") ? strstr(reference, ":/") : strrchr(reference, ':');
    const char *name = colon ? arena_copy(arena, reference, (size_t)(colon - reference)) : reference;
    struct stat status;
    if (!name)
        return false;
    if (!name[0])
        return fail(arena->ctx, STATUS_USAGE, "the table '%s' names no file; write FILE[:PATH]", reference);
    if (is_pattern(name))
        return fail(arena->ctx, STATUS_FAILED, "no file matches %s", name);
    return fail(arena->ctx, STATUS_FAILED, "cannot open %s: %s", name, strerror(stat(name, &status) ? errno : ENOENT));
}

// Files and paths may both hold colons, so the file is the longest beginning that names one.
static bool expand_one(Arena *arena, const char *reference, Locations *locations) {
    const uint32_t before = locations->count;
    const size_t size = strlen(reference);
    char *name = arena_copy(arena, reference, size);
    if (!name)
        return false;
    for (char *end = name + size; end; end = strrchr(name, ':')) {
        *end = '\0';
        const char *path = end == name + size ? NULL : clean_path(arena, reference + (end - name) + 1);
        if (failed(arena->ctx) || !add_files(arena, locations, name, path))
            return false;
        if (locations->count > before)
            return true;
    }
    return refuse_missing(arena, reference);
}

static char *trim(char *line) {
    size_t size = strlen(line);
    while (size > 0 && isspace((unsigned char)line[size - 1]))
        line[--size] = '\0';
    return line + strspn(line, " \t");
}

bool blame_list_line(Context *ctx, const char *list, uint64_t line) {
    const size_t size = strlen(ctx->message);
    (void)snprintf(ctx->message + size, sizeof ctx->message - size, " (line %llu of %s)", (unsigned long long)line,
                   list);
    return false;
}

static bool expand_line(Arena *arena, const char *list, uint64_t number, char *line, Locations *locations) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line = trim(line);
    const uint32_t before = locations->count;
    if (line[0] && line[0] != '#' && !expand_one(arena, line, locations))
        return blame_list_line(arena->ctx, list, number);
    for (uint32_t i = before; i < locations->count; i++)
        locations->items[i].line = number;
    return true;
}

static bool expand_list(Arena *arena, const char *list, Locations *locations) {
    Context *ctx = arena->ctx;
    FILE *stream = fopen(list, "r");
    if (!stream)
        return fail(ctx, STATUS_FAILED, "cannot open the list %s: %s", list, strerror(errno));
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    ssize_t size = 0;
    for (uint64_t number = 1; ok && (size = getline(&line, &capacity, stream)) >= 0; number++) {
        if (strlen(line) != (size_t)size || line[0] == '\x89')
            ok = fail(ctx, STATUS_FAILED, "the list %s is not UTF-8 text with one table a line", list);
        else
            ok = expand_line(arena, list, number, line, locations);
    }
    if (ok && !feof(stream))
        ok = fail(ctx, STATUS_FAILED, "cannot read the list %s: %s", list, strerror(errno));
    free(line);
    (void)fclose(stream);
    return ok && (locations->count > 0 || fail(ctx, STATUS_FAILED, "the list %s names no table", list));
}

bool reference_expand(Arena *arena, const char *reference, Locations *locations) {
    return reference[0] == '@' ? expand_list(arena, reference + 1, locations) : expand_one(arena, reference, locations);
}

bool reference_exists(const Context *ctx, const char *reference) {
    Context trial = {.ranks = 1, .settings = ctx->settings, .budget = ctx->budget};
    Arena arena = {.ctx = &trial};
    const bool exists = expand_one(&arena, reference, &(Locations){0});
    arena_free(&arena);
    return exists;
}
