"""One run from the tables in the current folder to a pandas frame: frames.py WORKLOAD THREADS ENGINE STATS [OUTPUT]

The time in STATS starts after the imports, as a notebook's cell does. OUTPUT gets the frame, to be checked.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import pandas
import pyarrow  # noqa: F401  (loaded now, so that it counts in no query's time)

from groups import WORKLOADS
from workloads import Workload


def read_tables() -> dict[str, Any]:
    from tables import read_table

    return {file.removesuffix(".h5"): read_table(file, "/") for file in os.listdir() if file.endswith(".h5")}


def with_relmr(workload: Workload, threads: int) -> Callable[[], Any]:
    import relmr

    tables = {file.removesuffix(".h5"): file for file in os.listdir() if file.endswith(".h5")}
    return lambda: relmr.sql(workload.relmr[0], tables, ranks=threads).to_pandas()


def with_duckdb(workload: Workload, threads: int) -> Callable[[], Any]:
    """By way of Arrow, which is faster than its own df()."""
    import duckdb

    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})

    def run() -> Any:
        for name, table in read_tables().items():
            connection.register(name, table)
        return connection.sql(workload.duckdb).to_arrow_table().to_pandas()

    return run


def with_polars(workload: Workload, threads: int, engine: Any) -> Callable[[], Any]:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    def run() -> Any:
        assert workload.polars
        frames = {name: polars.LazyFrame(table) for name, table in read_tables().items()}
        result = workload.polars(polars, **frames).collect(engine=engine)
        return pandas.DataFrame({column.name: column.to_numpy() for column in result}, copy=False)

    return run


def main(name: str, threads: str, engine: str, stats: str, output: str = "") -> None:
    workload = WORKLOADS[name]
    if engine == "relmr":
        run = with_relmr(workload, int(threads))
    else:
        import tables  # noqa: F401  (h5py)

        run = with_duckdb(workload, int(threads)) if engine == "duckdb" else with_polars(workload, int(threads), engine)
    start = time.perf_counter()
    frame = run()
    with open(stats, "w") as file:
        file.write(f'{{"seconds": {time.perf_counter() - start}}}')
    if output:
        from tables import RESULT, write_pieces

        write_pieces(output, RESULT, ((name, [column.to_numpy()]) for name, column in frame.items()))
    os._exit(0)  # no entrant is charged for freeing its tables and shutting Python down


if __name__ == "__main__":
    main(*sys.argv[1:])
