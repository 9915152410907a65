// What the first lines of a text file say: its dialect, the names of its columns, and where its rows start.
#pragma once

#include "formats/text/record/record.h"
#include "table/wire.h"

typedef struct {
    FileStamp stamp;
    Dialect dialect;
    uint64_t start;     // of the rows
    uint32_t width;     // 0 for a file with no record
    const char **names; // "" for a column that has none
    bool has_header;
    const char *summary; // for `ls`
    const char *doubt;   // a warning about a guess; or NULL
} TextHeader;

bool header_read(Arena *arena, const char *name, const TextOptions *options, TextHeader *header);
void wire_header(Wire *wire, TextHeader *header);

// As --delimiter takes it.
const char *delimiter_name(Arena *arena, int delimiter);

#define NOT_TEXT_REMEDY "if it is text in another encoding, name that, as in --encoding latin1 or UTF-16"
