// bgzip notes the size of each member in its header, and gzip that of its text in its trailer. So the members of such a
// file are found by hopping, and the ranks verify them as they read. Any other file has to be inflated once by one
// rank, which saves the window at some borders between blocks, as zlib's example zran does.
//
// The size of the text is not known beforehand. So whenever there are too many points, every second one is dropped, and
// the next lie twice as far apart.
#include "formats/text/gzip/index.h"

#include "formats/text/gzip/bgzf.h"

#include <limits.h>

enum {
    FIRST_SPACING = 256 << 10,
    OUTPUT_BYTES = 128 << 10,
    WINDOW_BYTES = 1 << MAX_WBITS,
    BARE_POINTS_TO_A_WINDOW = 16,
    AT_BLOCK_BORDER = 128, // these three are bits of zlib's data_type
    IN_LAST_BLOCK = 64,
    UNUSED_BITS = 7,
};

static void drop_points(GzipIndexer *indexer, bool keeps_half) {
    const GzipIndex index = gzip_index_view(indexer);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < index.count; i++)
        if (keeps_half && i % 2 == 0)
            index.points[kept++] = index.points[i];
        else
            free((char *)index.points[i].window.data);
    indexer->points.size = kept * sizeof(GzipPoint);
}

static uint64_t since_last_point(const GzipIndexer *indexer) {
    const GzipIndex index = gzip_index_view(indexer);
    return index.count > 0 ? indexer->inflater.text_offset - index.points[index.count - 1].text_offset : UINT64_MAX;
}

static bool add_point(GzipIndexer *indexer, bool is_inside) {
    Inflater *inflater = &indexer->inflater;
    char *window = is_inside ? allocate(inflater->file.ctx, 1, WINDOW_BYTES) : NULL;
    uInt size = 0;
    if (window)
        (void)inflateGetDictionary(&inflater->stream, (Bytef *)window, &size);
    const GzipPoint point = {inflater->text_offset,
                             inflater_file_offset(inflater),
                             is_inside,
                             is_inside ? inflater->stream.data_type & UNUSED_BITS : 0,
                             {window, size}};
    if ((is_inside && !window) || !buffer_append(inflater->file.ctx, &indexer->points, &point, sizeof point)) {
        free(window);
        return false;
    }
    if (gzip_index_view(indexer).count > indexer->most_points * (is_inside ? 1 : BARE_POINTS_TO_A_WINDOW)) {
        drop_points(indexer, true);
        indexer->spacing *= 2;
    }
    return true;
}

// Stops at the first member that is not bgzip's.
static bool hop(GzipIndexer *indexer) {
    Inflater *inflater = &indexer->inflater;
    const GzipFile *file = &inflater->file;
    uint8_t border[sizeof(uint32_t) + BGZF_HEADER_BYTES] = {0}; // the size of a member's text, and the next header
    const uint8_t *header = border + sizeof(uint32_t);
    uint64_t text_bytes = 0;
    bool ok = gzip_read(file, 0, border + sizeof(uint32_t), min_u64(BGZF_HEADER_BYTES, file->size));
    while (ok && inflater->loaded + BGZF_HEADER_BYTES <= file->size && bgzf_member_bytes(header) > BGZF_HEADER_BYTES) {
        const uint64_t end = inflater->loaded + bgzf_member_bytes(header);
        if (end > file->size)
            return gzip_refuse(file, "its compressed text ends too early");
        ok = (since_last_point(indexer) < indexer->spacing || add_point(indexer, false)) &&
             progress_advance(file->ctx, 0) &&
             gzip_read(file, end - sizeof(uint32_t), border,
                       sizeof(uint32_t) + min_u64(BGZF_HEADER_BYTES, file->size - end));
        text_bytes = (uint32_t)load_little_endian((const char *)border);
        inflater->text_offset += text_bytes;
        inflater->loaded = end;
        ok = ok && (text_bytes <= BGZF_LARGEST_BYTES || gzip_refuse(file, "a block is longer than bgzip makes them"));
    }
    return ok &&
           (inflater->loaded < file->size || text_bytes == 0 ||
            gzip_refuse(
                file, "it lacks the empty block with which bgzip ends a file; if it is whole, unpack it with gunzip"));
}

bool gzip_index_extend(GzipIndexer *indexer, uint64_t enough) {
    Inflater *inflater = &indexer->inflater;
    Context *ctx = inflater->file.ctx;
    if (indexer->spacing == 0) {
        indexer->spacing = ctx->settings.text_bytes ? ctx->settings.text_bytes : FIRST_SPACING;
        if (!inflater_start(inflater, &(GzipPoint){0}) || !add_point(indexer, false) || !hop(indexer))
            return false;
    }
    char *output = allocate(ctx, 1, OUTPUT_BYTES);
    bool ok = output != NULL;
    // After hopping to the end, one step finds that out.
    while (ok && inflater->state != GZIP_AT_END &&
           (inflater->text_offset < enough || inflater_file_offset(inflater) == inflater->file.size)) {
        ok = inflater_step(inflater, output, OUTPUT_BYTES, Z_BLOCK) && progress_advance(ctx, 0);
        const bool is_inside = inflater->state == GZIP_IN_MEMBER &&
                               (inflater->stream.data_type & (AT_BLOCK_BORDER | IN_LAST_BLOCK)) == AT_BLOCK_BORDER;
        // A member's start needs no window, so one that comes soon is waited for.
        if (ok &&
            (is_inside ? since_last_point(indexer) >= 2 * indexer->spacing
                       : inflater->state == GZIP_BETWEEN_MEMBERS && since_last_point(indexer) >= indexer->spacing))
            ok = add_point(indexer, is_inside);
    }
    free(output);
    return ok;
}

bool gzip_index_keep(Arena *arena, GzipIndex *index, uint64_t most) {
    uint64_t weight = 0;
    for (uint32_t i = 0; i < index->count; i++)
        weight += index->points[i].is_inside ? BARE_POINTS_TO_A_WINDOW : 1;
    const uint32_t step = (uint32_t)(weight / (max_u64(most, 1) * BARE_POINTS_TO_A_WINDOW) + 1);
    GzipIndex kept = {ARENA_NEW(arena, GzipPoint, index->count / step + 1), 0};
    for (uint32_t i = 0; kept.points && i < index->count; i += step) {
        GzipPoint point = index->points[i];
        if (point.is_inside)
            point.window.data = arena_copy(arena, point.window.data, point.window.size);
        if (!point.is_inside || most > 0)
            kept.points[kept.count++] = point;
    }
    *index = kept;
    return !failed(arena->ctx);
}

void gzip_indexer_free(GzipIndexer *indexer) {
    drop_points(indexer, false);
    buffer_free(&indexer->points);
    inflater_free(&indexer->inflater);
}

void wire_gzip_index(Wire *wire, GzipIndex *index) {
    WIRE_VALUE(wire, index->count);
    if (!wire->out)
        index->points = ARENA_NEW(wire->arena, GzipPoint, index->count);
    for (uint32_t i = 0; i < index->count && !failed(wire->ctx); i++) {
        GzipPoint *point = &index->points[i];
        WIRE_VALUE(wire, point->text_offset);
        WIRE_VALUE(wire, point->file_offset);
        WIRE_VALUE(wire, point->is_inside);
        WIRE_VALUE(wire, point->bits);
        if (point->is_inside)
            wire_bytes(wire, &point->window);
    }
}
