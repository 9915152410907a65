"""What joins by nearness cost on uneven data, in counts and never in seconds. And their spilling, and their errors."""

import numpy as np
from harness import set_options
from random_nearness import trial, uneven
from random_nearness.uneven import BOX

ROWS = 20_000
SKY = "sky_distance(a.ra, a.dec, b.ra, b.dec)"
SPACE = "array_distance(a.pos, b.pos)"
PERIODIC = f"array_distance(a.pos, b.pos, {BOX})"
CELLS = ("join=hash", "bucket_bytes=64K")
BLOCKS = ("join=hash", "work_bytes=256K")  # the rows at one place need several indexes, and a query tries each

# Trying every pair would take 10,000 for each row.
UNEVEN_JOINS = (
    f"stars a JOIN again b ON {SKY} < 1 / 3600",
    f"stars a FULL JOIN again b ON {SKY} < 0.1",
    f"stars a JOIN again b NEAREST 1 BY DISTANCE {SKY} ON {SKY} <= 1 / 3600",
    f"stars a JOIN again b NEAREST 3 BY DISTANCE {SKY}",
    f"haloes a JOIN particles b ON {PERIODIC} <= a.r",
    f"particles a LEFT JOIN haloes b ON {PERIODIC} <= b.r",
    f"haloes a JOIN haloes b ON {PERIODIC} <= a.r + b.r",
    f"particles a SEMI JOIN particles b ON {PERIODIC} <= 0.5 AND a.id <> b.id",
    f"particles a JOIN haloes b NEAREST 1 BY DISTANCE {PERIODIC}",
    f"haloes a JOIN particles b NEAREST 2 BY DISTANCE {PERIODIC}",
    f"particles a JOIN particles b NEAREST 1 BY DISTANCE {SPACE} ON a.id <> b.id",
    "events a JOIN readings b ON abs(a.t - b.t) <= 25",
    "events a JOIN readings b ON a.station = b.station AND b.t BETWEEN a.t AND a.t + 500",
    "events a ASOF JOIN readings b ON a.station = b.station AND a.t >= b.t",
    "events a ASOF LEFT JOIN readings b ON a.t < b.t",
    "events a JOIN readings b NEAREST 1 BY DISTANCE abs(a.t - b.t) ON a.station = b.station",
    "events a JOIN readings b NEAREST 1 BY DISTANCE b.t - a.t ON a.t < b.t",
    "events a SEMI JOIN readings b ON a.t < b.t",
    "peaks a JOIN genes b ON a.lo BETWEEN b.lo AND b.hi",
    "genes a JOIN peaks b ON b.lo BETWEEN a.lo AND a.hi",
    "peaks a FULL JOIN genes b ON a.lo < b.hi AND b.lo < a.hi",
    f"particles a JOIN heap b NEAREST 2 BY DISTANCE {SPACE}",
    f"heap a JOIN heap b NEAREST 1 BY DISTANCE {SPACE}",
    f"heap a JOIN particles b NEAREST 1 BY DISTANCE {SPACE}",
    "heap a ASOF JOIN heap b ON a.t >= b.t",
    "heap a JOIN heap b NEAREST 1 BY DISTANCE abs(a.t - b.t)",
    f"distant a JOIN particles b NEAREST 1 BY DISTANCE {SPACE}",
    f"particles a JOIN distant b NEAREST 1 BY DISTANCE {SPACE}",
    "distant a JOIN events b NEAREST 1 BY DISTANCE abs(a.t - b.t)",
    "distant a ASOF JOIN events b ON a.t <= b.t",
)


def uneven_tables(rng):
    stars, haloes = uneven.galaxy(rng, ROWS), uneven.haloes(rng, ROWS)
    places = rng.integers(3, size=ROWS)
    return {
        "stars": stars,
        "again": uneven.seen_again(rng, stars, 0.7),
        "haloes": haloes,
        "particles": uneven.particles(rng, ROWS, haloes),
        "events": uneven.bursts(rng, ROWS),
        "readings": uneven.bursts(rng, ROWS),
        "peaks": uneven.intervals(rng, ROWS),
        "genes": uneven.intervals(rng, ROWS),
        "heap": {"pos": rng.uniform(0, BOX, (3, 3))[places], "t": places},
        "distant": {"pos": rng.uniform(0, BOX, (ROWS, 3)) + 10 * BOX, "t": rng.integers(10**9, size=ROWS)},
    }


class Cost(trial.Trial):
    def test_work_follows_input_and_output(self):
        tables = uneven_tables(np.random.default_rng(1))
        for name, columns in tables.items():
            self.table("uneven.h5", {"id": np.arange(ROWS), **columns}, name)
        options = [word for name in tables for word in ("-t", f"{name}=uneven.h5:/{name}")]
        options += ["--stats", "stats.json", "--overwrite"]
        queries = [
            f"SELECT count(*), sum(a.id{'' if 'SEMI' in join else ' * b.id'}) FROM {join}" for join in UNEVEN_JOINS
        ]
        first_answers = {}
        runs = ((None, ("join=broadcast",), 2), (None, CELLS, 2), (4, CELLS, 4), (2, BLOCKS, 8))
        for ranks, settings, tries in runs:
            answers = list(self.answers(queries, *options, *set_options(settings), ranks=ranks))
            stages = trial.near_stages(self.stats()["stages"])
            self.assertEqual(len(stages), len(queries))
            for (position, table), stage in zip(answers, stages):
                with self.subTest(UNEVEN_JOINS[position], ranks=ranks, settings=settings):
                    self.assertEqual(table.rows, first_answers.setdefault(position, table.rows))
                    output = table.rows[0][0]
                    self.assertGreater(output, ROWS / 20)
                    self.assertLessEqual(sum(stage["pairs_tried"]), tries * (2 * ROWS + output))
                    self.assertLessEqual(sum(stage["rows_copied"]), 3 * ROWS)

    def test_ranks_share_the_pairs_of_a_clump(self):
        rng = np.random.default_rng(2)
        for name in "ab":
            x, y = rng.random((2, ROWS)) * np.where(np.arange(ROWS) % 10, 1000, 10)
            self.table(f"{name}.h5", {"x": x, "y": y})
        query = "SELECT count(*) FROM 'a.h5' a JOIN 'b.h5' b ON hypot(a.x - b.x, a.y - b.y) < 1"
        self.succeed("sql", query, "--stats", "stats.json", *set_options(CELLS), ranks=4)
        (stage,) = trial.near_stages(self.stats()["stages"])
        self.assertGreater(sum(stage["rows_produced"]), 5 * ROWS)
        for counts in (stage["rows_produced"], stage["rows_received"]):
            self.assertLess(max(counts), 0.4 * sum(counts))

    def test_the_nearest_of_large_integers_is_found_at_once(self):
        a, b = (f"(SELECT 1700000000000000000 + 4 * i + {shift} AS t FROM range({ROWS}))" for shift in (1, 0))
        query = f"SELECT count(*), max(abs(a.t - b.t)) FROM {a} a JOIN {b} b NEAREST BY DISTANCE abs(a.t - b.t)"
        self.assert_rows(self.result("sql", query, "--stats", "stats.json"), [(ROWS, 1)])
        (stage,) = trial.near_stages(self.stats()["stages"])
        self.assertEqual(stage["pairs_tried"], [ROWS])

    def test_a_box_from_a_subquery_joins_before_keys_that_look_unique(self):
        for name, first in (("a", 0), ("b", 50)):
            self.table(f"{name}.h5", {"k": np.arange(first, first + 100), "pos": np.ones((100, 3))})
        self.table("box.h5", {"side": [10.0]})
        near = "array_distance(a.pos, b.pos, (SELECT side FROM 'box.h5')) < 1"
        query = f"SELECT count(*) FROM 'a.h5' a, 'b.h5' b WHERE a.k = b.k AND {near}"
        self.assert_rows(self.result("sql", query, "--stats", "stats.json"), [(50,)])
        self.assertTrue(trial.near_stages(self.stats()["stages"]))

    def test_rows_spill_and_the_answer_holds(self):
        rows = 1_000_000
        shuffled = f"(SELECT i * 7919 % {rows} AS id FROM range({rows}))"
        a, b = (
            f"(SELECT id, 10 * id + {shift} AS t, id % 1000 AS x, id // 1000 + 0.{shift} AS y FROM {shuffled})"
            for shift in (3, 0)
        )
        flat = "array_distance([a.x, a.y], [b.x, b.y])"
        joins = (
            f"{a} a FULL JOIN {b} b ON abs(a.t - b.t) <= 5",
            f"{a} a ASOF JOIN {b} b ON a.t >= b.t",
            f"{a} a JOIN {b} b NEAREST 1 BY DISTANCE {flat}",
        )
        (self.folder / "scratch").mkdir()
        for join in joins:
            with self.subTest(join):
                query = f"SELECT count(*), sum(a.id), count(*) FILTER (a.id = b.id) FROM {join}"
                options = ("--memory", "16M", "--scratch", "scratch", "--stats", "stats.json", "--overwrite")
                self.assert_rows(self.result("sql", query, *options, ranks=2), [(rows, rows * (rows - 1) // 2, rows)])
                self.assertGreater(self.stats()["spilled_bytes"], 0)
                self.assertEqual(list((self.folder / "scratch").iterdir()), [])


class Errors(trial.Trial):
    def test_the_value_at_fault_is_named(self):
        rows = 3000
        line = np.linspace(0, 1, rows)
        good = {"ra": line, "dec": line, "pos": np.c_[line, line], "r": np.full(rows, 1e-3), "side": np.full(rows, 9.0)}
        bad = {name: values.copy() for name, values in good.items()}
        for name, value in {"ra": 200, "dec": -90.25, "pos": 4, "r": -0.125, "side": -7.5}.items():
            bad[name][-2] = value  # one rank reads this row, and it is near no other
        options = ("-t", f"good={self.table('good.h5', good)}", "-t", f"bad={self.table('bad.h5', bad)}")
        boxed = "array_distance(a.pos, b.pos, {})".format
        negative = f"good a JOIN good b ON {SPACE} <= -0.5"  # refused before any row is read
        faults = (
            (f"good a JOIN bad b ON {SKY} < 0.001", ("latitude", "-90.25")),
            (f"bad a LEFT JOIN good b NEAREST 1 BY DISTANCE {SKY}", ("latitude", "-90.25")),
            (negative, ("radius", "-0.5")),
            (f"good a FULL JOIN bad b ON {SPACE} <= b.r", ("radius", "-0.125")),
            (f"bad a ANTI JOIN good b ON {SPACE} < a.r", ("radius", "-0.125")),
            (f"good a JOIN good b ON {boxed(0)} < 0.001", ("box", "0.0")),
            (f"good a JOIN bad b ON {boxed('b.side')} < 0.001", ("box", "-7.5")),
            (f"good a JOIN good b NEAREST 1 BY DISTANCE {boxed('(SELECT min(side) FROM bad)')}", ("box", "-7.5")),
        )
        for join, mentions in faults:
            for ranks, settings in ((None, ()), (3, CELLS)):
                with self.subTest(join, ranks=ranks):
                    command = ("sql", f"SELECT count(*) FROM {join}", *options, *set_options(settings))
                    self.refuse(*command, ranks=ranks, status=2 if join == negative else 1, mentions=mentions)
