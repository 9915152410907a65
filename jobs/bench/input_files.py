"""Write the tables of one input into a folder."""

import os
import shutil
from pathlib import Path

import numpy as np

from csv_text import write_csv
from files.inputs import FILE_INPUTS
from inputs import DECIMALS, INPUTS, SEED
from near.inputs import NEAR_INPUTS
from tables import write_deflated, write_parquet, write_table


def make(name: str, scale: float, folder: Path) -> None:
    def rows(full: int) -> int:
        return max(2, round(full * scale))

    rng = np.random.default_rng(SEED)
    tables = {} if name in FILE_INPUTS else (INPUTS | NEAR_INPUTS)[name](rng, rows)
    write = write_deflated if name.endswith("-gzip") else write_table
    # The folder gets its name only when whole, so an interrupted run leaves nothing to be reused.
    partial = folder.with_name(folder.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    if name in FILE_INPUTS:
        FILE_INPUTS[name](rng, rows, partial)
    for table, columns in tables.items():
        if name.endswith("-csv"):
            write_csv(str(partial / f"{table}.csv"), columns, DECIMALS)
        else:
            write(str(partial / f"{table}.h5"), columns)
        if name.endswith("-parquet"):
            write_parquet(str(partial / f"{table}.parquet"), columns)
    partial.rename(folder)
    os.sync()  # so that no run shares the disk with their write-back
