// What the first and last lines of a text file say: its dialect, its columns, and where its rows start and end.
#pragma once

#include "formats/text/record/record.h"
#include "table/wire.h"

#include <math.h>

#define NO_OFFSET UINT64_MAX
#define RULE_MARKS "-=+|:,;#% \t" // of a line of dashes
#define NOT_TEXT_REMEDY "if it is text in another encoding, name that, as in --encoding latin1 or UTF-16"

enum {
    TEXT_MOST_FIELDS = 1 << 16,
    SAMPLE_ROWS = 1000,
    SAMPLE_FIELDS = 1 << 15,
    MOST_TOTALS = 4,
    MOST_FOOTER_LINES = 4
};

typedef struct {
    const char *name;  // "" for a column that has none
    const char *unit;  // or NULL
    const char *null;  // the word that the file declares for it; or NULL
    TypeKind kind;     // that the file declares; else TYPE_NULL
    bool holds_values; // rather than words, as far as the sample shows
} HeaderColumn;

// A row at the end that may hold the sums of the others. Only the census can tell.
typedef struct {
    uint32_t count; // of its numbers that are checked; 0 where there is no such row
    uint32_t fields[MOST_TOTALS];
    double amounts[MOST_TOTALS];
    bool is_labelled;    // as totals, and so left out of the rows
    bool has_more_rows;  // below it, such as one of averages
    uint64_t footer;     // what --footer needs to leave it out
    uint64_t lines_read; // of the lines that the census counts, those from this row on
} Totals;

typedef struct {
    TextStorage storage;
    Dialect dialect;
    uint64_t start, end; // of the rows; NO_OFFSET for the end of the file
    uint64_t gaps_end;   // an empty line before this may be a NULL, as in a lone column under its name
    uint64_t lines;      // before `start`
    uint32_t width;      // 0 for a file with no record
    HeaderColumn *columns;
    bool has_names;
    bool trusts_comments; // even those that look like rows
    bool has_tracks;      // BED's lines for a browser may stand among the rows
    Totals totals;
    const char *summary; // for `ls`
} TextHeader;

// Of a partial text, only the first lines are read.
bool header_read(Arena *arena, const char *name, const TextStorage *storage, const TextOptions *options,
                 TextHeader *header);
void wire_header(Wire *wire, TextHeader *header);

// As --delimiter takes it.
const char *delimiter_name(Arena *arena, int delimiter);

// Whether the comment at `line` could be a row as well. `fields` is room for one.
bool comment_is_like_row(const TextHeader *header, char *line, TextField *fields);

#define COMMENT_DOUBT "is this a row, or a comment? Give --comment none for a row, or else --comment '#'"

static inline bool is_track_line(const char *line) {
    return strncmp(line, "track", 5) == 0 ? line[5] == ' ' || line[5] == '\t' : strncmp(line, "browser ", 8) == 0;
}

typedef enum { LABEL_OTHER, LABEL_HINTS_TOTALS, LABEL_TOTALS } Label;

Label label_read(Bytes text);

// Sums are of millionths and wrap around, so that the order of their terms does not matter.
static inline uint64_t summand(double value) {
    return fabs(value) < 1e12   ? (uint64_t)(int64_t)(value * 1e6)
           : fabs(value) < 1e30 ? (uint64_t)(int128)(value * 1e6)
                                : 0;
}

static inline bool sum_is_near(uint64_t sum, uint64_t rows, double total, double share) {
    return fabs((double)(int64_t)(sum - summand(total))) <= (double)rows + 1 + fabs(total) * 1e6 * share;
}

// Whether the last of `rows` numbers is the sum of the others. `sum` is that of all. 1, 2, 3 is chance.
static inline bool last_is_sum(uint64_t sum, uint64_t rows, double last) {
    return rows > (fabs(last) < 10 ? 3U : 2U) && fabs(last) * 1e3 > (double)rows &&
           sum_is_near(sum, rows, 2 * last, 1e-9);
}
