"""Files in the layouts of other libraries. Those in tests/producers come with what their own library reads back."""

import json
import shutil

import h5py
import numpy as np
from harness import ROOT, RelmrTest

PRODUCERS = ROOT / "tests" / "producers"


def packed(words):
    """Arkouda's bytes and starts."""
    data = [word.encode() + b"\0" for word in words]
    return np.frombuffer(b"".join(data), np.uint8), np.cumsum([0, *map(len, data)])[:-1]


class Producers(RelmrTest):
    def check_file(self, name, layout):
        file = PRODUCERS / name
        listing = self.succeed("ls", file).stdout
        for path, columns in json.loads(file.with_suffix(".json").read_text()).items():
            self.assertRegex(listing, f"{name}:{path}  .*\\({layout}\\)")
            names = ",".join(f'"{column}"' for column in columns)
            for ranks in (None, 3):
                with self.subTest(path, ranks=ranks):
                    table = self.result("copy", f"{file}:{path}", "--columns", names, ranks=ranks)
                    self.assert_rows(table, zip(*columns.values()), ordered=True)
            star = self.csv_result("copy", f"{file}:{path}").names
            self.assertEqual(
                [column for column in dict.fromkeys(name.split("[")[0] for name in star) if column != "index"],
                [column for column in columns if column != "index"],
            )

    def test_pandas_fixed(self):
        self.check_file("pandas_fixed.h5", "pandas fixed format")

    def test_pandas_table(self):
        self.check_file("pandas_table.h5", "pandas table format")

    def test_anndata(self):
        self.check_file("anndata.h5ad", "AnnData")

    def test_netcdf(self):
        self.check_file("netcdf.nc", "netCDF-4")

    def test_astropy(self):
        self.check_file("astropy.h5", "astropy table")

    def test_vaex(self):
        """conda-forge lacks vaex's HDF5 writer, so this file copies the structure of one that it wrote."""
        with h5py.File(self.folder / "a.hdf5", "w") as file:
            columns = file.create_group("table/columns")
            columns.parent.attrs["type"] = "table"
            columns.attrs["column_order"] = "word,masked,arrow"
            columns["word/data"], columns["word/indices"] = np.frombuffer(b"abcde", "S1"), np.int32([0, 2, 2, 2, 5])
            columns["word/data"].attrs["dtype"] = "str"
            columns["word/null_bitmap"] = np.uint8([0b1101])
            columns["masked/data"], columns["masked/mask"] = [0.5, 1.5, 2.5, 3.5], [True, False, False, False]
            columns["arrow/data"], columns["arrow/null_bitmap"] = [1, 2, 3, 4], np.uint8([0b0111])
        expected = [("ab", None, 1), (None, 1.5, 2), ("", 2.5, 3), ("cde", 3.5, None)]
        self.assert_rows(self.result("copy", "a.hdf5", ranks=3), expected, ordered=True)

    def test_a_file_with_one_real_table_needs_no_path(self):
        for name in ("pandas_alone.h5", "netcdf.nc", "astropy.h5"):
            with self.subTest(name):
                self.assert_rows(self.result("sql", f"SELECT count(*) FROM '{PRODUCERS / name}'"), [(7,)])

    def test_a_path_inside_a_layout_reads_what_is_stored(self):
        codes = self.result("copy", f"{PRODUCERS}/anndata.h5ad:/obs/cell_type/codes")
        self.assert_rows(codes, [(2,), (0,), (-1,), (2,), (1,), (0,), (2,)], ordered=True)
        self.assertEqual(self.result("copy", f"{PRODUCERS}/netcdf.nc:/packed").dtypes["packed"], np.int16)

    def test_ls_shows_the_unit_of_times(self):
        listing = self.succeed("ls", f"{PRODUCERS}/pandas_table.h5:/frame").stdout
        for note in ("datetime64[us]", "datetime64[ns] in UTC", "timedelta64[ms]"):
            self.assertIn(note, listing)

    def test_a_pickle_is_never_run(self):
        shutil.copy(PRODUCERS / "pandas_alone.h5", self.folder)
        for pickle in (b"cos\nsystem\n(Vtouch ran\ntR.", b"(lp0\n", b"(" * 100_000 + b".", b"(lp0\ng0\na."):
            with self.subTest(pickle[:20]), h5py.File(self.folder / "pandas_alone.h5", "a") as file:
                file["df"].attrs["values_cols"] = np.bytes_(pickle[:60_000])
                file.close()
                self.refuse("select", "pandas_alone.h5", status=1, mentions="values_cols")
        self.assertFalse((self.folder / "ran").exists())

    def test_pieces_keep_their_own_categories(self):
        for piece in "12":
            shutil.copy(PRODUCERS / "anndata.h5ad", self.folder / f"{piece}.h5ad")
        with h5py.File(self.folder / "2.h5ad", "a") as file:
            file["obs/cell_type/categories"][:] = ["T", "B", "mast"]
        query = "SELECT cell_type, count(*) FROM '*.h5ad:/obs' GROUP BY 1"
        self.assert_rows(self.result("sql", query, ranks=3), [("T", 5), ("B", 3), ("NK", 1), ("mast", 3), (None, 2)])

    def test_a_code_without_a_category_is_an_error(self):
        shutil.copy(PRODUCERS / "anndata.h5ad", self.folder)
        with h5py.File(self.folder / "anndata.h5ad", "a") as file:
            file["obs/cell_type/codes"][4] = 3
        self.refuse("select", "anndata.h5ad:/obs", status=1, mentions=["cell_type", "row 4", "3 categories"], ranks=2)

    def test_anndata_0_7_refers_to_its_categories(self):
        with h5py.File(self.folder / "a.h5ad", "w") as file:
            obs = file.create_group("obs")
            obs.attrs.update({"encoding-type": "dataframe", "_index": "_index", "column-order": ["kind"]})
            obs["_index"] = ["a", "b", "c"]
            obs["__categories/kind"] = ["x", "y"]
            obs["kind"] = np.array([1, -1, 0], np.int8)
            obs["kind"].attrs["categories"] = obs["__categories/kind"].ref
        self.assert_rows(self.result("copy", "a.h5ad"), [("a", "y"), ("b", None), ("c", "x")])

    def test_older_anndata_gives_codes_and_a_warning(self):
        with h5py.File(self.folder / "a.h5ad", "w") as file:
            file["obs"] = np.array([(b"a", 1), (b"b", 0)], [("index", "S1"), ("phase", "i1")])
            file["var"] = np.array([(b"g",)], [("index", "S1")])
            file["uns/phase_categories"] = np.array([b"G1", b"S"])
        run = self.succeed("copy", "a.h5ad:/obs", "-o", "-", ranks=2)
        self.assertEqual(run.stdout, "index,phase\na,1\nb,0\n")
        (warning,) = run.messages("warning")
        self.assertIn('codes: "phase"', warning)

    def test_netcdf_dimensions_of_one_length_stay_apart(self):
        with h5py.File(self.folder / "grid.nc", "w") as file:
            for number, (dimension, variables) in enumerate({"x": ["u", "v"], "y": ["w"]}.items()):
                file[dimension] = [number, 5]
                file[dimension].make_scale(dimension)
                file[dimension].attrs["_Netcdf4Dimid"] = number
                for name in variables:
                    file[name] = [7, 8]
                    file[name].dims[0].attach_scale(file[dimension])
        run = self.succeed("copy", "grid.nc", "-o", "-")
        self.assertEqual(run.stdout, "u,v,x\n7,7,0\n8,8,5\n")
        self.assertEqual(len(run.messages("warning")), 1)

    def test_arkouda(self):
        """Arkouda writes through a server, so this file follows its documented format."""
        words = ["one", "", "three", "fünf"]
        with h5py.File(self.folder / "a_LOCALE0000", "w") as file:
            file["word/values"], file["word/segments"] = packed(words)
            file["kind/categories/values"], file["kind/categories/segments"] = packed(["x", "y", "N/A"])
            file["kind/codes"], file["kind/NA_Codes"] = [1, 2, 0, 1], [2]
            file["flag"] = [0, 1, 1, 0]
            for name, kind in {"word": 2, "kind": 4, "flag": 1}.items():
                file[name].attrs.update({"ObjType": kind, "arkouda_version": "2024"})
            file["flag"].attrs["isBool"] = 1
        expected = zip([False, True, True, False], ["y", None, "x", "y"], words)
        self.assert_rows(self.result("copy", "a_LOCALE*", ranks=3), expected, ordered=True)
        self.assertEqual(self.result("copy", "a_LOCALE0000:/word").column("word"), words)
