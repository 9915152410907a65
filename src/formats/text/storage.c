// Text that is inflated or piped may have no end, and its header cannot be read before its size is known. So whenever
// it has grown fourfold, what there is so far is checked against the limit on a row's length.
#include "formats/text/storage.h"

#include "data/store/spill_file.h"
#include "table/files/read_at.h"

#include <fcntl.h>
#include <poll.h>

enum {
    FIRST_CHECK_BYTES = TEXT_LONGEST_RECORD + (4 << 20),
    GROWTH = 4,
    USUAL_RATIO = 20, // text that inflates less than this is soon over
    POINTS_PER_RANK = 8,
    FEWEST_POINTS = 32, // so that the last lines are soon found
    MOST_POINTS = 128,
    PIPED_BYTES = 256 << 10,
    WAIT_MILLISECONDS = 100,
};

// Stops at any other flaw, which the census reports.
static bool check_records(TextFile *file, const TextHeader *header) {
    TextField field;
    uint64_t line = header->lines + 1;
    for (bool ok = text_seek(file, header->start); ok;) {
        Record record = {.fields = &field, .capacity = 1};
        const RecordKind kind = record_split(&header->dialect, file->at, file->end, false, &record);
        if (kind == RECORD_FIELDS || kind == RECORD_COMMENT) {
            line += record.has_quotes ? count_line_ends(file->at, record.next) : 1;
            file->at = record.next;
        } else if (file->end - file->at > TEXT_LONGEST_RECORD) {
            return fail(file->ctx, STATUS_FAILED, "%s, line %llu: " LONG_RECORD_CAUSE, file->name,
                        (unsigned long long)line);
        } else if (kind != RECORD_PARTIAL || file->bytes_read + MIB > file->storage.size) {
            return true;
        } else {
            ok = text_refill(file);
        }
    }
    return false;
}

static bool check_partial_text(Context *ctx, const char *name, TextStorage storage, const TextOptions *options) {
    Arena arena = {.ctx = ctx};
    TextHeader header;
    TextFile file = {.descriptor = -1};
    storage.is_partial = true;
    const bool ok = header_read(&arena, name, &storage, options, &header) &&
                    (header.width == 0 ||
                     (text_open(ctx, name, options->encoding, &storage, &file) && check_records(&file, &header)));
    text_close(&file);
    arena_free(&arena);
    return ok;
}

static bool describe_gzip(Arena *arena, GzipFile file, TextStorage storage, uint64_t points, const TextOptions *options,
                          TextHeader *header) {
    GzipIndexer indexer = {.inflater.file = file,
                           .most_points = (uint32_t)clamp_u64(points, FEWEST_POINTS, MOST_POINTS)};
    bool ok = true;
    for (uint64_t enough = FIRST_CHECK_BYTES; ok && !gzip_index_is_complete(&indexer); enough *= GROWTH) {
        ok = gzip_index_extend(&indexer, enough);
        storage.size = indexer.inflater.text_offset;
        storage.index = gzip_index_view(&indexer);
        if (ok && !gzip_index_is_complete(&indexer) &&
            storage.size / USUAL_RATIO > inflater_file_offset(&indexer.inflater))
            ok = check_partial_text(file.ctx, file.name, storage, options);
    }
    ok = ok && header_read(arena, file.name, &storage, options, header) &&
         gzip_index_keep(arena, &header->storage.index, points);
    gzip_indexer_free(&indexer);
    return ok;
}

// False after a failure too.
static bool is_gzip(Context *ctx, const char *name, int descriptor) {
    char start[sizeof GZIP_MARK - 1];
    const int error = read_at(descriptor, 0, start, sizeof start);
    return error == 0
               ? memcmp(start, GZIP_MARK, sizeof start) == 0
               : error != READ_CUT_SHORT && fail(ctx, STATUS_FAILED, "cannot read %s: %s", name, strerror(error));
}

static bool measure(Context *ctx, const char *name, int descriptor, TextStorage *storage) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s", name, strerror(errno));
    storage->stamp = stamp_of(&status);
    storage->size = storage->stamp.size;
    return true;
}

static bool describe_open(Arena *arena, GzipFile file, bool is_spooled, uint64_t points, const TextOptions *options,
                          TextHeader *header) {
    TextStorage storage = {.is_spooled = is_spooled};
    if (!measure(file.ctx, file.name, file.descriptor, &storage))
        return false;
    file.size = storage.size;
    return is_gzip(file.ctx, file.name, file.descriptor)
               ? describe_gzip(arena, file, storage, points, options, header)
               : !failed(file.ctx) && header_read(arena, file.name, &storage, options, header);
}

bool text_file_describe(Arena *arena, const char *name, uint64_t file_count, const TextOptions *options,
                        TextHeader *header) {
    Context *ctx = arena->ctx;
    const GzipFile file = {.ctx = ctx, .name = name, .descriptor = open(name, O_RDONLY | O_CLOEXEC)};
    const bool ok = describe_open(
        arena, file, false, (uint64_t)POINTS_PER_RANK * (ctx->ranks - 1) / max_u64(file_count, 1), options, header);
    if (file.descriptor >= 0)
        (void)close(file.descriptor);
    return ok;
}

// Sets `size` to 0 at the end. Waiting is cut into steps, so that a stop or another rank's failure is heard.
static bool read_piped(Context *ctx, char *block, size_t *size) {
    while (progress_advance(ctx, 0)) {
        const int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, WAIT_MILLISECONDS);
        const ssize_t got = ready > 0 ? read(STDIN_FILENO, block, PIPED_BYTES) : -1;
        *size = got > 0 ? (size_t)got : 0;
        if (got >= 0)
            return true;
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return fail(ctx, STATUS_FAILED, "cannot read " STANDARD_INPUT_NAME ": %s", strerror(errno));
    }
    return false;
}

static bool fill_spool(Context *ctx, const TextOptions *options) {
    const int spool = fileno(ctx->spool);
    char *block = allocate(ctx, 1, PIPED_BYTES);
    TextStorage storage = {.is_spooled = true};
    size_t size = 1;
    bool ok = block != NULL;
    for (uint64_t total = 0, next_check = FIRST_CHECK_BYTES; ok && size > 0; total += size) {
        if (total >= next_check && !is_gzip(ctx, STANDARD_INPUT_NAME, spool)) {
            ok = !failed(ctx) && measure(ctx, STANDARD_INPUT_NAME, spool, &storage) &&
                 check_partial_text(ctx, STANDARD_INPUT_NAME, storage, options);
            next_check *= GROWTH;
        }
        ok = ok && read_piped(ctx, block, &size) &&
             ((fwrite(block, 1, size, ctx->spool) == size && fflush(ctx->spool) == 0) ||
              scratch_refuse(ctx, "keep " STANDARD_INPUT_NAME " in", strerror(errno)));
    }
    free(block);
    return ok;
}

bool standard_input_describe(Arena *arena, const TextOptions *options, TextHeader *header) {
    Context *ctx = arena->ctx;
    if (!ctx->spool && (ctx->spool = scratch_stream_open(ctx)))
        ctx->is_spool_whole = fill_spool(ctx, options);
    if (!ctx->is_spool_whole)
        return fail(ctx, STATUS_FAILED, "a part of " STANDARD_INPUT_NAME " was lost in an earlier failure");
    return describe_open(arena, (GzipFile){.ctx = ctx, .name = STANDARD_INPUT_NAME, .descriptor = fileno(ctx->spool)},
                         true, 0, options, header);
}
