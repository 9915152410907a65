"""Columns to and from NumPy, and from the Python objects that an array of objects or a list may hold."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from relmr._arrow import NUMBERS, TIME_UNITS, Node
from relmr._columns import Categories, Column, Items, Lists, Mask
from relmr._scalars import UnreadableError, exact_unit, is_missing, scalars_of
from relmr._strings import Strings, offsets_of, strings_of_array, strings_of_objects

# A key of a field's metadata, where its dtype is not the one that the column's type comes back as.
DTYPE = "numpy:dtype"

LONGEST_PADDED = 64  # characters; longer strings of NumPy's StringDType go by way of objects

FORMATS = {dtype: form for form, dtype in NUMBERS.items()}
UNIT_LETTERS = {unit: letter for letter, unit in TIME_UNITS.items()}


def _node(form: str, length: int, mask: Mask, *buffers: NDArray[Any]) -> Node:
    nulls = 0 if mask is None else int(np.count_nonzero(mask))
    validity = np.packbits(~mask, axis=None, bitorder="little") if mask is not None and nulls else None
    return Node(form, length, [validity, *buffers], nulls)


def unreadable(rows: int, cause: str) -> Node:
    return Node("n", rows, [], rows, metadata={"relmr:problem": cause})


def strings_node(strings: Strings, mask: Mask) -> Node:
    return _node("Z" if strings.is_binary else "U", len(strings), mask, strings.offsets, strings.data)


def codes_node(codes: NDArray[Any], labels: Node) -> Node:
    node = _node(FORMATS[codes.dtype], len(codes), codes < 0, np.ascontiguousarray(codes))
    node.dictionary = labels
    return node


def _times_node(values: NDArray[Any], mask: Mask) -> Node:
    missing = np.isnat(values) if mask is None else np.isnat(values) | mask
    values = exact_unit(values)
    unit, counts = np.datetime_data(values.dtype)[0], np.ascontiguousarray(values).view(np.int64)
    if unit in UNIT_LETTERS:
        form = f"ts{UNIT_LETTERS[unit]}:" if values.dtype.kind == "M" else f"tD{UNIT_LETTERS[unit]}"
        return _node(form, len(values), missing, counts)
    narrow = counts.astype(np.int32)
    if not ((narrow == counts) | missing).all():
        raise UnreadableError("it holds days or months that are too large for Arrow's 32 bits")
    return _node("tdD" if unit == "D" else "tiM", len(values), missing, narrow)


def _items_node(values: NDArray[Any], mask: Mask) -> Node:
    if values.dtype.kind == "b":
        return _node("b", len(values), mask, np.packbits(values, bitorder="little"))
    if values.dtype.kind in "mM":
        return _times_node(values, mask)
    native = values.dtype.newbyteorder("=") if values.dtype.kind in "iuf" else values.dtype
    if native not in FORMATS and native != np.float16:
        raise UnreadableError(f"relmr has no type for NumPy's {values.dtype}")
    return _node(FORMATS.get(native, "e"), len(values), mask, np.ascontiguousarray(values, native))


def _lists_node(rows: list[Any], mask: NDArray[np.bool_]) -> Node:
    if any(hasattr(row, "unit") for row in rows):
        raise UnreadableError("each of its rows has a unit of its own; give one Quantity")
    shapes = {getattr(row, "shape", (0,)) for row in rows}
    if len(shapes) == 1 and len(shape := shapes.pop()) != 1:  # no list has such a shape
        stacked = np.ma.stack(rows)
        whole = np.ma.masked_all((len(mask), *shape), stacked.dtype)
        whole[~mask] = stacked
        return array_node(whole)
    lengths = np.zeros(len(mask), np.int64)
    lengths[~mask] = list(map(len, rows))
    dtypes = {getattr(row, "dtype", None) for row in rows if len(row)} or {getattr(rows[0], "dtype", None)}
    if len(dtypes) == 1 and all(isinstance(row, np.ndarray) and row.ndim == 1 for row in rows):
        join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, rows)) else np.concatenate
        items = array_node(join([row for row in rows if len(row)] or rows[:1]))
    else:
        items = _objects_node([item for row in rows for item in row], None)
    node = _node("+L", len(mask), mask, offsets_of(lengths))
    node.children = [items if items.length or items.format != "n" else array_node(np.empty(0))]
    return node


def _objects_node(values: list[Any], mask: Mask) -> Node:
    missing = np.fromiter(map(is_missing, values), bool, len(values))
    missing = missing if mask is None else missing | mask
    present = [value for value, is_null in zip(values, missing.tolist()) if not is_null]
    types = set(map(type, present))
    if not present:
        return Node("n", len(values), [], len(values))
    if all(issubclass(each, (list, tuple, np.ndarray)) for each in types):
        return _lists_node(present, missing)
    for text in (str, bytes):
        if all(issubclass(each, text) for each in types):
            strings = strings_of_objects(present, text is bytes)
            strings.offsets = strings.offsets[offsets_of(~missing)]
            return strings_node(strings, missing)
    scalars = scalars_of(present)
    whole = np.zeros(len(values), scalars.dtype)
    whole[~missing] = scalars
    return _items_node(whole, missing)


def _flat_node(values: NDArray[Any], mask: Mask) -> Node:
    if values.dtype.kind in "SU":
        return strings_node(strings_of_array(values), mask)
    if values.dtype.kind == "T" and not hasattr(values.dtype, "na_object"):
        fixed = values.astype(f"U{min(np.char.str_len(values).max(initial=1), LONGEST_PADDED)}")
        if (fixed.astype(values.dtype) == values).all():
            return strings_node(strings_of_array(fixed), mask)
    if values.dtype.kind == "T":
        return _objects_node([value if isinstance(value, str) else None for value in values.tolist()], mask)
    if values.dtype.kind != "O":
        return _items_node(values, mask)
    node = _objects_node(values.tolist(), mask)
    # Objects that show no type are most often strings, as other slices of the same column will be.
    return (
        strings_node(strings_of_array(np.zeros(len(values), "U1")), np.ones(len(values), bool))
        if node.format == "n"
        else node
    )


def array_node(given: Any, mask: Mask = None) -> Node:
    """An array, which is copied only where Arrow lays it out otherwise. `mask` marks more NULLs than its own."""
    if isinstance(given, (list, tuple)):
        return _sequence_node(list(given))
    values = np.asarray(given)
    if np.ma.is_masked(given):
        mask = np.ma.getmaskarray(given) if mask is None else np.ma.getmaskarray(given) | mask
    if 0 in values.shape[1:]:
        raise UnreadableError("its arrays are empty")
    node = _flat_node(values.reshape(-1), None if mask is None else mask.reshape(-1))
    for axis in range(values.ndim - 1, 0, -1):
        node = Node(f"+w:{values.shape[axis]}", node.length // values.shape[axis], [None], children=[node])
    kind = values.dtype.kind
    if kind == "T" or values.dtype == np.float16 or (kind == "O" and node.format in ("U", "Z")):
        node.metadata[DTYPE] = kind if kind in "OT" else "f2"
    return node


def _sequence_node(values: list[Any]) -> Node:
    """Rows of one length are arrays, as they are to NumPy."""
    node = _objects_node(values, None)
    if node.format == "+L" and not node.null_count and len(lengths := set(map(len, values))) == 1 and 0 not in lengths:
        return Node(f"+w:{lengths.pop()}", node.length, [None], children=node.children)
    return node


def masked(values: NDArray[Any], mask: Mask) -> NDArray[Any]:
    return values if mask is None else np.ma.MaskedArray(values, mask)


def split_rows(items: NDArray[Any], offsets: NDArray[np.int64], mask: Mask) -> NDArray[Any]:
    """An array of objects, each a view of one row's items."""
    rows = np.empty(len(offsets) - 1, object)
    bounds = offsets.tolist()
    for row in range(len(rows)) if mask is None else np.flatnonzero(~mask).tolist():
        rows[row] = items[bounds[row] : bounds[row + 1]]
    return rows


def to_numpy(column: Column, metadata: dict[str, str]) -> NDArray[Any]:
    dtype = metadata.get(DTYPE)
    if isinstance(column, Items):
        return masked(column.values.astype(np.float16) if dtype == "f2" else column.values, column.mask)
    if isinstance(column, Lists):
        items = masked(column.items.values, column.items.mask)
        return masked(split_rows(items, column.offsets, column.mask), column.mask)
    if isinstance(column, Categories):
        is_binary = any(isinstance(label, bytes) for label in column.labels)
        labels = strings_of_objects([*column.labels, b"" if is_binary else ""], is_binary).to_array()
        missing = column.codes < 0
        return masked(labels[column.codes], missing if missing.any() else None)
    values = column.to_objects() if dtype == "O" else column.to_array()
    if values.dtype == object and column.mask is not None:
        values[column.mask] = None
    return masked(values.astype("T") if dtype == "T" else values, column.mask)
