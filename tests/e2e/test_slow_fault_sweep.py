"""Fails every allocation, read and write in turn, on the first rank and on another."""

import gzip

import h5py
import netCDF4
import numpy as np
from astropy.io import fits
from fault_sweep import A, B, FaultSweep
from harness import needs_format
from table_files import bgzip, column, ragged, table, write_sequences

JOIN = "SELECT v, s, w FROM a FULL JOIN b ON a.k = b.k"
STEP = "SELECT a.v % 5, a.s FROM r JOIN a ON a.k = r.n"
RECURSION = f"WITH RECURSIVE r(n, s) AS (SELECT k, w FROM b WHERE k < 5 UNION {STEP}) SELECT * FROM r"


class Sweep(FaultSweep):
    def test_join(self):
        self.sweep(JOIN, "skew=off")

    def test_join_whose_rounds_overlap(self):
        self.sweep(JOIN, "join=hash", "overlap=on", "round_bytes=4K", ranks=[2])

    def test_heavy_keys_that_spill(self):
        self.sweep(JOIN, "skew=always", "spill=always", "work_bytes=1K", ranks=[2])

    def test_joins_that_are_reordered_and_broadcast(self):
        self.sweep("SELECT a.v, c.w FROM a, b, b AS c WHERE a.k = b.k AND a.v = c.k AND b.w <> 'name 1'", ranks=[0])

    def test_recursion(self):
        self.sweep(RECURSION, ranks=[0])

    def test_recursion_that_spills(self):
        self.sweep(RECURSION, "spill=always", "work_bytes=1K", ranks=[2])

    def test_multiway_join_in_pieces(self):
        query = "SELECT a.v, b.w, c.s FROM a, b, a AS c WHERE a.k = b.k AND b.k = c.v AND c.s = a.s AND a.v <> c.v"
        self.sweep(query, "join=shares", "spill=always", "work_bytes=1K", ranks=[2])

    def test_sort_that_spills(self):
        self.sweep("SELECT * FROM a ORDER BY s DESC, v", "spill=always")

    def test_grouping_to_text(self):
        self.sweep("SELECT k, sum(v), min(s), count(DISTINCT s) FROM a GROUP BY k", suffix="csv")

    def test_set_operation_and_limit(self):
        self.sweep("SELECT v FROM a EXCEPT SELECT k FROM b ORDER BY v LIMIT 20", ranks=[2])

    def test_compressed_result(self):
        self.sweep(JOIN, "spill=always", suffix="gzip.h5")

    def test_gzip_text_in_and_out(self):
        text = ("k,w\n" + "".join(f"{k},{w}\n" for k, w in zip(*B.values()))).encode()
        (self.folder / "b1.csv.gz").write_bytes(gzip.compress(text))
        (self.folder / "b2.csv.gz").write_bytes(bgzip(text, 300))
        self.views["b"] = "SELECT * FROM 'b1.csv.gz' INTERSECT ALL SELECT * FROM 'b2.csv.gz'"
        self.sweep("SELECT * FROM b", "text_bytes=300", suffix="csv.gz")

    def test_grid_attributes_and_lists(self):
        with h5py.File(self.folder / "g.h5", "w") as file:
            file.create_dataset("v", data=np.reshape(A["v"], (20, 20)), chunks=(7, 9), compression="gzip")
            file["y"] = np.arange(20.0)
            file["y"].make_scale()
            file["v"].dims[0].attach_scale(file["y"])
            file.attrs["unit"] = 1
            write_sequences(file.create_group("t"), "ks", [[k, 0] for k in B["k"]], "i4")
        unit = "(SELECT unit FROM attributes('g.h5'))"
        self.views["a"] = f"SELECT v * {unit} AS v FROM grid('g.h5', 'v') WHERE y >= 0"
        self.views["b"] = "SELECT list_sum(ks) AS k FROM 'g.h5:/t'"
        self.sweep("SELECT v FROM a UNION ALL SELECT k FROM b")

    def test_periods_of_a_grid(self):
        with h5py.File(self.folder / "g.h5", "w") as file:
            file["v"] = np.reshape(A["v"], (20, 20))
        self.views["a"] = "SELECT i0 * 20 + i1 + 1 AS n, i0 // 5 AS period, v FROM grid('g.h5', 'v')"
        self.oracle.executescript(
            "ALTER TABLE a RENAME TO t; CREATE VIEW a AS SELECT rowid AS n, (rowid - 1) / 100 AS period, v FROM t"
        )
        query = "SELECT period, n % 20, sum(v) FROM a GROUP BY 1, 2"
        self.sweep(query, "order=always", "work_bytes=1K")

    @needs_format("FITS")
    def test_fits(self):
        columns = column("ks", "PJ()", ragged([[k, 0] for k in B["k"]], "i4")), column("w", "9A", B["w"])
        fits.HDUList([fits.PrimaryHDU(), table("B", *columns)]).writeto(self.folder / "b.fits")
        self.views["b"] = "SELECT ks[0] AS k, w FROM 'b.fits'"
        self.sweep("SELECT * FROM b")

    @needs_format("classic netCDF")
    def test_classic_netcdf(self):
        with netCDF4.Dataset(self.folder / "a.nc", "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("y", None)
            file.createDimension("x", 20)
            file.createVariable("v", "i4", ("y", "x"))[:] = np.reshape(A["v"], (20, 20))
        self.views["a"] = "SELECT v FROM grid('a.nc', 'v') INTERSECT SELECT unnest(v) FROM 'a.nc'"
        self.sweep("SELECT v FROM a")
