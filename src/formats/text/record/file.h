// A text file as UTF-8 bytes, a block at a time. Offsets count those bytes, whatever the file's encoding.
#pragma once

#include "base/memory.h"
#include "table/files/stamp.h"

#include <iconv.h>

// Readers may load this much from any byte of a block, and from the line feed that is kept after it.
enum { TEXT_SLACK = 64, TEXT_LONGEST_RECORD = 64 << 20 };

typedef struct {
    Context *ctx;
    const char *name;
    const char *encoding; // NULL when there is no conversion
    int descriptor;
    FileStamp stamp;
    iconv_t converter;
    Buffer unconverted;
    uint64_t bytes_read;
    Buffer block;
    uint64_t block_offset;
    char *at; // the first byte that is not used up
    char *end;
    bool is_last; // the block reaches the end of the file
} TextFile;

// `expected`, unless NULL, is what the file must still be. Close it whatever the outcome.
bool text_open(Context *ctx, const char *name, const char *encoding, const FileStamp *expected, TextFile *file);
void text_close(TextFile *file);

// Starts a block at `offset`. A file in another encoding is converted from its beginning up to there.
bool text_seek(TextFile *file, uint64_t offset);

// Keeps the bytes from `at` on, and reads at least as many again. Earlier pointers into the block are void.
bool text_refill(TextFile *file);

static inline uint64_t text_offset(const TextFile *file) {
    return file->block_offset + (uint64_t)(file->at - file->block.data);
}

bool text_refuse_changed(const TextFile *file);
