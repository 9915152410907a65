// Stored tables: a reference such as FILE:/PATH, the columns behind it, and their rows.
#pragma once

#include "base/arena.h"
#include "data/batch.h"
#include "table/type_rules.h"

typedef struct InputFormat InputFormat; // see table/format.h

typedef struct {
    const InputFormat *format;
    const void *options; // the format's own; may be NULL
} OfferedFormat;

typedef struct {
    const OfferedFormat *formats; // the same on all ranks
    uint32_t format_count;
    const char *const *null_rules; // each COLUMN=VALUE, as given to --null
    uint32_t null_rule_count;
    bool *null_rule_used;          // unless NULL, set for each rule that names a column of a table
    const char *const *same_units; // each A=B, as given to --same-unit
    uint32_t same_unit_count;
    TypeRules type_rules;
    bool allow_external;
} ReadOptions;

typedef enum {
    COLUMN_PLAIN,
    COLUMN_NESTED, // left out of *: one in a subgroup, say, or a second name for another
    COLUMN_HIDDEN, // rowid, _file, _path: left out of *
} ColumnRole;

typedef struct {
    Field field; // its id is unset
    ColumnRole role;
    const char *problem;   // the whole error for a query that needs it; NULL when it can be read
    bool from_text;        // so --null may name any word for it
    bool is_costly;        // as in PieceColumn
    bool is_recoded;       // its pieces may store other types, so --null may name any number
    bool resists_sampling; // as a whole table can
} TableColumn;

// Lives in the arena that it was opened in, is the same on all ranks, and holds no file open.
typedef struct {
    const char *reference; // as the user gave it
    const char *list;      // the file of its @LIST, or NULL
    const TableColumn *columns;
    uint32_t column_count;
    const char *const *files; // every file that it reads
    uint32_t file_count;
    bool resists_sampling;       // one rank cannot cheaply read a few rows from anywhere
    const uint64_t *rank_starts; // of a table in memory: where each rank's slice begins, and the last ends
    const struct TablePieces *pieces;
} Table;

// Collective. The name of a table in memory wins over a file's.
const Table *table_open(Arena *arena, const char *reference, const ReadOptions *options);

// The columns that * stands for: the plain ones of the commonest length, in order. `columns` has room for all the
// table's. Warns about those left out; a tie is an error.
bool table_star(Context *ctx, const Table *table, uint32_t *columns, uint32_t *count);

// The same without the warning, and with a `count` of 0 where table_star() would refuse the table.
bool table_peek_star(Context *ctx, const Table *table, uint32_t *columns, uint32_t *count);

// Whether two columns can be read side by side, as far as their lengths and dimensions tell.
bool table_columns_align(const Table *table, uint32_t a, uint32_t b);

// Some columns of a table, known to be readable and of one length.
typedef struct {
    const Table *table;
    const uint32_t *columns;
    uint32_t column_count;
    uint64_t rows;
    uint64_t row_bytes; // an estimate that includes the text of strings
    const struct ProjectionPieces *pieces;
} Projection;

// Uses metadata only. With no stored column among `columns`, the length is that of *.
const Projection *table_project(Arena *arena, const Table *table, const uint32_t *columns, uint32_t count);
