"""Files in the layouts of other libraries. Those in tests/producers come with the values that they hold."""

import gzip
import json
import shutil

import h5py
import numpy as np
from harness import ROOT, RelmrTest, read_result

PRODUCERS = ROOT / "tests" / "producers"


def packed(words):
    """Arkouda's bytes and starts."""
    data = [word.encode() + b"\0" for word in words]
    return np.frombuffer(b"".join(data), np.uint8), np.cumsum([0, *map(len, data)])[:-1]


def write_locales(folder, name, labels, codes, locales):
    """An Arkouda categorical, whose arrays are each dealt out in blocks. The last label stands for a missing value."""

    def block(values, locale):
        return values[-(-locale * len(values) // locales) : -(-(locale + 1) * len(values) // locales)]

    for locale in range(locales):
        with h5py.File(folder / name.replace("*", f"{locale:04}"), "w") as file:
            file.attrs["File_Format"] = 1
            file["kind/categories/values"], starts = packed(block(labels, locale))
            file["kind/categories/segments"] = starts.astype(np.int64)
            file["kind/codes"] = np.int64(block(codes, locale))
            file["kind/NA_Codes"] = np.int64(block([len(labels) - 1], locale))
            file["kind"].attrs.update({"ObjType": 4, "arkouda_version": "2024"})


class Producers(RelmrTest):
    def unpack(self, name):
        (self.folder / name).write_bytes(gzip.decompress((PRODUCERS / f"{name}.gz").read_bytes()))
        return name

    def listed_types(self, table):
        lines = self.succeed("ls", table).stdout.splitlines()[1:]
        return {name.strip(): kind for name, kind in (line.rsplit("  ", 1) for line in lines)}

    def check_packed_file(self, name):
        """All its tables in one job."""
        tables = json.loads((PRODUCERS / name).with_suffix(".json").read_text())
        self.unpack(name)
        job = ""
        for path, columns in tables.items():
            names = ", ".join(f'"{column}"' for column in columns)
            job += f"COPY (SELECT {names} FROM '{name}:{path}') TO '{name}-{path[1:]}.h5';\n"
        self.succeed("sql", job, ranks=3)
        for path, columns in tables.items():
            with self.subTest(name, path=path):
                table = read_result(self.folder / f"{name}-{path[1:]}.h5")
                self.assert_rows(table, zip(*columns.values()), ordered=True)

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

    def test_vaex_times(self):
        stored = {"datetime64[D]": 18321, "datetime64[h]": 25, "datetime64[ns]": 1, "timedelta64[D]": 2}
        stored |= {"duration[ms]": 1500, "datetime64[M]": 601}
        with h5py.File(self.folder / "a.hdf5", "w") as file:
            file.create_group("table").attrs["type"] = "table"
            for number, (dtype, value) in enumerate(stored.items()):
                file[f"table/columns/c{number}/data"] = [value, -(1 << 63)]
                file[f"table/columns/c{number}/data"].attrs["dtype"] = dtype
        times = ("2020-02-29", "1970-01-02 01:00:00", "1970-01-01 00:00:00.000000001", "2 days", "00:00:01.5", "601")
        self.assertEqual(self.csv_result("copy", "a.hdf5").rows, [times, ("",) * 6])

    def test_a_file_with_one_real_table_needs_no_path(self):
        for name in ("pandas_alone.h5", "netcdf.nc", "astropy.h5"):
            with self.subTest(name):
                self.assert_rows(self.result("sql", f"SELECT count(*) FROM '{PRODUCERS / name}'"), [(7,)])

    def test_a_path_inside_a_layout_reads_what_is_stored(self):
        codes = self.result("copy", f"{PRODUCERS}/anndata.h5ad:/obs/cell_type/codes")
        self.assert_rows(codes, [(2,), (0,), (-1,), (2,), (1,), (0,), (2,)], ordered=True)
        self.assertEqual(self.result("copy", f"{PRODUCERS}/netcdf.nc:/packed").dtypes["packed"], np.int16)

    def test_pandas_objects(self):
        self.check_packed_file("pandas_objects.h5")
        types = [kind.split(",")[0] for kind in self.listed_types("pandas_objects.h5:/frame").values()]
        self.assertEqual(types, ["int64", *["string"] * 4, "bool", "int64", "float64", "date", "int64"])

    def test_pandas_times(self):
        for name in ("pandas_fixed_times.h5", "pandas_table_times.h5"):
            self.check_packed_file(name)
            for column, kind in list(self.listed_types(f"{name}:/columns").items())[:-1]:
                stem, unit = column.split("_")
                self.assertTrue(kind.startswith(f"{'interval' if stem == 'lag' else 'timestamp'}({unit})"), kind)
                self.assertEqual("in UTC" in kind, stem == "zoned")
            listing = self.succeed("ls", name).stdout
            for kind in ("index  timestamp(ms)", "index  interval(s)", "at   timestamp(ns)", "[Q-JAN]", "[2W-TUE]"):
                self.assertIn(kind, listing)
        names = self.csv_result("copy", "pandas_fixed_times.h5:/time_labels").names
        self.assertEqual(names, ["2020-02-29 12:30:00", "1969-12-31 23:59:59"])

    def test_periods_meet_only_those_of_their_frequency(self):
        name, old = self.unpack("pandas_fixed_times.h5"), self.unpack("pandas_python2.h5")
        joined = self.result("join", f"{name}:/by_fiscal_quarter", f"{old}:/table", "--on", "index")
        self.assertEqual(sorted(joined.column("index")), [203, 204])
        run = self.launch("join", f"{name}:/by_quarter", f"{old}:/table", "--on", "index")
        self.assertNotEqual(run.status, 0)
        self.assertRegex(run.stderr, "Q-DEC.*Q-JAN|Q-JAN.*Q-DEC")

    def test_pandas_of_python_2(self):
        table = self.csv_result("copy", self.unpack("pandas_python2.h5") + ":/fixed")
        first = ("203", "ash", "élm", str(1 << 40), "2020-02-29 12:30:00", "2020-02-29 11:30:00", "00:00:00")
        self.assertEqual(table.rows, [first, ("204", "", "ash", "", "", "", "")])

    def test_ordered_categories(self):
        table = self.unpack("pandas_table_times.h5") + ":/ordered"
        extremes = ", ".join(
            f'min("{name}"), max("{name}")' for name in ("grade", "unordered", "rising", "falling", "at", "backwards")
        )
        early, late = "1969-12-31 23:59:59", "2020-02-29 12:30:00"
        self.assertEqual(
            self.csv_result("sql", f"SELECT {extremes} FROM '{table}'", ranks=2).rows,
            [("low", "high", "high", "low", "9", "10", "100", "9", early, late, late, early)],
        )
        stored = self.result("copy", table, "--columns", "falling", "--type", "falling=int64")
        self.assertEqual(stored.column("falling"), [10, 9, 100])
        query = f"SELECT DISTINCT stage FROM '{PRODUCERS}/anndata.h5ad:/obs' WHERE stage > 'G1' ORDER BY stage"
        self.assertEqual(self.csv_result("sql", query).column("stage"), ["S", "G2"])

    def test_an_order_of_too_many_labels_is_refused(self):
        shutil.copy(PRODUCERS / "anndata.h5ad", self.folder)
        with h5py.File(self.folder / "anndata.h5ad", "a") as file:
            del file["obs/stage/categories"]
            file["obs/stage/categories"] = np.arange(65537)[::-1].astype("S5")
        self.assertEqual(self.csv_result("copy", "anndata.h5ad:/obs").column("stage")[:2], ["65536", "65535"])
        run = self.launch("sql", "SELECT max(stage) FROM 'anndata.h5ad:/obs'")
        self.assertNotEqual(run.status, 0)
        self.assertIn("order", run.stderr)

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
            obs["__categories/kind"].attrs["ordered"] = True
        self.assertIn("ordered", self.listed_types("a.h5ad:/obs")["kind"])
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

    def test_arkouda_times(self):
        with h5py.File(self.folder / "a_LOCALE0000", "w") as file:
            for name, kind in {"at": 7, "lag": 8}.items():
                file[name] = [1_500_000_000, -(1 << 63)]
                file[name].attrs.update({"ObjType": kind, "arkouda_version": "2024"})
        self.assertEqual(self.csv_result("copy", "a_LOCALE*").rows, [("1970-01-01 00:00:01.5", "00:00:01.5"), ("", "")])

    def test_arkouda_deals_labels_out_over_locales(self):
        pets, trees, codes = ["cat", "dog", "eel", "fox", "N/A"], ["ash", "elm", "N/A"], [3, 0, 4, 2, 1, 0]
        write_locales(self.folder, "pets_LOCALE*.h5", pets, codes, 3)
        write_locales(self.folder, "trees_LOCALE*.h5", trees, [1, 2, 0], 5)
        expected = ["fox", "cat", None, "eel", "dog", "cat", "elm", None, "ash"]
        for ranks in (None, 4):
            self.assertEqual(self.result("copy", "*_LOCALE*", ranks=ranks).column("kind"), expected)
        self.assertEqual(self.result("copy", "pets_LOCALE0001.h5:/kind").column("kind"), [None, "eel"])
        (self.folder / "pets_LOCALE0001.h5").rename(self.folder / "renamed.h5")
        self.refuse("select", "pets_LOCALE*", status=1, mentions=['"kind"', "pets_LOCALE0001.h5"], ranks=2)
        self.refuse("select", "renamed.h5", status=1, mentions="several locales")

    def test_arkouda_files_that_were_saved_apart_keep_their_own_labels(self):
        for number, label in enumerate(["ash", "elm"]):
            write_locales(self.folder, "one_LOCALE*", [label, "N/A"], [0, 1], 1)
            (self.folder / "one_LOCALE0000").rename(self.folder / f"both_LOCALE000{number}")
        self.assertEqual(self.result("copy", "both_LOCALE*").column("kind"), ["ash", None, "elm", None])
