// One operator applied to a batch.
//
// Kernels compute every row, and do not stop at one that overflows or does not parse: they mark it with a fault, which
// spreads like a NULL. CASE, coalesce, AND and OR drop the faults of operands that a row does not need, and only a
// fault that reaches a result is an error. So loops need no selections, and a shared part is computed once.
#pragma once

#include "base/arena.h"
#include "data/batch.h"
#include "expr/tree/value.h"
#include "types/list.h"
#include "types/time_convert.h"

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
    struct Regexes *regexes; // those that were compiled lately; may be NULL
    uint64_t text_bytes;     // asked for since the arena was reset
    uint64_t text_limit;     // 0 for none; past it calls give no text, and their results must be dropped
} Workspace;

void workspace_free(Workspace *workspace);

static inline bool workspace_overflowed(const Workspace *workspace) {
    return workspace->text_limit && workspace->text_bytes > workspace->text_limit;
}

// One run of a kernel.
typedef struct {
    const Expr *expr;           // the call or conversion
    const Operand *operands;    // their values in this batch
    uint32_t count;             // of `operands`; see call_operand_count()
    uint32_t rows;              // at least 1, and at most BATCH_ROWS
    Workspace *workspace;       // holds the text of the result
    const struct ValueSet *set; // OP_IN; may be NULL
    Fault step;                 // what a fault that begins here is marked with

    void *values;       // room for the result, all of which the kernel fills
    uint8_t *nulls;     // a flag for each item, initialised only once has_nulls is set
    Fault *faults;      // one for each row, initialised only once has_faults is set
    bool has_nulls;     // call_nulls() was called
    bool has_faults;    // call_faults() was called
    const char *reason; // of the last fault that began here
} Call;

// Fills the result of a call. False after a failure of resources.
typedef bool Kernel(Call *call);

// Fills a result of arrays from a kernel for scalars. An operand that is no array counts for each item of its row.
bool call_by_item(Call *call, Kernel *kernel);

// Fills a result of scalars from `run`, which gets each row by itself, with its lists as arrays.
bool call_by_list(Call *call, Kernel *run);

// Each gives the result the NULLs, or the faults, of all the operands.
void call_inherit_nulls(Call *call);
void call_inherit_faults(Call *call);

// The result's nulls and faults, cleared when they are first asked for.
uint8_t *call_nulls(Call *call);
Fault *call_faults(Call *call);

// Whether the row is NULL or has a fault already, so that its value does not matter.
static inline bool call_skips(const Call *call, size_t row) {
    return (call->has_nulls && call->nulls[row]) || (call->has_faults && call->faults[row]);
}

// Marks a row that has no fault yet.
void call_fault(Call *call, size_t row, const char *reason);

// An item that a conversion cannot take: NULL for a TRY_CAST, and else a fault of its row.
void call_refuse(Call *call, size_t item, const char *reason);

// Room for a string of the result. NULL after a fault, an overflow of the workspace or a failure of resources.
char *call_text(Call *call, size_t row, uint128 size);

// Fills the result from `compute`, for the rows that matter.
ALWAYS_INLINE bool call_each_row(Call *call, Value (*compute)(Call *call, size_t row)) {
    const TypeKind kind = call->expr->type.kind;
    for (size_t row = 0; row < call->rows; row++)
        value_store(kind, call->values, row, call_skips(call, row) ? value_blank(kind) : compute(call, row));
    return !failed(call->workspace->text.ctx);
}

// Defines a kernel by the `member` of the Value of one row. `formula` is an expression in `call` and `row`.
#define ROW_KERNEL(name, member, formula)                                                                              \
    static Value name##_row(Call *call, size_t row) {                                                                  \
        return (Value){.member = (formula)};                                                                           \
    }                                                                                                                  \
    bool name(Call *call) {                                                                                            \
        return call_each_row(call, name##_row);                                                                        \
    }

// The operands that a call takes as vectors. The list of IN is read from the expression.
static inline uint32_t call_operand_count(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->op == OP_IN ? 1 : expr->operand_count;
}

Operand operand_of_constant(const Expr *constant, Cell *cell);

ALWAYS_INLINE Value operand_value(const Operand *operand, size_t item) {
    return value_load(operand->type.kind, operand->values, item & operand->mask);
}

// The same, but a time counts nanoseconds or months, whatever its unit.
ALWAYS_INLINE Value operand_unitless(const Operand *operand, size_t item) {
    Value value = operand_value(operand, item);
    if (type_is_time(operand->type))
        value.integer *= unit_nanoseconds(operand->type.unit);
    return value;
}

static inline Bytes operand_string(const Operand *operand, size_t row) {
    return ((const Bytes *)operand->values)[row & operand->mask];
}

static inline List operand_list(const Operand *operand, size_t row) {
    return list_view(operand_string(operand, row), operand->type.item);
}

static inline Value list_value(List list, TypeKind item, size_t index) {
    Cell cell;
    memcpy(&cell, list.items + index * kind_size(item), kind_size(item));
    return value_load(item, &cell, 0);
}

// Item by item, with NULL equal to NULL.
bool lists_match(const Operand *left, const Operand *right, size_t row);

// The first operand of a function of strings.
static inline Bytes call_subject(const Call *call, size_t row) {
    return operand_string(&call->operands[0], row);
}

static inline int64_t operand_int64(const Operand *operand, size_t row) {
    return ((const int64_t *)operand->values)[row & operand->mask];
}

static inline bool operand_is_null(const Operand *operand, size_t item) {
    return operand->nulls && operand->nulls[item & operand->mask];
}

// Sets `result` to 1 for each row all of whose items are NULL, and to 0 for the others.
void operand_null_rows(const Operand *operand, size_t rows, uint8_t *result);

// Which of two NaNs a sum or a product keeps depends on the order that the compiler chose for a loop.
#define ONE_NAN(real) ((real) == (real) ? (real) : NAN)

// Applies a comparison to scalars, without regard to NULLs.
void compare_operands(Operator op, const Operand *left, const Operand *right, size_t rows, uint8_t *result);

// Whether `left` sorts before `right`, as every number does before NaN.
void order_operands(const Operand *left, const Operand *right, size_t rows, uint8_t *result);

// The constants of an IN list, for lookup by hash.
typedef struct ValueSet ValueSet;
enum { SHORT_LIST = 8 }; // up to here, comparing with each item is faster
const ValueSet *value_set_create(Arena *arena, const Expr *const *constants, uint32_t count);

// The kernels, in the order of their files.
Kernel kernel_array, kernel_list_fold, kernel_list_contains;
Kernel kernel_width_bucket;
Kernel kernel_convert;
Kernel kernel_case, kernel_coalesce, kernel_extreme, kernel_item;
Kernel kernel_compare, kernel_not_distinct;
Kernel kernel_concatenate, kernel_lower, kernel_upper, kernel_replace, kernel_repeat, kernel_pad, kernel_reverse;
Kernel kernel_concat_ws, kernel_translate, kernel_chr;
Kernel kernel_decimal;
Kernel kernel_geometry, kernel_distance, kernel_cross_product;
Kernel kernel_hash, kernel_in;
Kernel kernel_integer;
Kernel kernel_list_length, kernel_list_item;
Kernel kernel_list_convert;
Kernel kernel_connective, kernel_not, kernel_is_null, kernel_converts, kernel_one_row;
Kernel kernel_sqrt, kernel_cbrt, kernel_exp, kernel_ln, kernel_log, kernel_log2, kernel_log10, kernel_power,
    kernel_hypot;
Kernel kernel_sin, kernel_cos, kernel_tan, kernel_cot, kernel_asin, kernel_acos, kernel_atan, kernel_atan2;
Kernel kernel_sinh, kernel_cosh, kernel_tanh, kernel_asinh, kernel_acosh, kernel_atanh, kernel_degrees, kernel_radians;
Kernel kernel_log1p, kernel_expm1, kernel_erf, kernel_erfc, kernel_gamma, kernel_lgamma, kernel_next_after;
Kernel kernel_floored_divide, kernel_floored_modulo;
Kernel kernel_real, kernel_round, kernel_classify;
Kernel kernel_regexp_matches, kernel_regexp_extract, kernel_regexp_replace;
Kernel kernel_label_place, kernel_label_at, kernel_numeral;
Kernel kernel_like, kernel_length, kernel_byte_length, kernel_strpos, kernel_holds_part, kernel_code_point;
Kernel kernel_substring, kernel_trim, kernel_side, kernel_split_part;
Kernel kernel_sphere;
Kernel kernel_time_sum, kernel_interval_scaling, kernel_interval_ratio;
Kernel kernel_time_convert, kernel_make_date, kernel_make_timestamp, kernel_strftime, kernel_strptime;
Kernel kernel_time_part, kernel_epoch, kernel_date_trunc, kernel_date_diff, kernel_time_bucket, kernel_last_day;
