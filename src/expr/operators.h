// What is known of each function and operator. One table, in operator_table.c, holds it all.
//
// A call is checked against its row in three steps: the number of its operands; the first overload that takes their
// classes; and that overload's conversions and result type. The node keeps the overload, which has its kernel.
#pragma once

#include "expr/expr.h"
#include "expr/kernels/kernel.h"

// How an overload takes one operand.
typedef struct {
    TypeClasses takes;
    const char *wanted; // those classes in a message, such as "a number"
    TypeKind becomes;   // the plain scalar to which the operand is converted; TYPE_NULL leaves it as it is
    ConvertMode mode;   // of that conversion
} Parameter;

// A call whose overload is chosen, and whose operands have been converted as its parameters say.
typedef struct {
    Arena *arena;
    Operator op;
    const struct Overload *overload;
    const Expr **operands; // a copy, which a rule may change
    uint32_t count;        // of `operands`
} ResolvedCall;

// Makes the node of a call whose type depends on its operands, or the other operators for which it is shorthand.
typedef const Expr *TypingRule(ResolvedCall *call);

// Of a call or a conversion by itself, whatever its operands may do.
typedef bool CallTest(const Expr *call);

enum { MOST_PARAMETERS = 4, MOST_NAMES = 5 };

typedef struct Overload {
    const Parameter *parameters[MOST_PARAMETERS]; // the last one repeats
    TypeKind result;                              // a plain scalar, unless `typing` decides
    Kernel *kernel;                               // NULL when `typing` always rewrites it as other operators
    TypingRule *typing;                           // may be NULL
    TypeClasses needs;                            // some operand must be of these classes; 0 for no such demand
    CallTest *can_fail;                           // whether its kernel can mark a fault; NULL for never
    CallTest *makes_nulls;                        // whether it can give NULL for operands that are not; NULL for never
} Overload;

typedef enum {
    NULLS_STRICT, // NULL when any operand is, which call_run() sees to
    NULLS_SOME,   // can be NULL when some operand can
    NULLS_CHOSEN, // likewise, but for the conditions of a CASE
    NULLS_ALL,    // NULL when all operands are
    NULLS_NEVER,
} NullRule;

// How a call is printed.
typedef enum {
    NOTATION_FUNCTION,  // name(a, b)
    NOTATION_INFIX,     // a + b + c
    NOTATION_PREFIX,    // -a
    NOTATION_POSTFIX,   // a IS NULL
    NOTATION_LIST,      // a IN (b, c)
    NOTATION_PATTERN,   // a LIKE b ESCAPE c
    NOTATION_TYPE,      // a CONVERTS TO the type of b
    NOTATION_SUBSCRIPT, // a[b]
    NOTATION_CASE,
    NOTATION_ARRAY,   // [a, b]
    NOTATION_DECIMAL, // CAST(a AS DECIMAL(b, c))
} Notation;

typedef struct {
    const char *names[MOST_NAMES]; // as a function, the printed one first; none when it is only syntax
    const char *symbol;            // in any notation but that of a function
    Notation notation;
    uint32_t fewest; // operands
    uint32_t most;
    const Overload *overloads; // the last one words the error when none fits; one without parameters follows it
    NullRule nulls;
    bool guards;          // its kernel chooses which faults of its operands to pass on
    bool reads_constants; // its typing rule looks at its operands' values, and must run again when they change
    bool by_item;         // arrays may stand for its numbers, and it then works item by item
    bool by_list;         // lists may stand for its arrays, and it then works row by row
    bool is_hidden;       // no query wrote it, so the reason of a fault is the whole error
} OperatorInfo;

const OperatorInfo *operator_info(Operator op);

// Of a call or a conversion.
const OperatorInfo *operator_of(const Expr *expr);

// Of every EXPR_CONVERT.
const OperatorInfo *conversion_info(void);

// For messages.
const char *operator_label(Operator op);

// Runs the kernel of `call->expr`, under its operator's rules for NULLs and faults. False after a failure of resources.
bool call_run(Call *call);
