"""Aggregating below a join: where it is done, and that it changes no bit."""

import json

import numpy as np
from harness import canonical
from sql_harness import SqlTest, table_options

ROWS, KEYS = 80_000, 500
CALLS = "count(x), sum(x), avg(x), var_pop(x), corr(x, n), sum(n), min(s), max(n), arg_max(s, x), sum(p), bool_or(b)"

FOLDED = [
    *(f"SELECT g, {CALLS} FROM dim {kind} JOIN fact ON id = k GROUP BY g" for kind in ("", "LEFT", "RIGHT", "FULL")),
    "SELECT count(*), sum(x * 2) FROM fact JOIN dim ON id = k",
    "SELECT g, b, count(*) FROM fact LEFT JOIN dim ON id = k AND g > b::INTEGER GROUP BY g, b",
    "SELECT count(n), count(x) FROM dim LEFT JOIN fact ON id = k WHERE g > 99",
    "SELECT d.g, e.g, count(*), sum(x) FROM dim d JOIN fact ON d.id = k JOIN dim e ON e.id = k GROUP BY d.g, e.g",
    "SELECT b, sum(x) FROM fact ANTI JOIN dim ON id = k GROUP BY b",
    "SELECT id, count(n) FROM dim LEFT JOIN fact ON id = k GROUP BY id",
]

# Folding first would fail for a row without a partner, miss a padded row, or lose the sign of a zero.
LEFT_ALONE = [
    "SELECT g, sum((k + 127 - 400)::TINYINT) FROM fact JOIN dim ON id = k AND id + g > 200 GROUP BY g",
    "SELECT g, count(*), sum(x) FROM dim LEFT JOIN fact ON id = k GROUP BY g",
    "SELECT g, sum(coalesce(x, 1)) FROM dim LEFT JOIN fact ON id = k GROUP BY g",
    "SELECT 1 / zero, sum(x) FROM fact JOIN dim ON id = k GROUP BY 1",
    "SELECT g, median(x), count(DISTINCT n) FROM fact JOIN dim ON id = k GROUP BY g",
    "SELECT sum(x * g) FROM fact JOIN dim ON id = k",
]


class EagerAggregation(SqlTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)
        k = rng.integers(0, KEYS, ROWS)
        fact = {
            "k": np.ma.masked_array(k, k == 7),
            "x": np.ma.masked_array(rng.normal(size=ROWS) * 10.0 ** rng.integers(-30, 30, ROWS), k % 11 == 0),
            "n": rng.integers(-(2**44), 2**44, ROWS),
            "s": np.char.mod("s%d", rng.integers(0, 9999, ROWS)).astype("S"),
            "p": rng.random((ROWS, 3)),
            "b": rng.random(ROWS) < 0.5,
            "zero": rng.choice([0.0, -0.0], ROWS),
        }
        ids = np.append(rng.integers(-50, 400, 600), -99)
        dim = {"id": ids, "g": np.append(rng.integers(0, 7, 600), 8)}
        self.options = table_options({"fact": self.table("f.h5", fact), "dim": self.table("d.h5", dim)})

    def run_all(self, queries, setting):
        answers = self.answers(queries, *self.options, "--set", setting, "--stats", "s.json", suffix="h5", ranks=2)
        rows = [sorted(map(canonical, table.rows), key=repr) for _, table in answers]
        return rows, json.loads((self.folder / "s.json").read_text())["stages"]

    def test_joins_get_groups_and_no_bit_changes(self):
        expected, _ = self.run_all(FOLDED, "eager=off")
        found, stages = self.run_all(FOLDED, "eager=auto")
        self.assertEqual(found, expected)
        self.assertEqual([stage for stage in stages if sum(stage["rows_produced"]) > ROWS / 20], [])

    def test_what_would_change_is_left_alone(self):
        self.assertEqual(self.run_all(LEFT_ALONE, "eager=always")[0], self.run_all(LEFT_ALONE, "eager=off")[0])

    def test_keys_of_few_rows_are_not_folded(self):
        query = "SELECT g, sum(x) FROM fact JOIN dim ON id = {} GROUP BY g"
        for key, is_folded in (("k", True), ("n", False)):
            plan = self.succeed("sql", query.format(key), *self.options, "--explain").stdout
            self.assertEqual("unfinished" in plan, is_folded, plan)
