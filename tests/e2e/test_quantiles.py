"""Holistic aggregates against NumPy, to the bit, on every path that a group's values can take."""

import json
import math
import statistics
from fractions import Fraction

import h5py
import numpy as np
from harness import set_options
from sql_harness import SqlTest, table_options

ROWS = 60000
FRACTIONS = ("0", "0.001", "0.25", "0.5", "0.55", "0.9", "1")
MOST_OVER_MEAN = 1.25


def make_keys(rng, rows):
    distinct = rng.permutation(rows)
    return {
        "one": np.zeros(rows, np.int64),
        "few": rng.integers(0, 7, rows),
        "some": rng.zipf(1.3, rows) % 500,
        "clustered": np.arange(rows) // 170,
        "growing": (rng.random(rows) * np.arange(rows)).astype(np.int64) // 40 << 40,
        "many": distinct // 3,
        "hot": np.where(rng.random(rows) < 0.7, -1, distinct),
    }


def make_values(rng, rows):
    specials = rng.choice([np.nan, np.inf, -np.inf, 0.0, 5e-324, 1.7e308], rows)
    return {
        "normal": rng.normal(size=rows),
        "odd": np.ma.masked_where(rng.random(rows) < 0.3, np.where(rng.random(rows) < 0.6, specials, rng.random(rows))),
        "wide": np.ma.masked_where(rng.random(rows) < 0.1, rng.integers(-(2**63), 2**63, rows)),
        "small": rng.integers(-3, 4, rows).astype(np.int8),
        "ascending": np.arange(rows, dtype=np.float32),
    }


def reference(keys, values):
    """The keys in order, and for each its count, its continuous quantiles and its discrete ones."""
    present = ~np.ma.getmaskarray(values)
    groups, numbers = np.unique(keys, return_inverse=True)
    numbers, values = numbers[present], np.asarray(values)[present]
    ordered = values[np.lexsort((values, numbers))]
    counts = np.bincount(numbers, minlength=len(groups))
    sizes = counts[counts > 0]
    starts = np.cumsum(sizes) - sizes
    continuous, discrete = [], []
    for text in FRACTIONS:
        share = Fraction(text)
        discrete.append(ordered[starts + np.maximum(1, -(-sizes * share.numerator // share.denominator)) - 1])
        weight, place = np.modf((sizes - 1) * float(text))
        low, high = (ordered[starts + place.astype(int) + step].astype(float) for step in (0, weight > 0))
        with np.errstate(all="ignore"):
            mixed = np.where(weight > 0, np.clip(low * (1 - weight) + high * weight, low, high), low)
        continuous.append(mixed.astype(np.float32 if values.dtype == np.float32 else float))
    return groups, counts, np.transpose(continuous), np.transpose(discrete)


class Quantiles(SqlTest):
    def store(self, rows):
        rng = np.random.default_rng(rows)
        self.keys, self.values = make_keys(rng, rows), make_values(rng, rows)
        self.tables = table_options({"t": self.table("t.h5", self.keys | self.values)})

    def check(self, cases, ranks, *options, spelling="{}"):
        """Each case is a column of keys and one of values. `spelling` turns a key into what is grouped by."""
        listed = ", ".join(FRACTIONS)
        job = "".join(
            f"COPY (SELECT CAST(g AS BIGINT) k, c, d FROM (SELECT {spelling.format(key)} g, "
            f"quantile_cont({value}, [{listed}]) c, "
            f"quantile_disc({value}, [{listed}]) d FROM t GROUP BY g) "
            f"WHERE d[0] IS NOT NULL ORDER BY 1) TO '{number}.h5:/t';"
            for number, (key, value) in enumerate(cases)
        )
        self.succeed("sql", "--quiet", "--overwrite", *self.tables, *options, job, ranks=ranks)
        for number, (key, value) in enumerate(cases):
            with self.subTest(key=key, value=value, ranks=ranks, options=options):
                groups, counts, continuous, discrete = reference(self.keys[key], self.values[value])
                with h5py.File(self.folder / f"{number}.h5") as file:
                    for name, expected in (("k", groups[counts > 0]), ("c", continuous), ("d", discrete)):
                        self.assertEqual(file["t"][name].dtype, expected.dtype)
                        np.testing.assert_array_equal(file["t"][name][()], expected)

    def some_cases(self, offset):
        values = list(self.values)
        return [(key, values[(offset + number) % len(values)]) for number, key in enumerate(self.keys)]

    def test_groups_of_every_size(self):
        self.store(ROWS)
        self.check([(key, value) for key in self.keys for value in self.values], 3)
        self.check(self.some_cases(0), 1, "--memory", "16M", spelling="CAST({} AS VARCHAR)")

    def test_settings_that_force_the_other_paths(self):
        self.store(ROWS // 5)
        self.check(self.some_cases(1), 2, *set_options(["bucket_bytes=256", "skew=off", "spill=always"]))
        self.check(
            self.some_cases(2), 5, *set_options(["work_bytes=1K", "skew=always"]), spelling="CAST({} AS VARCHAR)"
        )
        self.check(self.some_cases(3)[:5], 2, *set_options(["hash=constant", "combine=off", "bucket_bytes=1K"]))

    def test_one_group_beyond_the_budget(self):
        rows = 6_000_000
        query = f"SELECT median(i * 7 % {rows}) m, quantile_disc(i * 7 % {rows} / 4, 0.9) q FROM range({rows})"
        for tail, settings in (("", []), (f" GROUP BY i // {rows}", ["skew=off"])):
            options = ["--memory", "16M", "--stats", "stats.json", "--overwrite", *set_options(settings)]
            [(_, table)] = self.answers([query + tail], *options, ranks=2)
            self.assert_rows(table, [((rows - 1) / 2, (math.ceil(rows * 0.9) - 1) / 4)])
            self.assertGreater(np.sum(self.stats()["spilled_bytes"]), 0)

    def stats(self):
        return json.loads((self.folder / "stats.json").read_text())

    def test_a_group_with_most_rows_is_spread(self):
        rows = 400000
        rng = np.random.default_rng(7)
        cold = rng.permutation(rows)
        columns = {
            "scattered": np.where(rng.random(rows) < 0.7, -1, cold),
            "leading": np.where(np.arange(rows) < 0.7 * rows, -1, cold),
            "among_few": np.where(rng.random(rows) < 0.7, -1, cold % 4000),
            "v": rng.integers(0, 10**6, rows),
        }
        cases = [(key, function) for key in list(columns)[:-1] for function in ("median", "mode")]
        queries = [f"SELECT {function}(v) m FROM t GROUP BY {key} ORDER BY {key} LIMIT 1" for key, function in cases]
        options = [*table_options({"t": self.table("t.h5", columns)}), "--stats", "stats.json"]
        for position, table in self.answers(queries, *options, ranks=8):
            key, function = cases[position]
            hot = columns["v"][columns[key] == -1]
            self.assert_rows(table, [(np.median(hot) if function == "median" else np.bincount(hot).argmax(),)])
        stages = [stage for stage in self.stats()["stages"] if stage["reducer"] == "aggregate"]
        self.assertEqual(len(stages), 3 * len(queries) // 2)
        for stage in stages:
            received = stage["rows_received"]
            self.assertLessEqual(max(received), MOST_OVER_MEAN * statistics.mean(received), stage)

    def test_moving_frames_agree_with_groups(self):
        rows = 2600
        rng = np.random.default_rng(3)
        columns = {
            "i": np.arange(rows),
            "p": np.arange(rows) // 2400,
            "x": np.ma.masked_where(rng.random(rows) < 0.2, rng.choice([np.nan, -0.0, 0.0, *range(20)], rows)),
            "n": np.ma.masked_where(rng.random(rows) < 0.2, rng.integers(-50, 50, rows)),
        }
        calls = (
            "median(x)",
            "quantile_cont(n, [0.1, 0.8])",
            "percentile_disc(0.3) WITHIN GROUP (ORDER BY x DESC)",
            "median(DISTINCT x)",
            "median(s)",
            "quantile_disc(w, 0.7)",
            "median(w)",
            "mode(x)",
            "mode(s)",
            "mode() WITHIN GROUP (ORDER BY n DESC)",
            "count(DISTINCT s)",
            "count(DISTINCT [n % 2, n % 3])",
            "sum(DISTINCT x)",
            "avg(DISTINCT n) FILTER (WHERE x > 3)",
            "string_agg(n, '; ' ORDER BY x DESC)",
            "string_agg(DISTINCT n)",
        )
        pairs = [(call, call) for call in calls] + [("string_agg(s)", "string_agg(s ORDER BY i)")]
        moving, grouped = (
            ", ".join(f"{pair[side]}{over} c{k}" for k, pair in enumerate(pairs))
            for side, over in ((0, " OVER f"), (1, ""))
        )
        view = "CREATE VIEW v AS SELECT *, 'a long prefix ' || n s, CAST(n AS HUGEINT) w FROM t;"
        queries = []
        for start, end in ((-9, 2), (3, 3)):
            edges = [f"{abs(edge)} {'PRECEDING' if edge < 0 else 'FOLLOWING'}" for edge in (start, end)]
            queries += [
                f"SELECT i, {moving} FROM v WINDOW f AS "
                f"(PARTITION BY p ORDER BY i ROWS BETWEEN {' AND '.join(edges)}) ORDER BY 1",
                f"SELECT j i, {grouped} FROM (SELECT t.i j, t.p q, t.i + d.i k FROM t, range({start}, {end + 1}) d) "
                "LEFT JOIN v ON i = k AND p = q GROUP BY j ORDER BY 1",
            ]
        tables = table_options({"t": self.table("t.h5", columns)})
        answers = [table for _, table in self.answers(queries, *tables, prelude=view, ranks=3)]
        self.assertEqual([len(table.rows) for table in answers], [rows] * len(queries))
        for by_window, by_group in zip(answers[::2], answers[1::2]):
            for one, other in zip(by_window.rows, by_group.rows):
                self.assertEqual(repr(one), repr(other))

    def test_long_frames(self):
        rows, reach = 9000, 2500
        rng = np.random.default_rng(5)
        # The values drift and then return, so that the tree of a frame grows and shrinks at both ends.
        values = abs(np.arange(rows) - 5000) + rng.integers(0, 900, rows)
        query = (
            "SELECT median(x) OVER f, quantile_disc(CAST(x + 1000000000 AS VARCHAR), 1) OVER f, mode(x) OVER f, "
            f"count(DISTINCT x) OVER f FROM t WINDOW f AS (ORDER BY i ROWS BETWEEN CURRENT ROW AND {reach} FOLLOWING) "
            "ORDER BY i"
        )
        frames = [values[first : first + reach + 1] for first in range(rows)]
        expected = [
            (
                np.median(frame),
                str(frame.max() + 10**9),
                np.bincount(frame).argmax(),
                np.count_nonzero(np.bincount(frame)),
            )
            for frame in frames
        ]
        texts = (
            "SELECT max(length(s)) FROM "
            "(SELECT string_agg(repeat('x', 99) ORDER BY i) OVER (ORDER BY i) s FROM range(900))"
        )
        options = [*table_options({"t": self.table("t.h5", {"i": np.arange(rows), "x": values})}), "--memory", "16M"]
        moving, joined = (table for _, table in self.answers([query, texts], *options, ranks=2))
        self.assert_rows(moving, expected, ordered=True)
        self.assert_rows(joined, [(900 * 100 - 1,)])

    def test_a_frame_beyond_the_budget(self):
        query = "SELECT max(m) FROM (SELECT median(i) OVER (ORDER BY i) m FROM range(2000000))"
        self.refuse("sql", "--memory", "16M", query, status=1, mentions=["does not fit in memory", "--memory"], ranks=2)

    def test_the_plan_names_the_method(self):
        query = "SELECT i % 5, median(i), quantile_cont(i, [0.1, 0.9]) FROM range(100) GROUP BY 1"
        plan = self.succeed("sql", "--explain", query).stdout
        self.assertEqual(plan.count("reduce   aggregate"), 1, plan)
        self.assertIn("aggregate median(i), quantile_cont(i, [0.1, 0.9])", plan)
        self.assertIn("large groups stay", plan)

    def test_a_text_past_the_limit(self):
        # The first is over only once the ranks' rows meet. The others would never end if they were read to their end.
        for tail in ("range(17000)", "range(1000000000000)", "range(1000000000000) GROUP BY i % 3"):
            query = f"SELECT string_agg(repeat('x', 1000)) FROM {tail}"
            self.refuse("sql", query, status=1, mentions=["string_agg() is past the limit of 16 MiB"], ranks=2)
