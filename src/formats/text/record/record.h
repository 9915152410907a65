// Splits text into records and fields. A record ends at LF, CRLF or CR, unless that is inside a quoted field.
//
// libcsv cannot serve: it does not say where in the file a record starts, which ranks need to share a file out, nor
// whether a field was quoted, on which types depend.
#pragma once

#include "formats/text/record/file.h"
#include "formats/text/record/options.h"

typedef struct {
    int delimiter; // a character, TEXT_BLANKS or TEXT_NONE
    int quote;     // a character or TEXT_NONE
    int comment;
    bool starts_all_quoted; // the first rows quote every field, so "" is just an empty one
} Dialect;

typedef enum {
    FIELD_BARE,
    FIELD_QUOTED,
    FIELD_ESCAPED,   // quoted, and still holds doubled quotes
    FIELD_UNESCAPED, // was quoted, and is now its value; two columns may read one field
} Quoting;

// Without its quotes, or else without the blanks around it.
typedef struct {
    char *data;
    uint32_t size;
    Quoting quoting;
} TextField;

typedef struct {
    TextField *fields;
    uint32_t capacity; // fields past it are only counted
    uint32_t width;
    uint32_t used; // fields up to the last that is not empty
    char *next;    // after the record's line end
} Record;

typedef enum {
    RECORD_FIELDS,
    RECORD_COMMENT,
    RECORD_PARTIAL,    // it goes on after `end`
    RECORD_UNCLOSED,   // a quote is open at the end of the file
    RECORD_STRAY_TEXT, // follows a closing quote
} RecordKind;

// The record at `at`, in a block as TextFile keeps it.
RecordKind record_split(const Dialect *dialect, char *at, const char *end, bool is_last, Record *record);

// Where the line that holds `at` ends; at the latest, at the block's end.
char *line_end(char *at);

// The start of the line after the line end at `stop`.
static inline char *line_after(char *stop, const char *end) {
    return stop == end ? stop : stop + 1 + (stop[0] == '\r' && stop + 1 < end && stop[1] == '\n');
}

static inline Bytes field_bytes(const TextField *field) {
    return (Bytes){field->data, field->size};
}

// Undoubles quotes in place, and drops the apostrophe before a formula.
void field_unescape(const Dialect *dialect, TextField *field);

// A bare field may not hold a NUL, which would be a sign of a binary file.
bool field_is_text(const TextField *field, bool any_bytes);
