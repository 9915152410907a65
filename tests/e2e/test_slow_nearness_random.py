"""Seeded random joins by nearness on 1 to 7 ranks and under each switch for testing. RELMR_TEST_SEED gives others."""

from harness import HOSTILE_SETTINGS
from random_nearness import trial
from random_nearness.trial import CRAMPED, FINE, LARGE, SEED, SMALL


class RandomJoins(trial.Trial):
    def test_every_rank_count(self):
        chosen = self.make_cases(self.make_scenes(f"{SEED} ranks", 72, SMALL), 5)
        self.run_all(chosen, [(ranks, settings, 4) for settings in ((), FINE, CRAMPED) for ranks in range(1, 8)])

    def test_each_switch(self):
        chosen = self.make_cases(self.make_scenes(f"{SEED} switches", 72, SMALL), 5)
        runs = [(3, (setting,), 8) for setting in HOSTILE_SETTINGS]
        runs += [(2, (*FINE, setting), 6) for setting in ("hash=constant", "round_bytes=64", "spill=always")]
        runs += [(ranks, (*CRAMPED, "join=hash", "spill=always"), 3) for ranks in (None, 2, 5)]
        self.run_all(chosen, runs)

    def test_larger_tables(self):
        chosen = self.make_cases(self.make_scenes(f"{SEED} large", 24, LARGE), 4)
        blocks = ("join=hash", "bucket_bytes=1M", "work_bytes=16K")
        runs = [(None, (), 1), (4, FINE, 2), (3, blocks, 2), (6, ("join=hash",), 3), (2, (*CRAMPED, "spill=always"), 3)]
        self.run_all(chosen, runs)

    def test_the_verb(self):
        runs = [(None, ()), (3, FINE), (2, CRAMPED), (5, ("join=hash", "spill=always"))]
        self.compare_matches(self.make_scenes(f"{SEED} match", 48, SMALL), runs)
