// What is known of each aggregate function. One table, in aggregate_function.c, holds it all.
#pragma once

#include "expr/expr.h"
#include "reduce/kinds.h"

// How a function treats the arguments of some types.
typedef struct {
    TypeClasses takes;
    TypeKind stored_as;                       // it takes only arguments of this kind; TYPE_NULL for all
    TypeKind result;                          // TYPE_NULL for the argument's own type, with its meaning
    const struct AccumulatorMethods *methods; // see methods.h
    bool tallies;                             // its states need their tally even where every group has a value
    bool in_words;                            // it takes only scalars of up to 64 bits
    bool divides;                             // a time, so that the result has its divided_time_type()
} AggregateOverload;

enum { AGGREGATE_NAMES = 3, AGGREGATE_OVERLOADS = 4 };

typedef struct {
    const char *names[AGGREGATE_NAMES];               // the first is the one that is printed
    AggregateOverload overloads[AGGREGATE_OVERLOADS]; // the first that takes all arguments applies
    bool is_holistic; // no state of bounded size sums up its values, so it has no accumulator; see reduce/holistic
    bool is_internal; // no query calls it by its name
    bool takes_no_argument;
    bool takes_pair;         // two arguments
    bool goes_by_item;       // it takes an array as so many columns, and gives an array
    bool sees_nulls;         // else a row whose argument is NULL changes nothing
    bool starts_at_zero;     // it is 0 over no rows, and never NULL; the others are NULL over no rows
    bool ignores_duplicates; // so DISTINCT makes no difference
} AggregateInfo;

const AggregateInfo *aggregate_info(AggregateFunction function);

// NULL when the function does not take arguments of these types.
const AggregateOverload *aggregate_overload(AggregateFunction function, const Type *arguments);

// "sum", "count", ...
const char *aggregate_name(AggregateFunction function);

// False when the function does not take arguments of these types.
bool aggregate_result_type(AggregateFunction function, const Type *arguments, Type *result);

// The constant that it gives over no rows, of the type `result`: 0 or NULL.
const Expr *aggregate_over_no_rows(Arena *arena, AggregateFunction function, Type result);

// The function that SQL calls by this name, in any case.
bool aggregate_find(const char *name, AggregateFunction *function);

// Of the aggregates' names and `other`, the nearest to `name`.
const char *aggregate_or_nearer(const char *name, const char *other);
