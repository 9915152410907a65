// One pass over a range of a text file, which counts its rows, marks some, and notes what each column holds.
#pragma once

#include "formats/text/census_column.h"

#define NO_OFFSET UINT64_MAX

typedef enum {
    FLAW_NONE,
    FLAW_RAGGED,
    FLAW_UNCLOSED,
    FLAW_STRAY_TEXT,
    FLAW_LONG_RECORD,
    FLAW_LONG_VALUE,
    FLAW_NOT_TEXT,
} Flaw;

// Lines that gave no row.
typedef enum { SKIPPED_EMPTY, SKIPPED_RAGGED, SKIPPED_COMMENT, SKIPPED_KINDS } Skipped;

// What all ranks learn of a range.
typedef struct {
    uint64_t start; // of its first record; NO_OFFSET where none was found
    uint64_t stop;  // of the record after its last, or of the one with the flaw
    uint64_t rows;
    uint64_t mark_count;
    uint64_t skipped[SKIPPED_KINDS]; // comments count only if they look like rows
    uint64_t has_bare_field;
    Flaw flaw;
    uint32_t flaw_width; // of a ragged record
} Tally;

typedef struct {
    Tally tally;
    Buffer marks;          // of TextMark, with rows counted from the range's first
    ColumnCensus *columns; // for each field
} RangeCensus;

typedef struct {
    uint64_t first;
    uint64_t limit; // the range holds the records that start before it
    bool is_exact;  // a record starts at `first`; otherwise the first one after it is guessed
    uint64_t mark_spacing;
} ByteRange;

// A flaw is no failure yet, since it may come from a wrong guess. `census` is zeroed or from an earlier call.
bool range_census_take(Context *ctx, const TextPiece *piece, ByteRange range, RangeCensus *census);
void range_census_free(RangeCensus *census);
