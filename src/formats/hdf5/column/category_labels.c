// Arkouda deals out a category's labels over its locales as it does any array, apart from the rows. So a code counts
// among the labels of all locales, end to end. Their files are found by name, whichever of them the table has, from
// locale 0 up to the first that is absent. What is found is thus the start of the labels, and gives no code a wrong
// one.
#include "formats/hdf5/column/category_labels.h"

#include "base/budget.h"
#include "formats/hdf5/stream/storage.h"

#include <errno.h>
#include <unistd.h>

#define LOCALE_MARK "_LOCALE"

Bytes locale_number(const char *file) {
    const char *slash = strrchr(file, '/');
    Bytes number = {file, 0};
    for (const char *mark = slash ? slash : file; (mark = strstr(mark, LOCALE_MARK));) {
        mark += strlen(LOCALE_MARK);
        const size_t digits = strspn(mark, "0123456789");
        if (digits > 0 && (mark[digits] == '\0' || mark[digits] == '.'))
            number = (Bytes){mark, digits};
    }
    return number;
}

static bool name_locale(Context *ctx, const char *file, uint32_t locale, Buffer *name) {
    const Bytes number = locale_number(file);
    name->size = 0;
    return buffer_printf(ctx, name, "%.*s%0*u%s", (int)(number.data - file), file, (int)min_u64(number.size, 4), locale,
                         number.data + number.size);
}

typedef struct {
    Arena arena;
    const char *path;
    const Hdf5Column *stored;
    WholeColumn *labels;
    WholeColumn missing_codes;
} Gathering;

static bool gather(Gathering *gathering, const InputFile *file, const Hdf5Column *labels, DatasetRef missing) {
    Context *ctx = gathering->arena.ctx;
    const Hdf5Column codes = {.common = {.name = gathering->stored->common.name, .type = scalar_type(TYPE_INT64)},
                              .values = missing};
    return whole_column_extend(ctx, file, gathering->path, labels, max_u64(ctx->budget, SMALLEST_BUDGET) / 4,
                               gathering->labels) &&
           whole_column_extend(ctx, file, gathering->path, &codes, MIB, &gathering->missing_codes);
}

// Nothing has described this file, so its datasets get the checks that a description makes.
static bool check_dataset(Gathering *gathering, const InputFile *file, DatasetRef *source) {
    Arena *arena = &gathering->arena;
    if (!source->suffix)
        return true;
    const char *path = arena_printf(arena, "%s%s", path_before(gathering->path, source->suffix), source->suffix);
    if (!path)
        return false;
    const hid_t dataset = H5Dopen2(file->id, path, H5P_DEFAULT);
    const char *problem = dataset < 0 ? link_fault(arena, file->id, path).problem
                                      : storage_check(arena, dataset, file->name, source, &(StringList){0});
    hdf5_release(dataset);
    return problem ? fail(arena->ctx, STATUS_FAILED, "cannot read %s:%s, which holds some labels of \"%s\": %s",
                          file->name, path, gathering->stored->common.name, problem)
                   : !failed(arena->ctx);
}

static bool gather_locale(Gathering *gathering, const char *name) {
    Hdf5Column labels = *gathering->stored->labels;
    DatasetRef missing = gathering->stored->missing_code;
    InputFile file;
    const bool ok = input_file_open(gathering->arena.ctx, name, &file) &&
                    check_dataset(gathering, &file, &labels.values) &&
                    check_dataset(gathering, &file, &labels.offsets) && check_dataset(gathering, &file, &missing) &&
                    gather(gathering, &file, &labels, missing);
    input_file_close(&file);
    arena_reset(&gathering->arena);
    return ok;
}

static bool gather_locales(Gathering *gathering, const InputFile *own, Buffer *name) {
    Context *ctx = gathering->arena.ctx;
    bool ok = name_locale(ctx, own->name, 0, name);
    for (uint32_t locale = 1; ok && (access(name->data, F_OK) == 0 || errno != ENOENT); locale++)
        ok = gather_locale(gathering, name->data) && progress_advance(ctx, 0) &&
             name_locale(ctx, own->name, locale, name);
    reading_begin(ctx, own->name, own->stamp.size);
    return ok;
}

// UINT64_MAX where there is none.
static uint64_t missing_code(const Gathering *gathering) {
    const WholeColumn *codes = &gathering->missing_codes;
    return codes->count > 0 ? *(const uint64_t *)(const void *)codes->values.data : UINT64_MAX;
}

// Only locale 0 of one array has a missing code. Several show files that were saved apart, each with all its labels.
static bool gather_own_instead(Gathering *gathering, const InputFile *own, CategoryLabels *labels) {
    const Hdf5Column *stored = gathering->stored;
    category_labels_free(labels);
    whole_column_free(&gathering->missing_codes);
    return gather(gathering, own, stored->labels, stored->missing_code) &&
           (missing_code(gathering) < labels->all.count ||
            fail(gathering->arena.ctx, STATUS_FAILED,
                 "cannot read the column \"%s\" of %s: the files of its locales were not saved together, since several "
                 "have NA_Codes",
                 stored->common.name, own->name));
}

bool category_labels_load(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                          CategoryLabels *labels) {
    Buffer source = {0};
    if (stored->spans_locales && name_locale(ctx, file->name, 0, &source))
        (void)buffer_printf(ctx, &source, ":%s:%s", path, stored->values.suffix);
    if (failed(ctx) || (source.size > 0 && bytes_compare(buffer_bytes(&source), buffer_bytes(&labels->source)) == 0)) {
        buffer_free(&source);
        return !failed(ctx);
    }
    category_labels_free(labels);
    labels->source = source;
    Gathering gathering = {.arena.ctx = ctx, .path = path, .stored = stored, .labels = &labels->all};
    bool ok = stored->spans_locales ? gather_locales(&gathering, file, &labels->absent_file)
                                    : gather(&gathering, file, stored->labels, stored->missing_code);
    if (ok && gathering.missing_codes.count > 1)
        ok = gather_own_instead(&gathering, file, labels);
    if (ok && missing_code(&gathering) < labels->all.count)
        labels->all.nulls.data[missing_code(&gathering)] = 1;
    whole_column_free(&gathering.missing_codes);
    arena_free(&gathering.arena);
    return ok;
}

void category_labels_free(CategoryLabels *labels) {
    whole_column_free(&labels->all);
    buffer_free(&labels->source);
    buffer_free(&labels->absent_file);
}
