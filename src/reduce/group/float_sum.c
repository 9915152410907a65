// Sums and averages of floats. The sum is the true one, rounded once, and the average is that divided by the count.
#include "reduce/group/sum_states.h"

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    return sum_states_add(accumulator, 0, ids, arguments->values, rows, has_tally(accumulator));
}

static bool update_sole(Accumulator *accumulator, const Vector *arguments, size_t rows) {
    double room[BATCH_ROWS];
    if (has_tally(accumulator))
        *count_in_state(accumulator, SOLE_GROUP) += (int64_t)rows;
    return sum_add_all(sum_in_state(accumulator, SOLE_GROUP, 0), arguments->values, rows, room);
}

// False if the head does not settle it.
ALWAYS_INLINE bool finish_head(Head head, const Tail *tail, bool averages, int64_t count, double *result) {
    double sum;
    const bool rounds = head_rounds(head, tail, &sum);
    *result = averages && count ? sum / (double)count : sum;
    return rounds && (!averages || isfinite(sum));
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    const bool averages = accumulator->function == AGGREGATE_AVG;
    double *results = values;
    for (size_t i = 0; i < rows; i++) {
        const ExactSum sum = sum_in_state(accumulator, first + i, 0);
        const int64_t count = has_tally(accumulator) ? *count_in_state(accumulator, first + i) : 1;
        nulls[i] = count == 0;
        if (!finish_head(*sum.head, tail_of(sum.tails, sum.number), averages, count, &results[i]) &&
            !sum_divide(sum, averages && count ? (double)count : 1, &results[i]))
            return false;
    }
    return true;
}

// A state while it slides. The copies stay in registers, and go home only around the rare calls.
typedef struct {
    ExactSum home;
    Head head;
    const Tail *tail;
    int64_t count;
    bool going;
} Slider;

ALWAYS_INLINE void fetch(Slider *slider) {
    slider->head = *slider->home.head;
    slider->tail = tail_of(slider->home.tails, slider->home.number);
}

ALWAYS_INLINE void clear(Slider *slider) {
    if (slider->tail)
        sum_clear(slider->home);
    slider->head = (Head){0, 0};
    slider->count = 0;
}

ALWAYS_INLINE void move(Slider *slider, Vector vector, size_t row, int sign) {
    if (row_is_null(vector, row))
        return;
    const double value = ((const double *)vector.values)[row];
    slider->count += sign;
    if (head_add(&slider->head, sign < 0 ? -value : value))
        return;
    *slider->home.head = slider->head;
    slider->going &= sum_spill(slider->home, value, sign);
    fetch(slider);
}

ALWAYS_INLINE void give(Slider *slider, bool averages, double *result, uint8_t *null) {
    if (!slider->count)
        *null = true;
    if (__builtin_expect(finish_head(slider->head, slider->tail, averages, slider->count, result), 1))
        return;
    *slider->home.head = slider->head;
    slider->going &= sum_divide(slider->home, averages && slider->count ? (double)slider->count : 1, result);
    fetch(slider);
}

VECTORISED static bool slide_sum(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    const bool averages = accumulator->function == AGGREGATE_AVG;
    const Vector leaving = *slide.leaving;
    const Vector entering = *slide.entering;
    double *results = values;
    Slider slider = {sum_in_state(accumulator, id, 0), .count = *count_in_state(accumulator, id), .going = true};
    fetch(&slider);
    SLIDE_STEPS(&slide, step, row, clear(&slider), move(&slider, leaving, row, -1), move(&slider, entering, row, 1),
                if (results) give(&slider, averages, &results[step], &nulls[step]))
    *slider.home.head = slider.head;
    *count_in_state(accumulator, id) = slider.count;
    return slider.going;
}

const AccumulatorMethods FLOAT_SUM_METHODS = {.state_bytes = sizeof(Head) + sizeof(int64_t),
                                              .tally_bytes = sizeof(int64_t),
                                              .update = update,
                                              .update_sole = update_sole,
                                              .settle = sum_states_settle,
                                              .pack = sum_states_pack,
                                              .merge_packed = sum_states_merge,
                                              .finish = finish,
                                              .slide = slide_sum};
