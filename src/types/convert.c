// Values pass through the widest kind of their family, so there is a loop for each kind and family, not for each pair.
#include "types/convert.h"

#include <float.h>
#include <math.h>

enum { CHUNK = 256 };

typedef enum { FAMILY_SIGNED, FAMILY_HUGE, FAMILY_FLOAT } Family;

typedef union {
    int64_t small[CHUNK];
    int128 huge[CHUNK];
    double real[CHUNK];
} Wide;

// The bits that a kind has for the magnitude of a whole number.
static unsigned magnitude_bits(TypeKind kind) {
    if (kind_is_float(kind))
        return kind == TYPE_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return kind == TYPE_BOOL ? 1 : 8 * (unsigned)kind_size(kind) - !kind_is_unsigned(kind);
}

static bool has_negatives(TypeKind kind) {
    return kind != TYPE_BOOL && !kind_is_unsigned(kind);
}

bool kind_holds(TypeKind to, TypeKind from) {
    if (to == from || from == TYPE_NULL)
        return true;
    if (to == TYPE_NULL || to == TYPE_STRING || from == TYPE_STRING || (kind_is_float(from) && !kind_is_float(to)))
        return false;
    return magnitude_bits(to) >= magnitude_bits(from) && (has_negatives(to) || !has_negatives(from));
}

#define WIDEN(From, member)                                                                                            \
    for (size_t i = 0; i < count; i++)                                                                                 \
    wide->member[i] = (__typeof__(wide->member[0]))((const From *)source)[i]

static Family widen(TypeKind kind, const void *restrict source, Wide *restrict wide, size_t count) {
    switch (kind) {
    case TYPE_INT8: WIDEN(int8_t, small); return FAMILY_SIGNED;
    case TYPE_INT16: WIDEN(int16_t, small); return FAMILY_SIGNED;
    case TYPE_INT32: WIDEN(int32_t, small); return FAMILY_SIGNED;
    case TYPE_INT64: WIDEN(int64_t, small); return FAMILY_SIGNED;
    case TYPE_UINT16: WIDEN(uint16_t, small); return FAMILY_SIGNED;
    case TYPE_UINT32: WIDEN(uint32_t, small); return FAMILY_SIGNED;
    case TYPE_UINT64: WIDEN(uint64_t, huge); return FAMILY_HUGE;
    case TYPE_INT128: WIDEN(int128, huge); return FAMILY_HUGE;
    case TYPE_FLOAT32: WIDEN(float, real); return FAMILY_FLOAT;
    case TYPE_FLOAT64: WIDEN(double, real); return FAMILY_FLOAT;
    default: WIDEN(uint8_t, small); return FAMILY_SIGNED;
    }
}

ALWAYS_INLINE bool whole_in_range(double value, double low, double above) {
    return value >= low && value < above && value == trunc(value);
}

#define NARROW(To, member, exact)                                                                                      \
    for (size_t i = 0; i < count; i++) {                                                                               \
        const __typeof__(wide->member[0]) value = wide->member[i];                                                     \
        const bool fits = (exact);                                                                                     \
        ((To *)target)[i] = fits ? (To)value : 0;                                                                      \
        inexact[i] = !fits;                                                                                            \
    }

// Defines the conversion to an integer kind that holds LOW up to, but not including, 2^BITS.
#define DEFINE_TO_INTEGER(name, To, LOW, BITS)                                                                         \
    static void name(Family family, const Wide *restrict wide, void *restrict target, uint8_t *restrict inexact,       \
                     size_t count) {                                                                                   \
        const int128 low = (LOW);                                                                                      \
        const int128 high = (int128)(((uint128)1 << (BITS)) - 1);                                                      \
        const int64_t small_low = low < INT64_MIN ? INT64_MIN : (int64_t)low;                                          \
        const int64_t small_high = high > INT64_MAX ? INT64_MAX : (int64_t)high;                                       \
        if (family == FAMILY_SIGNED)                                                                                   \
            NARROW(To, small, value >= small_low && value <= small_high)                                               \
        else if (family == FAMILY_HUGE)                                                                                \
            NARROW(To, huge, value >= low && value <= high)                                                            \
        else                                                                                                           \
            NARROW(To, real, whole_in_range(value, (double)low, (double)((uint128)1 << (BITS))))                       \
    }

// A rounded integer can be one past the integer's range, where converting it back would be undefined.
#define DEFINE_TO_FLOAT(name, To)                                                                                      \
    static void name(Family family, const Wide *restrict wide, void *restrict target, uint8_t *restrict inexact,       \
                     size_t count) {                                                                                   \
        if (family == FAMILY_SIGNED)                                                                                   \
            NARROW(To, small, (To)value < 0x1p63 && (int64_t)(To)value == value)                                       \
        else if (family == FAMILY_HUGE)                                                                                \
            NARROW(To, huge, (To)value < 0x1p127 && (int128)(To)value == value)                                        \
        else                                                                                                           \
            NARROW(To, real, (To)value == value || isnan(value))                                                       \
    }

DEFINE_TO_INTEGER(to_bool, uint8_t, 0, 1)
DEFINE_TO_INTEGER(to_int8, int8_t, INT8_MIN, 7)
DEFINE_TO_INTEGER(to_int16, int16_t, INT16_MIN, 15)
DEFINE_TO_INTEGER(to_int32, int32_t, INT32_MIN, 31)
DEFINE_TO_INTEGER(to_int64, int64_t, INT64_MIN, 63)
DEFINE_TO_INTEGER(to_uint8, uint8_t, 0, 8)
DEFINE_TO_INTEGER(to_uint16, uint16_t, 0, 16)
DEFINE_TO_INTEGER(to_uint32, uint32_t, 0, 32)
DEFINE_TO_INTEGER(to_uint64, uint64_t, 0, 64)
DEFINE_TO_INTEGER(to_int128, int128, (int128)((uint128)1 << 127), 127)
DEFINE_TO_FLOAT(to_float32, float)
DEFINE_TO_FLOAT(to_float64, double)

bool convert_exactly(TypeKind from, const void *source, TypeKind to, void *target, uint8_t *inexact, size_t count) {
    static void (*const narrow[])(Family, const Wide *, void *, uint8_t *, size_t) = {
        [TYPE_BOOL] = to_bool,     [TYPE_INT8] = to_int8,     [TYPE_INT16] = to_int16,     [TYPE_INT32] = to_int32,
        [TYPE_INT64] = to_int64,   [TYPE_UINT8] = to_uint8,   [TYPE_UINT16] = to_uint16,   [TYPE_UINT32] = to_uint32,
        [TYPE_UINT64] = to_uint64, [TYPE_INT128] = to_int128, [TYPE_FLOAT32] = to_float32, [TYPE_FLOAT64] = to_float64,
    };
    Wide wide;
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t items = min_u64(CHUNK, count - first);
        const Family family = widen(from, (const char *)source + first * kind_size(from), &wide, items);
        narrow[to](family, &wide, (char *)target + first * kind_size(to), inexact + first, items);
    }
    return count == 0 || !memchr(inexact, 1, count);
}
