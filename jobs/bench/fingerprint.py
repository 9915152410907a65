"""A result's row count, column names and types, and a hash of its rows."""

from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from measure import BenchError
from tables import RESULT, Table

Words = NDArray[np.uint64]
BLOCK_ROWS = 1 << 16  # rows that stay in cache through all the steps


def stir(words: Words) -> None:
    """A bijection, in place. Two of them take each input bit to every output bit."""
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(31)


def as_words(column: NDArray[Any]) -> Words:
    """Each value's bytes as a row of 64-bit words, padded with zeros."""
    octets = column.view(np.uint8).reshape(len(column), -1)
    padding = -octets.shape[1] % 8
    return (np.pad(octets, ((0, 0), (0, padding))) if padding else octets).view(np.uint64)


def hash_rows(block: Table, rows: int) -> Words:
    """The sum of these is blind to the rows' order, but not to duplicates or to values in the wrong row."""
    hashes = np.ones(rows, np.uint64)
    for column in block.values():
        for words in as_words(column).T:
            stir(hashes)
            hashes += words
    stir(hashes)
    stir(hashes)
    return hashes


def fingerprint(file: str, sorted_by: str, all_zero: bool, rounded: str, averaged: str) -> str:
    """Also demands that the column sorted_by, if one is named, ascends, and with all_zero that every value is 0.

    The column rounded, if one is named, counts only to the precision of a float32. That will not do for millions
    of values, of which some would round differently. So the column averaged is left out of the hash, and counts by its
    mean to six digits, in which each value is weighted by the hash of the rest of its row.
    """
    with h5py.File(file, "r") as source:
        columns = dict(sorted(source[RESULT].items()))
        lengths = {len(column) for column in columns.values()}
        if len(lengths) != 1:
            raise BenchError(f"its columns have the lengths {sorted(lengths)}")
        rows, total, mean = lengths.pop(), 0, 0.0
        for start in range(0, rows, BLOCK_ROWS):
            end = min(rows, start + BLOCK_ROWS)
            block = {name: column[start:end] for name, column in columns.items()}
            if rounded in block:
                block[rounded] = block[rounded].astype(np.float32)
            hashes = hash_rows({name: block[name] for name in block if name != averaged}, end - start)
            total += int(hashes.sum())
            if averaged in block:
                mean += float((block[averaged] * hashes).sum()) / 2**63 / rows
            if sorted_by:
                keys = columns[sorted_by][max(0, start - 1) : end]
                if (keys[1:] < keys[:-1]).any():
                    raise BenchError(f"its rows are not in the order of {sorted_by}")
            if all_zero and any(column.any() for column in block.values()):
                raise BenchError(f"it should hold only zeros, but holds {block}")
        types = ", ".join(f"{name} {column.dtype}" for name, column in columns.items())
    return f"{rows:,} rows of ({types}), hash {total % (1 << 64):016x}" + (f", mean {mean:.6g}" if averaged else "")
