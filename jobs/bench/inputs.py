"""The seeded input tables."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tables import Table

SEED = 1
MILLION = 1_000_000
DECIMALS = {"x": 6, "y": 6, "z": 6, "weight": 17}  # of the columns that text holds as floats
Integers = NDArray[np.int64]
Tables = dict[str, Table]
Rows = Callable[[int], int]  # from a row count at full size to that at the chosen scale
Keys = Callable[[Integers], Table]  # from distinct numbers to distinct keys


def scatter(numbers: Integers, bits: int = 62) -> Integers:
    """A random-looking permutation of the values of so many bits: keys are distinct with no search for repeats."""
    block = 1 << 15  # rows that stay in cache through all the steps
    result = numbers.astype(np.uint64)
    for start in range(0, len(result), block):
        words = result[start : start + block]
        for odd in np.random.default_rng(SEED).integers(0, 1 << 63, 3, np.uint64) | np.uint64(1):
            words += odd
            words *= odd
            words &= np.uint64((1 << bits) - 1)
            words ^= words >> np.uint64(bits // 2)
    return result.view(np.int64)


def random_keys(numbers: Integers) -> Table:
    return {"k": scatter(numbers)}


def three_keys(numbers: Integers) -> Table:
    """No column is a key by itself."""
    return {"k": scatter(numbers // 100), "l": numbers // 10 % 10, "m": numbers % 10}


def hexadecimal(numbers: Integers, width: int) -> NDArray[Any]:
    digits = scatter(numbers).tobytes().hex().encode()
    text = np.frombuffer(digits, np.uint8).reshape(len(numbers), 16)
    return text.take(np.arange(width) % 16, axis=1).view(f"S{width}").ravel()


def small_values(rng: Generator, count: int) -> Integers:
    return rng.integers(0, 1000, count)


def related(rng: Generator, r: Integers, s: Integers, keys: Keys) -> Tables:
    return {"r": keys(r) | {"a": small_values(rng, len(r))}, "s": keys(s) | {"b": small_values(rng, len(s))}}


def foreign_key(rng: Generator, r_rows: int, s_rows: int) -> Tables:
    """r(k, a) with distinct keys, and s(k, b) with keys drawn from them."""
    return related(rng, np.arange(r_rows), rng.integers(0, r_rows, s_rows), random_keys)


def other_keys(rng: Generator, rows: int, keys: Keys) -> Tables:
    """As foreign_key, with r shuffled, since these keys may show the order of their numbers."""
    return related(rng, rng.permutation(rows), rng.integers(0, rows, rows), keys)


def skewed(rng: Generator, r_rows: int, s_rows: int) -> Tables:
    ranks = rng.zipf(1.25, s_rows)
    while len(beyond := np.flatnonzero(ranks > r_rows)):
        ranks[beyond] = rng.zipf(1.25, len(beyond))
    return related(rng, rng.permutation(r_rows), ranks - 1, random_keys)


def wide(rng: Generator, rows: int) -> Tables:
    tables = foreign_key(rng, rows, rows)
    for (name, table), number in itertools.product(tables.items(), range(4)):
        table[f"{name}{number}"] = rng.random(rows)
    return tables


def half_shared(rng: Generator, rows: int) -> Tables:
    """r(x, y) and s(x, y), which share half of their rows, in another order."""
    y = small_values(rng, rows + rows // 2)
    in_r, in_s = rng.permutation(rows), rng.permutation(rows) + rows // 2
    return {"r": {"x": scatter(in_r), "y": y[in_r]}, "s": {"x": scatter(in_s), "y": y[in_s]}}


def drawn(rng: Generator, rows: int, keys: int) -> Tables:
    return {"r": {"k": scatter(rng.integers(0, keys, rows)), "v": small_values(rng, rows)}}


def drawn_floats(rng: Generator, rows: int, keys: int) -> Tables:
    return {"r": {"k": scatter(rng.integers(0, keys, rows)), "v": rng.random(rows)}}


def scores(rng: Generator, rows: int, keys: int) -> Tables:
    return {"r": drawn(rng, rows, keys)["r"] | {"score": rng.random(rows)}}


def series(rng: Generator, rows: int, in_order: bool) -> Tables:
    """r(t, v) with distinct t."""
    t = scatter(np.arange(rows))
    return {"r": {"t": np.sort(t) if in_order else t, "v": small_values(rng, rows)}}


def many_series(rng: Generator, rows: int, keys: int) -> Tables:
    return {"r": {"k": scatter(rng.integers(0, keys, rows))} | series(rng, rows, in_order=False)["r"]}


def rmat(rng: Generator, vertices: int, draws: int) -> Tables:
    """e(u, v): the distinct edges u < v of an R-MAT graph whose labels are permuted."""
    levels = max(4, round(math.log2(vertices)))
    quadrants = rng.choice(4, (draws, levels), p=[0.57, 0.19, 0.19, 0.05])
    places, labels = 1 << np.arange(levels), rng.permutation(1 << levels)
    ends = labels[(quadrants >> 1) @ places], labels[(quadrants & 1) @ places]
    u, v = np.minimum(*ends), np.maximum(*ends)
    edges = rng.permutation(np.unique((u << levels | v)[u < v]))
    return {"e": {"u": edges >> levels, "v": edges & ((1 << levels) - 1)}}


def particles(rng: Generator, rows: int) -> Tables:
    """r(id, halo, x, y, z, weight), about 81 bytes a row as text. The floats are in units of their last decimal."""
    table = {"id": scatter(np.arange(rows)), "halo": rng.integers(0, MILLION, rows)}
    for axis in "xyz":
        limit = 1000 * 10 ** DECIMALS[axis]
        table[axis] = rng.integers(1 - limit, limit, rows)
    return {"r": table | {"weight": rng.integers(0, 10 ** DECIMALS["weight"], rows)}}


def words(rng: Generator, rows: int, vocabulary: int) -> Tables:
    """Words of 2 to 12 letters, the nth of which has a frequency near 1/n."""
    letters = rng.integers(ord("a"), ord("z") + 1, (vocabulary, 12), np.uint8)
    letters[np.arange(12) >= 12 - np.arange(vocabulary)[:, None] % 11] = 0
    return {"r": {"word": letters.view("S12").ravel()[(vocabulary ** rng.random(rows)).astype(np.int64) - 1]}}


def labels(rng: Generator, rows: int, values: int) -> Tables:
    """r(a, b, v), where a and b are drawn from id001, id002 and so on."""
    names = np.array([f"id{number + 1:03}" for number in range(values)], "S")
    return {"r": {key: names[rng.integers(0, values, rows)] for key in "ab"} | {"v": small_values(rng, rows)}}


def textbook(rng: Generator, rows: int) -> Tables:
    r, s = foreign_key(rng, rows, rows).values()
    return {"r": {"A": r["a"], "B": r["k"]}, "s": {"B": s["k"], "C": s["b"]}}


INPUTS: dict[str, Callable[[Generator, Rows], Tables]] = {
    "foreign-key": lambda rng, n: foreign_key(rng, n(20 * MILLION), n(20 * MILLION)),
    "foreign-key-gzip": lambda rng, n: foreign_key(rng, n(20 * MILLION), n(20 * MILLION)),
    "foreign-key-large": lambda rng, n: foreign_key(rng, n(40 * MILLION), n(40 * MILLION)),
    "small-side": lambda rng, n: foreign_key(rng, n(100_000), n(40 * MILLION)),
    "skewed": lambda rng, n: skewed(rng, n(10 * MILLION), n(20 * MILLION)),
    "wide": lambda rng, n: wide(rng, n(10 * MILLION)),
    "strings": lambda rng, n: other_keys(rng, n(10 * MILLION), lambda i: {"k": hexadecimal(i, 16)}),
    "long-strings": lambda rng, n: other_keys(rng, n(4 * MILLION), lambda i: {"k": hexadecimal(i, 100)}),
    "three-keys": lambda rng, n: other_keys(rng, n(10 * MILLION), three_keys),
    "int32": lambda rng, n: other_keys(rng, n(20 * MILLION), lambda i: {"k": scatter(i, 31).astype(np.int32)}),
    "dense": lambda rng, n: other_keys(rng, n(20 * MILLION), lambda i: {"k": i}),
    "patterned": lambda rng, n: other_keys(rng, n(20 * MILLION), lambda i: {"k": i << 20}),
    "half-shared": lambda rng, n: half_shared(rng, n(20 * MILLION)),
    "repeated": lambda rng, n: {"r": random_keys(rng.integers(0, n(4 * MILLION), n(40 * MILLION)))},
    "few-keys": lambda rng, n: drawn(rng, n(40 * MILLION), 1000),
    "many-keys": lambda rng, n: drawn(rng, n(40 * MILLION), n(10 * MILLION)),
    "unsorted": lambda rng, n: drawn(rng, n(20 * MILLION), 1 << 62),
    "unsorted-large": lambda rng, n: drawn(rng, n(40 * MILLION), 1 << 62),
    "few-keys-float": lambda rng, n: drawn_floats(rng, n(40 * MILLION), 1000),
    "scores": lambda rng, n: scores(rng, n(40 * MILLION), n(MILLION)),
    "measurements": lambda rng, n: drawn_floats(rng, n(40 * MILLION), n(10_000)),
    "series": lambda rng, n: series(rng, n(40 * MILLION), in_order=False),
    "series-sorted": lambda rng, n: series(rng, n(40 * MILLION), in_order=True),
    "many-series": lambda rng, n: many_series(rng, n(20 * MILLION), 1000),
    "graph": lambda rng, n: rmat(rng, n(1 << 16), n(500_000)),
    "particles-csv": lambda rng, n: particles(rng, n(12_400_000)),
    "words": lambda rng, n: words(rng, n(20 * MILLION), n(MILLION)),
    "labels-parquet": lambda rng, n: labels(rng, n(10 * MILLION), 100),
    "textbook": lambda rng, n: textbook(rng, n(10 * MILLION)),
    "none": lambda rng, n: {},
}
