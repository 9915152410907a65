"""Writes numbers as CSV with NumPy alone, many times faster than formatting them one by one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tables import Table

Characters = NDArray[np.uint8]  # a row for each value, in which a zero byte stands for no character
BLOCK_ROWS = 1 << 13  # rows that stay in cache through all the steps
GROUP = 10_000

# Groups of four digits, each as one word: with leading zeros, then without them for a number's first group.
GROUPS = np.array([b"%04d" % n for n in range(GROUP)] + [b"%d" % n for n in range(GROUP)], "S4").view(np.uint32)


def digits(values: NDArray[Any], places: int = 0) -> Characters:
    """With `places`, exactly so many digits. Otherwise there are no leading zeros."""
    count = -(-(places or len(str(values.max()))) // 4)
    words = np.empty((len(values), count), np.uint32)
    for group in reversed(range(count)):
        higher = values // GROUP
        index = values - higher * GROUP
        if not places:
            index += GROUP * (higher == 0)
        words[:, group] = GROUPS.take(index)
        if not places and group < count - 1:
            words[:, group] *= values > 0
        values = higher
    return words.view(np.uint8)[:, -places:]


def repeated(character: str, rows: int) -> Characters:
    return np.full((rows, 1), ord(character), np.uint8)


def field(values: NDArray[Any], decimals: int) -> list[Characters]:
    sign = repeated("-", len(values)) * (values < 0)[:, None]
    magnitude = np.abs(values)
    if not decimals:
        return [sign, digits(magnitude)]
    whole = magnitude // 10**decimals
    return [sign, digits(whole), repeated(".", len(values)), digits(magnitude - whole * 10**decimals, decimals)]


def write_csv(file: str, table: Table, decimals: Mapping[str, int]) -> None:
    """All columns hold integers. Those named in `decimals` get a point before so many last digits."""
    with open(file, "wb") as target:
        target.write(",".join(table).encode() + b"\n")
        for start in range(0, len(next(iter(table.values()))), BLOCK_ROWS):
            parts = []
            for name, column in table.items():
                values = column[start : start + BLOCK_ROWS]
                parts += [*field(values, decimals.get(name, 0)), repeated(",", len(values))]
            lines = np.concatenate(parts, axis=1)
            lines[:, -1] = ord("\n")
            target.write(lines.tobytes().translate(None, b"\0"))
