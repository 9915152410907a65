"""One run of a peer, HDF5 to HDF5, on the tables in the current folder: peer.py ENGINE WORKLOAD THREADS OUTPUT."""

import os
import sys

import numpy as np

from tables import RESULT, Table, read_table, write_pieces
from workloads import WORKLOADS, Workload


def read_inputs() -> dict[str, Table]:
    return {file.removesuffix(".h5"): read_table(file, "/") for file in os.listdir()}


def run_duckdb(workload: Workload, threads: int, output: str) -> None:
    import duckdb

    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    # DuckDB scans a dict of arrays in place, as it does a pandas frame, and pandas need not be loaded.
    for name, table in read_inputs().items():
        connection.register(name, table)
    result = connection.sql(workload.duckdb).to_arrow_table()
    # Arrow's own to_numpy would load pandas.
    columns = ((name, [np.from_dlpack(piece) for piece in result[name].chunks]) for name in result.column_names)
    write_pieces(output, RESULT, columns)
    leave()


def run_polars(workload: Workload, streaming: bool, threads: int, output: str) -> None:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    frames = {name: polars.LazyFrame(table) for name, table in read_inputs().items()}
    result = workload.polars(**frames).collect(engine="streaming" if streaming else "in-memory")
    write_pieces(output, RESULT, ((column.name, [column.to_numpy()]) for column in result))
    leave()


def leave() -> None:
    """The result is closed, so do not charge the peer for freeing its tables and shutting Python down."""
    os._exit(0)


def main(engine: str, name: str, threads: str, output: str) -> None:
    if engine == "duckdb":
        run_duckdb(WORKLOADS[name], int(threads), output)
    else:
        run_polars(WORKLOADS[name], engine == "streaming", int(threads), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
