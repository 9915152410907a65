// The checks run from what nothing overrides to what --overwrite does: an input, anything but a regular file, another
// format, contents that relmr did not write. So a message advises --overwrite only where that will work. They are made
// before the work, and again just before the rename.
#include "output/existing.h"

#include "output/resume.h"
#include "output/writer.h"
#include "table/files/read_at.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 4096 };

static bool is_same_file(const char *name, const struct stat *file) {
    struct stat other;
    return stat(name, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool table_reads(const Table *table, const struct stat *file) {
    for (uint32_t i = 0; i < table->file_count; i++)
        if (is_same_file(table->files[i], file))
            return true;
    return table->list && is_same_file(table->list, file);
}

static bool check_not_input(Context *ctx, const char *file, const Table *const *inputs, uint32_t input_count) {
    struct stat status;
    if (stat(file, &status) != 0)
        return true;
    for (uint32_t i = 0; i < input_count; i++)
        if (table_reads(inputs[i], &status))
            return fail(ctx, STATUS_USAGE,
                        "the output '%s' is also an input ('%s'), and an input is never replaced; "
                        "write to another file",
                        file, inputs[i]->reference);
    return true;
}

static bool refuse_unreadable(Context *ctx, const Target *target, const char *cause) {
    return fail(ctx, STATUS_FAILED,
                "cannot tell what '%s' holds (%s), so it is not replaced; remove it or write to another file",
                target->file, cause);
}

static bool check_only_result(Context *ctx, const Target *target, uint64_t size) {
    // What goes wrong on the way is the cause of a refusal, and not an error of its own.
    Context trial = {.rank = ctx->rank, .ranks = 1};
    Arena arena = {.ctx = &trial};
    reading_begin(ctx, target->file, size);
    const char *foreign = target->format->find_foreign(&arena, target);
    reading_end(ctx);
    if (failed(&trial))
        (void)refuse_unreadable(ctx, target, trial.message);
    else if (foreign)
        record_failure(ctx, STATUS_FAILED,
                       "'%s' already exists and holds %s, which is no part of a result of relmr's at %s, so not even "
                       "--overwrite replaces it; remove it or write to another file",
                       target->file, foreign, target->group);
    arena_free(&arena);
    return !failed(ctx);
}

static bool check_same_format(Context *ctx, const Target *target, const OutputFormatList *formats, FileProbe *probe) {
    for (size_t i = 0; i < formats->file_count; i++) {
        const OutputFormat *format = formats->files[i];
        if (!format->is_marked)
            continue;
        const bool is_marked = format->is_marked(probe);
        if (probe->error != 0)
            return refuse_unreadable(ctx, target, read_problem(probe->error));
        if (is_marked != (format == target->format))
            return fail(ctx, STATUS_FAILED,
                        "'%s' already exists and is %s%s, so not even --overwrite replaces it; "
                        "remove it or write to another file",
                        target->file, is_marked ? "" : "not ", format->noun);
    }
    return true;
}

// Refuses what not even --overwrite replaces.
static bool check_contents(Context *ctx, const Target *target, const OutputFormatList *formats) {
    FileProbe probe = probe_open(target->file);
    const bool is_same = check_same_format(ctx, target, formats, &probe);
    probe_close(&probe);
    return is_same && (!target->format || !target->format->find_foreign || check_only_result(ctx, target, probe.size));
}

// A rerun replaces its statistics. No extension guards this name, so a slip must not cost a data file of any format.
static bool check_old_statistics(Context *ctx, const Target *target, bool overwrite) {
    static const char own[] = "{\n  \"version\": \"*\",\n  \"ranks\": *,\n  \"seconds\": *,\n  \"stopped\": *,\n"
                              "  \"outputs_written\": *";
    char head[HEAD_BYTES + 1] = "";
    FILE *file = fopen(target->file, "re");
    if (!file)
        return refuse_unreadable(ctx, target, strerror(errno));
    const size_t size = fread(head, 1, HEAD_BYTES, file);
    (void)fclose(file);
    if (strlen(head) < size)
        return fail(ctx, STATUS_FAILED,
                    "--stats: '%s' already exists and is not text, so not even --overwrite replaces it; "
                    "remove it or write to another file",
                    target->file);
    return overwrite || fnmatch(own, head, 0) == 0 ||
           fail(ctx, STATUS_FAILED,
                "--stats: '%s' already exists and is not relmr's statistics; add --overwrite to replace it",
                target->file);
}

bool target_check(Context *ctx, const Target *target, const OutputOptions *options) {
    struct stat status;
    if (lstat(target->file, &status) != 0)
        return errno == ENOENT || fail(ctx, STATUS_FAILED, "cannot create '%s': %s", target->file, strerror(errno));
    if (!check_not_input(ctx, target->file, options->inputs, options->input_count))
        return false;
    if (stat(target->file, &status) != 0)
        return fail(ctx, STATUS_FAILED, "the output '%s' is a broken link: %s", target->file, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(ctx, STATUS_FAILED, "the output '%s' is %s; name a file%s", target->file,
                    S_ISDIR(status.st_mode) ? "a folder" : "a device or pipe",
                    target->kind == TARGET_STATS ? "" : ", or use -o - for standard output");
    // First, so that --overwrite is advised only where it works.
    if (status.st_size > 0 && !check_contents(ctx, target, options->formats))
        return false;
    if (target->kind == TARGET_STATS)
        return status.st_size == 0 || check_old_statistics(ctx, target, options->overwrite);
    if (options->overwrite || (options->resume && resume_is_untouched(target)))
        return true;
    return fail(ctx, STATUS_FAILED, "the output '%s' already exists%s; add --overwrite to replace it", target->file,
                options->resume ? ", and relmr has no record of making it as it is" : "");
}
