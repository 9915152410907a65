"""Flips one bit at a time in small files of each layout. A run must give rows or one message, and not crash or hang."""

import gzip
import os
import random
import shutil

import h5py
import numpy as np
from harness import ROOT, RelmrTest, has_format
from table_files import bgzip, column, ragged, write_sequences
from table_files import table as fits_table

SEED = os.environ.get("RELMR_TEST_SEED", "1")
ROWS = 40
WORDS = np.array([f"word {i}" * (i % 4) for i in range(ROWS)], dtype=h5py.string_dtype())
NUMBERS = {"n": np.arange(ROWS), "x": np.arange(ROWS, dtype="f4") / 4, "s": np.arange(ROWS).astype("S")}
HANG_SECONDS = 60
# On damage HDF5 itself leaks, asks for petabytes and copies past its buffers. relmr's own accesses are still checked.
EXCUSE_HDF5 = "detect_leaks=0:allocator_may_return_null=1:log_path=asan:replace_intrin=0:"
EXCUSE_HDF5 += "replace_str=0:intercept_strlen=0:intercept_strndup=0:intercept_strchr=0"


def write_group(file, columns=NUMBERS, **options):
    for name, values in columns.items():
        file.create_dataset(f"t/{name}", data=values, **options).attrs["units"] = np.bytes_("kg")


def write_strings(file):
    write_group(file, {"n": np.arange(ROWS), "w": WORDS})
    file["t/n"].attrs["note"] = "of variable length"


def write_compound(file):
    file["t"] = np.array(list(zip(range(ROWS), WORDS)), dtype=[("n", "i4"), ("w", h5py.string_dtype())])


def write_virtual(file):
    layout = h5py.VirtualLayout((ROWS,), "i8")
    layout[:] = h5py.VirtualSource(file.create_dataset("source", data=np.arange(ROWS)))
    file.create_virtual_dataset("t/v", layout)


LISTS = [range(i % 4) for i in range(ROWS)]
TEXT = "".join(["n,x\n", *(f"{i},{i / 4}\n" for i in range(ROWS))]).encode()


def write_fits(path, is_ascii):
    columns = [column("n", "I6" if is_ascii else "J", NUMBERS["n"], unit="kg"), column("s", "2A", NUMBERS["s"])]
    more = [column("x", "E12.4", NUMBERS["x"])] if is_ascii else [column("v", "PJ()", ragged(LISTS, "i4"))]
    fits_table("T", *columns, *more, is_ascii=is_ascii).writeto(path, overwrite=True)


def write_netcdf(path, kind):
    import netCDF4

    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, length in (("t", None), ("x", 4)):
            file.createDimension(name, length)
            file.createVariable(name, "f4", (name,))[:] = np.arange(4)
        file.createVariable("v", "i2", ("t", "x"), fill_value=3, zlib=True)[:] = np.arange(16).reshape(4, 4)
        file["v"].units = file.title = "kg"


# Each is (the format that it needs, how to write it, its TABLE). A file is known by its contents, whatever its name.
OTHER_FORMATS = {
    "fits": ("FITS", lambda path: write_fits(path, False), "f.h5"),
    "ascii fits": ("FITS", lambda path: write_fits(path, True), "f.h5"),
    "classic netcdf": ("classic netCDF", lambda path: write_netcdf(path, "NETCDF3_CLASSIC"), "f.h5"),
    "classic grid": ("classic netCDF", lambda path: write_netcdf(path, "NETCDF3_64BIT_DATA"), "grid('f.h5', 'v')"),
    "grid": ("HDF5", lambda path: write_netcdf(path, "NETCDF4"), "grid('f.h5', 'v')"),
    "gzip": ("text", lambda path: path.write_bytes(gzip.compress(TEXT)), "f.csv.gz"),
    "bgzip": ("text", lambda path: path.write_bytes(bgzip(TEXT, 100)), "f.csv.gz"),
}
# Each is (how to write it, HDF5's format). The last has a checksum on every byte that matters.
WRITTEN = {
    "contiguous": (write_group, None),
    "deflated": (lambda file: write_group(file, chunks=(16,), compression="gzip", shuffle=True), None),
    "strings": (write_strings, None),
    "chunked strings": (lambda file: write_group(file, {"w": WORDS}, chunks=(16,), compression="gzip"), None),
    "compound": (write_compound, None),
    "lists": (lambda file: write_sequences(file.create_group("t"), "v", LISTS, "i4"), None),
    "virtual": (write_virtual, None),
    "checked": (lambda file: write_group(file, chunks=(16,), fletcher32=True), ("v110", "v110")),
}
STORED = {
    "result": "formats/result-1.h5:/result",
    "result with times": "formats/result-2.h5:/result",
    "result with lists": "formats/result-2-lists.h5:/result",
    "anndata": "producers/anndata.h5ad:/obs",
    "astropy": "producers/astropy.h5:/catalogue",
    "netcdf": "producers/netcdf.nc:/",
    "pandas": "producers/pandas_alone.h5",
    "pandas fixed": "producers/pandas_fixed.h5:/frame",
}


def file_of(table):
    return "f.h5" if "f.h5" in table else table


class FlippedBits(RelmrTest):
    in_memory = True

    def launch(self, *args, **options):
        sanitizer = f"{os.environ.get('ASAN_OPTIONS', '')}:{EXCUSE_HDF5}"
        return super().launch(*args, env={"ASAN_OPTIONS": sanitizer}, **options)

    def make(self, layout):
        """Writes the sound file, and returns its TABLE."""
        if layout in OTHER_FORMATS:
            _, write, table = OTHER_FORMATS[layout]
            write(self.folder / file_of(table))
            return table
        if layout in STORED:
            file, colon, path = STORED[layout].partition(":")
            shutil.copy(ROOT / "tests" / file, self.folder / "f.h5")
            return f"f.h5{colon}{path}"
        write, versions = WRITTEN[layout]
        with h5py.File(self.folder / "f.h5", "w", libver=versions) as file:
            write(file)
        return "f.h5:/t"

    def flip_each(self, table, bits, exact):
        """Where a flip need not be seen (not `exact`), it may change values. Returns how many were refused."""
        file = self.folder / file_of(table)
        sound = file.read_bytes()
        rows = self.succeed("copy", table, "-o", "-").stdout
        refused = 0
        for bit in bits:
            damaged = bytearray(sound)
            damaged[bit // 8] ^= 1 << bit % 8
            file.write_bytes(damaged)
            with self.subTest(table, bit=bit):
                run = self.launch("copy", table, "-o", "-", timeout=HANG_SECONDS)
                errors = run.messages("error")
                self.assertEqual((run.status, len(errors)), (1, 1) if run.status else (0, 0), run.stderr)
                self.assertTrue(not errors or file.name in errors[0], errors)
                self.assertTrue(errors or not exact or run.stdout == rows, run.stderr)
                refused += len(errors)
        file.write_bytes(sound)
        return refused

    def sweep(self, flips):
        """Most bytes of a small file are unused zeros or blanks, so the flips go to those near other bytes."""
        refused = 0
        for layout in (
            *WRITTEN,
            *STORED,
            *(name for name, (needs, _, _) in OTHER_FORMATS.items() if has_format(needs)),
        ):
            table = self.make(layout)
            data = np.frombuffer((self.folder / file_of(table)).read_bytes(), "u1")
            used = np.flatnonzero(np.convolve((data != 0) & (data != ord(" ")), np.ones(9), "same"))
            rng = random.Random(f"{SEED} {layout}")
            with self.subTest(layout, seed=SEED):
                bits = [8 * int(rng.choice(used)) + rng.randrange(8) for _ in range(flips)]
                refused += self.flip_each(table, bits, exact=layout in ("checked", "gzip", "bgzip"))
        self.assertGreater(refused, flips)
