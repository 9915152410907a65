// Products and distances of two arrays of one kind of float. They are worked out in float64, from the first item on.
#include "expr/kernels/coordinates.h"
#include "expr/kernels/kernel.h"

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

// Where the side of an item lies in the box's operand: at row * by_row + item * by_item.
typedef struct {
    size_t by_row;
    size_t by_item;
} BoxSteps;

// The distance to the nearest image. Without `wraps` it is right only if it returns true, as it does when every
// position lies in a proper box.
ALWAYS_INLINE bool measure_images(const Call *call, TypeKind kind, size_t items, BoxSteps steps, bool wraps) {
    const void *left = call->operands[0].values;
    const void *right = call->operands[1].values;
    const double *sides = call->operands[2].values;
    double *restrict result = call->values;
    const size_t rows = call->rows;
    int64_t unusual = 0;
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t i = 0; i < items; i++) {
            const double side = sides[row * steps.by_row + i * steps.by_item];
            const double a = value_load(kind, left, row * items + i).real;
            const double b = value_load(kind, right, row * items + i).real;
            const double direct = fabs(wraps ? wrap_into_box(a, side) - wrap_into_box(b, side) : a - b);
            const double around = side - direct;
            const double gap = around < direct ? around : direct;
            sum += gap * gap;
            unusual |= (a < 0) | (b < 0) | (a > side) | (b > side) | !(side > 0);
        }
        sum = sqrt(sum);
        result[row] = ONE_NAN(sum);
    }
    return !unusual;
}

static BoxSteps box_steps(const Operand *box) {
    return (BoxSteps){type_items(box->type) & box->mask, box->type.length > 0};
}

ALWAYS_INLINE bool measure_in_box(const Call *call, TypeKind kind, size_t items) {
    const BoxSteps steps = box_steps(&call->operands[2]);
    return steps.by_item  ? measure_images(call, kind, items, (BoxSteps){items, 1}, false)
           : steps.by_row ? measure_images(call, kind, items, (BoxSteps){1, 0}, false)
                          : measure_images(call, kind, items, (BoxSteps){0, 0}, false);
}

ALWAYS_INLINE bool measure_kind_in_box(const Call *call, TypeKind kind) {
    const size_t items = call->operands[0].type.length;
    return items == 3   ? measure_in_box(call, kind, 3)
           : items == 2 ? measure_in_box(call, kind, 2)
                        : measure_images(call, kind, items, box_steps(&call->operands[2]), false);
}

VECTORISED static bool measure_all_in_box(const Call *call) {
    return call->operands[0].type.kind == TYPE_FLOAT32 ? measure_kind_in_box(call, TYPE_FLOAT32)
                                                       : measure_kind_in_box(call, TYPE_FLOAT64);
}

bool kernel_distance(Call *call) {
    if (call->count == 2)
        return kernel_geometry(call);
    if (measure_all_in_box(call))
        return true;
    const Type type = call->operands[0].type;
    const Operand *box = &call->operands[2];
    if (type.kind == TYPE_FLOAT32)
        measure_images(call, TYPE_FLOAT32, type.length, box_steps(box), true);
    else
        measure_images(call, TYPE_FLOAT64, type.length, box_steps(box), true);
    const size_t sides = type_items(box->type);
    for (size_t i = 0; i < call->rows * sides; i++)
        if (!(((const double *)box->values)[i & box->mask] > 0) && !call_skips(call, i / sides))
            call_fault(call, i / sides, "a box that is not positive");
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
