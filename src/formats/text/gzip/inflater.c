#include "formats/text/gzip/inflater.h"

#include "table/files/read_at.h"

#include <limits.h>

enum { INPUT_BYTES = 64 << 10, TRAILER_BYTES = 8, WITH_GZIP_HEADER = MAX_WBITS + 16, WITHOUT_HEADER = -MAX_WBITS };

bool gzip_refuse(const GzipFile *file, const char *cause) {
    return fail(file->ctx, STATUS_FAILED, "cannot read %s, which is cut short or damaged: %s", file->name, cause);
}

bool gzip_read(const GzipFile *file, uint64_t offset, void *target, size_t size) {
    const int error = read_at(file->descriptor, offset, target, size);
    return error == 0 || fail(file->ctx, STATUS_FAILED, "cannot read %s: %s", file->name, read_problem(error));
}

static bool succeeded(const Inflater *inflater, int status) {
    const GzipFile *file = &inflater->file;
    if (status == Z_MEM_ERROR)
        return fail(file->ctx, STATUS_FAILED, "out of memory on rank %u, inflating %s", file->ctx->rank, file->name);
    return status == Z_OK || gzip_refuse(file, status == Z_BUF_ERROR  ? "its compressed text ends too early"
                                               : inflater->stream.msg ? inflater->stream.msg
                                                                      : zError(status));
}

static void move_to(Inflater *inflater, uint64_t offset) {
    inflater->loaded = min_u64(offset, inflater->file.size);
    inflater->stream.avail_in = 0;
}

bool inflater_start(Inflater *inflater, const GzipPoint *point) {
    z_stream *stream = &inflater->stream;
    inflater->state = point->is_inside ? GZIP_IN_BARE_BLOCKS : GZIP_BETWEEN_MEMBERS;
    inflater->text_offset = point->text_offset;
    move_to(inflater, point->file_offset);
    uint8_t shared = 0;
    return succeeded(inflater,
                     stream->state ? inflateReset2(stream, WITHOUT_HEADER) : inflateInit2(stream, WITHOUT_HEADER)) &&
           (point->bits == 0 ||
            (gzip_read(&inflater->file, point->file_offset - 1, &shared, 1) &&
             succeeded(inflater, inflatePrime(stream, point->bits, shared >> (CHAR_BIT - point->bits))))) &&
           (point->window.size == 0 ||
            succeeded(inflater,
                      inflateSetDictionary(stream, (const Bytef *)point->window.data, (uInt)point->window.size)));
}

bool inflater_copy(Inflater *target, Inflater *source) {
    (void)inflateEnd(&target->stream);
    target->state = source->state;
    target->text_offset = source->text_offset;
    const bool ok = succeeded(source, inflateCopy(&target->stream, &source->stream));
    if (!ok)
        target->stream = (z_stream){0};
    move_to(target, inflater_file_offset(source));
    return ok;
}

static bool load(Inflater *inflater) {
    const size_t size = min_u64(INPUT_BYTES, inflater->file.size - inflater->loaded);
    if (inflater->stream.avail_in > 0 || size == 0)
        return true;
    if (!buffer_reserve(inflater->file.ctx, &inflater->input, size) ||
        !gzip_read(&inflater->file, inflater->loaded, inflater->input.data, size))
        return false;
    inflater->loaded += size;
    inflater->stream.next_in = (Bytef *)inflater->input.data;
    inflater->stream.avail_in = (uInt)size;
    return true;
}

// Zeros may follow a member, as from a tape's blocks.
static bool begin_member(Inflater *inflater) {
    z_stream *stream = &inflater->stream;
    while (stream->avail_in > 0 && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
    }
    if (stream->avail_in == 0) {
        inflater->state = inflater->loaded == inflater->file.size ? GZIP_AT_END : GZIP_BETWEEN_MEMBERS;
        return true;
    }
    inflater->state = GZIP_IN_MEMBER;
    return succeeded(inflater, inflateReset2(stream, WITH_GZIP_HEADER));
}

bool inflater_step(Inflater *inflater, char *target, size_t size, int flush) {
    z_stream *stream = &inflater->stream;
    if (!load(inflater))
        return false;
    if (inflater->state == GZIP_BETWEEN_MEMBERS || inflater->state == GZIP_AT_END)
        return begin_member(inflater);
    stream->next_out = (Bytef *)target;
    stream->avail_out = (uInt)min_u64(size, INT_MAX);
    const int status = inflate(stream, flush);
    inflater->text_offset += (uint64_t)((char *)stream->next_out - target);
    if (status != Z_STREAM_END)
        return (status == Z_BUF_ERROR && inflater_file_offset(inflater) < inflater->file.size) ||
               succeeded(inflater, status);
    if (inflater->state == GZIP_IN_BARE_BLOCKS)
        move_to(inflater, inflater_file_offset(inflater) + TRAILER_BYTES);
    inflater->state = GZIP_BETWEEN_MEMBERS;
    return true;
}

void inflater_free(Inflater *inflater) {
    (void)inflateEnd(&inflater->stream);
    buffer_free(&inflater->input);
}
