"""Sums and moments against exact fractions, and their bytes at several rank counts."""

import math
from collections import defaultdict
from decimal import Context
from fractions import Fraction

import numpy as np
from sql_harness import SqlTest, table_options

ROWS = 6000
SCALE = 1074  # every float is a whole number of 2^-SCALE
LAUNCHES = [(None, ()), (2, ("--set", "combine=off", "--memory", "16M")), (5, ("--set", "bucket_bytes=4K"))]
MOMENTS = [
    "var_pop(y)",
    "stddev(y)",
    "covar_samp(y,x)",
    "corr(y,x)",
    "regr_slope(y,x)",
    "regr_intercept(y,x)",
    "regr_r2(y,x)",
]


def columns(rng):
    normal = rng.normal(size=ROWS)
    large = normal[: ROWS // 3] * 10.0 ** rng.uniform(0, 200, ROWS // 3)
    return {
        "normal": normal,
        "narrow": rng.lognormal(20, 6, ROWS).astype(np.float32),
        "decades": 10.0 ** rng.uniform(-20, 20, ROWS),
        "anything": np.ldexp(rng.uniform(-1, 1, ROWS), rng.integers(-1074, 1024, ROWS)),
        "cancelling": rng.permutation(np.concatenate([large, -large, normal[: ROWS // 3]])),
        "huge": rng.choice([-1, 1], ROWS) * 1.3e308,
        "tiny": rng.integers(-(2**53), 2**53, ROWS) * 5e-324,
        "halfway": rng.choice([1, 2.0**-53, 2.0**-200, -(2.0**-200)], ROWS),
        "far_mean": 1e12 + normal,
        "constant": np.full(ROWS, 0.1),
        "counts": rng.integers(0, 50, ROWS),
        "stamps": 2**62 + rng.integers(0, 1000, ROWS),
    }


def scaled(values):
    return [(top << SCALE) // bottom for top, bottom in (value.as_integer_ratio() for value in values.tolist())]


def nearest(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def root(fraction):
    context = Context(prec=40)
    return float(context.sqrt(context.divide(fraction.numerator, fraction.denominator)))


def moments(ys, xs):
    """The values of MOMENTS."""
    n, unit = len(ys), 1 << 2 * SCALE
    xx, xy, yy = (n * sum(map(int.__mul__, a, b)) - sum(a) * sum(b) for a, b in ((xs, xs), (xs, ys), (ys, ys)))
    return (
        nearest(Fraction(yy, n * n * unit)),
        root(Fraction(yy, n * (n - 1) * unit)) if n > 1 else None,
        nearest(Fraction(xy, n * (n - 1) * unit)) if n > 1 else None,
        root(Fraction(xy * xy, xx * yy)) * (-1 if xy < 0 else 1) if xx and yy else math.nan,
        nearest(Fraction(xy, xx)) if xx else math.nan,
        nearest(Fraction(sum(ys) * xx - xy * sum(xs), n * xx << SCALE)) if xx else None,
        None if not xx else nearest(Fraction(xy * xy, xx * yy)) if yy else 1.0,
    )


class ExactAggregates(SqlTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(15)
        self.values = columns(rng)
        self.keys = {"0": np.zeros(ROWS, int), "k": np.minimum(rng.zipf(1.5, ROWS), 150)}
        self.tables = {"t": self.table("t.h5", {**self.values, "k": self.keys["k"]})}

    def groups(self, key, *names):
        """For each group in order, its part of each of the columns, as whole numbers."""
        rows = defaultdict(list)
        for group, *row in zip(self.keys[key].tolist(), *(scaled(self.values[name]) for name in names)):
            rows[group].append(row)
        return [list(zip(*rows[group])) for group in sorted(rows)]

    def same_answers(self, queries):
        """The rows of each query, which every launch must give bit for bit."""
        first, *others = (
            [
                table.rows
                for _, table in self.answers(queries, *table_options(self.tables), *options, suffix="h5", ranks=ranks)
            ]
            for ranks, options in LAUNCHES
        )
        for other in others:
            for query, expected, actual in zip(queries, first, other):
                self.assertTrue(repr(actual) == repr(expected), query)
        return first

    @staticmethod
    def query(items, source, key):
        return f"SELECT {items} FROM {source}" + (" GROUP BY k ORDER BY k" if key == "k" else "")

    def test_a_sum_is_the_true_one_rounded_once(self):
        cases = [(name, key) for name, values in self.values.items() if values.dtype.kind == "f" for key in self.keys]
        answers = self.same_answers([self.query(f"sum({name}), avg({name})", "t", key) for name, key in cases])
        for (name, key), rows in zip(cases, answers):
            with self.subTest(name, key=key):
                expected = []
                for (values,) in self.groups(key, name):
                    total = nearest(Fraction(sum(values), 1 << SCALE))
                    shrink = 1 if math.isfinite(total) else 2**32
                    expected.append((total, nearest(Fraction(sum(values), shrink << SCALE)) / len(values) * shrink))
                self.assert_rows(rows, expected, ordered=True)

    def test_moments_are_right_to_the_last_digits(self):
        names = list(self.values)
        cases = [(y, x, key) for y, x in zip(names, names[1:] + names[:1]) for key in self.keys]
        queries = [self.query(", ".join(MOMENTS), f"(SELECT k, {y} y, {x} x FROM t)", key) for y, x, key in cases]
        for (y, x, key), rows in zip(cases, self.same_answers(queries)):
            groups = self.groups(key, y, x)
            self.assertEqual(len(rows), len(groups))
            for row, group in zip(rows, groups):
                for call, actual, expected in zip(MOMENTS, row, moments(*group)):
                    if repr(actual) != repr(expected):
                        self.assertLessEqual(abs(actual - expected), 3 * math.ulp(expected), (call, y, x, key))
                        self.assertTrue(math.isfinite(expected), (call, y, x, key))

    def test_long_arrays_go_item_by_item(self):
        rng = np.random.default_rng(16)
        flux = rng.normal(size=(40, 3000)) * 10.0 ** rng.integers(-25, 25, (40, 3000))
        self.tables = {"t": self.table("spectra.h5", {"k": np.arange(40) % 2, "flux": flux})}
        items = "sum(flux), avg(flux), min(flux), max(flux)"
        whole, grouped = self.same_answers([self.query(items, "t", key) for key in self.keys])
        for row, part in zip(whole + grouped, (flux, flux[::2], flux[1::2])):
            total = np.array([math.fsum(item) for item in part.T])
            self.assertTrue(np.array_equal(row, [total, total / len(part), part.min(0), part.max(0)]))
