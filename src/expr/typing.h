// What the constructors share, and the typing rules that the table of operators names.
#pragma once

#include "expr/operators.h"
#include "types/scale.h"

// A call or conversion like `shape`, over operands whose types are already right. Folds it where it can.
const Expr *build_node(Arena *arena, Expr shape, const Expr *const *operands, uint32_t count);

// The node of a call, with its operands as they now stand.
static inline const Expr *build_call(const ResolvedCall *call, Type type) {
    return build_node(call->arena, (Expr){.kind = EXPR_CALL, .op = call->op, .overload = call->overload, .type = type},
                      call->operands, call->count);
}

// `call`, which is `op` on these operands, or its exact value where they are literals and some is a decimal.
const Expr *build_exact(Arena *arena, const Expr *call, Operator op, const Expr *const *operands, uint32_t count);

// Whether it is a constant other than NULL, or an array of constants, that no CAST has given its type.
bool is_literal(const Expr *expr);

// The call of an operator that works `by_item`, where some operand is an array.
const Expr *build_by_item(Arena *arena, Operator op, const Expr *const *operands, uint32_t count);

// A conversion that the user did not write.
const Expr *build_implicit(Arena *arena, const Expr *operand, Type type, ConvertMode mode);

// A constant, or an array of them, as the type that it meets, where it has an equal in it or is a literal that rounds
// to that float. Anything else is returned as it is.
const Expr *build_adapted(Arena *arena, const Expr *operand, Type type);

// Converts `operands[0..count)` in place to the narrowest type for them all. Literals widen it only if they must.
bool build_united(Arena *arena, Operator op, const Expr **operands, uint32_t count, Type *type);

// An array as a list, where `other` is one. Anything else is returned as it is.
const Expr *build_list_beside(Arena *arena, const Expr *operand, Type other);

// NULL where the condition holds, and else the value.
const Expr *build_null_where(Arena *arena, const Expr *condition, const Expr *value);

// An operand as `parameter` takes it, or NULL after an error.
const Expr *build_operand(const ResolvedCall *call, const Expr *operand, const Parameter *parameter);

// For the rules that check an operand themselves: as a bool, as an int64, and as a date or a timestamp.
extern const Parameter CONDITION, INDEX, INSTANT;

// A constant string as a time of one of these classes, in the coarsest unit that holds it. Anything else is returned as
// it is, and so is everything where the classes hold no time.
const Expr *build_time_literal(Arena *arena, const Expr *operand, TypeClasses classes);

// The classes of the times that compare with this type; 0 if it is no time.
static inline TypeClasses times_like(Type type) {
    return type.meaning == MEANING_INTERVAL ? CLASS_INTERVAL : type_is_time(type) ? CLASSES_INSTANT : 0;
}

#define LIST_REMEDY                                                                                                    \
    "take one item of the list, such as [0], or a function such as len(), or give each item a row with unnest()"

static inline bool is_numerals(Type type) {
    return type.kind == TYPE_STRING && scale_is(type.scale, SCALE_NUMERALS);
}

// What to do with a count in a calendar of its own that was used as a time, as the end of a message.
const char *count_remedy(Arena *arena, const Scale *scale);

// An equality between strings with the scale of numerals and a number.
const Expr *build_numeral_equality(Arena *arena, Operator op, const Expr *numerals, const Expr *number);

// The place of a string among ordered labels, and the way back.
const Expr *build_label_place(Arena *arena, const Expr *label, const Scale *order);
const Expr *build_label_at(Arena *arena, const Expr *place, const Scale *order);

// The first side of a float64 box that is a constant and not positive, or NULL.
const Expr *wrong_side_of(const Expr *box);

// Records that the call needs another kind of operand, and returns NULL.
const Expr *refuse_operand(const ResolvedCall *call, const Expr *operand, const char *wanted);

// The rules, in the order of their files.
TypingRule typing_integer, typing_negation, typing_same_width, typing_logical, typing_real, typing_scaling;
TypingRule typing_ratio, typing_rounding, typing_power_of_bools, typing_pi, typing_decimal;
TypingRule typing_list, typing_choice, typing_extreme, typing_case, typing_if, typing_nullif, typing_type_of;
TypingRule typing_array, typing_item, typing_array_length, typing_list_sum, typing_list_extreme, typing_list_contains;
TypingRule typing_geometry, typing_distance;
TypingRule typing_regexp;
TypingRule typing_comparison, typing_between, typing_in;
TypingRule typing_like_last;
TypingRule typing_time_sum, typing_same_type, typing_interval_scaling, typing_interval_ratio, typing_spans;
TypingRule typing_since_1970, typing_date_add;
TypingRule typing_epoch, typing_date_part, typing_date_trunc, typing_date_diff, typing_time_bucket, typing_last_day;
TypingRule typing_make_time, typing_strftime, typing_time_name, typing_strptime, typing_days_in_month;
