// min and max of numbers of up to 64 bits. Each value becomes an unsigned score, inverted for min, and a state keeps
// the highest. The order is total, with -0.0 below 0.0 and one NaN above all, so the order of rows cannot matter.
#include "reduce/group/methods.h"

enum { BEST, SEEN, STATE_ITEMS };

static const uint64_t SIGN = (uint64_t)1 << 63;
static const uint64_t INFINITY_BITS = (uint64_t)0x7ff << 52;
static const uint64_t NAN_BITS = (uint64_t)0xfff << 51;

// The bits that turn an integer, or a float's ordered_bits(), into its score and back.
static uint64_t score_mask(const Accumulator *accumulator) {
    return (accumulator->argument.kind == TYPE_UINT64 ? 0 : SIGN) ^ -(uint64_t)(accumulator->function == AGGREGATE_MIN);
}

// Makes floats compare as signed integers do. It is its own inverse.
static uint64_t ordered_bits(uint64_t bits) {
    return bits ^ (-(bits >> 63) >> 1);
}

ALWAYS_INLINE uint64_t score_at(const char *values, size_t row, bool floats, uint64_t mask) {
    uint64_t bits;
    memcpy(&bits, values + row * sizeof bits, sizeof bits);
    return (floats ? ordered_bits((bits & ~SIGN) > INFINITY_BITS ? NAN_BITS : bits) : bits) ^ mask;
}

static bool update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    uint64_t *states = state_of(accumulator, 0);
    const size_t items = accumulator->state_bytes / sizeof *states;
    const bool floats = kind_is_float(accumulator->argument.kind);
    const uint64_t mask = score_mask(accumulator);
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = states + ids[i] * items;
        state[BEST] = max_u64(state[BEST], score_at(arguments.values, i, floats, mask));
        if (items > SEEN)
            state[SEEN] = true;
    }
    return true;
}

VECTORISED static void update_sole(Accumulator *accumulator, Vector arguments, size_t rows) {
    uint64_t *state = state_of(accumulator, SOLE_GROUP);
    const uint64_t mask = score_mask(accumulator);
    uint64_t best = state[BEST];
    if (kind_is_float(accumulator->argument.kind))
        for (size_t i = 0; i < rows; i++)
            best = max_u64(best, score_at(arguments.values, i, true, mask));
    else
        for (size_t i = 0; i < rows; i++)
            best = max_u64(best, score_at(arguments.values, i, false, mask));
    state[BEST] = best;
    state[SEEN] = true;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const size_t items = accumulator->state_bytes / sizeof(uint64_t);
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = state_of(accumulator, ids[i]);
        for (size_t item = 0; item < items; item++)
            state[item] = max_u64(state[item], ((const uint64_t *)states)[i * items + item]);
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

static bool finish(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls) {
    const size_t items = accumulator->state_bytes / sizeof(uint64_t);
    const size_t size = type_size(accumulator->result);
    const uint64_t mask = score_mask(accumulator);
    for (size_t i = 0; i < rows; i++) {
        const uint64_t *state = (const uint64_t *)states + i * items;
        nulls[i] = items > SEEN && !state[SEEN];
        const uint64_t bits = nulls[i] ? 0 : state[BEST] ^ mask;
        if (kind_is_float(accumulator->result.kind))
            store_float(values, i, size, ordered_bits(bits));
        else
            store_integer(values, i, size, bits);
    }
    return true;
}

const AccumulatorMethods EXTREME_METHODS = {
    STATE_ITEMS * sizeof(uint64_t), sizeof(uint64_t), false, update, update_sole, merge, finish};
