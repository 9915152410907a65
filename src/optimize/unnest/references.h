// Which outer references a part of a plan reads, and which of them it leaves to the joins above it.
#pragma once

#include "expr/memo.h"
#include "plan/conjuncts.h"
#include "plan/subquery.h"

// Start one as `References references = {arena, {.ctx = arena->ctx}}`.
typedef struct {
    Arena *arena;
    Memo free; // of Schema, by node
} References;

// The outer references that `node` reads, and that no dependent join within it binds. NULL after a failure.
const Schema *free_references(References *references, const Node *node);

// Whether `node` reads one of the references of `bindings`.
bool depends_on(References *references, const Node *node, const OuterBindings *bindings);

// Whether the rows of `node` are some of those of its first input, each at most once.
bool keeps_rows_of_first_input(const Node *node);
