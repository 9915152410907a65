// What the fields of a column look like, from which its type follows.
#pragma once

#include "formats/text/piece.h"

typedef enum {
    SEEN_NULL,
    SEEN_MISSING_WORD,
    SEEN_BOOL,
    SEEN_TEXT,
    SEEN_QUOTED,
    SEEN_NUMBER,
    SEEN_NEGATIVE, // integers, as are the next four
    SEEN_UNSIGNED, // above int64
    SEEN_INEXACT,  // in float64
    SEEN_HUGE,
    SEEN_PADDED,
    SEEN_REAL,
    SEEN_POINT_REAL, // if the decimal mark is a point
    SEEN_COMMA_REAL,
    SEEN_NOT_POINT, // a number only if the decimal mark is a comma
    SEEN_NOT_COMMA,
    SEEN_COUNT,
} Sign;

typedef uint32_t Signs;
#define SIGN(name) ((Signs)1 << SEEN_##name)

typedef struct {
    Signs signs;
    uint64_t numbers;
    uint64_t texts;
    uint64_t quoted;
    uint64_t bytes;
    uint64_t first[SEEN_COUNT]; // for each sign that is set, where the first row with it starts
} ColumnCensus;

// Adds a row of data that starts at `offset`. Returns the first field that is not text or is too long, or the width.
uint32_t column_census_add_row(const TextPiece *piece, const TextField *fields, uint64_t offset, ColumnCensus *columns);

// Leaves no signs of quotes, once it is known whether all fields have them.
void column_census_settle_quotes(ColumnCensus *seen, bool all_quoted);

// Leaves no signs that depend on the decimal mark.
void column_census_settle_decimal(ColumnCensus *seen, char decimal);

// `shift` is added to the places in `more`.
void column_census_merge(ColumnCensus *total, const ColumnCensus *more, uint64_t shift);

// Collective. Merges each of them over all ranks.
bool column_census_share(Context *ctx, ColumnCensus *seen, uint32_t count);

// For a column whose signs are settled.
TypeKind column_census_kind(const ColumnCensus *seen);
