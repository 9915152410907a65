"""Tables in HDF5 files, through h5py: a group with one contiguous dataset for each column."""

import zlib
from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]
RESULT = "/result"
CHUNK_ROWS = 65536


def read_table(file: str, path: str) -> Table:
    with h5py.File(file, "r") as source:
        return {name: dataset[()] for name, dataset in source[path].items()}


def write_pieces(file: str, path: str, columns: Iterable[tuple[str, list[NDArray[Any]]]], gzip_level: int = 0) -> None:
    """Write columns that come in pieces, without the copy that joining the pieces would take."""
    with h5py.File(file, "w") as target:
        group = target.require_group(path)
        for name, pieces in columns:
            shape = (sum(map(len, pieces)), *pieces[0].shape[1:])
            filters = {"chunks": (min(CHUNK_ROWS, shape[0]), *shape[1:]), "shuffle": True, "compression": gzip_level}
            dataset = group.create_dataset(name, shape, pieces[0].dtype, **(filters if gzip_level else {}))
            start = 0
            for piece in pieces:
                dataset[start : start + len(piece)] = piece
                start += len(piece)


def write_table(file: str, table: Table) -> None:
    write_pieces(file, "/", ((name, [column]) for name, column in table.items()))


def write_parquet(file: str, table: Table) -> None:
    """As DuckDB writes it, with a dictionary for strings of few values."""
    import duckdb
    import pyarrow

    columns = {name: pyarrow.array(values) for name, values in table.items()}
    texts = {name: columns[name].cast(pyarrow.string()) for name, values in table.items() if values.dtype.kind == "S"}
    duckdb.from_arrow(pyarrow.table(columns | texts)).write_parquet(file)


def write_deflated(file: str, table: Table) -> None:
    """The chunks that HDF5's shuffle and gzip level 1 would make, but on all cores."""
    from concurrent.futures import ThreadPoolExecutor

    def deflate(values: NDArray[Any]) -> bytes:
        whole = np.pad(values, (0, CHUNK_ROWS - len(values)))
        return zlib.compress(whole.view(np.uint8).reshape(CHUNK_ROWS, -1).T.tobytes(), 1)

    with h5py.File(file, "w") as target, ThreadPoolExecutor() as pool:
        for name, column in table.items():
            dataset = target.create_dataset(
                name, column.shape, column.dtype, maxshape=(None,), chunks=(CHUNK_ROWS,), shuffle=True, compression=1
            )
            starts = range(0, len(column), CHUNK_ROWS)
            for start, chunk in zip(starts, pool.map(deflate, [column[at : at + CHUNK_ROWS] for at in starts])):
                dataset.id.write_direct_chunk((start,), chunk)
