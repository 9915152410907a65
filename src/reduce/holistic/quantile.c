#include "reduce/holistic/quantile.h"

#include "reduce/holistic/ordinal.h"
#include "types/time_convert.h"

#include <float.h>
#include <math.h>

Quantile quantile_for(AggregateFunction function, const AggregateOptions *options, Type argument, Type result) {
    static const double half = 0.5;
    const bool is_median = function == AGGREGATE_MEDIAN;
    const bool interpolates = function != AGGREGATE_QUANTILE_DISC && !type_is(argument, CLASS_BOOL | CLASS_TEXT);
    return (Quantile){argument,
                      result,
                      is_median ? &half : options->fractions,
                      is_median ? 1 : options->fraction_count,
                      interpolates,
                      options_descend(options)};
}

// A little less, so that 0.55 of 100 values are 55, though the float64 0.55 is a little more than that.
double quantile_share(double fraction) {
    return fraction * (1 - 2 * DBL_EPSILON);
}

typedef struct {
    uint64_t place;
    double beyond; // from 0 up to 1
} Position;

static Position position_of(const Quantile *quantile, double fraction, uint64_t count) {
    if (!quantile->interpolates)
        return (Position){clamp_u64((uint64_t)ceil((double)count * quantile_share(fraction)), 1, count) - 1, 0};
    const double exact = (double)(count - 1) * fraction;
    return (Position){(uint64_t)exact, exact - (double)(uint64_t)exact};
}

void quantile_places(const Quantile *quantile, uint64_t count, uint64_t *places) {
    for (uint32_t i = 0; i < quantile->count; i++, places += PLACES_PER_FRACTION) {
        const Position at = position_of(quantile, quantile->fractions[i], count);
        const uint64_t next = at.place + (at.beyond > 0);
        places[0] = quantile->descending ? count - 1 - at.place : at.place;
        places[1] = quantile->descending ? count - 1 - next : next;
    }
}

// This form cannot overflow. Its rounding could leave the two values, and so is held between them.
static double between_reals(double from, double to, double weight) {
    const double mixed = weight > 0 ? from * (1 - weight) + to * weight : from;
    const double least = from < to ? from : to;
    const double greatest = from < to ? to : from;
    return isnan(mixed) ? (double)NAN : mixed < least ? least : mixed > greatest ? greatest : mixed;
}

// Halves go to the later time.
static bool between_times(Context *ctx, const Quantile *quantile, const int64_t *ends, double weight, int64_t *time) {
    const int128 ratio = unit_ratio(quantile->argument.unit, quantile->result.unit);
    const int128 distance = ((int128)ends[1] - ends[0]) * ratio;
    const int128 mixed = ends[0] * ratio + (int128)floorl((long double)distance * weight + 0.5L);
    *time = (int64_t)mixed;
    return (mixed > NOT_A_TIME && mixed <= INT64_MAX) ||
           fail(ctx, STATUS_FAILED, "a quantile is out of range for %s; quantile_disc() keeps the unit",
                type_name(type_of_item(quantile->result)).text);
}

bool quantile_finish(Context *ctx, const Quantile *quantile, uint64_t count, const int64_t *found,
                     const VectorBuffer *results, size_t row) {
    const TypeKind kind = quantile->argument.kind;
    void *values = results->values.data;
    if (!count)
        memset(results->values.data + row * type_size(quantile->result), 0, type_size(quantile->result));
    for (size_t i = 0, at = row * quantile->count; i < quantile->count; i++, at++, found += PLACES_PER_FRACTION) {
        results->nulls.data[at] = (char)(count == 0);
        if (!count)
            continue;
        if (!quantile->interpolates) {
            ordinal_store(kind, found[0], values, at);
            continue;
        }
        const double weight = position_of(quantile, quantile->fractions[i], count).beyond;
        if (type_is_time(quantile->argument)) {
            if (!between_times(ctx, quantile, found, weight, (int64_t *)values + at))
                return false;
            continue;
        }
        const double real = between_reals(ordinal_real(kind, found[0]), ordinal_real(kind, found[1]), weight);
        if (kind == TYPE_FLOAT32)
            ((float *)values)[at] = (float)real;
        else
            ((double *)values)[at] = real;
    }
    return true;
}

Vector results_vector(const VectorBuffer *results, Type type, size_t rows) {
    const uint8_t *nulls = (const uint8_t *)results->nulls.data;
    return (Vector){results->values.data, memchr(nulls, 1, rows * type_items(type)) ? nulls : NULL};
}
