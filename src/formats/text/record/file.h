// A text file as UTF-8 bytes, a block at a time. Offsets count those bytes, whatever the file's encoding.
#pragma once

#include "base/memory.h"
#include "formats/text/gzip/reader.h"
#include "table/files/stamp.h"

#include <iconv.h>

// Readers may load this much from any byte of a block, and from the line feed that is kept after it.
enum { TEXT_SLACK = 64, TEXT_LONGEST_RECORD = 64 << 20 };

// Where the bytes of a text are.
typedef struct {
    FileStamp stamp;
    uint64_t size; // once they are inflated
    GzipIndex index;
    bool is_spooled; // from standard input, into a file that only rank 0 has
    bool is_partial; // more may follow
} TextStorage;

typedef struct {
    Context *ctx;
    const char *name;
    const char *encoding; // NULL when there is no conversion
    int descriptor;
    TextStorage storage;
    GzipReader *gzip; // or NULL
    iconv_t converter;
    Buffer unconverted;
    uint64_t bytes_read;
    Buffer block;
    uint64_t block_offset;
    char *at; // the first byte that is not used up
    char *end;
    bool is_last; // the block reaches the end of the file
} TextFile;

// The file must still be as `storage` says. Close it whatever the outcome.
bool text_open(Context *ctx, const char *name, const char *encoding, const TextStorage *storage, TextFile *file);
void text_close(TextFile *file);

// Starts a block at `offset`. A file in another encoding is converted from its beginning up to there.
bool text_seek(TextFile *file, uint64_t offset);

// Keeps the bytes from `at` on, and reads more: as many again, up to the longest record. Earlier pointers into the
// block are void.
bool text_refill(TextFile *file);

static inline uint64_t text_offset(const TextFile *file) {
    return file->block_offset + (uint64_t)(file->at - file->block.data);
}

// Without the extension that tells of compression.
Bytes text_name(const TextFile *file);

bool text_refuse_changed(const TextFile *file);
