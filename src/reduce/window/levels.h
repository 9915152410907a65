// Where partitions and groups of peers begin and end. Both are runs of rows that agree in the first keys of the sort,
// and a level is one such number of keys. Keys are compared once, as the rows arrive, which leaves a mark on each row:
// the number of levels at which it goes with the row before.
#pragma once

#include "reduce/window/track.h"

typedef uint8_t LevelMark;
enum { MOST_LEVELS = UINT8_MAX };

typedef struct {
    uint32_t key_count;
    LevelMark number; // levels with more keys have higher ones; a row whose mark is no higher starts a group
    // Of the rank's rows but its first, the first and the last that start a group, counted from that one; 0 for none.
    uint64_t first_start, last_start;
    Span first_group, last_group; // those of the rank's first and last row
    // The bounds of each row's group, for the batch at hand. NULL where no function reads them.
    uint64_t *begins, *ends;
    uint64_t begin; // of the last row's group
    uint64_t end;   // likewise, once it has been looked for
} Level;

typedef struct {
    Track *track;
    Level *levels;
    uint32_t count;
    uint32_t key_count;   // of the last level
    uint32_t mark_column; // on the track, if there are keys
    Pile first_keys;      // of the rank's first row
    Pile last_keys;
    Pile marks, marks_ahead;
} Levels;

// `keys` lists the keys' columns in `schema`. The other members are set before, and the track is ready.
bool levels_init(Levels *levels, const Schema *schema, const uint32_t *keys);
void levels_free(Levels *levels);

// Marks the rows that will be appended to the track next. The rank's first row gets the highest mark.
bool levels_mark(Levels *levels, const Batch *keys, LevelMark *marks);

// The mark that the rank's first row has after `before`.
LevelMark levels_first_mark(const Levels *levels, const Vector *before);

// How many of the rank's own `rows` start a group.
bool levels_count_starts(Levels *levels, const Level *level, Span rows, uint64_t *count);

// Finds the bounds for the next of the rank's own rows.
bool levels_advance(Levels *levels, Span rows);
