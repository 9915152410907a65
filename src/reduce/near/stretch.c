#include "reduce/near/stretch.h"

#include "reduce/near/items.h"

#include <float.h>
#include <math.h>

// A condition that rounds by more than this computes in float32.
static const double FINEST_FLOAT32_SLACK = 0x1p-30;

// A few terms of this size still add up within an int128.
static const double LARGEST_TERM = 0x1p120;

VECTORISED static void add_term(double *restrict sums, double *restrict sizes, const double *restrict values,
                                double factor, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += values[i] * factor;
        sizes[i] += fabs(values[i] * factor);
    }
}

// Where the condition's own arithmetic could overflow, or infinities cancel, nothing is known of the end.
VECTORISED static void finish_real(const StretchEnd *end, const double *restrict sums, const double *restrict sizes,
                                   size_t count, int64_t *restrict keys) {
    const double shift = end->shift.real;
    const double slack = end->outward * end->slack;
    const double open = end->outward * (double)INFINITY;
    const double safe = (end->slack > FINEST_FLOAT32_SLACK ? (double)FLT_MAX : DBL_MAX) / 2;
    for (size_t i = 0; i < count; i++) {
        const double size = sizes[i] + fabs(shift);
        const double sum = sums[i] + shift;
        const double place = size < safe ? sum + slack * size : isinf(size) ? sum : open;
        keys[i] = key_of_real(isnan(place) ? open : place);
    }
}

VECTORISED static void finish_exact_real(const double *restrict values, double factor, int64_t step, size_t count,
                                         int64_t *restrict keys) {
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of_real(values[i] * factor) + step;
}

static void real_keys(const StretchEnd *end, const RowBatch *batch, double *room, int64_t *keys, uint32_t *present) {
    double *sums = room + ROW_BATCH;
    double *sizes = sums + ROW_BATCH;
    if (end->slack == 0) {
        items_read_reals(end->items, batch, room, present);
        finish_exact_real(room, (double)end->factors[0], end->is_stepped ? -end->outward : 0, batch->count, keys);
        return;
    }
    memset(sums, 0, batch->count * sizeof *sums);
    memset(sizes, 0, batch->count * sizeof *sizes);
    for (uint32_t i = 0; i < end->count; i++) {
        items_read_reals(&end->items[i], batch, room, present);
        add_term(sums, sizes, room, (double)end->factors[i], batch->count);
    }
    finish_real(end, sums, sizes, batch->count, keys);
}

static int64_t open_key(const StretchEnd *end) {
    return end->outward < 0 ? INT64_MIN : INT64_MAX;
}

static int128 rounded_outwards(const StretchEnd *end, double real) {
    return (int128)(end->outward < 0 ? floor(real) : ceil(real));
}

static int64_t integer_key(const StretchEnd *end, const char *row, uint32_t *present) {
    int128 sum = end->shift.integer;
    double size = end->slack > 0 ? fabs((double)sum) : 0;
    bool is_open = false;
    for (uint32_t i = 0; i < end->count; i++) {
        const TypeKind kind = end->items[i].kind;
        Value value;
        *present &= item_read(&end->items[i], row, &value);
        if (kind != TYPE_INT128 && !kind_is_float(kind) && end->slack == 0) {
            is_open |= __builtin_add_overflow(sum, value.integer * end->factors[i], &sum);
            continue;
        }
        const double term = (kind_is_float(kind) ? value.real : (double)value.integer) * (double)end->factors[i];
        if (!(fabs(term) < LARGEST_TERM))
            is_open = true;
        else if (kind_is_float(kind))
            sum += rounded_outwards(end, term + (llabs(end->factors[i]) > 1) * end->outward * fabs(term) * DBL_EPSILON);
        else
            sum += value.integer * end->factors[i];
        size += fabs(term);
    }
    if (!is_open && end->slack > 0)
        sum += rounded_outwards(end, end->outward * end->slack * size);
    return is_open ? open_key(end) : sum < INT64_MIN ? INT64_MIN : sum > INT64_MAX ? INT64_MAX : (int64_t)sum;
}

VECTORISED static void flip_and_shift(int64_t *keys, size_t count, int64_t flip, int64_t shift) {
    const int64_t least = shift < 0 ? INT64_MIN - shift : INT64_MIN;
    const int64_t most = shift > 0 ? INT64_MAX - shift : INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = keys[i] ^ flip;
        keys[i] = (key < least ? least : key > most ? most : key) + shift;
    }
}

// The usual end: one integer, with a sign and a shift. Flipping its bits gives one less than its negative.
static bool plain_integer_keys(const StretchEnd *end, const RowBatch *batch, int64_t *keys, uint32_t *present) {
    const TypeKind kind = end->items->kind;
    const int64_t factor = end->factors[0];
    if (end->count > 1 || end->slack > 0 || llabs(factor) != 1 || kind == TYPE_INT128 || kind_is_float(kind))
        return false;
    const int128 shift = end->shift.integer + (factor < 0) - (kind == TYPE_UINT64 ? (int128)INT64_MIN * factor : 0);
    if (shift < INT64_MIN || shift > INT64_MAX)
        return false;
    items_read_integers(end->items, batch, keys, present);
    if (shift || factor < 0)
        flip_and_shift(keys, batch->count, factor < 0 ? -1 : 0, (int64_t)shift);
    return true;
}

void stretch_keys(const Stretch *stretch, uint32_t which, const RowBatch *batch, double *room, int64_t *keys,
                  uint32_t *present) {
    const StretchEnd *end = &stretch->ends[which];
    if (end->is_open) {
        const int64_t key = stretch->is_real ? key_of_real(end->outward * (double)INFINITY) : open_key(end);
        for (uint32_t i = 0; i < batch->count; i++)
            keys[i] = key;
    } else if (stretch->is_real) {
        real_keys(end, batch, room, keys, present);
    } else if (!plain_integer_keys(end, batch, keys, present)) {
        for (uint32_t i = 0; i < batch->count; i++)
            keys[i] = integer_key(end, batch->rows[i], &present[i]);
    }
}
