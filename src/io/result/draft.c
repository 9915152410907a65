// Rank 0 holds a lock on its draft for as long as it lives. So a draft that can be locked was left by a killed run.
#include "io/result/draft.h"

#include "io/result/resume.h"
#include "shuffle/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// The output's name is cut so that the draft's stays legal.
enum { NAME_BYTES_KEPT = 200, CREATE_ATTEMPTS = 16 };

enum { TRIMMING_BYTES = 4 << 20 };

DIR *draft_folder(const Draft *draft) {
    char folder[PATH_MAX];
    const char *path = draft->path.data;
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    return opendir(folder);
}

static bool find_destination(Draft *draft) {
    char resolved[PATH_MAX];
    const char *file = draft->target->file;
    return buffer_printf(draft->ctx, &draft->destination, "%s", realpath(file, resolved) ? resolved : file);
}

static bool choose_name(Draft *draft) {
    const char *destination = draft->destination.data;
    const char *name = basename(destination);
    size_t kept = strnlen(name, NAME_BYTES_KEPT);
    while (kept > 0 && ((unsigned char)name[kept] & 0xC0) == 0x80)
        kept--; // some file systems refuse half a character
    const uint64_t tag = (uint64_t)getpid() << 40 ^ (uint64_t)(clock_seconds() * 1e9);
    draft->path.size = 0;
    return buffer_printf(draft->ctx, &draft->path, "%.*s.%.*s" DRAFT_MARK "%0*" PRIx64, (int)(name - destination),
                         destination, (int)kept, name, DRAFT_TAG_DIGITS, tag) &&
           buffer_append(draft->ctx, &draft->path, "", 1);
}

// False when another run's sweep came between the creation and the lock. Without locks nothing is ever swept.
static bool claim(const Draft *draft) {
    if (flock(draft->descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    return access(draft->path.data, F_OK) == 0;
}

static bool create(Draft *draft) {
    int error = EEXIST;
    for (int attempt = 0; attempt < CREATE_ATTEMPTS && error == EEXIST; attempt++) {
        if (!choose_name(draft))
            return false;
        draft->descriptor = open(draft->path.data, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (draft->descriptor < 0) {
            error = errno;
            continue;
        }
        draft->owned = claim(draft);
        if (draft->owned)
            return true;
        (void)close(draft->descriptor);
        draft->descriptor = -1;
    }
    return fail(draft->ctx, STATUS_FAILED, "cannot create '%s': %s%s", draft->target->file, strerror(error),
                error == ENOENT ? "; make its folder first" : "");
}

static bool open_on(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options, bool this_rank) {
    *draft = (Draft){.ctx = ctx, .target = target, .options = options, .descriptor = -1};
    if (ctx->rank == 0 && !(find_destination(draft) && create(draft)))
        return false;
    if (!comm_broadcast(ctx, &draft->path, 0))
        return false;
    if (this_rank && ctx->rank != 0 && (draft->descriptor = open(draft->path.data, O_RDWR | O_CLOEXEC)) < 0)
        return fail(ctx, STATUS_FAILED,
                    "rank %u cannot open the output '%s': %s; its folder must be one that all nodes "
                    "share",
                    ctx->rank, target->file, strerror(errno));
    return comm_agree(ctx);
}

bool draft_open(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options) {
    return open_on(ctx, draft, target, options, true);
}

bool draft_try(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options) {
    return open_on(ctx, draft, target, options, comm_node(ctx).rank == 0);
}

void draft_close(Draft *draft) {
    if (draft->descriptor >= 0)
        (void)close(draft->descriptor);
    if (draft->owned)
        (void)unlink(draft->path.data);
    buffer_free(&draft->path);
    buffer_free(&draft->destination);
}

bool draft_fail(const Draft *draft, int error) {
    return fail(draft->ctx, STATUS_FAILED, "cannot write '%s': %s%s", draft->target->file, strerror(error),
                error == ENOSPC || error == EDQUOT ? "; free some space or write elsewhere" : "");
}

// Advances `offset`. A caller passes at most READER_SPANS pages or one value, which is far below the 2 GiB of a call.
static bool write_spans(const Draft *draft, uint64_t *offset, const Bytes *spans, size_t count) {
    struct iovec parts[READER_SPANS];
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct iovec){(void *)spans[i].data, spans[i].size};
    size_t done = 0;
    for (size_t first = 0;;) {
        for (; first < count && done >= parts[first].iov_len; first++)
            done -= parts[first].iov_len;
        if (first == count)
            return true;
        parts[first] = (struct iovec){(char *)parts[first].iov_base + done, parts[first].iov_len - done};
        const ssize_t written = pwritev(draft->descriptor, parts + first, (int)(count - first), (off_t)*offset);
        if (written == 0 || (written < 0 && errno != EINTR))
            return draft_fail(draft, written ? errno : EIO);
        done = written < 0 ? 0 : (size_t)written;
        *offset += done;
    }
}

bool draft_write(const Draft *draft, uint64_t offset, Bytes bytes) {
    return write_spans(draft, &offset, &bytes, 1);
}

bool draft_write_on(const Draft *draft, HugePages *huge, uint64_t *offset, const Bytes *spans, size_t count) {
    if (!huge->end)
        return write_spans(draft, offset, spans, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; done < spans[i].size;) {
            Bytes part = {spans[i].data + done, spans[i].size - done};
            if (!huge_pages_copy(huge, *offset, &part) && !draft_write(draft, *offset, part))
                return false;
            *offset += part.size;
            done += part.size;
        }
    }
    return true;
}

bool draft_write_bucket(const Draft *draft, uint64_t offset, Store *store, uint32_t bucket, uint64_t rows) {
    const uint64_t start = offset;
    const uint64_t size = max_u64(1, store_bucket_bytes(store, bucket));
    HugePages huge = huge_pages_for(draft->descriptor, offset, size);
    BucketReader reader = bucket_reader(store, bucket, READ_CONSUME);
    bool ok = true;
    while (ok && bucket_next(&reader)) {
        // The file's cache can then have the memory that the rows have left.
        if (size > TRIMMING_BYTES)
            page_pool_trim(&draft->ctx->pages);
        const uint64_t reported = share_start(rows, offset - start, size);
        ok = draft_write_on(draft, &huge, &offset, reader.spans, reader.span_count) &&
             progress_advance(draft->ctx, share_start(rows, offset - start, size) - reported);
    }
    huge_pages_close(&huge);
    return bucket_close(&reader) && ok;
}

static int rename_without_replacing(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    // NFS and Lustre lack the flag, but a hard link does not replace either.
    if ((errno != EINVAL && errno != ENOSYS) || link(from, to) != 0)
        return -1;
    (void)unlink(from);
    return 0;
}

static bool take_name(Draft *draft) {
    const char *destination = draft->destination.data;
    // Hours may have passed since the first look.
    const OutputOptions *options = draft->options;
    const bool is_text = draft->target->kind != TARGET_HDF5;
    if (!target_check(draft->ctx, draft->target, options) ||
        (is_text && !resume_record(draft->ctx, draft->target, draft->path.data, options)))
        return false;
    struct stat old;
    const bool replacing = (options->overwrite || options->resume) && stat(destination, &old) == 0;
    if (replacing)
        (void)fchmod(draft->descriptor, old.st_mode & ACCESSPERMS); // not every file system has modes
    if ((replacing ? rename : rename_without_replacing)(draft->path.data, destination) != 0)
        return fail(draft->ctx, STATUS_FAILED, "cannot give the result the name '%s': %s", draft->target->file,
                    strerror(errno));
    draft->owned = false;
    return true;
}

// A folder that may not be read cannot be synced, and some file systems have no need to.
static bool sync_folder(const Draft *draft) {
    DIR *folder = draft_folder(draft);
    const int error = folder && fsync(dirfd(folder)) == 0 ? 0 : errno;
    if (folder)
        (void)closedir(folder);
    return error == 0 || error == EACCES || error == EINVAL ||
           fail(draft->ctx, STATUS_FAILED, "'%s' is whole, but its folder could not be synced: %s", draft->target->file,
                strerror(error));
}

bool draft_sync(const Draft *draft) {
    return fsync(draft->descriptor) == 0 || draft_fail(draft, errno);
}

bool draft_publish(Draft *draft) {
    Context *ctx = draft->ctx;
    if (!draft_sync(draft))
        return false;
    // Rank 0 keeps its lock until the draft has its name, so it closes a duplicate to hear of a late error.
    const int closing = ctx->rank == 0 ? dup(draft->descriptor) : draft->descriptor;
    if (ctx->rank != 0)
        draft->descriptor = -1;
    if (closing < 0 || close(closing) != 0)
        return draft_fail(draft, errno);
    return comm_agree(ctx) && (ctx->rank != 0 || (take_name(draft) && sync_folder(draft))) && comm_agree(ctx);
}
