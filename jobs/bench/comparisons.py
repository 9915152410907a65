"""relmr against itself: what spilling, looking for skew, sheer size, callbacks and subqueries cost."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from groups import WORKLOADS
from workloads import sql

RANGE_ROWS = {"2M": 2_000_000, "20M": 20_000_000, "200M": 200_000_000}


class Variant(NamedTuple):
    label: str
    relmr: list[str]
    rows: int = 0  # if given, variants are compared by their time per row
    example: str = ""  # as in Workload


class Comparison(NamedTuple):
    name: str
    inputs: str
    target: float  # the most that a variant may take, as a multiple of the one before it
    variants: Callable[[float, Path], list[Variant]]  # takes the scale and the scratch folder
    own_seconds: bool = False  # judge by --stats, which leaves the launch out
    turns: int = 1  # how often each variant gets its repeats
    sorted_by: str = ""
    all_zero: bool = False  # the query subtracts the right answer from its own


def spilling(name: str, inputs: str, like: str) -> Comparison:
    job = WORKLOADS[like]

    def variants(_scale: float, scratch: Path) -> list[Variant]:
        budget = ["--memory", "64M", "--scratch", str(scratch)]
        return [Variant("in memory", job.relmr), Variant("--memory 64M", job.relmr + budget)]

    return Comparison(name, inputs, 2, variants, sorted_by=job.sorted_by)


def skew_detection(_scale: float, _scratch: Path) -> list[Variant]:
    join = WORKLOADS["join"].relmr
    return [Variant("--set skew=off", [*join, "--set", "skew=off"]), Variant("default", join)]


def range_join(label: str, rows: int) -> Variant:
    query = (
        f"SELECT count(*) - {rows} AS n, sum(a.i + b.i) - {rows * (rows - 1)} AS total "
        f"FROM range({rows}) a JOIN range({rows}) b ON a.i = b.i"
    )
    return Variant(label, ["sql", query], rows)


def growth(scale: float, _scratch: Path) -> list[Variant]:
    return [range_join(label, max(2, round(rows * scale))) for label, rows in RANGE_ROWS.items()]


def by_hand(_scale: float, _scratch: Path) -> list[Variant]:
    tables = ["r.h5", "s.h5"]
    return [Variant("relmr join", ["join", *tables]), Variant("tagged_join", tables, example="tagged_join")]


def correlated(name: str, joined: str, subquery: str) -> Comparison:
    variants = [Variant("join and GROUP BY", sql(joined, "r", "s")), Variant("subquery", sql(subquery, "r", "s"))]
    return Comparison(name, "foreign-key", 1.5, lambda _scale, _scratch: variants, own_seconds=True, turns=3)


COMPARISONS = {
    comparison.name: comparison
    for comparison in (
        spilling("spill-join", "foreign-key-large", like="join"),
        spilling("spill-intersect", "half-shared", like="intersect"),
        spilling("spill-group", "many-keys", like="group-many"),
        spilling("spill-sort", "unsorted-large", like="sort"),
        Comparison("skew-detection", "foreign-key", 1.05, skew_detection, own_seconds=True, turns=3),
        Comparison("growth", "none", 1.5, growth, own_seconds=True, all_zero=True),
        Comparison("hand-written-join", "textbook", 3, by_hand),
        correlated(
            "correlated-count",
            "SELECT k, coalesce(n, 0) n FROM r LEFT JOIN (SELECT k, count(*) n FROM s GROUP BY k) USING (k)",
            "SELECT k, (SELECT count(*) FROM s WHERE s.k = r.k) n FROM r",
        ),
        correlated(
            "correlated-filter",
            "SELECT k, b FROM s JOIN (SELECT k, avg(b) mean FROM s GROUP BY k) USING (k) WHERE b > mean",
            "SELECT k, b FROM s WHERE b > (SELECT avg(b) FROM s other WHERE other.k = s.k)",
        ),
    )
}
