"""The plan of stages: what runs once, what subqueries cost, and what EXPLAIN ANALYZE tells."""

import json
import re

import numpy as np
from harness import read_csv
from sql_harness import SqlTest, table_options

ACTUAL = re.compile(
    r"Stage \d+: (.+)\n(?:  .*\n)*?  actual +(\d+) rows, estimated (\d+); "
    r"shuffled (\d+) rows and (\d+) bytes by route (\w+); \d+\.\d+ s"
)


class Stages(SqlTest):
    def measure(self, query, *options):
        """The rows, as integers, and the statistics."""
        run = self.succeed("sql", query, "-o", "-", "--stats", "s.json", *options, ranks=2)
        rows = [tuple(map(int, row)) for row in read_csv(run.stdout).rows]
        return rows, json.loads((self.folder / "s.json").read_text())

    def test_a_chain_that_doubles_runs_each_query_once(self):
        """Written out, the last would read the first 2 ** 60 times."""
        steps = "".join(f", w{n + 1} AS (SELECT i FROM w{n} a JOIN w{n} b USING (i))" for n in range(60))
        rows, stats = self.measure(f"WITH w0 AS (SELECT i FROM range(5)){steps} SELECT sum(i) FROM w60")
        self.assertEqual(rows, [(10,)])
        self.assertEqual([stage["reducer"] for stage in stats["stages"]].count("inner join"), 60)

    def test_views_that_only_map_can_double_too(self):
        views = "".join(
            f"CREATE VIEW v{n + 1} AS SELECT i FROM v{n} WHERE i % 2 = 0 UNION ALL SELECT i FROM v{n} WHERE i % 2 = 1;"
            for n in range(40)
        )
        rows, _ = self.measure(f"CREATE VIEW v0 AS SELECT i FROM range(5); {views} SELECT sum(i) FROM v40")
        self.assertEqual(rows, [(10,)])

    def test_a_store_spills_and_keeps_only_what_its_readers_want(self):
        n = 3_000_000
        shared = f"SELECT DISTINCT i, -i j, i % 4 p FROM range({n})"
        query = (
            f"WITH s AS ({shared}) SELECT sum(i) FROM s WHERE p = 0 UNION ALL SELECT sum(j) FROM s WHERE p IN (1, 2)"
        )
        rows, stats = self.measure(query, "--memory", "16M")
        self.assertCountEqual(rows, [(sum(range(0, n, 4)),), (-sum(range(1, n, 4)) - sum(range(2, n, 4)),)])
        produced = [
            sum(stage["rows_produced"]) for stage in stats["stages"] if stage["reducer"] in ("distinct", "store")
        ]
        self.assertEqual(produced, [n * 3 // 4] * 2)
        self.assertGreater(stats["spilled_bytes"], 0)

    def test_a_correlated_aggregate_has_the_stages_of_the_join_written_by_hand(self):
        table = "(SELECT i % 50000 k, i v FROM range(200000))"
        queries = (
            f"SELECT sum((SELECT max(v) FROM {table} b WHERE b.k = a.k) - v) FROM {table} a",
            f"SELECT sum(m - v) FROM {table} a LEFT JOIN (SELECT k, max(v) m FROM {table} GROUP BY k) b USING (k)",
        )
        (rows, stats), (wanted, by_hand) = map(self.measure, queries)
        self.assertEqual(rows, wanted)
        self.assertEqual(
            [stage["reducer"] for stage in stats["stages"]], ["aggregate", "left join", "aggregate", "output"]
        )
        self.assertEqual(stats["rows_shuffled"], by_hand["rows_shuffled"])

    def test_subqueries_try_no_pairs_that_keys_or_extremes_can_spare(self):
        """Trying every pair would take hours, and so run into the harness's time limit."""
        n = 300_000
        counts = {
            "v >= ALL (SELECT v FROM t)": 1,
            "v > ANY (SELECT v FROM t b WHERE b.p = a.p)": n - 2,
            "k + 1 NOT IN (SELECT nullif(k, 0) FROM t b WHERE b.v = a.v + 1)": 1,
            "(SELECT count(*) FROM t b WHERE b.k = a.k AND b.v < a.v) = 2": n // 3,
            "(SELECT count(*) FROM t b, t c WHERE b.k = a.k AND c.v = a.v) = 3": n,
            "(SELECT count(*) FROM t b WHERE b.v IN (SELECT v FROM t c WHERE c.k = a.k)) = 3": n,
            "EXISTS (SELECT 1 FROM t b, t c WHERE b.k = a.k AND c.v = a.v + 1)": n - 1,
            "v = 0 OR EXISTS (SELECT 1 FROM t b WHERE b.p = a.p AND b.v > a.v)": n - 2,
            "EXISTS (SELECT 1 FROM t b, t c WHERE b.v = c.v AND b.p = a.p AND c.v <> a.v)": n,
            "EXISTS (SELECT 1 FROM t b WHERE b.v = a.v AND EXISTS (SELECT 1 FROM t c WHERE c.k = b.k AND c.v > a.v))": n
            * 2
            // 3,
            "(SELECT count(*) FROM t b WHERE b.v < a.v) = 5 AND v IN (SELECT 5)": 1,
            "(SELECT count(*) FROM t b WHERE b.v < a.v) = 5 AND v = (SELECT 5)": 1,
        }
        counts = {f"SELECT count(*) FROM t a WHERE {test}": count for test, count in counts.items()}
        later = "LATERAL (SELECT count(*) m FROM t c WHERE c.k = b.k AND c.v > a.v)"
        counts[f"SELECT sum(m) FROM t a, t b, {later} WHERE a.v = b.v"] = n
        counts["SELECT sum(m) FROM (SELECT v, (SELECT count(*) FROM t b WHERE b.v < a.v) m FROM t a) WHERE v < 4"] = 6
        pairs = "WITH pairs AS (SELECT a.v x, b.v y FROM t a JOIN t b USING (p))"
        counts[
            f"{pairs} SELECT (SELECT count(*) FROM pairs WHERE x = 5) + (SELECT count(*) FROM pairs WHERE y + 1 = 7)"
        ] = n
        view = f"CREATE VIEW t AS SELECT i v, i % {n // 3} k, i % 2 p FROM range({n});"
        queries = list(counts)
        for position, table in self.answers(queries, prelude=view, ranks=2):
            self.assertEqual(table.rows, [(counts[queries[position]],)], queries[position])

    def test_a_filter_spares_the_work_that_would_fail(self):
        doubled = "WITH RECURSIVE r(n) AS (SELECT a.i UNION ALL SELECT n * 2 FROM r WHERE n < 8) SELECT max(n) m FROM r"
        logarithms = "WITH p AS (SELECT sum(i) s, log2(sum(i)) l FROM range(3) GROUP BY i)"
        cases = {
            f"SELECT i, m FROM range(4) a, LATERAL ({doubled}) WHERE i > 0": [(1, 8), (2, 8), (3, 12)],
            f"{logarithms} SELECT l FROM p WHERE s > 0 AND s > (SELECT avg(s) FROM p)": [(1.0,)],
        }
        for position, table in self.answers(list(cases), ranks=2):
            self.assert_rows(table, list(cases.values())[position])

    def test_the_first_rows_of_large_and_of_many_groups(self):
        rng = np.random.default_rng(1)
        rows = 60_000
        keys, values = np.where(rng.random(rows) < 0.5, 0, rng.integers(1, 9000, rows)), rng.permutation(rows)
        order = np.lexsort((-values, keys))
        places = np.arange(rows) - np.searchsorted(keys[order], keys[order])
        wanted = order[(places >= 1) & (places < 4)]
        tables = table_options({"t": self.table("t.h5", {"k": keys, "v": values})})
        first = "SELECT v FROM t WHERE 'k' || k = 'k' || i ORDER BY v DESC LIMIT 3 OFFSET 1"
        query = f"SELECT count(*), sum(v), sum(v * i) FROM range(9000), LATERAL ({first})"
        for settings in ([], ["--set", "bucket_bytes=4K"], ["--set", "combine=off", "--set", "spill=always"]):
            found, _ = self.measure(query, *tables, *settings)
            self.assertEqual(found, [(len(wanted), values[wanted].sum(), values[wanted] @ keys[wanted])], settings)

    def test_explain_analyze_tells_what_the_statistics_do(self):
        query = "SELECT i % 7, count(*) FROM range(90000) a JOIN range(0, 90000, 3) b USING (i) GROUP BY 1"
        text = self.succeed(
            "sql", f"EXPLAIN ANALYZE {query}", "--stats", "s.json", "--set", "join=hash", ranks=3
        ).stdout
        stats = json.loads((self.folder / "s.json").read_text())
        stages = [(name, *map(int, counts), route) for name, *counts, route in ACTUAL.findall(text)]
        self.assertEqual(
            [(name, rows, estimate, sent, route) for name, rows, estimate, sent, _, route in stages],
            [
                ("inner join", 30000, 90000, 120000, "hash"),
                ("aggregate", 7, 90000, 21, "hash"),
                ("output", 7, 90000, 0, "none"),
            ],
        )
        self.assertEqual(sum(stage[4] for stage in stages), stats["bytes_shuffled"])
        self.assertEqual(text.count("Plan for 3 ranks"), 1)

    def test_explain_alone_runs_nothing(self):
        query = "SELECT CAST('x' || i AS INT) FROM range(3)"
        self.assertEqual(
            self.succeed("sql", f"EXPLAIN {query}", "-o", "-").stdout, self.succeed("sql", query, "--explain").stdout
        )
        self.assertNotIn("actual", self.succeed("sql", f"EXPLAIN ANALYZE {query}", "--explain").stdout)
        self.refuse("sql", f"EXPLAIN ANALYZE {query}", status=1, mentions="x0", ranks=2)
        self.refuse("sql", f"EXPLAIN ANALYZE {query}", "-o", "out.csv", status=2, mentions="would get nothing")
