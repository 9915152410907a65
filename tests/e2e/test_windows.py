"""Window functions give the results of their definitions to the last bit, however the rows are cut up."""

import json
import os
import random

import h5py
import numpy as np
from harness import column_of, set_options
from sql_harness import SqlTest, table_options
from window_oracle import random_query, random_rows

SEED = os.environ.get("RELMR_TEST_SEED", "1")
QUERIES = 90
MOST_OVER_MEAN = 1.25
SIZES = {"none": 0, "tiny": 3, "small": 23, "large": 90}
TYPES = {"name": str, "x": "float64", "y": "float64"}

# A small bucket_bytes makes blocks of a few rows, so that frames span many.
RUNS = (
    (1, []),
    (1, set_options(["bucket_bytes=16", "spill=always"])),
    (2, ["--memory", "16M", *set_options(["bucket_bytes=64", "rewrites=off"])]),
    (5, set_options(["bucket_bytes=256", "round_bytes=64"])),
)


class RandomWindows(SqlTest):
    def test_against_the_definitions(self):
        rng = random.Random(SEED)
        rows = {name: random_rows(rng, count) for name, count in SIZES.items()}
        tables = {
            name: self.table(
                f"{name}.h5",
                {key: column_of([row[key] for row in rows[name]], TYPES.get(key, "int64")) for key in rows["tiny"][0]},
            )
            for name in SIZES
        }
        names = rng.choices(list(SIZES), weights=(1, 3, 12, 8), k=QUERIES)
        queries, expected = zip(*(random_query(rng, rows[name], name) for name in names))
        for ranks, options in RUNS:
            for position, answer in self.answers(queries, *table_options(tables), *options, ranks=ranks):
                with self.subTest(queries[position], ranks=ranks, options=options):
                    self.assert_rows(answer, expected[position], ordered=True)


class LongFrames(SqlTest):
    """70% of the rows are in one partition, and frames span many ranks. v is the row's place in its partition."""

    def test_ranks_share_one_partition(self):
        sizes = [140_000, *[600] * 100]
        rng = np.random.default_rng(15)
        k, n = np.repeat(np.arange(len(sizes)), sizes), np.repeat(sizes, sizes)
        v = np.concatenate([np.arange(size) for size in sizes])
        shuffled = rng.permutation(len(v))
        table = self.table("t.h5", {"k": k[shuffled], "v": v[shuffled], "t": 2.5 * v[shuffled]})
        low, high = np.maximum(v - 60_000, 0), np.minimum(v + 100, n - 1)
        expected = {
            "sum(v) OVER w": v * (v + 1) // 2,
            "sum(t) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)": 1.25 * (v + n - 1) * (n - v),
            "sum(v) OVER (w ROWS BETWEEN 60000 PRECEDING AND 100 FOLLOWING)": (low + high) * (high - low + 1) // 2,
            "min(v) OVER (w RANGE BETWEEN 150000 PRECEDING AND 251 FOLLOWING)": low,
            "max(v) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND 100 FOLLOWING)": high,
            "median(v) OVER (w ROWS 10 PRECEDING)": (np.maximum(v - 10, 0) + v) / 2,
            "lag(v, 60000, 0) OVER w": low,
            "last_value(v) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)": n - 1,
            "dense_rank() OVER w": v + 1,
        }
        items = ", ".join(f"{call} AS c{place}" for place, call in enumerate(expected))
        query = f"SELECT k, v, {items} FROM t WINDOW w AS (PARTITION BY k ORDER BY t)"
        for ranks, budget in ((1, "16M"), (8, "1G")):
            options = ("--memory", budget, "--stats", "stats.json", "--overwrite", "-o", "out.h5")
            self.succeed("sql", query, "-t", f"t={table}", *options, ranks=ranks)
            with h5py.File(self.folder / "out.h5") as file:
                order = np.lexsort((file["result/v"][:], file["result/k"][:]))
                for place, (call, values) in enumerate(expected.items()):
                    np.testing.assert_array_equal(file[f"result/c{place}"][:][order], values, call)
        sort, window, _ = json.loads((self.folder / "stats.json").read_text())["stages"]
        share = len(v) / 8
        self.assertLessEqual(max(sort["rows_received"] + window["rows_produced"]), MOST_OVER_MEAN * share)
        # The far edge passes over about as many rows as the rank has, and those in between stay where they are.
        self.assertLessEqual(max(window["rows_received"]), MOST_OVER_MEAN * share)
