"""Expressions over the tables a and b, as SQL text and as their values for every pair of rows.

Values broadcast to a matrix with a row for each row of a. NULL is NaN, since a comparison holds for neither. Integers
and times, which count nanoseconds, lie in long doubles, which hold all 64 bits. Floats round as relmr's types do.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np

EXACT = np.longdouble
NANOSECONDS = {"day": 86400 * 10**9, "second": 10**9, "millisecond": 10**6, "microsecond": 10**3, "nanosecond": 1}
DAY = NANOSECONDS["day"]


class Kind(Enum):
    SHORT = "integers of up to 16 bits, beside which a float32 stays one"
    WHOLE = "other integers"
    SINGLE = "float32"
    DOUBLE = "float64"
    DATE = "date"
    STAMP = "timestamp"
    SPAN = "interval"


SHORT, WHOLE, SINGLE, DOUBLE, DATE, STAMP, SPAN = Kind
FLOATS = {SINGLE: np.float32, DOUBLE: np.float64}
TIMES = (DATE, STAMP, SPAN)


def pick(rng, *options):
    return options[rng.integers(len(options))]


@dataclass
class Condition:
    sql: str
    holds: np.ndarray

    def __and__(self, other):
        return Condition(f"{self.sql} AND {other.sql}", self.holds & other.holds)


@dataclass
class Term:
    sql: str
    values: np.ndarray
    kind: Kind
    is_literal: bool = False

    def _keeps_single(self):
        if self.is_literal:
            return self.values == 0 or np.finfo("f4").tiny <= abs(self.values) <= np.finfo("f4").max
        return self.kind in (SINGLE, SHORT)

    def _result_kind(self, other):
        kinds = {self.kind, other.kind}
        if kinds.intersection(TIMES):
            return STAMP if SPAN in kinds and len(kinds) == 2 else SPAN
        if SINGLE in kinds and self._keeps_single() and other._keeps_single():
            return SINGLE
        return DOUBLE if kinds.intersection(FLOATS) else WHOLE

    def _combine(self, symbol, function, other):
        sql, kind = f"({self.sql} {symbol} {other.sql})", self._result_kind(other)
        values = function(*(term.values.astype(FLOATS.get(kind, EXACT)) for term in (self, other)))
        return Term(sql, values / DAY, WHOLE) if self.kind == other.kind == DATE else Term(sql, values, kind)

    def __add__(self, other):
        return self._combine("+", np.add, other)

    def __sub__(self, other):
        return self._combine("-", np.subtract, other)

    def __mul__(self, other):
        return self._combine("*", np.multiply, other)

    def __abs__(self):
        return Term(f"abs({self.sql})", np.abs(self.values), WHOLE if self.kind == SHORT else self.kind)

    def _beside(self, other):
        """A literal is rounded to the float that it meets."""
        return self.values.astype(FLOATS[other.kind]) if self.is_literal and other.kind in FLOATS else self.values

    def _compare(self, symbol, function, other):
        first, second = (np.atleast_2d(values) for values in (self._beside(other), other._beside(self)))
        return Condition(f"{self.sql} {symbol} {other.sql}", function(first, second))

    def __lt__(self, other):
        return self._compare("<", np.less, other)

    def __le__(self, other):
        return self._compare("<=", np.less_equal, other)

    def __gt__(self, other):
        return self._compare(">", np.greater, other)

    def __ge__(self, other):
        return self._compare(">=", np.greater_equal, other)

    def between(self, low, high):
        return Condition(f"{self.sql} BETWEEN {low.sql} AND {high.sql}", ((low <= self) & (self <= high)).holds)


def call(sql, function, *operands):
    """A function of float64. `sql` has a {} for each operand."""
    values = function(*(term.values.astype(np.float64) for term in operands))
    return Term(sql.format(*(term.sql for term in operands)), values, DOUBLE)


def number(value):
    """An int or a float as a literal."""
    sql = "'inf'::DOUBLE" if value == np.inf else f"({value!r})" if value < 0 else repr(value)
    return Term(sql, np.array(value, EXACT), WHOLE if isinstance(value, int) else DOUBLE, is_literal=True)


def amount(kind, value):
    """A literal that can be added to a term of this kind."""
    if kind not in TIMES:
        return number(float(value) if kind in FLOATS else int(value))
    unit = next(unit for unit, size in NANOSECONDS.items() if int(value) % size == 0)
    return Term(f"INTERVAL ({int(value) // NANOSECONDS[unit]}) {unit.upper()}", np.array(value, EXACT), SPAN)


def below(rng, low, high):
    """The one is less than the other, or at most that, written either way round."""
    return pick(rng, low.__lt__, low.__le__)(high) if rng.random() < 0.6 else pick(rng, high.__gt__, high.__ge__)(low)


def euclidean(first, second, sides=None):
    """Between two lists of coordinates. `sides` are those of a periodic box."""

    def wrapped(x, side):
        return np.where(((x >= 0) & (x <= side)) | np.isinf(side), x, np.mod(x, side))

    total = 0
    for axis, terms in enumerate(zip(first, second)):
        a, b = (term.values.astype(np.float64) for term in terms)
        gap = np.abs(wrapped(a, sides[axis]) - wrapped(b, sides[axis])) if sides else a - b
        total = total + np.square(np.fmin(gap, sides[axis] - gap) if sides else gap)
    return np.sqrt(total)


def great_circle(first, second):
    """In degrees, between two (longitude, latitude) of arrays, by their unit vectors. It is good to about 1e-13."""

    def unit_vector(position):
        longitude, latitude = (np.radians(np.fmod(values.astype(np.float64), 360)) for values in position)
        return np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)

    pairs = list(zip(unit_vector(first), unit_vector(second)))
    chord, rest = sum((a - b) ** 2 for a, b in pairs), sum((a + b) ** 2 for a, b in pairs)
    return 2 * np.degrees(np.arctan2(np.sqrt(chord), np.sqrt(rest)))
