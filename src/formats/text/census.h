// The census: one pass over all rows of a table's text files, which counts them and notes what each column holds.
#pragma once

#include "formats/text/piece.h"
#include "formats/text/record/spelling.h"

// A place is a line, from 1, and above those bits the number of its file. The first is the least.
enum { PLACE_LINE_BITS = 40 };

// Words are hashed to the 32 bits of a set, in which VARIED of them stand for some forty kinds.
enum { VARIED = 24, LONG_NUMERAL = 20 };

// What the fields of a column look like, from which its type follows. Once it is_varied(), only its plain numbers
// and chromosomes are still told from words. Where that begins depends on the cuts, so nothing else then counts.
typedef struct {
    Signs signs;
    uint32_t sizes;   // a bit for that of each plain number, and one from LONG_NUMERAL on for any other's
    uint32_t variety; // of the words
    uint64_t bytes;
    uint64_t plain;             // numbers with SEEN_PLAIN and SEEN_BARE
    uint64_t others;            // fields that are neither plain numbers nor NULL in any column
    uint64_t values, words;     // among the others
    Excerpt word;               // the first
    uint64_t first[SEEN_COUNT]; // for each sign that is set, its first place
} ColumnCensus;

static inline bool is_varied(const ColumnCensus *seen) {
    return __builtin_popcount(seen->variety) >= VARIED;
}

// Short words that a column has had, and that can tell it nothing new. A zeroed one is empty.
enum { KNOWN_WORDS = 512, KNOWN_WORD_BYTES = 16 };
typedef struct {
    uint64_t bytes[2];
    uint32_t size, column;
} KnownWord;

// Adds a row of data. Returns the first field that is not text or is too long, or the width.
uint32_t column_census_add_row(const TextPiece *piece, const TextField *fields, uint64_t line, ColumnCensus *columns,
                               KnownWord known[KNOWN_WORDS]);

// Leaves no signs that depend on the decimal mark.
void column_census_settle_decimal(ColumnCensus *seen, char decimal);

// Of two ColumnCensus, in either order.
void column_census_merge(void *into, const void *from);

typedef enum {
    FLAW_NONE,
    FLAW_RAGGED,
    FLAW_COMMENT,
    FLAW_EMPTY,
    FLAW_UNCLOSED,
    FLAW_STRAY_TEXT,
    FLAW_LONG_RECORD,
    FLAW_LONG_VALUE,
    FLAW_NOT_TEXT
} Flaw;

// What all ranks learn of a segment. It is zeroed where the segment lies inside one record.
typedef struct {
    uint64_t start; // of its first record; NO_OFFSET where none was found
    uint64_t stop;  // of the record after its last, or of the one with the flaw
    uint64_t lines, rows, mark_count;
    uint64_t skipped;           // rows of another width
    uint64_t sums[MOST_TOTALS]; // of the fields that the header's totals name
    Flaw flaw;
    uint32_t flaw_width; // of a ragged record
} Tally;

// The records of a file that start from `first` on and before `limit`.
typedef struct {
    TextPiece *piece;
    uint64_t first, limit;
    uint32_t owner;
    uint64_t place; // of the line before its first, once the segments before it are proved
    Tally tally;
    Buffer marks;          // on its owner: TextMark, with rows counted from its first
    ColumnCensus *columns; // on its owner: for each field
} Segment;

typedef struct {
    Arena *arena;
    TextPiece **pieces; // the survey's text pieces, in order
    uint32_t piece_count;
    Segment *segments; // in the order of the files and their bytes
    uint32_t segment_count;
    uint64_t mark_spacing;
    ColumnCensus *columns; // for each slot; in the end the same on all ranks
    uint32_t column_count;
    uint64_t rows;
} Census;

// Counts a segment from `start`, or from a guess for NO_OFFSET. A flaw is no failure yet, since the guess may be wrong.
bool segment_count(const Census *census, Segment *segment, uint64_t start);

// Collective. Cuts the pieces into segments and counts them. Fails at the first flaw.
bool segments_count(Census *census);

// Such as "a.csv, line 12"; empty after a failure.
const char *place_text(const Census *census, uint64_t place);

// The columns of a piece, once the census is merged.
bool census_schema(const Census *census, const TextPiece *piece, PieceSchema *schema);
