// Each field adds signs to its column, and the type follows from the set of signs alone. A sign whose meaning depends
// on the quotes or the decimal mark of the whole file is noted both ways, and restated once those are known. So one
// pass is enough, and ranges can be merged in any order.
#include "formats/text/census_column.h"

#include "base/limits.h"
#include "shuffle/comm.h"
#include "types/number_read.h"

#include <float.h>

static inline Signs integer_signs(uint64_t magnitude, bool is_negative) {
    const bool is_inexact = magnitude >> 53 >> __builtin_ctzll(magnitude | (uint64_t)1 << 63);
    const bool is_beyond = magnitude > (uint64_t)INT64_MAX + is_negative;
    return SIGN(NUMBER) | is_negative * SIGN(NEGATIVE) | is_inexact * SIGN(INEXACT) |
           is_beyond * (is_negative ? SIGN(HUGE) : SIGN(UNSIGNED));
}

// 1.234 can also be an integer with its thousands parted.
ALWAYS_INLINE Signs plain_signs(const PlainNumber *number, Bytes text) {
    const bool starts_with_zero = text.data[number->is_negative] == '0';
    if (number->mark) {
        const bool may_be_grouped =
            number->fraction_digits == 3 && number->whole_digits <= 3 && !starts_with_zero && !number->has_exponent;
        return SIGN(NUMBER) | (may_be_grouped & number->is_negative) * SIGN(NEGATIVE) |
               (number->mark == '.' ? SIGN(POINT_REAL) | !may_be_grouped * SIGN(NOT_COMMA)
                                    : SIGN(COMMA_REAL) | !may_be_grouped * SIGN(NOT_POINT));
    }
    if (number->has_exponent)
        return SIGN(NUMBER) | SIGN(REAL);
    const uint64_t magnitude = number->whole_digits > DBL_DIG ? plain_number_digits(number) : 0; // if it can matter
    return integer_signs(magnitude, number->is_negative) |
           (starts_with_zero & (number->whole_digits > 1)) * SIGN(PADDED);
}

static Signs number_signs(Number number, Signs if_marked, Signs if_none) {
    const bool is_negative = number.integer < 0;
    switch (number.kind) {
    case NUMBER_NONE: return if_none;
    case NUMBER_REAL: return SIGN(NUMBER) | (number.has_mark ? if_marked : SIGN(REAL));
    case NUMBER_HUGE: return SIGN(NUMBER) | SIGN(HUGE) | number.is_padded * SIGN(PADDED);
    default:
        return integer_signs((uint64_t)(is_negative ? -number.integer : number.integer), is_negative) |
               number.is_padded * SIGN(PADDED);
    }
}

static bool may_start_number(char c) {
    return (c >= '+' && c <= '9') || (c | ' ') == 'n' || (c | ' ') == 'i' || c == "\u2212"[0];
}

static Signs other_signs(Bytes text, NullValues null_values) {
    if (text_is_null_value(null_values, text))
        return SIGN(NULL);
    const Word word = word_read(text);
    if (word != WORD_OTHER)
        return word == WORD_MISSING ? SIGN(MISSING_WORD) : SIGN(BOOL);
    if (!may_start_number(text.data[0]))
        return SIGN(TEXT);
    const Signs signs = number_signs(number_read(text, '.', false), SIGN(POINT_REAL), SIGN(NOT_POINT)) |
                        number_signs(number_read(text, ',', false), SIGN(COMMA_REAL), SIGN(NOT_COMMA));
    return signs & SIGN(NUMBER) ? signs : SIGN(TEXT);
}

static void note_first(ColumnCensus *seen, Signs signs, uint64_t offset) {
    for (Sign sign = 0; sign < SEEN_COUNT; sign++)
        if (signs >> sign & 1 && (!(seen->signs >> sign & 1) || offset < seen->first[sign]))
            seen->first[sign] = offset;
    seen->signs |= signs;
}

VECTORISED uint32_t column_census_add_row(const TextPiece *piece, const TextField *fields, uint64_t offset,
                                          ColumnCensus *columns) {
    const uint32_t width = piece->header.width;
    const bool reads_quoted = piece->header.dialect.starts_all_quoted;
    for (uint32_t i = 0; i < width; i++) {
        const Bytes text = field_bytes(&fields[i]);
        const bool is_quoted = fields[i].quoting != FIELD_BARE;
        ColumnCensus *seen = &columns[i];
        PlainNumber number;
        Signs signs = 0;
        if (text.size == 0) {
            signs = is_quoted && !reads_quoted ? 0 : SIGN(NULL);
        } else if ((!is_quoted || reads_quoted) && plain_number(text, &number)) {
            signs = plain_signs(&number, text);
        } else if (text.size > LIMIT_VALUE_BYTES || !field_is_text(&fields[i], piece->options->any_bytes)) {
            return i;
        } else if (!is_quoted || reads_quoted) {
            // Once a column holds text, only its NULLs matter.
            signs =
                seen->texts > seen->numbers + BATCH_ROWS ? SIGN(TEXT) : other_signs(text, piece->form->null_values[i]);
            seen->texts += (signs & (SIGN(TEXT) | SIGN(BOOL))) != 0;
        }
        signs |= is_quoted * SIGN(QUOTED);
        seen->numbers += signs >> SEEN_NUMBER & 1;
        seen->quoted += is_quoted;
        seen->bytes += text.size;
        if (signs & ~seen->signs)
            note_first(seen, signs, offset);
    }
    return width;
}

// Counts the sign `from` as `to`.
static void restate(ColumnCensus *seen, Sign from, Signs to) {
    if (seen->signs >> from & 1)
        note_first(seen, to, seen->first[from]);
    seen->signs &= ~((Signs)1 << from);
}

void column_census_settle_quotes(ColumnCensus *seen, bool all_quoted) {
    restate(seen, SEEN_QUOTED, all_quoted ? 0 : SIGN(TEXT));
    seen->texts += all_quoted ? 0 : seen->quoted;
}

void column_census_settle_decimal(ColumnCensus *seen, char decimal) {
    const bool is_point = decimal == '.';
    restate(seen, SEEN_POINT_REAL, is_point ? SIGN(REAL) : 0);
    restate(seen, SEEN_COMMA_REAL, is_point ? 0 : SIGN(REAL));
    restate(seen, SEEN_NOT_POINT, is_point ? SIGN(TEXT) : 0);
    restate(seen, SEEN_NOT_COMMA, is_point ? 0 : SIGN(TEXT));
}

void column_census_merge(ColumnCensus *total, const ColumnCensus *more, uint64_t shift) {
    for (Sign sign = 0; sign < SEEN_COUNT; sign++)
        if (more->signs >> sign & 1)
            note_first(total, (Signs)1 << sign, more->first[sign] + shift);
    total->numbers += more->numbers;
    total->texts += more->texts;
    total->bytes += more->bytes;
}

// The earliest place has the greatest complement, and 0 stands for none.
bool column_census_share(Context *ctx, ColumnCensus *seen, uint32_t count) {
    enum { SUMS = 3 };
    uint64_t *places = allocate(ctx, count, (SEEN_COUNT + SUMS) * sizeof *places);
    if (!places)
        return false;
    uint64_t *sums = places + (size_t)count * SEEN_COUNT;
    for (size_t i = 0; i < count; i++) {
        for (Sign sign = 0; sign < SEEN_COUNT; sign++)
            places[i * SEEN_COUNT + sign] = seen[i].signs >> sign & 1 ? ~seen[i].first[sign] : 0;
        memcpy(&sums[i * SUMS], (uint64_t[SUMS]){seen[i].numbers, seen[i].texts, seen[i].bytes}, SUMS * sizeof *sums);
    }
    const bool ok = comm_max(ctx, places, (size_t)count * SEEN_COUNT) && comm_sum(ctx, sums, (size_t)count * SUMS);
    for (size_t i = 0; ok && i < count; i++) {
        seen[i] = (ColumnCensus){.numbers = sums[i * SUMS], .texts = sums[i * SUMS + 1], .bytes = sums[i * SUMS + 2]};
        for (Sign sign = 0; sign < SEEN_COUNT; sign++)
            if (places[i * SEEN_COUNT + sign])
                note_first(&seen[i], (Signs)1 << sign, ~places[i * SEEN_COUNT + sign]);
    }
    free(places);
    return ok;
}

TypeKind column_census_kind(const ColumnCensus *seen) {
    const Signs signs = seen->signs;
    if (signs & (SIGN(TEXT) | SIGN(PADDED)))
        return TYPE_STRING;
    if (!(signs & SIGN(NUMBER)) || signs & SIGN(BOOL))
        return signs & SIGN(BOOL) && !(signs & SIGN(NUMBER)) ? TYPE_BOOL : TYPE_STRING;
    if (signs & SIGN(REAL))
        return TYPE_FLOAT64;
    if (signs & SIGN(HUGE))
        return TYPE_STRING;
    return !(signs & SIGN(UNSIGNED)) ? TYPE_INT64 : signs & SIGN(NEGATIVE) ? TYPE_INT128 : TYPE_UINT64;
}
