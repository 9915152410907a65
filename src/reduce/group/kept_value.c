// Aggregates that keep a copy of one value: min and max of strings and 128-bit integers, and the value of some row.
#include "reduce/group/methods.h"

typedef struct {
    char *data;      // a string's text, or the items; then their NULL flags. NULL until there is a value.
    size_t size;     // of the value, without the flags
    size_t capacity; // of `data`
} Kept;

static Bytes value_at(Type type, Vector vector, size_t row) {
    if (type.kind == TYPE_STRING)
        return ((const Bytes *)vector.values)[row];
    return (Bytes){(const char *)vector.values + row * type_size(type), type_size(type)};
}

// Room at least doubles, so what a group abandons is less than what it holds.
static bool keep(Accumulator *accumulator, Kept *kept, Vector arguments, size_t row) {
    const Bytes value = value_at(accumulator->argument, arguments, row);
    const size_t items = type_items(accumulator->argument);
    if (!kept->data || value.size + items > kept->capacity) {
        kept->capacity = max_u64(value.size + items, 2 * kept->capacity);
        kept->data = arena_bytes(&accumulator->values, kept->capacity);
        if (!kept->data)
            return false;
    }
    kept->size = value.size;
    memcpy(kept->data, value.data, value.size);
    for (size_t item = 0; item < items; item++)
        kept->data[value.size + item] = (char)(arguments.nulls && arguments.nulls[row * items + item]);
    return true;
}

static int compare(TypeKind kind, Vector arguments, size_t row, const Kept *kept) {
    if (kind == TYPE_STRING)
        return bytes_compare(((const Bytes *)arguments.values)[row], (Bytes){kept->data, kept->size});
    const int128 value = ((const int128 *)arguments.values)[row];
    int128 best;
    memcpy(&best, kept->data, sizeof best);
    return (value > best) - (value < best);
}

static bool update_some_row(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    for (size_t i = 0; i < rows; i++) {
        Kept *kept = state_of(accumulator, ids[i]);
        if (!kept->data && !keep(accumulator, kept, arguments, i))
            return false;
    }
    return true;
}

static bool update_extreme(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    Kept *states = state_of(accumulator, 0);
    const bool least = accumulator->function == AGGREGATE_MIN;
    for (size_t i = 0; i < rows; i++) {
        if (arguments.nulls && arguments.nulls[i])
            continue;
        Kept *kept = &states[ids[i]];
        const int order = kept->data ? compare(accumulator->argument.kind, arguments, i, kept) : 0;
        if ((!kept->data || (least ? order < 0 : order > 0)) && !keep(accumulator, kept, arguments, i))
            return false;
    }
    return true;
}

static bool finish(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls) {
    const size_t size = type_size(accumulator->result);
    const size_t items = type_items(accumulator->result);
    for (size_t i = 0; i < rows; i++) {
        const Kept *kept = (const Kept *)states + i;
        if (accumulator->result.kind == TYPE_STRING)
            ((Bytes *)values)[i] = (Bytes){kept->data ? kept->data : "", kept->size};
        else if (kept->data)
            memcpy((char *)values + i * size, kept->data, size);
        else
            memset((char *)values + i * size, 0, size);
        if (kept->data)
            memcpy(nulls + i * items, kept->data + kept->size, items);
        else
            memset(nulls + i * items, 1, items);
    }
    return true;
}

const AccumulatorMethods KEPT_EXTREME_METHODS = {sizeof(Kept), 0, true, update_extreme, NULL, NULL, finish};
const AccumulatorMethods SOME_ROW_METHODS = {sizeof(Kept), 0, true, update_some_row, NULL, NULL, finish};
