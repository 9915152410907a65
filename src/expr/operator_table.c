// The table of functions and operators. To add one, give it an Operator in tree/node.h, a row here, and a kernel.
#include "expr/typing.h"

static const Parameter ANY = {.takes = CLASSES_ALL};
static const Parameter ARRAY = {.takes = CLASS_ARRAY, .wanted = "an array"};
static const Parameter ARRAY_OR_NULL = {.takes = CLASS_NULL | CLASS_ARRAY | CLASS_LIST, .wanted = "an array"};
static const Parameter LIST = {.takes = CLASS_LIST, .wanted = "a list"};
static const Parameter SCALAR = {.takes = CLASSES_SCALAR, .wanted = "a single value"};
static const Parameter BOOL = {.takes = CLASS_BOOL, .wanted = "a bool"};
static const Parameter BOOL_OR_NULL = {.takes = CLASS_NULL | CLASS_BOOL, .wanted = "a bool"};
static const Parameter INTEGER = {.takes = CLASS_NULL | CLASSES_WHOLE, .wanted = "an integer"};
static const Parameter NUMBER = {.takes = CLASS_NULL | CLASSES_NUMERIC, .wanted = "a number"};
static const Parameter NUMERAL = {.takes = CLASS_NULL | CLASSES_NUMERIC | CLASS_TEXT, .wanted = "a number or a string"};
static const Parameter REAL = {CLASS_NULL | CLASSES_NUMERIC, "a number", TYPE_FLOAT64, CONVERT_CAST};
static const Parameter BOX = {.takes = CLASS_NULL | CLASSES_NUMERIC | CLASS_ARRAY, .wanted = "a number or an array"};
static const Parameter STRING = {CLASS_NULL | CLASS_TEXT, "a string", TYPE_STRING, CONVERT_CAST};
static const Parameter PRINTED = {CLASSES_SCALAR, "a string", TYPE_STRING, CONVERT_CAST};
static const Parameter INTERVAL = {.takes = CLASS_NULL | CLASS_INTERVAL, .wanted = "an interval"};
static const Parameter TIME = {.takes = CLASS_NULL | CLASSES_TIME, .wanted = "a date, a timestamp or an interval"};
const Parameter INSTANT = {.takes = CLASS_NULL | CLASSES_INSTANT, .wanted = "a date or a timestamp"};
const Parameter CONDITION = {CLASS_NULL | CLASSES_NUMERIC, "a condition", TYPE_BOOL, CONVERT_CAST};
const Parameter INDEX = {CLASS_NULL | CLASSES_WHOLE, "an integer", TYPE_INT64, CONVERT_EXACT};

static const Expr *last_operand(const Expr *call) {
    return call->operands[call->operand_count - 1];
}

static bool always(const Expr *call) {
    (void)call;
    return true;
}

static bool has_unchecked_index(const Expr *call) {
    return !expr_is_value(last_operand(call));
}

// A constant one is checked when the call is typed.
static bool has_unchecked_pattern(const Expr *call) {
    return call->operands[1]->kind != EXPR_CONSTANT;
}

static bool takes_list(const Expr *call) {
    return type_is_list(call->operands[0]->type);
}

static bool distance_can_fail(const Expr *call) {
    const Expr *box = last_operand(call);
    return takes_list(call) ||
           (call->operand_count > 2 && (!(expr_is_value(box) || expr_is_constant_array(box)) || wrong_side_of(box)));
}

static bool gives_integer(const Expr *call) {
    return kind_is_integer(call->type.kind);
}

static bool has_escape(const Expr *call) {
    return call->operand_count > 2;
}

// Its overflow is an error, while that of a float64 is infinity.
static bool is_binary_float32(const Expr *call) {
    return call->type.kind == TYPE_FLOAT32 && call->operand_count > 1;
}

static bool may_divide_by_zero(const Expr *call) {
    const Expr *divisor = last_operand(call);
    return !kind_is_float(divisor->type.kind) && !(expr_is_value(divisor) && divisor->value.integer != 0);
}

static bool may_divide_by_minus_one(const Expr *call) {
    return !expr_is_value(last_operand(call)) || last_operand(call)->value.integer == -1;
}

static bool may_not_convert(const Expr *conversion) {
    const Type from = conversion->operands[0]->type;
    const Type to = conversion->type;
    if (type_is_list(to))
        return !(type_is_list(from) && type_holds(to, from));
    if (from.kind == TYPE_STRING || to.kind == TYPE_STRING)
        return to.kind != TYPE_STRING;
    if (conversion->mode == CONVERT_OR_NULL || type_holds(to, from))
        return false;
    if (type_is_time(to))
        return conversion->mode == CONVERT_EXACT || to.unit > from.unit;
    return conversion->mode == CONVERT_EXACT ||
           !(to.kind == TYPE_BOOL || (kind_is_float(to.kind) && !kind_is_float(from.kind)));
}

static bool conversion_can_fail(const Expr *conversion) {
    return conversion->mode != CONVERT_TRY && may_not_convert(conversion);
}

// The text of an array may have NULLs in it.
static bool conversion_makes_nulls(const Expr *conversion) {
    const Type from = conversion->operands[0]->type;
    return (conversion->mode == CONVERT_OR_NULL && !type_holds(conversion->type, from)) ||
           (conversion->mode == CONVERT_TRY && may_not_convert(conversion)) ||
           (conversion->type.length && !from.length);
}

// clang-format off

// Parts of a row. It begins with the names of a function, if it has any.
#define WRITTEN(NOTATION, text) .notation = NOTATION_##NOTATION, .symbol = (text)
#define TAKES(low, high) .fewest = (low), .most = (high)
#define MANY UINT32_MAX
#define GUARDS .guards = true
#define BY_ITEM .by_item = true
#define BY_LIST .by_list = true
#define READS_CONSTANTS .reads_constants = true
#define OVERLOADS(...) .overloads = (const Overload[]){__VA_ARGS__, {.kernel = NULL}}
#define COMPARES OVERLOADS({{&ANY}, GIVES(BOOL, kernel_compare), .typing = typing_comparison})

// Parts of an overload. It begins with its parameters.
#define GIVES(KIND, function) .result = TYPE_##KIND, .kernel = (function)
#define FAILS .can_fail = always
#define ON_INTEGERS {&INTEGER}, .kernel = kernel_integer, .typing = typing_integer
#define ON_FLOATS {&NUMBER}, .kernel = kernel_real, .typing = typing_real
#define ON_BOOLS {&BOOL_OR_NULL}, .needs = CLASS_BOOL, .typing = typing_logical
#define ON_TIMES(function, rule) {&ANY}, .needs = CLASSES_TIME, .kernel = (function), .typing = (rule), FAILS
#define ON_INTERVAL {&INTERVAL}, .needs = CLASS_INTERVAL, .kernel = kernel_integer, .typing = typing_same_type, FAILS

// Whole rows, but for their names.
#define MATHS(count, function, fails) TAKES(count, count), BY_ITEM, \
    OVERLOADS({{&REAL}, GIVES(FLOAT64, function), .can_fail = (fails)})
#define OF_ITEMS(rule, fails) TAKES(1, 1), .nulls = NULLS_SOME, BY_LIST, OVERLOADS( \
    {{&ARRAY_OR_NULL}, .kernel = kernel_list_fold, .typing = (rule), .can_fail = (fails), .makes_nulls = takes_list})
#define GEOMETRY(function) TAKES(2, 2), BY_LIST, OVERLOADS( \
    {{&ARRAY_OR_NULL}, .kernel = (function), .typing = typing_geometry, .can_fail = takes_list, .makes_nulls = takes_list})
#define ON_SPHERE TAKES(4, 4), OVERLOADS({{&REAL}, GIVES(FLOAT64, kernel_sphere), FAILS})
#define TO_DECIMAL(failure) TAKES(3, 3), BY_ITEM, \
    OVERLOADS({{&NUMERAL, &INDEX}, .kernel = kernel_decimal, .typing = typing_decimal, failure})
#define MATCHES TAKES(2, 3), \
    OVERLOADS({{&STRING}, GIVES(BOOL, kernel_regexp_matches), .typing = typing_regexp, .can_fail = has_unchecked_pattern})
#define PART_OF(parameter) TAKES(1, 1), OVERLOADS({{&(parameter)}, GIVES(INT64, kernel_time_part)})
#define COUNT_SINCE_1970 {{&TIME}, GIVES(INT64, kernel_epoch), .typing = typing_epoch, FAILS}
#define SPANS TAKES(1, 1), OVERLOADS({{&NUMBER}, .typing = typing_spans})

static const OperatorInfo OPERATORS[OPERATOR_COUNT] = {
    [OP_AND] = {WRITTEN(INFIX, "AND"), TAKES(1, MANY), .nulls = NULLS_SOME, GUARDS, READS_CONSTANTS, OVERLOADS(
        {{&CONDITION}, GIVES(BOOL, kernel_connective), .typing = typing_list})},
    [OP_OR] = {WRITTEN(INFIX, "OR"), TAKES(1, MANY), .nulls = NULLS_SOME, GUARDS, READS_CONSTANTS, OVERLOADS(
        {{&CONDITION}, GIVES(BOOL, kernel_connective), .typing = typing_list})},
    [OP_NOT] = {WRITTEN(PREFIX, "NOT"), TAKES(1, 1), OVERLOADS({{&CONDITION}, GIVES(BOOL, kernel_not)})},
    [OP_IS_NULL] = {WRITTEN(POSTFIX, "IS NULL"), TAKES(1, 1), .nulls = NULLS_NEVER, OVERLOADS(
        {{&ANY}, GIVES(BOOL, kernel_is_null)})},
    [OP_EQUAL] = {WRITTEN(INFIX, "="), TAKES(2, 2), COMPARES},
    [OP_NOT_EQUAL] = {WRITTEN(INFIX, "<>"), TAKES(2, 2), COMPARES},
    [OP_LESS] = {WRITTEN(INFIX, "<"), TAKES(2, 2), COMPARES},
    [OP_LESS_EQUAL] = {WRITTEN(INFIX, "<="), TAKES(2, 2), COMPARES},
    [OP_GREATER] = {WRITTEN(INFIX, ">"), TAKES(2, 2), COMPARES},
    [OP_GREATER_EQUAL] = {WRITTEN(INFIX, ">="), TAKES(2, 2), COMPARES},
    [OP_CONVERTS] = {WRITTEN(TYPE, "CONVERTS TO"), TAKES(2, 2), .nulls = NULLS_NEVER, OVERLOADS(
        {{&ANY}, GIVES(BOOL, kernel_converts)})},
    [OP_COALESCE] = {{"coalesce", "ifnull", "nvl"}, TAKES(1, MANY), .nulls = NULLS_ALL, GUARDS, OVERLOADS(
        {{&ANY}, .kernel = kernel_coalesce, .typing = typing_choice})},
    [OP_NOT_DISTINCT] = {WRITTEN(INFIX, "IS NOT DISTINCT FROM"), TAKES(2, 2), .nulls = NULLS_NEVER, OVERLOADS(
        {{&ANY}, GIVES(BOOL, kernel_not_distinct), .typing = typing_comparison})},
    [OP_BETWEEN] = {WRITTEN(INFIX, "BETWEEN"), TAKES(3, 3), OVERLOADS({{&ANY}, .typing = typing_between})},
    [OP_IN] = {WRITTEN(LIST, "IN"), TAKES(1, MANY), OVERLOADS({{&ANY}, GIVES(BOOL, kernel_in), .typing = typing_in})},
    [OP_CASE] = {WRITTEN(CASE, "CASE"), TAKES(2, MANY), .nulls = NULLS_CHOSEN, GUARDS, OVERLOADS(
        {{&ANY}, .kernel = kernel_case, .typing = typing_case})},
    [OP_IF] = {{"if"}, TAKES(3, 3), OVERLOADS({{&ANY}, .typing = typing_if})},
    [OP_NULLIF] = {{"nullif"}, TAKES(2, 2), OVERLOADS({{&ANY}, .typing = typing_nullif})},
    [OP_LEAST] = {{"least"}, TAKES(1, MANY), .nulls = NULLS_ALL, OVERLOADS(
        {{&ANY}, .kernel = kernel_extreme, .typing = typing_extreme})},
    [OP_GREATEST] = {{"greatest"}, TAKES(1, MANY), .nulls = NULLS_ALL, OVERLOADS(
        {{&ANY}, .kernel = kernel_extreme, .typing = typing_extreme})},

    [OP_ARRAY] = {{"list_value", "array_value"}, WRITTEN(ARRAY, "an array"), TAKES(1, MANY), .nulls = NULLS_SOME, OVERLOADS(
        {{&ANY}, .kernel = kernel_array, .typing = typing_array})},
    [OP_ITEM] = {WRITTEN(SUBSCRIPT, "[]"), TAKES(2, 2), .nulls = NULLS_SOME, READS_CONSTANTS, OVERLOADS(
        {{&LIST, &INDEX}, .kernel = kernel_list_item, .typing = typing_list_extreme, .makes_nulls = always},
        {{&ANY}, .kernel = kernel_item, .typing = typing_item, .can_fail = has_unchecked_index})},
    [OP_LIST_SUM] = {{"list_sum"}, OF_ITEMS(typing_list_sum, gives_integer)},
    [OP_LIST_PRODUCT] = {{"list_product"}, OF_ITEMS(typing_list_sum, NULL)},
    [OP_LIST_AVG] = {{"list_avg"}, OF_ITEMS(typing_list_sum, NULL)},
    [OP_LIST_MIN] = {{"list_min"}, OF_ITEMS(typing_list_extreme, NULL)},
    [OP_LIST_MAX] = {{"list_max"}, OF_ITEMS(typing_list_extreme, NULL)},
    [OP_LIST_COUNT] = {{"list_count"}, TAKES(1, 1), .nulls = NULLS_SOME, BY_LIST, OVERLOADS(
        {{&ARRAY_OR_NULL}, GIVES(INT64, kernel_list_fold)})},
    [OP_LIST_CONTAINS] = {{"list_contains", "array_contains", "list_has", "array_has"}, TAKES(2, 2), .nulls = NULLS_SOME,
        BY_LIST, OVERLOADS({{&ARRAY_OR_NULL, &SCALAR}, .kernel = kernel_list_contains, .typing = typing_list_contains})},
    [OP_INNER_PRODUCT] = {{"array_inner_product", "array_dot_product", "list_inner_product", "list_dot_product"},
        GEOMETRY(kernel_geometry)},
    [OP_DISTANCE] = {{"array_distance", "list_distance"}, TAKES(2, 3), BY_LIST, OVERLOADS(
        {{&ARRAY_OR_NULL, &ARRAY_OR_NULL, &BOX}, .kernel = kernel_distance, .typing = typing_distance,
         .can_fail = distance_can_fail, .makes_nulls = takes_list})},
    [OP_COSINE_SIMILARITY] = {{"array_cosine_similarity", "list_cosine_similarity"}, GEOMETRY(kernel_geometry)},
    [OP_COSINE_DISTANCE] = {{"array_cosine_distance", "list_cosine_distance"}, GEOMETRY(kernel_geometry)},
    [OP_CROSS_PRODUCT] = {{"array_cross_product"}, GEOMETRY(kernel_cross_product)},

    [OP_ADD] = {WRITTEN(INFIX, "+"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {ON_TIMES(kernel_time_sum, typing_time_sum)},
        {ON_INTEGERS, FAILS},
        {ON_FLOATS, .can_fail = is_binary_float32})},
    [OP_SUBTRACT] = {WRITTEN(INFIX, "-"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {ON_TIMES(kernel_time_sum, typing_time_sum)},
        {ON_INTEGERS, FAILS},
        {ON_FLOATS, .can_fail = is_binary_float32})},
    [OP_MULTIPLY] = {WRITTEN(INFIX, "*"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {ON_TIMES(kernel_interval_scaling, typing_interval_scaling)},
        {ON_INTEGERS, FAILS},
        {{&NUMBER}, .kernel = kernel_real, .typing = typing_scaling, .can_fail = is_binary_float32})},
    [OP_DIVIDE] = {WRITTEN(INFIX, "/"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {{&INTERVAL}, .needs = CLASS_INTERVAL, GIVES(FLOAT64, kernel_interval_ratio), .typing = typing_interval_ratio,
         .makes_nulls = may_divide_by_zero},
        {ON_TIMES(kernel_interval_scaling, typing_interval_scaling), .makes_nulls = always},
        {{&INTEGER}, GIVES(FLOAT64, kernel_real), .typing = typing_ratio, .makes_nulls = may_divide_by_zero},
        {{&NUMBER}, .kernel = kernel_real, .typing = typing_scaling, .can_fail = is_binary_float32})},
    [OP_INTEGER_DIVIDE] = {WRITTEN(INFIX, "//"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {ON_INTEGERS, .can_fail = may_divide_by_minus_one, .makes_nulls = may_divide_by_zero},
        {ON_FLOATS, .can_fail = is_binary_float32})},
    [OP_MODULO] = {{"mod"}, WRITTEN(INFIX, "%"), TAKES(2, 2), BY_ITEM, OVERLOADS(
        {ON_INTEGERS, .makes_nulls = may_divide_by_zero},
        {ON_FLOATS})},
    [OP_NEGATE] = {WRITTEN(PREFIX, "-"), TAKES(1, 1), BY_ITEM, OVERLOADS(
        {ON_INTERVAL},
        {{&INTEGER}, .kernel = kernel_integer, .typing = typing_negation, FAILS},
        {ON_FLOATS})},
    [OP_ABS] = {{"abs"}, TAKES(1, 1), BY_ITEM, OVERLOADS({ON_INTERVAL}, {ON_INTEGERS, FAILS}, {ON_FLOATS})},
    [OP_SIGN] = {{"sign"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&REAL}, GIVES(INT8, kernel_classify)})},
    [OP_GCD] = {{"gcd"}, TAKES(2, 2), OVERLOADS({ON_INTEGERS, FAILS})},
    [OP_LCM] = {{"lcm"}, TAKES(2, 2), OVERLOADS({ON_INTEGERS, FAILS})},

    [OP_BIT_AND] = {WRITTEN(INFIX, "&"), TAKES(2, 2), OVERLOADS({ON_BOOLS}, {ON_INTEGERS})},
    [OP_BIT_OR] = {WRITTEN(INFIX, "|"), TAKES(2, 2), OVERLOADS({ON_BOOLS}, {ON_INTEGERS})},
    [OP_BIT_XOR] = {{"xor"}, TAKES(2, 2), OVERLOADS({ON_INTEGERS})},
    [OP_BIT_NOT] = {WRITTEN(PREFIX, "~"), TAKES(1, 1), OVERLOADS(
        {ON_BOOLS},
        {{&INTEGER}, .kernel = kernel_integer, .typing = typing_same_width})},
    [OP_SHIFT_LEFT] = {WRITTEN(INFIX, "<<"), TAKES(2, 2), OVERLOADS({ON_INTEGERS, FAILS})},
    [OP_SHIFT_RIGHT] = {WRITTEN(INFIX, ">>"), TAKES(2, 2), OVERLOADS({ON_INTEGERS})},
    [OP_BIT_COUNT] = {{"bit_count"}, TAKES(1, 1), OVERLOADS({{&INTEGER}, GIVES(INT64, kernel_integer)})},

    [OP_FLOOR] = {{"floor"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&INTEGER}, .typing = typing_rounding}, {ON_FLOATS})},
    [OP_CEIL] = {{"ceil", "ceiling"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&INTEGER}, .typing = typing_rounding}, {ON_FLOATS})},
    [OP_ROUND] = {{"round"}, TAKES(1, 2), BY_ITEM, OVERLOADS(
        {{&INTEGER, &NUMBER}, .kernel = kernel_integer, .typing = typing_rounding, FAILS},
        {{&NUMBER}, .kernel = kernel_round, .typing = typing_rounding, .can_fail = is_binary_float32})},
    [OP_TRUNC] = {{"trunc", "truncate"}, TAKES(1, 2), BY_ITEM, OVERLOADS(
        {{&INTEGER, &NUMBER}, .kernel = kernel_integer, .typing = typing_rounding},
        {{&NUMBER}, .kernel = kernel_round, .typing = typing_rounding})},
    [OP_ROUND_EVEN] = {{"round_even", "roundbankers"}, TAKES(1, 2), BY_ITEM, OVERLOADS(
        {{&REAL, &INDEX}, GIVES(FLOAT64, kernel_round)})},
    [OP_DECIMAL] = {WRITTEN(DECIMAL, "CAST"), TO_DECIMAL(FAILS)},
    [OP_TRY_DECIMAL] = {WRITTEN(DECIMAL, "TRY_CAST"), TO_DECIMAL(.makes_nulls = always)},
    [OP_WIDTH_BUCKET] = {{"width_bucket"}, TAKES(4, 4), BY_ITEM, OVERLOADS(
        {{&REAL, &REAL, &REAL, &INDEX}, GIVES(INT64, kernel_width_bucket), FAILS})},
    [OP_IS_NAN] = {{"isnan"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&REAL}, GIVES(BOOL, kernel_classify)})},
    [OP_IS_INF] = {{"isinf"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&REAL}, GIVES(BOOL, kernel_classify)})},
    [OP_IS_FINITE] = {{"isfinite"}, TAKES(1, 1), BY_ITEM, OVERLOADS({{&REAL}, GIVES(BOOL, kernel_classify)})},
    [OP_PI] = {{"pi"}, TAKES(0, 0), OVERLOADS({{&ANY}, .typing = typing_pi})},
    [OP_SQRT] = {{"sqrt"}, MATHS(1, kernel_sqrt, always)},
    [OP_CBRT] = {{"cbrt"}, MATHS(1, kernel_cbrt, NULL)},
    [OP_EXP] = {{"exp"}, MATHS(1, kernel_exp, NULL)},
    [OP_LN] = {{"ln"}, MATHS(1, kernel_ln, always)},
    [OP_LOG] = {{"log"}, TAKES(1, 2), BY_ITEM, OVERLOADS({{&REAL}, GIVES(FLOAT64, kernel_log), FAILS})},
    [OP_LOG2] = {{"log2"}, MATHS(1, kernel_log2, always)},
    [OP_LOG10] = {{"log10"}, MATHS(1, kernel_log10, always)},
    [OP_POWER] = {{"power", "pow"}, TAKES(2, 2), BY_ITEM, OVERLOADS(
        {{&BOOL}, .typing = typing_power_of_bools},
        {{&REAL}, GIVES(FLOAT64, kernel_power)})},
    [OP_SIN] = {{"sin"}, MATHS(1, kernel_sin, always)},
    [OP_COS] = {{"cos"}, MATHS(1, kernel_cos, always)},
    [OP_TAN] = {{"tan"}, MATHS(1, kernel_tan, always)},
    [OP_COT] = {{"cot"}, MATHS(1, kernel_cot, always)},
    [OP_ASIN] = {{"asin"}, MATHS(1, kernel_asin, always)},
    [OP_ACOS] = {{"acos"}, MATHS(1, kernel_acos, always)},
    [OP_ATAN] = {{"atan"}, MATHS(1, kernel_atan, NULL)},
    [OP_ATAN2] = {{"atan2"}, MATHS(2, kernel_atan2, NULL)},
    [OP_SINH] = {{"sinh"}, MATHS(1, kernel_sinh, NULL)},
    [OP_COSH] = {{"cosh"}, MATHS(1, kernel_cosh, NULL)},
    [OP_TANH] = {{"tanh"}, MATHS(1, kernel_tanh, NULL)},
    [OP_ASINH] = {{"asinh"}, MATHS(1, kernel_asinh, NULL)},
    [OP_ACOSH] = {{"acosh"}, MATHS(1, kernel_acosh, NULL)},
    [OP_ATANH] = {{"atanh"}, MATHS(1, kernel_atanh, always)},
    [OP_HYPOT] = {{"hypot"}, MATHS(2, kernel_hypot, NULL)},
    [OP_DEGREES] = {{"degrees"}, MATHS(1, kernel_degrees, NULL)},
    [OP_RADIANS] = {{"radians"}, MATHS(1, kernel_radians, NULL)},
    [OP_SKY_DISTANCE] = {{"sky_distance"}, ON_SPHERE},
    [OP_EARTH_DISTANCE] = {{"earth_distance"}, ON_SPHERE},
    [OP_LOG1P] = {{"log1p"}, MATHS(1, kernel_log1p, always)},
    [OP_EXPM1] = {{"expm1"}, MATHS(1, kernel_expm1, NULL)},
    [OP_ERF] = {{"erf"}, MATHS(1, kernel_erf, NULL)},
    [OP_ERFC] = {{"erfc"}, MATHS(1, kernel_erfc, NULL)},
    [OP_GAMMA] = {{"gamma"}, MATHS(1, kernel_gamma, always)},
    [OP_LGAMMA] = {{"lgamma"}, MATHS(1, kernel_lgamma, always)},
    [OP_NEXT_AFTER] = {{"nextafter"}, MATHS(2, kernel_next_after, NULL)},
    [OP_FLOORED_DIVIDE] = {{"fdiv"}, MATHS(2, kernel_floored_divide, NULL)},
    [OP_FLOORED_MODULO] = {{"fmod"}, MATHS(2, kernel_floored_modulo, NULL)},

    [OP_LIKE] = {WRITTEN(PATTERN, "LIKE"), TAKES(2, 3), OVERLOADS(
        {{&STRING}, GIVES(BOOL, kernel_like), .can_fail = has_escape})},
    [OP_ILIKE] = {WRITTEN(PATTERN, "ILIKE"), TAKES(2, 3), OVERLOADS(
        {{&STRING}, GIVES(BOOL, kernel_like), .can_fail = has_escape})},
    [OP_CONCATENATE] = {WRITTEN(INFIX, "||"), TAKES(2, MANY), OVERLOADS(
        {{&PRINTED}, GIVES(STRING, kernel_concatenate), .typing = typing_list, FAILS})},
    [OP_CONCAT] = {{"concat"}, TAKES(1, MANY), .nulls = NULLS_NEVER, OVERLOADS(
        {{&PRINTED}, GIVES(STRING, kernel_concatenate), FAILS})},
    [OP_LENGTH] = {{"length", "len", "char_length", "character_length", "array_length"}, TAKES(1, 1), OVERLOADS(
        {{&ARRAY}, .typing = typing_array_length},
        {{&LIST}, GIVES(INT64, kernel_list_length)},
        {{&STRING}, GIVES(INT64, kernel_length)})},
    [OP_BYTE_LENGTH] = {{"strlen", "octet_length"}, TAKES(1, 1), OVERLOADS(
        {{&STRING}, GIVES(INT64, kernel_byte_length)})},
    [OP_LOWER] = {{"lower", "lcase"}, TAKES(1, 1), OVERLOADS({{&STRING}, GIVES(STRING, kernel_lower), FAILS})},
    [OP_UPPER] = {{"upper", "ucase"}, TAKES(1, 1), OVERLOADS({{&STRING}, GIVES(STRING, kernel_upper), FAILS})},
    [OP_SUBSTRING] = {{"substr", "substring"}, TAKES(2, 3), OVERLOADS(
        {{&STRING, &INDEX}, GIVES(STRING, kernel_substring)})},
    [OP_TRIM] = {{"trim"}, TAKES(1, 2), OVERLOADS({{&STRING}, GIVES(STRING, kernel_trim)})},
    [OP_LTRIM] = {{"ltrim"}, TAKES(1, 2), OVERLOADS({{&STRING}, GIVES(STRING, kernel_trim)})},
    [OP_RTRIM] = {{"rtrim"}, TAKES(1, 2), OVERLOADS({{&STRING}, GIVES(STRING, kernel_trim)})},
    [OP_REPLACE] = {{"replace"}, TAKES(3, 3), OVERLOADS({{&STRING}, GIVES(STRING, kernel_replace), FAILS})},
    [OP_LEFT] = {{"left"}, TAKES(2, 2), OVERLOADS({{&STRING, &INDEX}, GIVES(STRING, kernel_side)})},
    [OP_RIGHT] = {{"right"}, TAKES(2, 2), OVERLOADS({{&STRING, &INDEX}, GIVES(STRING, kernel_side)})},
    [OP_STARTS_WITH] = {{"starts_with", "prefix"}, TAKES(2, 2), OVERLOADS(
        {{&STRING}, GIVES(BOOL, kernel_holds_part)})},
    [OP_ENDS_WITH] = {{"ends_with", "suffix"}, TAKES(2, 2), OVERLOADS(
        {{&STRING}, GIVES(BOOL, kernel_holds_part)})},
    [OP_CONTAINS] = {{"contains"}, TAKES(2, 2), OVERLOADS({{&STRING}, GIVES(BOOL, kernel_holds_part)})},
    [OP_STRPOS] = {{"strpos", "instr"}, TAKES(2, 2), OVERLOADS({{&STRING}, GIVES(INT64, kernel_strpos)})},
    [OP_REPEAT] = {{"repeat"}, TAKES(2, 2), OVERLOADS({{&STRING, &INDEX}, GIVES(STRING, kernel_repeat), FAILS})},
    [OP_LPAD] = {{"lpad"}, TAKES(2, 3), OVERLOADS({{&STRING, &INDEX, &STRING}, GIVES(STRING, kernel_pad), FAILS})},
    [OP_RPAD] = {{"rpad"}, TAKES(2, 3), OVERLOADS({{&STRING, &INDEX, &STRING}, GIVES(STRING, kernel_pad), FAILS})},
    [OP_REVERSE] = {{"reverse"}, TAKES(1, 1), OVERLOADS({{&STRING}, GIVES(STRING, kernel_reverse), FAILS})},
    [OP_SPLIT_PART] = {{"split_part"}, TAKES(3, 3), OVERLOADS(
        {{&STRING, &STRING, &INDEX}, GIVES(STRING, kernel_split_part)})},
    [OP_CONCAT_WS] = {{"concat_ws"}, TAKES(2, MANY), .nulls = NULLS_SOME, OVERLOADS(
        {{&STRING, &PRINTED}, GIVES(STRING, kernel_concat_ws), FAILS})},
    [OP_TRANSLATE] = {{"translate"}, TAKES(3, 3), OVERLOADS({{&STRING}, GIVES(STRING, kernel_translate), FAILS})},
    [OP_ASCII] = {{"ascii"}, TAKES(1, 1), OVERLOADS({{&STRING}, GIVES(INT64, kernel_code_point)})},
    [OP_UNICODE] = {{"unicode", "ord"}, TAKES(1, 1), OVERLOADS({{&STRING}, GIVES(INT64, kernel_code_point)})},
    [OP_CHR] = {{"chr"}, TAKES(1, 1), OVERLOADS({{&INDEX}, GIVES(STRING, kernel_chr), FAILS})},
    [OP_REGEXP_MATCHES] = {{"regexp_matches"}, READS_CONSTANTS, MATCHES},
    [OP_REGEXP_FULL_MATCH] = {{"regexp_full_match"}, READS_CONSTANTS, MATCHES},
    [OP_REGEXP_EXTRACT] = {{"regexp_extract"}, TAKES(2, 4), READS_CONSTANTS, OVERLOADS(
        {{&STRING, &STRING, &SCALAR, &STRING}, GIVES(STRING, kernel_regexp_extract), .typing = typing_regexp,
         .can_fail = has_unchecked_pattern})},
    [OP_REGEXP_REPLACE] = {{"regexp_replace"}, TAKES(3, 4), OVERLOADS(
        {{&STRING}, GIVES(STRING, kernel_regexp_replace), .typing = typing_regexp, FAILS})},

    [OP_NANOSECOND] = {{"nanosecond"}, PART_OF(TIME)},
    [OP_MICROSECOND] = {{"microsecond"}, PART_OF(TIME)},
    [OP_MILLISECOND] = {{"millisecond"}, PART_OF(TIME)},
    [OP_SECOND] = {{"second"}, PART_OF(TIME)},
    [OP_MINUTE] = {{"minute"}, PART_OF(TIME)},
    [OP_HOUR] = {{"hour"}, PART_OF(TIME)},
    [OP_DAY] = {{"day", "dayofmonth"}, PART_OF(TIME)},
    [OP_WEEK] = {{"week", "weekofyear"}, PART_OF(INSTANT)},
    [OP_MONTH] = {{"month"}, PART_OF(TIME)},
    [OP_QUARTER] = {{"quarter"}, PART_OF(TIME)},
    [OP_YEAR] = {{"year"}, PART_OF(TIME)},
    [OP_DECADE] = {{"decade"}, PART_OF(TIME)},
    [OP_CENTURY] = {{"century"}, PART_OF(TIME)},
    [OP_MILLENNIUM] = {{"millennium"}, PART_OF(TIME)},
    [OP_ISO_YEAR] = {{"isoyear"}, PART_OF(INSTANT)},
    [OP_YEAR_WEEK] = {{"yearweek"}, PART_OF(INSTANT)},
    [OP_DAY_OF_WEEK] = {{"dayofweek", "weekday", "dow"}, PART_OF(INSTANT)},
    [OP_ISO_DAY_OF_WEEK] = {{"isodow"}, PART_OF(INSTANT)},
    [OP_DAY_OF_YEAR] = {{"dayofyear", "doy"}, PART_OF(INSTANT)},
    [OP_JULIAN] = {{"julian"}, TAKES(1, 1), OVERLOADS({{&INSTANT}, GIVES(FLOAT64, kernel_epoch)})},
    [OP_EPOCH] = {{"epoch"}, TAKES(1, 1), OVERLOADS({{&TIME}, GIVES(FLOAT64, kernel_epoch), .typing = typing_epoch})},
    [OP_EPOCH_MS] = {{"epoch_ms"}, TAKES(1, 1), OVERLOADS(
        {{&INTEGER}, .needs = CLASS_INTEGER, .typing = typing_since_1970}, COUNT_SINCE_1970)},
    [OP_EPOCH_US] = {{"epoch_us"}, TAKES(1, 1), OVERLOADS(COUNT_SINCE_1970)},
    [OP_EPOCH_NS] = {{"epoch_ns"}, TAKES(1, 1), OVERLOADS(COUNT_SINCE_1970)},
    [OP_DATE_PART] = {{"date_part", "datepart"}, TAKES(2, 2), OVERLOADS({{&STRING, &TIME}, .typing = typing_date_part})},
    [OP_DATE_TRUNC] = {{"date_trunc", "datetrunc"}, TAKES(2, 2), OVERLOADS(
        {{&STRING, &INSTANT}, .kernel = kernel_date_trunc, .typing = typing_date_trunc, FAILS})},
    [OP_DATE_DIFF] = {{"date_diff", "datediff"}, TAKES(3, 3), OVERLOADS(
        {{&STRING, &INSTANT}, GIVES(INT64, kernel_date_diff), .typing = typing_date_diff, FAILS})},
    [OP_TIME_BUCKET] = {{"time_bucket"}, TAKES(2, 3), OVERLOADS(
        {{&INTERVAL, &INSTANT, &TIME}, .kernel = kernel_time_bucket, .typing = typing_time_bucket, FAILS})},
    [OP_DATE_ADD] = {{"date_add"}, TAKES(2, 2), OVERLOADS({{&TIME, &SCALAR}, .typing = typing_date_add})},
    [OP_LAST_DAY] = {{"last_day"}, TAKES(1, 1), OVERLOADS(
        {{&INSTANT}, .kernel = kernel_last_day, .typing = typing_last_day, FAILS})},
    [OP_DAYS_IN_MONTH] = {{"days_in_month"}, TAKES(1, 1), OVERLOADS({{&INSTANT}, .typing = typing_days_in_month})},
    [OP_DAY_NAME] = {{"dayname"}, TAKES(1, 1), OVERLOADS({{&INSTANT}, .typing = typing_time_name})},
    [OP_MONTH_NAME] = {{"monthname"}, TAKES(1, 1), OVERLOADS({{&INSTANT}, .typing = typing_time_name})},
    [OP_MAKE_DATE] = {{"make_date"}, TAKES(1, 3), OVERLOADS(
        {{&INDEX}, .kernel = kernel_make_date, .typing = typing_make_time, FAILS})},
    [OP_MAKE_TIMESTAMP] = {{"make_timestamp"}, TAKES(1, 6), OVERLOADS(
        {{&ANY}, .kernel = kernel_make_timestamp, .typing = typing_make_time, FAILS})},
    [OP_MAKE_TIMESTAMP_NS] = {{"make_timestamp_ns"}, TAKES(1, 1), OVERLOADS({{&INDEX}, .typing = typing_since_1970})},
    [OP_TO_TIMESTAMP] = {{"to_timestamp"}, TAKES(1, 1), OVERLOADS({{&NUMBER}, .typing = typing_since_1970})},
    [OP_TO_NANOSECONDS] = {{"to_nanoseconds"}, SPANS},
    [OP_TO_MICROSECONDS] = {{"to_microseconds"}, SPANS},
    [OP_TO_MILLISECONDS] = {{"to_milliseconds"}, SPANS},
    [OP_TO_SECONDS] = {{"to_seconds"}, SPANS},
    [OP_TO_MINUTES] = {{"to_minutes"}, SPANS},
    [OP_TO_HOURS] = {{"to_hours"}, SPANS},
    [OP_TO_DAYS] = {{"to_days"}, SPANS},
    [OP_TO_WEEKS] = {{"to_weeks"}, SPANS},
    [OP_TO_MONTHS] = {{"to_months"}, SPANS},
    [OP_TO_QUARTERS] = {{"to_quarters"}, SPANS},
    [OP_TO_YEARS] = {{"to_years"}, SPANS},
    [OP_STRFTIME] = {{"strftime"}, TAKES(2, 2), OVERLOADS(
        {{&ANY}, GIVES(STRING, kernel_strftime), .typing = typing_strftime, FAILS})},
    [OP_STRPTIME] = {{"strptime"}, TAKES(2, 2), OVERLOADS(
        {{&STRING}, .kernel = kernel_strptime, .typing = typing_strptime, FAILS})},
    [OP_TRY_STRPTIME] = {{"try_strptime"}, TAKES(2, 2), OVERLOADS(
        {{&STRING}, .kernel = kernel_strptime, .typing = typing_strptime, .makes_nulls = always})},

    [OP_LABEL_PLACE] = {WRITTEN(INFIX, "PLACE IN"), TAKES(2, 2), OVERLOADS(
        {{&STRING}, GIVES(INT64, kernel_label_place), FAILS})},
    [OP_LABEL_AT] = {WRITTEN(INFIX, "LABEL IN"), TAKES(2, 2), OVERLOADS(
        {{&INDEX, &STRING}, .kernel = kernel_label_at, .typing = typing_like_last})},
    [OP_NUMERAL] = {WRITTEN(TYPE, "READ AS"), TAKES(2, 2), OVERLOADS(
        {{&STRING, &NUMBER}, .kernel = kernel_numeral, .typing = typing_like_last, .makes_nulls = always})},

    [OP_TYPE_OF] = {{"typeof"}, TAKES(1, 1), OVERLOADS({{&ANY}, .typing = typing_type_of})},
    [OP_ONE_ROW] = {WRITTEN(POSTFIX, "IS ONE ROW"), TAKES(1, 1), .is_hidden = true, OVERLOADS(
        {{&INDEX}, GIVES(BOOL, kernel_one_row), FAILS})},
    [OP_HASH] = {{"hash"}, TAKES(1, MANY), .nulls = NULLS_NEVER, OVERLOADS(
        {{&ANY}, GIVES(UINT64, kernel_hash)})},
};

static const OperatorInfo CONVERSION = {TAKES(1, 1), OVERLOADS(
    {{&ANY}, .kernel = kernel_convert, .can_fail = conversion_can_fail, .makes_nulls = conversion_makes_nulls})};

// clang-format on

const OperatorInfo *operator_info(Operator op) {
    return &OPERATORS[op];
}

const OperatorInfo *conversion_info(void) {
    return &CONVERSION;
}
