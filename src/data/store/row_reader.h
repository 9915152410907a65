// Reads a bucket of rows as batches, at the pace of its caller.
#pragma once

#include "data/decoder.h"
#include "data/store/store.h"

// Holds a copy of the pages at hand, so that the store can spill, and others can read it, between two calls.
typedef struct {
    Store *store;
    uint32_t bucket;
    Decoder decoder;
    Buffer copy;      // whole pages
    size_t at;        // the next row in `copy`
    size_t next_page; // the first of the bucket that has not been copied
} RowReader;

// For the columns of `schema` in rows of `layout`. Free it even when this fails.
bool row_reader_init(RowReader *reader, Store *store, uint32_t bucket, const RowLayout *layout, const Schema *schema);
void row_reader_free(RowReader *reader);

static inline void row_reader_rewind(RowReader *reader) {
    reader->at = reader->copy.size = reader->next_page = 0;
}

// Up to `most` rows, valid until the next call; none at the end.
bool row_reader_next(RowReader *reader, uint32_t most, Batch *batch);
