"""The columns of a result, copied out of its batches into whole arrays that the caller owns."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from relmr._arrow import NUMBERS, ORDERED, TIME_UNITS, ArrowArray, ArrowSchema, Batches, read_metadata, view
from relmr._strings import Strings, offsets_of

Mask = Union[NDArray[np.bool_], None]  # true where a value is NULL; None where none is

# A copy into fresh memory is bound by its page faults, which threads take side by side.
LEAST_BYTES_A_THREAD = 8 << 20
MOST_THREADS = 16

MONTH_DAY_NANO = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


@dataclass
class Items:
    """Numbers, bools or times, with one or more for each row. A missing float is NaN, and a missing time NaT."""

    values: NDArray[Any]
    mask: Mask
    zone: str = ""


@dataclass
class Categories:
    codes: NDArray[np.int32]  # -1 for NULL
    labels: list[Any]
    is_ordered: bool


@dataclass
class Lists:
    offsets: NDArray[np.int64]
    items: Items
    mask: Mask


Column = Union[Items, Strings, Categories, Lists]
Piece = tuple[ArrowArray, int]  # of an array that relmr made, and that so has no offset, this many items


def _bits(address: int, count: int) -> NDArray[np.bool_]:
    return np.unpackbits(view(address, np.uint8, (count + 7) // 8), count=count, bitorder="little").view(bool)


def _fill(dtype: Any, sizes: list[int], part: Callable[[int], Any]) -> NDArray[Any]:
    starts = offsets_of(np.array(sizes, np.int64)).tolist()
    whole = np.empty(starts[-1], dtype)
    threads = min(whole.nbytes // LEAST_BYTES_A_THREAD, len(os.sched_getaffinity(0)), MOST_THREADS)

    def copy(indices: NDArray[Any]) -> None:
        for index in indices.tolist():
            whole[starts[index] : starts[index + 1]] = part(index)

    if threads <= 1:
        copy(np.arange(len(sizes)))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(copy, np.array_split(np.arange(len(sizes)), threads)))
    return whole


def _mask(pieces: list[Piece]) -> Mask:
    if not any(array.null_count for array, _ in pieces):
        return None
    parts = [~_bits(array.buffers[0], count) if array.null_count else np.zeros(count, bool) for array, count in pieces]
    return np.concatenate(parts)


def _values(form: str, pieces: list[Piece]) -> NDArray[Any]:
    def gather(stored: Any, given: Any, member: Any = ...) -> NDArray[Any]:
        return _fill(given, sizes, lambda index: view(pieces[index][0].buffers[1], stored, sizes[index])[member])

    sizes = [count for _, count in pieces]
    if form == "b":
        return _fill(bool, sizes, lambda index: _bits(pieces[index][0].buffers[1], sizes[index]))
    if form == "tdD":
        return gather(np.int32, np.int64).view("M8[D]")
    if form == "tin":
        return gather(MONTH_DAY_NANO, np.int64, "months").view("m8[M]")
    if form[:2] in ("ts", "tD", "tt"):
        kind = "M" if form[1] == "s" else "m"
        return gather(np.int32 if form in ("tts", "ttm") else np.int64, np.int64).view(
            f"{kind}8[{TIME_UNITS[form[2]]}]"
        )
    return gather(NUMBERS[form], NUMBERS[form])


def _items(schema: ArrowSchema, pieces: list[Piece]) -> Items:
    shape = [sum(count for _, count in pieces)]
    while schema.format.startswith(b"+w:"):
        shape.append(int(schema.format[3:]))
        pieces = [(array.children[0][0], count * shape[-1]) for array, count in pieces]
        schema = schema.children[0][0]
    form = schema.format.decode()
    values, mask = _values(form, pieces), _mask(pieces)
    if mask is not None:
        values[mask] = {"f": np.nan, "m": "NaT", "M": "NaT"}.get(values.dtype.kind, 0)
    return Items(values.reshape(shape), None if mask is None else mask.reshape(shape), form[4:])


def _offsets(schema: ArrowSchema, pieces: list[Piece]) -> tuple[NDArray[np.int64], list[int]]:
    """Those of the whole, and how far each piece's reach."""
    stored = np.int64 if schema.format[-1:].isupper() else np.int32
    parts = [view(array.buffers[1], stored, count + 1) for array, count in pieces]
    reaches = [int(part[-1]) for part in parts]
    starts = offsets_of(np.array(reaches, np.int64))
    sizes = [1, *(count for _, count in pieces)]
    return _fill(np.int64, sizes, lambda i: i and parts[i - 1][1:].astype(np.int64) + starts[i - 1]), reaches


def _strings(schema: ArrowSchema, pieces: list[Piece]) -> Strings:
    offsets, sizes = _offsets(schema, pieces)
    data = _fill(np.uint8, sizes, lambda index: view(pieces[index][0].buffers[2], np.uint8, sizes[index]))
    return Strings(offsets, data, schema.format in (b"z", b"Z"), _mask(pieces))


def _categories(schema: ArrowSchema, pieces: list[Piece]) -> Categories:
    """Labels that no input listed come last, sorted, so that the rank count cannot change their order."""
    dictionaries = [
        _strings(schema.dictionary[0], [(array.dictionary[0], array.dictionary[0].length)]) for array, _ in pieces
    ]
    known: dict[bytes, list[Any]] = {}
    keys = [each.offsets.tobytes() + each.data.tobytes() for each in dictionaries]
    for key, dictionary in zip(keys, dictionaries):
        if key not in known:
            known[key] = dictionary.to_list()
    listed = int(read_metadata(schema.metadata).get("relmr:labels", 1 << 31))
    labels = next(iter(known.values()))[:listed]
    labels += sorted({label for each in known.values() for label in each} - set(labels))
    place = {label: code for code, label in enumerate(labels)}
    recoded = {key: np.array([*map(place.get, each), 0], np.int32) for key, each in known.items()}
    stored, sizes = NUMBERS[schema.format.decode()], [count for _, count in pieces]
    codes = _fill(np.int32, sizes, lambda i: recoded[keys[i]][view(pieces[i][0].buffers[1], stored, sizes[i])])
    if (mask := _mask(pieces)) is not None:
        codes[mask] = -1
    return Categories(codes, labels, bool(schema.flags & ORDERED))


def gather_column(batches: Batches, position: int, limit: int | None = None) -> Column:
    """All of a column, or its first `limit` rows."""
    schema = batches.schema.children[position][0]
    pieces = []
    for batch in batches.arrays:
        pieces.append((batch.children[position][0], batch.length if limit is None else min(batch.length, limit)))
        limit = limit and limit - pieces[-1][1]
    if schema.dictionary:
        return _categories(schema, pieces)
    if schema.format in (b"u", b"U", b"z", b"Z"):
        return _strings(schema, pieces)
    if schema.format not in (b"+l", b"+L"):
        return _items(schema, pieces)
    offsets, sizes = _offsets(schema, pieces)
    items = _items(schema.children[0][0], [(array.children[0][0], size) for (array, _), size in zip(pieces, sizes)])
    return Lists(offsets, items, _mask(pieces))
