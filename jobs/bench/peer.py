"""One run of a peer, from the tables in the current folder to HDF5: peer.py WORKLOAD THREADS ENGINE OUTPUT STATS"""

import importlib
import os
import sys
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from files.with_fitsio import read_fits
from groups import WORKLOADS
from tables import RESULT, Table, read_table, write_pieces
from workloads import Workload

Pieces = list[NDArray[Any]]


class Goal(NamedTuple):
    output: str
    stats: str
    gzip_level: int


def string_widths(tables: dict[str, Table]) -> dict[str, int]:
    columns = (column for table in tables.values() for column in table.items())
    return {name: values.itemsize for name, values in columns if values.dtype.kind == "S"}


def to_arrow(table: Table) -> Any:
    """Strings become binary values of one size, with no copy. Arrow's own conversions would load pandas."""
    import pyarrow

    def wrap(values: NDArray[Any]) -> Any:
        kind = pyarrow.binary(values.itemsize) if values.dtype.kind == "S" else pyarrow.from_numpy_dtype(values.dtype)
        return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(values)])

    return pyarrow.Table.from_arrays([wrap(values) for values in table.values()], list(table))


def from_arrow(piece: Any, string_width: int) -> NDArray[Any]:
    """Strings of one length lie end to end in Arrow's data buffer, just as NumPy wants them."""
    if string_width:
        return np.frombuffer(piece.buffers()[2], f"S{string_width}", len(piece), piece.offset * string_width)
    return np.from_dlpack(piece)


def split_key(table: Table) -> Table:
    words = table.pop("k").view(np.int64)
    return {"k0": words[0::2].copy(), "k1": words[1::2].copy()} | table


def unite_key(columns: dict[str, Pieces]) -> None:
    columns["k"] = [np.stack(words, 1).view("S16").ravel() for words in zip(columns.pop("k0"), columns.pop("k1"))]


def finish(columns: Iterable[tuple[str, Pieces]], query_seconds: float, goal: Goal) -> None:
    write_pieces(goal.output, RESULT, columns, goal.gzip_level)
    with open(goal.stats, "w") as file:
        file.write(f'{{"seconds": {query_seconds}}}')
    os._exit(0)  # do not charge the peer for freeing its tables and shutting Python down


def run_duckdb(workload: Workload, tables: dict[str, Table], threads: int, goal: Goal) -> None:
    import duckdb
    import pyarrow  # noqa: F401  (loaded now, so that it does not count as the query's time)

    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    if workload.key_as_words:
        tables = {name: split_key(table) for name, table in tables.items()}
    widths = string_widths(tables)
    # DuckDB scans a dict of arrays in place, as it does a pandas frame, and pandas need not be loaded.
    for name, table in tables.items():
        if workload.on_parquet:
            connection.read_parquet(f"{name}.parquet").create_view(name)
        else:
            connection.register(name, to_arrow(table) if widths else table)
    start = time.perf_counter()
    result = connection.sql(workload.duckdb).to_arrow_table()
    seconds = time.perf_counter() - start
    names = result.column_names
    columns = {name: [from_arrow(piece, widths.get(name, 0)) for piece in result[name].chunks] for name in names}
    if workload.key_as_words:
        unite_key(columns)
    finish(columns.items(), seconds, goal)


def run_polars(workload: Workload, tables: dict[str, Table], engine: Any, goal: Goal) -> None:
    import polars

    assert workload.polars
    widths = string_widths(tables)

    def pieces(column: polars.Series) -> Pieces:
        if column.name in widths:
            octets = column.bin.reinterpret(dtype=polars.Array(polars.UInt8, widths[column.name])).to_numpy()
            return [octets.view(f"S{widths[column.name]}").ravel()]
        return [column.to_numpy()]

    frames = {name: polars.LazyFrame(to_arrow(table) if widths else table) for name, table in tables.items()}
    start = time.perf_counter()
    result = workload.polars(polars, **frames).collect(engine=engine)
    seconds = time.perf_counter() - start
    finish(((column.name, pieces(column)) for column in result), seconds, goal)


def run_by_hand(name: str, tables: dict[str, Table], peer: str, threads: int, goal: Goal) -> None:
    from near.crew import Crew

    job = importlib.import_module(f"near.with_{peer}").JOBS[name]
    start = time.perf_counter()
    pieces = job(Crew(threads), **tables)
    seconds = time.perf_counter() - start
    finish(((column, [piece[column] for piece in pieces]) for column in pieces[0]), seconds, goal)


def run_xarray(name: str, peer: str, threads: int, goal: Goal) -> None:
    from files.with_xarray import monthly_means

    start = time.perf_counter()
    pieces = monthly_means(name, peer, threads)
    seconds = time.perf_counter() - start
    finish(((column, [piece[column] for piece in pieces]) for column in pieces[0]), seconds, goal)


def main(name: str, threads: str, engine: str, output: str, stats: str) -> None:
    tables = {file.removesuffix(".h5"): read_table(file, "/") for file in os.listdir() if file.endswith(".h5")}
    tables |= {file[: -len(".fits")]: read_fits(file, int(threads)) for file in os.listdir() if file.endswith(".fits")}
    goal = Goal(output, stats, WORKLOADS[name].gzip_level)
    if engine.startswith("xarray"):
        run_xarray(name, engine, int(threads), goal)
    elif engine == "duckdb":
        run_duckdb(WORKLOADS[name], tables, int(threads), goal)
    elif engine in WORKLOADS[name].by_hand:
        run_by_hand(name, tables, engine, int(threads), goal)
    else:
        os.environ["POLARS_MAX_THREADS"] = threads
        run_polars(WORKLOADS[name], tables, engine, goal)


if __name__ == "__main__":
    main(*sys.argv[1:])
