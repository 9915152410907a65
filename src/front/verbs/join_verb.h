// The join verb: which columns are its keys, and what the columns of its result are called.
#pragma once

#include "front/scope/scope.h"

// Joins the tables from left to right. `on` is the text of --on, or NULL for the natural join.
bool join_tables(Planner *planner, JoinKind kind, const Table *const *tables, uint32_t count, const char *on,
                 Relation *joined);
