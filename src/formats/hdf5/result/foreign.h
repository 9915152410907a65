// Looks through an existing output for anything that relmr did not put there.
#pragma once

#include "output/target.h"

// As OutputFormat's find_foreign().
const char *result_find_foreign(Arena *arena, const Target *target);
