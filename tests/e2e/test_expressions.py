"""Expressions as users type them after --where, with the rows that each must keep."""

import math

import numpy as np
from harness import RelmrTest

COLUMNS = {
    "row": [0, 1, 2, 3],
    "i": [7, -7, 0, None],
    "big": [1, 2**53 + 1, 2**63 - 1, -(2**63)],
    "u": np.array([1, 0, 2**63, 2**64 - 1], "u8"),
    "f": np.array([0.1, 2.5, -0.0, math.nan], "f4"),
    "s": ["Héllo", "a,b%", "12", None],
    "flag": np.array([True, False, True, False]),
    "pos": np.arange(8.0).reshape(4, 2),
}

KEPT_ROWS = (
    ("i > 0 OR i IS NULL", [0, 3]),
    ("NOT (i > 0)", [1, 2]),
    ("i IS DISTINCT FROM 7", [1, 2, 3]),
    ("big < u", [2, 3]),
    ("big = 9007199254740992", []),
    ("big = -9223372036854775808", [3]),
    ("u = 18446744073709551615", [3]),
    ("u - 1 < 0", [1]),
    ("f = 0.1", [0]),
    ("f BETWEEN 0 AND 0.1", [0, 2]),
    ("f > 1e30 OR f >= 3 OR 3 < f OR f >= f AND isnan(f)", []),
    ("f < 'nan'::DOUBLE OR big <= 'nan'::DOUBLE OR u > 'nan'::DOUBLE", []),
    ("f > big OR f >= u", [1]),
    ("f NOT BETWEEN -1 AND 3 AND f = f AND f <> 1 AND f IN ('nan'::FLOAT)", [3]),
    ("isnan(greatest(f, 1)) AND isnan(greatest(1, f)) AND least(f, 1) = 1 AND least(1, f) = 1", [3]),
    ("~flag", [1, 3]),
    ("~(f > 0.01)", [2, 3]),
    ("~flag & (i < 0)", [1]),
    ("~(flag & (i > 0))", [1, 2, 3]),
    ("~(flag | (i > 0))", [1]),
    ("flag | (row = 1) & (row = 3)", [0, 2]),
    ("(flag | (row = 1)) & (row > 0)", [1, 2]),
    ("flag & (row = 0) | (row = 1) & ~flag | (row = 3)", [0, 1, 3]),
    ("~flag * row = 3", [3]),
    ("~row = -2 AND row | 4 & 2 = 0", [1]),
    ("-row**2 = -4 AND -2^2 = -4 AND (-2)**2 = 4 AND 2**-row = 0.25 AND 3 * -row**2 = -12", [2]),
    ("f::DOUBLE * 2e38 > 4e38 OR f / 0 = 'inf'::DOUBLE", [0, 1]),
    ("f < 1 AND f * 2e38 > 0", [0]),
    ("f IN (0.1, 2.5)", [0, 1]),
    ("i NOT IN (7, NULL)", []),
    (f"i IN ({', '.join(map(str, range(-3000, 1)))})", [1, 2]),
    ("flag AND flag = 1", [0, 2]),
    ("i / 2 = 3.5 OR i // 2 = -3", [0, 1]),
    ("1 + 2 * i % 4 = 3", [0]),
    ("(1 // i) IS NULL", [2, 3]),
    ("(u >> 63) & 1 = 1", [2, 3]),
    ("sqrt(pos[0] * pos[0] + pow(pos[1], 2)) < 4", [0, 1]),
    ("i > 0 AND ln(i) > 1", [0]),
    ("CASE WHEN s = '12' THEN CAST(s AS INTEGER) ELSE 0 END = 12", [2]),
    ("CASE i WHEN 7 THEN 'a' WHEN 0 THEN 'b' END = 'b'", [2]),
    ("coalesce(nullif(i, 0), 99) = 99", [2, 3]),
    ("s LIKE 'H_llo' OR s LIKE '%!%' ESCAPE '!'", [0, 1]),
    ("s NOT ILIKE 'hÉ%'", [1, 2]),
    ("upper(substr(s, 1, 2)) || i = 'HÉ7'", [0]),
    ("hash(f) = 16294208416658607535", [2]),
    (" + ".join(["i"] * 150) + " = 1050", [0]),
)

REFUSALS = (
    ("s = 12", 2, ["cannot compare", "CAST"]),
    ("pos[2] > 0", 2, ["pos[2]", "0 to 1"]),
    ("sqrt(i, 2) > 0", 2, ["sqrt takes 1 argument"]),
    ("f * 2e38 > 0", 1, ["float32 overflow", "DOUBLE", "f is 2.5"]),
    ("f / 1e-39 > 0", 1, ["float32 overflow"]),
    ("f * 1e38 + 3e38 > 0", 1, ["float32 overflow"]),
    ("-f * 1e38 - 3e38 > 0", 1, ["float32 overflow"]),
    ("round(3.4028e38::FLOAT + f, -35) > 0", 1, ["float32 overflow"]),
    ("2**3**2 > 0", 2, ["parentheses"]),
    ("~i + 1 > 0", 2, ["parentheses"]),
    ("flag ^ (i > 0)", 2, ["<>"]),
    ("big + 1 > 0", 1, ["overflow", "9223372036854775807"]),
    ("CAST(s AS INTEGER) > 0 AND row = 1", 1, ["not a number", "'a,b%'"]),
    ("length(repeat(s, 9000000)) > 0", 1, ["16 MiB"]),
)


class Expressions(RelmrTest):
    def test_filters_keep_the_right_rows(self):
        table = self.table("t.h5", COLUMNS)
        for where, rows in KEPT_ROWS:
            with self.subTest(where[:80]):
                self.assertEqual(self.result("select", table, "--where", where).column("row"), rows)

    def test_mistakes_get_one_clear_error(self):
        table = self.table("t.h5", COLUMNS)
        for where, status, mentions in REFUSALS:
            with self.subTest(where):
                self.refuse("select", table, "--where", where, status=status, mentions=mentions)

    def test_an_overflow_on_one_rank_stops_all(self):
        table = self.table("t.h5", COLUMNS)
        self.refuse("select", table, "--where", "big - 1 > 0", ranks=3, status=1, mentions="overflow")
