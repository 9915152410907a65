#include "reduce/holistic/ordinal.h"

#include "base/marks.h"

#include <math.h>

enum { MINUS_ZERO = -1 };

static const int64_t NAN_BITS = 0x7ff8000000000000;

// A negative float's bits count away from zero, so they are turned round. This is its own inverse.
static inline int64_t turn_negative(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline int64_t float_ordinal(double value) {
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? NAN_BITS : turn_negative(bits);
}

#define CONVERT(Item, ordinal)                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                                               \
        const Item value = ((const Item *)values)[i];                                                                  \
        ordinals[i] = (ordinal);                                                                                       \
    }                                                                                                                  \
    break

VECTORISED void ordinals_of(TypeKind kind, const void *restrict values, size_t count, int64_t *restrict ordinals) {
    switch (kind) {
    case TYPE_INT8: CONVERT(int8_t, (int64_t)value);
    case TYPE_INT16: CONVERT(int16_t, value);
    case TYPE_INT32: CONVERT(int32_t, value);
    case TYPE_INT64: CONVERT(int64_t, value);
    case TYPE_UINT16: CONVERT(uint16_t, value);
    case TYPE_UINT32: CONVERT(uint32_t, value);
    case TYPE_UINT64: CONVERT(int64_t, value ^ INT64_MIN);
    case TYPE_FLOAT32: CONVERT(float, float_ordinal((double)value));
    case TYPE_FLOAT64: CONVERT(double, float_ordinal(value));
    default: CONVERT(uint8_t, value);
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
size_t ordinals_drop_nulls(int64_t *ordinals, const uint8_t *nulls, size_t count) {
    uint32_t positions[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        positions[i] = nulls[i];
    const size_t left = pick_marked(positions, MARK_ZERO, NULL, (uint32_t)count, positions);
    for (size_t i = 0; i < left; i++)
        ordinals[i] = ordinals[positions[i]];
    return left;
}
// NOLINTEND(clang-analyzer-core.*)

void ordinals_unite_zeros(TypeKind kind, int64_t *ordinals, size_t count) {
    for (size_t i = 0; kind_is_float(kind) && i < count; i++)
        ordinals[i] += ordinals[i] == MINUS_ZERO;
}

double ordinal_real(TypeKind kind, int64_t ordinal) {
    if (!kind_is_float(kind))
        return kind == TYPE_UINT64 ? (double)(uint64_t)(ordinal ^ INT64_MIN) : (double)ordinal;
    const int64_t bits = turn_negative(ordinal);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void ordinal_store(TypeKind kind, int64_t ordinal, void *values, size_t index) {
    switch (kind) {
    case TYPE_INT16:
    case TYPE_UINT16: ((uint16_t *)values)[index] = (uint16_t)ordinal; break;
    case TYPE_INT32:
    case TYPE_UINT32: ((uint32_t *)values)[index] = (uint32_t)ordinal; break;
    case TYPE_INT64: ((int64_t *)values)[index] = ordinal; break;
    case TYPE_UINT64: ((int64_t *)values)[index] = ordinal ^ INT64_MIN; break;
    case TYPE_FLOAT32: ((float *)values)[index] = (float)ordinal_real(kind, ordinal); break;
    case TYPE_FLOAT64: ((double *)values)[index] = ordinal_real(kind, ordinal); break;
    default: ((uint8_t *)values)[index] = (uint8_t)ordinal;
    }
}
