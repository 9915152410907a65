"""Window functions give the results of their definitions to the last bit, however the rows are cut up."""

import os
import random

from harness import column_of, set_options
from sql_harness import SqlTest, table_options
from window_oracle import random_query, random_rows

SEED = int(os.environ.get("RELMR_SEED", "15"))
QUERIES = int(os.environ.get("RELMR_QUERIES", "90"))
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
