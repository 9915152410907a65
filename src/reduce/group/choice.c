#include "reduce/group/choice.h"

Choice choice_of(const Accumulator *accumulator) {
    const AggregateFunction function = accumulator->function;
    const bool has_key = accumulator->argument_count > 1;
    return (Choice){accumulator->arguments[0], accumulator->arguments[has_key], has_key,
                    function == AGGREGATE_MAX || function == AGGREGATE_ARG_MAX ? 0 : UINT64_MAX};
}

// Adding zero turns -0.0 into 0.0.
ALWAYS_INLINE uint64_t float_place(double value, bool is_key) {
    const double normal = !is_key ? value : isnan(value) ? (double)NAN : value + 0;
    uint64_t bits;
    memcpy(&bits, &normal, sizeof bits);
    return word_place(TYPE_FLOAT64, bits);
}

static uint64_t text_place(Bytes text) {
    if (text.size >= sizeof(uint64_t))
        return __builtin_bswap64(load_little_endian(text.data));
    uint64_t place = 0;
    for (size_t i = 0; i < text.size; i++)
        place |= (uint64_t)(uint8_t)text.data[i] << (56 - 8 * i);
    return place;
}

ALWAYS_INLINE uint64_t wide_place(int128 value) {
    return value < INT64_MIN ? 0 : value > INT64_MAX ? UINT64_MAX : (uint64_t)value ^ SCORE_SIGN;
}

#define PLACES(Item, place)                                                                                            \
    for (size_t i = 0; i < count; i++) {                                                                               \
        Item value;                                                                                                    \
        memcpy(&value, items + i * sizeof value, sizeof value);                                                        \
        places[i] = (place) ^ flip;                                                                                    \
    }                                                                                                                  \
    break

// Strings and 128-bit integers may share a place.
ALWAYS_INLINE void find_places(TypeKind kind, bool is_key, uint64_t flip, const char *items, size_t count,
                               uint64_t *restrict places) {
    switch (kind) {
    case TYPE_INT8: PLACES(int8_t, wide_place(value));
    case TYPE_INT16: PLACES(int16_t, wide_place(value));
    case TYPE_INT32: PLACES(int32_t, wide_place(value));
    case TYPE_INT64: PLACES(uint64_t, value ^ SCORE_SIGN);
    case TYPE_UINT16: PLACES(uint16_t, value);
    case TYPE_UINT32: PLACES(uint32_t, value);
    case TYPE_UINT64: PLACES(uint64_t, value);
    case TYPE_INT128: PLACES(int128, wide_place(value));
    case TYPE_FLOAT32: PLACES(float, float_place((double)value, is_key));
    case TYPE_FLOAT64: PLACES(double, float_place(value, is_key));
    case TYPE_STRING: PLACES(Bytes, text_place(value));
    default: PLACES(uint8_t, value);
    }
}

VECTORISED static void score_scalars(const Choice *choice, const void *keys, size_t rows, uint64_t *scores) {
    find_places(choice->key.kind, choice->has_key, choice->flip, keys, rows, scores);
}

void choice_scores(const Choice *choice, const void *keys, size_t rows, uint64_t *scores) {
    if (choice->key.length)
        memset(scores, 0, rows * sizeof *scores);
    else
        score_scalars(choice, keys, rows, scores);
}

static int128 item_place(TypeKind kind, bool is_key, const char *item) {
    int128 wide = 0;
    uint64_t place = 0;
    if (kind == TYPE_INT128)
        memcpy(&wide, item, sizeof wide);
    else
        find_places(kind, is_key, 0, item, 1, &place);
    return wide + place;
}

// Arrays go by their first unequal item, and a NULL comes last.
static int compare(Type type, bool is_key, Datum a, Datum b) {
    if (type.kind == TYPE_STRING)
        return bytes_compare(a.bytes, b.bytes);
    const size_t size = kind_size(type.kind);
    for (size_t item = 0; item < type_items(type); item++) {
        const bool lacks[] = {a.nulls && a.nulls[item], b.nulls && b.nulls[item]};
        if (lacks[0] != lacks[1])
            return lacks[0] ? 1 : -1;
        const int128 first = item_place(type.kind, is_key, a.bytes.data + item * size);
        const int128 second = item_place(type.kind, is_key, b.bytes.data + item * size);
        if (!lacks[0] && first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

bool choice_prefers(const Choice *choice, const Candidate *candidate, const Candidate *rival) {
    const int order = compare(choice->key, choice->has_key, candidate->key, rival->key);
    if (order)
        return (order < 0) == (choice->flip != 0);
    return choice->has_key && compare(choice->value, false, candidate->value, rival->value) < 0;
}
