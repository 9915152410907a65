"""A sort gives one order whatever the ranks, spreads common keys, and sends no row that it need not."""

import json
import statistics

import numpy as np
from sql_harness import SqlTest, table_options

ROWS = 24000
MOST_OVER_MEAN = 1.25


class Sorts(SqlTest):
    def sorts(self, columns, cases, ranks, *options):
        """Runs queries over `columns`, compares the column `id` of each with its case, and gives their first sorts."""
        (self.folder / "t.h5").unlink(missing_ok=True)
        tables = table_options({"t": self.table("t.h5", columns)})
        queries = list(cases)
        options = (*tables, *options, "--stats", "stats.json", "--overwrite")
        for position, table in self.answers(queries, *options, ranks=ranks):
            with self.subTest(queries[position], ranks=ranks):
                found = [row[table.names.index("id")] for row in table.rows]
                self.assertTrue(found == cases[queries[position]].tolist())
        sorts, wanted = [], True
        for stage in json.loads((self.folder / "stats.json").read_text())["stages"]:
            if wanted and stage["reducer"] == "sort":
                sorts.append(stage)
            wanted = stage["reducer"] == "output" or (wanted and stage["reducer"] != "sort")
        return dict(zip(queries, sorts, strict=True))

    def assert_balanced(self, stage):
        received = stage["rows_received"]
        self.assertLessEqual(max(received), MOST_OVER_MEAN * statistics.mean(received), received)

    def test_common_keys_are_spread_and_their_ties_settled(self):
        rng = np.random.default_rng(1)
        ids, t = rng.permutation(ROWS), rng.normal(size=ROWS)
        k = np.where(rng.random(ROWS) < 0.7, 7, rng.integers(0, 1000, ROWS))
        columns = {"id": ids, "k": k, "t": t, "ordered": np.sort(k), "missing": np.ma.masked_equal(k, 7)}
        cases = {
            "SELECT id FROM t ORDER BY k": ids[np.lexsort((ids, k))],
            "SELECT id FROM t ORDER BY k, t": ids[np.lexsort((t, k))],
            "SELECT id FROM t ORDER BY ordered": ids[np.lexsort((ids, np.sort(k)))],
            "SELECT id FROM t ORDER BY missing, t DESC": ids[np.lexsort((-t, k, k == 7))],
            "SELECT repeat('x', 99) s, id FROM t ORDER BY k": ids[np.lexsort((ids, k))],
        }
        for query, stage in self.sorts(columns, cases, 8).items():
            with self.subTest(query):
                self.assertEqual(sum(stage["rows_received"]), ROWS)
                self.assert_balanced(stage)

    def test_rows_that_lie_in_order_stay_where_they_are(self):
        ids, t = np.random.default_rng(2).permutation(ROWS), np.arange(ROWS)
        staying = {
            "SELECT id FROM t ORDER BY t": ids,
            "SELECT id FROM t ORDER BY t // 1000, t": ids,
        }
        moving = {
            "SELECT id FROM t ORDER BY t // 77": ids[np.lexsort((ids, t // 77))],
            "SELECT id FROM t ORDER BY lpad(CAST(t // 77 AS VARCHAR), 20, '0')": ids[np.lexsort((ids, t // 77))],
            "SELECT id FROM t WHERE t < 9000 ORDER BY t": ids[:9000],
            "SELECT id FROM t ORDER BY t % 12000, t": ids[np.lexsort((t, t % 12000))],
            "SELECT id FROM t ORDER BY if(t = 23999, -1, t)": np.roll(ids, 1),
        }
        for ranks, options in ((2, ("--set", "spill=always")), (5, ())):
            for query, stage in self.sorts({"id": ids, "t": t}, staying | moving, ranks, *options).items():
                with self.subTest(query, ranks=ranks):
                    self.assertEqual(stage["rounds"] == 0, query in staying, stage["rounds"])
                    self.assert_balanced(stage)

    def test_only_the_first_rows_of_each_group_are_sent(self):
        rng = np.random.default_rng(3)
        ids, x = rng.permutation(ROWS), rng.integers(0, 5000, ROWS)
        k = np.where(rng.random(ROWS) < 0.7, 7, rng.integers(0, 100, ROWS))
        order = np.lexsort((ids, x, k))
        places = np.arange(ROWS) - np.searchsorted(k[order], k[order])
        numbered = "SELECT id FROM t QUALIFY row_number() OVER (PARTITION BY {} ORDER BY x) <= {} ORDER BY id"
        queries = {
            numbered.format("k", 2): 2,
            numbered.format("k % 10, 'group ' || CAST(k AS VARCHAR)", 3): 3,
            numbered.format("k", 1000): 1000,
            "SELECT id FROM (SELECT DISTINCT ON (k) id FROM t ORDER BY x) ORDER BY id": 1,
        }
        cases = {query: np.sort(ids[order][places < last]) for query, last in queries.items()}
        for query, stage in self.sorts({"id": ids, "k": k, "x": x}, cases, 8).items():
            with self.subTest(query):
                slices = np.split(k, 8)
                wanted = sum(np.minimum(np.bincount(keys), queries[query]).sum() for keys in slices)
                self.assertEqual(sum(stage["rows_received"]), wanted)
                self.assert_balanced(stage)
