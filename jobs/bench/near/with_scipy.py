"""The joins in space and on the sky, with SciPy's k-d tree.

Points are sorted into coarse cells before a tree is built or asked, so that successive ones touch the same memory.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from near.crew import Crew, Job
from near.workloads import ARCSECOND, BOX
from tables import Table

Floats = NDArray[np.float64]
CELLS = 40  # along each axis of the box: a cell's number fits 16 bits, which NumPy sorts by radix


class Points(NamedTuple):
    positions: Floats
    rows: NDArray[np.intp]  # where each was in its table


def tree_of(positions: Floats, box: float | None = None, leaf: int = 32) -> Any:
    return cKDTree(positions, leafsize=leaf, balanced_tree=False, compact_nodes=False, boxsize=box)


def in_space(positions: Floats) -> Points:
    x, y, z = (positions * (CELLS / BOX)).astype(np.uint16).T
    rows = np.argsort((x * CELLS + y) * CELLS + z, kind="stable")
    return Points(positions.take(rows, axis=0), rows)


def on_sky(sources: Table) -> Points:
    """As unit vectors."""
    cells = ((sources["dec"] + 90).astype(np.uint16) * 360) + sources["ra"].astype(np.uint16)
    rows = np.argsort(cells, kind="stable")
    ra, dec = np.radians(sources["ra"][rows]), np.radians(sources["dec"][rows])
    across = np.cos(dec)
    return Points(np.stack([across * np.cos(ra), across * np.sin(ra), np.sin(dec)], 1), rows)


def chord(degrees: float) -> float:
    return 2 * math.sin(math.radians(degrees) / 2)


def matched(r: Table, r_rows: NDArray[np.intp], s: Table, s_rows: NDArray[np.intp], distance: Floats) -> Table:
    """The columns that `relmr match` gives."""
    left = {name: column[r_rows] for name, column in r.items()}
    return left | {f"{name}_2": column[s_rows] for name, column in s.items()} | {"distance": distance}


def sky_match(crew: Crew, r: Table, s: Table, within: float, unit: float) -> list[Table]:
    asking = crew.submit(on_sky, r)
    known = on_sky(s)
    tree, asked = tree_of(known.positions), asking.result()
    chords, found = tree.query(asked.positions, distance_upper_bound=within, workers=crew.threads)

    def block(rows: slice) -> Table:
        kept = np.flatnonzero(found[rows] < tree.n) + rows.start
        distance = np.degrees(2 * np.arcsin(chords[kept] / 2)) / unit
        return matched(r, asked.rows[kept], s, known.rows[found[kept]], distance)

    return crew.in_blocks(block, len(found))


def sky_pairs(crew: Crew, r: Table, s: Table) -> list[Table]:
    """A search of one tree with another has no workers, so each thread has a tree of its share of r."""
    asked, known = crew.map(on_sky, (r, s))
    tree = tree_of(known.positions)

    def share(rows: slice) -> Table:
        pairs = tree_of(asked.positions[rows]).sparse_distance_matrix(tree, chord(5 * ARCSECOND), output_type="ndarray")
        return {"id": r["id"][asked.rows[rows][pairs["i"]]], "partner": s["id"][known.rows[pairs["j"]]]}

    return crew.in_shares(share, len(asked.rows))


def spheres(crew: Crew, haloes: Table, particles: Table) -> list[Table]:
    """Building is most of the work and has no workers, so each thread has a tree of its share of the particles."""
    centres = in_space(haloes["pos"])
    radii = haloes["r"][centres.rows]

    def share(rows: slice) -> Table:
        tree = tree_of(in_space(particles["pos"][rows]).positions, BOX, leaf=128)
        return {"n": tree.query_ball_point(centres.positions, radii, return_length=True)}

    counts = [table["n"] for table in crew.in_shares(share, len(particles["pos"]))]
    return [{"id": haloes["id"][centres.rows], "n": np.sum(counts, axis=0)}]


def with_images(points: Points, axis: int, margin: float) -> Points:
    positions, rows = points
    low, high, step = positions[:, axis] <= margin, positions[:, axis] >= BOX - margin, BOX * np.eye(3)[axis]
    images = [positions, positions[low] + step, positions[high] - step]
    return Points(np.concatenate(images), np.concatenate([rows, rows[low], rows[high]]))


def nearest(crew: Crew, haloes: Table, particles: Table) -> list[Table]:
    """A periodic tree is slower to search than a plain one with images of the haloes around the box."""
    centres, margin = in_space(haloes["pos"]), 2 * BOX / len(haloes["id"]) ** (1 / 3)
    for axis in range(3):
        centres = with_images(centres, axis, margin)
    tree, ids = tree_of(centres.positions, leaf=16), haloes["id"][centres.rows]

    def share(rows: slice) -> Table:
        asked = in_space(particles["pos"][rows])
        distances, found = tree.query(asked.positions)
        assert distances.max() <= margin
        return {"id": particles["id"][rows][asked.rows], "halo": ids[found]}

    return crew.in_shares(share, len(particles["pos"]))


def neighbours(crew: Crew, particles: Table) -> list[Table]:
    """The nearest of all is the particle itself."""
    points = in_space(particles["pos"])
    tree, ids = tree_of(points.positions), particles["id"][points.rows]

    def block(rows: slice) -> Table:
        own = tree.indices[rows]
        found = tree.query(points.positions.take(own, axis=0), k=[2, 3, 4])[1]
        return {"id": np.repeat(ids[own], 3), "partner": ids[found.ravel()]}

    return crew.in_blocks(block, len(ids))


JOBS: dict[str, Job] = {
    "sky-best": lambda crew, r, s: sky_match(crew, r, s, within=chord(ARCSECOND), unit=ARCSECOND),
    "sky-nearest": lambda crew, r, s: sky_match(crew, r, s, within=math.inf, unit=1),
    "sky-pairs": sky_pairs,
    "spheres": spheres,
    "nearest": nearest,
    "neighbours": neighbours,
}
