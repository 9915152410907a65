"""What the planner and the combiners save, as --stats counts it and --explain tells it."""

import json
import random
import statistics

import numpy as np
from harness import RANK_COUNTS, RelmrTest

RANKS = 4


class Shuffles(RelmrTest):
    def measure(self, query, *options):
        """The result and the statistics."""
        table = self.result("sql", query, *options, "--stats", "stats.json", "--overwrite", ranks=RANKS)
        return table, json.loads((self.folder / "stats.json").read_text())

    def assert_balanced(self, counts):
        self.assertGreater(min(counts), 0, counts)
        self.assertLess(max(counts), 1.25 * statistics.mean(counts), counts)

    def test_few_groups_are_folded_before_the_shuffle(self):
        table, stats = self.measure("SELECT i % 1000 k, count(*) n, min(i) FROM range(40000000) GROUP BY 1")
        self.assert_rows(table, [(k, 40000, k) for k in range(1000)])
        self.assertLessEqual(stats["rows_shuffled"], 1000 * RANKS)

    def test_grouping_on_the_key_of_a_join_needs_no_second_shuffle(self):
        rows = 300000
        a = self.table("a.h5", {"k": np.arange(rows), "v": np.arange(rows) % 7})
        b = self.table("b.h5", {"k": np.arange(rows)[::-1].astype("u4")})
        for key in ("a.k", "b.k"):
            with self.subTest(key):
                query = f"SELECT {key}, sum(v) FROM '{a}' a JOIN '{b}' b ON a.k = b.k GROUP BY 1"
                table, stats = self.measure(query)
                self.assert_rows(table, [(k, k % 7) for k in range(rows)])
                self.assertLessEqual(stats["rows_shuffled"], 2 * rows)

    def test_a_small_side_is_broadcast(self):
        rows = 100000
        small = self.table("small.h5", {"k": np.arange(rows), "v": np.arange(rows) % 2})
        sides = [f"'{small}'", f"(SELECT i % {rows} k FROM range({80 * rows}))"]
        for left, right in (sides, sides[::-1]):
            with self.subTest(left=left):
                table, stats = self.measure(f"SELECT sum(v) FROM {left} l JOIN {right} r USING (k)")
                self.assert_rows(table, [(40 * rows,)])
                self.assertIn("broadcast", [stage["route"] for stage in stats["stages"]])
                self.assertLessEqual(stats["rows_shuffled"], (rows + 1) * RANKS)

    def test_a_filter_runs_before_the_shuffle(self):
        query = "SELECT a.i FROM range(100000) a, range(100000) b WHERE a.i = b.i AND a.i < 10 AND b.i % 1000 = 5"
        table, stats = self.measure(query, "--set", "join=hash")
        self.assert_rows(table, [(5,)])
        self.assertLessEqual(stats["rows_shuffled"], 110)

    def test_a_sort_is_balanced_when_keys_repeat(self):
        rows = 200000
        keys = {
            "one value": np.zeros(rows, int),
            "three values": np.arange(rows) % 3,
            "mostly one value": np.where(np.arange(rows) % 10, rows // 2, np.arange(rows)),
            "descending": np.arange(rows)[::-1],
        }
        for name, values in keys.items():
            with self.subTest(name):
                table, stats = self.measure(f"SELECT k FROM '{self.table(f'{name}.h5', {'k': values})}' ORDER BY k")
                self.assertTrue(np.array_equal(table.column("k"), np.sort(values)))
                (sort,) = [stage for stage in stats["stages"] if stage["route"] == "range"]
                self.assert_balanced(sort["rows_received"])

    def test_each_rank_sends_only_its_best_rows(self):
        table, stats = self.measure("SELECT i FROM range(1000000) ORDER BY i % 1000 DESC, i LIMIT 10 OFFSET 5")
        self.assert_rows(table, [(1000 * k + 999,) for k in range(5, 15)], ordered=True)
        self.assertLessEqual(stats["rows_shuffled"], 15 * RANKS)

    def test_distinct_values_are_counted_by_all_ranks(self):
        table, stats = self.measure("SELECT count(DISTINCT i // 2) FROM range(1000000)")
        self.assert_rows(table, [(500000,)])
        self.assert_balanced(max((stage["rows_received"] for stage in stats["stages"]), key=sum))

    def test_a_bare_limit_stops_reading(self):
        for ranks in RANK_COUNTS:
            with self.subTest(ranks=ranks):
                table = self.result("sql", f"SELECT i FROM range({10**15}) WHERE i % 2 = 1 LIMIT 3", ranks=ranks)
                self.assert_rows(table, [(1,), (3,), (5,)], ordered=True)

    def test_a_badly_ordered_comma_join_makes_no_cross_product(self):
        count, rows = 48, 200
        table = self.table("t.h5", {"a": np.arange(rows), "b": (np.arange(rows) + 1) % rows})
        sources = ", ".join(f"t t{n}" for n in [*range(0, count, 2), *range(1, count, 2)])
        links = [f"t{n}.b = t{n + 1}.a" for n in range(count - 1)]
        random.Random(1).shuffle(links)
        query = f"SELECT t0.a, t{count - 1}.a FROM {sources} WHERE {' AND '.join(links)}"
        result, stats = self.measure(query, "-t", f"t={table}")
        self.assert_rows(result, [(a, (a + count - 1) % rows) for a in range(rows)])
        self.assertEqual(max(sum(stage["rows_produced"]) for stage in stats["stages"]), rows)

    def test_variance_far_from_zero_is_accurate(self):
        values = 1e9 + np.random.RandomState(1).uniform(0, 1, 20000)
        table = self.table("t.h5", {"x": values, "g": np.arange(len(values)) % 2})
        for ranks in RANK_COUNTS:
            result = self.result(
                "sql", f"SELECT variance(x), stddev(x) FROM '{table}' GROUP BY g ORDER BY g", ranks=ranks
            )
            exact = [statistics.variance(values[g::2].tolist()) for g in (0, 1)]
            np.testing.assert_allclose(result.rows, [(variance, variance**0.5) for variance in exact], rtol=1e-6)


class Explain(RelmrTest):
    def expect(self, query, *patterns):
        """The plan for 8 ranks has `patterns` in this order."""
        text = self.succeed("sql", query, "--explain=8").stdout
        self.assertRegex(text, "(?s:.*)".join(["Plan for 8 ranks", *patterns]))

    def test_a_self_join_keeps_its_aliases(self):
        self.expect("SELECT a.i FROM range(9) a JOIN range(9) b ON a.i < b.i", r"a\.i < b\.i")

    def test_a_grouping(self):
        self.expect(
            f"SELECT i % 10 k, count(*) n FROM range({10**15}) WHERE i > 5 GROUP BY 1",
            "Stage 1: aggregate",
            r"map +range of 1000000000000000 rows -> filter i > 5 .*emit key \(.+\)",
            "combine +fold ",
            r"shuffle +route hash, about \d+ rows sent",
            "reduce +aggregate",
        )

    def test_a_broadcast_join(self):
        self.expect(
            "SELECT * FROM range(1000000000) a JOIN range(100) b USING (i)",
            "Stage 1: inner join",
            r"range of 100 rows; emit key \(.*i\)",
            "route broadcast, about 800 rows sent",
            "reduce +inner join",
        )

    def test_a_skipped_shuffle(self):
        self.expect(
            "SELECT i, count(*) FROM range(1000000) a JOIN range(1000000) b USING (i) GROUP BY i",
            *["route hash, about 1000000 rows sent"] * 2,
            "Stage 2: aggregate",
            "route none, about 0 rows sent",
            "Stage 3: output",
        )

    def test_the_best_rows(self):
        self.expect(
            "SELECT i FROM range(1000000) ORDER BY i DESC LIMIT 10",
            r"emit key \(i DESC\)",
            "keep each rank's first 10 rows",
            "about 80 rows sent",
        )
