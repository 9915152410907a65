#include "api/stats_file.h"

#include "shuffle/comm.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(Context *ctx, const char *path, int cause) {
    return fail(ctx, STATUS_FAILED, "cannot write the statistics to '%s': %s", path, strerror(cause));
}

// With a slash at its end.
static const char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(arena, path, (size_t)(slash + 1 - path)) : "./";
}

static bool same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool check_not_output(Arena *arena, const char *path, const char *folder, const char *target) {
    if (!target)
        return true;
    const char *inside = strstr(target, ":/");
    const char *file = inside ? arena_copy(arena, target, (size_t)(inside - target)) : target;
    const char *file_folder = file ? folder_of(arena, file) : NULL;
    if (!file_folder)
        return false;
    if (same_file(path, file) || (same_file(folder, file_folder) && strcmp(basename(path), basename(file)) == 0))
        return fail(arena->ctx, STATUS_USAGE, "--stats and -o both name '%s'; give the statistics their own file",
                    path);
    return true;
}

static bool begins_as_json(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    const bool json = fgetc(file) == '{';
    (void)fclose(file);
    return json;
}

static bool check_path(Arena *arena, const char *path, const OutputOptions *output) {
    Context *ctx = arena->ctx;
    if (!*path || strcmp(path, "-") == 0)
        return fail(ctx, STATUS_USAGE, "--stats takes the name of a file, such as stats.json");
    const char *folder = folder_of(arena, path);
    if (!folder || !check_not_output(arena, path, folder, output->target))
        return false;
    struct stat status;
    if (stat(path, &status) != 0)
        return (errno == ENOENT && access(folder, W_OK | X_OK) == 0) || cannot_write(ctx, path, errno);
    if (S_ISDIR(status.st_mode))
        return cannot_write(ctx, path, EISDIR);
    if (access(path, W_OK) != 0)
        return cannot_write(ctx, path, errno);
    // A rerun replaces its statistics, but a slip such as `--stats data.h5` must cost nothing.
    if (S_ISREG(status.st_mode) && status.st_size > 0 && !output->overwrite && !begins_as_json(path))
        return fail(ctx, STATUS_FAILED, "--stats: '%s' exists and is not JSON; add --overwrite to replace it", path);
    return true;
}

bool stats_file_check(Arena *arena, const char *path, const OutputOptions *output) {
    Context *ctx = arena->ctx;
    return output_check_not_input(ctx, path, output->inputs, output->input_count) &&
           (ctx->rank != 0 || check_path(arena, path, output)) && comm_agree(ctx);
}

static bool write_file(Context *ctx, const char *path, Bytes text) {
    FILE *file = fopen(path, "w");
    if (!file)
        return cannot_write(ctx, path, errno);
    const bool written = fwrite(text.data, 1, text.size, file) == text.size || cannot_write(ctx, path, errno);
    return (fclose(file) == 0 || cannot_write(ctx, path, errno)) && written;
}

bool stats_file_write(Context *ctx, const char *path, const Stats *stats) {
    Buffer json = {0};
    const bool ok = stats_json(ctx, stats, &json) && (ctx->rank != 0 || write_file(ctx, path, buffer_bytes(&json)));
    buffer_free(&json);
    return ok;
}
