// Boxes of a dataset's cells, for grids. They go straight to the caller, and leave the stream's block alone.
#include "formats/hdf5/stream/stream.h"

#include "table/files/read_at.h"

static Box chunk_around(const Stream *stream, const uint64_t *corner) {
    Box chunk = {.rank = (uint32_t)stream->rank};
    for (uint32_t axis = 0; axis < chunk.rank; axis++) {
        chunk.counts[axis] = stream->chunking.extents[axis];
        chunk.corner[axis] = corner[axis] - corner[axis] % chunk.counts[axis];
    }
    return chunk;
}

typedef struct {
    hsize_t axes[H5S_MAX_RANK];
} Axes;

static Axes axes_of(const uint64_t *numbers, uint32_t rank) {
    Axes axes = {0};
    for (uint32_t axis = 0; axis < rank; axis++)
        axes.axes[axis] = numbers[axis];
    return axes;
}

static bool read_by_library(Stream *stream, const Box *box, char *target) {
    const Axes corner = axes_of(box->corner, box->rank);
    const size_t bytes = box_cells(box) * stream->record_bytes;
    if (stream->chunking.rank > 0 &&
        !stream_check_chunk(stream, axes_of(chunk_around(stream, box->corner).corner, box->rank).axes))
        return false;
    memset(target, 0, bytes); // what has no storage and no fill value is left untouched
    return stream_limit_sources(stream, bytes) &&
           stream_read_slab(stream, stream->type, corner.axes, axes_of(box->counts, box->rank).axes, target);
}

static bool read_in_chunk(Stream *stream, const Box *box, char *target) {
    const Box chunk = chunk_around(stream, box->corner);
    for (uint32_t axis = 0; axis < chunk.rank; axis++)
        if (box->corner[axis] + box->counts[axis] > chunk.corner[axis] + chunk.counts[axis])
            return read_by_library(stream, box, target);
    const bool is_whole = box_equal(box, &chunk);
    Buffer *room = &stream->room->whole;
    if (!is_whole && !buffer_reserve(stream->ctx, room, stream->chunking.bytes))
        return false;
    switch (chunk_decode(stream->ctx, stream->dataset, &stream->chunking, axes_of(chunk.corner, chunk.rank).axes,
                         stream->room, is_whole ? target : room->data)) {
    case CHUNK_DECODED: break;
    case CHUNK_UNAVAILABLE: return read_by_library(stream, box, target);
    case CHUNK_DAMAGED: return stream_refuse_chunk(stream, chunk.corner[0]);
    case CHUNK_FAILED: return false;
    }
    if (!is_whole)
        box_copy(box, &chunk, room->data, box, target, stream->record_bytes);
    return true;
}

bool stream_read_box(Stream *stream, const Box *box, char *target) {
    Box whole = {.rank = (uint32_t)stream->rank};
    bool fits = box->rank == whole.rank;
    for (uint32_t axis = 0; fits && axis < whole.rank; axis++)
        fits = box->corner[axis] + box->counts[axis] <= (whole.counts[axis] = stream->extents[axis]);
    if (!fits)
        return stream_refuse(stream, CHANGED_WHILE_READ);
    reading_begin(stream->ctx, stream->file->name,
                  stream->file_size + stream->chunking.bytes + stream->source.cache_bytes);
    uint64_t run = 0;
    (void)box_run(box, &whole, &run);
    if (stream->access == ACCESS_PREAD && run == box_cells(box)) {
        const uint64_t address = stream->address + box_place(&whole, box->corner) * stream->record_bytes;
        const int error = read_at(stream->descriptor, address, target, run * stream->record_bytes);
        return error == 0 || stream_refuse(stream, read_problem(error));
    }
    const bool decodes = stream->access == ACCESS_CHUNKS && chunking_is_read_whole(&stream->chunking);
    return (decodes ? read_in_chunk : read_by_library)(stream, box, target) && stream_check_size(stream);
}
