"""The rows that a query has given."""

from __future__ import annotations

import ctypes
import functools
import html
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from relmr import _batches
from relmr._arrow import Batches, read_metadata, read_stream
from relmr._calls import Call, Ranks, Runner, on_this_machine
from relmr._columns import gather_column
from relmr._display import SHOWN_ROWS, cell, html_table, printable, text_table
from relmr._errors import Error, require
from relmr._messages import Outcome
from relmr._numpy import to_numpy

if TYPE_CHECKING:
    import astropy.table
    import pandas
    import pyarrow


class Batch(NamedTuple):
    file: Any
    position: int
    rows: int


class Field(NamedTuple):
    name: str
    format: bytes
    metadata: dict[str, str]


class Result:
    """The rows of a query, which has run. They are in memory, and past a share of that in the scratch folder.

    A result never changes, and needs neither its inputs nor its ranks. From a Context, it is this rank's slice.
    """

    def __init__(self, schema_file: Any, batches: list[Batch], runner: Runner, printed: str | None = None) -> None:
        self._schema_file = schema_file
        self._batches = batches
        self._runner = runner
        self._printed = printed

    @classmethod
    def _of(cls, outcome: Outcome, runner: Runner) -> Result:
        files = [file for _, own in sorted(outcome.files.items()) for file in own]
        batches = [Batch(file, position, rows) for file, counts in files for position, rows in enumerate(counts)]
        return cls(files[-1][0] if files else None, batches, runner, outcome.printed)

    def _check_has_rows(self) -> None:
        if self._schema_file is None and self._printed is not None:
            raise Error("this call has printed text and given no rows; str() gives the text")
        if self._schema_file is None:
            raise Error(
                "this call has given no rows, as it has no query outside COPY and output=; relmr.read() reads a file"
            )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream of all batches, none of which is copied."""
        self._check_has_rows()
        return _batches.make_stream(self._schema_file, [(batch.file, batch.position) for batch in self._batches])

    def __reduce__(self) -> tuple[Any, ...]:
        """Its bytes, for another process of the same relmr."""
        batches = self._read()
        addresses = ctypes.addressof(batches.schema), ctypes.addressof(batches.arrays)
        with open(_batches.write_files(*addresses, batches.count, sys.maxsize, b"")[0], "rb") as file:
            file.seek(0)
            return _restore, (file.read(),)

    def _read(self) -> Batches:
        return read_stream(self.__arrow_c_stream__(), "the result")

    def _part(self, batches: list[Batch]) -> Result:
        return Result(self._schema_file, batches, self._runner)

    @functools.cached_property
    def _fields(self) -> list[Field]:
        self._check_has_rows()
        empty = self._part([])._read()
        schemas = [empty.schema.children[position][0] for position in range(empty.schema.n_children)]
        return [Field(each.name.decode(), each.format, read_metadata(each.metadata)) for each in schemas]

    def __len__(self) -> int:
        self._check_has_rows()
        return sum(batch.rows for batch in self._batches)

    def __bool__(self) -> bool:
        return any(batch.rows for batch in self._batches)

    @property
    def columns(self) -> list[str]:
        """The names, in order."""
        return [field.name for field in self._fields]

    @property
    def units(self) -> dict[str, str]:
        """By name, for the columns that have one."""
        return {field.name: field.metadata["unit"] for field in self._fields if "unit" in field.metadata}

    def batches(self) -> Iterator[Result]:
        """The rows in order, as results of a few MiB each."""
        self._check_has_rows()
        return (self._part([batch]) for batch in self._batches if batch.rows)

    def _arrays(self, limit: int | None = None) -> dict[str, NDArray[Any]]:
        batches = self._read()
        return {
            field.name: to_numpy(gather_column(batches, position, limit), field.metadata)
            for position, field in enumerate(self._fields)
        }

    def to_numpy(self) -> dict[str, NDArray[Any]]:
        """An array for each column, which is masked where the column has NULLs."""
        return self._arrays()

    def to_arrow(self) -> pyarrow.Table:
        """It shares the result's memory."""
        return require("pyarrow", "to_arrow()").RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """Integers and bools with NULLs get pandas' nullable types. The units are in `frame.attrs["units"]`."""
        require("pandas", "to_pandas()")
        from relmr import _pandas

        batches, table, columns = self._read(), None, {}
        for position, (name, form, metadata) in enumerate(self._fields):
            if (dtype := _pandas.wants_arrow(form, metadata)) is None:
                columns[name] = _pandas.to_series(gather_column(batches, position), name, metadata)
            else:
                table = self.to_arrow() if table is None else table
                columns[name] = _pandas.from_arrow(table.column(position), dtype)
        return _pandas.to_frame(columns, self.units)

    def to_astropy(self) -> astropy.table.Table:
        """With units and masks. Times are `Time` and `TimeDelta`."""
        require("astropy.table", "to_astropy()")
        from relmr import _astropy

        return _astropy.to_table(self._arrays(), [field.metadata for field in self._fields])

    def write(self, output: str | os.PathLike[str], ranks: Ranks = None, **options: Any) -> None:
        """Writes FILE.h5[:/PATH], FILE.csv or FILE.tsv, with options such as `overwrite=True` and `compress="gzip"`.

        For a result of a Context this is collective, and writes all ranks' slices to one file.
        """
        self._check_has_rows()
        if not isinstance(output, (str, os.PathLike)):
            raise Error(f"write() takes the name of a file, not {output!r}")
        if (printed := self._runner(Call("copy", self, {"output": output, **options}, ranks)).printed) is not None:
            print(printed, end="")

    def _preview(self) -> tuple[list[str], list[list[str]], list[bool]]:
        first: list[Batch] = []
        for batch in self._batches:
            if sum(each.rows for each in first) < SHOWN_ROWS:
                first.append(batch)
        arrays, units = self._part(first)._arrays(SHOWN_ROWS), self.units
        heads = [cell(f"{name} [{units[name]}]" if name in units else name) for name in arrays]
        numeric = [values.ndim == 1 and values.dtype.kind in "iuf" for values in arrays.values()]
        return heads, [list(map(cell, values)) for values in arrays.values()], numeric

    def __repr__(self) -> str:
        if self._schema_file is None:
            return (
                "(no rows; the outputs are written)" if self._printed is None else printable(self._printed).rstrip("\n")
            )
        return text_table(*self._preview(), len(self))

    def _repr_html_(self) -> str:
        if self._schema_file is None:
            return f"<pre>{html.escape(repr(self))}</pre>"
        heads, columns, _ = self._preview()
        return html_table(heads, columns, len(self))


def _restore(content: bytes) -> Result:
    with open(_batches.memory_file(), "wb") as file:
        file.write(content)
        file.flush()
        return Result._of(Outcome(files={0: [_batches.open_file(file.fileno())]}), on_this_machine)
