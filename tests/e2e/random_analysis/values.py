"""Random scalar expressions. A scope is a list of (expression, kind), of which at least one is an INT."""

import random
import re

from .tables import ARRAY, BOOL, DATE, INT, ODD, REAL, ROUGH, STAMP, TEXT, WIDE, WORDS

KINDS = [INT] * 5 + [REAL] * 3 + [TEXT] * 2 + [WIDE, ODD, BOOL, DATE, STAMP, ARRAY]
PATTERNS = ["^a", "b$", "[0-9]+", "(a)(b)?", r"^(\w+)\d_(.)", "a|é", "(.)(.)"]
CHOICE = re.compile("«([^«»¦]*)¦([^«»¦]*)»")

# What DuckDB lacks, by the definitions in docs/expressions.md.
MACROS = """
CREATE MACRO triple(x, y, z) AS CASE WHEN coalesce(x, y, z) IS NOT NULL THEN [x::DOUBLE, y::DOUBLE, z::DOUBLE] END;
CREATE MACRO width_bucket(x, low, high, n) AS CASE WHEN x < low THEN 0 WHEN x >= high THEN n + 1
    ELSE floor(n * ((x::DOUBLE - low) / (high - low)))::BIGINT + 1 END;
"""


def either(ours, theirs):
    """Text that differs between the engines. It may hold further such text."""
    return f"«{ours}¦{theirs}»"


def dialect(text, duckdb):
    while "«" in text:
        text = CHOICE.sub(r"\2" if duckdb else r"\1", text)
    return text


def by_item(ours, item):
    """An array, of which DuckDB works out each item by itself. Its items count from 1."""
    return either(ours, f"triple({', '.join(item(place) for place in (1, 2, 3))})")


def sort_key(value, kind, direction):
    items = ", ".join(f"({value})[{place}]{direction}" for place in (1, 2, 3))
    return either(value + direction, items) if kind == ARRAY else value + direction


def cast_for_duckdb(value, name):
    return either("", "CAST(") + value + either("", f" AS {name})")


class Values:
    """A query that is not `determined` leaves ties open and computes with any floats, so only relmr can answer it."""

    def __init__(self, seed, determined):
        self.rng = random.Random(seed)
        self.determined = determined
        self.outer = []  # the columns of the queries around, which an expression may read

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def kind(self, *excluded):
        return self.pick(*(kind for kind in KINDS if kind not in excluded))

    def literal(self, kind):
        if kind in (REAL, ODD, ROUGH):
            return cast_for_duckdb(self.pick("0.5", "1.0", "-0.25", "2.5", "(0.1 + 0.15)", "(1.1 - .6)"), "DOUBLE")
        if kind == ARRAY:
            return cast_for_duckdb(self.pick("[1, 0, 2]", "[0.5, -1, 0]", "ARRAY[2, 2, 0.5]"), "DOUBLE[]")
        return {
            INT: str(self.rng.randint(-1, 4)),
            WIDE: self.pick("-1", "9007199254740993", "9223372036854775807"),
            TEXT: f"'{self.pick(*WORDS)}'",
            BOOL: self.pick("true", "false"),
            DATE: self.pick("DATE '2020-01-31'", "DATE '2020-02-29'"),
            STAMP: self.pick("TIMESTAMP '2020-02-29 00:00:00'", "TIMESTAMP '2020-02-28 23:30:00.25'"),
        }[kind]

    def column(self, scope, kind):
        """A column of that kind, or else something made from an integer one."""
        kinds = (REAL, ODD, ROUGH) if kind == REAL and not self.determined else (kind,)
        if names := [name for name, its_kind in scope if its_kind in kinds]:
            return self.pick(*names)
        number = self.column(scope, INT)
        return {
            WIDE: number,
            REAL: f"({number} / 4)",
            ODD: f"({number} / 2)",
            ROUGH: f"({number} / 3)",
            TEXT: f"CAST({number} AS VARCHAR)",
            BOOL: f"({number} > 1)",
            DATE: f"(DATE '2020-02-27' + CAST({number} % 40 AS INTEGER))",
            STAMP: f"(TIMESTAMP '2020-02-28 22:00:00' + to_hours(CAST({number} % 40 AS INTEGER)))",
            ARRAY: either(f"[{number} / 2, 1, {number} % 3]", f"triple({number} / 2, 1, {number} % 3)"),
        }[kind]

    def value(self, scope, kind, plain=0.7):
        """An expression that reads a column of the scope, so that it is never taken for a position."""
        column = self.column(scope, kind)
        if self.chance(plain):
            return column
        other = self.column(self.outer or scope, kind) if self.chance(0.5) else self.literal(kind)
        special = {INT: self.integer, REAL: self.real, ROUGH: self.rough, TEXT: self.text, ARRAY: self.array}
        if kind == BOOL:
            return f"({self.comparison(scope)})"
        if kind in special and self.chance(0.8):
            return special[kind](scope, column, other)
        return self.pick(f"coalesce({column}, {other})", f"CASE WHEN {self.comparison(scope)} THEN {column} END")

    def integer(self, scope, column, other):
        real, text = self.column(scope, REAL), self.column(scope, TEXT)
        number = real if self.determined else f"nullif({real}, 'nan'::DOUBLE)"
        return self.pick(
            f"({column} {self.pick('+', '-')} {other})",
            f"({column} {self.pick('%', '//')} {self.pick(2, 3)})",
            f"width_bucket({self.pick(column, number)}, {self.pick('0, 2, 4', '-1, 2.5, 3', '0.25, 9, 7')})",
            f"TRY_CAST({self.pick(text, self.column(scope, WIDE), self.column(scope, ODD))} AS SMALLINT)",
        )

    def real(self, scope, column, other):
        array, item = self.column(scope, ARRAY), self.rng.randrange(3)
        second = self.pick(self.column(scope, ARRAY), self.literal(ARRAY))
        products = " + ".join(f"({array})[{place}] * ({second})[{place}]" for place in (1, 2, 3))
        return self.pick(
            f"({column} {self.pick('+', '-')} {other})",
            f"({column} * {self.literal(REAL)})",
            f"({array})[{either(item, item + 1)}]",
            f"list_{self.pick('sum', 'min', 'max')}({array})",
            either(f"array_inner_product({array}, {second})", f"({products})"),
            cast_for_duckdb(f"{'CAST' if self.determined else 'TRY_CAST'}({column} AS DECIMAL(30, 0))", "DOUBLE"),
            f"TRY_CAST({self.column(scope, TEXT)} AS DOUBLE)",
            self.column(scope, REAL) if self.determined else self.rough(scope, column, other),
        )

    def rough(self, scope, _column, _other):
        real = self.column(scope, REAL)
        return self.pick(
            f"list_avg({self.column(scope, ARRAY)})",
            cast_for_duckdb(f"TRY_CAST({real} AS DECIMAL({self.pick(2, 12)}, 1))", "DOUBLE"),
            f"({real} * (.06 + 0.01))",
        )

    def text(self, _scope, column, other):
        pattern = self.pick(*PATTERNS)
        return self.pick(
            f"({column} || {other})",
            f"substring({column} FROM {self.rng.randint(1, 3)} FOR {self.rng.randint(0, 3)})",
            f"regexp_extract({column}, '{pattern}', {self.rng.randint(0, pattern.count('('))})",
            rf"regexp_replace({column}, '{pattern}', '<\0>'{self.pick('', ', ' + repr('g'), ', ' + repr('i'))})",
        )

    def array(self, scope, column, other):
        real, operator = self.column(scope, REAL), self.pick("+", "-", "*")
        items = f"{real}, {self.column(scope, INT)} % 9, {self.literal(REAL)}"
        return self.pick(
            by_item(f"({column} {operator} {other})", lambda i: f"({column})[{i}] {operator} ({other})[{i}]"),
            by_item(f"({column} {operator} {real})", lambda i: f"({column})[{i}] {operator} {real}"),
            by_item(f"({column} / 2)", lambda i: f"({column})[{i}] / 2"),
            either(f"[{items}]", f"triple({items})"),
        )

    def test(self, value, kind):
        """A condition on one value, which most rows meet."""
        if kind in (ARRAY, ROUGH) or self.chance(0.15):
            return f"{value} IS {self.pick('NOT ', 'NOT ', '')}NULL"
        if kind in (REAL, ODD) and not self.determined and self.chance(0.25):
            return f"atan2({value}, -1) > 0"  # which tells 0.0 from -0.0
        operators = ["<>", "<>", "=", "IS DISTINCT FROM"] + ["<", "<=", "<=", ">", ">=", ">="] * (kind != ODD)
        return f"{value} {self.pick(*operators)} {self.literal(kind)}"

    def comparison(self, scope):
        form = self.rng.random()
        if form < 0.08:
            return f"regexp_matches({self.column(scope, TEXT)}, '{self.pick(*PATTERNS)}')"
        if form < 0.14:
            return f"{self.column(scope, INT)} / 100 BETWEEN .01 - 0.01 AND .06 - 0.01"
        if form < 0.25:
            kind = self.kind(ODD, ARRAY)
            return f"{self.column(scope, kind)} {self.pick('<=', '<>', '>=')} {self.column(scope, kind)}"
        kind = self.kind()
        return self.test(self.value(scope, kind, plain=0.85), kind)

    def direction(self):
        return self.pick("", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST")
