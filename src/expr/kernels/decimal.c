// Casts to DECIMAL(precision, places), which give a float64. Halves go away from zero.
#include "expr/kernels/kernel.h"
#include "types/number_read.h"

#include <math.h>

static const char TOO_LONG[] = "a value with too many digits";

typedef struct {
    int whole_digits;
    int places;
    double scale; // 10 to the places
    double limit; // 10 to the precision
} Decimal;

// These return the reason for a fault, or NULL. A float is scaled as a float, as in DuckDB.
static const char *round_real(const Decimal *decimal, double real, double *result) {
    const double digits = round(real * decimal->scale);
    *result = fabs(digits) < 0x1p53 ? digits / decimal->scale + 0.0 : real; // a decimal has no -0
    return fabs(digits) < decimal->limit ? NULL : isfinite(real) ? TOO_LONG : "a value that is infinite or NaN";
}

static const char *take_fraction(const Decimal *decimal, Fraction exact, double *result) {
    *result = fraction_real(exact);
    return fraction_is_below(exact, decimal->whole_digits) ? NULL : TOO_LONG;
}

static const char *round_text(const Decimal *decimal, Bytes text, double *result) {
    Fraction exact;
    if (fraction_read(bytes_trimmed(text), &exact) && fraction_round(exact, decimal->places, ROUND_HALF_AWAY, &exact))
        return take_fraction(decimal, exact, result);
    double real = 0;
    const NumeralStatus status = numeral_real(text, false, &real);
    return status == NUMERAL_VALID       ? round_real(decimal, real, result)
           : status == NUMERAL_MALFORMED ? "text that is not a number"
                                         : TOO_LONG;
}

bool kernel_decimal(Call *call) {
    const int precision = (int)operand_int64(&call->operands[1], 0);
    const int places = (int)operand_int64(&call->operands[2], 0);
    const Decimal decimal = {precision - places, places, (double)power_of_ten(places), (double)power_of_ten(precision)};
    const uint128 whole_limit = (uint128)power_of_ten(decimal.whole_digits);
    const TypeKind kind = call->operands[0].type.kind;
    double *result = call->values;
    for (size_t row = 0; row < call->rows; row++) {
        const Value value = operand_value(&call->operands[0], row);
        const char *reason = NULL;
        result[row] = 0;
        if (kind_is_float(kind))
            reason = round_real(&decimal, value.real, &result[row]);
        else if (kind == TYPE_STRING)
            reason = round_text(&decimal, value.string, &result[row]);
        else if (magnitude_of(value.integer) < whole_limit)
            result[row] = fraction_real((Fraction){value.integer, 1});
        else
            reason = TOO_LONG;
        if (reason && !call_skips(call, row))
            call_refuse(call, row, reason);
    }
    return true;
}
