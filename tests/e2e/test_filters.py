"""LZF, Blosc and Zstandard chunks, on the files in tests/filters, and filters that come from plugins."""

import functools
import shutil
import struct
from pathlib import Path
from unittest import mock

import h5py
import harness
import numpy as np
from harness import RELMR, ROOT, RelmrTest

FILES = ROOT / "tests" / "filters"
BUILD = Path(RELMR).parent
LIBRARIES = {"lzf": "liblzf", "blosc": "c-blosc", "zstd": "libzstd"}
LZF, PLUGIN_FILTER = 32000, 300


def plain_value(value):
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return tuple(value) if isinstance(value, list) else value.decode() if isinstance(value, bytes) else value


@functools.cache
def plain_columns(name):
    """The values of a dataset, by the suffix that each of its columns has in a group."""
    with h5py.File(FILES / "plain.h5") as file:
        data = file[name][:]
    parts = {f"/{member}": data[member] for member in data.dtype.names} if data.dtype.names else {"": data}
    return {suffix: list(map(plain_value, part.tolist())) for suffix, part in parts.items()}


def datasets_of(file):
    with h5py.File(file) as handle:
        return [f"{variant}/{name}" for variant in handle for name in handle[variant]]


class Codec:
    """The tests of each codec. Without a checksum, values of fixed size are read raw; others go through H5Dread."""

    codec = ""

    def setUp(self):
        super().setUp()
        self.file = shutil.copyfile(FILES / f"{self.codec}.h5", self.folder / "a.h5")
        listing = self.succeed("ls", "a.h5:/alone").stdout
        if f"built without {LIBRARIES[self.codec]}" in listing:
            self.skipTest(f"built without {LIBRARIES[self.codec]}")

    def chunk(self, path, row):
        with h5py.File(self.file) as file:
            return file[path].id.read_direct_chunk((row,))[1]

    def replace_chunk(self, path, row, data):
        with h5py.File(self.file, "a") as file:
            file[path].id.write_direct_chunk((row,), data)

    def add_virtual(self, *paths):
        """The dataset /x of v.h5, with 300 rows from each path."""
        layout = h5py.VirtualLayout((300 * len(paths),), "i8")
        for place, path in enumerate(paths):
            layout[300 * place : 300 * place + 300] = h5py.VirtualSource("a.h5", path, (300,))
        with h5py.File(self.folder / "v.h5", "w") as file:
            file.create_virtual_dataset("x", layout)

    def expect_damaged(self, table, ranks=None):
        self.refuse("copy", table, "-o", "out.h5", status=1, mentions=[table, "damaged"], ranks=ranks)
        self.assertFalse((self.folder / "out.h5").exists())

    def test_every_variant_equals_the_plain_file(self):
        wanted = {
            path + suffix: values
            for path in datasets_of(self.file)
            for suffix, values in plain_columns(path.partition("/")[2]).items()
        }
        self.assertGreater(len(wanted), 25)
        query = "SELECT " + ", ".join(f'"{name}" AS c{i}' for i, name in enumerate(wanted)) + " FROM 'a.h5:/'"
        for ranks in (None, 3):
            result = self.result("sql", query, ranks=ranks)
            for i, (name, values) in enumerate(wanted.items()):
                self.assertEqual(result.column(f"c{i}"), values, name)

    def test_sources_of_a_virtual_dataset(self):
        self.add_virtual("alone/whole", "short_chunks/whole", "checksum_first/whole", "shuffled/noisy")
        wanted = 3 * plain_columns("whole")[""] + plain_columns("noisy")[""]
        self.assertEqual(self.result("copy", "v.h5", ranks=3).column("x"), wanted)

    def test_damaged_chunks(self):
        good = self.chunk("alone/whole", 0)
        damaged = {
            "cut": good[: len(good) // 2],
            "one byte": good[:1],
            "noise": b"\xff" * len(good),
            "sound but short": self.chunk("short_chunks/whole", 0),
            "sound but long": self.chunk("alone/fixed", 0),
        }
        self.add_virtual("alone/whole")
        for kind, data in damaged.items():
            with self.subTest(kind):
                self.replace_chunk("alone/whole", 128, data)
                self.expect_damaged("a.h5:/alone/whole", ranks=2 if kind == "cut" else None)
                self.expect_damaged("v.h5:/x")

    def test_a_short_chunk_under_a_checksum(self):
        self.replace_chunk("checksum/record", 128, self.chunk("checksum/whole", 0))
        self.expect_damaged("a.h5:/checksum/record")

    def test_flipped_bytes_never_crash(self):
        """These formats have no checksum of their own, so some changes only change values."""
        random = np.random.default_rng(1)
        good = self.chunk("alone/whole", 0)
        self.add_virtual("alone/whole")
        statuses = set()
        for turn in range(8):
            data = bytearray(good)
            data[random.integers(16 if turn < 4 else len(data))] ^= 1 << random.integers(8)
            self.replace_chunk("alone/whole", 0, bytes(data))
            statuses.add(self.launch("copy", ("a.h5:/alone/whole", "v.h5")[turn % 2], "-o", "-").status)
        self.assertIn(statuses, ({1}, {0, 1}))


class Lzf(Codec, RelmrTest):
    codec = "lzf"

    def test_a_short_chunk_of_strings(self):
        self.replace_chunk("alone/text", 128, self.chunk("alone/whole", 0))
        self.expect_damaged("a.h5:/alone/text")

    def test_a_short_chunk_among_sources_that_differ(self):
        self.add_virtual("alone/whole", "short_chunks/whole")
        self.replace_chunk("alone/whole", 128, self.chunk("short_chunks/whole", 0))
        self.expect_damaged("v.h5:/x")

    def test_large_chunks_and_short_addresses(self):
        creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
        creation.set_sizes(4, 4)
        numbers = np.arange(50_000) // 1000
        words = np.array([str(number) for number in numbers], h5py.string_dtype())
        with h5py.File(h5py.h5f.create(bytes(self.folder / "b.h5"), fcpl=creation)) as file:
            file.create_dataset("n", data=numbers, chunks=(30_000,), compression="lzf", scaleoffset=0)
            file.create_dataset("w", data=words, chunks=(30_000,), compression="lzf")
        self.assert_rows(self.result("copy", "b.h5", ranks=2), zip(numbers.tolist(), words), ordered=True)

    def test_a_plugin_does_not_take_its_place(self):
        plugins = {"HDF5_PLUGIN_PATH": str(BUILD / "test-plugins" / "lzf")}
        self.assertEqual(self.result("copy", "a.h5:/alone/text", env=plugins).column("text"), plain_columns("text")[""])


class Blosc(Codec, RelmrTest):
    codec = "blosc"

    def test_headers_that_lie(self):
        good = self.chunk("alone/whole", 0)
        for field, offset in {"size": 4, "block size": 8, "packed size": 12, "first block": 16}.items():
            with self.subTest(field):
                self.replace_chunk("alone/whole", 0, good[:offset] + struct.pack("<I", 2**31 - 99) + good[offset + 4 :])
                self.expect_damaged("a.h5:/alone/whole")


class Zstandard(Codec, RelmrTest):
    codec = "zstd"


class Plugins(RelmrTest):
    def write_inverted(self, number):
        """A dataset as tests/filters/plugin.c would write it."""
        with h5py.File(self.folder / "a.h5", "w") as file:
            options = {"compression": "lzf" if number == LZF else number, "allow_unknown_filter": True}
            dataset = file.create_dataset("x", (6,), "<i4", chunks=(2,), **options)
            for row in (0, 2, 4):
                dataset.id.write_direct_chunk((row,), (~np.array([row, row + 1], "<i4")).tobytes())

    def expect_read_with(self, plugin):
        plugins = {"HDF5_PLUGIN_PATH": str(BUILD / "test-plugins" / plugin)}
        for ranks in (None, 3):
            self.assertEqual(self.result("copy", "a.h5", env=plugins, ranks=ranks).column("x"), list(range(6)))

    def test_another_filter(self):
        self.write_inverted(PLUGIN_FILTER)
        self.refuse("select", "a.h5", status=1, mentions=['"x"', "filter 300", "HDF5_PLUGIN_PATH"], ranks=2)
        self.expect_read_with("other")

    @mock.patch.object(harness, "RELMR", str(BUILD / "relmr_without_libraries"))
    def test_a_build_without_the_libraries_names_them(self):
        no_plugins = {"HDF5_PLUGIN_PATH": str(self.folder)}
        for codec, library in LIBRARIES.items():
            mentions = ['"whole"', f"built without {library}", "HDF5_PLUGIN_PATH"]
            self.refuse("select", f"{FILES / codec}.h5:/alone/whole", status=1, mentions=mentions, env=no_plugins)
        for start, library in ((b"SIMPLE  =                    T", "CFITSIO"), (b"CDF\1", "PnetCDF")):
            (self.folder / "a").write_bytes(start.ljust(2880))
            self.refuse("ls", "a", status=1, mentions=f"built without {library}")
        self.refuse("sql", "SELECT 1", "-o", "a.h5", "--compress", "zstd", status=1, mentions="needs libzstd")

    @mock.patch.object(harness, "RELMR", str(BUILD / "relmr_without_libraries"))
    def test_a_plugin_stands_in_for_a_missing_library(self):
        self.write_inverted(LZF)
        self.expect_read_with("lzf")
