// What the constructors share, and the typing rules that the table of operators names.
#pragma once

#include "expr/operators.h"

// A call or conversion like `shape`, over operands whose types are already right. Folds it where it can.
const Expr *build_node(Arena *arena, Expr shape, const Expr *const *operands, uint32_t count);

// The node of a call, with its operands as they now stand.
static inline const Expr *build_call(const ResolvedCall *call, Type type) {
    return build_node(call->arena, (Expr){.kind = EXPR_CALL, .op = call->op, .overload = call->overload, .type = type},
                      call->operands, call->count);
}

// A conversion that the user did not write.
const Expr *build_implicit(Arena *arena, const Expr *operand, Type type, ConvertMode mode);

// A constant as the type that it meets, where it has an equal in it or is a literal that rounds to that float.
// Anything else is returned as it is.
const Expr *build_adapted(Arena *arena, const Expr *operand, Type type);

// Converts `operands[0..count)` in place to the narrowest type for them all. Literals widen it only if they must.
bool build_united(Arena *arena, Operator op, const Expr **operands, uint32_t count, Type *type);

// An operand as `parameter` takes it, or NULL after an error.
const Expr *build_operand(const ResolvedCall *call, const Expr *operand, const Parameter *parameter);

// For the rules that check an operand themselves: as a bool, and as an int64.
extern const Parameter CONDITION, INDEX;

// Records that the call needs another kind of operand, and returns NULL.
const Expr *refuse_operand(const ResolvedCall *call, const Expr *operand, const char *wanted);

// The rules, in the order of their files.
TypingRule typing_integer, typing_negation, typing_same_width, typing_logical, typing_real, typing_scaling;
TypingRule typing_ratio, typing_rounding, typing_power_of_bools, typing_pi;
TypingRule typing_list, typing_choice, typing_extreme, typing_case, typing_if, typing_nullif;
TypingRule typing_item, typing_array_length;
TypingRule typing_comparison, typing_between, typing_in;
