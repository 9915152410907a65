"""Seeded random joins by nearness give the rows of trying every pair. RELMR_TEST_SEED gives others."""

from random_nearness import trial
from random_nearness.trial import CRAMPED, FINE, SEED, SMALL


class RandomJoins(trial.Trial):
    def test_small_tables(self):
        scenes = self.make_scenes(SEED, 48, SMALL)
        runs = [(None, (), 1), (3, FINE, 2), (2, (*CRAMPED, "join=broadcast"), 4), (7, ("join=hash",), 8)]
        self.run_all(self.make_cases(scenes, 5), runs)
        self.compare_matches(scenes[:3], [(None, FINE)])
