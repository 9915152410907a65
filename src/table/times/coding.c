// One pass without branches decodes a batch as if all its numbers were usual ones, in arithmetic that wraps, and notes
// whether they were. If not, a second marks the NULLs, and a third goes through any others one by one, in 128 bits.
//
// A float is split exactly into whole steps and a fraction. Its writer meant a round time, such as 1471392000.1 s, and
// stored the nearest float, so the fraction takes the coarsest rounding that gives the same float back. Two floats then
// have one time only where they differ by less than the unit of their type.
//
// Every rank must round alike whatever its processor, so this file is compiled without fused multiplications.
#include "table/times/coding.h"

#include "base/real_bits.h"

#include <assert.h>
#include <float.h>
#include <math.h>

// Adding it rounds a double of less than 2^51 to a whole number, which the sum's low bits then hold.
#define ROUNDER 0x1.8p52
#define USUAL_DOUBLES ((INT64_C(1) << 51) - 1)

static TimeUnit own_unit(const TimeCoding *coding, TypeKind stored) {
    TimeUnit unit = coding->meaning == MEANING_INTERVAL ? UNIT_SECOND : UNIT_DAY;
    if (kind_is_float(stored))
        unit = coding->step <= SECOND_NANOSECONDS && count_fits(UNIT_NANOSECOND, coding->origin) && !coding->is_far
                   ? UNIT_NANOSECOND
                   : UNIT_MICROSECOND;
    while (coding->step % unit_nanoseconds(unit) != 0 || coding->origin % unit_nanoseconds(unit) != 0)
        unit++;
    return unit;
}

Type time_coding_type(const TimeCoding *coding, Type stored) {
    const TimeUnit unit = own_unit(coding, stored.kind);
    Type type = coding->meaning == MEANING_INTERVAL ? interval_type(unit)
                : unit == UNIT_DAY                  ? date_type()
                                                    : timestamp_type(unit);
    type.length = stored.length;
    return type;
}

TimeCoding time_coding_of(Type type) {
    return (TimeCoding){.step = unit_nanoseconds(type.unit),
                        .meaning = type.meaning == MEANING_INTERVAL ? MEANING_INTERVAL : MEANING_TIMESTAMP};
}

static int64_t clamped(int128 value, int64_t most) {
    return value > most ? most : value < -most ? -most : (int64_t)value;
}

static void choose_roundings(TimeDecoder *decoder, int64_t step, int64_t grain) {
    int64_t part = grain;
    for (size_t i = 0; i < COARSE_ROUNDINGS; i++) {
        if (part < SECOND_NANOSECONDS && step % (1000 * part) == 0)
            part *= 1000;
        decoder->roundings[i].parts = (double)step / (double)part;
        decoder->roundings[i].size = (double)part / (double)step;
        decoder->roundings[i].grains = (double)part / (double)grain;
    }
    decoder->grains = (double)step / (double)grain;
}

TimeDecoder time_decoder(const TimeCoding *coding, TypeKind stored, TimeUnit unit) {
    const int64_t size = unit_nanoseconds(unit);
    const int64_t grain = unit_nanoseconds(own_unit(coding, stored));
    assert(grain % size == 0);
    TimeDecoder decoder = {.stored = stored,
                           .unit = unit,
                           .has_nulls = coding->has_nulls,
                           .step = coding->step / size,
                           .origin = coding->origin / size,
                           .grain = grain / size};
    // A float32 that counts less than seconds soon leaves out whole ones, and then takes decode_large().
    const int64_t most = !kind_is_float(stored)                                        ? INT64_MAX
                         : stored == TYPE_FLOAT32 && coding->step < SECOND_NANOSECONDS ? 1 << FLT_MANT_DIG
                                                                                       : USUAL_DOUBLES;
    // The quotients are rounded towards 0, which is outwards only where the origin itself overflows.
    const int margin = !count_fits(unit, decoder.origin);
    const int64_t last = unit == UNIT_DAY ? DATE_LIMIT : INT64_MAX;
    decoder.lowest = clamped((-last - decoder.origin) / decoder.step + margin, most);
    decoder.highest = clamped((last - decoder.origin) / decoder.step - margin, most);
    if (stored == TYPE_UINT64 && decoder.lowest < 0)
        decoder.lowest = 0; // the upper half looks negative
    if (decoder.lowest == most || decoder.highest == -most) {
        decoder.lowest = 1;
        decoder.highest = 0;
    }
    if (kind_is_float(stored))
        choose_roundings(&decoder, coding->step, grain);
    return decoder;
}

// All bits where the number lies outside the range, which is not empty. Moving the range to the least int64 leaves one
// comparison.
ALWAYS_INLINE int64_t is_outside(int64_t number, int64_t lowest, int64_t highest) {
    const uint64_t shift = (uint64_t)INT64_MIN - (uint64_t)lowest;
    return -(int64_t)((int64_t)((uint64_t)number + shift) > (int64_t)((uint64_t)highest + shift));
}

VECTORISED static bool decode_integers(const TimeDecoder *decoder, const void *numbers, size_t count,
                                       int64_t *restrict times) {
    const uint64_t step = (uint64_t)decoder->step;
    const uint64_t origin = (uint64_t)decoder->origin;
    const int64_t lowest = decoder->lowest;
    const int64_t highest = decoder->highest;
    int64_t unusual = lowest > highest;
#define DECODE(KIND, Number)                                                                                           \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const int64_t number = (int64_t)((const Number *)numbers)[i];                                              \
            times[i] = (int64_t)((uint64_t)number * step + origin);                                                    \
            unusual |= is_outside(number, lowest, highest);                                                            \
        }                                                                                                              \
        break;
    switch (decoder->stored) {
        MACHINE_INTEGER_KINDS(DECODE)
    default: assert(false);
    }
#undef DECODE
    return !unusual;
}

VECTORISED static bool all_lie_within(int64_t lowest, int64_t highest, const int64_t *numbers, size_t count) {
    int64_t unusual = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        unusual |= is_outside(numbers[i], lowest, highest);
    return !unusual;
}

ALWAYS_INLINE double rounded(double value) {
    return value + ROUNDER - ROUNDER;
}

ALWAYS_INLINE uint64_t rounded_integer(double value) {
    return bits_of_real(value + ROUNDER) - bits_of_real(ROUNDER);
}

ALWAYS_INLINE double float_at(const void *numbers, bool is_narrow, size_t index) {
    return is_narrow ? ((const float *)numbers)[index] : ((const double *)numbers)[index];
}

ALWAYS_INLINE bool is_stored_as(double exact, bool is_narrow, double number) {
    return (is_narrow ? (float)exact : exact) == number;
}

// The time from `whole` steps to `number`, which is at most half a step.
ALWAYS_INLINE uint64_t decode_fraction(const TimeDecoder *decoder, bool is_narrow, double number, double whole) {
    const double fraction = number - whole;
    uint64_t grains = rounded_integer(fraction * decoder->grains);
#pragma GCC unroll 3
    for (size_t i = 0; i < COARSE_ROUNDINGS; i++) {
        const double parts = rounded(fraction * decoder->roundings[i].parts);
        const uint64_t gives_back =
            -(uint64_t)is_stored_as(whole + parts * decoder->roundings[i].size, is_narrow, number);
        grains ^= gives_back & (grains ^ rounded_integer(parts * decoder->roundings[i].grains));
    }
    return grains * (uint64_t)decoder->grain;
}

// `decoder` is a copy, which the stores cannot change.
ALWAYS_INLINE bool decode_floats_of(TimeDecoder decoder, bool is_narrow, const void *numbers, size_t count,
                                    int64_t *restrict times) {
    const double lowest = (double)decoder.lowest;
    const double highest = (double)decoder.highest;
    int64_t usual = -1;
    for (size_t i = 0; i < count; i++) {
        const double number = float_at(numbers, is_narrow, i);
        times[i] = (int64_t)(rounded_integer(number) * (uint64_t)decoder.step + (uint64_t)decoder.origin +
                             decode_fraction(&decoder, is_narrow, number, rounded(number)));
        usual &= -(int64_t)(number >= lowest) & -(int64_t)(number <= highest);
    }
    return usual;
}

VECTORISED static bool decode_floats(const TimeDecoder *decoder, const void *numbers, size_t count, int64_t *times) {
    return decoder->stored == TYPE_FLOAT32 ? decode_floats_of(*decoder, true, numbers, count, times)
                                           : decode_floats_of(*decoder, false, numbers, count, times);
}

bool time_decode_usual(const TimeDecoder *decoder, const void *numbers, size_t count, int64_t *times) {
    if (time_decoder_is_idle(decoder))
        return all_lie_within(decoder->lowest, decoder->highest, numbers, count);
    return (kind_is_float(decoder->stored) ? decode_floats : decode_integers)(decoder, numbers, count, times);
}

// From the origin. Floats this large may lie several steps apart, so they are rounded to several steps too.
static int128 decode_large(const TimeDecoder *decoder, double number) {
    const bool is_narrow = decoder->stored == TYPE_FLOAT32;
    for (int64_t part = unit_ratio(UNIT_SECOND, decoder->unit); part > decoder->step && part % decoder->step == 0;
         part /= 1000) {
        const double steps = (double)part / (double)decoder->step;
        const double parts = nearbyint(number / steps);
        if (is_stored_as(parts * steps, is_narrow, number))
            return (int128)parts * part;
    }
    const double whole = nearbyint(number);
    return (int128)whole * decoder->step + (int64_t)decode_fraction(decoder, is_narrow, number, whole);
}

static int128 integer_at(TypeKind kind, const void *numbers, size_t index) {
#define TAKE(KIND, Number)                                                                                             \
    case KIND: return ((const Number *)numbers)[index];
    switch (kind) {
        MACHINE_INTEGER_KINDS(TAKE)
    default: return 0;
    }
#undef TAKE
}

// Returns whether all the other numbers are usual ones.
VECTORISED static bool mark_nulls(const TimeDecoder *decoder, const void *numbers, size_t count,
                                  uint8_t *restrict nulls) {
    const int64_t lowest = decoder->lowest;
    const int64_t highest = decoder->highest;
    const uint8_t has_nulls = decoder->has_nulls;
    uint8_t unusual = lowest > highest;
#define MARK(KIND, Number, Wide, is_null)                                                                              \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const Wide number = (Wide)((const Number *)numbers)[i];                                                    \
            nulls[i] |= (uint8_t)(has_nulls & (is_null));                                                              \
            unusual |= (uint8_t)(((number >= (Wide)lowest) & (number <= (Wide)highest)) | nulls[i]) ^ 1;               \
        }                                                                                                              \
        break;
#define MARK_INTEGERS(KIND, Number) MARK(KIND, Number, int64_t, (KIND) == TYPE_INT64 && number == NOT_A_TIME)
#define MARK_FLOATS(KIND, Number) MARK(KIND, Number, double, isnan(number) != 0)
    switch (decoder->stored) {
        MACHINE_INTEGER_KINDS(MARK_INTEGERS)
        FLOAT_KINDS(MARK_FLOATS)
    default: assert(false);
    }
#undef MARK_FLOATS
#undef MARK_INTEGERS
#undef MARK
    return !unusual;
}

size_t time_decode_rest(const TimeDecoder *decoder, const void *numbers, size_t count, int64_t *times, uint8_t *nulls) {
    if (mark_nulls(decoder, numbers, count, nulls))
        return count;
    const bool is_float = kind_is_float(decoder->stored);
    for (size_t i = 0; i < count; i++) {
        const double real = is_float ? float_at(numbers, decoder->stored == TYPE_FLOAT32, i) : 0;
        if (nulls[i] || (is_float && real >= (double)decoder->lowest && real <= (double)decoder->highest))
            continue;
        if (!(fabs(real) < 0x1p70))
            return i;
        const int128 time = decoder->origin + (is_float ? decode_large(decoder, real)
                                                        : integer_at(decoder->stored, numbers, i) * decoder->step);
        if (!count_fits(decoder->unit, time))
            return i;
        times[i] = (int64_t)time;
    }
    return count;
}
