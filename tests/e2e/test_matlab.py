"""MAT-files of version 7.3: one that hdf5storage wrote, and others that copy the structure of MATLAB's own."""

import contextlib
import json

import h5py
import numpy as np
from harness import ROOT
from sql_harness import SqlTest

CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}


def put(group, name, value, **options):
    """A variable of an array in MATLAB's shape, of a string or list of them, or of a tuple for a column of cells."""
    if isinstance(value, tuple):
        cells = group.file.require_group("#refs#")
        references = [put(cells, str(len(cells)), cell).ref for cell in value]
        array, kind = np.array(references, h5py.ref_dtype)[:, None], "cell"
    elif isinstance(value, (str, list)):
        lines = [value] if isinstance(value, str) else value
        array, kind = np.array([np.frombuffer(line.encode("utf-16-le"), "<u2") for line in lines]), "char"
    else:
        array = np.atleast_2d(value)
        kind = CLASSES.get(array.dtype.name, array.dtype.name if not array.dtype.names else "double")
    if array.size == 0:
        dataset = group.create_dataset(name, data=np.uint64(array.shape))
        dataset.attrs["MATLAB_empty"] = np.uint8(1)
    else:
        dataset = group.create_dataset(name, data=array.T.astype("u1") if kind == "logical" else array.T, **options)
    dataset.attrs["MATLAB_class"] = np.bytes_(kind)
    return dataset


def column(values, dtype=float):
    return np.array(values, dtype)[:, None]


class Matlab(SqlTest):
    @contextlib.contextmanager
    def mat_file(self, name):
        with h5py.File(self.folder / name, "w", userblock_size=512) as file:
            yield file
        with open(self.folder / name, "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64")

    def save(self, name, /, **variables):
        with self.mat_file(name) as file:
            for variable, value in variables.items():
                put(file, variable, value)
        return name

    def test_a_file_of_hdf5storage(self):
        file = ROOT / "tests" / "producers" / "hdf5storage.mat"
        expected = json.loads(file.with_suffix(".json").read_text())
        table = self.result("copy", file, ranks=2)
        self.assertEqual(table.names, list(expected))
        self.assert_rows(table, zip(*expected.values()), ordered=True)

    def test_rows_are_matlab_s_in_every_storage(self):
        rows, generator, arrays = 40_000, np.random.default_rng(1), {}
        with self.mat_file("a.mat") as file:
            for shape, dtype in (((rows, 1), "f8"), ((1, rows), "i2"), ((rows, 3), "f4"), ((rows, 2, 3), "u1")):
                chunks = tuple(min(extent, 7001 if extent == rows else 2) for extent in reversed(shape))
                storages = ({}, {"chunks": chunks, "compression": "gzip"}, {"chunks": chunks, "fletcher32": True})
                for storage in storages:
                    array = arrays[f"v{len(arrays):02}"] = generator.integers(0, 200, shape).astype(dtype)
                    put(file, f"v{len(arrays) - 1:02}", array, **storage)
        for where, chosen in (("rowid >= 0", slice(None)), ("rowid % 9001 = 17", slice(17, None, 9001))):
            self.succeed("select", "a.mat", "--where", where, "-o", "out.h5", "--overwrite", ranks=3)
            with h5py.File(self.folder / "out.h5") as file:
                for name, array in arrays.items():
                    np.testing.assert_array_equal(file["result"][name][:], array.squeeze()[chosen], name, strict=True)
                    self.assertNotIn("MATLAB_class", file["result"][name].attrs)

    def test_classes(self):
        self.save(
            "a.mat",
            flag=column([1, 0, 1], bool),
            padded=["ab  ", "é😀 ", "    "],
            word=("x ", "", np.zeros((0, 0))),
            worth=(np.zeros((0, 0)), np.float64(1.5), np.int8(2)),
            z=np.array([[(1, 2)], [(3, 4)], [(5, 6)]], [("real", "f8"), ("imag", "f8")]),
        )
        table = self.result("copy", "a.mat", ranks=2)
        self.assertEqual(table.names[:4], ["flag", "padded", "word", "worth"])
        expected = [(True, "ab", "x ", None, 1, 2), (False, "é😀", "", 1.5, 3, 4), (True, "", None, 2, 5, 6)]
        self.assert_rows(table, expected, ordered=True)
        self.assertEqual(table.dtypes["flag"], bool)
        self.assertEqual(self.result("copy", "a.mat:/word").column("word"), ["x ", "", None])

    def test_empty_arrays_have_no_rows(self):
        self.save("p0.mat", x=np.zeros((0, 1)), rate=np.float64(1))
        self.save("p1.mat", x=column([1, 2], "i1"), rate=np.float64(1))
        self.save("p2.mat", x=np.zeros((10, 0)), rate=np.float64(1))
        self.assertEqual(self.result("copy", "p?.mat", ranks=2).rows, [(1,), (2,)])
        self.assertEqual(self.result("sql", "SELECT count(*) FROM 'p2.mat:/x'").rows, [(0,)])

    def test_structs_are_tables_and_settings_are_no_rows(self):
        with self.mat_file("a.mat") as file:
            run = file.create_group("run")
            run.attrs["MATLAB_class"] = np.bytes_("struct")
            for name, value in {"x": ("a", "b"), "rate": np.float64(50), "gain": np.float64(2), "who": "me"}.items():
                put(run, name, value)
            sparse = run.create_group("s")
            sparse.attrs.update({"MATLAB_class": np.bytes_("double"), "MATLAB_sparse": np.uint64(2)})
            sparse["jc"] = np.uint64([0, 0])
        self.assertEqual(self.succeed("ls", "a.mat").stdout.count("a.mat:/"), 1)
        tables = self.answers(["SELECT * FROM 'a.mat'", "SELECT who, rate FROM 'a.mat'"])
        self.assertEqual([table.rows for _, table in tables], [[("a",), ("b",)], [("me", 50)]])
        self.refuse("sql", "SELECT s FROM 'a.mat'", status=1, mentions="sparse")

    def test_what_cannot_be_read_says_why(self):
        with self.mat_file("a.mat") as file:
            put(file, "mixed", ("a", np.float64(1)))
            put(file, "lists", (np.float64(1), np.float64([1, 2])))
            when = put(file, "born", column([0xDD000000, 2, 1, 1, 1, 1], "u4"))
            when.attrs.update({"MATLAB_class": np.bytes_("datetime"), "MATLAB_object_decode": np.int32(3)})
        for name, cause in (("mixed", "row 1 is a number"), ("lists", "row 1 is a cell"), ("*", "MATLAB datetime")):
            self.refuse("sql", f"SELECT {name} FROM 'a.mat'", status=1, mentions=cause)

    def test_the_attributes_mean_nothing_in_another_file(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            put(file, "x", column([1, 2]))
        self.assertEqual(self.result("copy", "a.h5:/x").rows, [((1, 2),)])
