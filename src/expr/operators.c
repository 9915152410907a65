#include "expr/operators.h"

#include <assert.h>
#include <strings.h>

enum { SPELLING_COUNT = OPERATOR_COUNT * MOST_NAMES };

const OperatorInfo *operator_of(const Expr *expr) {
    return expr->kind == EXPR_CONVERT ? conversion_info() : operator_info(expr->op);
}

const char *operator_label(Operator op) {
    const OperatorInfo *info = operator_info(op);
    return info->symbol ? info->symbol : info->names[0];
}

// The printed names come before all aliases. NULL where there is none.
static const char *spelling(size_t index) {
    return operator_info((Operator)(index % OPERATOR_COUNT))->names[index / OPERATOR_COUNT];
}

bool expr_function(const char *name, Operator *op) {
    for (size_t i = 0; i < SPELLING_COUNT; i++) {
        if (spelling(i) && strcasecmp(name, spelling(i)) == 0) {
            *op = (Operator)(i % OPERATOR_COUNT);
            return true;
        }
    }
    return false;
}

const char *const *expr_function_names(Arena *arena, size_t *count) {
    const char **names = ARENA_NEW(arena, const char *, SPELLING_COUNT);
    *count = 0;
    for (size_t i = 0; names && i < SPELLING_COUNT; i++)
        if (spelling(i))
            names[(*count)++] = spelling(i);
    return names;
}

bool expr_is_strict_call(const Expr *expr) {
    return (expr->kind == EXPR_CALL || expr->kind == EXPR_CONVERT) && operator_of(expr)->nulls == NULLS_STRICT;
}

bool call_run(Call *call) {
    const OperatorInfo *info = operator_of(call->expr);
    if (info->nulls == NULLS_STRICT)
        call_inherit_nulls(call);
    if (!info->guards)
        call_inherit_faults(call);
    Kernel *kernel = call->expr->overload->kernel;
    const bool ran = info->by_list && type_is_list(call->operands[0].type) ? call_by_list(call, call_run)
                     : info->by_item && call->expr->type.length            ? call_by_item(call, kernel)
                                                                           : kernel(call);
    assert(!call->reason || call->expr->can_fail); // the optimiser moves what cannot fail
    return ran;
}
