#!/usr/bin/env python3
"""Writes the sample files into a folder, by default this one. All of their data is made up."""

import argparse
from pathlib import Path

import h5py
import numpy as np

PARTICLES = 600
HALOES = 4
FIRST_ID = 2**60  # neighbouring IDs are the same float64, so a tool that compares them as floats confuses them
BOX_SIZE = 100.0
VERTICES = 60
HUB_LINKS = 45
LAST_SNAPSHOT = 99


def write_group(file: h5py.File, path: str, columns: dict[str, np.ndarray]) -> h5py.Group:
    group = file.create_group(path, track_order=True)
    for name, values in columns.items():
        group.create_dataset(name, data=values, track_times=False)
    return group


def text(*values: str) -> np.ndarray:
    return np.array(values, dtype="S")


def write_textbook(folder: Path) -> None:
    with h5py.File(folder / "textbook.h5", "w") as file:
        write_group(file, "R", {"name": text("a", "b"), "value": np.array([1, 2])})
        write_group(file, "S", {"name": text("b", "c"), "value": np.array([2, 3])})


def write_articles(folder: Path) -> None:
    """Topics as a group of columns, and dates as a compound dataset."""
    with h5py.File(folder / "articles.h5", "w") as file:
        topics = {"topic": text("001", "002", "003", "001"), "article": text("1234AX", "1234AX", "1234AX", "3279VC")}
        write_group(file, "topics", topics)
        dates = np.array([("1234AX", 20120316), ("3279VC", 20120120)], dtype=[("article", "S6"), ("date", "i4")])
        file.create_dataset("dates", data=dates, track_times=False)


def write_snapshot(folder: Path, number: int, pieces: list[np.ndarray], columns: dict[str, np.ndarray]) -> None:
    for piece, rows in enumerate(pieces):
        with h5py.File(folder / f"snap_{number:03}.{piece}.h5", "w") as file:
            group = write_group(file, "PartType1", {name: values[rows] for name, values in columns.items()})
            group["Coordinates"].attrs["units"] = np.bytes_("Mpc")
            group["Masses"].attrs["units"] = np.bytes_("1e10 Msun")


def write_snapshots(folder: Path) -> None:
    """Two moments of a simulation. Between them 6 particles change halo, 3 leave and 2 arrive."""
    rng = np.random.RandomState(98)  # unlike default_rng, its stream is the same in every NumPy
    total = PARTICLES + 2
    ids = np.arange(total, dtype="u8") + np.uint64(FIRST_ID)
    masses = rng.uniform(0.5, 2, total).round(2).astype("f4")
    centres = rng.uniform(0.1, 0.9, (HALOES, 3)) * BOX_SIZE
    earlier = rng.randint(HALOES, size=total).astype("i4")
    later = earlier.copy()
    later[50::100] = (later[50::100] + 1) % HALOES

    for number, files, present, halo in ((98, 3, np.arange(PARTICLES), earlier), (99, 2, np.arange(3, total), later)):
        coordinates = (centres[halo] + rng.normal(0, 1.5, (total, 3))).round(2).astype("f4")
        columns = {"ParticleIDs": ids, "halo": halo, "Coordinates": coordinates, "Masses": masses}
        write_snapshot(folder, number, np.array_split(rng.permutation(present), files), columns)


def write_graph(folder: Path) -> None:
    """A directed graph without loops or repeated edges. Vertex 0 is a hub, linked both ways with most others."""
    rng = np.random.RandomState(3)
    linked = rng.uniform(size=(VERTICES, VERTICES)) < 0.025
    linked[0, :HUB_LINKS] = linked[:HUB_LINKS, 0] = True
    np.fill_diagonal(linked, False)
    src, dst = np.nonzero(linked)
    with h5py.File(folder / "graph.h5", "w") as file:
        write_group(file, "edges", {"src": src.astype("i4"), "dst": dst.astype("i4")})


def write_survey(folder: Path) -> None:
    """A star schema: each observation refers to a row of each of three small tables."""
    rng = np.random.RandomState(5)
    dimensions = {
        "target": {"kind": text("galaxy", "quasar", "galaxy", "star", "star", "galaxy")},
        "band": {"name": text("g", "r", "i")},
        "night": {"seeing": np.array([0.7, 1.4, 0.9, 2.1, 0.6], dtype="f4")},
    }
    observations = {"seconds": rng.choice([30, 60, 300], 1000).astype("i4")}
    with h5py.File(folder / "survey.h5", "w") as file:
        for key, columns in dimensions.items():
            (values,) = columns.values()
            write_group(file, f"{key}s", {key: np.arange(len(values), dtype="i2"), **columns})
            observations[key] = rng.randint(len(values), size=1000).astype("i2")
        write_group(file, "observations", observations)


def write_merger_trees(folder: Path) -> None:
    """Three trees, grown back in time: a halo's particles are dealt out among up to three progenitors."""
    rng = np.random.RandomState(99)
    haloes = [(halo, -1, LAST_SNAPSHOT, particles) for halo, particles in enumerate((5000, 1200, 300))]
    for halo, _, snapshot, particles in haloes:  # the list grows as it is read
        for part in rng.multinomial(int(0.9 * particles), rng.dirichlet(np.ones(rng.randint(1, 4)))):
            if part >= 50:
                haloes.append((len(haloes), halo, snapshot - 1, part))
    table = np.array(haloes, dtype=[("halo", "i8"), ("descendant", "i8"), ("snapshot", "i4"), ("particles", "i4")])
    with h5py.File(folder / "trees.h5", "w") as file:
        file.create_dataset("haloes", data=table, track_times=False)


def write_clusters(folder: Path) -> None:
    """Haloes whose sizes follow a power law, with their particles in no order; and a catalogue of those haloes."""
    rng = np.random.RandomState(11)
    sizes = (5 / rng.uniform(0.02, 1, 80)).astype(int)
    halo = rng.permutation(np.repeat(np.arange(len(sizes), dtype="i4"), sizes))
    centres = rng.uniform(0.1, 0.9, (len(sizes), 3)) * BOX_SIZE
    pos = centres[halo] + rng.normal(0, 0.1, (len(halo), 3)) * np.cbrt(sizes[halo, None])
    mass = rng.uniform(0.5, 2, len(halo))
    with h5py.File(folder / "clusters.h5", "w") as file:
        write_group(file, "particles", {"halo": halo, "pos": pos.round(2), "mass": mass.round(2)})
    with h5py.File(folder / "haloes.h5", "w") as file:
        radius = (0.2 * np.cbrt(sizes)).round(2)
        write_group(file, "haloes", {"halo": np.arange(len(sizes), dtype="i4"), "pos": centres.round(2), "r": radius})


def write_detector(folder: Path) -> None:
    """Events of one hit or more, in no order. Times are in nanoseconds, and some hits of an event share one."""
    rng = np.random.RandomState(7)
    starts = np.cumsum(rng.randint(500, 5000, 40))
    event = rng.permutation(np.repeat(np.arange(len(starts), dtype="i4"), rng.geometric(0.12, len(starts))))
    t = starts[event] + rng.exponential(20, len(event)).astype("i8")
    with h5py.File(folder / "detector.h5", "w") as file:
        write_group(file, "hits", {"event": event, "t": t, "channel": rng.randint(64, size=len(event)).astype("i2")})


def write_sky(folder: Path) -> None:
    """Two catalogues of a field across 0 degrees. 140 of the 200 optical sources are seen again, a little off."""
    rng = np.random.RandomState(21)
    optical = rng.uniform(-0.05, 0.05, (200, 2))
    seen_again = optical[:140] + rng.normal(0, 0.3 / 3600, (140, 2))
    infrared = rng.permutation(np.concatenate([seen_again, rng.uniform(-0.05, 0.05, (110, 2))]))
    with h5py.File(folder / "sky.h5", "w") as file:
        for name, offsets in (("optical", optical), ("infrared", infrared)):
            ra, dec = ((offsets[:, 0] % 360).round(6), (offsets[:, 1] - 30).round(6))
            mag = rng.uniform(14, 21, len(ra)).round(1).astype("f4")
            group = write_group(file, name, {"id": np.arange(len(ra), dtype="i4"), "ra": ra, "dec": dec, "mag": mag})
            group["ra"].attrs["units"] = group["dec"].attrs["units"] = np.bytes_("deg")


def write_genome(folder: Path) -> None:
    """Half-open intervals on three chromosomes: short peaks, and genes of very different lengths."""
    rng = np.random.RandomState(23)
    with h5py.File(folder / "genome.h5", "w") as file:
        for name, count, log_length in (("peaks", 300, 5), ("genes", 40, 9)):
            lo = rng.randint(1_000_000, size=count).astype("i4")
            hi = lo + 1 + rng.lognormal(log_length, 1, count).astype("i4")
            names = text(*(f"{name[:-1]}{number}" for number in range(count)))
            chrom = rng.choice(text("chr1", "chr2", "chrX"), count)
            write_group(file, name, {"name": names, "chrom": chrom, "lo": lo, "hi": hi})


def write_weather(folder: Path) -> None:
    """A day at four stations: readings about every hour, and lightning strikes at any time and place."""
    rng = np.random.RandomState(25)
    stations = {
        "station": np.arange(4, dtype="i2"),
        "lon": np.array([7.0, 7.4, 7.9, 8.3]),
        "lat": np.array([46.2, 46.9, 46.4, 47.0]),
    }
    hours = np.tile(np.arange(24), 4)
    readings = {
        "station": np.repeat(stations["station"], 24),
        "time": hours * 3600 + rng.randint(600, size=96),
        "pressure": (1013 - hours / 2 + rng.normal(0, 1, 96)).round(1),
    }
    strikes = {
        "time": np.sort(rng.randint(86400, size=30)),
        "lon": rng.uniform(6.8, 8.5, 30).round(3),
        "lat": rng.uniform(46, 47.2, 30).round(3),
    }
    with h5py.File(folder / "weather.h5", "w") as file:
        write_group(file, "stations", stations)
        for name, columns in (("readings", readings), ("strikes", strikes)):
            write_group(file, name, columns)["time"].attrs["units"] = np.bytes_("seconds since 2024-07-01")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_textbook(folder)
    write_articles(folder)
    write_snapshots(folder)
    write_graph(folder)
    write_survey(folder)
    write_merger_trees(folder)
    write_clusters(folder)
    write_detector(folder)
    write_sky(folder)
    write_genome(folder)
    write_weather(folder)


if __name__ == "__main__":
    main()
