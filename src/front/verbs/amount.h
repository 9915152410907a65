// A number with a unit, as people type it: 1arcsec, 0.5 deg, 30m, 5min.
#pragma once

#include "expr/expr.h"

typedef enum { QUANTITY_ANGLE, QUANTITY_LENGTH, QUANTITY_TIME } Quantity;

typedef struct {
    const char *spellings; // with a blank before and after each
    Quantity quantity;
    int64_t numerator; // over `denominator`, its size in degrees, metres or nanoseconds; 0 for the radian
    int64_t denominator;
} Unit;

typedef struct {
    double real;
    const Fraction *exact; // NULL for a number with too many digits
    const char *word;      // what follows the number; may be empty
    const Unit *unit;      // NULL where the word is no known unit
} Amount;

// In any letter case. NULL for an unknown one.
const Unit *unit_find(const char *word);

// The one unit of angle among the words of a phrase, such as degrees_north or Angle[rad]; or NULL.
const Unit *angle_unit_in(const char *phrase);

// Takes a finite number that is not negative, and whatever follows it. Errors name `option`.
bool amount_read(Arena *arena, const char *option, const char *text, Amount *amount);

// The number, as the literal that SQL would make of it.
const Expr *amount_literal(Arena *arena, const Amount *amount);

// How many whole steps of a time's unit there are in an amount of time; at most INT64_MAX.
int64_t amount_steps(const Amount *amount, TimeUnit step);

// From a number of `unit` to degrees, metres or nanoseconds, and back.
const Expr *from_unit(Arena *arena, const Expr *number, const Unit *unit);
const Expr *to_unit(Arena *arena, const Expr *number, const Unit *unit);

// A number of steps of a time's unit, as a float64 in the unit of time `unit`.
const Expr *steps_to_unit(Arena *arena, const Expr *steps, TimeUnit step, const Unit *unit);
