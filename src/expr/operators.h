// What is known of each operator: its names, its operands, its kernel, and how it treats NULLs and faults.
#pragma once

#include "expr/kernels/kernel.h"

typedef enum {
    NULLS_STRICT, // NULL when any operand is, which call_run() sees to
    NULLS_SOME,   // can be NULL when some operand can
    NULLS_ALL,    // NULL when all operands are
    NULLS_NEVER,
} NullRule;

typedef struct {
    const char *name;   // as a function; NULL when it is only syntax
    const char *symbol; // as a prefix or infix operator; may be NULL
    uint32_t fewest;    // operands
    uint32_t most;
    Kernel *kernel; // NULL when the constructor rewrites it as other operators

    // A letter for each operand, the last one repeating: b(ool), f(loat64), i(nt64), s(tring), t for any scalar as
    // text, or * for anything. NULL when the operator has typing rules of its own.
    const char *signature;
    TypeKind result; // with a signature
    NullRule nulls;
    bool can_fail;
    bool guards; // its kernel chooses which faults of its operands to pass on
} OperatorInfo;

const OperatorInfo *operator_info(Operator op);

// Of a call or a conversion.
const OperatorInfo *operator_of(const Expr *expr);

// For messages.
const char *operator_label(Operator op);
