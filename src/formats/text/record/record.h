// Splits text into records and fields. A record ends at LF, CRLF or CR, unless that is inside a quoted field.
//
// libcsv cannot serve: it does not say where in the file a record starts, which ranks need to share a file out, nor
// whether a field was quoted, on which types depend.
#pragma once

#include "formats/text/record/file.h"
#include "formats/text/record/options.h"

#define LONG_RECORD_CAUSE "the row is longer than the limit of 64 MiB; if a quote is left open there, give --quote none"

// The habit of a file's writer.
typedef enum {
    QUOTES_AS_NEEDED,   // as relmr has it: those around a value make it text
    QUOTES_AROUND_TEXT, // or where a field holds the delimiter
    QUOTES_AROUND_ALL,  // so they mean nothing, and "" is just an empty field
} Quotes;

typedef struct {
    int delimiter;      // a character, TEXT_BLANKS, TEXT_BARS or TEXT_NONE
    int quote, comment; // a character or TEXT_NONE
    Quotes quotes;
    bool is_verbatim;     // as relmr marks it: a header, and then only rows, even empty ones
    bool is_declared;     // by the file's own format
    const uint64_t *bars; // with TEXT_BARS, the places in each line around its fields
    uint32_t bar_count;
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
    uint32_t used;   // fields up to the last that is not empty
    char *next;      // after the record's line end
    bool has_quotes; // only ever set
} Record;

typedef enum {
    RECORD_FIELDS,
    RECORD_COMMENT,
    RECORD_PARTIAL,    // it goes on after `end`
    RECORD_UNCLOSED,   // a quote is open at the end of the file
    RECORD_STRAY_TEXT, // follows a closing quote
} RecordKind;

// The record at `line`, in a block as TextFile keeps it.
RecordKind record_split(const Dialect *dialect, char *line, const char *end, bool is_last, Record *record);

// Where the line that holds `at` ends; at the latest, at the block's end.
char *line_end(char *at);

// The start of the line after the line end at `stop`.
static inline char *line_after(char *stop, const char *end) {
    return stop == end ? stop : stop + 1 + (stop[0] == '\r' && stop + 1 < end && stop[1] == '\n');
}

// How many of them begin from `at` on and before `end`.
uint64_t count_line_ends(char *at, const char *end);

static inline Bytes field_bytes(const TextField *field) {
    return (Bytes){field->data, field->size};
}

// For a field that is spelt as a value. Times and padded numerals are text to most writers.
static inline bool quotes_declare_text(const Dialect *dialect, const TextField *field, bool is_text_to_others) {
    return field->quoting != FIELD_BARE && dialect->quotes != QUOTES_AROUND_ALL &&
           !(is_text_to_others && dialect->quotes == QUOTES_AROUND_TEXT) &&
           (dialect->is_verbatim || !memchr(field->data, dialect->delimiter, field->size));
}

// As a number with the likelier decimal mark; else 0.
double field_amount(const Dialect *dialect, const TextField *field);

// The start of a field for a message, up to any control character.
typedef struct {
    char text[56];
} Excerpt;
Excerpt field_excerpt(const TextField *field);

// Undoubles quotes in place, and drops the apostrophe before a formula.
void field_unescape(const Dialect *dialect, TextField *field);

// A bare field may not hold a NUL, which would be a sign of a binary file.
bool field_is_text(const TextField *field, bool any_bytes);
