#include "expr/tree/value.h"

#include <limits.h>
#include <math.h>

static int compare_reals(double a, double b) {
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

static int compare_integer_with_real(int128 a, double b) {
    if (isnan(b) || b >= 0x1p127)
        return -1;
    if (b < -0x1p127)
        return 1;
    const int128 whole = fabs(b) < 0x1p63 ? (int64_t)b : (int128)b;
    return a != whole ? (a > whole) - (a < whole) : compare_reals(trunc(b), b);
}

int value_compare(TypeKind left_kind, Value left, TypeKind right_kind, Value right) {
    if (left_kind == TYPE_STRING)
        return bytes_compare(left.string, right.string);
    if (kind_is_float(left_kind))
        return kind_is_float(right_kind) ? compare_reals(left.real, right.real)
                                         : -compare_integer_with_real(right.integer, left.real);
    if (kind_is_float(right_kind))
        return compare_integer_with_real(left.integer, right.real);
    return (left.integer > right.integer) - (left.integer < right.integer);
}

bool integer_fits(TypeKind kind, int128 value) {
    if (kind == TYPE_INT128)
        return true;
    if (kind == TYPE_BOOL)
        return value == 0 || value == 1;
    const int128 span = (int128)1 << (CHAR_BIT * kind_size(kind));
    return kind_is_unsigned(kind) ? value >= 0 && value < span : value >= -span / 2 && value < span / 2;
}

bool value_cast(TypeKind from, Value value, TypeKind to, Value *result) {
    const bool real = kind_is_float(from);
    if (to == TYPE_BOOL) {
        *result = (Value){.integer = real ? value.real != 0 : value.integer != 0};
        return true;
    }
    if (to == TYPE_FLOAT64) {
        *result = (Value){.real = real ? value.real : (double)value.integer};
        return true;
    }
    if (to == TYPE_FLOAT32) {
        *result = (Value){.real = real ? (float)value.real : (float)value.integer};
        return !isinf(result->real) || (real && isinf(value.real));
    }
    if (real && !(value.real >= -0x1p127 && value.real < 0x1p127))
        return false;
    *result = (Value){.integer = real ? (int128)nearbyint(value.real) : value.integer};
    return integer_fits(to, result->integer);
}

bool value_convert_exactly(TypeKind from, Value value, TypeKind to, Value *result) {
    return value_cast(from, value, to, result) && value_compare(from, value, to, *result) == 0;
}
