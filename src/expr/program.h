// Expressions laid out as steps in the order of their evaluation. Equal parts share a step, and steps whose results are
// not needed at the same time share a buffer, which keeps a long expression within the cache.
#pragma once

#include "expr/expr.h"
#include "expr/kernels/kernel.h"

typedef struct Step Step;
struct Step {
    const Expr *expr;
    Step **inputs;       // call_operand_count() of them; NULL for a column or a constant
    const ValueSet *set; // of a long IN list
    uint32_t position;   // of a column in the batch
    uint32_t buffer;     // of a call or a conversion
    uint32_t readers;    // while buffers are assigned: the uses yet to come
    Operand result;      // valid until a later step takes the buffer
    Cell constant;       // what the result of a constant points to
};

typedef struct {
    Step **steps; // all but the constants, whose results are set once
    uint32_t step_count;
    Step **roots; // one for each expression
    uint32_t root_count;
    uint32_t buffer_count; // that the steps share
    uint32_t most_inputs;  // of any one step
} Program;

bool program_compile(Arena *arena, const Schema *input, const Expr *const *exprs, uint32_t count, Program *program);
