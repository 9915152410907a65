"""The seeded tables of the joins by nearness. Rows are in no order, and `id` is distinct and random-looking.

Chromosomes and spans of time shrink with the row counts, so that a row has as many partners at any scale.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inputs import MILLION, Integers, Rows, Tables, scatter
from near.workloads import ARCSECOND, BOX, TIME_SPAN
from tables import Table

Floats = NDArray[np.float64]
CHROMOSOMES = [f"chr{name}" for name in [*range(1, 23), "X", "Y"]]
STATIONS = 1000
NANOSECONDS_TO_2026 = 1_767_225_600 * 10**9


def identified(**tables: Table) -> Tables:
    """No two tables share an id."""
    result, start = {}, 0
    for name, table in tables.items():
        end = start + len(next(iter(table.values())))
        result[name], start = {"id": scatter(np.arange(start, end))} | table, end
    return result


def normalised(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def directions(rng: Generator, rows: int) -> Floats:
    return normalised(rng.standard_normal((rows, 3)))


def galaxy(rng: Generator, rows: int) -> Floats:
    """Unit vectors: half anywhere, and half in a band with a deviation of 5 degrees, tilted as the Milky Way is."""
    longitude = rng.uniform(0, 2 * math.pi, rows)
    z = np.where(rng.random(rows) < 0.5, rng.uniform(-1, 1, rows), np.sin(rng.normal(0, math.radians(5), rows)))
    across = np.sqrt(1 - z * z)
    x, y = across * np.cos(longitude), across * np.sin(longitude)
    cos, sin = math.cos(math.radians(63)), math.sin(math.radians(63))
    return np.stack([x, cos * y - sin * z, sin * y + cos * z], 1)


def displaced(rng: Generator, vectors: Floats, arcseconds: float) -> Floats:
    """Moved at random, with that deviation along each axis."""
    return normalised(vectors + rng.normal(0, math.radians(arcseconds * ARCSECOND), vectors.shape))


def catalogue(rng: Generator, *parts: Floats) -> Table:
    vectors = np.concatenate(parts)
    x, y, z = vectors.take(rng.permutation(len(vectors)), axis=0).T
    return {"ra": np.degrees(np.arctan2(y, x)) % 360, "dec": np.degrees(np.arctan2(z, np.hypot(x, y)))}


def surveys(rng: Generator, rows: int) -> Tables:
    """70% of the sources have a partner, whose mean distance is 0.3 arcseconds."""
    sources, shared = galaxy(rng, rows), round(0.7 * rows)
    partners = displaced(rng, sources[:shared], 0.3 / math.sqrt(math.pi / 2))
    return identified(r=catalogue(rng, sources), s=catalogue(rng, partners, galaxy(rng, rows - shared)))


def unrelated_surveys(rng: Generator, r_rows: int, s_rows: int) -> Tables:
    return identified(r=catalogue(rng, galaxy(rng, r_rows)), s=catalogue(rng, galaxy(rng, s_rows)))


def polar_cluster(rng: Generator, rows: int) -> Tables:
    """A tenth of the sources crowd around the north pole, at a density that does not depend on their number."""
    members = rows // 10
    pole = np.tile([0.0, 0.0, 1.0], (members, 1))
    r, s = (catalogue(rng, displaced(rng, pole, math.sqrt(members) / 2), galaxy(rng, rows - members)) for _ in range(2))
    return identified(r=r, s=s)


def in_box(positions: Floats) -> Floats:
    """The second remainder is for a tiny negative number, whose first one rounds to the box's size."""
    return positions % BOX % BOX


def cosmos(rng: Generator, halo_rows: int, particle_rows: int) -> Tables:
    """The number of haloes above a radius falls as its cube. They hold half of the particles, by their volumes."""
    centres = rng.uniform(0, BOX, (halo_rows, 3))
    radii = rng.uniform(2.5**-3, 0.05**-3, halo_rows) ** (-1 / 3)
    hosts = np.repeat(np.arange(halo_rows), rng.multinomial(particle_rows // 2, radii**3 / (radii**3).sum()))
    offsets = directions(rng, len(hosts)) * (radii[hosts] * rng.random(len(hosts)))[:, None]
    positions = rng.uniform(0, BOX, (particle_rows, 3))
    positions[rng.permutation(particle_rows)[: len(hosts)]] = in_box(centres[hosts] + offsets)
    return identified(haloes={"pos": centres, "r": radii}, particles={"pos": positions})


def places(rng: Generator, rows: int, length: int) -> tuple[Integers, Integers]:
    return rng.integers(0, len(CHROMOSOMES), rows), rng.integers(0, length, rows)


def intervals(rng: Generator, rows: int, length: int, mu: float, sigma: float) -> Table:
    """From lo up to but not including hi, and never empty."""
    chrom, lo = places(rng, rows, length)
    return {"chrom": chrom, "lo": lo, "hi": lo + np.ceil(rng.lognormal(mu, sigma, rows)).astype(np.int64)}


def genome(rng: Generator, point_rows: int, gene_rows: int, length: int) -> Tables:
    chrom, pos = places(rng, point_rows, length)
    return identified(points={"chrom": chrom, "pos": pos}, genes=intervals(rng, gene_rows, length, 6.5, 1.5))


def named_genome(rng: Generator, peak_rows: int, gene_rows: int, length: int) -> Tables:
    """Chromosomes have names, and one gene covers the whole of its own."""
    peaks, genes = intervals(rng, peak_rows, length, 5.5, 0.5), intervals(rng, gene_rows, length, 6.5, 1.5)
    genes["lo"][gene_rows // 2], genes["hi"][gene_rows // 2] = 0, length
    for table in peaks, genes:
        table["chrom"] = np.array(CHROMOSOMES, "S")[table["chrom"]]
    return identified(peaks=peaks, genes=genes)


def untied(rng: Generator, events: Integers, readings: Integers) -> Tables:
    """Readings are at distinct multiples of 4 and events at odd times, so no two readings are equally near an event."""
    distinct = rng.permutation(np.unique(readings & ~3))
    return {"events": {"t": events | 1}, "readings": {"t": distinct, "value": rng.random(len(distinct))}}


def stations(rng: Generator, event_rows: int, reading_rows: int) -> Tables:
    tables = untied(rng, rng.integers(0, TIME_SPAN, event_rows), rng.integers(0, TIME_SPAN, reading_rows))
    return {name: {"station": rng.integers(0, STATIONS, len(table["t"]))} | table for name, table in tables.items()}


def bursts(rng: Generator, event_rows: int, reading_rows: int, count: int) -> Tables:
    """Nanoseconds since 1970, in bursts of very different sizes that fade within milliseconds, over a year."""
    starts = NANOSECONDS_TO_2026 + rng.integers(0, 365 * 86400 * 10**9, count)
    sizes = rng.lognormal(0, 2, count)

    def times(rows: int) -> Integers:
        began = rng.permutation(np.repeat(starts, rng.multinomial(rows, sizes / sizes.sum())))
        return rng.exponential(5e6, rows).astype(np.int64) + began

    return untied(rng, times(event_rows), times(reading_rows))


def hits(rng: Generator, rows: int, span: int) -> Tables:
    return identified(r={"t": rng.integers(0, span, rows)}, s={"t": rng.integers(0, span, rows)})


def float_hits(rng: Generator, rows: int) -> Tables:
    return identified(r={"t": rng.normal(0, rows / 10, rows)}, s={"t": rng.normal(0, rows / 10, rows)})


NEAR_INPUTS: dict[str, Callable[[Generator, Rows], Tables]] = {
    "surveys": lambda rng, n: surveys(rng, n(10 * MILLION)),
    "unrelated-surveys": lambda rng, n: unrelated_surveys(rng, n(8 * MILLION), n(2 * MILLION)),
    "polar-cluster": lambda rng, n: polar_cluster(rng, n(5 * MILLION)),
    "cosmos-large": lambda rng, n: cosmos(rng, n(200_000), n(20 * MILLION)),
    "cosmos": lambda rng, n: cosmos(rng, n(200_000), n(10 * MILLION)),
    "clustered": lambda rng, n: {"particles": cosmos(rng, n(200_000), n(5 * MILLION))["particles"]},
    "genome": lambda rng, n: genome(rng, n(20 * MILLION), n(MILLION), n(120 * MILLION)),
    "named-genome": lambda rng, n: named_genome(rng, n(20 * MILLION), n(MILLION), n(120 * MILLION)),
    "stations": lambda rng, n: stations(rng, n(20 * MILLION), n(2 * MILLION)),
    "bursts": lambda rng, n: bursts(rng, n(20 * MILLION), n(2 * MILLION), n(10_000)),
    "hits": lambda rng, n: hits(rng, n(20 * MILLION), n(2000 * MILLION)),
    "float-hits": lambda rng, n: float_hits(rng, n(20 * MILLION)),
}
