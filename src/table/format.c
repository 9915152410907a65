#include "table/format.h"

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

bool table_file_open(Context *ctx, const ReadOptions *options, const char *name, bool has_path, TableFile *file) {
    *file = (TableFile){.name = name};
    FileProbe probe = probe_open(name);
    Claim strongest = CLAIM_NONE;
    for (uint32_t i = 0; i < options->format_count && strongest < CLAIM_BY_CONTENTS; i++) {
        const InputFormat *format = options->formats[i].format;
        const Claim claim = format->recognise ? format->recognise(&probe, has_path) : CLAIM_NONE;
        if (claim > strongest) {
            strongest = claim;
            file->format = format;
        }
    }
    const bool ok = file->format ? !file->format->open || file->format->open(ctx, &probe, file)
                                 : fail(ctx, STATUS_FAILED, "%s is in no format that relmr reads", name);
    probe_close(&probe);
    return ok;
}

void table_file_close(TableFile *file) {
    if (file->format && file->format->close)
        file->format->close(file);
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
