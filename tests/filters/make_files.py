"""Writes lzf.h5, blosc.h5, zstd.h5 and plain.h5 beside itself. Needs h5py, hdf5plugin and PyTables.

Each dataset /VARIANT/NAME of a compressed file holds the values of /NAME in plain.h5.
"""

import itertools
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import tables

HERE = Path(__file__).resolve().parent
ROWS, CHUNK_ROWS = 300, 128
TEXT = h5py.string_dtype()


def columns():
    row = np.arange(ROWS)
    noisy = row // 7
    noisy[CHUNK_ROWS : 2 * CHUNK_ROWS] = np.random.default_rng(1).integers(-(2**63), 2**63, CHUNK_ROWS)
    words = [f"é{i % 11}" * (i % 4) for i in row]
    record = np.zeros(ROWS, [("id", "<i4"), ("tag", "S5"), ("at", "<f4", 2)])
    record["id"], record["tag"], record["at"] = row // 3, [b"t%d" % (i % 5) for i in row], (row % 9)[:, None] * [1, -2]
    mixed = np.zeros(ROWS, [("n", "<i2"), ("word", TEXT), ("other", TEXT)])
    mixed["n"], mixed["word"], mixed["other"] = row % 6, words, words[::-1]
    return {
        "whole": row // 5 - 9,
        "noisy": noisy,  # its second chunk does not compress
        "real": (row % 13 / 4).astype(">f4"),
        "fixed": np.array([word.encode() for word in words], "S13"),
        "array": (row[:, None] % 10 * [1, 2, 3]).astype("<u2"),
        "record": record,
        "text": np.array(words, TEXT),
        "mixed": mixed,
    }


COLUMNS = columns()
FIXED = [name for name in COLUMNS if name not in ("text", "mixed")]


def add(file, variant, names, chunk_rows=CHUNK_ROWS, **options):
    for name in names:
        data = COLUMNS[name]
        file.create_dataset(f"{variant}/{name}", data=data, chunks=(chunk_rows, 2)[: data.ndim], **options)


def add_common(file, names, **codec):
    add(file, "alone", names, **codec)
    add(file, "shuffled", FIXED, shuffle=True, **codec)
    add(file, "checksum", ["whole", "noisy", "array", "record"], shuffle=True, fletcher32=True, **codec)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_fletcher32()
    add(file, "checksum_first", ["whole"], dcpl=creation, **codec)
    add(file, "scaled", ["whole"], scaleoffset=0, chunk_rows=ROWS, **codec)
    add(file, "short_chunks", ["whole"], chunk_rows=100, **codec)


def add_pytables(name):
    with tables.open_file(name, "a") as file:
        for variant, checksum in (("pytables", False), ("pytables_checksum", True)):
            filters = tables.Filters(5, "blosc:lz4", fletcher32=checksum)
            options = {"filters": filters, "chunkshape": (CHUNK_ROWS,), "track_times": False}
            group = file.create_group("/", variant)
            file.create_table(group, "record", COLUMNS["record"], **options)
            for column in ("whole", "noisy"):
                file.create_carray(group, column, obj=COLUMNS[column], **options)


def main():
    with h5py.File(HERE / "plain.h5", "w") as file:
        file.update(COLUMNS)
    with h5py.File(HERE / "lzf.h5", "w") as file:
        add_common(file, COLUMNS, compression="lzf")
    with h5py.File(HERE / "zstd.h5", "w") as file:
        add_common(file, COLUMNS, **hdf5plugin.Zstd())
    with h5py.File(HERE / "blosc.h5", "w") as file:
        add_common(file, FIXED, **hdf5plugin.Blosc())  # the plugin cannot write strings of variable length
        codecs = ("blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd")
        for codec, (shuffle, suffix) in itertools.product(codecs, enumerate(("none", "byte", "bit"))):
            add(file, f"{codec}_{suffix}", ["whole"], **hdf5plugin.Blosc(codec, 5, shuffle))
    add_pytables(HERE / "blosc.h5")


if __name__ == "__main__":
    main()
