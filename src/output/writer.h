// What a format supplies so that results can be written in it.
//
// A writer holds the rows that are pushed to it until its commit, unless a forecast tells it where they go. One of
// files writes through output/stretch.h, which makes the file whole or absent, and safe on a network file system.
#pragma once

#include "output/compression.h"
#include "output/target.h"
#include "table/files/probe.h"

// All of it outlives the writer.
typedef struct {
    Context *ctx;
    const OutputOptions *options;
    const Schema *schema;
    Target target;
    Compression compression;
} WriteJob;

// The first member of each kind of writer.
typedef struct Writer Writer;
struct Writer {
    bool (*push)(Writer *writer, const Batch *batch);
    bool (*commit)(Writer *writer); // collective
    void (*destroy)(Writer *writer);
};

// Does not communicate. NULL after a failure.
typedef Writer *WriterMaker(const WriteJob *job);

typedef struct OutputFormat {
    const char *noun;          // for messages, after "is"
    const char *extensions;    // as has_extension() takes them
    const char *default_group; // for FILE without :PATH; NULL where files have no groups
    bool compresses;           // so --compress applies to it
    WriterMaker *create;
    bool (*expect)(Writer *writer, Forecast forecast); // as output_expect(); may be NULL

    // The rest is for a format whose files bear a mark, and is otherwise NULL. Such a file is replaced only by one of
    // its own format, and replaces no other.
    bool (*is_marked)(FileProbe *probe);
    // In words, something in the target's file besides a result as relmr wrote it; or NULL. A failure in the arena's
    // context, whose message is a bare cause, means that it cannot tell.
    const char *(*find_foreign)(Arena *arena, const Target *target);
    // Whether the target's file holds a result. `digest` is the one recorded in it, or 0.
    bool (*read_digest)(const Target *target, uint64_t *digest);
} OutputFormat;

typedef struct OutputFormatList {
    const OutputFormat *const *files; // the first is that of any name with :/PATH after it, and has groups
    size_t file_count;
    const char *naming_advice; // for a name that tells no format
    WriterMaker *stream;       // for "-"
    WriterMaker *into;
    WriterMaker *receiver;
} OutputFormatList;

Writer *preview_writer_create(const WriteJob *job);
