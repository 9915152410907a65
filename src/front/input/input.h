// A TABLE, or a call such as text() in SQL, as the reference to open and the options to open it with.
#pragma once

#include "front/parse/query_syntax.h"
#include "front/parse/source.h"
#include "table/table.h"

typedef struct {
    const char *name;      // the TABLE, for messages and records
    const char *reference; // FILE[:PATH], @LIST, or the name of a table in memory
    ReadOptions *command;  // the options of all tables
    ReadOptions *own;      // those of a call, whose rules come after copies of the command's; else NULL
} Input;

static inline const ReadOptions *input_options(const Input *input) {
    return input->own ? input->own : input->command;
}

// Collective. A file or a table in memory whose very name looks like a call wins over it.
bool input_of_table(Arena *arena, const char *table, ReadOptions *command, Input *input);

// The call has a value in place of each parameter.
bool input_of_call(Arena *arena, const Source *source, const TableCall *call, ReadOptions *command, Input *input);

// Collective. Refuses a rule of the table's own that names none of its columns.
const Table *input_open(Arena *arena, const Input *input);

// Collective. input_of_table() and input_open() in one step.
const Table *input_open_table(Arena *arena, const char *table, ReadOptions *command);
