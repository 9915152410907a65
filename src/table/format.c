#include "table/format.h"

#include "table/files/read_at.h"

const void *format_options(const ReadOptions *options, const InputFormat *format) {
    for (uint32_t i = 0; i < options->format_count; i++)
        if (options->formats[i].format == format)
            return options->formats[i].options;
    return NULL;
}

const InputFormat *format_holding(const Context *ctx, const ReadOptions *options, const char *name) {
    for (uint32_t i = 0; i < options->format_count; i++) {
        const InputFormat *format = options->formats[i].format;
        if (format->holds && format->holds(ctx, name))
            return format;
    }
    return NULL;
}

// Among the formats from `first` on.
static bool open_claimed(Context *ctx, FileProbe *probe, bool has_path, uint32_t first, TableFile *file) {
    const ReadOptions *options = file->options;
    Claim strongest = CLAIM_NONE;
    for (uint32_t i = first; i < options->format_count && strongest < CLAIM_BY_CONTENTS; i++) {
        const InputFormat *format = options->formats[i].format;
        const Claim claim = format->recognise ? format->recognise(probe, has_path) : CLAIM_NONE;
        if (claim > strongest) {
            strongest = claim;
            file->format = format;
        }
    }
    if (probe->descriptor >= 0 && probe->error) {
        file->format = NULL;
        return fail(ctx, STATUS_FAILED, "cannot read %s: %s", file->name, read_problem(probe->error));
    }
    return file->format ? !file->format->open || file->format->open(ctx, probe, file)
                        : fail(ctx, STATUS_FAILED, "%s is in no format that relmr reads", file->name);
}

bool table_file_open(Context *ctx, const ReadOptions *options, const char *name, bool has_path, TableFile *file) {
    *file = (TableFile){.name = name, .options = options};
    FileProbe probe = probe_open(name);
    const bool ok = open_claimed(ctx, &probe, has_path, 0, file);
    probe_close(&probe);
    return ok;
}

void table_file_close(TableFile *file) {
    if (file->format && file->format->close)
        file->format->close(file);
}

Claim view_recognise(FileProbe *probe, bool has_path) {
    (void)probe;
    (void)has_path;
    return CLAIM_BY_CONTENTS;
}

bool view_open(Context *ctx, FileProbe *probe, TableFile *file) {
    TableFile *viewed = file->handle = allocate(ctx, 1, sizeof *viewed);
    if (!viewed)
        return false;
    *viewed = (TableFile){.name = file->name, .options = file->options};
    const bool ok = open_claimed(ctx, probe, false, 1, viewed);
    file->stamp = viewed->stamp;
    return ok;
}

void view_close(TableFile *file) {
    if (file->handle)
        table_file_close(file->handle);
    free(file->handle);
}

static bool has_pieces_of(const Survey *survey, const InputFormat *format) {
    for (uint32_t p = 0; p < survey->piece_count; p++)
        if (survey->pieces[p].format == format)
            return true;
    return false;
}

bool formats_settle(Arena *arena, const ReadOptions *options, Survey *survey) {
    for (uint32_t i = 0; i < options->format_count; i++) {
        const InputFormat *format = options->formats[i].format;
        if (format->settle && has_pieces_of(survey, format) && !format->settle(arena, options, survey))
            return false;
    }
    return true;
}
