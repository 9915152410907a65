// What ASOF and NEAREST add to the findings of their condition. Each function fills in the ball and the bands.
#pragma once

#include "plan/near/solve.h"

// The findings are tidy.
bool describe_as_of(const Sides *sides, const Expr *order, const Findings *findings, Nearness *nearness);

// `nearness` has its distance, and the best ball of the findings if they have one.
bool describe_nearest(const Sides *sides, Findings *findings, Nearness *nearness);
