// Three-valued logic, and the tests for NULL.
#include "expr/kernels/kernel.h"

// Sets `settled` where the operand is known to be `decisive`, which is false for AND and true for OR.
VECTORISED static void settle(const Operand *operand, uint8_t decisive, size_t rows, uint8_t *restrict settled) {
    const uint8_t *values = operand->values;
    const uint8_t *nulls = operand->nulls;
    if (!operand->mask) {
        if (!nulls && values[0] == decisive)
            memset(settled, 1, rows);
    } else if (operand->faults) {
        for (size_t row = 0; row < rows; row++)
            settled[row] |= values[row] == decisive && !operand->faults[row] && !(nulls && nulls[row]);
    } else if (nulls) {
        for (size_t row = 0; row < rows; row++)
            settled[row] |= (uint8_t)((values[row] == decisive) & (nulls[row] ^ 1));
    } else {
        for (size_t row = 0; row < rows; row++)
            settled[row] |= values[row] == decisive;
    }
}

// The NULLs and faults of an operand count only in the rows that no operand settles.
VECTORISED static void inherit_doubt(Call *call, const Operand *operand, const uint8_t *settled) {
    const size_t rows = call->rows;
    if (operand->nulls) {
        uint8_t missing[BATCH_ROWS];
        operand_null_rows(operand, rows, missing);
        uint8_t *restrict nulls = call_nulls(call);
        for (size_t row = 0; row < rows; row++)
            nulls[row] |= (uint8_t)(missing[row] & (settled[row] ^ 1));
    }
    for (size_t row = 0; operand->faults && row < rows; row++)
        if (operand->faults[row] && !settled[row] && !call_faults(call)[row])
            call->faults[row] = operand->faults[row];
}

VECTORISED static void invert(const uint8_t *source, size_t rows, uint8_t *target) {
    for (size_t row = 0; row < rows; row++)
        target[row] = source[row] ^ 1;
}

bool kernel_connective(Call *call) {
    const uint8_t decisive = call->expr->op == OP_OR;
    uint8_t *settled = memset(call->values, 0, call->rows);
    for (uint32_t i = 0; i < call->count; i++)
        settle(&call->operands[i], decisive, call->rows, settled);
    for (uint32_t i = 0; i < call->count; i++)
        inherit_doubt(call, &call->operands[i], settled);
    if (!decisive)
        invert(settled, call->rows, settled);
    return true;
}

bool kernel_not(Call *call) {
    const uint8_t *values = call->operands[0].values;
    if (call->operands[0].mask)
        invert(values, call->rows, call->values);
    else
        memset(call->values, !values[0], call->rows);
    return true;
}

bool kernel_is_null(Call *call) {
    operand_null_rows(&call->operands[0], call->rows, call->values);
    return true;
}

bool kernel_converts(Call *call) {
    const Operand *original = &call->operands[0];
    const Operand *converted = &call->operands[1];
    const size_t items = type_items(original->type);
    uint8_t *result = memset(call->values, 1, call->rows);
    for (size_t row = 0; converted->nulls && row < call->rows; row++)
        for (size_t i = row * items; i < (row + 1) * items; i++)
            result[row] &= !operand_is_null(converted, i) || operand_is_null(original, i);
    return true;
}

bool kernel_one_row(Call *call) {
    memset(call->values, 1, call->rows);
    for (size_t row = 0; row < call->rows; row++)
        if (operand_int64(&call->operands[0], row) > 1 && !call_skips(call, row))
            call_fault(call, row,
                       "a subquery that is used as a value gives more than one row; aggregate it, or add LIMIT 1");
    return true;
}
