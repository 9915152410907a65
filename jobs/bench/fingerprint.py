"""Print a result's row count, column names and types, and a hash of its rows: fingerprint.py FILE."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tables import RESULT, Table, read_table

Words = NDArray[np.uint64]


def mix(words: Words) -> Words:
    """SplitMix64's finaliser: a bijection in which each input bit reaches every output bit."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def as_words(column: NDArray[Any]) -> Words:
    """Each value's bytes as a row of 64-bit words, padded with zeros."""
    octets = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), -1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)


def hash_rows(table: Table, rows: int) -> int:
    """The sum of the rows' hashes: blind to their order, but not to duplicates or to values in the wrong row."""
    block = 1 << 15  # rows that stay in cache through all the steps
    total = 0
    for start in range(0, rows, block):
        hashes = np.ones(min(block, rows - start), np.uint64)
        for name in sorted(table):
            for words in as_words(table[name][start : start + block]).T:
                hashes = mix(hashes + words)
        total += int(hashes.sum())
    return total % (1 << 64)


def fingerprint(table: Table) -> str:
    lengths = {len(column) for column in table.values()}
    if len(lengths) != 1:
        return f"no table: its columns have the lengths {sorted(lengths)}"
    rows = lengths.pop()
    columns = ", ".join(f"{name} {table[name].dtype}" for name in sorted(table))
    return f"{rows:,} rows of ({columns}), hash {hash_rows(table, rows):016x}"


if __name__ == "__main__":
    print(fingerprint(read_table(sys.argv[1], RESULT)))
