#pragma once

#include "base/arena.h"

// Gives each repeat of a name the first free suffix of _2, _3, ...
bool make_names_unique(Arena *arena, const char **names, uint32_t count);
