// Arrays from their items, and the functions of all the items of one.
#include "data/width.h"
#include "expr/kernels/kernel.h"

ALWAYS_INLINE void interleave(const char *source, size_t mask, size_t items, size_t rows, char *restrict target,
                              size_t size) {
    for (size_t row = 0; row < rows; row++)
        memcpy(target + row * items * size, source + (row & mask) * size, size);
}

static void place_item(const void *source, size_t mask, size_t size, const Call *call, size_t index, void *arrays) {
    WITH_ITEM_WIDTH(size, interleave, source, mask, call->count, call->rows, (char *)arrays + index * size)
}

bool kernel_array(Call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        const Operand *item = &call->operands[i];
        place_item(item->values, item->mask, kind_size(item->type.kind), call, i, call->values);
        if (item->nulls)
            place_item(item->nulls, item->mask, 1, call, i, call_nulls(call));
    }
    return true;
}
