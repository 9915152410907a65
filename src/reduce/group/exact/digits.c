#include "reduce/group/exact/digits.h"

#include <assert.h>

static const int64_t RADIX = (int64_t)1 << DIGIT_BITS;

int64_t *digits_open(Digits *number, int32_t first, int32_t end) {
    assert(first >= -PLACE_REACH && end <= PLACE_REACH);
    int64_t *digits = number->room + PLACE_REACH;
    if (number->first == number->end)
        number->first = number->end = first;
    while (number->first > first)
        digits[--number->first] = 0;
    while (number->end < end)
        digits[number->end++] = 0;
    return digits + first;
}

void digits_add(Digits *number, double value) {
    if (value == 0)
        return;
    const Term term = term_of(value);
    term_add(term, digits_open(number, term_place(term), term_place(term) + TERM_DIGITS));
}

void digits_carry(Digits *number) {
    int64_t *digits = number->room + PLACE_REACH;
    int32_t first = number->first;
    int32_t end = first;
    int64_t carry = 0;
    for (const int32_t last = number->end; end < last || carry; end++) {
        assert(end < PLACE_REACH);
        const int64_t whole = carry + (end < last ? digits[end] : 0);
        digits[end] = (int32_t)whole;
        carry = (whole - digits[end]) >> DIGIT_BITS;
    }
    while (end > first && !digits[end - 1])
        end--;
    while (first < end && !digits[first])
        first++;
    number->first = first;
    number->end = end;
}

void digits_add_product(Digits *number, int sign, const Digits *a, const Digits *b) {
    if (a->first == a->end || b->first == b->end)
        return;
    int64_t *row = digits_open(number, a->first + b->first, a->end + b->end);
    const int64_t *others = b->room + PLACE_REACH + b->first;
    const int32_t count = b->end - b->first;
    for (int32_t place = a->first; place < a->end; place++, row++) {
        const int64_t factor = sign * digit_at(a, place);
        int64_t carry = 0;
        for (int32_t i = 0; i < count; i++) {
            const int64_t product = factor * others[i] + carry;
            row[i] += (uint32_t)product;
            carry = product >> DIGIT_BITS;
        }
        row[count] += carry;
    }
}

// Three digits hold over 60 bits, so of the others only the sign matters, and it is put in one further bit.
Scaled digits_round(Digits *number) {
    enum { LEADING = 3 };
    digits_carry(number);
    if (number->first == number->end)
        return (Scaled){0, 0};
    const int32_t last = number->end - LEADING;
    int128 leading = 0;
    for (int32_t place = number->end - 1; place >= last; place--)
        leading = leading * RADIX + (place >= number->first ? digit_at(number, place) : 0);
    int64_t next = 0;
    for (int32_t place = last - 1; !next && place >= number->first; place--)
        next = digit_at(number, place);
    return (Scaled){(double)(2 * leading + (next > 0) - (next < 0)) / 2, last * DIGIT_BITS};
}
