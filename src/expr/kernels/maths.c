// The functions of mathematics, on one or two float64. An operand outside a function's domain is a fault.
#include "expr/kernels/kernel.h"

#include <math.h>

// `a` is the first operand and `b` the last. `refusal` is NULL within the domain, and else the reason for the fault.
#define MATHS_KERNEL(name, formula, refusal)                                                                           \
    bool name(Call *call) {                                                                                            \
        const Operand *first = &call->operands[0];                                                                     \
        const Operand *last = &call->operands[call->count - 1];                                                        \
        double *result = call->values;                                                                                 \
        for (size_t row = 0; row < call->rows; row++) {                                                                \
            const double a = ((const double *)first->values)[row & first->mask];                                       \
            const double b __attribute__((unused)) = ((const double *)last->values)[row & last->mask];                 \
            const char *reason = (refusal);                                                                            \
            result[row] = reason ? 0 : (formula);                                                                      \
            if (reason && !call_skips(call, row))                                                                      \
                call_fault(call, row, reason);                                                                         \
        }                                                                                                              \
        return true;                                                                                                   \
    }

static const char *unless_positive(double a, double b) {
    return a <= 0 || b <= 0 ? "the logarithm of zero or a negative number" : NULL;
}

static const char *unless_finite(double angle) {
    return isinf(angle) ? "an infinite angle" : NULL;
}

static const char *unless_within_one(double value) {
    return fabs(value) > 1 ? "a value outside -1 to 1" : NULL;
}

static Kernel checked_sqrt;
MATHS_KERNEL(checked_sqrt, sqrt(a), a < 0 ? "the square root of a negative number" : NULL)

// False when some value is negative.
VECTORISED static bool take_roots(const double *values, size_t rows, double *restrict result) {
    int64_t negative = 0;
    for (size_t row = 0; row < rows; row++) {
        negative |= values[row] < 0;
        result[row] = sqrt(values[row]);
    }
    return !negative;
}

bool kernel_sqrt(Call *call) {
    return (call->operands[0].mask && take_roots(call->operands[0].values, call->rows, call->values)) ||
           checked_sqrt(call);
}

MATHS_KERNEL(kernel_cbrt, cbrt(a), NULL)
MATHS_KERNEL(kernel_exp, exp(a), NULL)
MATHS_KERNEL(kernel_ln, log(a), unless_positive(a, b))
MATHS_KERNEL(kernel_log, call->count == 1 ? log10(a) : log10(b) / log10(a),
             call->count == 2 && a == 1 ? "a logarithm to the base 1" : unless_positive(a, b))
MATHS_KERNEL(kernel_log2, log2(a), unless_positive(a, b))
MATHS_KERNEL(kernel_log10, log10(a), unless_positive(a, b))
MATHS_KERNEL(kernel_power, b == 2 ? a * a : pow(a, b), NULL)
MATHS_KERNEL(kernel_hypot, hypot(a, b), NULL)
MATHS_KERNEL(kernel_sin, sin(a), unless_finite(a))
MATHS_KERNEL(kernel_cos, cos(a), unless_finite(a))
MATHS_KERNEL(kernel_tan, tan(a), unless_finite(a))
MATHS_KERNEL(kernel_cot, 1 / tan(a), isinf(a) || a == 0 ? "an angle that is zero or infinite" : NULL)
MATHS_KERNEL(kernel_asin, asin(a), unless_within_one(a))
MATHS_KERNEL(kernel_acos, acos(a), unless_within_one(a))
MATHS_KERNEL(kernel_atan, atan(a), NULL)
MATHS_KERNEL(kernel_atan2, atan2(a, b), NULL)
MATHS_KERNEL(kernel_sinh, sinh(a), NULL)
MATHS_KERNEL(kernel_cosh, cosh(a), NULL)
MATHS_KERNEL(kernel_tanh, tanh(a), NULL)
MATHS_KERNEL(kernel_asinh, asinh(a), NULL)
MATHS_KERNEL(kernel_acosh, acosh(a), NULL)
MATHS_KERNEL(kernel_atanh, atanh(a), unless_within_one(a))
MATHS_KERNEL(kernel_degrees, (180 / M_PI) * a, NULL)
MATHS_KERNEL(kernel_radians, (M_PI / 180) * a, NULL)
MATHS_KERNEL(kernel_log1p, log1p(a), unless_positive(1 + a, 1))
MATHS_KERNEL(kernel_expm1, expm1(a), NULL)
MATHS_KERNEL(kernel_erf, erf(a), NULL)
MATHS_KERNEL(kernel_erfc, erfc(a), NULL)
MATHS_KERNEL(kernel_gamma, tgamma(a), a == 0 ? "the gamma function of zero" : NULL)
MATHS_KERNEL(kernel_lgamma, lgamma_r(a, &(int){0}), a == 0 ? "the gamma function of zero" : NULL)
MATHS_KERNEL(kernel_next_after, nextafter(a, b), NULL)
MATHS_KERNEL(kernel_floored_divide, floor(a / b), NULL)
MATHS_KERNEL(kernel_floored_modulo, a - (b * floor(a / b)), NULL)
