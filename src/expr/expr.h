// Typed, immutable expressions over the columns of a plan.
//
// Constructors check types, and record a mistake as STATUS_USAGE with the operands' text. Given a NULL operand they
// return NULL, so a caller can nest them and check once. They insert the conversions that an operator needs, flatten
// nested AND and OR, and fold constants. A bare NULL (TYPE_NULL) is accepted wherever a value is.
#pragma once

#include "base/arena.h"
#include "base/limits.h"
#include "expr/tree/node.h"

// Constructors refuse a deeper expression, so walks may recurse. A chain a + b + c + ... is as deep as it is long.
enum { EXPR_MAX_DEPTH = 5 * LIMIT_NESTING };

// The most items of an array that an expression makes.
enum { EXPR_MAX_ITEMS = LIMIT_COLUMNS };

// The operator that SQL calls by this name, in any case. expr_call() checks the number of its operands.
bool expr_function(const char *name, Operator *op);

// The names of all functions, for name_nearest().
const char *const *expr_function_names(Arena *arena, size_t *count);

const Expr *expr_column(Arena *arena, const Field *field);

// A column that remembers how it was written; any other expression, or NULL, as it is.
const Expr *expr_qualify(Arena *arena, const Expr *expr, const char *qualifier);

// Copies a string. A number literal is an int64 if it fits, else a uint64, else an int128; or it is a float64.
const Expr *expr_constant(Arena *arena, TypeKind kind, Value value);

// A decimal literal: the float64 `real`, but `exact` in arithmetic with other literals. That is not copied.
const Expr *expr_decimal(Arena *arena, double real, const Fraction *exact);

// A constant of a scalar type of any meaning.
const Expr *expr_typed_constant(Arena *arena, Type type, Value value);
const Expr *expr_null(Arena *arena, Type type);

// Returns `operand` itself when it has the type already, but for a CAST of a literal or of a column with a scale, which
// it takes off. Arrays convert item by item. Times convert among those that mix, and by a CAST to and from strings. A
// CAST to a time with UNIT_NONE chooses a unit that loses nothing.
const Expr *expr_convert(Arena *arena, const Expr *operand, Type type, ConvertMode mode);
const Expr *expr_call(Arena *arena, Operator op, const Expr *const *operands, uint32_t count);
const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand);
const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right);

// Whether = takes the two types.
bool types_compare(Type a, Type b);

// Why two types do not mix and what to do, as the end of a message.
const char *types_remedy(Arena *arena, Type a, Type b);

// Rewrites two operands so that they compare by `op` as they are stored, which sorts and aggregates can then rely on.
bool expr_make_comparable(Arena *arena, Operator op, const Expr **left, const Expr **right);

// What sorts by its stored value as `expr` should: the place of an ordered label, and else `expr` itself.
const Expr *expr_sort_value(Arena *arena, const Expr *expr);

// The value of `type` whose expr_sort_value() is `sorted`.
const Expr *expr_of_sort_value(Arena *arena, const Expr *sorted, Type type);

// Whether it can give NULL over rows of `input`.
bool expr_nullable(const Expr *expr, const Schema *input);

// Whether it is a call or a conversion that is NULL where any of its operands is.
bool expr_is_strict_call(const Expr *expr);

// Whether some row could make it fail, as by an overflow.
bool expr_can_fail(const Expr *expr);
bool expr_equal(const Expr *a, const Expr *b);

// A copy in which each subexpression for which `replace` returns an expression is replaced by it, outermost first.
const Expr *expr_replace(Arena *arena, const Expr *expr, const Expr *(*replace)(void *state, const Expr *part),
                         void *state);

// Calls `visit` for each column that it reads, at least once. False when `visit` returned false or memory ran out.
bool expr_visit_columns(Context *ctx, const Expr *expr, bool (*visit)(void *state, const Expr *column), void *state);

// The expression as SQL, for messages, plans and default column names. Cut short when very long.
const char *expr_text(Arena *arena, const Expr *expr);

// The same with qualifiers, which tell the tables of a self-join apart.
const char *expr_qualified_text(Arena *arena, const Expr *expr);
