"""What a caller may give as a table, as Arrow batches."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from relmr._arrow import Batches, Foreign, Node, batch_of, read_stream
from relmr._errors import Error
from relmr._numpy import array_node, unreadable


def _is_from(library: str, value: object) -> bool:
    """Asked in this way, so that relmr imports no library that the caller has not."""
    return any(each.__module__.partition(".")[0] == library for each in type(value).__mro__)


def _column_node(column: Any) -> Node | Foreign:
    if type(column).__name__ == "chararray":  # as from a FITS file; it hides its padding
        column = np.char.rstrip(np.asarray(column))
    if _is_from("pandas", column):
        from relmr import _pandas

        return _pandas.series_node(column)
    if _is_from("astropy", column):
        from relmr import _astropy

        return _astropy.column_node(column)
    if hasattr(column, "to_arrow") or hasattr(column, "combine_chunks"):  # Polars' series, and pyarrow's in chunks
        column = column.to_arrow() if hasattr(column, "to_arrow") else column.combine_chunks()
    if hasattr(column, "__arrow_c_array__"):
        return Foreign(column.__arrow_c_array__(), len(column))
    return array_node(column)


def _rows_of(column: Any, what: str) -> int:
    if (
        isinstance(column, (str, bytes, Mapping, set))
        or not hasattr(column, "__len__")
        or getattr(column, "shape", None) == ()
    ):
        raise Error(f"{what} is a single {type(column).__name__}, and not an array")
    return len(column)


def _batch_of_columns(columns: list[tuple[Any, Any]], units: Mapping[Any, Any], what: str) -> Batches:
    nodes: list[Node | Foreign] = []
    for name, column in columns:
        rows = _rows_of(column, f"the column '{name}' of {what}")
        if nodes and rows != nodes[0].length:
            raise Error(f"the column '{name}' of {what} has {rows} rows, but '{nodes[0].name}' has {nodes[0].length}")
        if "\0" in str(name):
            raise Error(f"the name of a column of {what} holds a NUL")
        try:
            nodes.append(_column_node(column))
        except (MemoryError, OSError, Warning):
            raise
        except Exception as error:  # each library has its own
            nodes.append(unreadable(rows, str(error) or repr(error)))
        nodes[-1].name = str(name)
        if units.get(name) is not None:
            nodes[-1].metadata["unit"] = str(units[name])
    return batch_of(nodes, nodes[0].length if nodes else 0)


def batches_of(name: str, table: Any) -> Batches:
    what = f"the table '{name}'"
    if _is_from("pandas", table) and hasattr(table, "attrs"):
        from relmr import _pandas

        units = table.attrs.get("units")
        return _batch_of_columns(_pandas.named_columns(table), units if isinstance(units, Mapping) else {}, what)
    if hasattr(table, "__arrow_c_stream__"):
        return read_stream(table.__arrow_c_stream__(), what)
    if _is_from("astropy", table) and hasattr(table, "itercols"):
        return _batch_of_columns(list(table.columns.items()), {}, what)
    if _is_from("xarray", table) and isinstance(table, Mapping):
        raise Error(f"{what} is a Dataset; give its to_dataframe(), or name its file in grid()")
    if isinstance(table, Mapping):
        return _batch_of_columns(list(table.items()), {}, what)
    if isinstance(table, np.ndarray) and table.dtype.names and table.ndim == 1:
        return _batch_of_columns([(field, table[field]) for field in table.dtype.names], {}, what)
    raise Error(
        f"{what} is a {type(table).__name__}; give a TABLE string or path, a dict of arrays, a structured array, "
        "a result, an astropy table, or a frame that has __arrow_c_stream__"
    )
