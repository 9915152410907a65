// A piece is one table as a format stores it: a file, a part of one, or rows that the context holds. A table is one or
// more pieces, end to end.
#pragma once

#include "table/files/stamp.h"
#include "table/table.h"
#include "table/times/coding.h"

// The length of what has none, such as a single value or a link that leads nowhere.
#define NO_LENGTH UINT64_MAX

// What the table needs to know of a piece's column. It is the first member of the format's own type, which goes on to
// say where the values are.
typedef struct {
    const char *name;
    ColumnRole role;
    const char *problem;   // why it cannot be read, without the file's name; or NULL
    const char *note;      // what `ls` adds after its type, such as a unit; or NULL
    const char *dimension; // that it runs along, where another is as long; only its columns go together. Or NULL
    Type type;             // of the values that its reader gives, which may be a time or have a scale
    TimeCoding coding;     // of plain numbers that stand for times; the table decodes them
    ColumnOrigin origin;
    uint64_t text_bytes; // a guess at the size of one string
    bool nullable;
    bool resists_sampling; // a row is found only by reading those before it
    bool is_costly;        // reading one row decodes many, so it is read only where other terms have left some
    bool is_setting;       // a value or none beside longer columns, so its length is never the commonest
    bool is_damaged;       // it has no length, but may well be a column
} PieceColumn;

static inline bool column_is_coded(const PieceColumn *column) {
    return column->coding.step != 0;
}

// Timestamps and intervals that are stored as their type need no decoding.
static inline void column_take_coding(PieceColumn *column, TimeCoding coding) {
    const Type type = time_coding_type(&coding, column->type);
    const bool is_its_type = column->type.kind == TYPE_INT64 && type.unit != UNIT_DAY && !coding.has_nulls &&
                             coding.origin == 0 && coding.step == unit_nanoseconds(type.unit);
    if (is_its_type)
        column->type = type;
    else
        column->coding = coding;
}

// Whether its values mean more than the numbers or strings that are stored, which --type gives instead.
static inline bool column_has_stored_form(const PieceColumn *column) {
    return column_is_coded(column) || type_is_time(column->type) || column->type.scale;
}

// All that describes a piece except its place and lengths, so that many can share one.
typedef struct {
    const InputFormat *format;
    const char *layout;  // in words, for `ls`
    const char *warning; // or NULL
    void *columns;       // of the format's own type
    size_t column_size;
    uint32_t count;
} PieceSchema;

static inline PieceColumn *schema_column(const PieceSchema *schema, uint32_t index) {
    return (PieceColumn *)(void *)((char *)schema->columns + index * schema->column_size);
}

// Of a piece until its format's settle() gives it one.
#define NO_SCHEMA UINT32_MAX

// Unless its last two members say otherwise, any rank can start to read it at any row.
typedef struct {
    const InputFormat *format;
    const char *file;
    const char *path;            // inside the file; empty where that is one table
    FileStamp stamp;             // of the file, when it was described
    uint32_t schema;             // among those of its survey
    const uint64_t *lengths;     // of each column of its schema
    void *detail;                // the format's own; may be NULL
    const uint64_t *rank_starts; // each rank can read only its own slice, as in Table; such a piece is alone
    bool resists_sampling;       // starting in the middle is slow
} Piece;

// What a pattern matched, but that lacks the rest of the path.
typedef struct {
    const char *first; // as FILE:PATH
    uint32_t count;
} SkippedPlaces;

// The pieces behind a reference, in order.
typedef struct {
    PieceSchema *schemas;
    uint32_t schema_count;
    Piece *pieces;
    uint32_t piece_count;
    const char **files; // also those that the pieces lead to; may repeat
    uint32_t file_count;
    SkippedPlaces skipped_files;
    SkippedPlaces skipped_groups;
} Survey;
