#include "formats/hdf5/result/format.h"

#include "base/limits.h"
#include "formats/hdf5/file/global_heap.h"

#include <ctype.h>
#include <stdio.h>

// Where the suffix begins that makes `name` the mask of one of `names`, or NULL.
static const char *mask_collision(const char *name, const char *const *names, size_t count) {
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, RESULT_MASK_SUFFIX) != 0)
        return NULL;
    const size_t stem = (size_t)(suffix - name);
    for (size_t i = 0; i < count; i++)
        if (strncmp(names[i], name, stem) == 0 && names[i][stem] == '\0')
            return suffix;
    return NULL;
}

static bool looks_escaped(const char *text) {
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

const char *result_link_name(Arena *arena, const char *const *names, size_t count, size_t index) {
    const char *name = names[index];
    if (*name == '\0')
        return "%00";
    const char *dot = strcmp(name, ".") == 0 ? name : mask_collision(name, names, count);
    char *link = arena_bytes(arena, 3 * strlen(name) + 1);
    if (!link)
        return NULL;
    char *end = link;
    for (const char *c = name; *c; c++) {
        if (*c == '/' || c == dot || looks_escaped(c))
            end += snprintf(end, 4, "%%%02X", (unsigned char)*c);
        else
            *end++ = *c;
    }
    *end = '\0';
    return link;
}

static hssize_t attribute_items(hid_t attribute) {
    const hid_t space = H5Aget_space(attribute);
    const hssize_t items = H5Sget_simple_extent_npoints(space);
    hdf5_release(space);
    return items;
}

// 0 when it cannot be read.
static uint64_t read_number(hid_t group, const char *name) {
    const hid_t attribute = H5Aopen(group, name, H5P_DEFAULT);
    uint64_t number = 0;
    const bool ok = attribute_items(attribute) == 1 && H5Aread(attribute, H5T_NATIVE_UINT64, &number) >= 0;
    hdf5_release(attribute);
    return ok ? number : 0;
}

bool result_read_digest(const char *name, const char *path, uint64_t *digest) {
    const hid_t file = input_file_try(name);
    const hid_t group = H5Gopen2(file, path, H5P_DEFAULT);
    const bool is_result = result_is_marked(group);
    *digest = read_number(group, RESULT_DIGEST_ATTRIBUTE);
    hdf5_release(group);
    hdf5_release(file);
    return is_result;
}

static bool move_to_arena(Arena *arena, char **strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *read = strings[i];
        strings[i] = arena_printf(arena, "%s", read ? read : "");
        (void)H5free_memory(read);
    }
    return !failed(arena->ctx);
}

// NULL when the attribute is not a list of strings, or after a failure.
static const char *const *read_strings(Arena *arena, hid_t group, const char *name, size_t *count) {
    const hid_t attribute = H5Aopen(group, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute);
    *count = (size_t)attribute_items(attribute);
    char **strings = *count <= LIMIT_COLUMNS && H5Tis_variable_str(type) > 0 ? ARENA_NEW(arena, char *, *count) : NULL;
    const bool ok = strings && attribute_fetch(arena->ctx, attribute, type, (void *)strings) >= 0 &&
                    move_to_arena(arena, strings, *count);
    hdf5_release(type);
    hdf5_release(attribute);
    return ok ? (const char *const *)strings : NULL;
}

bool result_read_columns(Arena *arena, hid_t group, const char *where, const ResultColumn **columns, uint32_t *count) {
    const uint64_t format = read_number(group, RESULT_FORMAT_ATTRIBUTE);
    if (format > RESULT_LATEST_FORMAT)
        return fail(arena->ctx, STATUS_FAILED,
                    "%s is a result in format %llu, and this relmr reads up to format %d; "
                    "use a later release",
                    where, (unsigned long long)format, RESULT_LATEST_FORMAT);
    size_t name_count = 0;
    size_t kind_count = 0;
    const char *const *names = read_strings(arena, group, RESULT_COLUMNS_ATTRIBUTE, &name_count);
    const char *const *kinds = read_strings(arena, group, RESULT_KINDS_ATTRIBUTE, &kind_count);
    if (format < RESULT_PLAIN_FORMAT || !names || !kinds || name_count != kind_count)
        return fail(arena->ctx, STATUS_FAILED,
                    "%s is marked as a result, but its relmr_* attributes are damaged; "
                    "delete " RESULT_FORMAT_ATTRIBUTE " to read it as a plain group",
                    where);
    ResultColumn *list = ARENA_NEW(arena, ResultColumn, name_count);
    if (!list)
        return false;
    for (size_t i = 0; i < name_count; i++) {
        Type type;
        list[i] = (ResultColumn){names[i], result_link_name(arena, names, name_count, i), strchr(kinds[i], '[') != NULL,
                                 format > RESULT_PLAIN_FORMAT,
                                 type_from_name(kinds[i], &type) ? type : scalar_type(TYPE_NULL)};
    }
    *columns = list;
    *count = (uint32_t)name_count;
    return !failed(arena->ctx);
}
