"""Seeded random analyses give DuckDB's values, and the same bytes however they run. RELMR_TEST_SEED gives others."""

import itertools
import json

from harness import HOSTILE_SETTINGS
from random_analysis import trial
from random_analysis.trial import BATCHES, SEED, SPILLING, TIGHT, hostile


class RandomAnalyses(trial.Trial):
    def test_small_tables(self):
        groups = [HOSTILE_SETTINGS[first::4] for first in range(4)]
        runs = [(ranks, hostile(*settings), 4) for ranks, settings in zip(itertools.cycle((2, 3)), groups)]
        self.small_tables(SEED, 120, [(2, TIGHT, 1), (5, TIGHT, 1), *runs])

    def test_many_batches(self):
        awkward = hostile("bucket_bytes=256", "round_bytes=4K", "spill=always")
        self.large_table(SEED, BATCHES, 10, [(2, awkward, 1), (5, TIGHT, 1)])

    def test_a_table_that_spills(self):
        self.large_table(SEED, SPILLING, 2, [(5, TIGHT, 1), (2, TIGHT, 1), (1, [*TIGHT, "--stats", "stats.json"], 1)])
        self.assertGreater(json.loads((self.folder / "stats.json").read_text())["spilled_bytes"], 0)
