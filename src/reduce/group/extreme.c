// min, max, any_value, arg_min and arg_max of numbers of up to 64 bits. A state keeps the highest score (choice.h),
// from which the value can be told. With a key, it keeps the highest pair of the key's score and the value's.
#include "reduce/group/choice.h"

enum { BEST, SEEN, STATE_WORDS };
enum { PAIR_VALUE, PAIR_KEY, PAIR_SEEN, PAIR_WORDS };

ALWAYS_INLINE uint64_t place_at(const char *values, size_t row, TypeKind kind) {
    uint64_t bits;
    memcpy(&bits, values + row * sizeof bits, sizeof bits);
    return word_place(kind, bits);
}

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    uint64_t *states = state_of(accumulator, 0);
    const void *values = arguments->values;
    const size_t words = accumulator->state_bytes / sizeof *states;
    const TypeKind kind = widened_kind(accumulator->arguments[0].kind);
    const uint64_t flip = choice_of(accumulator).flip;
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = states + ids[i] * words;
        state[BEST] = max_u64(state[BEST], place_at(values, i, kind) ^ flip);
        if (words > SEEN)
            state[SEEN] = true;
    }
    return true;
}

VECTORISED static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    uint64_t *state = state_of(accumulator, id);
    const void *values = arguments->values;
    const TypeKind kind = widened_kind(accumulator->arguments[0].kind);
    const uint64_t flip = choice_of(accumulator).flip;
    uint64_t best = state[BEST];
    if (kind == TYPE_FLOAT64)
        for (size_t i = 0; i < rows; i++)
            best = max_u64(best, place_at(values, i, TYPE_FLOAT64) ^ flip);
    else
        for (size_t i = 0; i < rows; i++)
            best = max_u64(best, place_at(values, i, TYPE_UINT64) ^ word_place(kind, flip));
    state[BEST] = best;
    if (has_tally(accumulator))
        state[SEEN] = true;
    return true;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const size_t words = accumulator->state_bytes / sizeof(uint64_t);
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = state_of(accumulator, ids[i]);
        for (size_t word = 0; word < words; word++)
            state[word] = max_u64(state[word], ((const uint64_t *)states)[i * words + word]);
    }
}

ALWAYS_INLINE void offer_pair(uint64_t *state, uint64_t key, uint64_t value) {
    const bool wins = ((uint128)key << 64 | value) > ((uint128)state[PAIR_KEY] << 64 | state[PAIR_VALUE]);
    state[PAIR_VALUE] = wins ? value : state[PAIR_VALUE];
    state[PAIR_KEY] = max_u64(key, state[PAIR_KEY]);
}

static bool update_pairs(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    Choice choice = choice_of(accumulator);
    choice.key.kind = widened_kind(choice.key.kind);
    uint64_t scores[BATCH_ROWS];
    choice_scores(&choice, arguments[1].values, rows, scores);
    uint64_t *states = state_of(accumulator, 0);
    const void *values = arguments[0].values;
    const size_t words = accumulator->state_bytes / sizeof *states;
    const TypeKind kind = widened_kind(choice.value.kind);
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = states + ids[i] * words;
        if (scores[i] < state[PAIR_KEY])
            continue;
        offer_pair(state, scores[i], ~place_at(values, i, kind));
        if (words > PAIR_SEEN)
            state[PAIR_SEEN] = true;
    }
    return true;
}

static void merge_pairs(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const size_t words = accumulator->state_bytes / sizeof(uint64_t);
    for (size_t i = 0; i < rows; i++) {
        const uint64_t *partial = (const uint64_t *)states + i * words;
        uint64_t *state = state_of(accumulator, ids[i]);
        offer_pair(state, partial[PAIR_KEY], partial[PAIR_VALUE]);
        if (words > PAIR_SEEN)
            state[PAIR_SEEN] |= partial[PAIR_SEEN];
    }
}

static void store_integer(void *values, size_t row, size_t size, uint64_t bits) {
    switch (size) {
    case 1: ((uint8_t *)values)[row] = (uint8_t)bits; break;
    case 2: ((uint16_t *)values)[row] = (uint16_t)bits; break;
    case 4: ((uint32_t *)values)[row] = (uint32_t)bits; break;
    default: ((uint64_t *)values)[row] = bits;
    }
}

static void store_float(void *values, size_t row, size_t size, uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    if (size == sizeof(float))
        ((float *)values)[row] = (float)value;
    else
        ((double *)values)[row] = value;
}

// Either kind of state starts with the value's score, and ends with the tally.
static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    const Choice choice = choice_of(accumulator);
    const size_t words = accumulator->state_bytes / sizeof(uint64_t);
    const size_t size = type_size(choice.value);
    const TypeKind kind = widened_kind(choice.value.kind);
    const uint64_t flip = choice.has_key ? UINT64_MAX : choice.flip;
    const bool tallies = has_tally(accumulator);
    const uint64_t *state = state_of(accumulator, first);
    for (size_t i = 0; i < rows; i++, state += words) {
        nulls[i] = tallies && !state[words - 1];
        const uint64_t bits = nulls[i] ? 0 : word_at_place(kind, state[0] ^ flip);
        if (kind == TYPE_FLOAT64)
            store_float(values, i, size, bits);
        else
            store_integer(values, i, size, bits);
    }
    return true;
}

const AccumulatorMethods EXTREME_METHODS = {.state_bytes = STATE_WORDS * sizeof(uint64_t),
                                            .tally_bytes = sizeof(uint64_t),
                                            .update = update,
                                            .update_one = update_one,
                                            .merge = merge,
                                            .finish = finish};

const AccumulatorMethods ARG_EXTREME_METHODS = {.state_bytes = PAIR_WORDS * sizeof(uint64_t),
                                                .tally_bytes = sizeof(uint64_t),
                                                .update = update_pairs,
                                                .merge = merge_pairs,
                                                .finish = finish};
