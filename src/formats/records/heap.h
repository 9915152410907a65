// The arrays of varying length that a FITS table keeps after its rows.
#pragma once

#include "data/list_builder.h"
#include "formats/records/decoder.h"
#include "formats/records/file.h"

// A zeroed one is empty.
typedef struct {
    Buffer held;
    uint64_t held_start; // in the heap
    ListBuilder lists;
    Arena text;
    VectorBuffer strings;
} HeapReader;

// Cuts the window to the arrays that fit a batch. `fields` has their descriptors.
void heap_cut(const RecordColumn *column, Fields fields, RowChoice *rows);

// As read() of a PieceReader.
bool heap_read(HeapReader *heap, const RecordFile *file, FieldDecoder *decoder, Fields fields, Vector *vector);
void heap_reader_free(HeapReader *heap);
