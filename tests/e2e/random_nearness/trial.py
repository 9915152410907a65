"""Runs random cases under many conditions, and compares each answer with that of trying every pair."""

import itertools
import json
import os

import h5py
import numpy as np
from harness import set_options
from sql_harness import SqlTest

from . import cases
from .scenes import FAMILIES, SHAPES, Scene
from .terms import pick

SEED = os.environ.get("RELMR_TEST_SEED", "1")
SMALL = (0, 1, 2, 9, 40, 40, 90, 90, 90, 150, 150, 150, 150, 250, 250)
LARGE = (30, 700, 1500, 2600)
METRES_IN_A_DEGREE = 6371008.8 * np.pi / 180

# These make the join cut small tables into many cells, buckets and blocks.
FINE = ("join=hash", "bucket_bytes=256")
CRAMPED = ("bucket_bytes=1K", "work_bytes=1K")


def near_stages(stages):
    return [stage for stage in stages if "pairs_tried" in stage]


def by_statement(stages):
    ends = [place + 1 for place, stage in enumerate(stages) if stage["reducer"] == "output"]
    return [stages[start:end] for start, end in zip([0, *ends], ends)]


class Trial(SqlTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(np.seterr, **np.seterr(all="ignore"))
        self.paths = (f"/{number}" for number in itertools.count())

    def stats(self):
        return json.loads((self.folder / "stats.json").read_text())

    def make_scenes(self, seed, count, sizes):
        self.seed, self.rng = seed, np.random.default_rng(list(seed.encode()))
        kinds = itertools.islice(zip(itertools.cycle(FAMILIES), itertools.cycle(self.rng.permutation(SHAPES))), count)
        scenes = [
            Scene(self.rng, next(self.paths), family, shape, (pick(self.rng, *sizes), pick(self.rng, *sizes)))
            for family, shape in kinds
        ]
        for scene in scenes:
            scene.write(self.folder)
        self.measure_skies([scene for scene in scenes if scene.family == "sky"])
        return scenes

    def measure_skies(self, scenes):
        """Whether a pair lies on the radius depends on the last bit, so the angles come from a plain cross join."""
        queries = [
            "SELECT a.rowid i, b.rowid j, coalesce(sky_distance(a.ra, a.dec, b.ra, b.dec), 'nan'::DOUBLE) angle, "
            "coalesce(earth_distance(a.ra, a.dec, b.ra, b.dec), 'nan'::DOUBLE) arc FROM {} CROSS JOIN {}".format(
                *cases.tables(scene)
            )
            for scene in scenes
        ]
        self.answers(queries, suffix="h5")
        for position, scene in enumerate(scenes):
            scene.angles, scene.metres = np.zeros((2, *scene.sizes))
            with h5py.File(self.folder / "answers" / f"{position}.h5") as file:
                i, j, angles, metres = (file["result"][name][:] for name in ("i", "j", "angle", "arc"))
            scene.angles[i, j], scene.metres[i, j] = angles, metres
            np.testing.assert_allclose(scene.angles, scene.rough_angles, rtol=0, atol=1e-12)
            np.testing.assert_allclose(scene.metres, scene.angles * METRES_IN_A_DEGREE, rtol=1e-15)

    def make_cases(self, scenes, count):
        """`count` for each scene. The forms take turns."""
        makers = {family: cases.makers(family) for family in FAMILIES}
        turns = {family: itertools.cycle(self.rng.permutation(each)) for family, each in makers.items()}
        return [next(turns[scene.family])(self.rng, scene) for scene in scenes for _ in range(count)]

    def compare(self, chosen, ranks, settings):
        """Returns the stages that joined by nearness."""
        options = ["--memory", "16M", "--no-escape-formulas", "--stats", "stats.json", *set_options(settings)]
        (self.folder / "stats.json").unlink(missing_ok=True)
        answers = list(self.answers([case.query for case in chosen], *options, "--overwrite", ranks=ranks))
        for position, table in answers:
            with self.subTest(chosen[position].query, seed=self.seed, ranks=ranks, settings=settings):
                self.assert_rows(table, chosen[position].rows)
        if len(answers) < len(chosen):
            return []
        statements = by_statement(self.stats()["stages"])
        self.assertEqual(len(statements), len(chosen))
        for case, stages in zip(chosen, statements):
            is_forced_otherwise = "join=shares" in settings or (case.is_in_where and "rewrites=off" in settings)
            if case.must_be_near and not is_forced_otherwise:
                with self.subTest(case.query, seed=self.seed, ranks=ranks, settings=settings):
                    self.assertTrue(near_stages(stages), "this did not run as a join by nearness")
        return near_stages(itertools.chain(*statements))

    def run_all(self, chosen, runs):
        """A run is (ranks, settings, n), and takes every nth case."""
        stages = []
        for number, (ranks, settings, step) in enumerate(runs):
            stages += self.compare(chosen[number % step :: step], ranks, settings)
        self.assertIn("cells", {stage["route"] for stage in stages})
        self.assertTrue(any(sum(stage["rows_copied"]) for stage in stages), "no row lay near a border")

    def compare_matches(self, scenes, runs):
        """One command for each scene. A run is (ranks, settings), and they take turns."""
        for scene, (ranks, settings) in zip(scenes, itertools.cycle(runs)):
            case = cases.match(self.rng, scene)
            if case:
                with self.subTest(case.query, seed=self.seed, ranks=ranks, settings=settings):
                    options = [*set_options(settings), "--stats", "stats.json", "--overwrite"]
                    self.assert_rows(self.result(*case.query, *options, ranks=ranks), case.rows)
                    self.assertTrue(near_stages(self.stats()["stages"]) or not case.must_be_near)
