"""Strings between NumPy's fixed widths and Arrow's offsets, with no Python object for each."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

UTF32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
BLOCK_ITEMS = 1 << 20  # that are worked on at once, so that what is made on the way stays small

# Past both, padding to the longest string costs more than an object for each.
MOST_PADDED_BYTES = 64 << 20
MOST_PADDED_BYTES_A_ROW = 256


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(BLOCK_ITEMS // width, 1)
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass
class Strings:
    """String i is `data[offsets[i]:offsets[i + 1]]`, in UTF-8 unless it is binary."""

    offsets: NDArray[np.int64]
    data: NDArray[np.uint8]
    is_binary: bool
    mask: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def to_list(self) -> list[Any]:
        data, offsets = self.data.tobytes(), self.offsets.tolist()
        pieces = map(data.__getitem__, map(slice, offsets, offsets[1:]))
        return list(pieces) if self.is_binary else list(map(bytes.decode, pieces))

    def to_objects(self) -> NDArray[Any]:
        values = np.empty(len(self), object)
        values[:] = self.to_list()
        return values

    def to_array(self) -> NDArray[Any]:
        """Of one width, unless that would drop a NUL at the end of a string, or be mostly padding."""
        lengths = np.diff(self.offsets)
        width = max(int(lengths.max(initial=0)), 1)
        item = np.dtype(np.uint8 if self.is_binary else np.uint32)
        padding = (width * len(self) - len(self.data)) * item.itemsize
        is_wasteful = padding > max(MOST_PADDED_BYTES, MOST_PADDED_BYTES_A_ROW * len(self))
        if is_wasteful or not self.data[self.offsets[1:][lengths > 0] - 1].all():
            return self.to_objects()
        padded = np.zeros((len(self), width), item)
        longest = 1
        for rows in _blocks(len(self), width):
            offsets = self.offsets[rows.start : rows.stop + 1]
            items: NDArray[Any] = self.data[offsets[0] : offsets[-1]]
            counts = lengths[rows]
            if not self.is_binary and items.max(initial=0) >= 0x80:
                counts = np.diff(offsets_of(items & 0xC0 != 0x80)[offsets - offsets[0]])
                items = np.frombuffer(items.tobytes().decode().encode(UTF32), item)
            padded[rows][np.arange(width) < counts[:, None]] = items
            longest = max(longest, int(counts.max()))
        return np.ascontiguousarray(padded[:, :longest]).view(f"{'S' if self.is_binary else 'U'}{longest}")[:, 0]


def strings_of_array(values: NDArray[Any]) -> Strings:
    """Of the kinds S and U."""
    is_binary = values.dtype.kind == "S"
    item = np.dtype(np.uint8 if is_binary else np.uint32)
    width = max(values.itemsize // item.itemsize, 1)
    lengths = np.zeros(len(values), np.int64)
    pieces = []
    for rows in _blocks(len(values), width):
        block = np.ascontiguousarray(values[rows], f"{values.dtype.kind}{width}")
        lengths[rows] = counts = np.char.str_len(block)
        items = block.view(item).reshape(-1, width)[np.arange(width) < counts[:, None]]
        if is_binary or items.max(initial=0) < 0x80:
            pieces.append(items.astype(np.uint8))
        else:
            sizes = 1 + (items >= 0x80).astype(np.int8) + (items >= 0x800) + (items >= 0x10000)
            lengths[rows] = np.diff(offsets_of(sizes)[offsets_of(counts)])
            pieces.append(np.frombuffer(items.tobytes().decode(UTF32).encode(), np.uint8))
    return Strings(offsets_of(lengths), np.concatenate([*pieces, np.zeros(1, np.uint8)]), is_binary)


def strings_of_objects(values: list[Any], is_binary: bool) -> Strings:
    encoded = values if is_binary else list(map(str.encode, values))
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return Strings(offsets_of(lengths), np.frombuffer(b"".join(encoded) + b"\0", np.uint8), is_binary)
