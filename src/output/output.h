// Where a result goes: a file, a stream, the preview, a table that the context keeps, or the caller's receiver.
//
// The result is every rank's rows, in rank order unless a forecast says otherwise. Pushing rows never communicates.
#pragma once

#include "data/batch.h"
#include "table/table.h"

#include <stdio.h>

// What the outputs of one job have seen in their folders, so that each need not list its own again. Zero `tree` at
// first.
typedef struct {
    Arena *arena;
    void *tree;
} FolderNotes;

void folder_notes_free(FolderNotes *notes);

// Which strings get an apostrophe before them, in a format that spreadsheets open.
typedef enum {
    ESCAPE_FORMULAS, // those that a spreadsheet would run; on a stream, none
    ESCAPE_NOTHING,
    ESCAPE_SIGNS, // all that begin as a formula does
} Escaping;

typedef struct {
    const struct OutputFormatList *formats; // see output/writer.h
    const char *target;                     // FILE[:/PATH] or "-"; NULL for the preview
    const char *into;                       // in place of a target, the name of a table to keep
    const struct relmr_receiver *receiver;  // in place of the preview, the caller's function for the rows
    FILE *stream;                           // where rank 0 writes "-" and the preview
    bool overwrite;
    bool resume; // a result that relmr made may be replaced
    Escaping escaping;
    const char *compress;       // as --compress takes it, for the formats that compress; or NULL
    const char *statement;      // recorded in a result whose format has a place for it
    const Table *const *inputs; // recorded too, and never replaced
    uint32_t input_count;
    uint64_t recipe;           // a digest of all that decides the result but the inputs' contents; 0 if that is unknown
    uint64_t digest;           // resume_assess() sets it: the same with the state of the input files
    FolderNotes *folder_notes; // NULL for a lone output
} OutputOptions;

typedef struct Output Output;

// Collective. Refuses an output that exists, is an input or cannot be made, before any work. The names in `schema`
// are distinct. Both arguments must outlive the output.
Output *output_open(Context *ctx, const OutputOptions *options, const Schema *schema);
Sink *output_sink(Output *output);

// How many rows a rank is likely to push in all. Where the two differ on any rank, the rows past each rank's `least`
// come after all others in the result.
typedef struct {
    uint64_t least;
    uint64_t most;
} Forecast;

// Whether it can write rows before it has them all.
bool output_takes_forecast(const Output *output);

// Collective, and at most once. `forecast` is NULL on a rank that cannot tell. One that proves wrong costs only time.
bool output_expect(Output *output, const Forecast *forecast);

// Collective. Writes what was pushed, and gives a file its final name once it is whole on stable storage.
bool output_commit(Output *output);

// Removes whatever was not committed. Accepts NULL.
void output_close(Output *output);

// Rank 0 writes to the stream and flushes it. Text for a reader that has left, as `head` does, is dropped.
bool output_print(Context *ctx, FILE *stream, Bytes text);
