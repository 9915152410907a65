// A text file as a piece of a table.
#pragma once

#include "formats/text/header/header.h"
#include "table/format.h"

// Where a row starts. Marks let a rank begin anywhere without reading what comes before.
typedef struct {
    uint64_t row;
    uint64_t offset;
} TextMark;

// What the header and the options say about one field of each row.
typedef struct {
    const char *name;
    const char *alias; // c0, c1, ...; NULL where that name is taken
    uint32_t slot;     // the place of its name among all those of the table
    NullValues null_values;
    Type type; // as given or declared; of TYPE_NULL where the census is to tell
    const TimeFormat *date_format;
} FieldRules;

typedef struct {
    PieceColumn common;
    uint32_t field; // its position in a record; for an array, that of its first item
    char decimal;   // unless its piece has one
    DateOrder order;
    bool reads_marks; // such as NA, as NULL
} TextColumn;

// The detail of a piece. All but the header comes from the census.
typedef struct {
    const char *file;
    const TextOptions *options;
    TextHeader header;
    const FieldRules *fields; // shared by files with the same header
    bool has_rules;           // under which a field is not what its spelling says
    char decimal;             // that all its numbers must have; 0 where each column shows its own
    uint64_t rows;
    const TextMark *marks; // ascending; the first is at row 0
    uint64_t mark_count;
} TextPiece;

typedef enum { ROW_DATA, ROW_EMPTY, ROW_RAGGED } RowKind;

// What a record is to the table. A row of data has all its fields afterwards.
static inline RowKind text_row_kind(const TextPiece *piece, Record *record) {
    const uint32_t width = piece->header.width;
    const Dialect *dialect = &piece->header.dialect;
    if (record->width == width && record->used > 0)
        return ROW_DATA;
    // A lone "" is how other programs write a row of one NULL.
    const bool is_written = record->width == width && (record->fields[0].quoting != FIELD_BARE
                                                           ? width == 1 || dialect->is_declared
                                                           : dialect->is_declared && width > 1 && !dialect->bars);
    if (record->used == 0 &&
        ((record->width == 1 && width > 1) || !(is_written || dialect->is_verbatim || piece->options->keep_empty_rows)))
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
        if (values.texts[i][0] == text.data[0] && bytes_compare(bytes_of(values.texts[i]), text) == 0)
            return true;
    return false;
}

// Collective. Counts and types the text files of a table, and gives each a schema, lengths and marks.
bool census_take(Arena *arena, const ReadOptions *options, Survey *survey);

// NULL after a failure. The piece has its own rules for --null, by field.
PieceReader *text_reader_open(Context *ctx, const ReadRequest *request);
