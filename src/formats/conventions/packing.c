#include "formats/conventions/packing.h"

#include "table/null_rules.h"

enum { STEP = 256 }; // numbers scaled at a time

static void mark_beyond(Bytes bound, bool above, TypeKind kind, const void *stored, size_t count,
                        uint8_t *restrict nulls) {
#define MARK(KIND, Number)                                                                                             \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const Number value = ((const Number *)stored)[i];                                                          \
            nulls[i] |= (uint8_t)(above ? value > *(const Number *)limit : value < *(const Number *)limit);            \
        }                                                                                                              \
        break;
    const void *limit = bound.data;
    switch (bound.size > 0 ? kind : TYPE_NULL) {
        MACHINE_INTEGER_KINDS(MARK)
        FLOAT_KINDS(MARK)
    default: break;
    }
#undef MARK
}

void packing_mark(const Packing *packing, TypeKind kind, const void *stored, size_t count, uint8_t *nulls) {
    for (size_t at = 0; at < packing->missing.size; at += kind_size(kind)) {
        Item item = {0};
        memcpy(&item, packing->missing.data + at, kind_size(kind));
        item_mark(&item, kind, stored, count, nulls);
    }
    mark_beyond(packing->lowest, false, kind, stored, count, nulls);
    mark_beyond(packing->highest, true, kind, stored, count, nulls);
}

static void multiply(TypeKind kind, const void *stored, size_t count, double scale, double *restrict products) {
#define MULTIPLY(KIND, Number)                                                                                         \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < count; i++)                                                                             \
            products[i] = (double)((const Number *)stored)[i] * scale;                                                 \
        break;
    switch (kind) {
        MACHINE_INTEGER_KINDS(MULTIPLY)
        FLOAT_KINDS(MULTIPLY)
    default: break;
    }
#undef MULTIPLY
}

// The product is rounded before the sum, as numpy does it. A float32 product or sum that is made in float64 and then
// rounded is the same as one made in float32.
void packing_scale(const Packing *packing, TypeKind from, const void *stored, size_t count, TypeKind to, void *target) {
    double products[STEP] = {0};
    for (size_t first = 0; first < count; first += STEP) {
        const size_t step = min_u64(STEP, count - first);
        multiply(from, (const char *)stored + first * kind_size(from), step, packing->scale, products);
        for (size_t i = 0; packing->product_kind == TYPE_FLOAT32 && i < step; i++)
            products[i] = (float)products[i];
        for (size_t i = 0; to == TYPE_FLOAT32 && i < step; i++)
            ((float *)target)[first + i] = (float)(products[i] + packing->offset);
        for (size_t i = 0; to == TYPE_FLOAT64 && i < step; i++)
            ((double *)target)[first + i] = products[i] + packing->offset;
    }
}

void wire_packing(Wire *wire, Packing *packing) {
    wire_bytes(wire, &packing->missing);
    wire_bytes(wire, &packing->lowest);
    wire_bytes(wire, &packing->highest);
    WIRE_VALUE(wire, packing->product_kind);
    WIRE_VALUE(wire, packing->scale);
    WIRE_VALUE(wire, packing->offset);
}
