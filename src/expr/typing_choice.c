// The typing of lists, and of the operators whose result is one of their operands.
#include "expr/typing.h"

// A longer list stays nested, or a list that is built a term at a time would take quadratic time.
enum { LONGEST_MERGED_LIST = 256 };

// AND, OR and ||, with nested lists of the same operator merged, and constants that decide nothing dropped.
const Expr *typing_list(ResolvedCall *call) {
    const Operator op = call->op;
    const Expr **terms = NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        const Expr *operand = call->operands[i];
        if (op != OP_CONCATENATE && expr_is_value(operand)) {
            if (operand->value.integer == (op == OP_OR))
                return operand;
            continue;
        }
        const bool merges =
            operand->kind == EXPR_CALL && operand->op == op && operand->operand_count <= LONGEST_MERGED_LIST;
        for (uint32_t j = 0; j < (merges ? operand->operand_count : 1); j++) {
            terms = (const Expr **)arena_grow(call->arena, (const void *)terms, kept, sizeof(const Expr *));
            if (!terms)
                return NULL;
            terms[kept++] = merges ? operand->operands[j] : operand;
        }
    }
    if (kept <= 1)
        return kept ? terms[0] : call->operands[0];
    call->operands = terms;
    call->count = kept;
    return build_call(call, scalar_type(call->overload->result));
}

static bool unite_with(Arena *arena, Operator op, const Expr *operand, Type *type) {
    const Type so_far = *type;
    if (so_far.kind == TYPE_NULL)
        *type = operand->type;
    if (so_far.kind == TYPE_NULL || operand->type.kind == TYPE_NULL || type_unite(so_far, operand->type, type))
        return true;
    const char *text = expr_text(arena, operand);
    const char *remedy = types_remedy(arena, so_far, operand->type);
    return text && remedy &&
           fail(arena->ctx, STATUS_USAGE, "%s cannot mix %s (%s) with %s: %s", operator_label(op), text,
                type_name(operand->type).text, type_name(so_far).text, remedy);
}

static bool has_numerals_and_numbers(const Expr *const *operands, uint32_t count) {
    bool has_numerals = false;
    bool has_numbers = false;
    for (uint32_t i = 0; i < count; i++) {
        has_numerals |= is_numerals(operands[i]->type);
        has_numbers |= type_is(operands[i]->type, CLASS_INTEGER | CLASS_FLOAT);
    }
    return has_numerals && has_numbers;
}

// Beside numerals that keep their spelling, a number is one too, but need not have their width.
static bool spell_numbers(Arena *arena, const Expr **operands, uint32_t count, Type *type) {
    *type = (Type){.kind = TYPE_STRING, .scale = scale_of_uneven_numerals()};
    for (uint32_t i = 0; i < count; i++)
        if (type_is(operands[i]->type, CLASS_INTEGER | CLASS_FLOAT) &&
            !(operands[i] = build_implicit(arena, operands[i], scalar_type(TYPE_STRING), CONVERT_CAST)))
            return false;
    return true;
}

bool build_united(Arena *arena, Operator op, const Expr **operands, uint32_t count, Type *type) {
    *type = scalar_type(TYPE_NULL);
    if (has_numerals_and_numbers(operands, count) && !spell_numbers(arena, operands, count, type))
        return false;
    Type list = *type;
    for (uint32_t i = 0; i < count; i++)
        list = type_is_list(operands[i]->type) ? operands[i]->type : list;
    for (uint32_t i = 0; i < count; i++)
        if (!(operands[i] = build_list_beside(arena, operands[i], list)))
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (!is_literal(operands[i]) && !unite_with(arena, op, operands[i], type))
            return false;
    const Type met = *type;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_literal(operands[i]))
            continue;
        if (type_is_time(met))
            operands[i] = build_time_literal(arena, operands[i], times_like(met));
        else if (kind_is_float(met.kind) || (kind_is_integer(met.kind) && kind_is_integer(operands[i]->type.kind)))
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

const Expr *typing_choice(ResolvedCall *call) {
    Type type;
    if (!build_united(call->arena, call->op, call->operands, call->count, &type))
        return NULL;
    return call->count == 1 ? call->operands[0] : build_call(call, type);
}

const Expr *typing_extreme(ResolvedCall *call) {
    Arena *arena = call->arena;
    const bool orders_numbers = has_numerals_and_numbers(call->operands, call->count);
    for (uint32_t i = 0; orders_numbers && i < call->count; i++)
        if (is_numerals(call->operands[i]->type) &&
            !(call->operands[i] = build_implicit(arena, call->operands[i], scalar_type(TYPE_FLOAT64), CONVERT_CAST)))
            return NULL;
    const Expr *choice = typing_choice(call);
    if (choice && !type_is(choice->type, CLASSES_SCALAR))
        return refuse_operand(call, call->operands[0], "numbers or strings");
    if (!choice || !scale_has_own_order(choice->type.scale))
        return choice;
    for (uint32_t i = 0; i < call->count; i++)
        call->operands[i] = build_label_place(arena, call->operands[i], choice->type.scale);
    return build_label_at(arena, expr_call(arena, call->op, call->operands, call->count), choice->type.scale);
}

// The node always has an ELSE.
const Expr *typing_case(ResolvedCall *call) {
    Arena *arena = call->arena;
    const uint32_t count = call->count;
    const size_t branches = count / 2;
    const Expr **values = ARENA_NEW(arena, const Expr *, branches + 1);
    const Expr **parts = ARENA_NEW(arena, const Expr *, 2 * branches + 1);
    if (!values || !parts)
        return NULL;
    for (size_t i = 0; i < branches; i++)
        values[i] = call->operands[2 * i + 1];
    values[branches] = count % 2 ? call->operands[count - 1] : expr_null(arena, scalar_type(TYPE_NULL));
    Type type;
    if (!values[branches] || !build_united(arena, OP_CASE, values, count / 2 + 1, &type))
        return NULL;
    for (size_t i = 0; i < branches; i++) {
        parts[2 * i] = build_operand(call, call->operands[2 * i], &CONDITION);
        parts[2 * i + 1] = values[i];
    }
    parts[2 * branches] = values[branches];
    call->operands = parts;
    call->count = count | 1;
    return build_call(call, type);
}

const Expr *typing_if(ResolvedCall *call) {
    return expr_call(call->arena, OP_CASE, call->operands, call->count);
}

const Expr *build_null_where(Arena *arena, const Expr *condition, const Expr *value) {
    const Expr *parts[] = {condition, value ? expr_null(arena, value->type) : NULL, value};
    return expr_call(arena, OP_CASE, parts, COUNT_OF(parts));
}

const Expr *typing_nullif(ResolvedCall *call) {
    return build_null_where(call->arena, expr_call(call->arena, OP_EQUAL, call->operands, call->count),
                            call->operands[0]);
}

const Expr *typing_type_of(ResolvedCall *call) {
    const TypeName name = type_name(call->operands[0]->type);
    return expr_constant(call->arena, TYPE_STRING, (Value){.string = bytes_of(name.text)});
}
