// The text files of a table, cut into byte ranges that the ranks count side by side.
//
// A rank cannot know whether its first line end is inside a quoted field, so it guesses. A guess is proved when the
// range before, itself proved, stops just where this one started. Ranges that guessed wrong are counted again.
#pragma once

#include "formats/text/census_range.h"

typedef struct {
    TextPiece *piece;
    uint64_t first;
    uint64_t limit;
    uint32_t owner;
    Tally tally;         // on all ranks; zeroed where the segment lies inside one record
    RangeCensus *census; // on its owner
} Segment;

typedef struct {
    Arena *arena;
    Segment *items; // in the order of the files and their bytes
    uint32_t count;
} Segments;

// Collective. Fails at the first flaw. Gives each piece its position. Free the segments whatever the outcome.
bool segments_count(Segments *segments, TextPiece *const *pieces, uint32_t piece_count);
void segments_free(Segments *segments);

// Collective. Such as "a.csv, line 12", for a position among all the files. NULL after a failure.
const char *segments_place(const Segments *segments, uint64_t position);
