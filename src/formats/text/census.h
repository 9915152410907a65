// Counts and types the text files of a table. A column's type comes from its rows in all of them.
#pragma once

#include "formats/text/piece.h"

// Collective. Gives a schema, lengths and marks to each text piece.
bool census_take(Arena *arena, const ReadOptions *options, Survey *survey);
