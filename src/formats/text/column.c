// Each field adds signs to its column, and the type follows from the signs and counts alone. A sign whose meaning
// depends on the decimal mark is noted both ways, and restated once that is known. So one pass is enough, and segments
// can be merged in any order.
#include "formats/text/census.h"

#include "base/hash.h"
#include "base/limits.h"

#include <ctype.h>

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

// Such as <5, (3.5) or 12%, which are what a column of measures has, however many they are.
static inline bool is_adorned_number(Bytes text) {
    if (text.size >= PLAIN_BYTES ||
        !(ispunct((unsigned char)text.data[0]) || ispunct((unsigned char)text.data[text.size - 1])))
        return false;
    const size_t others = (size_t)__builtin_popcount(find_non_digits(text.data) << (PLAIN_BYTES - text.size));
    return others <= 4 && others < text.size;
}

static bool is_amount(Bytes text) {
    static const char *const marks[] = {"%", "$", "€", "£", "¥"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const size_t size = strlen(marks[i]);
        const bool leads = bytes_start_with(text, bytes_of(marks[i]));
        if (text.size > size && (leads || memcmp(text.data + text.size - size, marks[i], size) == 0))
            return text_signs(bytes_trimmed((Bytes){text.data + leads * size, text.size - size})) & SIGN(NUMBER);
    }
    return false;
}

// `signs` are those of the rules.
VECTORISED static Signs add_other(ColumnCensus *seen, const TextField *field, Signs signs) {
    const Bytes text = field_bytes(field);
    seen->others += !(signs & SIGN(EMPTY));
    if (!signs && is_varied(seen))
        return names_chromosome(text) ? SIGN(CHROMOSOME) : 0;
    signs = signs ? signs : text_signs(text);
    seen->values += (signs & VALUE_SIGNS) != 0;
    seen->words += (signs & SIGN(WORD)) != 0;
    seen->sizes |= signs & SIGN(NUMBER) ? 1U << (LONG_NUMERAL + text.size % (32 - LONG_NUMERAL)) : 0;
    if (signs & SIGN(WORD) & ~seen->signs)
        seen->word = field_excerpt(field);
    const bool has_amount = signs & SIGN(NOT_INTERVAL) && !isalpha((unsigned char)text.data[0]) && is_amount(text);
    signs |= signs & SIGN(WORD) && !has_amount ? SIGN(NOT_AMOUNT) : 0;
    if (signs & SIGN(NOT_INTERVAL) && !has_amount && !is_adorned_number(text)) {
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

// Where a short word is kept, or is to be. NULL for other text.
ALWAYS_INLINE KnownWord *find_word(KnownWord *known, Bytes text, uint32_t column, KnownWord *word) {
    if (text.size > KNOWN_WORD_BYTES || (unsigned char)text.data[0] <= '9')
        return NULL;
    const uint128 bytes = ((uint128)load_little_endian(text.data + 8) << 64 | load_little_endian(text.data))
                          << 8 * (KNOWN_WORD_BYTES - text.size);
    *word = (KnownWord){{(uint64_t)bytes, (uint64_t)(bytes >> 64)}, (uint32_t)text.size, column};
    return &known[hash_choose(hash_finish(hash_word(hash_word(column, word->bytes[0]), word->bytes[1])), KNOWN_WORDS)];
}

VECTORISED uint32_t column_census_add_row(const TextPiece *piece, const TextField *fields, uint64_t line,
                                          ColumnCensus *columns, KnownWord known[KNOWN_WORDS]) {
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
        } else {
            KnownWord word;
            KnownWord *slot = signs || is_varied(seen) ? NULL : find_word(known, text, i, &word);
            if (slot && memcmp(slot, &word, sizeof word) == 0) {
                seen->others++;
                seen->words++;
            } else if (text.size > LIMIT_VALUE_BYTES || !field_is_text(&fields[i], piece->options->any_bytes)) {
                return i;
            } else if ((signs = add_other(seen, &fields[i], signs)) & SIGN(NOT_INTERVAL) && slot &&
                       !memchr(text.data, '\0', text.size) && !memchr(text.data, dialect->quote, text.size)) {
                *slot = word; // with neither of those, it is the same to the census in quotes and without
            }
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

void column_census_merge(void *into, const void *from) {
    ColumnCensus *total = into;
    const ColumnCensus *more = from;
    if (more->signs & SIGN(WORD) && (!(total->signs & SIGN(WORD)) || more->first[SEEN_WORD] < total->first[SEEN_WORD]))
        total->word = more->word;
    for (Sign sign = 0; sign < SEEN_COUNT; sign++)
        if (more->signs >> sign & 1)
            note_first(total, (Signs)1 << sign, more->first[sign]);
    total->sizes |= more->sizes;
    total->variety |= more->variety;
    total->bytes += more->bytes;
    total->plain += more->plain;
    total->others += more->others;
    total->values += more->values;
    total->words += more->words;
}
