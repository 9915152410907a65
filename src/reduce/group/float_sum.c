// Sums and averages of floats. The sum is the true one, rounded once, and the average is that divided by the count.
#include "reduce/group/sum_states.h"

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    return sum_states_add(accumulator, 0, ids, arguments->values, rows, has_tally(accumulator));
}

static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    double room[BATCH_ROWS];
    if (has_tally(accumulator))
        *count_in_state(accumulator, id) += (int64_t)rows;
    return sum_add_all(sum_in_state(accumulator, id, 0), arguments->values, rows, room);
}

static bool update_range(Accumulator *accumulator, size_t first, Vector argument, size_t rows) {
    const SumColumn column = sum_column(accumulator, 0);
    return sums_add_range(&column, first, argument.values, argument.nulls, rows);
}

// False if the head does not settle it.
ALWAYS_INLINE bool finish_head(Head head, const Tail *tail, bool averages, int64_t count, double *result) {
    double sum;
    const bool rounds = head_rounds(head, tail, &sum);
    *result = averages && count ? sum / (double)count : sum;
    return rounds && (!averages || isfinite(sum));
}

ALWAYS_INLINE bool finish_one(ExactSum sum, bool averages, int64_t count, double *result, uint8_t *null) {
    *null = count == 0;
    return finish_head(*sum.head, tail_of(sum.tails, sum.number), averages, count, result) ||
           sum_divide(sum, averages && count ? (double)count : 1, result);
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    const bool averages = accumulator->function == AGGREGATE_AVG;
    const bool tallies = has_tally(accumulator);
    const SumColumn column = sum_column(accumulator, 0);
    for (size_t i = 0; i < rows; i++)
        if (!finish_one(sum_in_column(&column, first + i), averages,
                        tallies ? *count_in_state(accumulator, first + i) : 1, (double *)values + i, &nulls[i]))
            return false;
    return true;
}

// Takes steady steps without NULLs, for as long as the head alone changes.
ALWAYS_INLINE SlidePlace run(Accumulator *accumulator, size_t id, const Slide *slide, SlidePlace place, bool drops,
                             bool averages, double *restrict results) {
    const double *leaving = slide->leaving->values;
    const double *entering = slide->entering->values;
    const ExactSum sum = sum_in_state(accumulator, id, 0);
    const Tail *tail = tail_of(sum.tails, sum.number);
    Head head = *sum.head;
    int64_t count = *count_in_state(accumulator, id);
    for (; slide_is_steady(slide, place, drops); place = slide_after_steady(place, drops)) {
        Head next = head;
        if ((drops && !head_add(&next, -leaving[place.begin - slide->begin])) ||
            !head_add(&next, entering[place.end - slide->end]) ||
            !finish_head(next, tail, averages, count + !drops, &results[place.step]))
            break;
        head = next;
        count += !drops;
    }
    *sum.head = head;
    *count_in_state(accumulator, id) = count;
    return place;
}

VECTORISED static SlidePlace run_steady(Accumulator *accumulator, size_t id, const Slide *shared, SlidePlace place,
                                        double *results) {
    const Slide slide = *shared;
    const bool averages = accumulator->function == AGGREGATE_AVG;
    return slide_is_steady(&slide, place, true) ? run(accumulator, id, &slide, place, true, averages, results)
           : averages                           ? run(accumulator, id, &slide, place, false, true, results)
                                                : run(accumulator, id, &slide, place, false, false, results);
}

ALWAYS_INLINE bool move(ExactSum sum, int64_t *count, const Vector *vector, size_t row, int sign) {
    if (row_is_null(*vector, row))
        return true;
    *count += sign;
    return sum_add(sum, ((const double *)vector->values)[row], sign);
}

static bool slide_sum(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    const bool averages = accumulator->function == AGGREGATE_AVG;
    const bool may_run = values && !slide.leaving->nulls && !slide.entering->nulls;
    const ExactSum sum = sum_in_state(accumulator, id, 0);
    int64_t *count = count_in_state(accumulator, id);
    bool going = true;
    for (SlidePlace place = slide_start(&slide); going && place.step < slide.steps; place.step++) {
        if (may_run && (slide_is_steady(&slide, place, false) || slide_is_steady(&slide, place, true)))
            place = run_steady(accumulator, id, &slide, place, values);
        if (place.step == slide.steps)
            break;
        SLIDE_ROWS(&slide, place, row, (sum_clear(sum), *count = 0), going &= move(sum, count, slide.leaving, row, -1),
                   going &= move(sum, count, slide.entering, row, 1))
        going &= !values || finish_one(sum, averages, *count, (double *)values + place.step, &nulls[place.step]);
    }
    return going;
}

const AccumulatorMethods FLOAT_SUM_METHODS = {.state_bytes = sizeof(Head) + sizeof(int64_t),
                                              .tally_bytes = sizeof(int64_t),
                                              .update = update,
                                              .update_one = update_one,
                                              .update_range = update_range,
                                              .settle = sum_states_settle,
                                              .pack = sum_states_pack,
                                              .merge_packed = sum_states_merge,
                                              .finish = finish,
                                              .slide = slide_sum};
