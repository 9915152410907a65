// The typing of arrays and their functions.
//
// A function of numbers is typed for arrays by the rules for scalars: each array is replaced by a column of the type of
// its items, and the nodes that the rules build above those columns then get the arrays' length.
#include "expr/space.h"
#include "expr/typing.h"

#include <assert.h>

static bool check_lengths(Arena *arena, Operator op, const Expr *first, const Expr *second) {
    if (first->type.length == second->type.length)
        return true;
    const char *first_text = expr_text(arena, first);
    const char *second_text = expr_text(arena, second);
    return first_text && second_text &&
           fail(arena->ctx, STATUS_USAGE, "%s cannot take %s (%s) and %s (%s): %s", operator_label(op), first_text,
                type_name(first->type).text, second_text, type_name(second->type).text,
                types_remedy(arena, first->type, second->type));
}

typedef struct {
    const Expr *operands[MOST_PARAMETERS];
    const Expr *items[MOST_PARAMETERS]; // the stand-in of each array, and each scalar itself
    uint32_t count;
    uint32_t length;
} StandIns;

static const Expr *widen_to_arrays(Arena *arena, const StandIns *stand_ins, const Expr *part) {
    for (uint32_t i = 0; i < stand_ins->count; i++)
        if (part == stand_ins->items[i])
            return stand_ins->operands[i];
    assert(part->operand_count <= MOST_PARAMETERS);
    const Expr *operands[MOST_PARAMETERS];
    Expr shape = *part;
    for (uint32_t i = 0; i < part->operand_count; i++) {
        operands[i] = widen_to_arrays(arena, stand_ins, part->operands[i]);
        if (!operands[i])
            return NULL;
        if (operands[i]->type.length)
            shape.type.length = stand_ins->length;
    }
    shape.type.scale = NULL;
    return shape.type.length ? build_node(arena, shape, operands, part->operand_count) : part;
}

// As a scalar literal does, an array of literals takes the type of the float that it meets in arithmetic.
static const Expr *meet_other(Arena *arena, Operator op, const Expr *const *operands, uint32_t index) {
    const Expr *other = op >= OP_ADD && op <= OP_MODULO ? operands[1 - index] : NULL;
    return other && kind_is_float(other->type.kind) && !is_literal(other) && is_literal(operands[index])
               ? build_adapted(arena, operands[index], other->type)
               : operands[index];
}

const Expr *build_by_item(Arena *arena, Operator op, const Expr *const *operands, uint32_t count) {
    assert(count <= MOST_PARAMETERS);
    StandIns stand_ins = {.count = count};
    const Expr *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
        stand_ins.items[i] = stand_ins.operands[i] = operands[i];
        if (!operands[i]->type.length)
            continue;
        first = first ? first : operands[i];
        const Expr *array = stand_ins.operands[i] = meet_other(arena, op, operands, i);
        if (!array || !check_lengths(arena, op, first, operands[i]))
            return NULL;
        stand_ins.length = array->type.length;
        stand_ins.items[i] =
            expr_column(arena, &(Field){.name = expr_text(arena, array), .type = type_of_item(array->type)});
    }
    const Expr *scalar = expr_call(arena, op, stand_ins.items, count);
    if (scalar && scalar->is_null)
        return expr_null(arena, plain_type(scalar->type.kind, stand_ins.length));
    return scalar ? widen_to_arrays(arena, &stand_ins, scalar) : NULL;
}

const Expr *build_list_beside(Arena *arena, const Expr *operand, Type other) {
    if (!type_is_list(other) || !operand->type.length || type_is_time(operand->type))
        return operand;
    operand = build_adapted(arena, operand, other);
    const TypeKind item = operand && operand->type.kind != TYPE_INT128 ? operand->type.kind : TYPE_INT64;
    return build_implicit(arena, operand, list_type(item), CONVERT_EXACT);
}

const Expr *typing_array(ResolvedCall *call) {
    Context *ctx = call->arena->ctx;
    if (call->count > EXPR_MAX_ITEMS) {
        record_failure(ctx, STATUS_USAGE, "an array of %u items is past the limit of %d", call->count, EXPR_MAX_ITEMS);
        return NULL;
    }
    Type type;
    if (!build_united(call->arena, call->op, call->operands, call->count, &type))
        return NULL;
    if (type.length || type.kind == TYPE_STRING) {
        record_failure(ctx, STATUS_USAGE, "an array holds numbers, bools or times, and not %s",
                       type.length          ? "other arrays"
                       : type_is_list(type) ? "lists"
                                            : "strings");
        return NULL;
    }
    type.length = type.kind == TYPE_NULL ? 0 : call->count;
    type.scale = NULL;
    return build_call(call, type);
}

const Expr *typing_item(ResolvedCall *call) {
    Context *ctx = call->arena->ctx;
    const Expr *array = call->operands[0];
    if (array->type.kind == TYPE_NULL)
        return array;
    const Expr *index = call->operands[1] = build_operand(call, call->operands[1], &INDEX);
    if (!index)
        return NULL;
    const uint32_t length = array->type.length;
    if (length && (!expr_is_value(index) || (index->value.integer >= 0 && index->value.integer < length)))
        return build_call(call, type_of_item(array->type));
    const char *text = expr_text(call->arena, array);
    if (text && length)
        record_failure(ctx, STATUS_USAGE, "%s[%lld] is out of range: the items of %s are numbered 0 to %u", text,
                       (long long)index->value.integer, text, length - 1);
    else if (text)
        record_failure(ctx, STATUS_USAGE, "%s is %s and not an array, so it has no items", text,
                       type_name(array->type).text);
    return NULL;
}

const Expr *typing_array_length(ResolvedCall *call) {
    const Expr *array = call->operands[0];
    return build_null_where(call->arena, expr_unary(call->arena, OP_IS_NULL, array),
                            expr_constant(call->arena, TYPE_INT64, (Value){.integer = array->type.length}));
}

const Expr *typing_list_sum(ResolvedCall *call) {
    const Type type = type_unnested(call->operands[0]->type);
    if (type_is_time(type))
        return refuse_operand(call, call->operands[0], "an array of numbers");
    const bool is_whole = call->op == OP_LIST_SUM && !kind_is_float(type.kind);
    const bool is_wide = type.kind == TYPE_UINT64 || type.kind == TYPE_INT128;
    return build_call(call, scalar_type(!is_whole ? TYPE_FLOAT64 : is_wide ? type.kind : TYPE_INT64));
}

const Expr *typing_list_extreme(ResolvedCall *call) {
    return build_call(call, type_unnested(call->operands[0]->type));
}

const Expr *typing_list_contains(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr **operands = call->operands;
    const Expr *item = expr_binary(arena, OP_ITEM, operands[0], expr_constant(arena, TYPE_INT64, (Value){0}));
    if (!item || !expr_make_comparable(arena, OP_EQUAL, &item, &operands[1]))
        return NULL;
    if (operands[1]->type.kind == TYPE_STRING && item->type.kind != TYPE_NULL)
        return refuse_operand(call, operands[1], "a value like the items");
    const uint32_t literal = is_literal(operands[1]);
    if (is_literal(operands[0]) != literal && !operands[1 - literal]->is_null)
        operands[literal] = build_adapted(arena, operands[literal], type_unnested(operands[1 - literal]->type));
    return build_call(call, scalar_type(TYPE_BOOL));
}

// A list beside an array, a box of several sides or a cross product must have their length. Otherwise both are lists.
static bool settle_lists(ResolvedCall *call) {
    const Expr **operands = call->operands;
    uint32_t length = call->op == OP_CROSS_PRODUCT ? 3 : 0;
    for (uint32_t i = 0; i < call->count; i++)
        length = length ? length : operands[i]->type.length;
    for (uint32_t i = 0; i < 2; i++)
        if (type_is_list(operands[i]->type) &&
            !(operands[i] =
                  build_implicit(call->arena, operands[i],
                                 length ? plain_type(TYPE_FLOAT64, length) : list_type(TYPE_FLOAT64), CONVERT_CAST)))
            return false;
    return true;
}

// Two arrays of float32 stay so, and the kernel widens their items.
const Expr *typing_geometry(ResolvedCall *call) {
    const Expr **operands = call->operands;
    const uint32_t length = call->op == OP_CROSS_PRODUCT ? 3 : 0;
    if (!settle_lists(call))
        return NULL;
    for (uint32_t i = 0; i < 2; i++) {
        if (operands[i]->type.kind == TYPE_NULL)
            return expr_null(call->arena, plain_type(TYPE_FLOAT64, length));
        if (type_is_time(operands[i]->type) || (length && operands[i]->type.length != length))
            return refuse_operand(call, operands[i], length ? "arrays of three numbers" : "arrays of numbers");
    }
    if (!check_lengths(call->arena, call->op, operands[0], operands[1]))
        return NULL;
    const bool narrow = operands[0]->type.kind == TYPE_FLOAT32 && operands[1]->type.kind == TYPE_FLOAT32;
    for (uint32_t i = 0; !narrow && i < 2 && operands[i]->type.length; i++)
        operands[i] =
            build_implicit(call->arena, operands[i], plain_type(TYPE_FLOAT64, operands[i]->type.length), CONVERT_CAST);
    return build_call(call, plain_type(TYPE_FLOAT64, length));
}

const Expr *wrong_side_of(const Expr *box) {
    const bool is_array = expr_is_constant_array(box);
    for (uint32_t i = 0; i < (is_array ? box->operand_count : 1); i++) {
        const Expr *side = is_array ? box->operands[i] : box;
        if (expr_is_value(side) && !(side->value.real > 0))
            return side;
    }
    return NULL;
}

const Expr *typing_distance(ResolvedCall *call) {
    if (call->count == 2)
        return typing_geometry(call);
    const Expr *position = call->operands[0];
    const Expr *box = call->operands[2];
    if (type_is_time(box->type))
        return refuse_operand(call, box, "a box of numbers");
    if (box->type.length && position->type.length && !check_lengths(call->arena, call->op, position, box))
        return NULL;
    box = call->operands[2] =
        build_implicit(call->arena, box, plain_type(TYPE_FLOAT64, box->type.length), CONVERT_CAST);
    const Expr *wrong = box ? wrong_side_of(box) : NULL;
    if (wrong)
        refuse_box(call->arena->ctx, wrong->value.real);
    return box && !wrong ? typing_geometry(call) : NULL;
}
