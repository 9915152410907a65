#include "expr/operators.h"

#include <strings.h>

#define MANY UINT32_MAX
#define TAKES(low, high) .fewest = (low), .most = (high)
#define TYPED(letters, KIND) .signature = (letters), .result = TYPE_##KIND
#define FAILS .can_fail = true
#define GUARDS .guards = true

static const OperatorInfo OPERATORS[OPERATOR_COUNT] = {
    [OP_AND] =
        {.symbol = "AND", TAKES(1, MANY), .kernel = kernel_connective, TYPED("b", BOOL), .nulls = NULLS_SOME, GUARDS},
    [OP_OR] =
        {.symbol = "OR", TAKES(1, MANY), .kernel = kernel_connective, TYPED("b", BOOL), .nulls = NULLS_SOME, GUARDS},
    [OP_NOT] = {.symbol = "NOT", TAKES(1, 1), .kernel = kernel_not, TYPED("b", BOOL)},
    [OP_IS_NULL] = {.symbol = "IS NULL", TAKES(1, 1), .kernel = kernel_is_null, TYPED("*", BOOL), .nulls = NULLS_NEVER},
    [OP_EQUAL] = {.symbol = "=", TAKES(2, 2), .kernel = kernel_compare},
    [OP_NOT_EQUAL] = {.symbol = "<>", TAKES(2, 2), .kernel = kernel_compare},
    [OP_LESS] = {.symbol = "<", TAKES(2, 2), .kernel = kernel_compare},
    [OP_LESS_EQUAL] = {.symbol = "<=", TAKES(2, 2), .kernel = kernel_compare},
    [OP_GREATER] = {.symbol = ">", TAKES(2, 2), .kernel = kernel_compare},
    [OP_GREATER_EQUAL] = {.symbol = ">=", TAKES(2, 2), .kernel = kernel_compare},
    [OP_CONVERTS] =
        {.symbol = "CONVERTS TO", TAKES(2, 2), .kernel = kernel_converts, TYPED("*", BOOL), .nulls = NULLS_NEVER},
    [OP_COALESCE] = {.name = "coalesce", TAKES(1, MANY), .kernel = kernel_coalesce, .nulls = NULLS_ALL, GUARDS},
    [OP_NOT_DISTINCT] = {.symbol = "IS NOT DISTINCT FROM",
                         TAKES(2, 2),
                         .kernel = kernel_not_distinct,
                         .nulls = NULLS_NEVER},
    [OP_BETWEEN] = {.symbol = "BETWEEN", TAKES(3, 3)},
    [OP_IN] = {.symbol = "IN", TAKES(1, MANY), .kernel = kernel_in},
    [OP_CASE] = {.symbol = "CASE", TAKES(2, MANY), .kernel = kernel_case, .nulls = NULLS_SOME, GUARDS},
    [OP_IF] = {.name = "if", TAKES(3, 3)},
    [OP_NULLIF] = {.name = "nullif", TAKES(2, 2)},
    [OP_LEAST] = {.name = "least", TAKES(1, MANY), .kernel = kernel_extreme, .nulls = NULLS_ALL},
    [OP_GREATEST] = {.name = "greatest", TAKES(1, MANY), .kernel = kernel_extreme, .nulls = NULLS_ALL},
    [OP_ITEM] = {.symbol = "[]", TAKES(2, 2), .kernel = kernel_item, .nulls = NULLS_SOME, FAILS},
    [OP_ADD] = {.symbol = "+", TAKES(2, 2), .kernel = kernel_arithmetic, FAILS},
    [OP_SUBTRACT] = {.symbol = "-", TAKES(2, 2), .kernel = kernel_arithmetic, FAILS},
    [OP_MULTIPLY] = {.symbol = "*", TAKES(2, 2), .kernel = kernel_arithmetic, FAILS},
    [OP_DIVIDE] = {.symbol = "/", TAKES(2, 2), .kernel = kernel_arithmetic},
    [OP_INTEGER_DIVIDE] = {.symbol = "//", TAKES(2, 2), .kernel = kernel_arithmetic, FAILS},
    [OP_MODULO] = {.name = "mod", .symbol = "%", TAKES(2, 2), .kernel = kernel_arithmetic},
    [OP_NEGATE] = {.symbol = "-", TAKES(1, 1), .kernel = kernel_arithmetic, FAILS},
    [OP_ABS] = {.name = "abs", TAKES(1, 1), .kernel = kernel_arithmetic, FAILS},
    [OP_SIGN] = {.name = "sign", TAKES(1, 1), .kernel = kernel_classify, TYPED("f", INT8)},
    [OP_GCD] = {.name = "gcd", TAKES(2, 2), .kernel = kernel_integer, FAILS},
    [OP_LCM] = {.name = "lcm", TAKES(2, 2), .kernel = kernel_integer, FAILS},
    [OP_BIT_AND] = {.symbol = "&", TAKES(2, 2), .kernel = kernel_integer},
    [OP_BIT_OR] = {.symbol = "|", TAKES(2, 2), .kernel = kernel_integer},
    [OP_BIT_XOR] = {.name = "xor", TAKES(2, 2), .kernel = kernel_integer},
    [OP_BIT_NOT] = {.symbol = "~", TAKES(1, 1), .kernel = kernel_integer},
    [OP_SHIFT_LEFT] = {.symbol = "<<", TAKES(2, 2), .kernel = kernel_integer, FAILS},
    [OP_SHIFT_RIGHT] = {.symbol = ">>", TAKES(2, 2), .kernel = kernel_integer},
    [OP_BIT_COUNT] = {.name = "bit_count", TAKES(1, 1), .kernel = kernel_integer},
    [OP_FLOOR] = {.name = "floor", TAKES(1, 1), .kernel = kernel_arithmetic},
    [OP_CEIL] = {.name = "ceil", TAKES(1, 1), .kernel = kernel_arithmetic},
    [OP_ROUND] = {.name = "round", TAKES(1, 2), .kernel = kernel_round, FAILS},
    [OP_TRUNC] = {.name = "trunc", TAKES(1, 2), .kernel = kernel_round},
    [OP_IS_NAN] = {.name = "isnan", TAKES(1, 1), .kernel = kernel_classify, TYPED("f", BOOL)},
    [OP_IS_INF] = {.name = "isinf", TAKES(1, 1), .kernel = kernel_classify, TYPED("f", BOOL)},
    [OP_IS_FINITE] = {.name = "isfinite", TAKES(1, 1), .kernel = kernel_classify, TYPED("f", BOOL)},
    [OP_PI] = {.name = "pi", TAKES(0, 0)},
    [OP_SQRT] = {.name = "sqrt", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_CBRT] = {.name = "cbrt", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_EXP] = {.name = "exp", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_LN] = {.name = "ln", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_LOG] = {.name = "log", TAKES(1, 2), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_LOG2] = {.name = "log2", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_LOG10] = {.name = "log10", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_POWER] = {.name = "power", TAKES(2, 2), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_SIN] = {.name = "sin", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_COS] = {.name = "cos", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_TAN] = {.name = "tan", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_COT] = {.name = "cot", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_ASIN] = {.name = "asin", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_ACOS] = {.name = "acos", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_ATAN] = {.name = "atan", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_ATAN2] = {.name = "atan2", TAKES(2, 2), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_SINH] = {.name = "sinh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_COSH] = {.name = "cosh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_TANH] = {.name = "tanh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_ASINH] = {.name = "asinh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_ACOSH] = {.name = "acosh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_ATANH] = {.name = "atanh", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64), FAILS},
    [OP_HYPOT] = {.name = "hypot", TAKES(2, 2), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_DEGREES] = {.name = "degrees", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_RADIANS] = {.name = "radians", TAKES(1, 1), .kernel = kernel_maths, TYPED("f", FLOAT64)},
    [OP_LIKE] = {.symbol = "LIKE", TAKES(2, 3), .kernel = kernel_like, TYPED("s", BOOL), FAILS},
    [OP_ILIKE] = {.symbol = "ILIKE", TAKES(2, 3), .kernel = kernel_like, TYPED("s", BOOL), FAILS},
    [OP_CONCATENATE] = {.symbol = "||", TAKES(2, MANY), .kernel = kernel_compose, TYPED("t", STRING), FAILS},
    [OP_CONCAT] =
        {.name = "concat", TAKES(1, MANY), .kernel = kernel_compose, TYPED("t", STRING), .nulls = NULLS_NEVER, FAILS},
    [OP_LENGTH] = {.name = "length", TAKES(1, 1), .kernel = kernel_search, TYPED("s", INT64)},
    [OP_BYTE_LENGTH] = {.name = "strlen", TAKES(1, 1), .kernel = kernel_search, TYPED("s", INT64)},
    [OP_LOWER] = {.name = "lower", TAKES(1, 1), .kernel = kernel_compose, TYPED("s", STRING), FAILS},
    [OP_UPPER] = {.name = "upper", TAKES(1, 1), .kernel = kernel_compose, TYPED("s", STRING), FAILS},
    [OP_SUBSTRING] = {.name = "substr", TAKES(2, 3), .kernel = kernel_slice, TYPED("si", STRING)},
    [OP_TRIM] = {.name = "trim", TAKES(1, 2), .kernel = kernel_slice, TYPED("s", STRING)},
    [OP_LTRIM] = {.name = "ltrim", TAKES(1, 2), .kernel = kernel_slice, TYPED("s", STRING)},
    [OP_RTRIM] = {.name = "rtrim", TAKES(1, 2), .kernel = kernel_slice, TYPED("s", STRING)},
    [OP_REPLACE] = {.name = "replace", TAKES(3, 3), .kernel = kernel_compose, TYPED("s", STRING), FAILS},
    [OP_LEFT] = {.name = "left", TAKES(2, 2), .kernel = kernel_slice, TYPED("si", STRING)},
    [OP_RIGHT] = {.name = "right", TAKES(2, 2), .kernel = kernel_slice, TYPED("si", STRING)},
    [OP_STARTS_WITH] = {.name = "starts_with", TAKES(2, 2), .kernel = kernel_search, TYPED("s", BOOL)},
    [OP_ENDS_WITH] = {.name = "ends_with", TAKES(2, 2), .kernel = kernel_search, TYPED("s", BOOL)},
    [OP_CONTAINS] = {.name = "contains", TAKES(2, 2), .kernel = kernel_search, TYPED("s", BOOL)},
    [OP_STRPOS] = {.name = "strpos", TAKES(2, 2), .kernel = kernel_search, TYPED("s", INT64)},
    [OP_REPEAT] = {.name = "repeat", TAKES(2, 2), .kernel = kernel_compose, TYPED("si", STRING), FAILS},
    [OP_LPAD] = {.name = "lpad", TAKES(2, 3), .kernel = kernel_compose, TYPED("sis", STRING), FAILS},
    [OP_RPAD] = {.name = "rpad", TAKES(2, 3), .kernel = kernel_compose, TYPED("sis", STRING), FAILS},
    [OP_REVERSE] = {.name = "reverse", TAKES(1, 1), .kernel = kernel_compose, TYPED("s", STRING), FAILS},
    [OP_SPLIT_PART] = {.name = "split_part", TAKES(3, 3), .kernel = kernel_slice, TYPED("ssi", STRING)},
    [OP_HASH] = {.name = "hash", TAKES(1, MANY), .kernel = kernel_hash, TYPED("*", UINT64), .nulls = NULLS_NEVER},
};

static const struct {
    const char *name;
    Operator op;
} ALIASES[] = {
    {"ifnull", OP_COALESCE},
    {"ceiling", OP_CEIL},
    {"truncate", OP_TRUNC},
    {"pow", OP_POWER},
    {"len", OP_LENGTH},
    {"char_length", OP_LENGTH},
    {"character_length", OP_LENGTH},
    {"octet_length", OP_BYTE_LENGTH},
    {"lcase", OP_LOWER},
    {"ucase", OP_UPPER},
    {"substring", OP_SUBSTRING},
    {"prefix", OP_STARTS_WITH},
    {"suffix", OP_ENDS_WITH},
    {"instr", OP_STRPOS},
};

const OperatorInfo *operator_info(Operator op) {
    return &OPERATORS[op];
}

const OperatorInfo *operator_of(const Expr *expr) {
    static const OperatorInfo conversion = {.kernel = kernel_convert};
    return expr->kind == EXPR_CONVERT ? &conversion : &OPERATORS[expr->op];
}

const char *operator_label(Operator op) {
    return OPERATORS[op].symbol ? OPERATORS[op].symbol : OPERATORS[op].name;
}

enum { SPELLING_COUNT = OPERATOR_COUNT + COUNT_OF(ALIASES) };

// NULL for an operator that is not a function.
static const char *spelling(size_t index) {
    return index < OPERATOR_COUNT ? OPERATORS[index].name : ALIASES[index - OPERATOR_COUNT].name;
}

bool expr_function(const char *name, Operator *op) {
    for (size_t i = 0; i < SPELLING_COUNT; i++) {
        if (spelling(i) && strcasecmp(name, spelling(i)) == 0) {
            *op = i < OPERATOR_COUNT ? (Operator)i : ALIASES[i - OPERATOR_COUNT].op;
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
