// Lists. A function of all the items sees each row's list as an array of its length, and so has one kernel for both.
#include "expr/kernels/kernel.h"

#include <assert.h>

ROW_KERNEL(kernel_list_length, integer, operand_list(&call->operands[0], row).count)

// A negative index counts from the end.
static Value item_of_list(Call *call, size_t row) {
    const List list = operand_list(&call->operands[0], row);
    const int64_t index = operand_int64(&call->operands[1], row);
    const uint64_t place = (uint64_t)index + (index < 0 ? list.count : 0);
    if (place < list.count && !(list.nulls && list.nulls[place]))
        return list_value(list, call->expr->type.kind, place);
    call_nulls(call)[row] = 1;
    return (Value){0};
}

bool kernel_list_item(Call *call) {
    call_inherit_nulls(call);
    return call_each_row(call, item_of_list);
}

bool lists_match(const Operand *left, const Operand *right, size_t row) {
    const List a = operand_list(left, row);
    const List b = operand_list(right, row);
    bool match = a.count == b.count;
    for (size_t i = 0; match && i < a.count; i++) {
        const Value x = list_value(a, left->type.item, i);
        const Value y = list_value(b, right->type.item, i);
        match = (a.nulls && a.nulls[i]) == (b.nulls && b.nulls[i]) &&
                value_compare(left->type.item, x, right->type.item, y) == 0;
    }
    return match;
}

enum { MOST_OPERANDS = 3 };

typedef struct {
    Operand operands[MOST_OPERANDS];
    Buffer rooms[MOST_OPERANDS]; // where the items are aligned
} OneRow;

static bool take_row(Context *ctx, const Operand *whole, size_t row, Buffer *room, Operand *one) {
    if (!type_is_list(whole->type)) {
        const size_t at = row & whole->mask;
        *one = (Operand){whole->type, (const char *)whole->values + at * type_size(whole->type),
                         whole->nulls ? whole->nulls + at : NULL, NULL, whole->mask};
        return true;
    }
    const List list = operand_list(whole, row);
    room->size = 0;
    const bool ok = buffer_append(ctx, room, list.items, list.count * kind_size(whole->type.item));
    *one = (Operand){plain_type(whole->type.item, (uint32_t)list.count), room->data, list.nulls, NULL, SIZE_MAX};
    return ok;
}

static bool run_row(Call *call, size_t row, const OneRow *one, Kernel *run) {
    const Operand *first = &one->operands[0];
    if (call->count > 1 && type_is_list(call->operands[1].type) && one->operands[1].type.length != first->type.length) {
        call_fault(call, row, "lists of unequal lengths");
        return true;
    }
    if (!first->type.length || (first->nulls && !memchr(first->nulls, 0, first->type.length))) {
        if (call->expr->op != OP_LIST_COUNT && call->expr->op != OP_LIST_CONTAINS)
            call_nulls(call)[row] = 1;
        return true;
    }
    uint8_t is_null = 0;
    Fault fault = 0;
    Call single = {.expr = call->expr,
                   .operands = one->operands,
                   .count = call->count,
                   .rows = 1,
                   .workspace = call->workspace,
                   .step = call->step,
                   .values = (char *)call->values + row * type_size(call->expr->type),
                   .nulls = &is_null,
                   .faults = &fault};
    const bool ok = run(&single);
    if (is_null)
        call_nulls(call)[row] = 1;
    if (fault)
        call_fault(call, row, single.reason);
    return ok;
}

bool call_by_list(Call *call, Kernel *run) {
    assert(call->count <= MOST_OPERANDS && !call->expr->type.length);
    OneRow one = {0};
    bool ok = true;
    call_inherit_nulls(call);
    memset(call->values, 0, call->rows * type_size(call->expr->type));
    for (size_t row = 0; ok && row < call->rows; row++) {
        if (call_skips(call, row))
            continue;
        for (uint32_t i = 0; ok && i < call->count; i++)
            ok = take_row(call->workspace->text.ctx, &call->operands[i], row, &one.rooms[i], &one.operands[i]);
        ok = ok && run_row(call, row, &one, run);
    }
    for (size_t i = 0; i < MOST_OPERANDS; i++)
        buffer_free(&one.rooms[i]);
    return ok;
}
