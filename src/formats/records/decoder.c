#include "formats/records/decoder.h"

#include "types/number_read.h"

#include <endian.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { LONGEST_NUMERAL = 128 };

static const RecordColumn *column_of(const FieldDecoder *decoder) {
    return (const RecordColumn *)decoder->wanted->stored;
}

static const char *field_at(const Fields *fields, size_t index) {
    return fields->first + chosen_offset(fields->rows, index) * fields->stride;
}

bool refuse_field(const FieldDecoder *decoder, uint64_t row, const char *cause) {
    return fail(decoder->ctx, STATUS_FAILED, "cannot read the column \"%s\" of %s:%s: the value in row %llu %s",
                decoder->wanted->stored->name, decoder->piece->file, decoder->piece->path, (unsigned long long)row,
                cause);
}

ALWAYS_INLINE void swap_number(char *restrict target, const char *restrict source, size_t size) {
#define SWAP(Word, from_big_endian)                                                                                    \
    if (size == sizeof(Word)) {                                                                                        \
        Word word;                                                                                                     \
        memcpy(&word, source, sizeof word);                                                                            \
        word = from_big_endian(word);                                                                                  \
        memcpy(target, &word, sizeof word);                                                                            \
    }
    SWAP(uint8_t, (uint8_t))
    SWAP(uint16_t, be16toh)
    SWAP(uint32_t, be32toh)
    SWAP(uint64_t, be64toh)
#undef SWAP
}

ALWAYS_INLINE void swap_fields(char *restrict target, Fields fields, size_t size) {
    const RowChoice rows = *fields.rows;
    if (!rows.offsets && fields.stride == fields.items * size) {
        for (size_t i = 0; i < rows.count * fields.items; i++)
            swap_number(target + i * size, fields.first + i * size, size);
    } else if (fields.items > 1) {
        for (size_t i = 0; i < rows.count; i++)
            for (size_t item = 0; item < fields.items; item++)
                swap_number(target + (i * fields.items + item) * size, field_at(&fields, i) + item * size, size);
    } else if (rows.offsets) {
        for (size_t i = 0; i < rows.count; i++)
            swap_number(target + i * size, fields.first + rows.offsets[i] * fields.stride, size);
    } else {
        for (size_t i = 0; i < rows.count; i++)
            swap_number(target + i * size, fields.first + i * fields.stride, size);
    }
}

VECTORISED void swap_numbers(char *target, Fields fields, size_t size) {
    switch (size) {
    case sizeof(uint8_t): swap_fields(target, fields, sizeof(uint8_t)); break;
    case sizeof(uint16_t): swap_fields(target, fields, sizeof(uint16_t)); break;
    case sizeof(uint32_t): swap_fields(target, fields, sizeof(uint32_t)); break;
    default: swap_fields(target, fields, sizeof(uint64_t)); break;
    }
}

static void flip_signs(void *numbers, TypeKind kind, size_t count) {
#define FLIP(KIND, Word)                                                                                               \
    for (size_t i = 0; unsigned_kind(kind) == (KIND) && i < count; i++)                                                \
        ((Word *)numbers)[i] ^= (Word)((Word)1 << (sizeof(Word) * CHAR_BIT - 1));
    UNSIGNED_KINDS(FLIP)
#undef FLIP
}

VECTORISED static void mark_nans(const void *numbers, TypeKind kind, size_t count, uint8_t *restrict nulls) {
    for (size_t i = 0; kind == TYPE_FLOAT32 && i < count; i++)
        nulls[i] = (uint8_t)(isnan(((const float *)numbers)[i]) != 0);
    for (size_t i = 0; kind == TYPE_FLOAT64 && i < count; i++)
        nulls[i] = (uint8_t)(isnan(((const double *)numbers)[i]) != 0);
}

static void decode_numbers(const RecordColumn *column, Fields fields, char *values, uint8_t *nulls) {
    const size_t count = fields.rows->count * fields.items;
    swap_numbers(values, fields, kind_size(column->kind));
    if (column->nan_is_null)
        mark_nans(values, column->kind, count, nulls);
    packing_mark(&column->packing, column->kind, values, count, nulls);
    if (column->flips_sign)
        flip_signs(values, column->kind, count);
}

Bytes characters_text(Bytes field) {
    field.size = strnlen(field.data, field.size);
    while (field.size > 0 && field.data[field.size - 1] == ' ')
        field.size--;
    return field;
}

// The text of a NULL is filled up with blanks.
static bool is_null_text(const RecordColumn *column, Bytes field) {
    const Bytes null = column->packing.missing;
    return null.size > 0 && (field.size == 1 ? bytes_compare(field, null)
                                             : bytes_compare(bytes_trimmed(field), bytes_trimmed(null))) == 0;
}

static void decode_characters(const RecordColumn *column, Fields fields, Bytes *values, uint8_t *nulls) {
    for (size_t i = 0; i < fields.rows->count; i++) {
        const Bytes field = {field_at(&fields, i), column->width};
        values[i] = characters_text(field);
        nulls[i] = (column->nul_is_null && field.data[0] == '\0') || is_null_text(column, field);
    }
}

static bool decode_bools(const FieldDecoder *decoder, Fields fields, uint8_t *values, uint8_t *nulls) {
    const bool are_bits = column_of(decoder)->coding == FIELD_BITS;
    for (size_t i = 0; i < fields.rows->count; i++) {
        const uint8_t *field = (const uint8_t *)field_at(&fields, i);
        for (size_t item = 0; item < fields.items; item++, values++, nulls++) {
            *values = (uint8_t)(are_bits ? field[item / CHAR_BIT] >> (CHAR_BIT - 1 - item % CHAR_BIT) & 1
                                         : field[item] == 'T');
            *nulls = !are_bits && field[item] == '\0';
            if (!are_bits && !*values && !*nulls && field[item] != 'F')
                return refuse_field(decoder, chosen_row(fields.rows, i), "is neither T nor F, so the file is damaged");
        }
    }
    return true;
}

// A real without a point has one before its last `decimals` digits. That goes into the exponent, to round only once.
static Number read_real(Bytes text, uint32_t decimals) {
    char spelt[LONGEST_NUMERAL + sizeof "e-2147483648"] = {0};
    if (text.size >= LONGEST_NUMERAL)
        return (Number){0};
    memcpy(spelt, text.data, text.size);
    const size_t sign = strspn(spelt, "+-");
    const size_t digits = strspn(spelt + sign, "0123456789");
    char *rest = spelt + sign + digits;
    if (*rest != '.' && digits > 0) {
        const long exponent = strtol(rest + (*rest && strchr("EeDd", *rest)), &rest, 10);
        if (*rest || labs(exponent) > SHRT_MAX)
            return (Number){0};
        (void)snprintf(spelt + sign + digits, sizeof spelt - sign - digits, "e%d", (int)(exponent - decimals));
    }
    return strchr(spelt, ',') ? (Number){0} : number_read(bytes_of(spelt), '.', false);
}

static bool decode_numerals(const FieldDecoder *decoder, Fields fields, void *values, uint8_t *nulls) {
    const RecordColumn *column = column_of(decoder);
    for (size_t i = 0; i < fields.rows->count; i++) {
        const Bytes field = {field_at(&fields, i), column->width};
        const Bytes text = bytes_trimmed(characters_text(field));
        int128 integer = 0;
        Number real = {.kind = NUMBER_REAL};
        nulls[i] = text.size == 0 || is_null_text(column, field);
        if (!nulls[i] &&
            (column->kind == TYPE_INT64
                 ? numeral_integer(text, FRACTION_REFUSED, &integer) != NUMERAL_VALID || integer != (int64_t)integer
                 : (real = read_real(text, column->decimals)).kind == NUMBER_NONE))
            return refuse_field(decoder, chosen_row(fields.rows, i),
                                column->kind == TYPE_INT64 ? "is no int64" : "is no number");
        nulls[i] |= (uint8_t)(isnan(real.real) != 0);
        if (column->kind == TYPE_INT64)
            ((int64_t *)values)[i] = (int64_t)integer;
        else
            ((double *)values)[i] = real.real;
    }
    return true;
}

bool decode_items(FieldDecoder *decoder, Fields fields, Vector *vector) {
    const RecordColumn *column = column_of(decoder);
    const size_t count = fields.rows->count * fields.items;
    if (!vector_buffer_reserve(decoder->ctx, &decoder->stored, scalar_type(column->kind), count))
        return false;
    void *values = decoder->stored.values.data;
    uint8_t *nulls = memset(decoder->stored.nulls.data, 0, count);
    if (column->coding == FIELD_NUMBERS)
        decode_numbers(column, fields, values, nulls);
    else if (column->coding == FIELD_CHARACTERS)
        decode_characters(column, fields, values, nulls);
    else if (!(column->coding == FIELD_NUMERAL ? decode_numerals(decoder, fields, values, nulls)
                                               : decode_bools(decoder, fields, values, nulls)))
        return false;
    *vector = (Vector){values, memchr(nulls, 1, count) ? nulls : NULL};
    if (column->packing.product_kind == TYPE_NULL)
        return true;
    const TypeKind kind = type_unnested(column->common.type).kind;
    if (!buffer_reserve(decoder->ctx, &decoder->scaled, count * kind_size(kind)))
        return false;
    packing_scale(&column->packing, column->kind, values, count, kind, decoder->scaled.data);
    vector->values = decoder->scaled.data;
    return true;
}

bool decode_fields(FieldDecoder *decoder, const char *first, uint64_t stride, const RowChoice *rows, Vector *vector) {
    const size_t items = type_items(decoder->wanted->type);
    return decode_items(decoder, (Fields){first, stride, rows, items}, vector) &&
           vector_conform(decoder->ctx, decoder->piece, decoder->wanted, rows->count * items, vector,
                          &decoder->conformed);
}

void field_decoder_free(FieldDecoder *decoder) {
    vector_buffer_free(&decoder->stored);
    buffer_free(&decoder->scaled);
    vector_buffer_free(&decoder->conformed);
}
