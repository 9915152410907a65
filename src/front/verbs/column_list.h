// The lists of names that --columns and --on take. A name there needs double quotes only to hold a comma, an equals
// sign in --on, or blanks at its ends, so these are not SQL.
#pragma once

#include "front/parse/source.h"
#include "front/scope/scope.h"

typedef struct {
    const char *name;      // NULL for *
    const char *subscript; // such as "[0]" after a quoted name, else ""
    bool quoted;
} ListedName;

typedef struct {
    ListedName *names;
    uint32_t count;
} ColumnList;

bool column_list_parse(Arena *arena, const char *text, ColumnList *list);

// Reads `k` and `left=right` into two lists of one length.
bool key_list_parse(Arena *arena, const char *text, ColumnList *left, ColumnList *right);

// Reads `a,b`, `a,b=c,d` or `a=c,b=d` into a list for each of two tables.
bool two_lists_parse(Arena *arena, const Source *source, ColumnList *lists);

// Finds a readable column, and its position in the scope. An item of an array has the position `scope->count`.
bool listed_name_resolve(Arena *arena, const Scope *scope, const ListedName *listed, ScopeColumn *column,
                         uint32_t *position);

// The listed columns of `input`, whose names are in `scope`.
const Node *column_list_project(Planner *planner, const Node *input, const Scope *scope, const ColumnList *list);
