// Exact sums and averages of integers and times. Fewer than 2^63 values of 64 bits cannot overflow 128, so only wider
// ones are checked.
#include "reduce/group/methods.h"
#include "types/time_convert.h"

// Follows the sum in a state that has one.
typedef struct {
    uint64_t count;
    int64_t wraps; // the true sum is so many times 2^128 more; kept so that the order of rows cannot cause an error
} Tally;

static Tally *tally_of(int128 *sum) {
    return (Tally *)(sum + 1);
}

static void add_wide(int128 *sum, int128 value, Tally tally) {
    if (__builtin_add_overflow(*sum, value, sum))
        tally.wraps += value < 0 ? -1 : 1;
    tally_of(sum)->count += tally.count;
    tally_of(sum)->wraps += tally.wraps;
}

ALWAYS_INLINE void add_words(int128 *restrict sums, const uint32_t *ids, const int64_t *values, size_t rows,
                             bool is_signed, bool tallies) {
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        int128 *sum = sums + (size_t)ids[i] * (tallies ? 2 : 1);
        *sum += is_signed ? (int128)values[i] : (int128)(uint64_t)values[i];
        if (tallies)
            tally_of(sum)->count++;
    }
}

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    int128 *sums = state_of(accumulator, 0);
    const TypeKind kind = accumulator->arguments[0].kind;
    if (kind == TYPE_INT128)
        for (size_t i = 0; i < rows; i++)
            add_wide(state_of(accumulator, ids[i]), ((const int128 *)arguments->values)[i], (Tally){1, 0});
    else if (kind == TYPE_UINT64)
        add_words(sums, ids, arguments->values, rows, false, has_tally(accumulator));
    else if (has_tally(accumulator))
        add_words(sums, ids, arguments->values, rows, true, true);
    else
        add_words(sums, ids, arguments->values, rows, true, false);
    return true;
}

// Adds the halves of the words apart, which needs no carries. A bias makes signed values unsigned.
VECTORISED static int128 sum_words(const uint64_t *values, size_t rows, uint64_t bias) {
    uint64_t low = 0;
    uint64_t high = 0;
    for (size_t i = 0; i < rows; i++) {
        low += values[i] & UINT32_MAX;
        high += (values[i] ^ bias) >> 32;
    }
    return ((int128)high << 32) + low - (int128)bias * rows;
}

static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    int128 *sum = state_of(accumulator, id);
    const TypeKind kind = accumulator->arguments[0].kind;
    if (kind == TYPE_INT128) {
        for (size_t i = 0; i < rows; i++)
            add_wide(sum, ((const int128 *)arguments->values)[i], (Tally){1, 0});
        return true;
    }
    *sum += sum_words(arguments->values, rows, kind == TYPE_UINT64 ? 0 : (uint64_t)1 << 63);
    if (has_tally(accumulator))
        tally_of(sum)->count += rows;
    return true;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const int128 *partials = states;
    int128 *sums = state_of(accumulator, 0);
    if (has_tally(accumulator))
        for (size_t i = 0; i < rows; i++)
            add_wide(state_of(accumulator, ids[i]), partials[2 * i], *(const Tally *)&partials[2 * i + 1]);
    else
        for (size_t i = 0; i < rows; i++)
            sums[ids[i]] += partials[i];
}

static double average(int128 sum, Tally tally) {
    const int64_t exact = (int64_t)1 << 53;
    if (!tally.wraps && sum >= -exact && sum <= exact)
        return tally.count ? (double)(int64_t)sum / (double)(int64_t)tally.count : 0;
    return (double)(((long double)sum + (long double)tally.wraps * 0x1p128L) / tally.count);
}

static bool finish_time(const Accumulator *accumulator, int128 sum, uint64_t count, int64_t *value) {
    const Type type = accumulator->result;
    // The whole part and the rest are scaled apart, so that neither passes 128 bits.
    const int64_t ratio = unit_ratio(accumulator->arguments[0].unit, type.unit);
    if (accumulator->function == AGGREGATE_AVG && count)
        sum = sum / count * ratio + divide_rounding(sum % count * ratio, count);
    *value = (int64_t)sum;
    return count_fits(type.unit, sum) ||
           fail(accumulator->ctx, STATUS_FAILED, "%s() overflows %s, which holds %s",
                accumulator->function == AGGREGATE_AVG ? "avg" : "sum", type_name(type).text, time_range_text(type));
}

ALWAYS_INLINE bool finish_one(const Accumulator *accumulator, int128 sum, Tally tally, size_t row, void *values,
                              uint8_t *nulls) {
    nulls[row] = tally.count == 0;
    if (type_is_time(accumulator->result))
        return finish_time(accumulator, sum, tally.count, (int64_t *)values + row);
    if (accumulator->function == AGGREGATE_AVG) {
        ((double *)values)[row] = average(sum, tally);
        return true;
    }
    ((int128 *)values)[row] = sum;
    return !tally.wraps ||
           fail(accumulator->ctx, STATUS_FAILED, "sum() overflows 128 bits; cast its argument to DOUBLE");
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    int128 *sums = state_of(accumulator, first);
    if (!has_tally(accumulator))
        return memcpy(values, sums, rows * sizeof *sums);
    for (size_t i = 0; i < rows; i++)
        if (!finish_one(accumulator, sums[2 * i], *tally_of(&sums[2 * i]), i, values, nulls))
            return false;
    return true;
}

ALWAYS_INLINE void move(int128 *sum, Tally *tally, Vector vector, size_t row, TypeKind kind, bool leaves) {
    if (row_is_null(vector, row))
        return;
    const int128 value = kind == TYPE_INT128   ? ((const int128 *)vector.values)[row]
                         : kind == TYPE_UINT64 ? (int128)((const uint64_t *)vector.values)[row]
                                               : ((const int64_t *)vector.values)[row];
    const bool wrapped = leaves ? __builtin_sub_overflow(*sum, value, sum) : __builtin_add_overflow(*sum, value, sum);
    if (kind == TYPE_INT128 && wrapped)
        tally->wraps += (value < 0) == leaves ? 1 : -1;
    tally->count += leaves ? UINT64_MAX : 1;
}

// Takes steady steps of a sum of int64 without NULLs.
ALWAYS_INLINE SlidePlace run(int128 *home, const Slide *slide, SlidePlace place, bool drops, int128 *restrict results) {
    const int64_t *leaving = slide->leaving->values;
    const int64_t *entering = slide->entering->values;
    const size_t first = place.step;
    int128 sum = *home;
    for (; slide_is_steady(slide, place, drops); place = slide_after_steady(place, drops)) {
        sum += (int128)entering[place.end - slide->end] - (drops ? leaving[place.begin - slide->begin] : 0);
        results[place.step] = sum;
    }
    *home = sum;
    tally_of(home)->count += drops ? 0 : place.step - first;
    return place;
}

static __attribute__((noinline)) SlidePlace run_steady(int128 *sum, const Slide *shared, SlidePlace place,
                                                       int128 *results) {
    const Slide slide = *shared;
    return slide_is_steady(&slide, place, true) ? run(sum, &slide, place, true, results)
                                                : run(sum, &slide, place, false, results);
}

static bool slide_sum(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    const TypeKind kind = widened_kind(accumulator->arguments[0].kind);
    const bool may_run = values && kind == TYPE_INT64 && accumulator->result.kind == TYPE_INT128 &&
                         !slide.leaving->nulls && !slide.entering->nulls;
    int128 *sum = state_of(accumulator, id);
    Tally *tally = tally_of(sum);
    for (SlidePlace place = slide_start(&slide); place.step < slide.steps; place.step++) {
        if (may_run && (slide_is_steady(&slide, place, false) || slide_is_steady(&slide, place, true)))
            place = run_steady(sum, &slide, place, values);
        if (place.step == slide.steps)
            break;
        SLIDE_ROWS(&slide, place, row, (*sum = 0, *tally = (Tally){0}),
                   move(sum, tally, *slide.leaving, row, kind, true),
                   move(sum, tally, *slide.entering, row, kind, false))
        if (values && !finish_one(accumulator, *sum, *tally, place.step, values, nulls))
            return false;
    }
    return true;
}

const AccumulatorMethods INTEGER_SUM_METHODS = {.state_bytes = sizeof(int128) + sizeof(Tally),
                                                .tally_bytes = sizeof(Tally),
                                                .update = update,
                                                .update_one = update_one,
                                                .merge = merge,
                                                .finish = finish,
                                                .slide = slide_sum};
