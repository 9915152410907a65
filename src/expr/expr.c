// The nodes of expressions: their summaries, and the folding of constants.
#include "expr/memo.h"
#include "expr/typing.h"
#include "types/time_convert.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void absorb(Expr *expr, uint64_t first, uint64_t second) {
    const uint64_t words[] = {expr->hash, expr->check, first, second};
    const XXH128_hash_t digest = XXH3_128bits(words, sizeof words);
    expr->hash = digest.low64;
    expr->check = digest.high64;
}

static void absorb_constant(Expr *expr) {
    if (expr->type.kind == TYPE_STRING) {
        const XXH128_hash_t digest = XXH3_128bits(expr->value.string.data, expr->value.string.size);
        absorb(expr, digest.low64, digest.high64);
    } else if (kind_is_float(expr->type.kind)) {
        uint64_t bits = 0;
        memcpy(&bits, &expr->value.real, sizeof bits);
        absorb(expr, bits, 0);
    } else {
        absorb(expr, (uint64_t)expr->value.integer, (uint64_t)(expr->value.integer >> 64));
    }
}

static const Expr *seal(Arena *arena, Expr expr) {
    expr.hash = (uint64_t)expr.type.length << 32 | (uint64_t)expr.type.unit << 24 | (uint64_t)expr.type.meaning << 16 |
                (uint64_t)expr.type.item << 12 | (uint64_t)expr.type.kind << 8 | expr.kind;
    expr.check = 0;
    expr.depth = 1;
    expr.can_fail = expr.overload && expr.overload->can_fail && expr.overload->can_fail(&expr);
    absorb(&expr, (uint64_t)expr.column << 32 | expr.op, (uint64_t)expr.mode << 32 | expr.is_null);
    if (expr_is_value(&expr))
        absorb_constant(&expr);
    for (uint32_t i = 0; i < expr.operand_count; i++) {
        const Expr *operand = expr.operands[i];
        absorb(&expr, operand->hash, operand->check);
        expr.depth = (uint32_t)max_u64(expr.depth, operand->depth + 1);
        expr.can_fail |= operand->can_fail;
    }
    if (expr.depth > EXPR_MAX_DEPTH) {
        record_failure(arena->ctx, STATUS_USAGE,
                       "an expression is more than %d operators deep; group a long chain with parentheses",
                       EXPR_MAX_DEPTH);
        return NULL;
    }
    Expr *sealed = ARENA_NEW(arena, Expr, 1);
    if (sealed)
        *sealed = expr;
    return sealed;
}

const Expr *expr_column(Arena *arena, const Field *field) {
    return seal(arena, (Expr){.kind = EXPR_COLUMN, .type = field->type, .column = field->id, .name = field->name});
}

const Expr *expr_qualify(Arena *arena, const Expr *expr, const char *qualifier) {
    if (!expr || expr->kind != EXPR_COLUMN || !qualifier)
        return expr;
    Expr column = *expr;
    column.qualifier = qualifier;
    return seal(arena, column);
}

static const Expr *make_constant(Arena *arena, Type type, Value value, bool is_cast) {
    const TypeKind kind = type.kind;
    if (kind == TYPE_NULL)
        return expr_null(arena, type);
    if (kind == TYPE_FLOAT32)
        value.real = (float)value.real;
    if (kind == TYPE_STRING) {
        value.string.data = arena_copy(arena, value.string.data, value.string.size);
        if (!value.string.data)
            return NULL;
    }
    return seal(arena, (Expr){.kind = EXPR_CONSTANT, .type = type, .value = value, .is_cast = is_cast});
}

const Expr *expr_constant(Arena *arena, TypeKind kind, Value value) {
    return expr_typed_constant(arena, scalar_type(kind), value);
}

const Expr *expr_decimal(Arena *arena, double real, const Fraction *exact) {
    return seal(arena,
                (Expr){.kind = EXPR_CONSTANT, .type = scalar_type(TYPE_FLOAT64), .value.real = real, .exact = exact});
}

const Expr *expr_typed_constant(Arena *arena, Type type, Value value) {
    return make_constant(arena, type, value, false);
}

const Expr *expr_null(Arena *arena, Type type) {
    return seal(arena, (Expr){.kind = EXPR_CONSTANT, .type = type, .is_null = true, .value = value_blank(type.kind)});
}

static bool is_explicit_cast(const Expr *expr) {
    return expr->kind == EXPR_CONVERT && mode_is_cast(expr->mode) && !expr->is_implicit;
}

// Of constants of one type. With no value among them it is the NULL of an array.
static const Expr *array_of_constants(Arena *arena, Type type, const Expr *const *items) {
    bool has_value = false;
    for (uint32_t i = 0; i < type.length; i++) {
        if (!items[i])
            return NULL;
        has_value |= !items[i]->is_null;
    }
    if (!has_value)
        return expr_null(arena, type);
    return seal(arena, (Expr){.kind = EXPR_CALL,
                              .op = OP_ARRAY,
                              .overload = operator_info(OP_ARRAY)->overloads,
                              .type = type,
                              .operands = items,
                              .operand_count = type.length});
}

// A constant, or an array of them, as one row.
static bool load_constant(Arena *arena, const Expr *constant, Operand *operand) {
    const Type type = constant->type;
    Cell *cells = ARENA_NEW(arena, Cell, max_u64(constant->operand_count, 1));
    uint8_t *nulls = ARENA_NEW(arena, uint8_t, constant->operand_count);
    if (!cells || !nulls)
        return false;
    *operand = constant->kind == EXPR_CONSTANT
                   ? operand_of_constant(constant, cells)
                   : (Operand){.type = type, .values = cells, .nulls = nulls, .mask = SIZE_MAX};
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        value_store(type.kind, cells, i, constant->operands[i]->value);
        nulls[i] = constant->operands[i]->is_null;
    }
    return true;
}

static const Expr *result_item(Arena *arena, const Call *call, size_t item, bool is_cast) {
    const Type type = type_of_item(call->expr->type);
    return call->has_nulls && call->nulls[item]
               ? expr_null(arena, type)
               : make_constant(arena, type, value_load(type.kind, call->values, item), is_cast);
}

static const Expr *result_constant(Arena *arena, const Call *call, bool is_cast) {
    const Type type = call->expr->type;
    if (!type.length)
        return result_item(arena, call, 0, is_cast);
    const Expr **items = ARENA_NEW(arena, const Expr *, type.length);
    for (uint32_t i = 0; items && i < type.length; i++)
        items[i] = result_item(arena, call, i, is_cast);
    return items ? array_of_constants(arena, type, items) : NULL;
}

static bool constant_is_cast(const Expr *constant) {
    bool is_cast = constant->is_cast;
    for (uint32_t i = 0; i < constant->operand_count; i++)
        is_cast |= constant->operands[i]->is_cast;
    return is_cast;
}

bool is_literal(const Expr *expr) {
    return (expr_is_value(expr) || expr_is_constant_array(expr)) && !constant_is_cast(expr);
}

// Runs the kernel on one row. A call with a fault stays as it is, since no row may ever need it.
static const Expr *fold(Arena *arena, const Expr *expr) {
    const uint32_t count = call_operand_count(expr);
    Workspace workspace = {.text.ctx = arena->ctx};
    Operand *operands = ARENA_NEW(&workspace.text, Operand, count);
    Fault fault = 0;
    Call call = {.expr = expr,
                 .operands = operands,
                 .count = count,
                 .rows = 1,
                 .workspace = &workspace,
                 .step = 1,
                 .values = ARENA_NEW(&workspace.text, Cell, type_items(expr->type)),
                 .nulls = ARENA_NEW(&workspace.text, uint8_t, type_items(expr->type)),
                 .faults = &fault};
    bool ok = operands && call.values && call.nulls;
    bool is_cast = is_explicit_cast(expr);
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = load_constant(&workspace.text, expr->operands[i], &operands[i]);
        is_cast |= constant_is_cast(expr->operands[i]);
    }
    const Expr *folded = !ok || !call_run(&call) ? NULL : fault ? expr : result_constant(arena, &call, is_cast);
    workspace_free(&workspace);
    return folded;
}

const Expr *build_node(Arena *arena, Expr shape, const Expr *const *operands, uint32_t count) {
    bool constant = shape.type.length <= EXPR_MAX_ITEMS;
    bool has_null = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        constant = constant && (operands[i]->kind == EXPR_CONSTANT || expr_is_constant_array(operands[i]));
        has_null |= operands[i]->is_null;
    }
    if (shape.type.kind == TYPE_NULL || (has_null && operator_of(&shape)->nulls == NULLS_STRICT))
        return expr_null(arena, shape.type);
    shape.operand_count = count;
    shape.operands = arena_copy(arena, (const void *)operands, count * sizeof(const Expr *));
    if (shape.operands && constant && shape.kind == EXPR_CALL && shape.op == OP_ARRAY)
        return array_of_constants(arena, shape.type, shape.operands);
    const Expr *expr = shape.operands ? seal(arena, shape) : NULL;
    return expr && constant ? fold(arena, expr) : expr;
}

static bool converts(Type from, Type to, ConvertMode mode) {
    Type united;
    if (type_is_list(to))
        return type_is_list(from) || (from.length && !type_is_time(from)) ||
               (mode_is_cast(mode) && from.kind == TYPE_STRING);
    if (type_is_list(from) && to.kind != TYPE_STRING)
        return mode_is_cast(mode) && to.length && !type_is_time(to);
    if (to.kind == TYPE_STRING)
        return mode_is_cast(mode) && !to.length;
    if (from.kind == TYPE_STRING)
        return mode_is_cast(mode) && to.kind != TYPE_NULL && !(to.length && type_is_time(to));
    if (from.length != to.length || to.kind == TYPE_NULL)
        return false;
    from.scale = NULL;
    return type_unite(from, to, &united);
}

static const Expr *refuse_conversion(Arena *arena, const Expr *operand, Type to) {
    const Type from = operand->type;
    const char *text = expr_text(arena, operand);
    const char *advice =
        from.length && to.length && from.length != to.length                 ? ": the arrays have unequal lengths"
        : from.length || to.length || type_is_list(from) || type_is_list(to) ? ""
        : type_is_time(from) && !type_is_time(to)
            ? "; epoch() and epoch_ns() give a time as a number, and --type COLUMN=int64 reads it as it is stored"
        : type_is_time(to) && kind_is_number(from.kind)
            ? "; to_timestamp(), make_date() and to_seconds() make a time from a number"
        : type_is_time(to) ? ""
                           : " without a CAST";
    if (text)
        record_failure(arena->ctx, STATUS_USAGE, "cannot convert %s (%s) to %s%s", text, type_name(from).text,
                       type_name(to).text, advice);
    return NULL;
}

// A literal that is no time is a mistake of the query, but not in a TRY_CAST.
static const Expr *read_cast_literal(Arena *arena, const Expr *operand, const Expr *cast) {
    const Expr *read = build_time_literal(arena, operand, times_like(cast->type));
    if (read || cast->mode != CONVERT_TRY || arena->ctx->status != STATUS_USAGE)
        return read;
    context_forgive(arena->ctx);
    return expr_null(arena, scalar_type(TYPE_NULL));
}

static const Expr *convert(Arena *arena, const Expr *operand, Expr shape) {
    if (operand && is_explicit_cast(&shape))
        operand = read_cast_literal(arena, operand, &shape);
    if (!operand)
        return NULL;
    const Type from = operand->type;
    if (type_is_time(shape.type) && shape.type.unit == UNIT_NONE)
        shape.type.unit = from.meaning == shape.type.meaning ? from.unit
                          : from.meaning == MEANING_DATE     ? UNIT_SECOND
                                                             : UNIT_MICROSECOND;
    const Type to = shape.type;
    if (type_equal(from, to) && !(is_explicit_cast(&shape) && (from.scale || expr_is_constant_array(operand))))
        return expr_is_value(operand) && is_explicit_cast(&shape) ? make_constant(arena, to, operand->value, true)
                                                                  : operand;
    if (from.kind == TYPE_NULL)
        return expr_null(arena, to);
    shape.overload = conversion_info()->overloads;
    return converts(from, to, shape.mode) ? build_node(arena, shape, &operand, 1)
                                          : refuse_conversion(arena, operand, to);
}

const Expr *expr_convert(Arena *arena, const Expr *operand, Type type, ConvertMode mode) {
    return convert(arena, operand, (Expr){.kind = EXPR_CONVERT, .type = type, .mode = mode});
}

const Expr *build_implicit(Arena *arena, const Expr *operand, Type type, ConvertMode mode) {
    return convert(arena, operand, (Expr){.kind = EXPR_CONVERT, .type = type, .mode = mode, .is_implicit = true});
}

// All of its items, or none.
static const Expr *adapt_array(Arena *arena, const Expr *array, Type type) {
    const Expr **items = ARENA_NEW(arena, const Expr *, array->operand_count);
    type = type_of_item(type);
    type.scale = NULL;
    for (uint32_t i = 0; items && i < array->operand_count; i++) {
        const Expr *item = array->operands[i];
        items[i] = item->is_null ? expr_null(arena, type) : build_adapted(arena, item, type);
        if (!items[i] || !type_equal(items[i]->type, type))
            return items[i] ? array : NULL;
    }
    type.length = array->operand_count;
    return items ? array_of_constants(arena, type, items) : NULL;
}

const Expr *build_adapted(Arena *arena, const Expr *operand, Type type) {
    if (expr_is_constant_array(operand))
        return adapt_array(arena, operand, type_unnested(type));
    const TypeKind kind = type.kind;
    const TypeKind from = operand->type.kind;
    if (expr_is_value(operand) && type_is_time(type) && times_like(operand->type) == times_like(type) &&
        operand->type.unit != UNIT_MONTH && type.unit != UNIT_MONTH) {
        int64_t count = 0;
        return moment_count(moment_of((int64_t)operand->value.integer, operand->type.unit), type.unit, &count)
                   ? make_constant(arena, type_of_item(type), (Value){.integer = count}, operand->is_cast)
                   : operand;
    }
    if (!expr_is_value(operand) || from == kind || from == TYPE_STRING || kind == TYPE_STRING || kind == TYPE_NULL ||
        !type_same_meaning(operand->type, type))
        return operand;
    Value value = {0};
    const bool exact = value_convert_exactly(from, operand->value, kind, &value);
    // A literal too small for the float is not taken for zero, nor one too large for infinity.
    const bool rounds = !exact && kind_is_float(kind) && !operand->is_cast &&
                        value_cast(from, operand->value, kind, &value) && value.real != 0;
    return exact || rounds ? make_constant(arena, type_of_item(type), value, operand->is_cast) : operand;
}

bool expr_can_fail(const Expr *expr) {
    return expr->can_fail;
}

bool expr_equal(const Expr *a, const Expr *b) {
    return a == b || (a && b && expr_fingerprint(a) == expr_fingerprint(b));
}
