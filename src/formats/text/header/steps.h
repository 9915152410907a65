// The steps by which header.c reads the ends of a file.
#pragma once

#include "formats/text/header/header.h"

typedef struct {
    Arena *arena;
    Arena *scratch;
    const TextOptions *options;
    TextFile file; // at the line after the header's `lines`
    Bytes line;    // that line, which is whole in the block
    TextHeader *header;
} HeaderReader;

bool next_line(HeaderReader *reader);

// Fails, and names the line that holds `at`.
__attribute__((format(printf, 3, 4))) bool refuse_line(const HeaderReader *reader, const char *at, const char *format,
                                                       ...);

// A copy of a field's value, or NULL after a failure.
const char *copy_name(const HeaderReader *reader, TextField field);

// Whether a line is dashes and marks alone.
bool is_rule(char *line);

// Reads the header of a file that describes itself. Leaves any other file as it is, with no width.
bool declared_read(HeaderReader *reader);
void declare_bed_columns(TextHeader *header);

// These leave the file anywhere.
bool footer_cut(HeaderReader *reader);
bool footer_find_gaps(HeaderReader *reader);
bool footer_find_totals(HeaderReader *reader);

// From CELL_TIME on, a cell is a value.
typedef enum { CELL_EMPTY, CELL_MISSING, CELL_WORD, CELL_TIME, CELL_BOOL, CELL_REAL, CELL_INTEGER, CELL_YEAR } Cell;

// A record that is neither empty, nor a comment, nor a rule of dashes.
typedef struct {
    char *lead; // what follows the record or rule before it
    char *start;
    char *comments[2]; // the last two between those that hold a word, the later first; or NULL
    TextField *fields;
    Cell *cells;
    uint32_t width; // 0 when its quotes are wrong
    uint32_t used, values, words;
    bool is_prose; // a blank stands inside one of its bare fields
    bool follows_empty;
} SampleRow;

// The first rows of a file, as one delimiter splits them.
typedef struct {
    Dialect dialect;
    SampleRow *rows; // and one more, which has only a lead
    uint32_t count;
    uint32_t width;   // of the table's rows
    uint32_t least;   // their fields from here on are empty, and may be absent
    uint32_t misfits; // rows of another width
    int rival;        // a delimiter that fits as well, or TEXT_NONE
} Sample;

// `delimiter` may be TEXT_GUESS.
bool sample_take(HeaderReader *reader, int delimiter, Sample *sample);

static inline bool row_fits(const Sample *sample, const SampleRow *row) {
    return row->width >= sample->least && row->width > 0 && row->used <= sample->width;
}

// Tells the titles, the names, the units and the data of a sample apart.
bool header_guess(HeaderReader *reader, const Sample *sample);
