#include "formats/memory/held_items.h"

#include "formats/memory/held_times.h"

#include <math.h>

// Decimals of up to 15 digits all have floats of their own.
static const int64_t DECIMAL_LIMIT = 1000000000000000;

// An Arrow string view. A string of up to 12 bytes takes the place of all but the size.
typedef struct {
    uint32_t size;
    char prefix[4];
    uint32_t buffer;
    uint32_t offset;
} StringView;

Bytes held_string(const HeldColumn *held, uint64_t index) {
    const void *values = held->plain.values;
    if (held->holding == HELD_BY_WIDTH)
        return (Bytes){held->plain.values + index * held->width, held->width};
    if (held->holding == HELD_BY_VIEWS) {
        const StringView *view = (const StringView *)values + index;
        const bool is_inside = view->size <= sizeof *view - sizeof view->size;
        return (Bytes){is_inside ? (const char *)view + sizeof view->size : held->texts[view->buffer] + view->offset,
                       view->size};
    }
    const uint64_t start = offset_at(values, held->holding, index);
    const uint64_t end = offset_at(values, held->holding, index + 1);
    return (Bytes){start == end ? "" : held->texts[0] + start, end - start};
}

bool held_may_be_null(const HeldColumn *held) {
    return held->of_items.bits || held->of_rows.bits || held->level_count > 0 || held->holding == HELD_AS_NOTHING ||
           (held->holding == HELD_BY_DICTIONARY && held_may_be_null(held->items));
}

static void mark_parts(Validity validity, uint64_t items, uint64_t first_item, size_t count, uint8_t *nulls) {
    for (size_t part = 0; validity.bits && part < count / items; part++)
        if (is_missing(validity, first_item / items + part))
            memset(nulls + part * items, 1, items);
}

bool held_nulls_unpack(const HeldColumn *held, size_t items, uint64_t first, uint32_t rows, uint8_t *nulls) {
    if (!held_may_be_null(held))
        return false;
    for (size_t i = 0; i < rows * items; i++)
        nulls[i] = held->holding == HELD_AS_NOTHING || is_missing(held->of_items, first * items + i);
    mark_parts(held->of_rows, items, first * items, rows * items, nulls);
    for (uint32_t i = 0; i < held->level_count; i++)
        mark_parts(held->levels[i].validity, held->levels[i].items, first * items, rows * items, nulls);
    return true;
}

static float widen_half(const char *bytes) {
    uint16_t half = 0;
    memcpy(&half, bytes, sizeof half);
    const int exponent = half >> 10 & 0x1f;
    const int fraction = half & 0x3ff;
    const float size = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                       : exponent == 0  ? ldexpf((float)fraction, -24)
                                        : ldexpf((float)(fraction | 0x400), exponent - 25);
    return half >> 15 ? -size : size;
}

static int128 integer_at(const char *values, TypeKind kind, uint64_t index) {
    switch (kind) {
#define LOAD(KIND, Item)                                                                                               \
    case KIND: return *(Item *)memcpy(&(Item){0}, values + index * sizeof(Item), sizeof(Item));
        INTEGER_KINDS(LOAD)
#undef LOAD
    default: return 0;
    }
}

// Both sides of the division are exact, so it gives the float that the digits would as text.
static const char *unpack_decimals(const HeldColumn *held, uint64_t first, size_t count, const uint8_t *nulls,
                                   double *values) {
    const TypeKind kind = held->width == sizeof(int32_t)   ? TYPE_INT32
                          : held->width == sizeof(int64_t) ? TYPE_INT64
                                                           : TYPE_INT128;
    for (size_t i = 0; i < count; i++) {
        int128 digits = nulls && nulls[i] ? 0 : integer_at(held->plain.values, kind, first + i);
        uint32_t places = held->places;
        for (; (digits >= DECIMAL_LIMIT || digits <= -DECIMAL_LIMIT) && places > 0 && digits % 10 == 0; places--)
            digits /= 10;
        if (digits >= DECIMAL_LIMIT || digits <= -DECIMAL_LIMIT)
            return "a decimal of more than 15 digits, which a float64 would round; cast it to a float, an integer or a "
                   "string";
        double divisor = 1;
        while (places-- > 0)
            divisor *= 10;
        values[i] = (double)(int64_t)digits / divisor;
    }
    return NULL;
}

static const char *look_up(const HeldColumn *held, Type type, uint64_t first, size_t count, uint8_t *nulls,
                           char *values) {
    const HeldColumn *dictionary = held->items;
    const size_t size = kind_size(type.kind);
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < count; i++, values += size) {
        const int128 code = integer_at(held->plain.values, held->code_kind, first + i);
        if (!(nulls && nulls[i]) && (code < 0 || code >= held->item_count))
            return "a code that is not in its dictionary";
        if (nulls && (nulls[i] = nulls[i] || dictionary->holding == HELD_AS_NOTHING ||
                                 is_missing(dictionary->of_items, (uint64_t)code)))
            memset(values, 0, size);
        else if (dictionary->holding == HELD_PLAINLY)
            memcpy(values, dictionary->plain.values + (uint64_t)code * size, size);
        else
            problem = held_items_unpack(dictionary, type, dictionary->first_item + (uint64_t)code, 1, NULL, values);
    }
    return problem;
}

const char *held_items_unpack(const HeldColumn *held, Type type, uint64_t first, size_t count, uint8_t *nulls,
                              void *values) {
    switch (held->holding) {
    case HELD_AS_BITS:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)values)[i] = bit_at(held->plain.values, first + i);
        return NULL;
    case HELD_AS_NOTHING: memset(values, 0, count * kind_size(type.kind)); return NULL;
    case HELD_AS_HALVES:
        for (size_t i = 0; i < count; i++)
            ((float *)values)[i] = widen_half(held->plain.values + (first + i) * sizeof(uint16_t));
        return NULL;
    case HELD_AS_DECIMALS: return unpack_decimals(held, first, count, nulls, values);
    case HELD_BY_DICTIONARY: return look_up(held, type, first, count, nulls, values);
    default: break;
    }
    if (holding_is_of_times(held->holding))
        return held_times_unpack(held, first, count, nulls, type.unit, values);
    for (size_t i = 0; i < count; i++)
        ((Bytes *)values)[i] = nulls && nulls[i] ? (Bytes){0} : held_string(held, first + i);
    return NULL;
}
