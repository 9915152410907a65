#include "front/stats_file.h"

#include "output/draft.h"
#include "output/existing.h"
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

static bool check_not_output(Arena *arena, const char *path, const char *folder, const OutputOptions *output) {
    Target target;
    if (!target_parse(arena, output, &target) || !target.file)
        return !failed(arena->ctx);
    const char *file = target.file;
    const char *file_folder = folder_of(arena, file);
    if (!file_folder)
        return false;
    if (same_file(path, file) || (same_file(folder, file_folder) && strcmp(basename(path), basename(file)) == 0))
        return fail(arena->ctx, STATUS_USAGE, "--stats and -o both name '%s'; give the statistics their own file",
                    path);
    return true;
}

// Such as /dev/stderr, which has no contents to lose.
static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool check_path(Arena *arena, const char *path, const OutputOptions *output) {
    Context *ctx = arena->ctx;
    if (!*path || strcmp(path, "-") == 0)
        return fail(ctx, STATUS_USAGE, "--stats takes the name of a file, such as stats.json");
    const char *folder = folder_of(arena, path);
    if (!folder || !check_not_output(arena, path, folder, output))
        return false;
    if (is_stream(path))
        return access(path, W_OK) == 0 || cannot_write(ctx, path, errno);
    return target_check(ctx, &(Target){.kind = TARGET_STATS, .file = path}, output) &&
           (access(folder, W_OK | X_OK) == 0 || cannot_write(ctx, path, errno));
}

bool stats_file_check(Arena *arena, const char *path, const OutputOptions *output) {
    return (arena->ctx->rank != 0 || check_path(arena, path, output)) && comm_agree(arena->ctx);
}

static bool write_file(Context *ctx, const char *path, const OutputOptions *output, Bytes text) {
    if (!is_stream(path))
        return draft_write_alone(ctx, &(Target){.kind = TARGET_STATS, .file = path}, output, text);
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(ctx, path, errno);
    const bool written = fwrite(text.data, 1, text.size, file) == text.size || cannot_write(ctx, path, errno);
    return (fclose(file) == 0 || cannot_write(ctx, path, errno)) && written;
}

bool stats_file_write(Arena *arena, const char *path, const OutputOptions *output, const Stats *stats) {
    Context *ctx = arena->ctx;
    Buffer json = {0};
    // A job of nothing but views has not checked the path yet.
    const bool ok = stats_file_check(arena, path, output) && stats_json(ctx, stats, &json) &&
                    (ctx->rank != 0 || write_file(ctx, path, output, buffer_bytes(&json)));
    buffer_free(&json);
    return ok;
}
