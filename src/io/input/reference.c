#include "io/input/reference.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

// Unlike strverscmp, this takes 09 as nine and not as a fraction, so that 9 < 010 and 02 < 010.
static int compare_naturally(const void *left, const void *right) {
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            const size_t a_digits = strspn(a, DIGITS);
            const size_t b_digits = strspn(b, DIGITS);
            const int order = a_digits == b_digits ? memcmp(a, b, a_digits) : (a_digits > b_digits ? 1 : -1);
            if (order != 0)
                return order;
            a += a_digits;
            b += b_digits;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return *a != *b ? (unsigned char)*a - (unsigned char)*b
                    : strcmp(*(const char *const *)left, *(const char *const *)right);
}

void sort_naturally(const char **names, size_t count) {
    if (count > 1)
        qsort(names, count, sizeof *names, compare_naturally);
}

static bool add_location(Arena *arena, Locations *locations, const char *file, const char *path) {
    locations->items = arena_grow(arena, locations->items, locations->count, sizeof(Location));
    const char *copy = arena_copy(arena, file, strlen(file));
    if (!locations->items || !copy)
        return false;
    locations->items[locations->count++] = (Location){copy, path};
    return true;
}

// Adds the files that `name` means. A file of that very name wins over reading it as a pattern.
static bool add_files(Arena *arena, Locations *locations, const char *name, const char *path) {
    struct stat status;
    if (stat(name, &status) == 0)
        return add_location(arena, locations, name, path);
    if (!is_pattern(name) && name[0] != '~')
        return true;
    glob_t matches = {0};
    const int outcome = glob(name, GLOB_NOSORT | GLOB_TILDE, NULL, &matches);
    bool ok = outcome != GLOB_NOSPACE || fail(arena->ctx, STATUS_FAILED, "out of memory while matching %s", name);
    if (outcome == 0) {
        sort_naturally((const char **)matches.gl_pathv, matches.gl_pathc);
        for (size_t i = 0; ok && i < matches.gl_pathc; i++)
            if (stat(matches.gl_pathv[i], &status) == 0 ? !S_ISDIR(status.st_mode) : is_pattern(name))
                ok = add_location(arena, locations, matches.gl_pathv[i], path);
    }
    globfree(&matches);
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

static bool expand_line(Arena *arena, const char *list, uint64_t number, char *line, Locations *locations) {
    Context *ctx = arena->ctx;
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line = trim(line);
    if (!line[0] || line[0] == '#' || expand_one(arena, line, locations))
        return true;
    const size_t size = strlen(ctx->message);
    (void)snprintf(ctx->message + size, sizeof ctx->message - size, " (line %llu of %s)", (unsigned long long)number,
                   list);
    return false;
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
