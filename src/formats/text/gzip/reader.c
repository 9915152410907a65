#include "formats/text/gzip/reader.h"

enum { SKIPPED_BYTES = 64 << 10 };

struct GzipReader {
    GzipIndex index;
    Inflater inflater;
    Inflater bookmark; // at the last jump, since a reader that looks for a line then starts again just after it
    char skipped[SKIPPED_BYTES];
};

GzipReader *gzip_reader_open(GzipFile file, GzipIndex index) {
    GzipReader *reader = allocate(file.ctx, 1, sizeof *reader);
    if (reader) {
        reader->index = index;
        reader->inflater = reader->bookmark = (Inflater){.file = file, .text_offset = UINT64_MAX};
    }
    return reader;
}

void gzip_reader_close(GzipReader *reader) {
    if (!reader)
        return;
    inflater_free(&reader->inflater);
    inflater_free(&reader->bookmark);
    free(reader);
}

static bool refuse_size(const Inflater *inflater) {
    return gzip_refuse(&inflater->file, "its text has another length than its blocks say");
}

static bool inflate_exactly(Inflater *inflater, char *target, size_t size) {
    bool ok = true;
    for (const uint64_t start = inflater->text_offset; ok && inflater->text_offset < start + size;) {
        const uint64_t done = inflater->text_offset - start;
        ok = inflater->state == GZIP_AT_END ? refuse_size(inflater)
                                            : inflater_step(inflater, target + done, size - done, Z_NO_FLUSH);
    }
    return ok;
}

static bool jump(GzipReader *reader, uint64_t offset) {
    Inflater *inflater = &reader->inflater;
    const GzipPoint *point = reader->index.points;
    for (uint32_t left = reader->index.count; left > 1; left -= left / 2)
        point += point[left / 2].text_offset <= offset ? left / 2 : 0;
    const uint64_t marked = reader->bookmark.text_offset;
    bool ok = (inflater->text_offset <= offset && inflater->text_offset >= point->text_offset) ||
              (marked <= offset && marked >= point->text_offset ? inflater_copy(inflater, &reader->bookmark)
                                                                : inflater_start(inflater, point));
    while (ok && inflater->text_offset < offset)
        ok = inflate_exactly(inflater, reader->skipped, min_u64(SKIPPED_BYTES, offset - inflater->text_offset)) &&
             progress_advance(inflater->file.ctx, 0);
    return ok && inflater_copy(&reader->bookmark, inflater);
}

bool gzip_reader_read(GzipReader *reader, uint64_t offset, char *target, size_t size, bool is_last) {
    Inflater *inflater = &reader->inflater;
    bool ok = (inflater->text_offset == offset || jump(reader, offset)) && inflate_exactly(inflater, target, size);
    while (ok && is_last && inflater->state != GZIP_AT_END)
        ok = inflater_step(inflater, reader->skipped, 1, Z_NO_FLUSH) &&
             (inflater->text_offset == offset + size || refuse_size(inflater));
    return ok;
}
