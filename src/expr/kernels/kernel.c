#include "expr/kernels/kernel.h"

#include "base/limits.h"
#include "expr/regex/regex.h"

// Batches are cut down to one row; past this, a runaway repeat() is refused before the machine runs out.
static const uint64_t BATCH_TEXT_BYTES = 4096 * MIB;

void workspace_free(Workspace *workspace) {
    arena_free(&workspace->text);
    regexes_free(workspace->regexes);
}

uint8_t *call_nulls(Call *call) {
    if (!call->has_nulls)
        memset(call->nulls, 0, call->rows * type_items(call->expr->type));
    call->has_nulls = true;
    return call->nulls;
}

Fault *call_faults(Call *call) {
    if (!call->has_faults)
        memset(call->faults, 0, call->rows * sizeof(Fault));
    call->has_faults = true;
    return call->faults;
}

void call_fault(Call *call, size_t row, const char *reason) {
    Fault *faults = call_faults(call);
    if (faults[row])
        return;
    faults[row] = call->step;
    call->reason = reason;
}

void call_refuse(Call *call, size_t item, const char *reason) {
    if (call->expr->mode == CONVERT_TRY || call->expr->op == OP_TRY_DECIMAL)
        call_nulls(call)[item] = 1;
    else
        call_fault(call, item / type_items(call->expr->type), reason);
}

char *call_text(Call *call, size_t row, uint128 size) {
    Arena *text = &call->workspace->text;
    if (size > LIMIT_VALUE_BYTES) {
        call_fault(call, row,
                   type_is_list(call->expr->type) ? "a list larger than the limit of 16 MiB"
                                                  : "a string longer than the limit of 16 MiB");
        return NULL;
    }
    call->workspace->text_bytes += (uint64_t)size;
    if (workspace_overflowed(call->workspace))
        return NULL;
    if (text->bytes > BATCH_TEXT_BYTES)
        record_failure(text->ctx, STATUS_FAILED, "expressions make more than 4 GiB of text from one row");
    return failed(text->ctx) ? NULL : arena_bytes(text, (size_t)size);
}

Operand operand_of_constant(const Expr *constant, Cell *cell) {
    static const uint8_t missing = 1;
    value_store(constant->type.kind, cell, 0, constant->value);
    return (Operand){.type = constant->type, .values = cell, .nulls = constant->is_null ? &missing : NULL};
}

void operand_null_rows(const Operand *operand, size_t rows, uint8_t *result) {
    const size_t items = type_items(operand->type);
    if (!operand->nulls || !operand->mask)
        memset(result, operand->nulls && operand->nulls[0], rows);
    else if (items == 1)
        memcpy(result, operand->nulls, rows);
    else
        for (size_t row = 0; row < rows; row++)
            result[row] = !memchr(operand->nulls + row * items, 0, items);
}

static void inherit_nulls(Call *call, const Operand *operand) {
    if (!operand->nulls)
        return;
    uint8_t *restrict nulls = call_nulls(call);
    const uint8_t *source = operand->nulls;
    const size_t width = type_items(operand->type);
    const size_t items = call->rows * type_items(call->expr->type);
    if (!operand->mask)
        memset(nulls, 1, items);
    else if (width == type_items(call->expr->type))
        for (size_t i = 0; i < items; i++)
            nulls[i] |= source[i];
    else if (call->expr->type.length)
        for (size_t row = 0; row < call->rows; row++) {
            if (source[row])
                memset(nulls + row * call->expr->type.length, 1, call->expr->type.length);
        }
    else
        for (size_t row = 0; row < call->rows; row++)
            nulls[row] |= memchr(source + row * width, 1, width) != NULL;
}

static void inherit_faults(Call *call, const Operand *operand) {
    if (!operand->faults)
        return;
    Fault *faults = call_faults(call);
    for (size_t row = 0; row < call->rows; row++)
        faults[row] = faults[row] ? faults[row] : operand->faults[row];
}

void call_inherit_nulls(Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        inherit_nulls(call, &call->operands[i]);
}

void call_inherit_faults(Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        inherit_faults(call, &call->operands[i]);
}
