// One operator applied to a batch.
//
// Kernels compute every row, and do not stop at one that overflows or does not parse: they mark it with a fault, which
// spreads like a NULL. CASE, coalesce, AND and OR drop the faults of operands that a row does not need, and only a
// fault that reaches a result is an error. So loops need no selections, and a shared part is computed once.
#pragma once

#include "data/batch.h"
#include "expr/value.h"

// The number of the step at which a row failed, or 0.
typedef uint32_t Fault;

typedef struct {
    Type type;
    const void *values;
    const uint8_t *nulls; // may be NULL
    const Fault *faults;  // one for each row; may be NULL
    size_t mask;          // for indices: 0 for a constant, which has one item, else all ones
} Operand;

// What the calls of one batch share. Start one as `Workspace workspace = {.text.ctx = ctx}`.
typedef struct {
    Arena text;
    uint64_t text_bytes; // asked for since the arena was reset
    uint64_t text_limit; // 0 for none; past it calls give no text, and their results must be dropped
} Workspace;

static inline bool workspace_overflowed(const Workspace *workspace) {
    return workspace->text_limit && workspace->text_bytes > workspace->text_limit;
}

typedef struct {
    const Expr *expr;
    const Operand *operands;
    uint32_t count;
    uint32_t rows;
    Workspace *workspace;
    const struct ValueSet *set; // OP_IN; may be NULL
    Fault step;

    void *values;
    uint8_t *nulls; // initialised only once has_nulls is set
    Fault *faults;  // likewise
    bool has_nulls;
    bool has_faults;
    const char *reason; // of the last fault that began here
} Call;

// Runs the kernel of `call->expr`. False after a failure of resources.
bool call_run(Call *call);

// The result's nulls and faults, cleared when they are first asked for.
uint8_t *call_nulls(Call *call);
Fault *call_faults(Call *call);

// Whether the row is NULL or has a fault already, so that its value does not matter.
static inline bool call_skips(const Call *call, size_t row) {
    return (call->has_nulls && call->nulls[row]) || (call->has_faults && call->faults[row]);
}

// Marks a row that has no fault yet.
void call_fault(Call *call, size_t row, const char *reason);

// Room for a string of the result. NULL after a fault, an overflow of the workspace or a failure of resources.
char *call_text(Call *call, size_t row, uint128 size);

// Fills the result from `compute`, for the rows that matter.
ALWAYS_INLINE bool call_each_row(Call *call, Value (*compute)(Call *call, size_t row)) {
    const TypeKind kind = call->expr->type.kind;
    for (size_t row = 0; row < call->rows; row++)
        value_store(kind, call->values, row, call_skips(call, row) ? value_blank(kind) : compute(call, row));
    return !failed(call->workspace->text.ctx);
}

// The operands that a call takes as vectors. The list of IN is read from the expression.
static inline uint32_t call_operand_count(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->op == OP_IN ? 1 : expr->operand_count;
}

Operand operand_of_constant(const Expr *constant, Cell *cell);

ALWAYS_INLINE Value operand_value(const Operand *operand, size_t item) {
    return value_load(operand->type.kind, operand->values, item & operand->mask);
}

static inline Bytes operand_string(const Operand *operand, size_t row) {
    return ((const Bytes *)operand->values)[row & operand->mask];
}

static inline int64_t operand_int64(const Operand *operand, size_t row) {
    return ((const int64_t *)operand->values)[row & operand->mask];
}

static inline bool operand_is_null(const Operand *operand, size_t item) {
    return operand->nulls && operand->nulls[item & operand->mask];
}

// Sets `result` to 1 for each row all of whose items are NULL, and to 0 for the others.
void operand_null_rows(const Operand *operand, size_t rows, uint8_t *result);

// Applies a comparison to scalars, without regard to NULLs.
void compare_operands(Operator op, const Operand *left, const Operand *right, size_t rows, uint8_t *result);

// Whether `left` sorts before `right`, as every number does before NaN.
void order_operands(const Operand *left, const Operand *right, size_t rows, uint8_t *result);

// The constants of an IN list, for lookup by hash.
typedef struct ValueSet ValueSet;
enum { SHORT_LIST = 8 }; // up to here, comparing with each item is faster
const ValueSet *value_set_create(Arena *arena, const Expr *const *constants, uint32_t count);

typedef bool Kernel(Call *call);
Kernel kernel_convert, kernel_converts, kernel_compare, kernel_not_distinct, kernel_in, kernel_hash;
Kernel kernel_connective, kernel_not, kernel_is_null, kernel_case, kernel_coalesce, kernel_extreme, kernel_item;
Kernel kernel_integer, kernel_arithmetic, kernel_round, kernel_classify, kernel_maths;
Kernel kernel_like, kernel_search, kernel_slice, kernel_compose;
