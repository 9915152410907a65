// The points of a gzip file from which ranks can read it side by side. index.c has the method.
#pragma once

#include "formats/text/gzip/inflater.h"
#include "table/wire.h"

// Without points, a file is not compressed.
typedef struct {
    GzipPoint *points; // ascending; the first is the file's start
    uint32_t count;
} GzipIndex;

// Start one with only its inflater's file and `most_points` set.
typedef struct {
    Inflater inflater; // its text_offset is the size so far
    uint32_t most_points;
    uint64_t spacing;
    Buffer points; // their windows are from malloc()
} GzipIndexer;

// Goes on until the text has `enough` bytes, or to the end of the file.
bool gzip_index_extend(GzipIndexer *indexer, uint64_t enough);

static inline bool gzip_index_is_complete(const GzipIndexer *indexer) {
    return indexer->inflater.state == GZIP_AT_END;
}

// Until the indexer's next step.
static inline GzipIndex gzip_index_view(const GzipIndexer *indexer) {
    return (GzipIndex){(GzipPoint *)indexer->points.data, (uint32_t)(indexer->points.size / sizeof(GzipPoint))};
}

// Copies about `most` of the points that have a window, and in proportion more of those that need none.
bool gzip_index_keep(Arena *arena, GzipIndex *index, uint64_t most);
void gzip_indexer_free(GzipIndexer *indexer);
void wire_gzip_index(Wire *wire, GzipIndex *index);
