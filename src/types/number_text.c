// A float's digits come from scaling it, and the two ends of the interval that rounds to it, exactly to integers of
// at most 19 digits, and then dropping digits while the interval still holds an integer.
#include "types/number_text.h"

enum {
    WIDE_LIMBS = 16,      // a 55-bit number times 5^326 takes 13
    FIVES_IN_A_LIMB = 27, // 5^27 < 2^64
    LIMB_DIGITS = 19,
};

static size_t digit_count(uint64_t value) {
    size_t count = 1;
    for (; value >= 10000; value /= 10000)
        count += 4;
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

// Writes exactly `count` digits, and returns their end.
static char *put_digits(char *out, uint64_t value, size_t count) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    size_t left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(out + left - 2, pairs + 2 * (value % 100), 2);
    if (left)
        *out = (char)('0' + value);
    return out + count;
}

static char *put_integer(char *out, int128 value) {
    if (value < 0)
        *out++ = '-';
    const uint128 magnitude = value < 0 ? -(uint128)value : (uint128)value;
    if (magnitude <= UINT64_MAX)
        return put_digits(out, (uint64_t)magnitude, digit_count((uint64_t)magnitude));
    const uint64_t limb = 10000000000000000000U;
    const uint64_t upper = (uint64_t)(magnitude / limb);
    return put_digits(put_digits(out, upper, digit_count(upper)), (uint64_t)(magnitude % limb), LIMB_DIGITS);
}

static uint64_t power_of_five(int exponent) {
    uint64_t power = 1;
    for (uint64_t square = 5; exponent; exponent >>= 1, square *= square)
        power *= exponent & 1 ? square : 1;
    return power;
}

typedef struct {
    uint64_t limbs[WIDE_LIMBS]; // least significant first
    int count;
} Wide;

static void wide_multiply(Wide *wide, uint64_t factor) {
    uint128 carry = 0;
    for (int i = 0; i < wide->count; i++, carry >>= 64) {
        carry += (uint128)wide->limbs[i] * factor;
        wide->limbs[i] = (uint64_t)carry;
    }
    if (carry)
        wide->limbs[wide->count++] = (uint64_t)carry;
}

// Returns the remainder.
static uint64_t wide_divide(Wide *wide, uint64_t divisor) {
    uint128 rest = 0;
    for (int i = wide->count - 1; i >= 0; i--) {
        rest = rest << 64 | wide->limbs[i];
        wide->limbs[i] = (uint64_t)(rest / divisor);
        rest %= divisor;
    }
    return (uint64_t)rest;
}

typedef struct {
    uint64_t floor;
    bool exact;
} Scaled;

static int at_most(int value, int most) {
    return value < most ? value : most;
}

static Scaled scale_wide(uint64_t value, int twos, int fives) {
    Wide wide = {{value}, 1};
    bool exact = true;
    for (int left = fives; left > 0; left -= FIVES_IN_A_LIMB)
        wide_multiply(&wide, power_of_five(at_most(left, FIVES_IN_A_LIMB)));
    for (int left = twos; left > 0; left -= 63)
        wide_multiply(&wide, (uint64_t)1 << at_most(left, 63));
    for (int left = -fives; left > 0; left -= FIVES_IN_A_LIMB)
        exact &= wide_divide(&wide, power_of_five(at_most(left, FIVES_IN_A_LIMB))) == 0;
    if (twos >= 0)
        return (Scaled){wide.limbs[0], exact};
    const int limb = -twos / 64;
    const uint128 top = (uint128)wide.limbs[limb + 1] << 64 | wide.limbs[limb];
    return (Scaled){(uint64_t)(top >> (-twos % 64)), exact && __builtin_ctzll(value) >= -twos};
}

// value * 2^twos * 5^fives, which fits 64 bits.
ALWAYS_INLINE Scaled scale(uint64_t value, int twos, int fives) {
    if (fives < 0 || fives > FIVES_IN_A_LIMB || twos > 0)
        return scale_wide(value, twos, fives);
    return (Scaled){(uint64_t)((uint128)value * power_of_five(fives) >> -twos), __builtin_ctzll(value) >= -twos};
}

typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

// The shortest decimal that rounds to mantissa * 2^exponent, and of those the nearest.
static Decimal shortest_decimal(uint64_t mantissa, int exponent, bool lower_neighbour_is_nearer) {
    const int quarter = exponent - 2;
    // 78913 / 2^18 is log10(2). A quarter of the floats' spacing becomes 10 to 100, so at least one digit is dropped.
    int tens = ((quarter * 78913) >> 18) - 1;
    const Scaled below = scale(4 * mantissa - 2 + lower_neighbour_is_nearer, quarter - tens, -tens);
    const Scaled middle = scale(4 * mantissa, quarter - tens, -tens);
    const Scaled above = scale(4 * mantissa + 2, quarter - tens, -tens);
    const bool owns_ties = mantissa % 2 == 0;
    uint64_t low = below.floor + !(below.exact && owns_ties);
    uint64_t high = above.floor - (above.exact && !owns_ties);
    uint64_t digits = middle.floor;
    uint64_t dropped = 0;
    bool more_below = !middle.exact;
    for (; (low + 9) / 10 <= high / 10; tens++) {
        low = (low + 9) / 10;
        high /= 10;
        more_below |= dropped != 0;
        dropped = digits % 10;
        digits /= 10;
    }
    digits += dropped > 5 || (dropped == 5 && (more_below || digits % 2));
    return (Decimal){clamp_u64(digits, low, high), tens};
}

static char *put_zeros(char *out, int count) {
    return (char *)memset(out, '0', (size_t)count) + count;
}

// Writes the digits with a point after the first `whole` of them.
static char *put_with_point(char *out, uint64_t digits, size_t count, size_t whole) {
    char *end = put_digits(out + 1, digits, count);
    memmove(out, out + 1, whole);
    out[whole] = '.';
    return whole == count ? end - 1 : end;
}

static char *put_decimal(char *out, Decimal decimal) {
    const size_t count = digit_count(decimal.digits);
    const int whole = (int)count + decimal.exponent;
    if (whole < -3 || whole > 16) {
        const uint64_t power = (uint64_t)(whole > 0 ? whole - 1 : 1 - whole);
        out = stpcpy(put_with_point(out, decimal.digits, count, 1), whole > 0 ? "e+" : "e-");
        return put_digits(out, power, power < 100 ? 2 : 3);
    }
    if (whole <= 0)
        return put_digits(put_zeros(stpcpy(out, "0."), -whole), decimal.digits, count);
    if (decimal.exponent >= 0)
        return stpcpy(put_zeros(put_digits(out, decimal.digits, count), decimal.exponent), ".0");
    return put_with_point(out, decimal.digits, count, (size_t)whole);
}

static char *put_float(char *out, uint64_t bits, int exponent_bits, int fraction_bits) {
    const uint64_t hidden_bit = (uint64_t)1 << fraction_bits;
    const uint64_t fraction = bits & (hidden_bit - 1);
    const int all_ones = (1 << exponent_bits) - 1;
    const int biased = (int)(bits >> fraction_bits) & all_ones;
    if (biased == all_ones && fraction)
        return stpcpy(out, "nan");
    if (bits >> (exponent_bits + fraction_bits))
        *out++ = '-';
    if (biased == all_ones)
        return stpcpy(out, "inf");
    if (biased == 0 && fraction == 0)
        return stpcpy(out, "0.0");
    const int exponent = (biased ? biased : 1) - all_ones / 2 - fraction_bits;
    return put_decimal(out,
                       shortest_decimal(biased ? hidden_bit | fraction : fraction, exponent, !fraction && biased > 1));
}

static char *put_number(char *out, TypeKind kind, const void *values, size_t index) {
    uint32_t bits32 = 0;
    uint64_t bits64 = 0;
    switch (kind) {
    case TYPE_BOOL: return stpcpy(out, ((const uint8_t *)values)[index] ? "true" : "false");
    case TYPE_INT8: return put_integer(out, ((const int8_t *)values)[index]);
    case TYPE_INT16: return put_integer(out, ((const int16_t *)values)[index]);
    case TYPE_INT32: return put_integer(out, ((const int32_t *)values)[index]);
    case TYPE_INT64: return put_integer(out, ((const int64_t *)values)[index]);
    case TYPE_UINT8: return put_integer(out, ((const uint8_t *)values)[index]);
    case TYPE_UINT16: return put_integer(out, ((const uint16_t *)values)[index]);
    case TYPE_UINT32: return put_integer(out, ((const uint32_t *)values)[index]);
    case TYPE_UINT64: return put_integer(out, ((const uint64_t *)values)[index]);
    case TYPE_INT128: return put_integer(out, ((const int128 *)values)[index]);
    case TYPE_FLOAT32:
        memcpy(&bits32, (const float *)values + index, sizeof bits32);
        return put_float(out, bits32, 8, 23);
    case TYPE_FLOAT64:
        memcpy(&bits64, (const double *)values + index, sizeof bits64);
        return put_float(out, bits64, 11, 52);
    case TYPE_NULL:
    case TYPE_STRING: break;
    }
    return out;
}

size_t number_text(TypeKind kind, const void *values, size_t index, char text[NUMBER_TEXT_BYTES]) {
    char *end = put_number(text, kind, values, index);
    *end = '\0';
    return (size_t)(end - text);
}
