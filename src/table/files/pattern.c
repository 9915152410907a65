#include "table/files/pattern.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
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

typedef struct {
    Arena *arena;
    const char *pattern;
    Matches *matches;
} Walk;

// `folder` is empty for the working directory. An error that only says "not there" is none.
static bool excuse(const Walk *walk, const char *folder, int error) {
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG ||
           fail(walk->arena->ctx, STATUS_FAILED, "cannot search the folder %s for %s: %s", *folder ? folder : ".",
                walk->pattern, strerror(error));
}

static bool walk_on(const Walk *walk, const char *folder, const char *rest);

// `rest` is what the pattern has after `name`: nothing, or a slash and more.
static bool visit(const Walk *walk, const char *folder, const char *name, const char *rest, bool by_wildcard) {
    Matches *matches = walk->matches;
    const char *path = arena_printf(walk->arena, "%s%s", folder, name);
    struct stat status;
    if (!path || lstat(path, &status) != 0)
        return path && excuse(walk, folder, errno);
    // A link that leads nowhere may stand for a disk that is not mounted. As a file, it fails when it is opened.
    if (stat(path, &status) != 0 && *rest)
        return fail(walk->arena->ctx, STATUS_FAILED, "cannot follow the link %s for %s: %s", path, walk->pattern,
                    strerror(errno));
    if (S_ISDIR(status.st_mode) != (*rest != '\0'))
        return true;
    if (!*rest) {
        matches->files = arena_grow(walk->arena, matches->files, matches->count, sizeof *matches->files);
        return matches->files && (matches->files[matches->count++] = path);
    }
    const Matches before = *matches;
    const char *inside = arena_printf(walk->arena, "%s/", path);
    if (!inside || !walk_on(walk, inside, rest + strspn(rest, "/")))
        return false;
    if (by_wildcard && matches->count == before.count && matches->skipped_count == before.skipped_count &&
        matches->skipped_count++ == 0)
        matches->first_skipped = path;
    return true;
}

static bool visit_matching(const Walk *walk, const char *folder, const char *wildcard, const char *rest) {
    struct dirent **entries = NULL;
    const int count = scandir(*folder ? folder : ".", &entries, NULL, alphasort);
    bool ok = count >= 0 || excuse(walk, folder, errno);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && fnmatch(wildcard, name, FNM_PERIOD) == 0)
            ok = visit(walk, folder, name, rest, true);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool walk_on(const Walk *walk, const char *folder, const char *rest) {
    const size_t size = strcspn(rest, "/");
    const char *name = arena_copy(walk->arena, rest, size);
    if (!name)
        return false;
    return is_pattern(name) || strchr(name, '\\') ? visit_matching(walk, folder, name, rest + size)
                                                  : visit(walk, folder, name, rest + size, false);
}

// With a slash at its end, unless it is empty. Moves `*pattern` past it.
static const char *first_folder(Arena *arena, const char **pattern) {
    const char *folder = **pattern == '/' ? "/" : "";
    const size_t size = strcspn(*pattern, "/");
    const char *tilde = **pattern == '~' ? arena_copy(arena, *pattern, size) : NULL;
    glob_t home = {0};
    if (tilde && !is_pattern(tilde) && glob(tilde, GLOB_TILDE_CHECK, NULL, &home) == 0) {
        folder = arena_printf(arena, "%s/", home.gl_pathv[0]);
        *pattern += size;
    }
    globfree(&home);
    *pattern += strspn(*pattern, "/");
    return folder;
}

bool pattern_match(Arena *arena, const char *pattern, Matches *matches) {
    const Walk walk = {arena, pattern, matches};
    const char *folder = first_folder(arena, &pattern);
    if (failed(arena->ctx) || !walk_on(&walk, folder, pattern))
        return false;
    sort_naturally(matches->files, matches->count);
    return true;
}
