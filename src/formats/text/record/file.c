#include "formats/text/record/file.h"

#include "table/files/probe.h"
#include "table/files/read_at.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 256 << 10, MOST_BYTES_PER_BYTE = 12 }; // one byte of TSCII can be four characters

bool text_refuse_changed(const TextFile *file) {
    return fail(file->ctx, STATUS_FAILED, "%s changed while it was being read", file->name);
}

Bytes text_name(const TextFile *file) {
    const Bytes name = bytes_of(file->name);
    return has_extension(name, ".gz .bgz ") ? (Bytes){name.data, (size_t)(strrchr(name.data, '.') - name.data)} : name;
}

bool text_open(Context *ctx, const char *name, const char *encoding, const TextStorage *storage, TextFile *file) {
    *file = (TextFile){.ctx = ctx,
                       .name = name,
                       .storage = *storage,
                       .descriptor = storage->is_spooled ? fcntl(fileno(ctx->spool), F_DUPFD_CLOEXEC, 0)
                                                         : open(name, O_RDONLY | O_CLOEXEC)};
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return fail(ctx, STATUS_FAILED, "cannot open %s: %s", name, strerror(errno));
    if (!stamp_equal(storage->stamp, stamp_of(&status)))
        return text_refuse_changed(file);
    if (storage->index.count > 0 &&
        !(file->gzip = gzip_reader_open((GzipFile){ctx, name, file->descriptor, storage->stamp.size}, storage->index)))
        return false;
    if (encoding && (file->converter = iconv_open("UTF-8", encoding)) == (iconv_t)-1)
        return fail(ctx, STATUS_FAILED, "cannot convert %s from %s: %s", name, encoding, strerror(errno));
    file->encoding = encoding;
    return true;
}

void text_close(TextFile *file) {
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    if (file->encoding)
        (void)iconv_close(file->converter);
    gzip_reader_close(file->gzip);
    buffer_free(&file->unconverted);
    buffer_free(&file->block);
    *file = (TextFile){.descriptor = -1};
}

static bool append_stored(TextFile *file, Buffer *buffer, uint64_t wanted) {
    const uint64_t size = min_u64(wanted, file->storage.size - file->bytes_read);
    if (!buffer_reserve(file->ctx, buffer, buffer->size + size + TEXT_SLACK + 1))
        return false;
    file->is_last = file->bytes_read + size == file->storage.size;
    if (file->gzip && !gzip_reader_read(file->gzip, file->bytes_read, buffer->data + buffer->size, size,
                                        file->is_last && !file->storage.is_partial))
        return false;
    const int error = file->gzip ? 0 : read_at(file->descriptor, file->bytes_read, buffer->data + buffer->size, size);
    if (error == READ_CUT_SHORT)
        return text_refuse_changed(file);
    if (error != 0)
        return fail(file->ctx, STATUS_FAILED, "cannot read %s: %s", file->name, strerror(error));
    buffer->size += size;
    file->bytes_read += size;

    return true;
}

static bool append_converted(TextFile *file, uint64_t wanted) {
    Buffer *source = &file->unconverted;
    Buffer *block = &file->block;
    for (const uint64_t enough = block->size + wanted; block->size < enough && !file->is_last;) {
        if (!append_stored(file, source, BLOCK_BYTES / 4))
            return false;
        size_t room = (source->size + 1) * MOST_BYTES_PER_BYTE;
        if (!buffer_reserve(file->ctx, block, block->size + room + TEXT_SLACK + 1))
            return false;
        char *in = source->data;
        char *out = block->data + block->size;
        if (iconv(file->converter, &in, &source->size, &out, &room) == (size_t)-1 && (errno != EINVAL || file->is_last))
            return fail(file->ctx, STATUS_FAILED, "%s is not in the --encoding %s: byte %llu is not valid", file->name,
                        file->encoding, (unsigned long long)(file->bytes_read - source->size + 1));
        if (file->is_last)
            (void)iconv(file->converter, NULL, NULL, &out, &room);
        memmove(source->data, in, source->size);
        block->size = (size_t)(out - block->data);
    }
    return true;
}

bool text_refill(TextFile *file) {
    Buffer *block = &file->block;
    const size_t kept = file->at ? (size_t)(file->end - file->at) : 0;
    file->block_offset += block->size - kept;
    if (kept > 0)
        memmove(block->data, file->at, kept);
    block->size = kept;
    const uint64_t wanted =
        max_u64(BLOCK_BYTES, min_u64(kept, TEXT_LONGEST_RECORD - min_u64(kept, TEXT_LONGEST_RECORD)));
    if (!(file->encoding ? append_converted(file, wanted) : append_stored(file, block, wanted)))
        return false;
    file->at = block->data;
    file->end = block->data + block->size;
    memset(file->end, '\n', TEXT_SLACK + 1);
    return progress_advance(file->ctx, 0);
}

bool text_seek(TextFile *file, uint64_t offset) {
    file->block_offset = file->bytes_read = file->encoding ? 0 : min_u64(offset, file->storage.size);
    file->block.size = file->unconverted.size = 0;
    file->is_last = false;
    if (file->encoding) {
        // Resetting would do, but that UTF-16 then takes its byte-order mark for a character.
        iconv_t fresh = iconv_open("UTF-8", file->encoding);
        if (fresh == (iconv_t)-1)
            return fail(file->ctx, STATUS_FAILED, "cannot convert %s: %s", file->name, strerror(errno));
        (void)iconv_close(file->converter);
        file->converter = fresh;
    }
    do {
        file->at = NULL;
        if (!text_refill(file))
            return false;
    } while (!file->is_last && file->block_offset + file->block.size <= offset);
    file->at += min_u64(offset - file->block_offset, file->block.size);
    return true;
}
