#include "reduce/group/exact/sum.h"

#include <assert.h>

enum { MOST_TERMS = 1 << 29 };

void tails_clear(Tails *tails) {
    arena_reset(&tails->arena);
    tails->pointers.size = 0;
}

void tails_free(Tails *tails) {
    arena_free(&tails->arena);
    buffer_free(&tails->pointers);
}

static size_t digit_bytes(const Tail *tail) {
    return (size_t)(tail->end - tail->first) * sizeof *tail->digits;
}

// It grows by a share of its length, so the copies that it abandons take only a few times its own room.
static Tail *grow_tail(Tails *tails, size_t number, int32_t first, int32_t end) {
    const Tail *old = tail_of(tails, number);
    const size_t needed = (number + 1) * sizeof(Tail *);
    if (needed > tails->pointers.size) {
        const size_t more = needed - tails->pointers.size;
        void *added = buffer_extend(tails->arena.ctx, &tails->pointers, more);
        if (!added)
            return NULL;
        memset(added, 0, more);
    }
    const bool has_digits = old && old->first < old->end;
    if (has_digits) {
        const int32_t margin = (old->end - old->first) / 4;
        first = first < old->first ? first - margin : old->first;
        end = end > old->end ? end + margin : old->end;
    } else if (first < end) {
        first--;
        end++;
    }
    Tail *tail = arena_allocate(&tails->arena, 1, sizeof *tail + (size_t)(end - first) * sizeof *tail->digits);
    if (!tail)
        return NULL;
    if (old)
        *tail = *old;
    if (has_digits)
        memcpy(tail->digits + (old->first - first), old->digits, digit_bytes(old));
    tail->first = (int16_t)first;
    tail->end = (int16_t)end;
    ((Tail **)tails->pointers.data)[number] = tail;
    return tail;
}

// The sum's tail, with room for these places.
ALWAYS_INLINE Tail *open_tail(Tails *tails, size_t number, int32_t first, int32_t end) {
    Tail *tail = tail_of(tails, number);
    return tail && (first == end || (first >= tail->first && end <= tail->end)) ? tail
                                                                                : grow_tail(tails, number, first, end);
}

static void add_tail_to_digits(const Tail *tail, Digits *number) {
    if (!tail || tail->first == tail->end)
        return;
    int64_t *digits = digits_open(number, tail->first, tail->end);
    for (int32_t i = 0; i < tail->end - tail->first; i++)
        digits[i] += tail->digits[i];
}

// Never zero for a number that is not.
static double bound_of(Scaled rounded) {
    return rounded.fraction == 0 ? 0 : fmax(ldexp(fabs(rounded.fraction), rounded.exponent), 0x1p-1074);
}

static bool set_tail(Tails *tails, size_t number, Digits *value) {
    const double bound = bound_of(digits_round(value));
    Tail *tail = open_tail(tails, number, value->first, value->end);
    if (!tail)
        return false;
    memset(tail->digits, 0, digit_bytes(tail));
    for (int32_t place = value->first; place < value->end; place++)
        tail->digits[place - tail->first] = digit_at(value, place);
    tail->bound = bound;
    tail->terms = 0;
    return true;
}

static __attribute__((noinline)) bool carry_tail(Tails *tails, size_t number) {
    Digits value;
    digits_clear(&value);
    add_tail_to_digits(tail_of(tails, number), &value);
    return set_tail(tails, number, &value);
}

ALWAYS_INLINE bool add_to_tail(Tails *tails, size_t number, Term term, double bound) {
    const int32_t place = term_place(term);
    Tail *tail = open_tail(tails, number, place, place + TERM_DIGITS);
    if (!tail)
        return false;
    term_add(term, tail->digits + (place - tail->first));
    tail->bound += bound;
    return ++tail->terms < MOST_TERMS || carry_tail(tails, number);
}

bool sum_add_term(ExactSum sum, Term term) {
    return !term.value || add_to_tail(sum.tails, sum.number, term, INFINITY);
}

static bool count_infinite(Tails *tails, size_t number, double value, int sign) {
    Tail *tail = open_tail(tails, number, 0, 0);
    if (!tail)
        return false;
    tail->above += value < 0 ? 0 : sign;
    tail->below += value > 0 ? 0 : sign;
    return true;
}

bool sum_spill(ExactSum sum, double value, int sign) {
    if (!isfinite(value))
        return count_infinite(sum.tails, sum.number, value, sign);
    double left = sign < 0 ? -value : value;
    const Head first = two_sum(sum.head->high, left);
    const Head second = two_sum(sum.head->low, first.low);
    // The errors that have piled up in the low float go back to the high one, which frees its digits.
    const Head head = two_sum(first.high, second.high);
    if (isfinite(head.low + second.low)) {
        *sum.head = head;
        left = second.low;
    }
    return left == 0 || add_to_tail(sum.tails, sum.number, term_of(left), fabs(left));
}

VECTORISED static bool add_column(const SumColumn *column, const uint32_t *ids, const double *values, size_t rows) {
    char *heads = column->states + column->which * sizeof(Head);
    const size_t stride = column->stride;
    for (size_t i = 0; i < rows; i++)
        if (!head_add((Head *)(heads + ids[i] * stride), values[i]) && ids[i] &&
            !sum_spill(sum_in_column(column, ids[i]), values[i], 1))
            return false;
    return true;
}

bool sums_add(const SumColumn *column, const uint32_t *ids, const double *values, size_t rows) {
    return add_column(column, ids, values, rows);
}

enum { LANES = 16, COUNT_BITS = 12, SLICE_BITS = 53 - COUNT_BITS, MOST_SLICES = 12 };

// The exponent field of the largest.
VECTORISED static int32_t top_exponent(const double *values, size_t count) {
    int32_t top = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        const int32_t high = (int32_t)(bits >> 32) & INT32_MAX;
        top = high > top ? high : top;
    }
    return top >> 20;
}

// Rounds each value to the precision of `pivot`, and leaves the remainders in `rests`. False if those are all zero.
VECTORISED static bool slice_off(const double *values, size_t count, double pivot, double *rests, double *total) {
    double sums[LANES] = {0};
    double left[LANES] = {0};
    for (size_t i = 0; i < count; i += LANES)
#pragma GCC unroll 1
#pragma GCC ivdep
        for (size_t lane = 0; lane < LANES; lane++) {
            const double part = (values[i + lane] + pivot) - pivot;
            const double rest = values[i + lane] - part;
            rests[i + lane] = rest;
            sums[lane] += part;
            left[lane] = left[lane] > fabs(rest) ? left[lane] : fabs(rest);
        }
    bool any = false;
    *total = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        *total += sums[lane];
        any |= left[lane] > 0;
    }
    return any;
}

static bool add_each(ExactSum sum, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!sum_add(sum, values[i], 1))
            return false;
    return true;
}

// Rump's extraction. The parts of one slice are multiples of one unit, and so few that they add up without rounding.
bool sum_add_all(ExactSum sum, const double *values, size_t count, double *room) {
    enum { LARGEST_EXPONENT = 0x7fe };
    assert(count <= 1U << (COUNT_BITS - 1));
    const size_t even = count / LANES * LANES;
    if (!add_each(sum, values + even, count - even))
        return false;
    int32_t exponent = top_exponent(values, even) + 1 + COUNT_BITS;
    for (int slice = 0; slice < MOST_SLICES && exponent <= LARGEST_EXPONENT; slice++, exponent -= SLICE_BITS) {
        const uint64_t bits = (uint64_t)(exponent > 1 ? exponent : 1) << 52;
        double pivot;
        memcpy(&pivot, &bits, sizeof pivot);
        double total = 0;
        const bool has_rests = slice_off(values, even, pivot, room, &total);
        const bool going = sum_add(sum, total, 1);
        if (!going || !has_rests)
            return going;
        values = room;
    }
    return add_each(sum, values, even);
}

void sum_clear(ExactSum sum) {
    Tail *tail = tail_of(sum.tails, sum.number);
    *sum.head = (Head){0, 0};
    if (tail) {
        memset(tail->digits, 0, digit_bytes(tail));
        *tail = (Tail){.first = tail->first, .end = tail->end};
    }
}

void sum_to_digits(ExactSum sum, Digits *number) {
    digits_add(number, sum.head->high);
    digits_add(number, sum.head->low);
    add_tail_to_digits(tail_of(sum.tails, sum.number), number);
}

// A sum is a multiple of the least float, so scaling does not round it again.
static double take_float(Digits *number) {
    const Scaled rounded = digits_round(number);
    const double value = ldexp(rounded.fraction, rounded.exponent);
    if (isfinite(value))
        digits_add(number, -value);
    return value;
}

bool sum_divide(ExactSum sum, double divisor, double *quotient) {
    const Tail *tail = tail_of(sum.tails, sum.number);
    if (!tail_is_finite(tail)) {
        *quotient = !tail->below ? (double)INFINITY : !tail->above ? -(double)INFINITY : (double)NAN;
        return true;
    }
    Digits total;
    digits_clear(&total);
    sum_to_digits(sum, &total);
    const double high = take_float(&total);
    if (!isfinite(high)) {
        const Scaled rounded = digits_round(&total);
        *quotient = ldexp(rounded.fraction / divisor, rounded.exponent);
        return true;
    }
    *quotient = high / divisor;
    *sum.head = (Head){high, take_float(&total)};
    return set_tail(sum.tails, sum.number, &total);
}

// Its carried digits follow, of 32 bits each.
typedef struct {
    int64_t above, below;
    double bound;
    uint32_t label;
    int16_t first, end;
} PackedTail;

bool tail_pack(const Tails *tails, size_t number, uint32_t label, Buffer *bytes) {
    const Tail *tail = tail_of(tails, number);
    if (!tail)
        return true;
    Digits value;
    digits_clear(&value);
    add_tail_to_digits(tail, &value);
    digits_carry(&value);
    if (value.first == value.end && tail_is_finite(tail))
        return true;
    const PackedTail packed = {tail->above, tail->below, tail->bound, label, (int16_t)value.first, (int16_t)value.end};
    int32_t digits[COUNT_OF(value.room)];
    size_t count = 0;
    for (int32_t place = value.first; place < value.end; place++)
        digits[count++] = (int32_t)digit_at(&value, place);
    return buffer_append(tails->arena.ctx, bytes, &packed, sizeof packed) &&
           buffer_append(tails->arena.ctx, bytes, digits, count * sizeof *digits);
}

bool tails_merge(Tails *tails, size_t first, Bytes packed) {
    while (packed.size) {
        PackedTail other;
        memcpy(&other, packed.data, sizeof other);
        packed = bytes_after(packed, sizeof other);
        Tail *tail = open_tail(tails, first + other.label, other.first, other.end);
        if (!tail)
            return false;
        for (int32_t place = other.first; place < other.end; place++) {
            int32_t digit;
            memcpy(&digit, packed.data, sizeof digit);
            packed = bytes_after(packed, sizeof digit);
            tail->digits[place - tail->first] += digit;
        }
        tail->above += other.above;
        tail->below += other.below;
        tail->bound += other.bound;
        if (++tail->terms >= MOST_TERMS && !carry_tail(tails, first + other.label))
            return false;
    }
    return true;
}
