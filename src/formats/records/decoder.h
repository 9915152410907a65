// From the stored fields of one column to its values.
#pragma once

#include "formats/records/column.h"

// Start one with only its first three members set.
typedef struct {
    Context *ctx;
    const Piece *piece;
    const WantedColumn *wanted;
    VectorBuffer stored;
    Buffer scaled;
    VectorBuffer conformed;
} FieldDecoder;

// The fields of chosen rows, which have `items` values each.
typedef struct {
    const char *first; // that of the window's first row
    uint64_t stride;
    const RowChoice *rows;
    uint64_t items;
} Fields;

// Gives items of the piece's own type, until the next call. Strings point into the fields.
bool decode_items(FieldDecoder *decoder, Fields fields, Vector *vector);

// As read() of a PieceReader, for a column that has no heap.
bool decode_fields(FieldDecoder *decoder, const char *first, uint64_t stride, const RowChoice *rows, Vector *vector);
void field_decoder_free(FieldDecoder *decoder);

bool refuse_field(const FieldDecoder *decoder, uint64_t row, const char *cause);

Bytes characters_text(Bytes field);

// Lines up numbers of `size` bytes in this machine's byte order.
void swap_numbers(char *target, Fields fields, size_t size);
