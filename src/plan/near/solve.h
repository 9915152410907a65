// Works out what the comparisons of a condition imply: inequalities between operands, and balls.
#pragma once

#include "plan/near/distance.h"

enum { MOST_INEQUALITIES = 2 * MOST_AXES, MOST_BALLS = 4 };

// What does not fit is left out, which only admits more pairs.
typedef struct {
    Inequality inequalities[MOST_INEQUALITIES]; // each has operands of both sides, and nothing else
    uint32_t count;
    Ball balls[MOST_BALLS];
    uint32_t ball_count;
} Findings;

// Adds what `term`, a part of the condition, implies. False after a failure, as for a negative radius.
bool solve_term(const Sides *sides, const Expr *term, Findings *findings);
