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

// The steps of a slide, for a loop to be inlined with. Rows are counted in `leaving` and in `entering`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements
#define SLIDE_STEPS(slide, step, row, clear, remove, add, finish)                                                      \
    for (uint64_t step = 0, from_ = (slide)->begin, to_ = (slide)->end; step < (slide)->steps; step++) {               \
        if ((slide)->begins[step] >= to_ && (slide)->begins[step] > from_) {                                           \
            clear;                                                                                                     \
            from_ = to_ = (slide)->begins[step];                                                                       \
        }                                                                                                              \
        for (; from_ < (slide)->begins[step]; from_++) {                                                               \
            const size_t row = from_ - (slide)->begin;                                                                 \
            remove;                                                                                                    \
        }                                                                                                              \
        for (; to_ < (slide)->ends[step]; to_++) {                                                                     \
            const size_t row = to_ - (slide)->end;                                                                     \
            add;                                                                                                       \
        }                                                                                                              \
        finish;                                                                                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)
