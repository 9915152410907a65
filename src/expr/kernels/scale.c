// From ordered labels to their places and back, and from numerals to numbers.
#include "types/scale.h"
#include "expr/kernels/kernel.h"
#include "types/number_read.h"

static uint32_t label_place(Call *call, size_t row) {
    uint32_t place = 0;
    if (!scale_find_label(call->operands[1].type.scale, call_subject(call, row), &place))
        call_fault(call, row,
                   "text that is none of the ordered categories, and is ordered only after a CAST to VARCHAR,");
    return place;
}

ROW_KERNEL(kernel_label_place, integer, label_place(call, row))
ROW_KERNEL(kernel_label_at, string, call->operands[1].type.scale->labels[operand_int64(&call->operands[0], row)])

// An integer must be exact, while a fraction is rounded to the float that it meets, as a literal is.
static Value numeral_row(Call *call, size_t row) {
    const TypeKind kind = call->expr->type.kind;
    const Bytes text = call_subject(call, row);
    Value read = {0};
    Value value = {0};
    const bool is_hexadecimal = memchr(text.data, 'x', text.size) || memchr(text.data, 'X', text.size);
    const bool has_equal =
        !is_hexadecimal && (numeral_integer(text, FRACTION_REFUSED, &read.integer) == NUMERAL_VALID
                                ? value_convert_exactly(TYPE_INT128, read, kind, &value)
                                : numeral_real(text, kind == TYPE_FLOAT32, &read.real) == NUMERAL_VALID &&
                                      value_convert_exactly(TYPE_FLOAT64, read, kind, &value));
    if (!has_equal)
        call_nulls(call)[row] = 1;
    return has_equal ? value : (Value){0};
}

bool kernel_numeral(Call *call) {
    return call_each_row(call, numeral_row);
}
