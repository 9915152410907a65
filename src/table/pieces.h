// What lies behind a Table and a Projection.
#pragma once

#include "table/null_rules.h"
#include "table/piece.h"

typedef enum { HIDDEN_ROWID, HIDDEN_FILE, HIDDEN_PATH } HiddenKind;

#define NO_POSITION UINT32_MAX

// More about one column of a table.
typedef struct {
    HiddenKind hidden;     // for COLUMN_HIDDEN
    uint64_t rows;         // in all pieces, or NO_LENGTH
    uint64_t length_print; // equal for columns whose lengths are equal in every piece
    uint64_t text_bytes;   // the largest guess of any piece at the size of one string
    const char *cause;     // its problem, without the place
    const char *note;      // of the first piece that has one
    NullValues null_values;
    bool is_setting; // in any piece
    bool is_far;     // as in TimeCoding, of any piece. Then the floats of all are decoded as far ones
} ColumnFacts;

// Why * leaves a column out.
typedef enum { LEFT_OUT_FOR_LENGTH, LEFT_OUT_FOR_SUBGROUP, LEFT_OUT_REASONS } LeftOut;

typedef struct TablePieces {
    Survey survey;
    uint32_t **positions; // [schema][column of the table]: where it is in that schema, or NO_POSITION
    uint64_t *usual_rows; // [piece]: the commonest length there
    ColumnFacts *facts;   // [column of the table]
    bool *star_warned;    // [LeftOut]
} TablePieces;

typedef struct ProjectionPieces {
    uint64_t *starts; // the first row of each piece, then the number of rows
} ProjectionPieces;

// NULL where the piece lacks the column.
static inline const PieceColumn *piece_column(const TablePieces *pieces, uint32_t piece, uint32_t column) {
    const uint32_t schema = pieces->survey.pieces[piece].schema;
    const uint32_t position = pieces->positions[schema][column];
    return position == NO_POSITION ? NULL : schema_column(&pieces->survey.schemas[schema], position);
}

// A column that a piece lacks counts as being as long as its others, so that it stays in * and its error is seen.
static inline uint64_t piece_length(const TablePieces *pieces, uint32_t piece, uint32_t column) {
    const Piece *stored = &pieces->survey.pieces[piece];
    const uint32_t position = pieces->positions[stored->schema][column];
    return position == NO_POSITION || stored->lengths[position] == NO_LENGTH ? pieces->usual_rows[piece]
                                                                             : stored->lengths[position];
}

// Joins pieces into a table. Does not communicate.
const Table *table_assemble(Arena *arena, const char *reference, const Survey *survey, const ReadOptions *options);
