// The nodes of expressions. Kernels read them, and the constructors of expr/expr.h alone make them.
#pragma once

#include "types/fraction.h"
#include "types/schema.h"

typedef enum { EXPR_COLUMN, EXPR_CONSTANT, EXPR_CONVERT, EXPR_CALL } ExprKind;

typedef enum {
    CONVERT_CAST,    // SQL's CAST: rounds, parses and prints; out of range is an error
    CONVERT_TRY,     // TRY_CAST: the same, but a value that fails becomes NULL
    CONVERT_EXACT,   // a value with no exact equal is an error
    CONVERT_OR_NULL, // a value with no exact equal becomes NULL
} ConvertMode;

static inline bool mode_is_cast(ConvertMode mode) {
    return mode == CONVERT_CAST || mode == CONVERT_TRY;
}

// Each has a row in expr/operator_table.c.
typedef enum {
    OP_AND, // two or more operands
    OP_OR,  // two or more operands
    OP_NOT,
    OP_IS_NULL, // an array is NULL when all its items are
    // Comparisons keep their operands' own types, and compare exact values. Arrays compare with = and <> only, and
    // give NULL when any item is NULL.
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_CONVERTS,     // (x, x converted with CONVERT_OR_NULL): never NULL, and false where the conversion lost an item
    OP_COALESCE,     // one or more operands
    OP_NOT_DISTINCT, // a IS NOT DISTINCT FROM b. For the negated forms of all predicates, wrap them in OP_NOT.
    OP_BETWEEN,      // (x, low, high)
    OP_IN,           // (x, item, ...)
    OP_CASE,         // (condition, value, condition, value, ...[, else]); for CASE x WHEN, compare x in each condition
    OP_IF,           // (condition, then, else)
    OP_NULLIF,
    OP_LEAST,    // one or more operands; skips NULLs
    OP_GREATEST, // likewise

    OP_ARRAY, // [item, ...]. An array that is known without any row is this, over constants
    OP_ITEM,  // (array, 0-based index)
    OP_LIST_SUM,
    OP_LIST_PRODUCT,
    OP_LIST_AVG,
    OP_LIST_MIN,
    OP_LIST_MAX,
    OP_LIST_COUNT,
    OP_LIST_CONTAINS, // (array, value)
    OP_INNER_PRODUCT,
    OP_DISTANCE, // (a, b[, box]); the box is a float64, or an array of them
    OP_COSINE_SIMILARITY,
    OP_COSINE_DISTANCE,
    OP_CROSS_PRODUCT,

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,         // /
    OP_INTEGER_DIVIDE, // //
    OP_MODULO,
    OP_NEGATE,
    OP_ABS,
    OP_SIGN,
    OP_GCD,
    OP_LCM,

    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_NOT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_COUNT,

    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,        // (x[, digits])
    OP_TRUNC,        // (x[, digits])
    OP_ROUND_EVEN,   // (x[, digits])
    OP_DECIMAL,      // CAST(x AS DECIMAL(precision, places))
    OP_TRY_DECIMAL,  // likewise
    OP_WIDTH_BUCKET, // (x, low, high, count)
    OP_IS_NAN,
    OP_IS_INF,
    OP_IS_FINITE,
    OP_PI, // no operands
    OP_SQRT,
    OP_CBRT,
    OP_EXP,
    OP_LN,
    OP_LOG, // (x) in base 10, or (base, x)
    OP_LOG2,
    OP_LOG10,
    OP_POWER,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_COT,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2, // (y, x)
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_HYPOT,
    OP_DEGREES,
    OP_RADIANS,
    OP_SKY_DISTANCE,   // (longitude, latitude, longitude, latitude), each a float64 of degrees
    OP_EARTH_DISTANCE, // likewise, but it gives metres
    OP_LOG1P,
    OP_EXPM1,
    OP_ERF,
    OP_ERFC,
    OP_GAMMA,
    OP_LGAMMA,
    OP_NEXT_AFTER,
    OP_FLOORED_DIVIDE,
    OP_FLOORED_MODULO,

    OP_LIKE,        // (text, pattern[, escape])
    OP_ILIKE,       // likewise
    OP_CONCATENATE, // a || b: two or more operands, NULL when any is
    OP_CONCAT,      // concat(...): skips NULLs
    OP_LENGTH,      // characters of a string, or items of an array
    OP_BYTE_LENGTH,
    OP_LOWER,
    OP_UPPER,
    OP_SUBSTRING, // (text, 1-based start[, count])
    OP_TRIM,      // (text[, characters])
    OP_LTRIM,
    OP_RTRIM,
    OP_REPLACE, // (text, from, to)
    OP_LEFT,    // (text, count)
    OP_RIGHT,
    OP_STARTS_WITH, // (text, part)
    OP_ENDS_WITH,
    OP_CONTAINS,
    OP_STRPOS, // (text, part)
    OP_REPEAT, // (text, count)
    OP_LPAD,   // (text, length[, fill])
    OP_RPAD,
    OP_REVERSE,
    OP_SPLIT_PART, // (text, separator, 1-based index)
    OP_CONCAT_WS,  // (separator, ...): skips NULLs after the first
    OP_TRANSLATE,  // (text, from, to)
    OP_ASCII,
    OP_UNICODE,
    OP_CHR,
    OP_REGEXP_MATCHES,    // (text, pattern[, options])
    OP_REGEXP_FULL_MATCH, // likewise
    OP_REGEXP_EXTRACT,    // (text, pattern[, group[, options]])
    OP_REGEXP_REPLACE,    // (text, pattern, replacement[, options])

    // The parts of a time. Up to OP_MILLENNIUM they are in the order of TimeSpan.
    OP_NANOSECOND,
    OP_MICROSECOND,
    OP_MILLISECOND,
    OP_SECOND,
    OP_MINUTE,
    OP_HOUR,
    OP_DAY,
    OP_WEEK,
    OP_MONTH,
    OP_QUARTER,
    OP_YEAR,
    OP_DECADE,
    OP_CENTURY,
    OP_MILLENNIUM,
    OP_ISO_YEAR,
    OP_YEAR_WEEK,
    OP_DAY_OF_WEEK,
    OP_ISO_DAY_OF_WEEK,
    OP_DAY_OF_YEAR,
    OP_JULIAN,
    OP_EPOCH,    // the last of the parts
    OP_EPOCH_MS, // (time), or (count) for the way back
    OP_EPOCH_US,
    OP_EPOCH_NS,
    OP_DATE_PART,   // (part, time)
    OP_DATE_TRUNC,  // (span, time)
    OP_DATE_DIFF,   // (span, from, to)
    OP_TIME_BUCKET, // (width, time[, origin or offset])
    OP_DATE_ADD,
    OP_LAST_DAY,
    OP_DAYS_IN_MONTH,
    OP_DAY_NAME,
    OP_MONTH_NAME,
    OP_MAKE_DATE,      // (year, month, day) or (days)
    OP_MAKE_TIMESTAMP, // (year, month, day, hour, minute, seconds) or (microseconds)
    OP_MAKE_TIMESTAMP_NS,
    OP_TO_TIMESTAMP,
    // A number of spans as an interval, in the order of TimeSpan.
    OP_TO_NANOSECONDS,
    OP_TO_MICROSECONDS,
    OP_TO_MILLISECONDS,
    OP_TO_SECONDS,
    OP_TO_MINUTES,
    OP_TO_HOURS,
    OP_TO_DAYS,
    OP_TO_WEEKS,
    OP_TO_MONTHS,
    OP_TO_QUARTERS,
    OP_TO_YEARS,
    OP_STRFTIME, // (time, format)
    OP_STRPTIME, // (text, format)
    OP_TRY_STRPTIME,

    // What a scale turns into; see types/scale.h. The second operand is a constant that stands for its type.
    OP_LABEL_PLACE, // (label, order)
    OP_LABEL_AT,    // (place, order)
    OP_NUMERAL,     // (text, a number): the equal of its numeral in that type, or NULL

    OP_TYPE_OF,
    OP_ONE_ROW, // (the rows of a scalar subquery): true, or an error for more than one
    OP_HASH,    // one or more operands
} Operator;

enum { OPERATOR_COUNT = OP_HASH + 1 };

typedef union {
    int128 integer; // bools and all integers
    double real;
    Bytes string;
} Value;

typedef struct Expr Expr;
struct Expr {
    ExprKind kind;
    Type type;
    uint32_t operand_count;
    const Expr *const *operands;
    ColumnId column;       // EXPR_COLUMN
    const char *name;      // EXPR_COLUMN, for messages
    const char *qualifier; // EXPR_COLUMN: the t of t.x, where it was written so
    bool is_null;          // EXPR_CONSTANT
    Value value;           // EXPR_CONSTANT
    bool is_cast;          // EXPR_CONSTANT: it comes from a CAST, so it is not rounded as a literal is
    const Fraction *exact; // EXPR_CONSTANT: what a decimal literal, or arithmetic among such, stands for; else NULL
    ConvertMode mode;      // EXPR_CONVERT
    bool is_implicit;      // EXPR_CONVERT: inserted by a constructor, and left out of the text
    Operator op;           // EXPR_CALL
    const struct Overload
        *overload; // EXPR_CALL and EXPR_CONVERT: the one that its operands chose; see expr/operators.h

    // Summaries of the whole subtree, kept by the constructors so that shared parts are not walked again and again.
    uint32_t depth; // 1 for a column or a constant
    uint64_t hash;  // the same for expressions that are expr_equal()
    uint64_t check; // with `hash`, a fingerprint of 128 bits
    bool can_fail;  // for some row, as by an overflow
};

// Whether it is a constant other than NULL.
static inline bool expr_is_value(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->is_null;
}

// Whether it is an OP_ARRAY of constants, which are then its operands.
static inline bool expr_is_constant_array(const Expr *expr) {
    bool constant = expr->kind == EXPR_CALL && expr->op == OP_ARRAY;
    for (uint32_t i = 0; constant && i < expr->operand_count; i++)
        constant = expr->operands[i]->kind == EXPR_CONSTANT;
    return constant;
}
