// What a format supplies so that its files can be read as tables.
//
// Opening a table goes through these steps. One rank looks at each file: recognise(), open(), find_tables() and, for
// each piece, describe(). What it has found goes to all ranks by the wire functions. Then all call settle(), for what
// only the rows themselves can tell. A scan later calls open_reader(), on any rank, with nothing open any more.
#pragma once

#include "table/files/probe.h"
#include "table/files/string_list.h"
#include "table/reader.h"
#include "table/wire.h"

// A file goes to the format with the strongest claim, and among equals to the first.
typedef enum { CLAIM_NONE, CLAIM_FOR_WANT_OF_OTHERS, CLAIM_BY_NAME, CLAIM_BY_CONTENTS } Claim;

typedef struct {
    const InputFormat *format;
    const char *name;
    const ReadOptions *options;
    FileStamp stamp; // open() sets these two
    void *handle;
} TableFile;

// A piece to describe, and what is found. The caller sets the first six members, and zeroes the rest.
typedef struct {
    Arena *arena;
    const ReadOptions *options;
    const TableFile *file;
    const char *path;
    uint64_t file_count;     // of the whole table; 0 where that is not known
    bool with_nested;        // also the columns that belong to tables inside this one
    PieceSchema schema;      // left zeroed where settle() is to give it
    const uint64_t *lengths; // of each column
    void *detail;            // becomes the piece's
    StringList other_files;  // that reading it opens
    bool resists_sampling;   // as in Piece
} PieceDescription;

struct Expr;
struct ScanSpec;

// A format has either recognise() or holds(). What it has no use for is NULL.
struct InputFormat {
    // `has_path` tells whether the reference goes on after the file's name.
    Claim (*recognise)(FileProbe *probe, bool has_path);
    // close() follows whatever the outcome.
    bool (*open)(Context *ctx, FileProbe *probe, TableFile *file);
    void (*close)(TableFile *file);
    // Adds the paths that match `pattern`, or without one those of all tables. `skipped` gets what matches only the
    // start of the pattern. NULL where a file is one table.
    bool (*find_tables)(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                        StringList *skipped);
    bool (*describe)(PieceDescription *description);
    // The format's own part of a column that describe() gave, and a piece's detail.
    void (*wire_column)(Wire *wire, PieceColumn *column);
    void (*wire_detail)(Wire *wire, void **detail);
    // Collective. Completes its own pieces, of which the survey has some, alike on all ranks.
    bool (*settle)(Arena *arena, const ReadOptions *options, Survey *survey);

    // For tables that the context holds by name, and that are one piece.
    bool (*holds)(const Context *ctx, const char *name);
    bool (*survey_held)(Arena *arena, const char *name, const ReadOptions *options, Survey *survey); // collective

    // NULL after a failure.
    PieceReader *(*open_reader)(Context *ctx, const ReadRequest *request);

    // For a piece that has rows. Appends those that the scan's filter may keep, as ascending RowRanges of the table.
    bool (*find_rows)(Context *ctx, const struct ScanSpec *spec, uint32_t piece, Buffer *ranges);

    // For a format whose rows pass the same coordinates in laps, and a piece that has rows. Appends the Periods of
    // `key`, an integer or a string. False if it cannot tell them, or they are shorter than `mean_rows`; see failed().
    bool (*find_periods)(Context *ctx, const struct ScanSpec *spec, uint32_t piece, const struct Expr *key,
                         uint64_t mean_rows, Buffer *periods);

    const struct ArrayFormat *arrays;         // see table/grid/arrays.h
    const struct AttributeFormat *attributes; // see table/attribute_table/values.h

    // Its values are spelt out. So --null may name any word, and its nested columns are only other names for the rest.
    bool is_textual;
};

// What the options hold for one of their formats.
const void *format_options(const ReadOptions *options, const InputFormat *format);

// The format that holds a table of this name, or NULL.
const InputFormat *format_holding(const Context *ctx, const ReadOptions *options, const char *name);

// Opens a file as the format that claims it. Close it whatever the outcome.
bool table_file_open(Context *ctx, const ReadOptions *options, const char *name, bool has_path, TableFile *file);
void table_file_close(TableFile *file);

// For a format that is a view of files in other formats, and is offered before them. Its handle is their TableFile.
Claim view_recognise(FileProbe *probe, bool has_path);
bool view_open(Context *ctx, FileProbe *probe, TableFile *file);
void view_close(TableFile *file);

// Collective. Lets each format that has pieces in the survey settle them.
bool formats_settle(Arena *arena, const ReadOptions *options, Survey *survey);
