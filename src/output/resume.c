#include "output/resume.h"

#include "base/digest.h"
#include "output/writer.h"
#include "shuffle/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { STATE_BYTES = 64, LINE_BYTES = 96 };

static const char ATTRIBUTE[] = "user.relmr";

// Asks the server of a network file system, whose answers a node may otherwise remember for a minute.
static bool look_at(const char *file, struct statx *status) {
    return statx(AT_FDCWD, file, AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MTIME | STATX_CTIME, status) == 0;
}

static uint64_t add_time(uint64_t digest, struct statx_timestamp time) {
    return digest_add_number(digest_add_number(digest, (uint64_t)time.tv_sec), time.tv_nsec);
}

// The time of the last change to its inode shows a replacement that keeps the size and the date, as by `cp -p`.
static uint64_t add_file(uint64_t digest, const char *file) {
    struct statx status = {0};
    (void)look_at(file, &status); // the missing source of a virtual dataset counts as empty
    digest = digest_add_number(digest_add(digest, bytes_of(file)), status.stx_size);
    return add_time(add_time(digest, status.stx_mtime), status.stx_ctime);
}

// The ranks share out the files. A sum does not depend on how.
static bool find_digest(Context *ctx, OutputOptions *options, bool compresses) {
    uint64_t sum = 0;
    uint64_t position = 0;
    options->digest = 0;
    for (uint32_t i = 0; i < options->input_count; i++) {
        const Table *table = options->inputs[i];
        if (table->rank_starts)
            return true; // a table in memory may hold anything next time
        for (uint32_t file = 0; file < table->file_count; file++, position++)
            sum += position % ctx->ranks == ctx->rank ? add_file(position, table->files[file]) : 0;
    }
    if (!comm_sum(ctx, &sum, 1))
        return false;
    Compression compression;
    if (!compression_parse(ctx, options->compress, &compression))
        return false;
    sum += compresses ? (uint64_t)compression.level << CHAR_BIT | compression.method : 0;
    // Another release may give the same statement another meaning.
    if (options->recipe)
        options->digest = digest_add(digest_add_number(digest_add_number(options->recipe, options->escaping), sum),
                                     bytes_of(RELMR_VERSION));
    return true;
}

// Never through a link, which someone else may have put in a shared folder.
static FILE *open_record(const Target *target, bool appends) {
    char path[2 * PATH_MAX];
    const char *name = basename(target->file);
    (void)snprintf(path, sizeof path, "%.*s.%s.relmr", (int)(name - target->file), target->file, name);
    const int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | (appends ? O_WRONLY | O_APPEND | O_CREAT : O_RDONLY);
    const int descriptor = open(path, flags, DEFFILEMODE);
    FILE *record = descriptor < 0 ? NULL : fdopen(descriptor, appends ? "a" : "r");
    if (!record && descriptor >= 0)
        (void)close(descriptor);
    return record;
}

// What follows the digest on a line of the record.
static bool describe(const char *file, char text[STATE_BYTES]) {
    struct statx status;
    return look_at(file, &status) && snprintf(text, STATE_BYTES, " %llu %lld.%09u\n", status.stx_size,
                                              status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec) > 0;
}

static bool line_matches(const char *line, const char *state, uint64_t *digest) {
    char *rest = NULL;
    *digest = strtoull(line, &rest, 16);
    return strcmp(rest, state) == 0;
}

static bool find_in_record(const Target *target, const char *state, uint64_t *digest) {
    FILE *record = open_record(target, false);
    if (!record)
        return false;
    bool found = false;
    uint64_t noted = 0;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, record);) {
        if (!line_matches(line, state, &noted))
            continue;
        // Where times are coarse, two versions can look alike, and then neither is trusted.
        *digest = found && *digest != noted ? 0 : noted;
        found = true;
    }
    (void)fclose(record);
    return found;
}

static bool recognise_by_state(const Target *target, uint64_t *digest) {
    char state[STATE_BYTES];
    char line[LINE_BYTES] = "";
    (void)getxattr(target->file, ATTRIBUTE, line, sizeof line - 1);
    return describe(target->file, state) &&
           (line_matches(line, state, digest) || find_in_record(target, state, digest));
}

// Whether relmr made the target's file, and if so with which digest.
static bool recognise(const Target *target, uint64_t *digest) {
    struct stat status;
    if (stat(target->file, &status) != 0 || !S_ISREG(status.st_mode))
        return false; // opening a pipe would hang
    return target->format->read_digest ? target->format->read_digest(target, digest)
                                       : recognise_by_state(target, digest);
}

bool resume_is_untouched(const Target *target) {
    uint64_t digest = 0;
    // A result that carries its digest keeps it through any edit, which only the extended attribute can show.
    return recognise(target, &digest) &&
           (getxattr(target->file, ATTRIBUTE, NULL, 0) <= 0 || recognise_by_state(target, &digest));
}

bool resume_record(Context *ctx, const Target *target, const char *draft, const OutputOptions *options) {
    char state[STATE_BYTES];
    char line[LINE_BYTES];
    const bool is_described =
        describe(draft, state) && snprintf(line, sizeof line, "%016" PRIx64 "%s", options->digest, state) > 0;
    if (is_described)
        (void)setxattr(draft, ATTRIBUTE, line, strlen(line), 0); // not every file system has them
    if (!options->resume || target->format->read_digest)
        return true;
    FILE *record = is_described ? open_record(target, true) : NULL;
    const bool written = record && fputs(line, record) >= 0 && fflush(record) == 0 && fsync(fileno(record)) == 0;
    const int error = errno;
    if (record)
        (void)fclose(record);
    return written || fail(ctx, STATUS_FAILED, "cannot write the record that --resume keeps beside '%s': %s",
                           target->file, strerror(error));
}

bool resume_assess(Arena *arena, OutputOptions *options, bool *is_current) {
    Context *ctx = arena->ctx;
    Target target;
    *is_current = false;
    if (!target_parse(arena, options, &target))
        return false;
    if (!target.file)
        return true;
    if (!find_digest(ctx, options, target.format->compresses))
        return false;
    uint64_t stored = 0;
    uint64_t same = ctx->rank == 0 && options->resume && options->digest && recognise(&target, &stored) &&
                    stored == options->digest;
    if (!comm_max(ctx, &same, 1))
        return false;
    *is_current = same;
    return true;
}
