// Counts and types the text files of a table. A column's type comes from its rows in all of them.
#pragma once

#include "formats/text/piece.h"

// Collective. Gives a shape, lengths and marks to each piece that has a header.
bool census_take(Arena *arena, const ReadOptions *options, Survey *survey);
