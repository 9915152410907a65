"""Pieces of files in other programs' formats."""

import struct
import zlib

import h5py
import numpy as np


def table(name, *columns, is_ascii=False):
    from astropy.io import fits  # which takes a while to load

    return (fits.TableHDU if is_ascii else fits.BinTableHDU).from_columns(columns, name=name)


def column(name, form, values, **options):
    from astropy.io import fits

    return fits.Column(name, form, array=values, **options)


def ragged(rows, dtype):
    return np.array([*(np.array(row, dtype) for row in rows), None], object)[:-1]


def bgzip(data, size=60_000):
    """As the SAM specification has it, with the empty block at its end."""
    members = []
    for block in [*(data[start : start + size] for start in range(0, len(data), size)), b""]:
        packed = zlib.compress(block, 1)[2:-4]
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        members.append(header + packed + struct.pack("<II", zlib.crc32(block), len(block)))
    return b"".join(members)


def write_sequences(group, name, lists, dtype, **options):
    rows = np.empty(len(lists), object)
    rows[:] = [np.array(items, dtype) for items in lists]
    group.create_dataset(name, data=rows, dtype=h5py.vlen_dtype(np.dtype(dtype)), **options)
