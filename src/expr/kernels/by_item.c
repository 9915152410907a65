// Functions of numbers on arrays. The items of a batch lie in a row, so the kernel for scalars takes a stretch of them
// as so many rows. Beside them each scalar is repeated for the items of its row, in room that stays in the cache.
#include "data/width.h"
#include "expr/kernels/kernel.h"

#include <assert.h>

enum { STRETCH = 768, MOST_OPERANDS = 4 };

ALWAYS_INLINE void repeat_rows(const char *source, size_t rows, size_t items, char *restrict target, size_t size) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < items; i++)
            memcpy(target + (row * items + i) * size, source + row * size, size);
}

#define REPEAT_THRICE(T)                                                                                               \
    for (size_t row = 0; row < rows; row++)                                                                            \
    ((T *)target)[3 * row] = ((T *)target)[3 * row + 1] = ((T *)target)[3 * row + 2] = ((const T *)source)[row]

VECTORISED static void repeat_values(TypeKind kind, const void *restrict source, size_t rows, size_t items,
                                     void *restrict target) {
    if (items == 3 && kind == TYPE_FLOAT32)
        REPEAT_THRICE(float);
    else if (items == 3 && kind == TYPE_FLOAT64)
        REPEAT_THRICE(double);
    else
        WITH_ITEM_WIDTH(kind_size(kind), repeat_rows, source, rows, items, target)
}

// The stretch is whole rows, or a part of one.
static Operand stretch_of(const Operand *whole, size_t items, size_t first, size_t count, Cell *room) {
    const size_t size = kind_size(whole->type.kind);
    Operand part = {.type = type_of_item(whole->type), .values = whole->values, .mask = whole->mask};
    if (whole->mask && whole->type.length) {
        part.values = (const char *)whole->values + first * size;
    } else if (whole->mask) {
        repeat_values(whole->type.kind, (const char *)whole->values + first / items * size, max_u64(count / items, 1),
                      min_u64(items, count), room);
        part.values = room;
    }
    return part;
}

static bool run_stretch(Call *call, Kernel *kernel, const Expr *scalar, size_t first, uint32_t count) {
    const size_t items = call->expr->type.length;
    Cell room[MOST_OPERANDS - 1][STRETCH];
    uint8_t nulls[STRETCH];
    Fault faults[STRETCH];
    Operand operands[MOST_OPERANDS];
    for (uint32_t i = 0, scalars = 0; i < call->count; i++) {
        const Operand *whole = &call->operands[i];
        operands[i] = stretch_of(whole, items, first, count, whole->type.length ? NULL : room[scalars++]);
    }
    Call part = {.expr = scalar,
                 .operands = operands,
                 .count = call->count,
                 .rows = count,
                 .workspace = call->workspace,
                 .step = call->step,
                 .values = (char *)call->values + first * kind_size(scalar->type.kind),
                 .nulls = call->has_nulls ? call->nulls + first : nulls,
                 .faults = faults,
                 .has_nulls = call->has_nulls};
    if (!kernel(&part))
        return false;
    if (part.has_nulls && !call->has_nulls)
        memcpy(call_nulls(call) + first, nulls, count);
    for (size_t i = 0; part.has_faults && i < count; i++)
        if (faults[i])
            call_fault(call, (first + i) / items, part.reason);
    return true;
}

bool call_by_item(Call *call, Kernel *kernel) {
    assert(call->count <= MOST_OPERANDS);
    const size_t items = call->expr->type.length;
    Expr scalar = *call->expr;
    scalar.type.length = 0;
    for (size_t first = 0, count = 0; first < call->rows * items; first += count) {
        count = items > STRETCH ? min_u64(STRETCH, items - first % items)
                                : min_u64(STRETCH / items * items, call->rows * items - first);
        if (!run_stretch(call, kernel, &scalar, first, (uint32_t)count))
            return false;
    }
    return true;
}
