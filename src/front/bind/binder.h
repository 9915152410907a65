// Turns syntax into typed expressions over the columns of a scope. Every mistake is shown at its place in the source.
#pragma once

#include "front/parse/source.h"
#include "front/parse/syntax.h"
#include "front/scope/scope.h"

typedef struct {
    Arena *arena;
    const Source *source;
    const Scope *scope;
    const struct Clause *clause; // NULL for an expression outside a query
} Binder;

const Expr *bind_expression(const Binder *binder, const Syntax *syntax);

// A bool. As in DuckDB, a number is true when it is not zero.
const Expr *bind_condition(const Binder *binder, const Syntax *syntax);

// Adds the place to an error that has none yet. Failures of data or memory have no place. Always false.
bool place_error(Context *ctx, const Source *source, size_t offset);
