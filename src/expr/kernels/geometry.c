// Products and distances of two arrays of one kind of float. They are worked out in float64, from the first item on.
#include "expr/kernels/kernel.h"

#include <math.h>

ALWAYS_INLINE void measure_rows(const Call *call, Operator op, TypeKind kind, size_t items) {
    const void *left = call->operands[0].values;
    const void *right = call->operands[1].values;
    double *restrict result = call->values;
    const size_t rows = call->rows;
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        double left_squares = 0;
        double right_squares = 0;
        for (size_t i = 0; i < items; i++) {
            const double a = value_load(kind, left, row * items + i).real;
            const double b = value_load(kind, right, row * items + i).real;
            sum += op == OP_DISTANCE ? (a - b) * (a - b) : a * b;
            left_squares += a * a;
            right_squares += b * b;
        }
        if (op == OP_DISTANCE) {
            sum = sqrt(sum);
        } else if (op != OP_INNER_PRODUCT) {
            const double cosine = sum / sqrt(left_squares * right_squares);
            sum = cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
            sum = op == OP_COSINE_DISTANCE ? 1 - sum : sum;
        }
        result[row] = ONE_NAN(sum);
    }
}

ALWAYS_INLINE void measure(const Call *call, Operator op) {
    const Type type = call->operands[0].type;
    if (type.kind == TYPE_FLOAT32)
        type.length == 3 ? measure_rows(call, op, TYPE_FLOAT32, 3) : measure_rows(call, op, TYPE_FLOAT32, type.length);
    else
        type.length == 3 ? measure_rows(call, op, TYPE_FLOAT64, 3) : measure_rows(call, op, TYPE_FLOAT64, type.length);
}

VECTORISED static void measure_all(const Call *call) {
    if (call->expr->op == OP_INNER_PRODUCT)
        measure(call, OP_INNER_PRODUCT);
    else if (call->expr->op == OP_DISTANCE)
        measure(call, OP_DISTANCE);
    else
        measure(call, call->expr->op);
}

bool kernel_geometry(Call *call) {
    measure_all(call);
    return true;
}

ALWAYS_INLINE double cross_item(const Call *call, TypeKind kind, size_t next, size_t last) {
    const void *a = call->operands[0].values;
    const void *b = call->operands[1].values;
    const double item = value_load(kind, a, next).real * value_load(kind, b, last).real -
                        value_load(kind, a, last).real * value_load(kind, b, next).real;
    return ONE_NAN(item);
}

ALWAYS_INLINE void cross_rows(const Call *call, TypeKind kind) {
    double *restrict result = call->values;
    for (size_t x = 0; x < 3 * (size_t)call->rows; x += 3) {
        result[x] = cross_item(call, kind, x + 1, x + 2);
        result[x + 1] = cross_item(call, kind, x + 2, x);
        result[x + 2] = cross_item(call, kind, x, x + 1);
    }
}

bool kernel_cross_product(Call *call) {
    if (call->operands[0].type.kind == TYPE_FLOAT32)
        cross_rows(call, TYPE_FLOAT32);
    else
        cross_rows(call, TYPE_FLOAT64);
    for (size_t x = 0; call->has_nulls && x < 3 * (size_t)call->rows; x += 3)
        memset(call->nulls + x, memchr(call->nulls + x, 1, 3) != NULL, 3);
    return true;
}
