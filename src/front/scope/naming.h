// Names of columns in bulk: keeping them distinct, and listing them in messages.
#pragma once

#include "plan/node.h"

// NULL entries stand for nothing.
typedef struct {
    const char *const *names;
    size_t count;
} Names;

// "a, b, c", cut short when there are many. By value, like type_name().
typedef struct {
    char text[512];
} NamesText;
NamesText name_list(const char *const *names, size_t count);

typedef struct {
    const char **slots;
    size_t mask;
} NameSet;

// Makes room for `count` names.
bool name_set_init(Arena *arena, NameSet *set, size_t count);

// False when the name is taken. It must outlive the set.
bool name_set_claim(NameSet *set, const char *name);

// plan_project(), in which a repeated name gets _2, _3, ...
const Node *project_distinct_names(Planner *planner, const Node *input, const Expr *const *exprs,
                                   const char *const *names, uint32_t count);

// The same, for all the columns of `input`.
const Node *project_all(Planner *planner, const Node *input);
