"""Joins on disjunctions and comparisons, and many DISTINCT aggregates: their rows, and that their work is linear."""

import itertools
import json
import math
import os
import random
import sqlite3
import unittest
from contextlib import closing

from harness import column_of, set_options
from sql_harness import SqlTest, rounded, table_options
from test_sql_random import sqlite_database

SEED = os.environ.get("RELMR_TEST_SEED", "1")
TERMS = (
    *("a.i = b.i", "b.i = a.i", "a.j = b.j", "a.i = b.j", "a.s = b.s", "a.x = b.i", "a.i + 1 = b.j") * 2,
    *("a.j IS NOT DISTINCT FROM b.j", "a.i IN (b.i, b.j)", "a.i IS NULL", "b.j IS NULL", "a.j > 2", "b.s = 'a'"),
    *("a.i <> b.j", "a.x < b.x", "b.s >= a.s", "(a.i = b.j OR a.j < b.i)"),
)
RUNS = (
    (None, []),
    (3, ["join=hash", "skew=always", "sieve=always"]),
    (2, ["join=broadcast", "work_bytes=1K", "spill=always"]),
)


def random_table(rng, rows):
    def draw(values, dtype):
        return column_of([rng.choice([*values, None]) for _ in range(rows)], dtype)

    return {"i": draw(range(6), "i8"), "j": draw(range(9), "u2"), "x": draw((0, 1.5, 3), "f8"), "s": draw("abc", str)}


def random_joins(rng):
    while True:
        branches = [" AND ".join(rng.sample(TERMS, rng.choice((1, 1, 2, 3)))) for _ in range(rng.choice((1, 2, 2, 4)))]
        condition = f"({' OR '.join(branches)})" + rng.choice(("", "", f" AND {rng.choice(TERMS)}"))
        for kind in ("INNER", "LEFT", "RIGHT", "FULL"):
            yield f"SELECT a.i, a.s, b.j, b.x FROM a {kind} JOIN b ON {condition}"
        for word in ("", "NOT"):
            yield f"SELECT * FROM a WHERE {word} EXISTS (SELECT 1 FROM b WHERE {condition})"
        yield f"SELECT count(*), sum(c.j) FROM a, b, a c WHERE c.i = a.j AND {condition}"


@unittest.skipIf(sqlite3.sqlite_version_info < (3, 39), "this SQLite has no RIGHT or FULL join")
class Rows(SqlTest):
    def compare(self, queries):
        rng = random.Random(SEED)
        tables = {"a": random_table(rng, 25), "b": random_table(rng, 30)}
        options = table_options({name: self.table(f"{name}.h5", columns) for name, columns in tables.items()})
        with closing(sqlite_database(tables)) as database:
            expected = [database.execute(query).fetchall() for query in queries]
        for ranks, settings in RUNS:
            for position, table in self.answers(queries, *options, *set_options(settings), ranks=ranks):
                with self.subTest(queries[position][:300], seed=SEED, ranks=ranks):
                    self.assert_rows(rounded(table.rows), rounded(expected[position]))

    def test_random_conditions(self):
        self.compare(list(itertools.islice(random_joins(random.Random(SEED)), 210)))

    def test_a_disjunction_in_a_recursion(self):
        step = "SELECT b.j FROM r JOIN b ON b.i = r.n OR b.x = r.n"
        self.compare([f"WITH RECURSIVE r(n) AS (SELECT 0 UNION {step}) SELECT n FROM r"])

    def test_many_distinct_aggregates(self):
        forms = ("count(DISTINCT (i + j) % {})", "sum(DISTINCT x * {})", "count(DISTINCT s || (j % {}))")
        forms += ("avg(DISTINCT j % {})", "sum(DISTINCT i % {0}) FILTER (WHERE j > 2)")
        queries = []
        for count, plain, keys, where in itertools.product((9, 17, 270), (0, 1), ("", "s, x"), ("true", "i > 9")):
            calls = [forms[n % len(forms)].format(n + 2) for n in range(count)]
            calls[3:3] = ["count(*)", "min(s)", "max(DISTINCT x)"] * plain
            groups = f" GROUP BY {keys}" if keys else ""
            queries.append(f"SELECT {', '.join(filter(None, [keys, *calls]))} FROM a WHERE {where}{groups}")
        counts = ", ".join(f"count(DISTINCT i % {n}) c{n}" for n in range(1, 12))
        queries.append(f"SELECT c4 FROM (SELECT {counts} FROM a)")
        self.compare(queries)

    def test_nan_among_the_values_that_exist(self):
        options = table_options({"b": self.table("b.h5", {"k": [1, 1, 2], "x": [5, math.nan, math.nan]})})
        query = "SELECT i FROM range(3) WHERE EXISTS (SELECT 1 FROM b WHERE k = i AND x {})"
        cases = {"> i": [(1,)], "<= i + 9": [(1,)], "<> i + 4": [(1,), (2,)]}
        for position, table in self.answers([query.format(test) for test in cases], *options):
            self.assert_rows(table, list(cases.values())[position])

    def test_a_guard_still_protects_the_key_of_its_branch(self):
        tables = {
            "a": self.table("a.h5", {"s": ["1", "x"], "k": [1, 0]}),
            "b": self.table("b.h5", {"s": ["x"], "i": [1]}),
        }
        query = "SELECT count(*) FROM a {} JOIN b ON (a.k = 1 AND a.s::INT = b.i) OR a.s = b.s"
        for _, table in self.answers([query.format(kind) for kind in ("", "FULL", "SEMI")], *table_options(tables)):
            self.assert_rows(table, [(2,)])


class Work(SqlTest):
    """Trying every pair of these would take hours, and so runs into the harness's time limit."""

    ROWS = 600_000

    def test_disjunctions_and_hot_keys(self):
        n = self.ROWS
        tables = f"(SELECT i, i + {n // 2} AS j, i % 2 AS k FROM range({n}))"
        source = f"SELECT count(*) FROM {tables} a {{}} JOIN {tables} b ON {{}}"
        either = "a.i = b.j OR a.j = b.i"
        counts = {source.format(kind, either): n for kind in ("", "LEFT", "FULL", "SEMI")}
        counts[source.format("ANTI", either)] = 0
        counts[source.format("", "(a.i = b.i AND a.k = 0) OR (b.i = a.i AND b.i % 3 = 0)")] = n * 2 // 3
        counts[source.format("", f"a.k = b.k AND ({either})")] = n
        counts[source.format("", "a.i = b.i OR (a.i IS NULL AND b.j IS NULL)")] = n
        for test, rows in (("b.i <> a.i", n // 2), ("b.i < a.i", n // 2 - 2), ("(a.i + b.i) % 4 = 0", n // 2)):
            inner = f"SELECT 1 FROM {tables} b WHERE b.k = a.k AND {test}"
            counts[f"SELECT count(*) FROM (SELECT i, i % 2 k FROM range({n // 2})) a WHERE EXISTS ({inner})"] = rows
        queries = list(counts)
        for position, table in self.answers(queries, ranks=2):
            self.assertEqual(table.rows, [(counts[queries[position]],)], queries[position])

    def test_many_distinct_aggregates_take_few_stages(self):
        calls = ", ".join(f"count(DISTINCT i % {n})" for n in range(1, 601))
        result = self.result("sql", f"SELECT {calls} FROM range(2000)", "--stats", "s.json", "--memory", "16M")
        self.assertEqual(result.rows, [tuple(range(1, 601))])
        self.assertLess(len(json.loads((self.folder / "s.json").read_text())["stages"]), 8)
