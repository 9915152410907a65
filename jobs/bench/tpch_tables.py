"""The TPC-H tables at one scale: for each an HDF5 file, and a Parquet file with the kit's own types."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

import duckdb
import h5py
import numpy as np

from tpch_kit import Kit

BATCH_ROWS = 1 << 20


def write_column(database: duckdb.DuckDBPyConnection, table: str, name: str, kind: str, file: h5py.File) -> None:
    values, stored = name, "i4"
    if kind == "VARCHAR":
        stored = f"S{database.sql(f'SELECT max(strlen({name})) FROM {table}').fetchall()[0][0]}"
    elif kind == "DATE":
        values = f"{name} - DATE '1970-01-01'"
    elif kind.startswith("DECIMAL"):
        values, stored = f"{name}::DOUBLE", "f8"
    elif kind != "INTEGER":
        stored = "i8"
    dataset = file.create_dataset(name, (len(database.table(table)),), stored)
    if kind == "DATE":
        dataset.attrs["units"] = "days since 1970-01-01"
    start = 0
    for batch in database.sql(f"SELECT {values} FROM {table}").to_arrow_reader(BATCH_ROWS):
        dataset[start : start + len(batch)] = np.asarray(batch[0].to_numpy(zero_copy_only=False), stored)
        start += len(batch)


def convert(kit: Kit, folder: Path) -> None:
    loaded = folder / "tables.duckdb"
    with duckdb.connect(loaded) as database:
        database.execute(kit.definitions())
        for (table,) in database.sql("SHOW TABLES").fetchall():
            text = folder / f"{table}.tbl"
            database.execute(f"COPY {table} FROM ? (DELIMITER '|', HEADER false)", [str(text)])
            text.unlink()
            database.table(table).write_parquet(str(folder / f"{table}.parquet"))
            with h5py.File(folder / f"{table}.h5", "w", track_order=True) as file:
                for name, kind, *_ in database.sql(f"DESCRIBE {table}").fetchall():
                    write_column(database, table, name, kind, file)
    loaded.unlink()


def find_or_make(kit: Kit, scale: float, data: Path) -> Path:
    folder = data.resolve() / f"scale-{scale:g}"
    if not (folder / "lineitem.parquet").exists():
        print(f"bench: making {folder}", file=sys.stderr)
        # The folder gets its name only when whole, so an interrupted run leaves nothing to be reused.
        partial = folder.with_name(folder.name + ".partial")
        for stale in (folder, partial):
            shutil.rmtree(stale, ignore_errors=True)
        partial.mkdir(parents=True)
        kit.write_rows(scale, partial)
        convert(kit, partial)
        partial.rename(folder)
        os.sync()
    return folder
