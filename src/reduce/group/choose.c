// The best row of each of many frames that only go forward. A queue holds the rows of the frame that no later row of it
// is as good as, so the best is at its front. Each row enters and leaves once.
#include "reduce/group/choice.h"

#include <assert.h>

static bool is_better(const Choice *choice, const Vector *arguments, uint32_t row, uint32_t other) {
    const Candidate candidate = candidate_at(choice, arguments, row);
    const Candidate rival = candidate_at(choice, arguments, other);
    return choice_prefers(choice, &candidate, &rival);
}

bool accumulator_choose(Accumulator *accumulator, const Vector *arguments, const uint32_t *begins, const uint32_t *ends,
                        uint32_t frames, uint32_t *chosen) {
    assert(!accumulator_slides(accumulator) && accumulator->items == 1);
    const Choice choice = choice_of(accumulator);
    const size_t rows = frames ? ends[frames - 1] : 0;
    Buffer *room = &accumulator->scratch[1].values;
    if (!buffer_reserve(accumulator->ctx, room, rows * (sizeof(uint64_t) + sizeof(uint32_t))))
        return false;
    uint64_t *scores = (uint64_t *)room->data;
    uint32_t *queue = (uint32_t *)(scores + rows);
    choice_scores(&choice, arguments[choice.has_key].values, rows, scores);
    const bool scores_settle = accumulator->methods == &EXTREME_METHODS;
    const bool has_nulls = arguments[0].nulls || arguments[choice.has_key].nulls;
    size_t front = 0;
    size_t back = 0;
    uint32_t row = 0;
    for (uint32_t frame = 0; frame < frames; frame++) {
        for (row = row > begins[frame] ? row : begins[frame]; row < ends[frame]; row++) {
            if (has_nulls && !choice_counts(&choice, arguments, row))
                continue;
            while (back > front && scores[queue[back - 1]] <= scores[row] &&
                   (scores_settle || scores[queue[back - 1]] < scores[row] ||
                    !is_better(&choice, arguments, queue[back - 1], row)))
                back--;
            queue[back++] = row;
        }
        while (front < back && queue[front] < begins[frame])
            front++;
        chosen[frame] = front < back ? queue[front] : NO_ROW_CHOSEN;
    }
    return true;
}
