// Calls: the number and types of their operands, and the operators that are shorthand for others.
#include "expr/build.h"
#include "expr/operators.h"

#include <math.h>

// A longer list stays nested, or a list that is built a term at a time would take quadratic time.
enum { LONGEST_MERGED_LIST = 256 };

const Expr *refuse_operand(Arena *arena, Operator op, const Expr *operand, const char *wanted) {
    const char *text = expr_text(arena, operand);
    if (text)
        record_failure(arena->ctx, STATUS_USAGE, "%s needs %s, but %s is %s; %s", operator_label(op), wanted, text,
                       type_name(operand->type).text,
                       operand->type.length ? "take one item of it, such as [0]" : "use CAST to convert it");
    return NULL;
}

static bool is_scalar_number(Type type) {
    return !type.length && type.kind != TYPE_STRING;
}

const Expr *build_condition(Arena *arena, Operator op, const Expr *operand) {
    if (!is_scalar_number(operand->type))
        return refuse_operand(arena, op, operand, "a condition");
    return build_implicit(arena, operand, scalar_type(TYPE_BOOL), CONVERT_CAST);
}

const Expr *build_index(Arena *arena, Operator op, const Expr *operand) {
    if (!is_scalar_number(operand->type) || kind_is_float(operand->type.kind))
        return refuse_operand(arena, op, operand, "an integer");
    return build_implicit(arena, operand, scalar_type(TYPE_INT64), CONVERT_EXACT);
}

static const Expr *operand_as(Arena *arena, Operator op, const Expr *operand, char letter) {
    const Type type = operand->type;
    switch (letter) {
    case 'b': return build_condition(arena, op, operand);
    case 'i': return build_index(arena, op, operand);
    case 'f':
        return is_scalar_number(type) ? build_implicit(arena, operand, scalar_type(TYPE_FLOAT64), CONVERT_CAST)
                                      : refuse_operand(arena, op, operand, "a number");
    case 's':
    case 't':
        if (type.length || (letter == 's' && type.kind != TYPE_STRING && type.kind != TYPE_NULL))
            return refuse_operand(arena, op, operand, "a string");
        return build_implicit(arena, operand, scalar_type(TYPE_STRING), CONVERT_CAST);
    default: return operand;
    }
}

// AND, OR and ||, with nested lists of the same operator merged, and constants that decide nothing dropped.
static const Expr *build_list(Arena *arena, Operator op, Type type, const Expr *const *operands, uint32_t count) {
    const Expr **terms = NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Expr *operand = operands[i];
        if (op != OP_CONCATENATE && is_value(operand)) {
            if (operand->value.integer == (op == OP_OR))
                return operand;
            continue;
        }
        const bool merges =
            operand->kind == EXPR_CALL && operand->op == op && operand->operand_count <= LONGEST_MERGED_LIST;
        for (uint32_t j = 0; j < (merges ? operand->operand_count : 1); j++) {
            terms = (const Expr **)arena_grow(arena, (const void *)terms, kept, sizeof(const Expr *));
            if (!terms)
                return NULL;
            terms[kept++] = merges ? operand->operands[j] : operand;
        }
    }
    return kept > 1 ? build_call(arena, op, type, terms, kept) : kept ? terms[0] : operands[0];
}

static const Expr *build_by_signature(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    const OperatorInfo *info = operator_info(op);
    const char *letter = info->signature;
    for (uint32_t i = 0; i < count; i++, letter += letter[1] != '\0') {
        operands[i] = operand_as(arena, op, operands[i], *letter);
        if (!operands[i])
            return NULL;
    }
    const bool is_list = op == OP_AND || op == OP_OR || op == OP_CONCATENATE;
    return (is_list ? build_list : build_call)(arena, op, scalar_type(info->result), operands, count);
}

static bool unite_with(Arena *arena, Operator op, const Expr *operand, Type *type) {
    const Type so_far = *type;
    if (so_far.kind == TYPE_NULL)
        *type = operand->type;
    if (so_far.kind == TYPE_NULL || operand->type.kind == TYPE_NULL || type_unite(so_far, operand->type, type))
        return true;
    const char *text = expr_text(arena, operand);
    return text && fail(arena->ctx, STATUS_USAGE, "%s cannot mix %s (%s) with %s; use CAST to give them one type",
                        operator_label(op), text, type_name(operand->type).text, type_name(so_far).text);
}

static bool is_literal(const Expr *expr) {
    return is_value(expr) && !expr->is_cast;
}

bool build_united(Arena *arena, Operator op, const Expr **operands, uint32_t count, Type *type) {
    *type = scalar_type(TYPE_NULL);
    for (uint32_t i = 0; i < count; i++)
        if (!is_literal(operands[i]) && !unite_with(arena, op, operands[i], type))
            return false;
    const TypeKind met = type->kind;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_literal(operands[i]))
            continue;
        if (kind_is_float(met) || (kind_is_integer(met) && kind_is_integer(operands[i]->type.kind)))
            operands[i] = build_adapted(arena, operands[i], met);
        if (!operands[i] || !unite_with(arena, op, operands[i], type))
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = build_implicit(arena, operands[i], *type, CONVERT_EXACT);
        if (!operands[i])
            return false;
    }
    return true;
}

static const Expr *build_choice(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    Type type;
    if (!build_united(arena, op, operands, count, &type))
        return NULL;
    if (type.length && op != OP_COALESCE)
        return refuse_operand(arena, op, operands[0], "numbers or strings");
    return count == 1 ? operands[0] : build_call(arena, op, type, operands, count);
}

// The node always has an ELSE.
static const Expr *build_case(Arena *arena, const Expr *const *operands, uint32_t count) {
    const size_t branches = count / 2;
    const Expr **values = ARENA_NEW(arena, const Expr *, branches + 1);
    const Expr **parts = ARENA_NEW(arena, const Expr *, 2 * branches + 1);
    if (!values || !parts)
        return NULL;
    for (size_t i = 0; i < branches; i++)
        values[i] = operands[2 * i + 1];
    values[branches] = count % 2 ? operands[count - 1] : expr_null(arena, scalar_type(TYPE_NULL));
    Type type;
    if (!values[branches] || !build_united(arena, OP_CASE, values, count / 2 + 1, &type))
        return NULL;
    for (size_t i = 0; i < branches; i++) {
        parts[2 * i] = build_condition(arena, OP_CASE, operands[2 * i]);
        parts[2 * i + 1] = values[i];
    }
    parts[2 * branches] = values[branches];
    return build_call(arena, OP_CASE, type, parts, count | 1);
}

static const Expr *null_where(Arena *arena, const Expr *condition, const Expr *value) {
    const Expr *parts[] = {condition, value ? expr_null(arena, value->type) : NULL, value};
    return expr_call(arena, OP_CASE, parts, COUNT_OF(parts));
}

static const Expr *build_item(Arena *arena, const Expr *array, const Expr *position) {
    if (array->type.kind == TYPE_NULL)
        return array;
    const Expr *index = build_index(arena, OP_ITEM, position);
    if (!index)
        return NULL;
    const uint32_t length = array->type.length;
    if (length && (!is_value(index) || (index->value.integer >= 0 && index->value.integer < length)))
        return build_call(arena, OP_ITEM, scalar_type(array->type.kind), (const Expr *[]){array, index}, 2);
    const char *text = expr_text(arena, array);
    if (text && length)
        record_failure(arena->ctx, STATUS_USAGE, "%s[%lld] is out of range: the items of %s are numbered 0 to %u", text,
                       (long long)index->value.integer, text, length - 1);
    else if (text)
        record_failure(arena->ctx, STATUS_USAGE, "%s is %s and not an array, so it has no items", text,
                       type_name(array->type).text);
    return NULL;
}

static bool check_count(Context *ctx, Operator op, uint32_t count) {
    const OperatorInfo *info = operator_info(op);
    if (count >= info->fewest && count <= info->most)
        return true;
    const char *label = info->name ? info->name : info->symbol;
    if (info->most == info->fewest + 1)
        return fail(ctx, STATUS_USAGE, "%s takes %u or %u arguments, not %u", label, info->fewest, info->most, count);
    return fail(ctx, STATUS_USAGE, "%s takes %s%u argument%s, not %u", label,
                info->most > info->fewest ? "at least " : "", info->fewest, info->fewest == 1 ? "" : "s", count);
}

// Whether there is a bool among them, and nothing else but bare NULLs.
static bool are_bools(const Expr *const *operands, uint32_t count) {
    bool has_bool = false;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_bool = type_equal(operands[i]->type, scalar_type(TYPE_BOOL));
        if (!is_bool && operands[i]->type.kind != TYPE_NULL)
            return false;
        has_bool |= is_bool;
    }
    return has_bool;
}

static const Expr *build_by_rule(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    const Expr *first = operands[0];
    // As in NumPy.
    if ((op == OP_BIT_NOT || op == OP_BIT_AND || op == OP_BIT_OR) && are_bools(operands, count))
        op = op == OP_BIT_NOT ? OP_NOT : op == OP_BIT_AND ? OP_AND : OP_OR;
    if (op == OP_POWER && first->type.kind == TYPE_BOOL && operands[1]->type.kind == TYPE_BOOL) {
        record_failure(arena->ctx, STATUS_USAGE,
                       "^ is a power, which two bools do not have; for exclusive or, write <>");
        return NULL;
    }
    if (op == OP_LENGTH && first->type.length)
        return null_where(arena, expr_unary(arena, OP_IS_NULL, first),
                          expr_constant(arena, TYPE_INT64, (Value){.integer = first->type.length}));
    if (operator_info(op)->signature)
        return build_by_signature(arena, op, operands, count);
    if (op == OP_NOT_DISTINCT || operator_info(op)->kernel == kernel_compare)
        return build_comparison(arena, op, first, operands[1]);
    switch (op) {
    case OP_BETWEEN:
        return expr_binary(arena, OP_AND, build_comparison(arena, OP_GREATER_EQUAL, first, operands[1]),
                           build_comparison(arena, OP_LESS_EQUAL, first, operands[2]));
    case OP_IN: return build_in(arena, operands, count);
    case OP_CASE:
    case OP_IF: return build_case(arena, operands, count);
    case OP_NULLIF: return null_where(arena, build_comparison(arena, OP_EQUAL, first, operands[1]), first);
    case OP_COALESCE:
    case OP_LEAST:
    case OP_GREATEST: return build_choice(arena, op, operands, count);
    case OP_ITEM: return build_item(arena, first, operands[1]);
    default: return build_arithmetic(arena, op, operands, count);
    }
}

const Expr *expr_call(Arena *arena, Operator op, const Expr *const *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!operands[i])
            return NULL;
    if (!check_count(arena->ctx, op, count))
        return NULL;
    if (op == OP_PI)
        return expr_constant(arena, TYPE_FLOAT64, (Value){.real = M_PI});
    const Expr **copy = (const Expr **)arena_copy(arena, (const void *)operands, count * sizeof(const Expr *));
    return copy ? build_by_rule(arena, op, copy, count) : NULL;
}

const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand) {
    return expr_call(arena, op, &operand, 1);
}

const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right) {
    return expr_call(arena, op, (const Expr *[]){left, right}, 2);
}
