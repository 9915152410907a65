// width_bucket(), rounded at the same steps as in PostgreSQL, so that a value at an edge goes to the same bucket.
#include "expr/kernels/kernel.h"

#include <math.h>

typedef struct {
    double low;
    double high;
    int64_t count;
} Buckets;

static Buckets buckets_at(const Call *call, size_t row) {
    return (Buckets){operand_value(&call->operands[1], row).real, operand_value(&call->operands[2], row).real,
                     operand_int64(&call->operands[3], row)};
}

static const char *problem_of(Buckets buckets) {
    if (buckets.count < 1 || buckets.count > INT32_MAX)
        return "a number of buckets outside 1 to 2147483647";
    if (!isfinite(buckets.low) || !isfinite(buckets.high))
        return "a bound that is infinite or NaN";
    return buckets.low == buckets.high ? "equal bounds" : NULL;
}

// Returns whether some value is NaN. Falling bounds are mirrored, and those too far apart are halved; both are exact.
VECTORISED static bool place(const double *values, size_t rows, Buckets buckets, int64_t *restrict result) {
    const double sign = buckets.low < buckets.high ? 1 : -1;
    const double low = sign * buckets.low;
    const double high = sign * buckets.high;
    const double scale = isinf(high - low) ? 0.5 : 1;
    const double count = (double)buckets.count;
    int64_t has_nan = 0;
    for (size_t row = 0; row < rows; row++) {
        const double x = sign * values[row];
        const double position = count * ((x * scale - low * scale) / (high * scale - low * scale));
        const double above = position > 0 ? position : 0;
        const int64_t inside = (int32_t)(above < count - 1 ? above : count - 1);
        result[row] = (inside + 1 + (x >= high)) & -(int64_t)(x >= low);
        has_nan |= x != x;
    }
    return has_nan;
}

static Value bucket_row(Call *call, size_t row) {
    const Buckets buckets = buckets_at(call, row);
    const double x = operand_value(&call->operands[0], row).real;
    const char *problem = problem_of(buckets);
    int64_t bucket = 0;
    if (problem || place(&x, 1, buckets, &bucket))
        call_fault(call, row, problem ? problem : "a NaN, which lies in no bucket,");
    return (Value){.integer = bucket};
}

bool kernel_width_bucket(Call *call) {
    const Operand *operands = call->operands;
    const Buckets buckets = buckets_at(call, 0);
    const bool are_fixed = operands[0].mask && !(operands[1].mask | operands[2].mask | operands[3].mask);
    return (are_fixed && !problem_of(buckets) && !place(operands[0].values, call->rows, buckets, call->values)) ||
           call_each_row(call, bucket_row);
}
