#include "reduce/group/sum_states.h"

bool sum_states_add(Accumulator *accumulator, size_t which, const uint32_t *ids, const double *values, size_t rows,
                    bool counts) {
    const size_t words = accumulator->state_bytes / sizeof(int64_t);
    if (counts) {
        int64_t *tallies = count_in_state(accumulator, 0);
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            tallies[ids[i] * words]++;
    }
    const SumColumn column = sum_column(accumulator, which);
    return bins_add(&accumulator->bins[which], &column, ids, values, rows);
}

bool sum_states_settle(Accumulator *accumulator) {
    for (size_t which = 0; which < sums_in_state(accumulator); which++) {
        const SumColumn column = sum_column(accumulator, which);
        if (!bins_empty(&accumulator->bins[which], &column))
            return false;
    }
    return true;
}

static bool has_tails(const Tails *tails, size_t first, size_t count) {
    for (size_t i = 0; tails->pointers.size && i < count; i++)
        if (tail_of(tails, first + i))
            return true;
    return false;
}

bool sum_states_pack(Accumulator *accumulator, size_t first, size_t rows, Bytes *partials) {
    const size_t bytes = accumulator->items * accumulator->state_bytes;
    const size_t sums = accumulator->items * sums_in_state(accumulator);
    Buffer *copies = &accumulator->scratch[1].values;
    copies->size = 0;
    for (size_t i = 0; i < rows; i++) {
        const size_t group = first + i;
        const size_t start = copies->size;
        partials[i] = (Bytes){state_of(accumulator, group * accumulator->items), bytes};
        if (!has_tails(&accumulator->tails, group * sums, sums))
            continue;
        if (!buffer_append(accumulator->ctx, copies, partials[i].data, bytes))
            return false;
        for (uint32_t label = 0; label < sums; label++)
            if (!tail_pack(&accumulator->tails, group * sums + label, label, copies))
                return false;
        partials[i] = (Bytes){NULL, copies->size - start};
    }
    // The copies have stopped moving.
    for (size_t i = 0, start = 0; start < copies->size; i++)
        if (!partials[i].data) {
            partials[i].data = copies->data + start;
            start += partials[i].size;
        }
    return true;
}

static bool merge_state(Accumulator *accumulator, size_t id, const char *other) {
    const size_t sums = sums_in_state(accumulator);
    for (size_t which = 0; which < sums; which++) {
        const ExactSum sum = sum_in_state(accumulator, id, which);
        Head head;
        memcpy(&head, other + which * sizeof head, sizeof head);
        if (!sum_add(sum, head.high, 1) || !sum_add(sum, head.low, 1))
            return false;
    }
    if (has_tally(accumulator)) {
        int64_t count;
        memcpy(&count, other + sums * sizeof(Head), sizeof count);
        *count_in_state(accumulator, id) += count;
    }
    return true;
}

bool sum_states_merge(Accumulator *accumulator, const uint32_t *ids, const Bytes *partials, size_t rows) {
    const size_t items = accumulator->items;
    for (size_t i = 0; i < rows; i++) {
        Bytes rest = partials[i];
        for (size_t item = 0; item < items; item++, rest = bytes_after(rest, accumulator->state_bytes))
            if (!merge_state(accumulator, ids[i] * items + item, rest.data))
                return false;
        if (rest.size && !tails_merge(&accumulator->tails, ids[i] * items * sums_in_state(accumulator), rest))
            return false;
    }
    return true;
}
