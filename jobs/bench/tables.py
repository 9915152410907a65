"""Tables in HDF5 files, through h5py: a group with one contiguous dataset for each column."""

from collections.abc import Iterable
from typing import Any

import h5py
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]
RESULT = "/result"


def read_table(file: str, path: str) -> Table:
    with h5py.File(file, "r") as source:
        return {name: dataset[()] for name, dataset in source[path].items()}


def write_pieces(file: str, path: str, columns: Iterable[tuple[str, list[NDArray[Any]]]]) -> None:
    """Write columns that come in pieces, without the copy that joining the pieces would take."""
    with h5py.File(file, "w") as target:
        group = target.require_group(path)
        for name, pieces in columns:
            dataset = group.create_dataset(name, (sum(map(len, pieces)),), pieces[0].dtype)
            start = 0
            for piece in pieces:
                dataset[start : start + len(piece)] = piece
                start += len(piece)


def write_table(file: str, path: str, table: Table) -> None:
    write_pieces(file, path, ((name, [column]) for name, column in table.items()))
