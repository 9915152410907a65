// Conversions to and from lists. The items of each row go through the conversion of an array of their count.
#include "expr/kernels/kernel.h"

typedef struct {
    Call *call;
    Buffer source; // the items of a row, aligned
    Buffer items;  // and converted
    Buffer nulls;
} ListCast;

static void refuse_row(Call *call, size_t row, const char *reason) {
    const size_t items = type_items(call->expr->type);
    for (size_t item = row * items; item < (row + 1) * items; item++)
        call_refuse(call, item, reason);
}

// The row as an array, or as the text of one. Sets `count` to its items.
static bool take_row(ListCast *cast, size_t row, Operand *one, size_t *count) {
    const Operand *whole = cast->call->operands;
    const size_t at = row & whole->mask;
    *one = (Operand){whole->type, (const char *)whole->values + at * type_size(whole->type), NULL, NULL, SIZE_MAX};
    *count = whole->type.length;
    if (whole->type.length) {
        one->nulls = whole->nulls ? whole->nulls + at * *count : NULL;
    } else if (type_is_list(whole->type)) {
        const List list = operand_list(whole, row);
        cast->source.size = 0;
        *count = list.count;
        if (!buffer_append(cast->call->workspace->text.ctx, &cast->source, list.items,
                           list.count * kind_size(whole->type.item)))
            return false;
        *one = (Operand){plain_type(whole->type.item, (uint32_t)*count), cast->source.data, list.nulls, NULL, SIZE_MAX};
    } else {
        const Bytes text = bytes_trimmed(operand_string(whole, row));
        *count = text.size < 2 || text.data[0] != '[' || text.data[text.size - 1] != ']' ||
                 bytes_trimmed((Bytes){text.data + 1, text.size - 2}).size > 0;
        for (size_t i = 0; i < text.size; i++)
            *count += text.data[i] == ',';
    }
    return true;
}

static void store_row(Call *call, size_t row, List list, TypeKind item) {
    if (call->expr->type.length) {
        memcpy((char *)call->values + row * list.count * kind_size(item), list.items, list.count * kind_size(item));
        if (list.nulls)
            memcpy(call_nulls(call) + row * list.count, list.nulls, list.count);
        return;
    }
    char *room = call_text(call, row, list_room(list, item));
    if (room)
        ((Bytes *)call->values)[row] = list_store(list, item, room);
}

static bool convert_row(ListCast *cast, size_t row) {
    Call *call = cast->call;
    Context *ctx = call->workspace->text.ctx;
    const Type to = call->expr->type;
    const TypeKind item = to.length ? to.kind : to.item;
    Operand source;
    size_t count = 0;
    if (!take_row(cast, row, &source, &count))
        return false;
    if (to.length && count != to.length) {
        refuse_row(call, row, "a list of another length");
        return true;
    }
    if (count == 0 || !buffer_reserve(ctx, &cast->items, count * kind_size(item)) ||
        !buffer_reserve(ctx, &cast->nulls, count))
        return !failed(ctx);
    Expr conversion = *call->expr;
    conversion.type = plain_type(item, (uint32_t)count);
    Fault fault = 0;
    Call single = {.expr = &conversion,
                   .operands = &source,
                   .count = 1,
                   .rows = 1,
                   .workspace = call->workspace,
                   .step = call->step,
                   .values = cast->items.data,
                   .nulls = (uint8_t *)cast->nulls.data,
                   .faults = &fault};
    call_inherit_nulls(&single);
    if (!kernel_convert(&single))
        return false;
    const List list = {cast->items.data, count, single.has_nulls ? single.nulls : NULL};
    bool has_no_equal = false; // then neither has the list
    for (size_t i = 0; conversion.mode == CONVERT_OR_NULL && list.nulls && i < count; i++)
        has_no_equal |= list.nulls[i] && !operand_is_null(&source, i);
    if (fault)
        call_fault(call, row, single.reason);
    else if (has_no_equal)
        memset(call_nulls(call) + row * type_items(to), 1, type_items(to));
    else
        store_row(call, row, list, item);
    return !failed(ctx);
}

static Value print_row(Call *call, size_t row) {
    const TypeKind item = call->operands[0].type.item;
    const List list = operand_list(&call->operands[0], row);
    char *text = call_text(call, row, list_text(list, item, item, NULL));
    return text ? (Value){.string = {text, list_text(list, item, item, text)}} : value_blank(TYPE_STRING);
}

bool kernel_list_convert(Call *call) {
    const Type to = call->expr->type;
    if (to.kind == TYPE_STRING && !type_is_list(to))
        return call_each_row(call, print_row);
    uint8_t missing[BATCH_ROWS];
    operand_null_rows(call->operands, call->rows, missing);
    if (call->has_nulls && !to.length)
        memcpy(call->nulls, missing, call->rows);
    for (size_t i = 0; i < call->rows * type_items(to); i++)
        value_store(to.kind, call->values, i, value_blank(to.kind));
    ListCast cast = {.call = call};
    bool ok = true;
    for (size_t row = 0; ok && row < call->rows; row++)
        ok = missing[row] || convert_row(&cast, row);
    buffer_free(&cast.source);
    buffer_free(&cast.items);
    buffer_free(&cast.nulls);
    return ok;
}
