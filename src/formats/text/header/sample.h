// The first rows of a file, as one delimiter would split them, and the choice of the delimiter that fits best.
#pragma once

#include "formats/text/record/record.h"

typedef enum { CELL_EMPTY, CELL_WORD, CELL_NUMBER, CELL_TEXT } Cell; // a word is such as true, NA or nan

// A record that is neither empty nor a comment.
typedef struct {
    char *start;
    char *next;
    Bytes comment; // the last one above it that holds a word, without its mark; may be empty
    TextField *fields;
    Cell *cells;
    uint32_t width; // 0 when its quotes are wrong
    uint32_t used;
    uint32_t filled;
    uint32_t numbers;
    uint32_t texts;
    bool is_all_quoted;
    bool is_prose; // a blank stands inside one of its bare fields
    bool follows_empty;
} SampleRow;

typedef struct {
    Dialect dialect;
    SampleRow *rows;
    uint32_t count;
    uint32_t width; // of the table's rows
    uint32_t least; // their fields from here on are empty, and may be absent
    uint32_t fitting;
    int rival; // a delimiter that fits as well, or TEXT_NONE
} Sample;

enum { TEXT_MOST_FIELDS = 1 << 16 };

// The first lines of a file, in a block as TextFile keeps it.
typedef struct {
    char *start;
    char *end;
    bool is_whole;
} SampleText;

// `favourite` is the delimiter that the file's name suggests, or TEXT_NONE.
bool sample_choose(Arena *arena, SampleText text, const TextOptions *options, int delimiter, int favourite,
                   Sample *sample);

static inline bool sample_row_fits(const Sample *sample, const SampleRow *row) {
    return row->width >= sample->least && row->width > 0 && row->used <= sample->width;
}

// Whether a column holds numbers, and no text, in the fitting rows from `first` on.
bool sample_is_numeric(const Sample *sample, uint32_t column, uint32_t first);
