"""The joins by nearness, as a user would type them. This imports nothing that takes time to load."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from workloads import Workload, sql

if TYPE_CHECKING:
    from polars import LazyFrame

ARCSECOND = 1 / 3600  # in degrees
BOX = 100
TIME_SPAN = 10**12  # of the stations' times
EXTRA_TARGET = 2.5
IN_GENE = "p.chrom = g.chrom AND g.lo <= p.pos AND p.pos < g.hi"
IN_BOX = f"array_distance(h.pos, p.pos, {BOX})"
# DuckDB tries all pairs that share an equal key, so each gene is repeated for the bins of 4,096 places that it touches.
BINNED_GENES = "(SELECT *, unnest(range(lo >> 12, ((hi - 1) >> 12) + 1)) AS bin FROM genes)"


def sky_match(name: str, inputs: str, target: float, *options: str) -> Workload:
    command = ["match", "r.h5", "s.h5", "--sky", "ra,dec", *options]
    return Workload(name, inputs, target, command, by_hand=("scipy",), favourite="scipy", averaged="distance")


def against(peer: str, name: str, inputs: str, target: float, relmr: list[str], duckdb: str = "") -> Workload:
    return Workload(name, inputs, target, relmr, duckdb, by_hand=(peer,), favourite=peer)


def join_asof(events: LazyFrame, readings: LazyFrame, strategy: str) -> LazyFrame:
    return events.sort("t").join_asof(readings.sort("t"), on="t", strategy=strategy).drop_nulls("value")


def join_asof_by_station(pl: Any, events: LazyFrame, readings: LazyFrame, strategy: str) -> LazyFrame:
    """The stations lie end to end on one axis, far apart. One column sorts faster than a frame, and `by` is slow."""
    stride = 4 * TIME_SPAN
    place = pl.col("station") * stride + pl.col("t")
    joined = join_asof(events.select(t=place), readings.select("station", "value", t=place), strategy)
    return joined.filter(pl.col("t") // stride == pl.col("station")).with_columns(pl.col("t") % stride)


def reading_for_event(name: str, inputs: str, target: float, join: str, polars: Callable[..., LazyFrame]) -> Workload:
    query = f"SELECT e.*, r.value FROM events e {join}"
    duckdb = query if join.startswith("ASOF") else ""
    return Workload(name, inputs, target, sql(query, "events", "readings"), duckdb, polars, favourite="streaming")


NEARNESS = {
    workload.name: workload
    for workload in (
        sky_match("sky-best", "surveys", 6, "--within", "1arcsec", "--nearest", "1")._replace(
            by_hand=("scipy", "astropy")
        ),
        against(
            "scipy",
            "spheres",
            "cosmos-large",
            3,
            sql(
                f"SELECT h.id, count(p.id) AS n FROM haloes h LEFT JOIN particles p ON {IN_BOX} <= h.r GROUP BY h.id",
                "haloes",
                "particles",
            ),
        ),
        against(
            "scipy",
            "nearest",
            "cosmos",
            4,
            sql(
                f"SELECT p.id, h.id AS halo FROM particles p JOIN haloes h NEAREST BY DISTANCE {IN_BOX}",
                "haloes",
                "particles",
            ),
        ),
        against(
            "numpy",
            "intervals",
            "genome",
            3,
            sql(f"SELECT p.id, g.id AS gene FROM points p JOIN genes g ON {IN_GENE}", "points", "genes"),
            duckdb=f"SELECT p.id, g.id AS gene FROM points p JOIN {BINNED_GENES} g "
            f"ON p.pos >> 12 = g.bin AND {IN_GENE}",
        ),
        reading_for_event(
            "as-of",
            "stations",
            3,
            "ASOF JOIN readings r ON e.station = r.station AND e.t >= r.t",
            lambda pl, events, readings: join_asof_by_station(pl, events, readings, "backward"),
        ),
        against(
            "numpy",
            "band",
            "hits",
            5,
            sql("SELECT r.id, s.id AS partner FROM r JOIN s ON abs(r.t - s.t) <= 25", "r", "s"),
        ),
    )
}

NEARNESS_EXTRAS = {
    workload.name: workload
    for workload in (
        against(
            "scipy",
            "sky-pairs",
            "polar-cluster",
            EXTRA_TARGET,
            sql(
                "SELECT r.id, s.id AS partner FROM r JOIN s ON sky_distance(r.ra, r.dec, s.ra, s.dec) < 5 / 3600",
                "r",
                "s",
            ),
        ),
        sky_match("sky-nearest", "unrelated-surveys", EXTRA_TARGET),
        against(
            "scipy",
            "neighbours",
            "clustered",
            EXTRA_TARGET,
            sql(
                "SELECT a.id, b.id AS partner FROM particles a JOIN particles b "
                "NEAREST 3 BY DISTANCE array_distance(a.pos, b.pos) ON a.id <> b.id",
                "particles",
            ),
        ),
        against(
            "numpy",
            "overlaps",
            "named-genome",
            EXTRA_TARGET,
            sql(
                "SELECT p.id, g.id AS gene FROM peaks p JOIN genes g "
                "ON p.chrom = g.chrom AND p.lo < g.hi AND g.lo < p.hi",
                "peaks",
                "genes",
            ),
        ),
        against(
            "numpy",
            "covered",
            "genome",
            EXTRA_TARGET,
            sql(f"SELECT id FROM points p WHERE EXISTS (SELECT 1 FROM genes g WHERE {IN_GENE})", "points", "genes"),
            duckdb=f"SELECT id FROM points p SEMI JOIN {BINNED_GENES} g ON p.pos >> 12 = g.bin AND {IN_GENE}",
        ),
        reading_for_event(
            "as-of-bursts",
            "bursts",
            EXTRA_TARGET,
            "ASOF JOIN readings r ON e.t >= r.t",
            lambda pl, events, readings: join_asof(events, readings, "backward"),
        ),
        reading_for_event(
            "nearest-time",
            "stations",
            EXTRA_TARGET,
            "JOIN readings r NEAREST BY DISTANCE abs(e.t - r.t) ON e.station = r.station",
            lambda pl, events, readings: join_asof_by_station(pl, events, readings, "nearest"),
        ),
        against(
            "numpy",
            "band-float",
            "float-hits",
            EXTRA_TARGET,
            sql("SELECT r.id, s.id AS partner FROM r, s WHERE s.t BETWEEN r.t - 0.05 AND r.t + 0.15", "r", "s"),
        ),
    )
}
