// The file of a piece, open for reading.
#pragma once

#include "table/piece.h"

typedef struct {
    Context *ctx;
    const Piece *piece;
    int descriptor;
} RecordFile;

// Close it whatever the outcome.
bool record_file_open(Context *ctx, const Piece *piece, RecordFile *file);
void record_file_close(RecordFile *file);
bool record_file_read(const RecordFile *file, uint64_t offset, char *target, uint64_t size);
bool record_file_check_unchanged(const RecordFile *file);
