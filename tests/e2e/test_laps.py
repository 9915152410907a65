"""Groupings of a grid, whose rows pass the same keys day after day, and columns that are alike throughout a batch."""

import json

import h5py
import numpy as np
from sql_harness import SqlTest

# A map has enough cells for its groups to leave when the month turns, and January comes again.
DAYS = np.concatenate([np.arange(26, 37), np.arange(365, 370)])
MONTHS = np.array([1] * 5 + [2] * 6 + [1] * 5)
SHAPE = (len(DAYS), 130, 131)


class Laps(SqlTest):
    def write(self, values, chunks):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.create_dataset("t", data=values, chunks=chunks).attrs["_FillValue"] = -1.0
            file["day"] = DAYS.astype("f8")
            file["day"].attrs["units"] = "days since 2001-01-01"
            file["day"].make_scale()
            file["t"].dims[0].attach_scale(file["day"])

    def columns(self, query, *options):
        self.succeed("sql", query, "-o", "out.h5", "--overwrite", *options)
        with h5py.File(self.folder / "out.h5") as file:
            return {name: dataset[:] for name, dataset in file["result"].items()}

    def test_means_by_month_and_cell(self):
        values = np.random.default_rng(1).integers(-1, 9, SHAPE).astype("f8")
        values[:, :7] = -1
        masked = np.ma.masked_equal(values, -1)
        means = np.ma.stack([masked[month == MONTHS].mean(0) for month in (1, 2)]).filled(np.nan).ravel()
        query = "SELECT month(day), i1, i2, avg(t) AS mean FROM grid('a.h5', 't') GROUP BY ALL ORDER BY 1, 2, 3"
        for chunks, options in {
            (1, 130, 131): ["-n", 1],
            (7, 130, 131): ["-n", 3],
            (4, 100, 100): ["-n", 2, "--set", "work_bytes=1M"],
        }.items():
            self.write(values, chunks)
            np.testing.assert_array_equal(self.columns(query, *options)["mean"], means)

    def test_the_shortcuts_change_no_bit(self):
        rng = np.random.default_rng(2)
        values = rng.normal(size=SHAPE) * 10.0 ** rng.integers(-30, 30, SHAPE)
        for odd in (-1, np.inf, -np.inf, np.nan, 1.7e308):
            values[rng.random(SHAPE) < 0.01] = odd
        self.write(values, (2, 130, 131))
        for keys, condition in {
            "strftime(day, '%b'), i1, i2": "true",
            "nullif(month(day), 2), nullif(i1, 3), i2": "t IS NOT NULL OR i1 > 9",
            "[i1, i2]::VARCHAR, [month(day), 0]": "true",
            "day, i1 // 2": "true",
            "year(day)": "abs(t) < 1e20 OR i1 > 9",
        }.items():
            items = "sum(t) AS a, avg(t) AS b, sum(i2 / 7) AS c, count(*) AS d, max(t) AS e"
            query = f"SELECT {items} FROM grid('a.h5', 't') WHERE {condition} GROUP BY {keys} ORDER BY {keys}"
            with self.subTest(keys):
                np.testing.assert_equal(self.columns(query), self.columns(query, "--set", "shortcuts=off"))

    def test_periods_need_no_shuffle(self):
        values = np.random.default_rng(3).normal(size=SHAPE)
        for chunks, key, condition, options, is_cut in (
            ((1, 130, 131), "date_trunc('month', day)", "true", ["-n", 1], True),
            (
                (4, 130, 131),
                "strftime(day, '%Y-%m')",
                "t > 0 AND day(day) <> 3",
                ["-n", 3, "--set", "order=always"],
                True,
            ),
            ((1, 130, 131), "year(day)", "i1 > 9", ["-n", 4, "--set", "order=always", "--set", "work_bytes=64K"], True),
            ((1, 50, 131), "year(day)", "year(day) = 2002", ["-n", 2, "--set", "order=always"], True),
            ((4, 130, 131), "year(day)", "true", ["-n", 3], False),
            ((1, 130, 131), "month(day)", "true", ["-n", 3], False),
            ((1, 130, 131), "nullif(year(day), 2002)", "true", ["-n", 2, "--set", "order=always"], False),
        ):
            self.write(values, chunks)
            groups = f"SELECT {key} AS k, i1, i2, sum(t) AS s FROM grid('a.h5', 't') WHERE {condition} GROUP BY ALL"
            query = f"SELECT * FROM ({groups}) JOIN range(100) ON i = i2 ORDER BY k, i1, i2"
            with self.subTest(key, chunks=chunks):
                expected = self.columns(query, "--set", "order=off")
                np.testing.assert_equal(self.columns(query, "--stats", "s.json", *options), expected)
                stages = json.loads((self.folder / "s.json").read_text())["stages"]
                self.assertEqual([s["route"] == "none" for s in stages if s["reducer"] == "aggregate"], [is_cut])

    def test_a_period_may_span_files_but_not_come_again(self):
        for name, days in {"a": [0, 1], "b": [2, 40], "c": [41, 70], "d": [3, 4]}.items():
            with h5py.File(self.folder / f"{name}.h5", "w") as file:
                file["t"], file["day"] = np.ones((2, 3)), days
                file["day"].make_scale()
                file["t"].dims[0].attach_scale(file["day"])
        query = "SELECT day // 30, i1, sum(t) FROM grid('[a-{}].h5', 't') GROUP BY ALL"
        sums = {"c": (3, 2, 1), "d": (5, 2, 1)}
        expected = {query.format(z): [(k, i, n) for k, n in enumerate(sums[z]) for i in range(3)] for z in sums}
        self.check_answers(expected, "--set", "order=always", rank_counts=(None, 2, 5))

    def test_a_value_that_fills_a_batch_fails_only_where_it_is_needed(self):
        rows = "(SELECT i, i // 5000 AS k FROM range(15000))"
        items = "sum(if(k = 1, i, 6 // (k - 1))), count(nullif(k, 2) + 1), count(DISTINCT repeat('ab', k))"
        self.check_answers({f"SELECT {items} FROM {rows}": [(sum(range(5000, 10000)), 10000, 3)]})
        query = f"SELECT sum(if(i = 7000, 9223372036854775807 + k, 0)) FROM {rows}"
        self.refuse("sql", query, status=1, mentions=("overflow", "is 1"))
