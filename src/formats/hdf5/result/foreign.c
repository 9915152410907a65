#include "formats/hdf5/result/foreign.h"

#include "formats/hdf5/result/format.h"

#include <stdlib.h>

typedef struct {
    Arena *arena;
    bool is_result; // the group at hand, so that relmr's own attributes belong
    const char *found;
} AttributeSearch;

static herr_t visit_attribute(hid_t group, const char *name, const H5A_info_t *info, void *state) {
    (void)group;
    (void)info;
    AttributeSearch *search = state;
    if (search->is_result && strncmp(name, "relmr_", strlen("relmr_")) == 0)
        return 0;
    search->found = arena_printf(search->arena, "the attribute '%s'", name);
    return 1;
}

static const char *foreign_attribute(Arena *arena, hid_t group, bool is_result) {
    AttributeSearch search = {arena, is_result, NULL};
    return H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, &search) < 0
               ? "attributes that cannot be read"
               : search.found;
}

static int compare_links(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// The first link of a group that is not among `own`, which this sorts.
static const char *foreign_link(Arena *arena, const InputFile *file, hid_t group, StringList own) {
    StringList links = {0};
    const char *path = object_path(arena, group);
    if (!path || !group_links(arena, file, path, group, &links))
        return "a group that cannot be read";
    if (own.count > 0)
        qsort(own.items, own.count, sizeof *own.items, compare_links);
    for (uint32_t i = 0; i < links.count; i++)
        if (own.count == 0 || !bsearch(&links.items[i], own.items, own.count, sizeof *own.items, compare_links) ||
            !link_is_hard(group, links.items[i]))
            return arena_printf(arena, "'%s'", links.items[i]);
    return NULL;
}

static const char *foreign_in_column(Arena *arena, const InputFile *file, hid_t result, const char *link) {
    const hid_t group = H5Gopen2(result, link, H5P_DEFAULT);
    const char *parts[] = {RESULT_OFFSETS, RESULT_BYTES, RESULT_ITEMS, RESULT_ITEM_MASK};
    const char *found = group < 0 ? NULL : foreign_link(arena, file, group, (StringList){parts, COUNT_OF(parts)});
    hdf5_release(group);
    return found;
}

static const char *foreign_in_result(Arena *arena, const InputFile *file, hid_t group) {
    const ResultColumn *columns = NULL;
    uint32_t count = 0;
    StringList own = {0};
    const bool is_result = result_is_marked(group);
    if (is_result && !result_read_columns(arena, group, file->name, &columns, &count))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        if (!string_list_add(arena, &own, columns[i].link) ||
            !string_list_add(arena, &own, arena_printf(arena, "%s" RESULT_MASK_SUFFIX, columns[i].link)))
            return NULL;
    const char *found = foreign_link(arena, file, group, own);
    for (uint32_t i = 0; !found && i < count; i++)
        found = foreign_in_column(arena, file, group, columns[i].link);
    return found ? found : foreign_attribute(arena, group, is_result);
}

static const char *foreign_in_file(Arena *arena, const InputFile *file, const char *path) {
    char *names = arena_copy(arena, path, strlen(path));
    char *rest = NULL;
    const char *found = NULL;
    hid_t group = H5Gopen2(file->id, "/", H5P_DEFAULT);
    for (const char *name = names ? strtok_r(names, "/", &rest) : NULL; name && !found && !failed(arena->ctx);
         name = strtok_r(NULL, "/", &rest)) {
        found = foreign_link(arena, file, group, (StringList){&name, link_is_group(group, name)});
        found = found ? found : foreign_attribute(arena, group, false);
        if (!link_exists(group, name))
            break;
        const hid_t parent = group;
        group = H5Gopen2(parent, name, H5P_DEFAULT);
        hdf5_release(parent);
    }
    found = found || failed(arena->ctx) ? found : foreign_in_result(arena, file, group);
    hdf5_release(group);
    return found;
}

const char *result_find_foreign(Arena *arena, const Target *target) {
    Context *ctx = arena->ctx;
    InputFile file = {.name = target->file, .id = input_file_try(target->file), .ctx = ctx};
    if (file.id < 0) {
        record_failure(ctx, STATUS_FAILED, "%s", hdf5_error().text);
        return NULL;
    }
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    const char *found = foreign_in_file(arena, &file, target->group);
    hdf5_silence();
    input_file_close(&file);
    if (refusal.text[0]) { // the cause of whatever else went wrong
        context_forgive(ctx);
        record_failure(ctx, STATUS_FAILED, "%s", refusal.text);
    }
    return found;
}
