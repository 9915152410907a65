// A rank's one scratch file. It never has a name, so it vanishes however the run ends. Its space is reused.
#pragma once

#include "base/memory.h"

typedef struct SpillFile SpillFile;

// Opens it in ctx->scratch.
SpillFile *spill_file_open(Context *ctx);
void spill_file_close(SpillFile *file);

// Finds a place for `size` bytes, next to the last one where it can.
bool spill_file_place(SpillFile *file, size_t size, uint64_t *offset);
void spill_file_release(SpillFile *file, uint64_t offset, size_t size);

typedef struct {
    char *data;
    size_t size;
    uint64_t offset;
} SpillPiece;

enum { MOST_SPILL_PIECES = 64 };

// Pieces that adjoin in the file share a system call.
bool spill_file_write(SpillFile *file, const SpillPiece *pieces, size_t count);
bool spill_file_read(SpillFile *file, const SpillPiece *pieces, size_t count);

// Refuses a scratch folder that cannot be used, and warns about one that is itself in memory.
bool scratch_check(Context *ctx);

// Another file without a name in that folder. NULL after a failure.
FILE *scratch_stream_open(Context *ctx);

// Fails with "cannot ACTION the scratch folder", and the remedy.
bool scratch_refuse(Context *ctx, const char *action, const char *cause);
