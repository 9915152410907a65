// Columns whose values lie at a fixed distance from each other in a file, with their highest byte first, as in FITS
// tables and in classic netCDF.
#pragma once

#include "formats/conventions/packing.h"
#include "table/reader.h"

typedef enum {
    FIELD_NUMBERS,
    FIELD_CHARACTERS, // a string, up to its first NUL and without blanks at its end
    FIELD_LOGICALS,   // T, F, or a NUL for NULL
    FIELD_BITS,       // from the highest of each byte on
    FIELD_NUMERAL,    // one number, as Fortran writes it
} FieldCoding;

typedef struct {
    PieceColumn common;
    uint32_t place; // among those of its piece
    FieldCoding coding;
    uint64_t width;  // of the field, in bytes
    TypeKind kind;   // of the stored numbers
    bool flips_sign; // the stored numbers are those of the other signedness, less half their range
    bool nan_is_null;
    bool nul_is_null;         // a string that starts with one
    Packing packing;          // `missing` is the text of a NULL, where the field is characters or a numeral
    uint32_t decimals;        // of a numeral that has no point
    uint32_t descriptor_half; // the field is a count and an offset of this size each, of an array in the heap; else 0
    uint32_t parts;           // the items that such a count stands for
} RecordColumn;

// The detail of a piece.
typedef struct {
    uint32_t count;
    uint64_t *starts;  // of each column's first field
    uint64_t *strides; // from one to the next
    uint64_t heap_start;
    uint64_t heap_end;
} RecordPlaces;

// For at most `most` columns, and with none yet. NULL after a failure.
RecordPlaces *record_places_create(Arena *arena, uint32_t most);

static inline void record_places_add(RecordPlaces *places, RecordColumn *column, uint64_t start, uint64_t stride) {
    column->place = places->count++;
    places->starts[column->place] = start;
    places->strides[column->place] = stride;
}

// These three serve as those of an InputFormat.
void wire_record_column(Wire *wire, PieceColumn *column);
void wire_record_places(Wire *wire, void **detail);
PieceReader *record_reader_open(Context *ctx, const ReadRequest *request);
