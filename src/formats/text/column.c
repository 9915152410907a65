// Each field adds signs to its column, and the type follows from the signs and counts alone. A sign whose meaning
// depends on the decimal mark is noted both ways, and restated once that is known. So one pass is enough, and segments
// can be merged in any order.
#include "formats/text/census.h"

#include "base/hash.h"
#include "base/limits.h"
#include "shuffle/comm.h"

static void note_first(ColumnCensus *seen, Signs signs, uint64_t place) {
    for (Sign sign = 0; signs >> sign; sign++)
        if (signs >> sign & 1 && (!(seen->signs >> sign & 1) || place < seen->first[sign]))
            seen->first[sign] = place;
    seen->signs |= signs;
}

// What --null, --date-format and --type make of a field; else 0.
static Signs ruled_signs(const FieldRules *rules, Bytes text) {
    Instant instant;
    Interval interval;
    if (text_is_null_value(rules->null_values, text))
        return SIGN(EMPTY);
    if (rules->date_format && time_format_read(rules->date_format, text, &instant))
        return instant_signs(&instant) | SIGN(BARE);
    return rules->type.meaning == MEANING_INTERVAL && interval_read(text, &interval) ? interval_signs(&interval) : 0;
}

// `signs` are those of the rules.
static Signs add_other(ColumnCensus *seen, const TextField *field, Signs signs) {
    const Bytes text = field_bytes(field);
    const bool is_varied = __builtin_popcount(seen->variety) >= VARIED;
    signs = signs ? signs : is_varied ? SIGN(WORD) | SIGN(NOT_INTERVAL) : text_signs(text);
    seen->others += !(signs & SIGN(EMPTY));
    seen->values += (signs & VALUE_SIGNS) != 0;
    seen->words += (signs & SIGN(WORD)) != 0;
    seen->sizes |= signs & SIGN(NUMBER) ? 1U << (20 + text.size % 12) : 0;
    if (signs & SIGN(WORD) & ~seen->signs)
        memcpy(seen->word, text.data, min_u64(text.size, sizeof seen->word));
    // Limits such as <5 are what a column of measures has, however many they are.
    if (signs & SIGN(NOT_INTERVAL) && !is_varied && text.data[0] != '<' && text.data[0] != '>') {
        uint64_t hash = hash_start(0);
        for (size_t at = 0; at < text.size; at += 8)
            hash = hash_word(hash, load_little_endian(text.data + at) << (8 * (8 - min_u64(8, text.size - at))));
        seen->variety |= 1U << hash_choose(hash_finish(hash), 32);
        if (field->quoting != FIELD_BARE &&
            (field->quoting == FIELD_ESCAPED || line_end(field->data) < text.data + text.size))
            signs |= SIGN(PROSE);
    }
    return signs | (signs & SIGN(WORD) && names_chromosome(text) ? SIGN(CHROMOSOME) : 0);
}

VECTORISED uint32_t column_census_add_row(const TextPiece *piece, const TextField *fields, uint64_t line,
                                          ColumnCensus *columns) {
    const uint32_t width = piece->header.width;
    const Dialect *dialect = &piece->header.dialect;
    const bool has_rules = piece->has_rules;
    for (uint32_t i = 0; i < width; i++) {
        const Bytes text = field_bytes(&fields[i]);
        ColumnCensus *seen = &columns[i];
        PlainNumber number;
        Signs signs = has_rules && text.size ? ruled_signs(&piece->fields[i], text) : 0;
        if (!signs && plain_number(text, &number)) {
            signs = plain_signs(&number, text);
            seen->sizes |= 1U << text.size;
            seen->plain++;
        } else if (text.size == 0) {
            signs =
                fields[i].quoting == FIELD_BARE || dialect->quotes == QUOTES_AROUND_ALL ? SIGN(EMPTY) : SIGN(MISSING);
        } else if (text.size > LIMIT_VALUE_BYTES || !field_is_text(&fields[i], piece->options->any_bytes)) {
            return i;
        } else {
            signs = add_other(seen, &fields[i], signs);
        }
        if (fields[i].quoting != FIELD_BARE && signs & (VALUE_SIGNS | SIGN(INTERVAL) | SIGN(NAN)) &&
            !piece->fields[i].date_format &&
            quotes_declare_text(dialect, &fields[i], signs & (SIGN(INSTANT) | SIGN(INTERVAL) | SIGN(PADDED)))) {
            seen->plain -= (signs & SIGN(PLAIN)) != 0;
            signs = (signs & ~SIGN(BARE)) | SIGN(QUOTED);
        }
        seen->bytes += text.size;
        if (signs & ~seen->signs)
            note_first(seen, signs & ~seen->signs, line);
    }
    return width;
}

// Counts the sign `from` as `to`.
static void restate(ColumnCensus *seen, Sign from, Signs to) {
    if (seen->signs >> from & 1)
        note_first(seen, to, seen->first[from]);
    seen->signs &= ~((Signs)1 << from);
}

void column_census_settle_decimal(ColumnCensus *seen, char decimal) {
    const bool is_point = decimal == '.';
    restate(seen, SEEN_POINT_REAL, is_point ? SIGN(REAL) : 0);
    restate(seen, SEEN_COMMA_REAL, is_point ? 0 : SIGN(REAL));
    restate(seen, SEEN_NOT_POINT, is_point ? SIGN(OTHER_MARK) : 0);
    restate(seen, SEEN_NOT_COMMA, is_point ? 0 : SIGN(OTHER_MARK));
    seen->signs &= is_point ? ~(Signs)0 : ~SIGN(MAYBE_LIST);
}

void column_census_merge(ColumnCensus *total, const ColumnCensus *more, uint64_t shift) {
    if (more->signs & SIGN(WORD) & ~total->signs)
        memcpy(total->word, more->word, sizeof total->word);
    for (Sign sign = 0; sign < SEEN_COUNT; sign++)
        if (more->signs >> sign & 1)
            note_first(total, (Signs)1 << sign, more->first[sign] + shift);
    total->sizes |= more->sizes;
    total->variety |= more->variety;
    total->bytes += more->bytes;
    total->plain += more->plain;
    total->others += more->others;
    total->values += more->values;
    total->words += more->words;
}

// The earliest place has the greatest complement, and 0 stands for none. The union of a set is the maximum of each bit.
// Only the rank with the first word adds it to the sums.
bool column_census_share(Context *ctx, ColumnCensus *columns, uint32_t count) {
    enum {
        BITS = 64,
        MAXIMA = SEEN_COUNT + BITS,
        SUMS = (offsetof(ColumnCensus, first) - offsetof(ColumnCensus, bytes)) / sizeof(uint64_t)
    };
    uint64_t(*maxima)[MAXIMA] = allocate(ctx, count, sizeof *maxima);
    uint64_t(*sums)[SUMS] = allocate(ctx, count, sizeof *sums);
    for (size_t i = 0; maxima && i < count; i++)
        for (size_t j = 0; j < MAXIMA; j++)
            maxima[i][j] = j >= SEEN_COUNT
                               ? ((uint64_t)columns[i].sizes << 32 | columns[i].variety) >> (j - SEEN_COUNT) & 1
                           : columns[i].signs >> j & 1 ? ~columns[i].first[j]
                                                       : 0;
    bool ok = maxima && sums && comm_max(ctx, *maxima, (size_t)count * MAXIMA);
    for (size_t i = 0; ok && i < count; i++) {
        ColumnCensus *seen = &columns[i];
        if (seen->first[SEEN_WORD] != ~maxima[i][SEEN_WORD])
            memset(seen->word, 0, sizeof seen->word);
        memcpy(sums[i], (char *)seen + offsetof(ColumnCensus, bytes), sizeof *sums);
        for (Sign sign = 0; sign < SEEN_COUNT; sign++)
            note_first(seen, (Signs)(maxima[i][sign] != 0) << sign, ~maxima[i][sign]);
        for (size_t bit = 0; bit < BITS; bit++)
            *(bit < 32 ? &seen->variety : &seen->sizes) |= (uint32_t)maxima[i][SEEN_COUNT + bit] << bit % 32;
    }
    ok = ok && comm_sum(ctx, *sums, (size_t)count * SUMS);
    for (size_t i = 0; ok && i < count; i++)
        memcpy((char *)&columns[i] + offsetof(ColumnCensus, bytes), sums[i], sizeof *sums);
    free(maxima);
    free(sums);
    return ok;
}
