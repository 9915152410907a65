// Turns queries into plans. Every mistake is shown at its place in the source.
#pragma once

#include "front/parse/source.h"
#include "front/scope/name_index.h"
#include "plan/node.h"

typedef struct Query Query;

typedef struct {
    const char *name;
    const char *value;
    const char *type; // of a parameter that is given as NAME:TYPE=VALUE; else NULL
} Definition;

// What the names in a job stand for. Fill in the first group of fields and zero the rest. All that it is given, the
// views' syntax and sources too, must live as long as it does.
typedef struct {
    Arena *arena;             // lives for the job
    const Definition *tables; // -t NAME=TABLE
    uint32_t table_count;
    const Definition *parameters; // -D NAME=VALUE
    uint32_t parameter_count;
    ReadOptions read;
    bool files_stay; // the job replaces no existing file, so a -t table that names one file is opened only once

    struct View *views;
    NameIndex view_names;
    const Table **kept; // by position in `tables`
} Catalog;

// $name, and its text as a table, an output or an option. NULL after an error that points at `offset`.
const Definition *catalog_find_parameter(const Catalog *catalog, const Source *source, size_t offset, const char *name);
const char *catalog_parameter(const Catalog *catalog, const Source *source, size_t offset, const char *name);

typedef struct {
    const char *name;
    size_t offset;              // of the name
    const char *const *columns; // new names for its first columns
    uint32_t column_count;
    const Query *query;
    bool replace; // CREATE OR REPLACE
    Bytes text;
} ViewDefinition;

// Opens nothing: the query is bound once in each statement that uses it.
bool catalog_add_view(Catalog *catalog, const Source *source, const ViewDefinition *definition);

// Whether there was such a view. Records no failure.
bool catalog_drop_view(Catalog *catalog, const char *name);

typedef struct {
    const Node *node;           // not yet optimised; its columns have distinct names
    const Table *const *tables; // each stored table that it names, once
    uint32_t table_count;
    uint64_t definitions; // a digest of what the views, tables and parameters that it uses stand for
} BoundQuery;

// Collective, since it opens tables. The result lives in the planner's arena.
bool bind_query(Catalog *catalog, Planner *planner, const Source *source, const Query *query, BoundQuery *bound);
