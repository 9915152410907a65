// What the names in an expression stand for.
#pragma once

#include "front/scope/name_index.h"
#include "front/scope/naming.h"

typedef struct {
    const char *qualifier; // the t of t.x; may be NULL
    const char *name;
    const Expr *expr;
    const char *problem; // the whole error for a query that needs it; NULL when it can be read
    bool hidden;         // left out of *
    bool merged;         // into the key of a join, so that only its qualifier reaches it
    const Table *table;  // the stored table whose * it belongs to; may be NULL
} ScopeColumn;

typedef struct {
    const ScopeColumn *columns;
    uint32_t count;
    const char *owner;          // for messages: a table's reference in quotes, or words such as "the join"
    const Table *const *tables; // the stored tables that * draws on
    uint32_t table_count;
    NameIndex index; // empty, or of all the columns
} Scope;

typedef struct {
    const Node *node;
    Scope scope;
} Relation;

// A scan, and its columns in the table's order. Neither warns nor fails over columns of different lengths.
bool relation_of_table(Planner *planner, const Table *table, const char *qualifier, Relation *relation);

// The columns of its node from which * shows the readable ones of its scope, in their order.
bool relation_shown_fields(Arena *arena, const Relation *relation, Schema *shown);

// Adds a column to a scope that began empty.
bool scope_add(Arena *arena, Scope *scope, const ScopeColumn *column);

// Records no error. `qualifier` may be NULL. Of an ambiguous name it finds one of the columns.
NameMatch scope_find(const Scope *scope, const char *qualifier, const char *name, const ScopeColumn **found);
bool column_is_under(const ScopeColumn *column, const char *qualifier);

// The names by position, with NULL for a column under another qualifier. `names` is NULL after a failure.
Names scope_names(Arena *arena, const Scope *scope, const char *qualifier, bool with_hidden);

// Whether some column has this name, in any letter case.
bool scope_has(const Scope *scope, const char *name);
bool scope_has_qualifier(const Scope *scope, const char *qualifier);

// The same, with an error that suggests another.
bool scope_check_qualifier(Arena *arena, const Scope *scope, const char *qualifier);

// The one readable column of this name, or an error that suggests another. `qualifier` may be NULL.
const ScopeColumn *scope_resolve(Arena *arena, const Scope *scope, const char *qualifier, const char *name);
bool column_check_readable(Context *ctx, const ScopeColumn *column);

// To be called where * is used: warns about the columns that it leaves out, and refuses ties and unreadable columns.
bool scope_check_star(Arena *arena, const Scope *scope);
