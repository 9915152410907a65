#include "reduce/sort/sort_key.h"

#include <endian.h>
#include <math.h>

// A string's digit is seven bytes of text, and then one more than how many of them are real, or TEXT_GOES_ON.
enum { TEXT_BYTES = 7, TEXT_GOES_ON = TEXT_BYTES + 2 };

static const uint64_t SIGN = (uint64_t)1 << 63;

// A NULL is the least or the greatest digit. Only these kinds have values there too, and a further digit to tell.
static bool fills_its_digits(TypeKind kind) {
    return kind == TYPE_INT64 || kind == TYPE_UINT64 || kind == TYPE_INT128;
}

static uint32_t number_parts(TypeKind kind) {
    return kind == TYPE_INT128 ? 2 : 1;
}

static uint64_t null_digit(const SortKey *key) {
    return key->nulls_first ? 0 : UINT64_MAX;
}

static uint64_t flip_of(const SortKey *key) {
    return key->descending ? UINT64_MAX : 0;
}

bool sort_settle_ties(Arena *arena, SortOrder *order) {
    const Schema *columns = &order->layout->schema;
    SortKey *keys = ARENA_NEW(arena, SortKey, order->key_count + 2 * (size_t)columns->count);
    bool *is_key = ARENA_NEW(arena, bool, columns->count);
    if (!keys || !is_key)
        return false;
    uint32_t count = 0;
    for (; count < order->key_count; count++) {
        keys[count] = order->keys[count];
        is_key[keys[count].column] = true;
    }
    for (uint32_t i = 0; i < columns->count; i++)
        if (!is_key[i])
            keys[count++].column = i;
    const uint32_t by_value = count;
    for (uint32_t i = 0; i < columns->count; i++)
        if (kind_is_float(columns->fields[i].type.kind))
            keys[count++].column = i;
    *order = (SortOrder){order->layout, keys, count, count - order->key_count, count - by_value};
    return true;
}

// For a float's bits, from the sign down.
static inline uint64_t bits_digit(uint64_t bits) {
    return bits ^ (-(bits >> 63) | SIGN);
}

// Adding zero turns -0.0 into 0.0.
static inline uint64_t float_digit(double value) {
    const double values[] = {value + 0, (double)NAN};
    const uint64_t bits = load_word((const char *)&values[0]);
    return bits_digit(isnan(value) ? load_word((const char *)&values[1]) : bits);
}

static inline uint64_t text_digit(Bytes text, uint32_t part) {
    const size_t start = min_u64((size_t)part * TEXT_BYTES, text.size);
    const size_t left = text.size - start;
    if (left > TEXT_BYTES)
        return (be64toh(load_word(text.data + start)) & ~(uint64_t)UINT8_MAX) | TEXT_GOES_ON;
    uint64_t digit = left + 1;
    for (size_t i = 0; i < left; i++)
        digit |= (uint64_t)(uint8_t)text.data[start + i] << (8 * (TEXT_BYTES - i));
    return digit;
}

#define DIGITS_OF(Item, digit)                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                                               \
        Item value;                                                                                                    \
        memcpy(&value, rows ? rows[i] + stride : items + i * (stride ? stride : sizeof value), sizeof value);          \
        digits[i] = (digit) ^ flip;                                                                                    \
    }                                                                                                                  \
    break

// The numbers lie `stride` bytes into each of `rows`, or else `stride` bytes apart from `items` on; with 0 they adjoin.
ALWAYS_INLINE void number_digits(TypeKind kind, uint32_t part, uint64_t flip, const char *const *rows,
                                 const char *items, size_t stride, size_t count, uint64_t *restrict digits) {
    switch (kind) {
    case TYPE_INT8: DIGITS_OF(int8_t, (uint64_t)(int64_t)value ^ SIGN);
    case TYPE_INT16: DIGITS_OF(int16_t, (uint64_t)(int64_t)value ^ SIGN);
    case TYPE_INT32: DIGITS_OF(int32_t, (uint64_t)(int64_t)value ^ SIGN);
    case TYPE_INT64: DIGITS_OF(uint64_t, value ^ SIGN);
    case TYPE_UINT16: DIGITS_OF(uint16_t, value ^ SIGN);
    case TYPE_UINT32: DIGITS_OF(uint32_t, value ^ SIGN);
    case TYPE_UINT64: DIGITS_OF(uint64_t, value);
    case TYPE_INT128: DIGITS_OF(uint128, part ? (uint64_t)value : (uint64_t)(value >> 64) ^ SIGN);
    case TYPE_FLOAT32: DIGITS_OF(float, float_digit((double)value));
    case TYPE_FLOAT64: DIGITS_OF(double, float_digit(value));
    default: DIGITS_OF(uint8_t, value ^ SIGN);
    }
}

static void float_bits_digits(TypeKind kind, const char *const *rows, size_t offset, size_t count, uint64_t *digits) {
    for (size_t i = 0; i < count; i++)
        digits[i] = bits_digit(kind == TYPE_FLOAT32 ? (uint64_t)load_length(rows[i] + offset) << 32
                                                    : load_word(rows[i] + offset));
}

ALWAYS_INLINE void row_digits(const SortOrder *order, DigitPosition at, const char *const *rows, size_t count,
                              uint64_t *restrict digits) {
    const SortKey *key = &order->keys[at.key];
    const TypeKind kind = order->layout->schema.fields[key->column].type.kind;
    const RowSlot *slot = &order->layout->slots[key->column];
    const uint64_t flip = flip_of(key);
    const size_t offset = slot->offset + (at.item ? at.item * kind_size(kind) : 0);
    if (kind == TYPE_STRING)
        for (size_t i = 0; i < count; i++)
            digits[i] = text_digit(row_string(order->layout, rows[i], slot), at.part) ^ flip;
    else if (at.key >= order->key_count - order->bit_count)
        float_bits_digits(kind, rows, offset, count, digits);
    else if (at.part < number_parts(kind))
        number_digits(kind, at.part, flip, rows, NULL, offset, count, digits);
    else
        for (size_t i = 0; i < count; i++)
            digits[i] = SIGN;
    const uint64_t null = null_digit(key);
    for (size_t i = 0; slot->has_nat && i < count; i++)
        digits[i] = (int64_t)load_word(rows[i] + slot->offset) == NOT_A_TIME ? null : digits[i];
    if (slot->null_offset == NO_NULLS)
        return;
    const size_t flag = (size_t)slot->null_offset + at.item;
    for (size_t i = 0; i < count; i++) {
        const uint64_t missing = -(uint64_t)(uint8_t)rows[i][flag];
        digits[i] ^= (digits[i] ^ null) & missing;
    }
}

__attribute__((nonnull)) void sort_digits(const SortOrder *order, DigitPosition at, const char *const *rows,
                                          size_t count, uint64_t *digits) {
    if (order->key_count)
        row_digits(order, at, rows, count, digits);
    else
        memset(digits, 0, count * sizeof *digits);
}

VECTORISED static void adjoining_digits(TypeKind kind, uint64_t flip, const char *items, size_t count,
                                        uint64_t *digits) {
    number_digits(kind, 0, flip, NULL, items, 0, count, digits);
}

void sort_first_digits(const SortOrder *order, const Batch *batch, uint64_t *digits) {
    const size_t count = batch->rows;
    if (!order->key_count) {
        memset(digits, 0, count * sizeof *digits);
        return;
    }
    const SortKey *key = order->keys;
    const Field *field = &order->layout->schema.fields[key->column];
    const Vector vector = batch->columns[key->column];
    if (field->type.kind == TYPE_STRING)
        for (size_t i = 0; i < count; i++)
            digits[i] = text_digit(((const Bytes *)vector.values)[i], 0) ^ flip_of(key);
    else if (!field->type.length)
        adjoining_digits(field->type.kind, flip_of(key), vector.values, count, digits);
    else
        number_digits(field->type.kind, 0, flip_of(key), NULL, vector.values, type_size(field->type), count, digits);
    for (size_t i = 0; field->nullable && vector.nulls && i < count; i++)
        if (vector.nulls[i * type_items(field->type)])
            digits[i] = null_digit(key);
}

static bool value_goes_on(const SortKey *key, const Field *field, uint32_t part, uint64_t digit) {
    const TypeKind kind = field->type.kind;
    if (kind == TYPE_STRING)
        return (uint8_t)(digit ^ flip_of(key)) == TEXT_GOES_ON;
    if (part + 1 == number_parts(kind))
        return field->nullable && fills_its_digits(kind) && digit == null_digit(key);
    return part < number_parts(kind);
}

bool sort_advance(const SortOrder *order, DigitPosition *at, uint64_t digit) {
    if (!order->key_count)
        return false;
    const SortKey *key = &order->keys[at->key];
    const Field *field = &order->layout->schema.fields[key->column];
    if (value_goes_on(key, field, at->part, digit))
        at->part++;
    else if (at->item + 1 < type_items(field->type))
        *at = (DigitPosition){at->key, at->item + 1, 0};
    else
        *at = (DigitPosition){at->key + 1, 0, 0};
    return at->key < order->key_count;
}

int sort_compare(const SortOrder *order, uint32_t key_count, const char *a, const char *b) {
    const char *const rows[] = {a, b};
    uint64_t digits[2] = {0};
    for (DigitPosition at = {0}; at.key < key_count; (void)sort_advance(order, &at, digits[0])) {
        sort_digits(order, at, rows, 2, digits);
        if (digits[0] != digits[1])
            return digits[0] < digits[1] ? -1 : 1;
    }
    return 0;
}

bool sort_spell_start(Context *ctx, const SortOrder *order, const char *row, uint32_t tie_digits, Buffer *keys) {
    const size_t start = keys->size;
    if (!buffer_extend(ctx, keys, sizeof(SpelledKey)))
        return false;
    SpelledKey head = {0};
    DigitPosition at = {0};
    do {
        uint64_t digit = 0;
        sort_digits(order, at, &row, 1, &digit);
        if (!buffer_append(ctx, keys, &digit, sizeof digit))
            return false;
        head.length++;
        head.is_whole = !sort_advance(order, &at, digit);
    } while (!head.is_whole && (at.key < order->key_count - order->tie_count || tie_digits-- > 0));
    memcpy(keys->data + start, &head, sizeof head);
    return true;
}

bool sort_spell(Context *ctx, const SortOrder *order, const char *row, Buffer *keys) {
    return sort_spell_start(ctx, order, row, UINT32_MAX, keys);
}

// How many of the keys, at least one, have a smaller digit at `depth`.
static uint32_t count_below(const SpelledKey *const *keys, uint32_t count, size_t depth, uint64_t digit) {
    uint32_t below = 0;
    for (; count > 1; count -= count / 2)
        below += keys[below + count / 2 - 1]->digits[depth] < digit ? count / 2 : 0;
    return below + (keys[below]->digits[depth] < digit);
}

uint32_t sort_place(const SortOrder *order, const char *row, const SpelledKey *const *keys, uint32_t count) {
    DigitPosition at = {0};
    uint64_t digit = keys[0]->digits[0];
    uint32_t first = 0;
    uint32_t end = count;
    for (size_t depth = 1; depth < keys[first]->length && sort_advance(order, &at, digit); depth++) {
        row_digits(order, at, &row, 1, &digit);
        if (keys[first]->digits[depth] != digit)
            first += count_below(keys + first, end - first, depth, digit);
        if (first == end || keys[first]->digits[depth] != digit)
            return 2 * first;
        if (keys[end - 1]->digits[depth] != digit)
            end = first + count_below(keys + first, end - first, depth, digit + 1);
    }
    return 2 * first + 1;
}
