"""Write one set of seeded input tables: inputs.py NAME SCALE FOLDER."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tables import Table, write_table

SEED = 1
Integers = NDArray[np.int64]
Rows = Callable[[int], int]  # from a row count at full size to that at the chosen scale


def distinct_keys(rng: Generator, count: int) -> Integers:
    """Random 62-bit values without repeats, in random order."""
    while True:
        keys = rng.integers(0, 1 << 62, count)
        if np.diff(np.sort(keys)).all():
            return keys


def small_values(rng: Generator, count: int) -> Integers:
    return rng.integers(0, 1000, count)


def foreign_key(rng: Generator, r_rows: int, s_rows: int) -> dict[str, Table]:
    """r(k, a) with distinct keys, and s(k, b) with keys drawn from them."""
    keys = distinct_keys(rng, r_rows)
    return {
        "r": {"k": keys, "a": small_values(rng, r_rows)},
        "s": {"k": rng.choice(keys, s_rows), "b": small_values(rng, s_rows)},
    }


def half_shared(rng: Generator, rows: int) -> dict[str, Table]:
    """r(x, y) and s(x, y), which share half of their rows, in another order."""
    total = rows + rows // 2
    x, y = distinct_keys(rng, total), small_values(rng, total)
    in_r, in_s = rng.permutation(rows), rng.permutation(rows) + rows // 2
    return {"r": {"x": x[in_r], "y": y[in_r]}, "s": {"x": x[in_s], "y": y[in_s]}}


INPUTS: dict[str, Callable[[Generator, Rows], dict[str, Table]]] = {
    "foreign-key": lambda rng, rows: foreign_key(rng, rows(20_000_000), rows(20_000_000)),
    "half-shared": lambda rng, rows: half_shared(rng, rows(20_000_000)),
}


def main(name: str, scale: float, folder: Path) -> None:
    tables = INPUTS[name](np.random.default_rng(SEED), lambda full: max(2, round(full * scale)))
    # The folder gets its name only when whole, so an interrupted run leaves nothing to be reused.
    partial = folder.with_name(folder.name + ".partial")
    partial.mkdir(exist_ok=True)
    for table, columns in tables.items():
        write_table(str(partial / f"{table}.h5"), "/", columns)
    partial.rename(folder)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
