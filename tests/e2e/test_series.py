"""Rows from a row, and rows of values before IN, against Python. RELMR_TEST_SEED gives other tables."""

import itertools
import os
import random

from harness import column_of
from sql_harness import SqlTest

SEED = os.environ.get("RELMR_TEST_SEED", "1")


def items(array):
    return array if any(item is not None for item in array) else []


def steps(first, end, step):
    return [] if None in (first, end, step) else range(first, end, step)


def row_in(row, rows):
    outcomes = [{None if None in pair else pair[0] == pair[1] for pair in zip(row, other)} for other in rows]
    return True if {True} in outcomes else None if any(False not in outcome for outcome in outcomes) else False


class Series(SqlTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(SEED)

        def some(*values):
            return None if rng.random() < 0.2 else rng.choice(values)

        # A few ranges are longer than a batch.
        ends = [*range(-6, 9)] * 20 + [5000]
        self.rows = [
            (key, [some(*range(9)) for _ in range(3)], some(*range(-4, 5)), some(*ends), some(1, 1, 2, -1, -3))
            for key in range(2500)
        ]
        key, arrays, lo, hi, step = zip(*self.rows)
        arrays = column_of(list(itertools.chain(*arrays)), "int8").reshape(-1, 3)
        self.tables = ["-t", "t=" + self.table("t.h5", {"k": key, "a": arrays, "lo": lo, "hi": hi, "step": step})]

    def cases(self):
        rows = [(k, items(a), steps(lo, hi, step)) for k, a, lo, hi, step in self.rows]
        yield (
            "SELECT k, v, n FROM t, unnest(a) WITH ORDINALITY u(v, n)",
            [(k, v, n) for k, a, _ in rows for n, v in enumerate(a, 1)],
        )
        yield (
            "SELECT k, i FROM t LEFT JOIN range(lo, hi, step) ON true",
            [(k, i) for k, _, r in rows for i in r or [None]],
        )
        yield (
            "SELECT k, unnest(a), unnest(range(lo, hi, step)) FROM t",
            [(k, *pair) for k, a, r in rows for pair in itertools.zip_longest(a, r)],
        )
        yield (
            "SELECT k, v FROM t, range(lo, hi, step), unnest(a) u(v) WHERE v = i AND k % 2 = 0",
            [(k, v) for k, a, r in rows for i in r for v in a if v == i and k % 2 == 0],
        )
        yield (
            "SELECT k, v FROM t LEFT JOIN unnest(a) u(v) ON v > k % 9 ORDER BY k, v",
            [(k, v) for k, a, _ in rows for v in sorted(v for v in a if v is not None and v > k % 9) or [None]],
        )
        yield (
            "SELECT k, (SELECT sum(i) FROM range(lo, hi, step)), (SELECT unnest(a) LIMIT 1) FROM t ORDER BY k",
            [(k, sum(r) if r else None, a[0] if a else None) for k, a, r in rows],
        )
        for where, chosen in (("k < 6", self.rows[:6]), ("k < 40 AND a[0] + a[1] >= 0", None)):
            chosen = chosen or [row for row in self.rows[:40] if None not in row[1][:2]]
            tests = [(k, row_in((lo, hi), [row[1][:2] for row in chosen])) for k, _, lo, hi, _ in self.rows]
            test = f"(lo, hi) IN (SELECT a[0], a[1] FROM t WHERE {where})"
            yield f"SELECT k, {test} FROM t ORDER BY k", tests
            for word, wanted in (("", True), ("NOT", False)):
                yield f"SELECT k FROM t WHERE {word} {test} ORDER BY k", [(k,) for k, got in tests if got is wanted]

    def test_rows_and_their_order(self):
        queries, expected = zip(*self.cases())
        for ranks, options in ((1, []), (2, ["--set", "rewrites=off"]), (5, ["--memory", "16M"])):
            for position, table in self.answers(queries, *self.tables, *options, ranks=ranks):
                with self.subTest(queries[position], ranks=ranks):
                    self.assert_rows(table, expected[position], ordered=True)

    def test_a_series_is_a_step_of_the_scan(self):
        for join in (", unnest(a) u(v)", "LEFT JOIN range(lo, hi) u(v) ON true", ", LATERAL (SELECT unnest(a) v)"):
            query = f"SELECT v FROM t {join} WHERE k > 5"
            with self.subTest(query):
                plan = self.succeed("sql", *self.tables, query, "--explain=8").stdout
                self.assertEqual(plan.count("Stage "), 1)
                self.assertRegex(plan, r"\((k, a|k, lo, hi)\), 2500 rows -> filter k > 5")
