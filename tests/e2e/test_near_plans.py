"""Each spelling of a join by nearness: what the planner makes of it, and that it gives the rows of all pairs tried."""

import math
import os
import random
import re

import numpy as np
from harness import column_of
from sql_harness import SqlTest, table_options

SEED = os.environ.get("RELMR_TEST_SEED", "1")
ROWS = 60
NEAR_LINE = re.compile(r"^  near     (.*)$", re.MULTILINE)

# Times of three units and a date, from the integers of the tables.
TIMES = """to_timestamp(u) AS ts, epoch_ms(u * 250) AS ms, make_timestamp_ns(big) AS ns, make_date(u) AS day,
    to_timestamp(u * 43200) AS noon, to_seconds(w) AS span, [x, y, z] AS pos, CAST([x, y, z] AS FLOAT[3]) AS pos32"""
PRELUDE = "".join(f"COPY (SELECT *, {TIMES} FROM plain_{name}) TO '{{folder}}/{name}.h5';" for name in "ab")

# A condition, and patterns for the lines that --explain has for it.
BANDS = (
    ("abs(a.t - b.t) <= 3", "band: a.t - 3 <= b.t and b.t - 3 <= a.t$"),
    ("3 > abs(b.t - a.t)", "band: a.t - 3 < b.t and b.t - 3 < a.t$"),
    ("a.t - b.t BETWEEN -5 AND 2", "band: a.t - 2 <= b.t and b.t - 5 <= a.t$"),
    ("a.t BETWEEN b.t - 2 AND b.t + 1 AND a.k = b.k", "band: a.t - 1 <= b.t and b.t - 2 <= a.t$"),
    ("abs(a.t - b.t) <= 9 AND a.t < b.t", "band: a.t < b.t and b.t - 9 <= a.t$"),
    ("abs(a.t - b.t + 4) <= 1 AND a.id < b.id", r"band: a.t \+ 3 <= b.t and b.t - 5 <= a.t$"),
    ("a.t - b.t = 2", r"band: a.t - 2 <= b.t and b.t \+ 2 <= a.t$"),
    ("abs(a.big - b.big) <= 2.5", "band: a.big - 2 <= b.big and b.big - 2 <= a.big$"),
    ("abs(a.big - b.big) * 1e-9 <= 3e-9", "band: a.big - 3 <= b.big and b.big - 3 <= a.big$"),
    ("abs(a.big - b.big) / 4 < 1", "band: a.big - 4 <= b.big and"),
    ("abs(a.big - b.big) // 2 <= 1", "band: a.big - 4 <= b.big and"),
    ("2 * (a.big - b.big) BETWEEN -3 AND 5", "band: a.big - 2 <= b.big and b.big - 1 <= a.big$"),
    ("(a.big - b.big) ^ 2 <= 9", "band: a.big - 3 <= b.big and b.big - 3 <= a.big$"),
    ("(a.t - b.t) * (a.t - b.t) <= a.w", "intervals"),
    ("abs(a.big - b.big) <= a.r", "intervals: a.big - a.r <= b.big and b.big <= a.big . a.r$"),
    ("abs(a.big - b.big) <= (a.r + b.r) / 2", "intervals: (?!.*in floats)"),
    ("abs(a.huge - b.huge) <= 2", "band: a.huge - 2 <= b.huge and"),
    ("abs(a.t - b.t) <= a.w + b.w", "intervals: (?!.*in floats)"),
    ("abs(a.t - b.t) <= greatest(a.w, b.w)", "intervals"),
    ("abs(a.t - b.t) <= least(a.w, b.w)", "boxes", "boxes"),
    ("abs(a.x - b.x) <= 0.5", "band: a.x - 0.5 <= b.x and b.x - 0.5 <= a.x, in floats"),
    ("abs(a.f - b.f) <= 0.1", "band: a.f - 0.1 <= b.f"),
    ("a.f BETWEEN b.f - 0.1 AND b.f + 0.2", "band: a.f - 0.2 <= b.f"),
    ("abs(a.x - b.t) <= b.w", "intervals: .*in floats"),
    ("a.t BETWEEN b.x AND b.x + 1", "band"),
    ("a.big <= b.far AND b.far < a.big + 300", "band: (?!.*in floats)"),
    ("abs(a.x - b.x) / a.x < 0.1", "intervals"),
    ("abs(a.x - b.x) / b.w * 1e6 <= 250000", "intervals"),
    ("(a.x - b.x) / (1 + a.r) BETWEEN -0.5 AND 0.25", "intervals"),
    ("abs(a.x - b.x) * a.r <= 1", "intervals"),
    ("abs(a.x - b.x) <= 0.1 * b.x", "intervals"),
    ("abs(a.x - b.x) < 3 * sqrt(a.r ^ 2 + b.r ^ 2)", "intervals"),
    ("abs(a.x - b.x) / hypot(a.r, b.r) <= 1", "intervals"),
    ("round(a.x - b.x) = 0", "band: a.x - 1 <= b.x"),
    ("abs(trunc(a.t - b.t, -1)) <= 0", "band: a.t - 10 <= b.t"),
    ("a.t < b.t", "inequality: a.t < b.t$"),
    ("a.x > b.x AND a.y > b.y", "inequality: b.x < a.x, in floats", "inequality: b.y < a.y"),
    ("a.t + b.t <= 10", "inequality: a.t - 10 <= -b.t$"),
    ("a.t < b.t AND a.k = b.k",),
    ("a.s < b.s",),
    ("abs(a.t - b.t) >= 3",),
)
INTERVALS = (
    ("a.t BETWEEN b.lo AND b.hi", "intervals: a.t <= b.hi and b.lo <= a.t$"),
    ("a.k = b.k AND a.lo < b.hi AND b.lo < a.hi", "intervals: a.lo < b.hi and b.lo < a.hi$"),
    ("a.k = b.k AND a.t >= b.lo AND a.t < b.lo + b.w", r"intervals: a.t < b.lo \+ b.w and b.lo <= a.t$"),
    ("a.lo <= b.lo AND b.hi <= a.hi", "intervals: a.lo <= b.lo and b.hi <= a.hi$"),
    ("greatest(a.lo, b.lo) < least(a.hi, b.hi)", "intervals"),
    ("greatest(a.u, b.u) <= least(a.u + 2, b.u + 3)", "band: a.u - 3 <= b.u and b.u - 2 <= a.u$"),
    ("least(a.hi, b.hi) - greatest(a.lo, b.lo) >= 2", "intervals"),
    ("greatest(a.x, b.x) <= least(a.y, b.y)", "intervals"),
    ("greatest(a.ts, b.ts) <= least(a.ts + a.span, b.ts + b.span)", "intervals"),
    ("NOT (a.hi < b.lo OR b.hi < a.lo)", "intervals: a.lo <= b.hi and b.lo <= a.hi$"),
    ("NOT (a.y <= b.x OR b.y <= a.x)", "intervals"),
    ("NOT (abs(a.t - b.t) > 2)", "band"),
    ("NOT (abs(a.x - b.x) > 2)",),
    ("abs(a.x - b.x) <= 1 AND abs(a.y - b.y) <= 2", "boxes: a.x - 1 <= b.x and b.x", "boxes: a.y - 2 <= b.y and b.y"),
    ("a.lo < b.hi AND a.x < b.y AND b.x < a.y AND b.lo < a.hi", "boxes: a.[lx]", "boxes: a.[lx]"),
    ("abs(a.x - b.x) + abs(a.y - b.y) <= 2", "boxes", "boxes"),
    ("greatest(abs(a.u - b.u), abs(a.id - b.id)) <= 4", "boxes", "boxes"),
    ("greatest(abs(a.x - b.x), abs(a.y - b.y)) <= 1",),
    ("a.k = b.k AND abs(a.t - (b.lo + b.hi) // 2) <= 2", "band"),
)
TIME_BANDS = (
    ("a.ts BETWEEN b.ts - INTERVAL 2 SECOND AND b.ts", "band: a.ts <= b.ts and b.ts - 2 <= a.ts$"),
    ("a.ms - b.ts BETWEEN INTERVAL '-1.5 seconds' AND INTERVAL 1 SECOND", r"band: a.ms - 1000 <= 1000 \* b.ts and"),
    ("abs(a.ts - b.ts) < INTERVAL 2500 MILLISECOND", "band: a.ts - 3 < b.ts"),
    ("abs(a.ts - b.ms) <= b.span AND a.k = b.k", "intervals"),
    ("abs(a.ts - b.ts) <= b.span / 2", "intervals"),
    ("a.ts BETWEEN b.ts AND b.ts + to_seconds(b.w) AND a.k = b.k", r"intervals: a.ts <= b.ts \+ b.w and"),
    ("abs(epoch(a.ns - b.ns)) <= 3e-9", "band: a.ns - 3 <= b.ns and b.ns - 3 <= a.ns$"),
    ("abs(epoch(a.ms) - epoch(b.ts)) <= 1.5", "band"),
    ("epoch_ms(a.ts - b.ms) BETWEEN 0 AND 750", "band"),
    ("abs(epoch_us(a.ns - b.ns)) < 1", "band"),
    ("abs((a.ts - b.ms) / INTERVAL 2 SECOND) <= 1", "band"),
    ("abs(a.day - b.day) <= 2", "band: a.day - 2 <= b.day and"),
    ("a.day BETWEEN b.day - 1 AND b.day + 2", "band: a.day - 2 <= b.day and b.day - 1 <= a.day$"),
    ("a.noon BETWEEN b.day AND b.day + INTERVAL 36 HOUR", "band"),
    (
        "a.k = b.k AND a.day > b.day - INTERVAL 1 MONTH AND a.day <= b.day",
        "band: a.day <= b.day and b.day - 31 < a.day",
    ),
    ("a.day + INTERVAL 1 MONTH <= b.day", r"inequality: a.day \+ 28 <= b.day"),
    ("date_diff('second', a.ts, b.ts) BETWEEN 0 AND 2", "band: a.ts <= b.ts and b.ts - 2 <= a.ts$"),
    ("abs(date_diff('day', a.noon, b.day)) <= 1", "band"),
    ("date_diff('month', a.day, b.day) = 0", "band"),
    ("abs(date_diff('week', a.noon, b.day)) < 1", "band"),
)
SKY = "sky_distance(a.ra, a.dec, b.ra, b.dec)"
SQUARES = "(a.x - b.x) * (a.x - b.x) + (b.y - a.y) ^ 2"
PLANE = r"space: \(a.x, a.y\) and \(b.x, b.y\) within "
LONG = "[{0}.x, {0}.y" + ", {0}.u" * 17 + "]"
BALLS = (
    (f"{SKY} < 2", r"sky: \(a.ra, a.dec\) and \(b.ra, b.dec\) within 2 degrees"),
    ("7200 >= sky_distance(b.ra, b.dec, a.ra, a.dec) * 3600", r"sky: \(a.ra, a.dec\) .* within 2 degrees"),
    (f"{SKY} BETWEEN 1 AND 3 AND a.id < b.id", "sky: .* within 3 degrees"),
    (f"radians({SKY}) <= 0.05", "sky: .* within 2.86"),
    (f"{SKY} <= b.e", "sky: .* within b.e degrees"),
    (f"{SKY} <= a.r + b.r", r"sky: .* within a.r \+ b.r degrees"),
    (f"{SKY} + 1 <= a.r", "sky"),
    (f"a.r >= 0 AND {SKY} <= a.r", "sky"),
    (f"{SKY} < greatest(a.r, b.r, 1)", "sky"),
    (f"{SKY} < least(a.e, 2)", "sky"),
    (f"{SKY} < least(a.r, b.r)", "sky"),
    (f"{SKY} < 3 * sqrt(a.r ^ 2 + b.r * b.r)", "sky"),
    (f"{SKY} / hypot(a.r, b.r) < 2", "sky"),
    (f"{SKY} * a.r < 2", "sky"),
    (f"round({SKY} * 60, 1) <= 120", r"sky: .* within 2.001\d* degrees"),
    (f"({SKY} < 2) IS TRUE", "sky: .* within 2 degrees"),
    (f"{SKY} < CASE WHEN a.k = b.k THEN 3 WHEN a.k < b.k THEN 1.5 END", "sky: .* within 3 degrees"),
    (f"{SKY} < 5 AND abs(a.t - b.t) <= 9", "sky", "band"),
    ("earth_distance(a.ra, a.dec, b.ra, b.dec) / 1000 < 250", "sky: .* within 250000 metres"),
    ("array_distance(a.pos, b.pos) <= 3", r"space: \(a.pos\) and \(b.pos\) within 3$"),
    ("array_distance(b.pos, a.pos32) <= a.e AND a.k = b.k", r"space: \(a.pos32\) and \(b.pos\) within a.e$"),
    ("array_distance(a.pos, b.pos, 8) <= 2", "periodic: .* in a box of 8(.0)? within 2$"),
    ("array_distance(a.pos, b.pos, [8, 7, 6]) ^ 2 <= 4", "periodic: .* within 2$"),
    ("array_distance([a.x, a.y], [b.x, b.y]) < 2", PLANE + "2$"),
    ("array_distance([a.x, a.t, 0], b.pos) < 5", r"space: \(a.x, a.t, 0"),
    (f"array_distance({LONG.format('a')}, {LONG.format('b')}) <= 9", "space"),
    (f"sqrt({SQUARES}) <= 2", PLANE + "2$"),
    (f"pow({SQUARES}, 0.5) <= a.r", PLANE + "a.r$"),
    (f"{SQUARES} <= 4", PLANE + "2$"),
    (f"{SQUARES} <= b.r * b.r", PLANE),
    (f"{SQUARES} <= (a.r + b.r) ^ 2", PLANE),
    (f"{SQUARES} - a.r <= 9 * b.r", PLANE),
    (f"{SQUARES} + ((a.z - b.z) / 2) ^ 2 <= 4", PLANE + "2$", "band: a.z - 4 <= b.z"),
    ("(a.t - b.t) * (a.t - b.t) + (a.u - b.u) * (a.u - b.u) <= 25", r"space: \(a.t, a.u\)"),
    ("hypot(a.x - b.x, b.y - a.y) <= 2", PLANE + "2$"),
    ("sqrt(pow(a.f - b.f, 2) + pow(a.x - b.x, 2)) <= 0.5", "space"),
    ("((a.ra - b.ra) * cos(radians(a.dec))) ^ 2 + (a.dec - b.dec) ^ 2 < 4", "intervals|boxes", "boxes"),
)
# Text that is no number lies only in rows that the first term rules out.
SHIELDED = (
    ("a.k = b.k AND CAST(a.s AS INT) BETWEEN b.lo AND b.hi",),
    ("a.k <= b.k AND abs(CAST(a.s AS INT) - b.t) <= 3", "inequality: a.k <= b.k"),
    ("a.s <> 'x' AND CAST(a.s AS INT) BETWEEN b.lo AND b.hi", "intervals"),
    ("a.k = b.k AND abs(a.t - b.t) <= a.edge * a.edge", "intervals"),
    ("a.k = b.k AND a.t BETWEEN b.t AND b.t + a.edge + 1", "intervals"),
)
DISJUNCTIONS = (
    (f"{SKY} < 2 OR abs(a.t - b.t) <= 1", "sky", "band"),
    (f"a.id = b.id OR {SKY} < b.e", "sky"),
    ("a.lo BETWEEN b.lo AND b.hi OR b.lo BETWEEN a.lo AND a.hi", "intervals", "intervals"),
    ("(a.k = b.k AND abs(a.x - b.x) < 1) OR (a.w > 2 AND abs(a.y - b.y) < 1) OR b.w = 0", "band", "band"),
    ("(a.s <> 'x' AND abs(CAST(a.s AS INT) - b.t) < 2) OR abs(a.u - b.u) < 2",),
    ("abs(a.t - b.t) < 3 AND (abs(a.x - b.x) < 1 OR abs(a.y - b.y) < 1)", "band: a.t"),
    ("abs(a.t - b.t) < 3 OR a.s < b.s",),
)
CONDITIONS = BANDS + INTERVALS + TIME_BANDS + BALLS + SHIELDED + DISJUNCTIONS

# Whole queries, with each condition that must be searched between braces. The table h has one row.
BOXED = "array_distance(a.pos, b.pos, (SELECT box FROM h))"
PAIRS = f"(SELECT a.id, sqrt({SQUARES} + pow(a.z - b.z, 2)) AS d FROM a"
QUERIES = (
    (
        "SELECT a.id, c.id FROM a, b, b c WHERE {abs(a.t - b.t) < 2} AND {abs(a.u - c.u) < 2} AND b.w < c.w",
        "band",
        "band",
    ),
    ("SELECT id FROM a WHERE EXISTS (FROM b WHERE {abs(a.t - b.t) < 1} AND a.k = b.k)", "band"),
    ("SELECT id FROM a WHERE EXISTS (FROM b WHERE {abs(a.t - b.t) < 1 OR abs(a.u - b.u) < 1})", "band", "band", "band"),
    ("SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE {abs(a.t - b.t) < 2})", "band"),
    ("SELECT id, (SELECT count(*) FROM b WHERE {abs(a.x - b.x) < 1}) FROM a", "band"),
    ("SELECT a.id, b.id FROM a, b, h WHERE a.k = b.k AND {abs(a.t - b.t) < h.reach}", "intervals"),
    (
        "SELECT a.id, c.id FROM a JOIN b USING (k) LEFT JOIN b c ON c.id = a.u"
        " WHERE {abs(a.t - b.t) < (SELECT reach FROM h)}",
        "intervals",
    ),
    (f"SELECT id, d FROM {PAIRS}, b) WHERE {{d < 2}}", "space"),
    (f"SELECT id, d FROM {PAIRS}, b) WHERE {{d < (SELECT reach FROM h)}}", "space"),
    (f"SELECT id, d FROM {PAIRS} LEFT JOIN b USING (k)) WHERE {{d < 2}}", "space"),
    (f"SELECT a.id, b.id FROM a FULL JOIN b ON {{{BOXED} < (SELECT reach FROM h)}}", "periodic"),
    ("SELECT a.id, b.id, box FROM a CROSS JOIN h LEFT JOIN b ON {array_distance(a.pos, b.pos, box) < 2}", "periodic"),
)

# Tables large enough for the planner to weigh their keys: k has few values, and id has many.
LARGE = "(SELECT i AS id, i % 3 AS k, i * 7919 % 2003 AS t FROM range(2000) r(i))"
CROWDED = (
    (f"SELECT count(*) FROM {LARGE} a JOIN {LARGE} b ON a.k = b.k AND {{a.t >= b.t + 1900}}", "inequality"),
    (f"SELECT count(*) FROM {LARGE} a JOIN {LARGE} b ON a.id = b.id AND {{a.t >= b.t}}",),
    (
        f"SELECT a.id FROM {LARGE} a ANTI JOIN {LARGE} b ON a.k = b.k AND {{a.t > b.t}} AND a.id + b.id <> 9",
        "inequality",
    ),
    (
        f"SELECT count(*) FROM {LARGE} a JOIN {LARGE} b USING (k) WHERE {{abs(a.t - b.t) < 4 OR abs(a.id - b.id) < 4}}",
        "band",
        "band",
    ),
    (
        f"SELECT count(*) FROM {LARGE} a JOIN {LARGE} b USING (k) JOIN {LARGE} c USING (k)"
        " WHERE {abs(a.t - b.t) < 4} AND abs(a.id - c.id) < 4",
        "band",
        "band",
    ),
)
BRACED = re.compile(r"\{(.*?)\}")

# What follows FROM a, and the patterns.
CHOICES = (
    ("ASOF JOIN b ON a.k = b.k AND a.t >= b.t", "as-of: b.t <= a.t$"),
    ("ASOF LEFT JOIN b ON a.x < b.x", "as-of: -b.x < -a.x, in floats"),
    ("ASOF JOIN b ON a.ts > b.ms", r"as-of: b.ms < 1000 \* a.ts$"),
    ("ASOF JOIN b ON a.ms > b.ts", "as-of: b.ts <= CAST"),
    (f"JOIN b NEAREST 2 BY DISTANCE {SKY}", "nearest 2 .* outwards", "sky: .* at any distance"),
    (f"JOIN b NEAREST BY DISTANCE {SKY} * 3600 ON {SKY} < 2", "nearest 1 .* outwards", "sky: .* within 2 degrees"),
    (f"LEFT JOIN b NEAREST BY DISTANCE {SQUARES}", ".* outwards", "space: .* at any distance"),
    ("JOIN b NEAREST BY DISTANCE abs(a.ts - b.ms)", ".* outwards", "space: .* at any distance"),
    ("JOIN b NEAREST BY DISTANCE abs(a.t - b.t) ON abs(a.t - b.t) <= 3", ".* outwards", "space: .* within 3$"),
    ("JOIN b NEAREST BY DISTANCE (a.x - b.x) ^ 2 ON a.x - b.x BETWEEN -1 AND 2", ".* outwards", ".* within 2$", "band"),
    (f"JOIN b NEAREST BY DISTANCE abs(a.t - b.t) ON {SKY} < 2", ".* of all candidates", "sky"),
    ("JOIN b NEAREST BY DISTANCE a.t - b.t", ".* all pairs are tried"),
)


def random_table(rng, has_bad_rows):
    def draw(values, dtype, odd=(None,)):
        return column_of([rng.choice(odd if odd and rng.random() < 0.1 else values) for _ in range(ROWS)], dtype)

    odd = (None, math.nan, math.inf, -math.inf, -0.0)
    quarters = [i / 4 for i in range(-8, 33)]
    is_bad = [has_bad_rows and row % 7 == 0 for row in range(ROWS)]
    return {
        "id": np.arange(ROWS),
        "k": np.array([9 if bad else rng.randrange(3) for bad in is_bad]),
        "s": column_of(["x" if bad else str(rng.randrange(30)) for bad in is_bad], str),
        "edge": np.array([2**63 - 1 if bad else rng.randrange(3) for bad in is_bad]),
        "t": draw(range(-5, 30), "i4"),
        "u": draw(range(-20, 70), "i8", ()),
        "w": draw(range(-1, 5), "i2"),
        "lo": draw(range(30), "i8"),
        "hi": draw(range(5, 35), "i8"),
        "big": draw(range(2**60 - 20, 2**60 + 20), "i8"),
        "huge": draw(range(2**63 - 20, 2**63 + 20), "u8"),
        "far": draw([2.0**60 + 256 * i for i in range(-2, 3)], "f8", odd),
        "x": draw(quarters, "f8", odd),
        "y": draw(quarters, "f8", odd),
        "z": draw(quarters, "f8"),
        "f": draw([i / 10 for i in range(30)], "f4", odd),
        "r": draw((-1, 0, 0.25, 0.5, 1, 2.5), "f8", odd),
        "e": draw((0, 1, 2, 4), "f4"),
        "ra": draw((0, 1, 2, 358, 359, 360, -1, 180), "f8", (None, math.nan)),
        "dec": draw((-90, -89, 0, 1, 2, 88, 89.5, 90), "f8", (None, math.nan)),
    }


def unrecognised(condition):
    return f"CAST(({condition}) AS INT) + 0 * a.id * b.id = 1"


def as_written(query):
    return BRACED.sub(r"(\1)", query)


class NearPlans(SqlTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(SEED)
        plain = {f"plain_{name}": self.table(f"plain_{name}.h5", random_table(rng, name == "a")) for name in "ab"}
        self.succeed("sql", *table_options(plain), PRELUDE.format(folder=self.folder))
        header = self.table("h.h5", {"box": np.array([8.0]), "reach": np.array([2])})
        self.tables = table_options({name: self.folder / f"{name}.h5" for name in "ab"} | {"h": header})

    def assert_plans(self, cases):
        """Each case is a query, and then a pattern for each line of its nearness."""
        (self.folder / "plans.sql").write_text("".join(f"{case[0]};\n" for case in cases))
        plans = self.succeed("sql", "--explain", *self.tables, "-f", self.folder / "plans.sql").stdout
        plans = plans.split("Plan for")[1:]
        self.assertEqual(len(plans), len(cases))
        for (query, *patterns), plan in zip(cases, plans):
            with self.subTest(query):
                lines = NEAR_LINE.findall(plan)
                self.assertEqual(len(lines), len(patterns), plan)
                for line, pattern in zip(lines, patterns):
                    self.assertRegex(line, f"^(?:{pattern})")

    def assert_same_rows(self, pairs, **options):
        """Each pair is a query, and one that must give the same rows."""
        answers = dict(self.answers([query for pair in pairs for query in pair], *self.tables, **options))
        for position, (query, _) in enumerate(pairs):
            if 2 * position in answers and 2 * position + 1 in answers:
                with self.subTest(query, seed=SEED):
                    self.assert_rows(answers[2 * position], answers[2 * position + 1].rows)

    def test_plans_of_conditions(self):
        self.assert_plans([(f"SELECT a.id, b.id FROM a JOIN b ON {on}", *lines) for on, *lines in CONDITIONS])

    def test_plans_of_choices(self):
        self.assert_plans([(f"SELECT a.id, b.id FROM a {join}", *lines) for join, *lines in CHOICES])

    def test_rows_of_conditions(self):
        query = "SELECT a.id, b.id FROM a FULL JOIN b ON {}"
        self.assert_same_rows([(query.format(on), query.format(unrecognised(on))) for on, *_ in CONDITIONS], ranks=2)

    def test_plans_of_queries(self):
        self.assert_plans([(as_written(query), *lines) for query, *lines in QUERIES + CROWDED])

    def test_rows_of_queries(self):
        hidden = r"CAST((\1) AS VARCHAR) = 'true'"
        self.assert_same_rows(
            [(as_written(query), BRACED.sub(hidden, query)) for query, *_ in QUERIES + CROWDED], ranks=2
        )

    def test_later_stages_expect_about_a_partner_for_each_row(self):
        query = f"SELECT a.id FROM {LARGE} a, {LARGE} b, h WHERE abs(a.t - b.t) < h.reach"
        self.assertRegex(self.succeed("sql", "--explain", *self.tables, query).stdout, "by nearness .* about 2000 rows")

    def test_the_smaller_side_carries_the_box(self):
        few = "(FROM b WHERE id < 9 LIMIT 9) b"
        for join in (
            f"JOIN {few} ON {BOXED} < 2",
            f"LEFT JOIN {few} ON {BOXED} < 2",
            f"JOIN {few} NEAREST BY DISTANCE {BOXED}",
        ):
            with self.subTest(join):
                plan = self.succeed("sql", "--explain", *self.tables, f"SELECT a.id, b.id FROM a {join}").stdout
                self.assertRegex(plan, r"near\w*( join)?\n  map +scan \S*a\.h5")

    def test_a_negative_radius_is_an_error(self):
        query = f"SELECT count(*) FROM a JOIN b ON {SKY} < "
        self.refuse("sql", *self.tables, query + "-2", status=2, mentions=("negative", "-2"))
        for bound, value in (("least(a.r, 2)", "-1"), ("b.e - 0.5", "-0.5")):
            with self.subTest(bound):
                self.refuse("sql", *self.tables, query + bound, status=1, mentions=("negative", value))
