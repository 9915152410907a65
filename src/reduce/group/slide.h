// Moving one state of an aggregate along frames that only go forward. Rows enter at one end and leave at the other, so
// a frame costs what it differs from the last by, whatever its length. Only exact states can give rows back.
#pragma once

#include "data/batch.h"

// The state holds the rows from `begin` up to `end`. Positions are those of any one numbering of the rows.
typedef struct {
    uint64_t begin, end;
    const Vector *leaving;  // the arguments of the rows from `begin` on; NULL where no step drops only some rows
    const Vector *entering; // those from `end` on
    uint32_t leaving_rows, entering_rows; // in those; at most BATCH_ROWS
    const uint64_t *begins, *ends;        // the frame after each step; neither descends, and no frame is negative
    uint32_t steps;                       // at most BATCH_ROWS
} Slide;

// How far a slide has come: the next step, and the rows that the state holds.
typedef struct {
    size_t step;
    uint64_t begin, end;
} SlidePlace;

static inline SlidePlace slide_start(const Slide *slide) {
    return (SlidePlace){0, slide->begin, slide->end};
}

// Whether there is a next step, in which one row enters, and one of several leaves or none does. Most steps are such,
// and a loop of their own makes them several times faster.
ALWAYS_INLINE bool slide_is_steady(const Slide *slide, SlidePlace place, bool drops) {
    return place.step < slide->steps && slide->ends[place.step] == place.end + 1 &&
           slide->begins[place.step] == place.begin + drops && (!drops || place.begin + 1 < place.end);
}

static inline SlidePlace slide_after_steady(SlidePlace place, bool drops) {
    return (SlidePlace){place.step + 1, place.begin + drops, place.end + 1};
}

// Moves the rows of any one step, for a loop to be inlined with. Rows are counted in `leaving` and in `entering`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements
#define SLIDE_ROWS(slide, place, row, clear, remove, add)                                                              \
    if ((slide)->begins[place.step] >= place.end && (slide)->begins[place.step] > place.begin) {                       \
        clear;                                                                                                         \
        place.begin = place.end = (slide)->begins[place.step];                                                         \
    }                                                                                                                  \
    for (; place.begin < (slide)->begins[place.step]; place.begin++) {                                                 \
        const size_t row = place.begin - (slide)->begin;                                                               \
        remove;                                                                                                        \
    }                                                                                                                  \
    for (; place.end < (slide)->ends[place.step]; place.end++) {                                                       \
        const size_t row = place.end - (slide)->end;                                                                   \
        add;                                                                                                           \
    }

// All the steps.
#define SLIDE_STEPS(slide, number, row, clear, remove, add, finish)                                                    \
    for (SlidePlace place_ = slide_start(slide); place_.step < (slide)->steps; place_.step++) {                        \
        const size_t number = place_.step;                                                                             \
        SLIDE_ROWS(slide, place_, row, clear, remove, add)                                                             \
        finish;                                                                                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)
