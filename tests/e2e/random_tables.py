"""Random columns and --where conditions, drawn so that rows often collide and values sit at the edges of types."""

import math
import operator

import numpy as np
from harness import column_of

INTEGER_TYPES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ">i4", ">u8")
FLOAT_TYPES = ("f4", "f8", ">f8")
SMALL = [0, 1, 2, 3, 100]
POSITIVE = [127, 128, 255, 256, 2**15, 2**24 + 1, 2**31, 2**32 - 1, 2**53, 2**53 + 1, 2**63 - 1]
NEGATIVE = [-1, -128, -(2**31), -(2**53) - 1, -(2**63)]
UNSIGNED = [2**63, 2**64 - 1]
FRACTIONS = [0.5, -0.0, 0.1, math.nan, -math.nan, math.inf, -math.inf, 1e30]
WORDS = ["", "a", "A", "ab", "a b", "nan", "007", "é", "日本", 'x,"y"', "abcdefgh", "abcdefghi", "long " * 20]

# Kinds of number column: the types that the inputs may give it, and its values. One type can hold any mixture of each
# of the first three, as a union needs. "mixed" is for operators that compare without converting.
NUMBERS = {
    "signed": (INTEGER_TYPES, POSITIVE + NEGATIVE),
    "unsigned": (INTEGER_TYPES, POSITIVE + UNSIGNED),
    "real": (INTEGER_TYPES + FLOAT_TYPES * 4, FRACTIONS),
    "mixed": (INTEGER_TYPES + FLOAT_TYPES * 2, POSITIVE + NEGATIVE + UNSIGNED + FRACTIONS),
}
UNITABLE_KINDS = ("signed", "unsigned", "real", "string", "bool")
SCALAR_KINDS = (*UNITABLE_KINDS, "mixed", "mixed")


def _fits(value, dtype):
    return dtype.kind == "f" or (isinstance(value, int) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max)


class Domain:
    """The values of one column, shared by all inputs of a case. Each input stores them in a type of its own.

    There are about `variety` values. Those beyond the edge cases are whole numbers, or words made from them.
    """

    def __init__(self, rng, kind, variety):
        self.kind = kind
        self.is_wide = variety > 100
        filler = list(range(variety)) if self.is_wide else []
        if kind in NUMBERS:
            edges = NUMBERS[kind][1]
            self.values = rng.sample(SMALL, 2) + rng.sample(edges, min(variety, len(edges))) + filler
        elif kind == "string":
            self.values = rng.sample(WORDS, min(variety + 1, len(WORDS))) + [f"w{n}" for n in filler]
        elif kind == "bool":
            self.values = [False, True]
        else:
            self.array_type = rng.choice(("i2", "u8", "f4", "f8"))
            items = [0, 1, 2] + ([-0.0, math.nan] if self.array_type.startswith("f") else [])
            self.values = [tuple(rng.choices(items, k=3)) for _ in range(variety + 1)]

    def draw(self, rng, rows):
        """One input's column, as (array to store, Python values)."""
        values, dtype = self.values, {"string": str, "bool": bool}.get(self.kind)
        if self.kind in NUMBERS:
            types = [np.dtype(name) for name in NUMBERS[self.kind][0]]
            dtype = rng.choice([each for each in types if each.itemsize > 1 or not self.is_wide])
            values = [value for value in values if _fits(value, dtype)]
        null_share = rng.choice((0, 0, 0.01 if self.is_wide else 0.2))
        drawn = [None if rng.random() < null_share else rng.choice(values) for _ in range(rows)]
        if self.kind == "array":
            array = np.array([value or (0, 0, 0) for value in drawn], self.array_type).reshape(rows, 3)
            missing = np.array([[value is None] * 3 for value in drawn], bool).reshape(rows, 3)
            return (np.ma.masked_array(array, missing) if missing.any() else array), drawn
        array = column_of(drawn, dtype)
        return array, drawn if self.kind == "string" else array.tolist()  # tolist() shows float32's rounding


COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _compare(symbol, a, b):
    """NaN equals itself, and like Python's is in no order. Strings compare as bytes."""
    if isinstance(a, str):
        a, b = a.encode(), b.encode()
    elif math.isnan(a) and math.isnan(b) and COMPARISONS[symbol] in (operator.eq, operator.ne):
        a = b = 0
    return COMPARISONS[symbol](a, b)


def _strict(function, *operands):
    return lambda row: None if None in (values := [get(row) for get in operands]) else function(*values)


def _atom(rng, kinds):
    name = rng.choice(list(kinds))
    kind, get = kinds[name], operator.itemgetter(name)
    if kind == "array":
        item = rng.randrange(3)
        name, get = f"{name}[{item}]", _strict(operator.itemgetter(item), get)
    form = rng.random()
    if form < 0.15:
        return f"{name} IS NOT NULL", lambda row: get(row) is not None
    if kind == "bool":
        return name, get
    symbol = rng.choice(list(COMPARISONS))
    if kind == "string":
        if form < 0.4:
            return f"{name} LIKE 'a%'", _strict(lambda value: value.startswith("a"), get)
        word = rng.choice(WORDS)
        return f"{name} {symbol} '{word}'", _strict(lambda value: _compare(symbol, value, word), get)
    if form < 0.3:
        return f"{name} BETWEEN 1 AND 128", _strict(lambda value: 1 <= value <= 128, get)
    if form < 0.45:
        return f"{name} NOT IN (0, 2, -1)", _strict(lambda value: value not in (0, 2, -1), get)
    others = [other for other in kinds if kinds[other] in NUMBERS and other != name]
    if form < 0.7 and others:
        other = rng.choice(others)
        get_other = operator.itemgetter(other)
    else:
        other = rng.choice((0, 1, 2, -1, 0.5, 256))  # exact in float32, so rounding to a column's type changes none
        get_other = lambda row: other  # noqa: E731
    return f"{name} {symbol} {other}", _strict(lambda a, b: _compare(symbol, a, b), get, get_other)


def condition(rng, kinds, depth=2):
    """A condition on columns of the given kinds, as (text, function from a row to True, False or None)."""
    form = rng.choice(("atom", "atom", "NOT", "AND", "OR", "OR")) if depth else "atom"
    if form == "atom":
        return _atom(rng, kinds)
    left_text, left = condition(rng, kinds, depth - 1)
    if form == "NOT":
        return f"NOT ({left_text})", _strict(operator.not_, left)
    right_text, right = condition(rng, kinds, depth - 1)
    decisive = form == "OR"

    def evaluate(row):
        values = (left(row), right(row))
        return decisive if decisive in values else None if None in values else not decisive

    return f"({left_text}) {form} ({right_text})", evaluate
