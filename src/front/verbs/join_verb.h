// The verbs join and match: which columns are their keys, and what the columns of their results are called.
#pragma once

#include "front/verbs/match_verb.h"

// Joins the tables from left to right. `on` is the text of --on, or NULL for the natural join. With a `match`, which
// is NULL for a join, there are two tables, and no keys but those of `on`.
bool join_tables(Planner *planner, JoinKind kind, const Table *const *tables, uint32_t count, const char *on,
                 const Match *match, Relation *joined);
