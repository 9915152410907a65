#include "front/job/job_outputs.h"

#include "front/run.h"
#include "front/stats_file.h"
#include "output/existing.h"
#include "shuffle/comm.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

// A file however it is spelt: by its inode, or if it is not there yet by its folder's inode and its name.
typedef struct {
    dev_t device;
    ino_t inode;
    const char *name; // "" for a file that exists
    const char *path; // as typed
    size_t offset;    // of the statement that writes it
} JobOutput;

static int compare_files(const void *first, const void *second) {
    const JobOutput *a = first;
    const JobOutput *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool identify(const char *path, JobOutput *file) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *file = (JobOutput){.device = status.st_dev, .inode = status.st_ino, .name = ""};
    return true;
}

static bool identify_new(Arena *scratch, const char *path, JobOutput *file) {
    const char *slash = strrchr(path, '/');
    const char *folder = slash ? arena_copy(scratch, path, (size_t)(slash + 1 - path)) : ".";
    if (!folder)
        return false;
    if (!identify(folder, file) || access(folder, W_OK | X_OK) != 0)
        return fail(scratch->ctx, STATUS_FAILED, "cannot write '%s': %s", path, strerror(errno));
    file->name = slash ? slash + 1 : path;
    return true;
}

static bool add_file(JobOutputs *outputs, Arena *scratch, const Target *target, const OutputOptions *options,
                     size_t offset) {
    Context *ctx = scratch->ctx;
    const char *path = arena_copy(outputs->arena, target->file, strlen(target->file));
    JobOutput file;
    // The first result is checked before its work anyway, and by then an output that is an input can be called so.
    // Without MPI the job may not get so far, and relmr_create_alone() promises the check.
    const bool checks = !outputs->options->explain && (outputs->added > 1 || !ctx->comm);
    if (!path || (checks && !target_check(ctx, target, options)))
        return false;
    if (identify(path, &file))
        outputs->existing++;
    else if (!identify_new(scratch, path, &file))
        return false;
    file.path = path;
    file.offset = offset;
    return buffer_append(ctx, &outputs->files, &file, sizeof file);
}

bool job_outputs_add(JobOutputs *outputs, Arena *scratch, const char *target, size_t offset) {
    Context *ctx = scratch->ctx;
    const relmr_options *options = outputs->options;
    const OutputOptions output = output_options(options, target);
    Target parsed;
    outputs->added++;
    if (!check_output(ctx, options, &output) || !target_parse(scratch, &output, &parsed) ||
        (ctx->rank == 0 && parsed.file && !add_file(outputs, scratch, &parsed, &output, offset)))
        return false;
    return options->explain || !options->stats || stats_file_check(scratch, options->stats, &output);
}

static size_t file_count(const JobOutputs *outputs) {
    return outputs->files.size / sizeof(JobOutput);
}

static const JobOutput *find_existing(const JobOutputs *outputs, const char *path) {
    JobOutput key;
    if (!outputs->existing || !outputs->files.data || !identify(path, &key))
        return NULL;
    return bsearch(&key, outputs->files.data, file_count(outputs), sizeof key, compare_files);
}

static bool check_job_file(const JobOutputs *outputs, const char *job_file) {
    Context *ctx = outputs->arena->ctx;
    const char *path = strcmp(job_file, "-") == 0 ? "/dev/stdin" : job_file;
    const JobOutput *output = find_existing(outputs, path);
    if (output)
        return fail_at(ctx, outputs->source, output->offset,
                       "the output '%s' is the job's own file; choose another name", output->path);
    const char *stats = outputs->options->stats;
    JobOutput job;
    JobOutput other;
    if (stats && identify(path, &job) && identify(stats, &other) && compare_files(&job, &other) == 0)
        return fail(ctx, STATUS_USAGE, "--stats '%s' is the job's own file; choose another name", stats);
    return true;
}

static bool check_together(JobOutputs *outputs, const char *job_file) {
    JobOutput *files = (JobOutput *)outputs->files.data;
    if (files)
        qsort(files, file_count(outputs), sizeof *files, compare_files);
    for (size_t i = 0; files && i < file_count(outputs); i++) {
        if (*files[i].name)
            outputs->first_missing = min_u64(outputs->first_missing, files[i].offset);
        if (i > 0 && compare_files(&files[i - 1], &files[i]) == 0)
            return fail_at(outputs->arena->ctx, outputs->source, max_u64(files[i - 1].offset, files[i].offset),
                           "two statements write '%s'; a file holds one result, so give each its own", files[i].path);
    }
    return !job_file || check_job_file(outputs, job_file);
}

bool job_outputs_finish(JobOutputs *outputs, const char *job_file) {
    Context *ctx = outputs->arena->ctx;
    outputs->first_missing = ctx->rank == 0 ? UINT64_MAX : 0;
    return (ctx->rank != 0 || check_together(outputs, job_file)) && comm_max(ctx, &outputs->existing, 1) &&
           comm_max(ctx, &outputs->first_missing, 1);
}

static bool check_input(const JobOutputs *outputs, size_t offset, const char *path) {
    const JobOutput *output = find_existing(outputs, path);
    return !output || output->offset <= offset ||
           fail_at(outputs->arena->ctx, outputs->source, output->offset,
                   "the output '%s' is an input of an earlier statement; choose another name", output->path);
}

bool job_outputs_check_inputs(const JobOutputs *outputs, size_t offset, const Table *const *tables, uint32_t count) {
    Context *ctx = outputs->arena->ctx;
    if (!outputs->existing)
        return true;
    for (uint32_t i = 0; ctx->rank == 0 && i < count; i++) {
        if (tables[i]->list && !check_input(outputs, offset, tables[i]->list))
            return false;
        for (uint32_t file = 0; file < tables[i]->file_count; file++)
            if (!check_input(outputs, offset, tables[i]->files[file]))
                return false;
    }
    return comm_agree(ctx);
}
