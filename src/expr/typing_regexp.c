// The typing of the functions of regular expressions. Whatever is constant is checked before any row is read.
#include "expr/regex/regex.h"
#include "expr/typing.h"

static bool refuse(const ResolvedCall *call, const char *problem) {
    return fail(call->arena->ctx, STATUS_USAGE, "%s %s", operator_label(call->op), problem);
}

static bool check_group(const ResolvedCall *call, const Expr *group) {
    return (group->kind == EXPR_CONSTANT && group->value.integer >= 0 && group->value.integer < REGEX_GROUPS) ||
           refuse(call, "takes a constant from 0 to 9 as its group");
}

static bool read_options(const ResolvedCall *call, const Expr *letters, RegexOptions *options) {
    if (!expr_is_value(letters) || !regex_read_options(letters->value.string, options))
        return refuse(call, "takes a constant string of the letters c, i, l, m, n, p, s and g as its options");
    return !(*options & REGEX_GLOBAL) || call->op == OP_REGEXP_REPLACE ||
           refuse(call, "does not take the option g, which is for regexp_replace");
}

static bool check_pattern(const ResolvedCall *call, RegexOptions options) {
    Arena *arena = call->arena;
    const Expr *pattern = call->operands[1];
    if (!expr_is_value(pattern))
        return true;
    Regexes *regexes = NULL;
    const Regex *regex = regex_get(arena->ctx, &regexes, pattern->value.string, options);
    const char *problem = regex ? regex_problem(regex) : NULL;
    const Expr *culprit = pattern;
    if (regex && !problem && call->op == OP_REGEXP_REPLACE && expr_is_value(call->operands[2])) {
        culprit = call->operands[2];
        problem = regex_replacement_problem(regex, culprit->value.string);
    }
    const char *text = problem ? expr_text(arena, culprit) : NULL;
    if (text)
        record_failure(arena->ctx, STATUS_USAGE, "%s is %s", text, problem);
    regexes_free(regexes);
    return regex && !problem;
}

// The node has all the operands that may be left out.
const Expr *typing_regexp(ResolvedCall *call) {
    Arena *arena = call->arena;
    const uint32_t count = operator_info(call->op)->most;
    const bool has_group = call->op == OP_REGEXP_EXTRACT;
    const Expr *operands[MOST_PARAMETERS] = {[2] = expr_constant(arena, TYPE_INT64, (Value){0})};
    operands[count - 1] = expr_constant(arena, TYPE_STRING, value_blank(TYPE_STRING));
    for (uint32_t i = 0; i < call->count; i++) {
        const bool skips_group = has_group && i == 2 && call->count == 3 && call->operands[i]->type.kind == TYPE_STRING;
        operands[i + skips_group] = call->operands[i];
    }
    if (has_group && operands[2])
        operands[2] = build_operand(call, operands[2], &INDEX);
    ResolvedCall full = {arena, call->op, call->overload, operands, count};
    RegexOptions options = REGEX_PLAIN;
    if (!operands[2] || !operands[count - 1] || (has_group && !check_group(call, operands[2])) ||
        !read_options(call, operands[count - 1], &options) || !check_pattern(call, options))
        return NULL;
    return build_call(&full, scalar_type(call->overload->result));
}
