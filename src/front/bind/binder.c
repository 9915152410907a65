#include "front/bind/binder.h"

#include "base/names.h"
#include "front/bind/bind_state.h"
#include "reduce/group/aggregate_function.h"

#include <stdio.h>
#include <strings.h>

bool place_error(Context *ctx, const Source *source, size_t offset) {
    const size_t size = strlen(ctx->message);
    const bool has_caret = size > 1 && strcmp(ctx->message + size - 2, " ^") == 0;
    if (ctx->status == STATUS_USAGE && !has_caret)
        source_point(ctx, source, offset);
    return false;
}

static const Expr *placed(const Binder *binder, const Syntax *syntax, const Expr *expr) {
    if (!expr)
        (void)place_error(binder->arena->ctx, binder->source, syntax->offset);
    return expr;
}

static void fail_unquoted(const Binder *binder, const char *name) {
    record_failure(binder->arena->ctx, STATUS_USAGE, "the column %s needs double quotes in an expression: \"%s\"", name,
                   name);
}

// The longest column whose name, such as geolocation/lat or E-field, is written at `offset` as if it were an
// expression.
static const char *column_spelled_at(const Binder *binder, const Syntax *syntax) {
    const Bytes text = binder->source->text;
    const char *longest = NULL;
    size_t longest_size = strlen(syntax->name) + (syntax->qualifier ? strlen(syntax->qualifier) : 0);
    for (uint32_t i = 0; i < binder->scope->count; i++) {
        const char *name = binder->scope->columns[i].name;
        const size_t size = strlen(name);
        if (size > longest_size && size <= text.size - syntax->offset &&
            strncasecmp(text.data + syntax->offset, name, size) == 0) {
            longest = name;
            longest_size = size;
        }
    }
    return longest;
}

// Records an error for a name that is not in scope, if it looks like a slip of syntax and not of spelling.
static bool explain_slip(const Binder *binder, const Syntax *syntax) {
    Context *ctx = binder->arena->ctx;
    const char *spelled = column_spelled_at(binder, syntax);
    if (spelled) {
        fail_unquoted(binder, spelled);
    } else if (syntax->qualifier) {
        const char *whole = arena_printf(binder->arena, "%s.%s", syntax->qualifier, syntax->name);
        if (whole && binder->clause && !scope_has(binder->scope, whole))
            (void)scope_check_qualifier(binder->arena, binder->scope, syntax->qualifier);
        else if (whole && scope_resolve(binder->arena, binder->scope, NULL, whole))
            fail_unquoted(binder, whole);
    } else if (!syntax->quoted && (strcasecmp(syntax->name, "nan") == 0 || strcasecmp(syntax->name, "inf") == 0)) {
        record_failure(ctx, STATUS_USAGE, "no column '%s' in %s; for the value write '%s'::DOUBLE, or use is%s(x)",
                       syntax->name, binder->scope->owner, syntax->name, syntax->name);
    }
    return failed(ctx);
}

static void add_string_hint(Context *ctx, const char *name) {
    const size_t used = strlen(ctx->message);
    (void)snprintf(ctx->message + used, sizeof ctx->message - used,
                   "\n  Double quotes make a name. For a string, use single quotes: '%.200s'", name);
}

// Records an error for a name that a table of the statement has, but that * has not passed on.
static bool explain_left_out(const Binder *binder, const Syntax *syntax) {
    const Binding *binding = binder->clause ? binder->clause->block->place.binding : NULL;
    const ScopeColumn *found = NULL;
    if (!binding || scope_find(binder->scope, syntax->qualifier, syntax->name, &found) != NAME_MISSING)
        return false;
    for (uint32_t t = 0; t < binding->references.count; t++) {
        const Table *table = binding->tables[t];
        bool is_in_sight = false;
        for (uint32_t i = 0; i < binder->scope->count; i++)
            is_in_sight |= binder->scope->columns[i].table == table;
        for (uint32_t i = 0; !is_in_sight && i < table->column_count; i++)
            if (table->columns[i].role != COLUMN_PLAIN && strcasecmp(table->columns[i].field.name, syntax->name) == 0)
                return !fail(
                    binder->arena->ctx, STATUS_USAGE,
                    "no column '%.200s' in %s; '%s' has it, but * leaves it out, so name it where that table is "
                    "read: SELECT *, \"%s\"",
                    syntax->name, binder->scope->owner, table->reference, table->columns[i].field.name);
    }
    return false;
}

static const Expr *bind_name(const Binder *binder, const Syntax *syntax) {
    const Scope *scope = binder->scope;
    const Expr *found = binder->clause ? clause_find_name(binder, syntax) : NULL;
    if (found || failed(binder->arena->ctx))
        return expr_qualify(binder->arena, found, syntax->qualifier);
    const bool known =
        syntax->qualifier ? scope_has_qualifier(scope, syntax->qualifier) : scope_has(scope, syntax->name);
    if ((!known && explain_slip(binder, syntax)) || explain_left_out(binder, syntax))
        return NULL;
    const ScopeColumn *column = scope_resolve(binder->arena, scope, syntax->qualifier, syntax->name);
    if (!known && syntax->quoted)
        add_string_hint(binder->arena->ctx, syntax->name);
    return column ? expr_qualify(binder->arena, column->expr, syntax->qualifier) : NULL;
}

static bool find_function(const Binder *binder, const char *name, Operator *op) {
    if (expr_function(name, op))
        return true;
    if (explain_missing_function(binder->arena->ctx, name))
        return false;
    size_t count = 0;
    const char *const *names = expr_function_names(binder->arena, &count);
    const char *nearest = names ? name_nearest(name, names, count) : NULL;
    if (binder->clause)
        nearest = aggregate_or_nearer(name, nearest);
    // Another function gives another number, so only a plain slip of the finger gets a suggestion.
    if (nearest && name_is_slip(name, nearest))
        return fail(binder->arena->ctx, STATUS_USAGE, "no function '%.200s'; did you mean %s?", name, nearest);
    return fail(binder->arena->ctx, STATUS_USAGE, "no function '%.200s'", name);
}

static bool takes_condition(const Syntax *syntax, Operator op, uint32_t index) {
    if (syntax->kind == SYNTAX_CAST || syntax->kind == SYNTAX_SIMPLE_CASE)
        return false;
    return op == OP_AND || op == OP_OR || op == OP_NOT || (op == OP_IF && index == 0) ||
           (op == OP_CASE && index % 2 == 0 && index + 1 < syntax->operand_count);
}

static const Expr **bind_operands(const Binder *binder, const Syntax *syntax, Operator op) {
    const Expr **operands = ARENA_NEW(binder->arena, const Expr *, syntax->operand_count);
    for (uint32_t i = 0; operands && i < syntax->operand_count; i++) {
        operands[i] = takes_condition(syntax, op, i) ? bind_condition(binder, syntax->operands[i])
                                                     : bind_expression(binder, syntax->operands[i]);
        if (!operands[i])
            return NULL;
    }
    return operands;
}

static const Expr *bind_simple_case(const Binder *binder, const Syntax *syntax, const Expr **operands) {
    for (uint32_t i = 1; i + 1 < syntax->operand_count; i += 2) {
        operands[i] = expr_binary(binder->arena, OP_EQUAL, operands[0], operands[i]);
        if (!placed(binder, syntax->operands[i], operands[i]))
            return NULL;
    }
    return placed(binder, syntax, expr_call(binder->arena, OP_CASE, operands + 1, syntax->operand_count - 1));
}

// An array keeps its length where the type names none, but becomes one string. A list or a string becomes a list.
static const Expr *bind_cast(const Binder *binder, const Syntax *syntax, const Expr *operand) {
    Context *ctx = binder->arena->ctx;
    if (!operand)
        return NULL;
    const bool has_length = syntax->length && syntax->length != ANY_LENGTH;
    Type type = plain_type(syntax->type, has_length                    ? syntax->length
                                         : syntax->type == TYPE_STRING ? 0
                                                                       : operand->type.length);
    type.meaning = syntax->meaning;
    type.unit = syntax->unit;
    const bool keeps_list = type_is_list(operand->type) && !syntax->length;
    if ((keeps_list || (syntax->length == ANY_LENGTH && operand->type.kind == TYPE_STRING)) &&
        type_is(type, CLASSES_NUMERIC) && type.kind != TYPE_INT128)
        return expr_convert(binder->arena, operand, list_type(type.kind), syntax->is_try ? CONVERT_TRY : CONVERT_CAST);
    if (syntax->length && type.kind == TYPE_STRING)
        record_failure(ctx, STATUS_USAGE, "an array holds numbers, bools or times, and not strings");
    else if (syntax->length && !type.length && operand->type.kind != TYPE_NULL)
        record_failure(ctx, STATUS_USAGE, "this is no array, so its type needs a length, as in DOUBLE[3]");
    else if (!operand->type.length && type.length > EXPR_MAX_ITEMS)
        record_failure(ctx, STATUS_USAGE, "an array of %u items is past the limit of %d", type.length, EXPR_MAX_ITEMS);
    return failed(ctx) ? NULL : expr_convert(binder->arena, operand, type, syntax->is_try ? CONVERT_TRY : CONVERT_CAST);
}

static bool check_scalar_call(const Binder *binder, const Syntax *syntax) {
    return !(syntax->star || syntax->distinct || syntax->filtered || syntax->order_count || syntax->ignores_nulls) ||
           fail(binder->arena->ctx, STATUS_USAGE,
                "%s() is not an aggregate, so it takes no *, DISTINCT, FILTER or ORDER BY", syntax->name);
}

static bool is_bool(const Expr *expr) {
    return type_equal(expr->type, scalar_type(TYPE_BOOL)) || expr->type.kind == TYPE_NULL;
}

// Among integers & and | go from left to right, as in DuckDB. Among bools & comes first, as in NumPy and as AND does.
static const Expr *bind_chain(const Binder *binder, const Syntax *syntax) {
    Arena *arena = binder->arena;
    uint32_t count = 1;
    for (const Syntax *link = syntax; link->continues_chain; link = link->operands[0])
        count++;
    const Syntax **links = ARENA_NEW(arena, const Syntax *, count);
    const Expr **operands = ARENA_NEW(arena, const Expr *, count);
    if (!links || !operands)
        return NULL;
    for (uint32_t i = count; i > 0; syntax = syntax->operands[0])
        links[--i] = syntax;
    const Expr *last = bind_expression(binder, syntax);
    bool all_bools = last && is_bool(last);
    for (uint32_t i = 0; last && i < count; i++) {
        operands[i] = bind_expression(binder, links[i]->operands[1]);
        if (!operands[i])
            return NULL;
        all_bools &= is_bool(operands[i]);
    }
    const Expr *before = NULL; // the last |, among bools
    for (uint32_t i = 0; last && i < count; i++) {
        if (all_bools && links[i]->op == OP_BIT_OR) {
            before = before ? expr_binary(arena, OP_BIT_OR, before, last) : last;
            last = before ? operands[i] : NULL;
        } else {
            last = placed(binder, links[i], expr_binary(arena, links[i]->op, last, operands[i]));
        }
    }
    return before ? expr_binary(arena, OP_BIT_OR, before, last) : last;
}

static const Expr *bind_operation(const Binder *binder, const Syntax *syntax) {
    Arena *arena = binder->arena;
    Operator op = syntax->op;
    if (syntax->kind == SYNTAX_FUNCTION &&
        !(find_function(binder, syntax->name, &op) && check_scalar_call(binder, syntax)))
        return NULL;
    if (syntax->continues_chain)
        return bind_chain(binder, syntax);
    const Expr **operands = bind_operands(binder, syntax, op);
    if (!operands)
        return NULL;
    if (syntax->leads_arithmetic && operands[0] && !is_bool(operands[0])) {
        record_failure(arena->ctx, STATUS_USAGE, "SQL and NumPy differ on how far ~ reaches here; use parentheses");
        return NULL;
    }
    if (syntax->kind == SYNTAX_SIMPLE_CASE)
        return bind_simple_case(binder, syntax, operands);
    if (syntax->kind == SYNTAX_OPERATOR && op == OP_ITEM && binder->clause)
        return bind_item(binder, operands[0], operands[1]);
    return syntax->kind == SYNTAX_CAST ? bind_cast(binder, syntax, operands[0])
                                       : expr_call(arena, op, operands, syntax->operand_count);
}

static const Expr *bind_by_kind(const Binder *binder, const Syntax *syntax) {
    Arena *arena = binder->arena;
    const bool is_aggregate = syntax_is_aggregate(syntax);
    const bool is_window = syntax_is_window_function(syntax);
    if (syntax->exact)
        return expr_decimal(arena, syntax->value.real, syntax->exact);
    if (syntax->kind == SYNTAX_LITERAL)
        return syntax->type == TYPE_NULL ? expr_null(arena, scalar_type(TYPE_NULL))
                                         : expr_constant(arena, syntax->type, syntax->value);
    if (syntax->kind == SYNTAX_NAME)
        return bind_name(binder, syntax);
    if (syntax_has_row(syntax))
        return bind_row_operation(binder, syntax);
    if (syntax_is_series(syntax))
        return bind_unnest(binder, syntax);
    if (syntax_is_grouping(syntax))
        return bind_grouping(binder, syntax);
    if (!is_aggregate && !is_window && !syntax->query && syntax->kind != SYNTAX_PARAMETER)
        return bind_operation(binder, syntax);
    if (!binder->clause) {
        record_failure(arena->ctx, STATUS_USAGE, "%s cannot be used in %s; use `relmr sql`",
                       is_aggregate    ? "an aggregate"
                       : is_window     ? "a window function"
                       : syntax->query ? "a subquery"
                                       : "a parameter",
                       binder->source->label);
        return NULL;
    }
    if (is_window)
        return bind_window_function(binder, syntax);
    if (is_aggregate)
        return bind_aggregate(binder, syntax);
    return syntax->query ? bind_subquery(binder, syntax) : bind_parameter(binder, syntax);
}

const Expr *bind_expression(const Binder *binder, const Syntax *syntax) {
    Binding *binding = binder->clause ? binder->clause->block->place.binding : NULL;
    if (binding && !binding_enter(binding, 1))
        return placed(binder, syntax, NULL);
    const Expr *expr = bind_by_kind(binder, syntax);
    if (binding)
        binding_leave(binding, 1);
    return placed(binder, syntax, expr);
}

const Expr *bind_condition(const Binder *binder, const Syntax *syntax) {
    const Expr *expr = bind_expression(binder, syntax);
    if (!expr)
        return NULL;
    if (type_is(expr->type, CLASS_NULL | CLASSES_NUMERIC))
        return placed(binder, syntax, expr_convert(binder->arena, expr, scalar_type(TYPE_BOOL), CONVERT_CAST));
    (void)fail_at(binder->arena->ctx, binder->source, syntax->offset,
                  "a condition must be true or false, but this is %s; compare it with something",
                  type_name(expr->type).text);
    return NULL;
}
