// A text file as a piece of a table.
#pragma once

#include "formats/text/header/header.h"
#include "table/null_rules.h"

// Where a row starts. Marks let a rank begin anywhere without reading what comes before.
typedef struct {
    uint64_t row;
    uint64_t offset;
} TextMark;

// What files with the same header share.
typedef struct {
    const char **names;      // of the fields, and then c0, c1, ... for the same fields; NULL where that name is taken
    uint32_t *slots;         // for each name, its place among all the names of the table
    NullValues *null_values; // for each field
    TypeKind *given_kinds;   // for each field; TYPE_NULL where --type says nothing
} TextForm;

typedef struct {
    PieceColumn common;
    uint32_t field; // its position in a record; for an array, that of its first item
} TextColumn;

// The detail of a piece. All but the header comes from the census.
typedef struct {
    const char *file;
    const TextOptions *options;
    TextHeader header;
    const TextForm *form;
    char decimal;       // '.' or ','; 0 until the census has chosen
    bool is_all_quoted; // every field of every row, so that quotes say nothing about types
    uint64_t position;  // of its first byte, with all the text files of the table end to end
    uint64_t rows;
    const TextMark *marks; // ascending; the first is at row 0
    uint64_t mark_count;
} TextPiece;

typedef enum {
    ROW_DATA,
    ROW_NOTHING, // a blank line, where that cannot be a row
    ROW_EMPTY,
    ROW_RAGGED,
} RowKind;

// What a record is to the table. A row of data has all its fields afterwards.
static inline RowKind text_row_kind(const TextPiece *piece, Record *record) {
    const uint32_t width = piece->header.width;
    if (record->width == width && record->used > 0)
        return ROW_DATA;
    if (record->used == 0 && record->width == 1 && width > 1)
        return ROW_NOTHING;
    if (record->used == 0 && !piece->options->keep_empty_rows)
        return ROW_EMPTY;
    if (record->used > width || (record->used > 0 && record->width < width && piece->options->ragged != RAGGED_PAD))
        return ROW_RAGGED;
    for (uint32_t i = record->width; i < width; i++)
        record->fields[i] = (TextField){record->next, 0, FIELD_BARE};
    return ROW_DATA;
}

// Whether --null names this very text.
static inline bool text_is_null_value(NullValues values, Bytes text) {
    for (uint32_t i = 0; i < values.count; i++)
        if (bytes_compare(bytes_of(values.texts[i]), text) == 0)
            return true;
    return false;
}
