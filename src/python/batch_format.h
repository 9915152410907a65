// A batch file holds Arrow batches as they lie in memory, so that a process which maps it can read them in place. It
// has no name, and lives only between a Python process and its ranks, so its form is free to change.
//
// A file is records, each a batch or a schema:
//
//     RecordHeader | for each node, parents first: NodeHeader and a place for each buffer | the buffers
//
// A node's children come before its dictionary. A schema's buffers are its format, its name and its metadata. A place
// counts from the first buffer. Of a buffer that is sliced only the slice is there, so its place may be negative.
#pragma once

#include "relmr/arrow.h"

enum { RECORD_ALIGNMENT = 64, SCHEMA_BUFFERS = 3 };

#define NO_BUFFER INT64_MIN

typedef struct {
    uint64_t bytes;        // of the whole record
    uint64_t header_bytes; // up to the first buffer
    uint64_t is_schema;
} RecordHeader;

typedef struct {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t flags; // of a schema
    int64_t buffers;
    int64_t children;
    int64_t has_dictionary;
} NodeHeader;
