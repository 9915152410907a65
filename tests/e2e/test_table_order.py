"""Tables that are sorted by a key: their rows stay on their ranks, and no result depends on that."""

import json

import h5py
import numpy as np
from harness import canonical
from sql_harness import SqlTest, table_options

ORDERS = 70_000
NOT_EAGER = ("--set", "eager=off")
SUMS = "count(*), sum(hash(o.k, o.v, l.k, l.w) % 1000)"

# In each of these, only the rows at the ranks' borders have to move.
STAYING = [
    *(f"SELECT {SUMS} FROM orders o {kind} JOIN lines l ON o.k = l.k" for kind in ("", "LEFT", "RIGHT", "FULL")),
    *(f"SELECT count(*), sum(v) FROM orders {kind} JOIN lines USING (k)" for kind in ("SEMI", "ANTI")),
    f"SELECT {SUMS} FROM orders o JOIN lines l ON o.k = l.k AND o.v = l.w",
    f"SELECT {SUMS} FROM orders o JOIN lines l ON o.k = l.k AND o.v < l.w",
    f"SELECT {SUMS} FROM orders o JOIN lines l ON o.day = l.day",
    "SELECT count(*), sum(hash(k, n, s, m) % 1000) FROM "
    "(SELECT k, count(*) n, sum(w / 3) s, max(name) m FROM lines WHERE w > 1 GROUP BY k)",
    "SELECT count(*), sum(n * w) FROM (SELECT w, k, count(*) n FROM lines GROUP BY w, k)",
    "SELECT count(*), sum(k) FROM (SELECT DISTINCT k FROM lines)",
    "SELECT sum(m) FROM (SELECT median(w) m FROM lines GROUP BY k)",
    "SELECT max(n), count(*) FROM (SELECT o.k, count(*) n FROM orders o JOIN lines l ON o.k = l.k GROUP BY o.k)",
    "SELECT count(*), sum(v * n) FROM orders JOIN (SELECT k, count(*) n FROM lines GROUP BY k) USING (k)",
    "SELECT long, count(*), sum(w / 7), stddev(w), min(name) FROM lines GROUP BY long",
]

# The order must not be trusted, or says nothing of the keys.
DELICATE = [
    *(f"SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM lines GROUP BY {key})" for key in ("stray", "gappy")),
    *(f"SELECT {SUMS} FROM orders o FULL JOIN lines l ON o.k = l.{key}" for key in ("stray", "gappy", "steps")),
    "SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM lines GROUP BY steps)",
    "SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM lines GROUP BY TRY_CAST(k AS SMALLINT))",
    *(
        f"SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM orders o {kind} JOIN lines l ON {on} GROUP BY {key})"
        for kind in ("LEFT", "RIGHT")
        for on in ("o.k = l.k", "o.gappy = l.k")
        for key in ("o.k", "l.k", "o.gappy")
    ),
    "SELECT count(*) FROM (SELECT k FROM (SELECT k FROM lines UNION ALL SELECT k FROM orders) GROUP BY k)",
    f"SELECT {SUMS} FROM orders o JOIN lines l ON o.mixed = l.k",
    "SELECT k, count(*) FROM lines GROUP BY k ORDER BY k LIMIT 5",
]


class TableOrder(SqlTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)
        keys = np.cumsum(rng.integers(1, 4, ORDERS)) - 50_000
        orders = {"k": keys, "v": rng.integers(0, 9, ORDERS), "day": keys, "mixed": rng.permutation(keys)}
        orders["gappy"] = np.ma.masked_array(keys, keys % 5 == 0)
        k = np.sort(np.append(np.repeat(keys, rng.integers(0, 5, ORDERS)), rng.integers(-60_000, 99_000, 999)))
        lines = {"k": k.astype("i4"), "w": rng.integers(0, 9, len(k)), "day": k, "long": k // 3000}
        lines["name"] = np.char.mod("n%d", rng.integers(0, 99, len(k))).astype("S")
        # A glance sees neither the one row that is out of place, nor the one NULL.
        lines["stray"] = np.where(np.arange(len(k)) == 9999, k[-1], k)
        lines["gappy"] = np.ma.masked_array(k, np.isin(np.arange(len(k)), (9999, len(k) - 9999)))
        lines["steps"] = np.arange(len(k)) * 2 // len(k) * (np.arange(len(k)) > 9)
        self.k = k
        self.options = table_options({"orders": self.table("o.h5", orders), "lines": self.table("l.h5", lines)})
        for name in ("o.h5", "l.h5"):
            with h5py.File(self.folder / name, "a") as file:
                file["t/day"].attrs["units"] = "days since 1970-01-01"

    def rows(self, queries, *options, ranks=3):
        answers = self.answers(queries, *self.options, "--stats", "s.json", *options, ranks=ranks)
        return [sorted(map(canonical, table.rows)) for _, table in answers]

    def stats(self):
        return json.loads((self.folder / "s.json").read_text())

    def test_the_order_changes_no_result(self):
        expected = self.rows(STAYING + DELICATE, "--set", "order=off", ranks=None)
        for ranks, setting in ((None, "order=auto"), (2, "order=auto"), (3, "order=always")):
            self.assertEqual(self.rows(STAYING + DELICATE, "--set", setting, ranks=ranks), expected)

    def test_sorted_rows_are_not_sent(self):
        self.rows(STAYING)
        self.assertEqual([stage for stage in self.stats()["stages"] if sum(stage["rows_received"]) > ORDERS / 20], [])

    def test_groups_are_those_of_numpy(self):
        (found,) = self.rows(["SELECT k, count(*) FROM lines GROUP BY k"])
        self.assertEqual(found, list(zip(*(array.tolist() for array in np.unique(self.k, return_counts=True)))))
        self.assertEqual(self.stats()["rows_shuffled"], 0)

    def test_one_rank_is_not_flooded(self):
        wide = "SELECT repeat('x', 200 + v) s, (mixed % 100)::INTEGER k FROM orders"
        self.rows([f"SELECT sum(length(s)) FROM ({wide}) JOIN lines USING (k)"], "--set", "order=always", *NOT_EAGER)
        self.assertNotIn("order", [stage["route"] for stage in self.stats()["stages"]])

    def test_keys_with_many_pairs_are_hashed(self):
        self.rows(["SELECT count(*) FROM lines a SEMI JOIN lines b USING (long)"], *NOT_EAGER)
        self.assertNotIn("order", [stage["route"] for stage in self.stats()["stages"]])

    def test_a_row_that_the_query_drops_is_no_error(self):
        rows = 60_000
        codes = np.arange(rows)
        codes[9999] = 2**62
        table = self.table("c.h5", {"k": codes, "ok": codes < rows})
        query = "SELECT count(*) FROM (SELECT k, count(*) FROM t WHERE ok GROUP BY k)"
        with h5py.File(self.folder / "c.h5", "a") as file:
            file["t/k"].attrs["units"] = "days since 1970-01-01"
        self.refuse("sql", "SELECT max(k) FROM t", "-t", f"t={table}", status=1, mentions="overflows")
        self.assertEqual(self.result("sql", query, "-t", f"t={table}", ranks=2).rows, [(rows - 1,)])
