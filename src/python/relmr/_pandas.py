"""Frames to and from pandas. Neither way needs pyarrow, but both use it for the columns that pandas keeps in it."""

from __future__ import annotations

import datetime
import re
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relmr._arrow import ORDERED, Foreign, Node
from relmr._columns import Categories, Column, Items, Lists, Mask
from relmr._errors import FAILED, Error
from relmr._numpy import DTYPE as NUMPY_DTYPE
from relmr._numpy import array_node, codes_node, masked, split_rows
from relmr._scalars import UnreadableError
from relmr._strings import Strings

# A key of a field's metadata, for the dtype that its column had.
DTYPE = "pandas:dtype"

MAJOR = int(pd.__version__.partition(".")[0])
HAS_ARROW = MAJOR >= 2 and find_spec("pyarrow") is not None
MASKED = {
    "b": pd.arrays.BooleanArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
    "f": pd.arrays.FloatingArray,
}


def named_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The levels of the index that have names of their own come first, unless a column repeats them."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    levels = [(name, frame.index.get_level_values(at)) for at, name in enumerate(frame.index.names) if name is not None]
    columns = list(frame.items())

    def is_repeated(name: Any, level: Any) -> bool:
        return any(name == other and level.equals(pd.Index(column)) for other, column in columns)

    return [*(pair for pair in levels if not is_repeated(*pair)), *columns]


def _zone_name(zone: Any) -> str:
    """As Arrow spells it. A zone that has no such name stays UTC, in which the instants are the same."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = datetime.datetime(2000, 1, 1, tzinfo=zone).strftime("%z") if zone.utcoffset(None) else ""
    return f"{offset[:3]}:{offset[3:]}" if len(offset) == len("+0100") else "UTC"


def _categories_node(values: Any) -> Node:
    """relmr orders only strings by their labels, so other categories are their values where those sort alike."""
    labels = values.categories
    if labels.inferred_type not in ("string", "bytes", "empty"):
        plain = labels.dtype.kind in "biufmM" and (labels.is_monotonic_increasing or not values.ordered)
        labels = labels if plain else labels.astype(str)
    node = codes_node(values.codes, array_node(np.array(list(labels), object)))
    node.flags |= ORDERED if values.ordered and node.dictionary and node.dictionary.format in "UZ" else 0
    return node


def series_node(column: Any) -> Node | Foreign:
    """NaN is NULL, as it is to pandas."""
    series = pd.Series(column, dtype=column.dtype, copy=False)
    dtype, values = series.dtype, series.array
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories_node(values)
    if isinstance(dtype, pd.DatetimeTZDtype):
        zoned = array_node(series.dt.tz_convert(None).to_numpy())
        zoned.format += _zone_name(dtype.tz)
        return zoned
    node: Node | Foreign
    if "pyarrow" in str(getattr(dtype, "storage", "")) and hasattr(values.__arrow_array__(), "__arrow_c_stream__"):
        chunks = values.__arrow_array__()
        whole = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        node = Foreign(whole.__arrow_c_array__(), len(series))
    elif type(values) in MASKED.values():
        node = array_node(values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), values.isna())
    elif isinstance(dtype, pd.PeriodDtype):
        node = array_node(values.asi8, values.isna())
        node.metadata["relmr:scale"] = f"count:{dtype}"
    elif isinstance(dtype, pd.StringDtype):
        node = array_node(values.to_numpy(object, na_value="") if len(values) else np.empty(0, str), values.isna())
    elif isinstance(dtype, pd.IntervalDtype):
        raise UnreadableError("it holds intervals of numbers; give their left and right ends as two columns")
    else:
        plain = series.to_numpy()
        node = array_node(plain, pd.isna(plain) if plain.dtype.kind in "fO" else None)
        if plain.dtype != object:
            return node
    node.metadata.pop(NUMPY_DTYPE, None)
    node.metadata[DTYPE] = "arrow" if type(dtype).__name__ == "ArrowDtype" else _dtype_name(dtype)
    return node


def _dtype_name(dtype: Any) -> str:
    return f"string[{dtype.storage}]" if str(dtype) == "string" else str(dtype)


def _zone(name: str) -> Any:
    if offset := re.fullmatch(r"([+-])(\d\d):(\d\d)", name):
        minutes = int(offset[2]) * 60 + int(offset[3])
        return datetime.timezone(datetime.timedelta(minutes=-minutes if offset[1] == "-" else minutes))
    return name


def _times(column: Items, name: str) -> Any:
    values = column.values
    if values.dtype == "m8[M]":
        months, places = np.unique(values.view(np.int64), return_inverse=True)
        return np.array(
            [
                pd.NaT if np.isnat(each) else pd.DateOffset(months=int(each.view(np.int64)))
                for each in months.view("m8[M]")
            ],
            object,
        )[places]
    unit = "ns" if MAJOR < 2 else "s" if values.dtype == "M8[D]" else np.datetime_data(values.dtype)[0]
    converted = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False)
    if MAJOR < 2 and not ((converted.astype(values.dtype) == values) | np.isnat(values)).all():
        raise Error(f"the column '{name}' holds times beyond the range of pandas {pd.__version__}; upgrade it", FAILED)
    return (
        pd.DatetimeIndex(converted).tz_localize("UTC").tz_convert(_zone(column.zone)).array
        if column.zone
        else converted
    )


def _scalars(column: Items, name: str, dtype: str) -> Any:
    values, mask = column.values, column.mask
    kind = values.dtype.kind
    if dtype.startswith("period[") and values.dtype == np.int64:
        return pd.arrays.PeriodArray(
            np.where(False if mask is None else mask, np.iinfo(np.int64).min, values),
            dtype=pd.api.types.pandas_dtype(dtype),
        )
    if dtype == "object" and (kind not in "mM" or values.dtype == "M8[D]"):
        return _with_none(values.astype(object), mask)
    if kind in "mM":
        return _times(column, name)
    if re.fullmatch(r"boolean|(U?Int|Float)\d+", dtype) or (mask is not None and kind != "f"):
        return MASKED[kind](values, np.zeros(len(values), bool) if mask is None else mask)
    return values


def _with_none(objects: NDArray[Any], mask: Mask) -> NDArray[Any]:
    if mask is not None:
        objects[mask] = None
    return objects


def _text_dtype(dtype: str) -> Any:
    """The one that the column had, or else the one that this pandas gives to strings."""
    return (
        pd.api.types.pandas_dtype(dtype) if dtype == "object" or dtype.startswith("string[") else pd.Series([""]).dtype
    )


def wants_arrow(form: bytes, metadata: dict[str, str]) -> Any:
    """The dtype, if pandas is to keep a column of this Arrow format in pyarrow; True for that of its Arrow type."""
    dtype = metadata.get(DTYPE, "")
    if HAS_ARROW and (dtype == "arrow" or (form.startswith(b"+") and dtype != "object")):
        return True
    text = _text_dtype(dtype) if HAS_ARROW and form in (b"u", b"U") else None
    return text if "pyarrow" in getattr(text, "storage", "") else None


def from_arrow(chunks: Any, dtype: Any) -> Any:
    """A copy, so that the frame does not keep the whole result alive."""
    import pyarrow

    whole = pyarrow.chunked_array([pyarrow.concat_arrays([chunk]) for chunk in chunks.chunks], chunks.type)
    return pd.arrays.ArrowExtensionArray(whole) if dtype is True else dtype.__from_arrow__(whole)


def to_series(column: Column, name: str, metadata: dict[str, str]) -> Any:
    dtype = metadata.get(DTYPE) or metadata.get("relmr:scale", "").removeprefix("count:")
    values: Any
    if isinstance(column, Categories):
        values = pd.Categorical.from_codes(column.codes, column.labels, ordered=column.is_ordered)
    elif isinstance(column, Strings):
        objects = _with_none(column.to_objects(), column.mask)
        return pd.Series(objects, dtype=object if column.is_binary else _text_dtype(dtype), copy=False)
    elif isinstance(column, Lists):
        values = split_rows(masked(column.items.values, column.items.mask), column.offsets, column.mask)
    elif column.values.ndim > 1:
        values = np.empty(len(column.values), object)
        for row, items in enumerate(masked(column.values, column.mask)):
            values[row] = items
    else:
        values = _scalars(column, name, dtype)
        values = values.astype(np.float16) if metadata.get(NUMPY_DTYPE) == "f2" else values
    return pd.Series(values, dtype=values.dtype, copy=False)


def to_frame(columns: dict[str, Any], units: dict[str, str]) -> Any:
    frame = pd.DataFrame(columns, copy=False)
    if units:
        frame.attrs["units"] = units
    return frame
