// The file is an array of extents. Pages are placed one after another in the extent being filled, and each extent
// counts the pages in it. One whose count falls to zero joins a list of free extents, which are used before the file
// grows.
#include "data/store/spill_file.h"

#include "data/store/nameless.h"

#include <assert.h>
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

// Space is handed out, and comes back, in extents. This many pages are a whole number of disk blocks.
enum { EXTENT_BYTES = 64 * PAGE_BYTES };

static const uint64_t NO_EXTENT = UINT64_MAX;

typedef struct {
    uint64_t pieces;    // that lie in it; the extent being filled counts one more
    uint64_t next_free; // while it is free; NO_EXTENT ends the list
} Extent;

struct SpillFile {
    Context *ctx;
    int descriptor;
    Buffer extents;      // an Extent for each
    uint64_t first_free; // or NO_EXTENT
    uint64_t filling;    // the extent that takes the next page, or NO_EXTENT
    uint64_t filled;     // bytes of that extent
};

bool scratch_refuse(Context *ctx, const char *action, const char *cause) {
    return fail(ctx, STATUS_FAILED,
                "rank %u cannot %s the scratch folder '%s': %s; give --scratch a folder with room, "
                "or raise --memory",
                ctx->rank, action, scratch_folder(ctx->scratch), cause);
}

static void warn_if_in_memory(Context *ctx, int descriptor) {
    struct statfs system;
    if (!ctx->scratch_checked && fstatfs(descriptor, &system) == 0 &&
        (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC))
        warning(ctx,
                "the scratch folder '%s' is itself in memory, so what spills there still counts against the "
                "job's memory; give --scratch a folder on a disk",
                scratch_folder(ctx->scratch));
    ctx->scratch_checked = true;
}

FILE *scratch_stream_open(Context *ctx) {
    const int descriptor = open_nameless(scratch_folder(ctx->scratch));
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    if (!stream)
        (void)scratch_refuse(ctx, "create a file in", strerror(errno));
    if (!stream && descriptor >= 0)
        (void)close(descriptor);
    return stream;
}

SpillFile *spill_file_open(Context *ctx) {
    SpillFile *file = allocate(ctx, 1, sizeof *file);
    if (!file)
        return NULL;
    *file = (SpillFile){ctx, open_nameless(scratch_folder(ctx->scratch)), {0}, NO_EXTENT, NO_EXTENT, 0};
    if (file->descriptor < 0) {
        (void)scratch_refuse(ctx, "create a file in", strerror(errno));
        free(file);
        return NULL;
    }
    warn_if_in_memory(ctx, file->descriptor);
    return file;
}

void spill_file_close(SpillFile *file) {
    if (!file)
        return;
    (void)close(file->descriptor);
    buffer_free(&file->extents);
    free(file);
}

bool scratch_check(Context *ctx) {
    SpillFile *file = spill_file_open(ctx);
    spill_file_close(file);
    return !failed(ctx);
}

static Extent *extent_at(const SpillFile *file, uint64_t index) {
    return (Extent *)file->extents.data + index;
}

static void leave_extent(SpillFile *file, uint64_t index) {
    Extent *extent = extent_at(file, index);
    assert(extent->pieces > 0);
    if (--extent->pieces)
        return;
    extent->next_free = file->first_free;
    file->first_free = index;
}

// Takes `count` extents in a row. More than one are for a very long row, and come from the end of the file.
static bool take_extents(SpillFile *file, uint64_t count, uint64_t *first) {
    *first = count == 1 && file->first_free != NO_EXTENT ? file->first_free : file->extents.size / sizeof(Extent);
    if (*first == file->first_free)
        file->first_free = extent_at(file, *first)->next_free;
    else if (!buffer_extend(file->ctx, &file->extents, count * sizeof(Extent)))
        return false;
    for (uint64_t i = 0; i < count; i++)
        *extent_at(file, *first + i) = (Extent){1, NO_EXTENT};
    return true;
}

bool spill_file_place(SpillFile *file, size_t size, uint64_t *offset) {
    uint64_t first = 0;
    if (size > EXTENT_BYTES) {
        const bool taken = take_extents(file, round_up(size, EXTENT_BYTES) / EXTENT_BYTES, &first);
        *offset = first * EXTENT_BYTES;
        return taken;
    }
    if (file->filling == NO_EXTENT || size > EXTENT_BYTES - file->filled) {
        if (!take_extents(file, 1, &first))
            return false;
        if (file->filling != NO_EXTENT)
            leave_extent(file, file->filling);
        file->filling = first;
        file->filled = 0;
    }
    *offset = file->filling * EXTENT_BYTES + file->filled;
    file->filled += size;
    extent_at(file, file->filling)->pieces++;
    return true;
}

void spill_file_release(SpillFile *file, uint64_t offset, size_t size) {
    for (uint64_t index = offset / EXTENT_BYTES; index * EXTENT_BYTES < offset + size; index++)
        leave_extent(file, index);
}

static bool transfer(SpillFile *file, const SpillPiece *pieces, size_t count, bool writing) {
    assert(count <= MOST_SPILL_PIECES);
    for (size_t first = 0, done = 0; first < count;) {
        struct iovec parts[MOST_SPILL_PIECES] = {{pieces[first].data + done, pieces[first].size - done}};
        int part_count = 1;
        for (size_t i = first + 1; i < count && pieces[i].offset == pieces[i - 1].offset + pieces[i - 1].size; i++)
            parts[part_count++] = (struct iovec){pieces[i].data, pieces[i].size};
        const off_t offset = (off_t)(pieces[first].offset + done);
        const ssize_t moved = writing ? pwritev(file->descriptor, parts, part_count, offset)
                                      : preadv(file->descriptor, parts, part_count, offset);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return scratch_refuse(file->ctx, writing ? "write to" : "read back from", strerror(moved ? errno : EIO));
        for (done += moved < 0 ? 0 : (size_t)moved; first < count && done >= pieces[first].size; first++)
            done -= pieces[first].size;
    }
    return true;
}

bool spill_file_write(SpillFile *file, const SpillPiece *pieces, size_t count) {
    for (size_t i = 0; i < count; i++)
        file->ctx->spilled_bytes += pieces[i].size;
    return transfer(file, pieces, count, true);
}

bool spill_file_read(SpillFile *file, const SpillPiece *pieces, size_t count) {
    return transfer(file, pieces, count, false);
}
