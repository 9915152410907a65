"""More seeds of test_analysis_random.py, with each hostile setting by itself."""

import itertools

from harness import HOSTILE_SETTINGS
from random_analysis import trial
from random_analysis.trial import BATCHES, SEED, SPILLING, TIGHT, hostile


class RandomAnalyses(trial.Trial):
    def test_small_tables(self):
        runs = [(ranks, hostile(setting), 6) for ranks, setting in zip(itertools.cycle((2, 3, 5)), HOSTILE_SETTINGS)]
        for number in range(2):
            self.small_tables(f"{SEED}.{number}", 250, [(2, TIGHT, 1), (5, TIGHT, 1), *runs])

    def test_many_batches(self):
        mixes = [
            ("rewrites=off", "combine=off"),
            ("bucket_bytes=256", "spill=always"),
            ("work_bytes=1K", "skew=always"),
        ]
        for number, settings in enumerate(mixes):
            self.large_table(f"{SEED}.{number}", BATCHES, 25, [(2, hostile(*settings), 1), (5, TIGHT, 1)])

    def test_a_table_that_spills(self):
        self.large_table(f"{SEED}.0", SPILLING, 8, [(ranks, TIGHT, 1) for ranks in (1, 2, 5)])
