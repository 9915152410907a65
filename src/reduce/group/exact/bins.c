#include "reduce/group/exact/bins.h"

#include "base/real_bits.h"

#include <assert.h>

// A float's place is the first six bits of its exponent. The outermost places would need pivots that are no floats.
enum { PLACE_SHIFT = 57, LAST_PLACE = 63, HALF_BITS = 42, MOST_PENDING = 1 << 20 };

// The cells stay in cache, and emptying them costs little beside the rows so far.
enum { MOST_CELLS = 1 << 15, ROWS_FOR_A_CELL = 64 };

typedef int64_t Cell __attribute__((vector_size(2 * sizeof(int64_t))));

// Places that hold all values but zeros. `first` is past `end` if there are only those.
VECTORISED static void find_places(const double *values, size_t rows, uint32_t *first, uint32_t *end) {
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (size_t i = 0; i < rows; i++) {
        const uint64_t size = bits_of_real(values[i]) & INT64_MAX;
        const uint32_t below = (uint32_t)((size - 1) >> 32);
        const uint32_t high = (uint32_t)(size >> 32);
        least = below < least ? below : least;
        most = high > most ? high : most;
    }
    *first = least >> (PLACE_SHIFT - 32);
    *end = (most >> (PLACE_SHIFT - 32)) + 1;
}

// A pivot is 1.5 * 2^52 units, so adding it rounds to a unit, and the sum's last bits count them.
VECTORISED static void add_rows(const Bins *bins, const uint32_t *ids, const double *values, size_t rows) {
    _Alignas(64) int64_t halves[BINNED_ROWS][2];
    _Alignas(64) uint32_t offsets[BINNED_ROWS];
    const uint32_t first = bins->first;
    const uint32_t states = bins->states;
    for (size_t i = 0; i < rows; i++) {
        const uint64_t place = bits_of_real(values[i]) & (uint64_t)LAST_PLACE << PLACE_SHIFT;
        const uint64_t low_pivot = place | (uint64_t)1 << 51;
        const uint64_t high_pivot = low_pivot + ((uint64_t)HALF_BITS << 52);
        const double high = values[i] + real_of_bits(high_pivot);
        const double low = (values[i] - (high - real_of_bits(high_pivot))) + real_of_bits(low_pivot);
        halves[i][0] = (int64_t)(bits_of_real(low) - low_pivot);
        halves[i][1] = (int64_t)(bits_of_real(high) - high_pivot);
        const uint32_t number = (uint32_t)(place >> PLACE_SHIFT);
        offsets[i] = (((number > first ? number : first) - first) * states + ids[i]) * (uint32_t)sizeof(Cell);
    }
    char *cells = bins->cells.data;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        Cell term;
        memcpy(&term, halves[i], sizeof term);
        *(Cell *)(cells + offsets[i]) += term;
    }
}

static bool add_units(ExactSum sum, int64_t count, double unit) {
    const double rounded = (double)count;
    return !count || (sum_add(sum, rounded * unit, 1) && sum_add(sum, (double)(count - (int64_t)rounded) * unit, 1));
}

bool bins_empty(Bins *bins, const SumColumn *column) {
    if (!bins->cells.size)
        return true;
    bins->cells.size = 0;
    for (uint32_t place = bins->first; place < bins->end; place++) {
        const Cell *cells = (const Cell *)bins->cells.data + (size_t)(place - bins->first) * bins->states;
        const double unit = real_of_bits((uint64_t)place << PLACE_SHIFT) * 0x1p-52;
        for (size_t id = 1; id < min_u64(bins->states, column->count); id++)
            if (!add_units(sum_in_column(column, id), cells[id][0], unit) ||
                !add_units(sum_in_column(column, id), cells[id][1], unit * (double)((int64_t)1 << HALF_BITS)))
                return false;
    }
    return true;
}

static bool pays(const Bins *bins, uint64_t cells) {
    return cells <= MOST_CELLS && cells * ROWS_FOR_A_CELL <= bins->rows;
}

// Makes cells for these places too, if they pay.
static bool lay_out(Bins *bins, const SumColumn *column, uint32_t first, uint32_t end, bool *has_room) {
    const bool has_cells = bins->cells.size > 0;
    *has_room = has_cells && first >= bins->first && end <= bins->end && column->count <= bins->states;
    first = has_cells && bins->first < first ? bins->first : first;
    end = has_cells && bins->end > end ? bins->end : end;
    const size_t states = column->count + column->count / 8;
    if (*has_room || first == 0 || end > LAST_PLACE || !pays(bins, (end - first) * states))
        return true;
    const size_t bytes = (end - first) * states * sizeof(Cell);
    if (!bins_empty(bins, column) || !buffer_extend(column->tails->arena.ctx, &bins->cells, bytes))
        return false;
    memset(bins->cells.data, 0, bytes);
    *bins = (Bins){bins->cells, first, end, (uint32_t)states, 0, bins->rows};
    *has_room = true;
    return true;
}

bool bins_add(Bins *bins, const SumColumn *column, const uint32_t *ids, const double *values, size_t rows) {
    assert(rows <= BINNED_ROWS);
    bins->rows += rows;
    if (!pays(bins, column->count))
        return sums_add(column, ids, values, rows);
    if (bins->pending >= MOST_PENDING && !bins_empty(bins, column))
        return false;
    uint32_t first = 0;
    uint32_t end = 0;
    find_places(values, rows, &first, &end);
    if (first >= end)
        return true;
    bool has_room = false;
    if (!lay_out(bins, column, first, end, &has_room))
        return false;
    bins->pending += (uint32_t)rows;
    if (has_room)
        add_rows(bins, ids, values, rows);
    return has_room || sums_add(column, ids, values, rows);
}

void bins_free(Bins *bins) {
    buffer_free(&bins->cells);
    *bins = (Bins){0};
}
