// Distances between a position of each side, however they are spelled, and the balls that bounds on them make.
#pragma once

#include "plan/near/inequality.h"
#include "reduce/near/nearness.h"

typedef struct {
    Ball ball;        // with no radius yet
    double slack;     // what underflow or the folding into a box may take off the distance
    bool is_function; // one of those that refuse a negative radius
    bool is_whole;    // the ball's distance is this one, and not just a lower bound
} Distance;

// The `x` of x * x or of x ^ 2, or NULL.
const Expr *squared_part(const Expr *expr);

// The `x` of sqrt(x) or of x ^ 0.5, or NULL.
const Expr *rooted_part(const Expr *expr);

// Whether it is a sum of squares, or one square.
bool is_sum_of_squares(const Expr *expr);

// A function of distance, the root of a sum of squared differences, or hypot() of differences.
bool distance_find(const Sides *sides, const Expr *expr, Distance *distance);

// The magnitude of one difference of numbers or times.
bool distance_on_line(const Sides *sides, const Expr *difference, Distance *distance);

bool balls_have_one_metric(const Ball *a, const Ball *b);

// The ball in which distance + `rest` <= 0. No term of `rest` reads both sides.
bool ball_within(const Sides *sides, const Distance *distance, const Inequality *rest, Ball *ball);
