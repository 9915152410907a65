"""Arrow's C data interface, through ctypes."""

from __future__ import annotations

import ctypes
import struct
import weakref
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relmr._errors import FAILED, Error

ORDERED = 1
NULLABLE = 2

NUMBERS = dict(zip("csilCSILfg", map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"])))
TIME_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}


class ArrowSchema(ctypes.Structure):
    pass


class ArrowArray(ctypes.Structure):
    pass


ArrowSchema._fields_ = [
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_void_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(ArrowSchema))),
    ("dictionary", POINTER(ArrowSchema)),
    ("release", c_void_p),
    ("private_data", c_void_p),
]
ArrowArray._fields_ = [
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(ArrowArray))),
    ("dictionary", POINTER(ArrowArray)),
    ("release", c_void_p),
    ("private_data", c_void_p),
]


class ArrowStream(ctypes.Structure):
    _fields_ = [
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", c_void_p),
        ("private_data", c_void_p),
    ]


Release = CFUNCTYPE(None, c_void_p)
capsule_address = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def release(structs: Iterable[ArrowSchema | ArrowArray]) -> None:
    for each in structs:
        if each.release:
            Release(each.release)(ctypes.byref(each))


class Batches:
    """A schema and its record batches, which last as long as this does."""

    def __init__(self, schema: ArrowSchema, arrays: list[ArrowArray], owners: object = None) -> None:
        self.schema = schema
        self.count = len(arrays)
        self.arrays = (ArrowArray * len(arrays))(*arrays)
        self.owners = owners


def read_stream(capsule: object, what: str) -> Batches:
    """Takes all of a stream's batches. None is copied."""
    address = capsule_address(capsule, b"arrow_array_stream")
    stream = ArrowStream.from_address(address)
    if not stream.release:
        raise Error(f"{what} is an Arrow stream that has been read already")
    taken: list[Any] = [ArrowSchema()]
    try:
        failed = stream.get_schema(address, ctypes.byref(taken[0]))
        while not failed and taken[-1].release:
            taken.append(ArrowArray())
            failed = stream.get_next(address, ctypes.byref(taken[-1]))
        if failed:
            cause = (stream.get_last_error(address) or b"it gives no reason").decode(errors="replace")
            raise Error(f"cannot read {what}: {cause}", FAILED)
    except BaseException:
        release(taken)
        raise
    batches = Batches(taken[0], taken[1:-1], capsule)
    # At exit, a query that would not stop may still be reading them.
    finalizer: Any = weakref.finalize(batches, release, taken)
    finalizer.atexit = False
    return batches


def view(address: int | None, dtype: DTypeLike, count: int) -> NDArray[Any]:
    """Memory that something else keeps alive."""
    if not address or not count:
        return np.empty(0, dtype)
    return np.frombuffer(_memory_at(address, count * np.dtype(dtype).itemsize, 0x100), dtype)


# With PyBUF_READ. An array type of ctypes would stay for good, for each size.
_memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_ssize_t, c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def read_metadata(address: int | None) -> dict[str, str]:
    if not address:
        return {}
    texts = []
    for _ in range(2 * ctypes.c_int32.from_address(address).value):
        size = ctypes.c_int32.from_address(address + 4).value
        texts.append(ctypes.string_at(address + 8, size).decode(errors="replace"))
        address += 4 + size
    return dict(zip(texts[::2], texts[1::2]))


@dataclass
class Node:
    """One Arrow array over NumPy's buffers, with its type."""

    format: str
    length: int
    buffers: list[NDArray[Any] | None]
    null_count: int = 0
    children: list[Node | Foreign] = field(default_factory=list)
    dictionary: Node | None = None
    name: str = "item"
    flags: int = NULLABLE
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass
class Foreign:
    """A column that another library holds in Arrow's form: the capsules of `__arrow_c_array__`."""

    capsules: tuple[object, object]
    length: int
    name: str = ""
    metadata: dict[str, str] = field(default_factory=dict)


def _encode_metadata(metadata: dict[str, str]) -> NDArray[np.uint8]:
    texts = [text.encode(errors="replace") for pair in metadata.items() for text in pair]
    sized = (struct.pack("i", len(text)) + text for text in texts)
    return np.frombuffer(struct.pack("i", len(metadata)) + b"".join(sized), np.uint8)


def _describe(node: Node | Foreign, owners: list[object]) -> tuple[ArrowSchema, ArrowArray]:
    """The structs are only lent, so their `release` merely marks them as live."""
    if isinstance(node, Foreign):
        schema = ArrowSchema.from_buffer_copy(
            ArrowSchema.from_address(capsule_address(node.capsules[0], b"arrow_schema"))
        )
        array = ArrowArray.from_address(capsule_address(node.capsules[1], b"arrow_array"))
        metadata = _encode_metadata(read_metadata(schema.metadata) | node.metadata)
    else:
        below = [_describe(child, owners) for child in [*node.children, *filter(None, [node.dictionary])]]
        schemas = (POINTER(ArrowSchema) * len(below))(*(ctypes.pointer(pair[0]) for pair in below))
        arrays = (POINTER(ArrowArray) * len(below))(*(ctypes.pointer(pair[1]) for pair in below))
        buffers = (c_void_p * len(node.buffers))(*(None if each is None else each.ctypes.data for each in node.buffers))
        count = len(node.children)
        schema = ArrowSchema(node.format.encode(), flags=node.flags, n_children=count, children=schemas, release=1)
        array = ArrowArray(node.length, node.null_count, 0, len(buffers), count, buffers, arrays, release=1)
        if node.dictionary:
            schema.dictionary, array.dictionary = schemas[0], arrays[0]
        metadata = _encode_metadata(node.metadata)
    schema.name = node.name.encode(errors="surrogateescape")
    schema.metadata = metadata.ctypes.data
    owners += [node, schema, array, metadata]
    return schema, array


def batch_of(columns: list[Node | Foreign], rows: int) -> Batches:
    owners: list[object] = []
    schema, array = _describe(Node("+s", rows, [None], children=columns), owners)
    return Batches(schema, [array], owners)
