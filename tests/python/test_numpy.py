"""Arrays go in and come back equal, in this process and on other ranks."""

import datetime
import decimal

import numpy as np
import relmr
from support import WAYS, PackageTest, back

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
TIMES = [f"{kind}8[{unit}]" for kind in "Mm" for unit in ("s", "ms", "us", "ns")] + ["M8[D]", "m8[M]"]


def every_type(rows=5):
    columns = {name: np.array([np.iinfo(name).min, np.iinfo(name).max, 0, 1, 2], name) for name in INTEGERS}
    columns |= {name: np.array([-0.0, np.nan, np.inf, 6e-8, 1 / 3], name) for name in ("f2", "f4", "f8")}
    columns |= {name: np.array([-40000, 0, 1, 2, 70001]).view(name) for name in TIMES}
    columns["bool"] = np.array([True, False, True, True, False])
    columns["text"] = np.array(["", "Zürich", "a\0b", "\U0001f52d 星", "'; --"])
    columns["bytes"] = np.array([b"", b"\xff\xfe", b"a\0b", b"plain", b"x"])
    columns["ascii_bytes"] = np.array([b"a", b"b", b"c", b"d", b"e"])
    columns["objects"] = np.array(["a", "ends in NUL\0", "é", "", "z"], object)
    columns["position"] = np.arange(15, dtype="f4").reshape(5, 3)
    columns["tensor"] = np.arange(30, dtype="u8").reshape(5, 2, 3) + 2**63
    columns["flags"] = np.arange(10).reshape(5, 2) % 3 == 0
    columns["span"] = np.arange(10).reshape(5, 2).view("M8[D]")
    return {name: values[np.arange(rows) % 5] for name, values in columns.items()}


def objects(*values):
    array = np.empty(len(values), object)
    for index, value in enumerate(values):
        array[index] = value
    return array


class NumPy(PackageTest):
    def assert_equal(self, got, given):
        self.assertEqual(list(got), list(given))
        for name, values in given.items():
            with self.subTest(name):
                is_text = values.dtype.kind in "SU"
                self.assertEqual(
                    got[name].dtype.kind if is_text else got[name].dtype, values.dtype.kind if is_text else values.dtype
                )
                self.assertEqual(np.ma.isMaskedArray(got[name]), np.ma.is_masked(values))
                present = ~np.ma.getmaskarray(values)
                np.testing.assert_array_equal(~np.ma.getmaskarray(got[name]), present)
                np.testing.assert_array_equal(np.asarray(got[name])[present], np.asarray(values)[present])
                self.assertTrue(got[name].flags.writeable)

    def test_every_type_comes_back(self):
        for rows in (1, 5, 30011):
            for ranks in WAYS:
                self.assert_equal(back(every_type(rows), ranks).to_numpy(), every_type(rows))

    def test_a_table_without_rows_keeps_its_types(self):
        given = every_type(0)
        del given["objects"]
        for ranks in WAYS:
            self.assert_equal(back(given, ranks).to_numpy(), given)

    def test_masks_are_nulls(self):
        random = np.random.default_rng(1)
        given = {
            name: np.ma.array(values, mask=random.random(values.shape) < 0.3)
            for name, values in every_type(30011).items()
        }
        given["late"] = np.ma.masked_greater(np.arange(30011), 30000)
        for ranks in WAYS:
            self.assert_equal(back(given, ranks).to_numpy(), given)
            counts = back(given, ranks, "SELECT count(u8) AS a, count(text) AS b FROM t").to_numpy()
            self.assertEqual([counts["a"][0], counts["b"][0]], [given["u8"].count(), given["text"].count()])

    def test_types_survive_a_shuffle_another_query_and_a_file(self):
        given = every_type(1000) | {"row": np.arange(1000)}
        shuffled = back(given, 3, "SELECT a.* FROM t a JOIN t b USING (row) ORDER BY row", set={"join": "hash"})
        self.assert_equal(back(shuffled, 2).to_numpy(), given)
        shuffled.write(self.folder / "out.h5")
        changed = {"f2": "f4", "ascii_bytes": "U1"}  # what a file does not tell apart
        self.assert_equal(
            relmr.read("out.h5").to_numpy(), given | {name: given[name].astype(kind) for name, kind in changed.items()}
        )

    def test_views_other_byte_orders_and_structured_arrays(self):
        table = np.zeros(7, [("flag", "?"), ("id", ">i8"), ("pos", ">f4", (3,)), ("name", ">U3"), ("when", ">M8[s]")])
        table["id"], table["pos"], table["name"], table["when"] = (
            np.arange(7) - 2**62,
            np.arange(21).reshape(7, 3),
            "äb",
            5,
        )
        for ranks in WAYS:
            got = back(table[::-2], ranks).to_numpy()
            self.assertEqual(list(got), list(table.dtype.names))
            for name in got:
                np.testing.assert_array_equal(got[name], table[::-2][name])
        columns = np.asfortranarray(np.arange(6.0).reshape(3, 2))
        np.testing.assert_array_equal(back({"x": columns}, None).to_numpy()["x"], columns)

    def test_times_of_other_units_keep_their_instants_and_nat_is_null(self):
        for dtype in ("M8[Y]", "M8[M]", "M8[W]", "M8[h]", "M8[15m]", "m8[Y]", "m8[D]", "m8[m]"):
            given = np.array([3, -7, np.iinfo("i8").min]).view(dtype)
            got = back({"x": given}, None).to_numpy()["x"]
            self.assertEqual(got.mask.tolist(), [False, False, True])
            np.testing.assert_array_equal(got.data, given)
        with self.refused("no equal", 1):
            back({"x": np.array([1], "m8[ps]")}, None)

    def test_lists_are_arrays_of_arrays(self):
        given = objects(np.array([2**62 + 1, 2]), np.array([], "i8"), None, np.ma.array([5, 6, 7], mask=[0, 1, 0]))
        for ranks in WAYS:
            got = back({"x": given}, ranks).to_numpy()["x"]
            self.assertEqual(got.mask.tolist(), [False, False, True, False])
            self.assertEqual([got[row].tolist() for row in (0, 1, 3)], [[2**62 + 1, 2], [], [5, None, 7]])
            self.assertEqual(
                back({"x": given}, ranks, "SELECT len(x) AS n FROM t").to_numpy()["n"].tolist(), [2, 0, None, 3]
            )

    def test_python_values_are_exact(self):
        noon = datetime.datetime(2020, 3, 4, 12)
        given = {
            "signed": [2**63 - 1, None],
            "unsigned": [2**64 - 1, 1],
            "real": [1, 0.5],
            "flag": [None, True],
            "text": [None, "a"],
            "day": [datetime.date(1, 1, 1), None],
            "time": [noon, None],
            "wait": [None, datetime.timedelta(days=-1, microseconds=1)],
            "array": [[1, 2], [3, None]],
            "nothing": [None, None],
        }
        for ranks in WAYS:
            self.assertEqual({name: values.tolist() for name, values in back(given, ranks).to_numpy().items()}, given)
        zoned = noon.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
        self.assertEqual(back({"t": [zoned]}, None).to_numpy()["t"].tolist(), [noon.replace(hour=10)])

    def test_more_python_values(self):
        given = {"gaps": list(np.ma.array([1, 2], mask=[0, 1])), "money": [decimal.Decimal("0.07"), None]}
        given |= {"grids": [np.eye(2), None]}
        got = back(given, None).to_numpy()
        self.assertEqual([got[name].tolist() for name in ("gaps", "money")], [[1, None], [0.07, None]])
        self.assertEqual(got["grids"].tolist(), [[[1, 0], [0, 1]], [[None, None]] * 2])

    def test_objects_that_show_no_type_are_strings(self):
        for values in (objects(), objects(None)):
            self.assertEqual(len(back({"x": values}, None, "SELECT * FROM t WHERE x = 'a'")), 0)

    def test_a_column_without_a_type_fails_only_the_queries_that_need_it(self):
        odd = {
            "complex128": np.ones(2, complex),
            "int and str": [1, "a"],
            "neither int64": [-1, 2**63],
            "would round": [0.5, 2**60 + 1],
        }
        odd |= {
            "arrays of strings": np.full((2, 2), "a"),
            "lists of other": objects(["a"], ["b", "c"]),
            "surrogate": ["\ud800", ""],
        }
        odd |= {
            "no equal": [datetime.datetime(1500, 1, 1), np.datetime64(1, "ns")],
            "too long": [datetime.timedelta.max] * 2,
        }
        odd |= {"15 digits": [decimal.Decimal(2**60 + 1)] * 2}
        for mention, values in odd.items():
            for ranks in WAYS:
                self.assertEqual(len(back({"a": [1, 2], "b": values}, ranks, "SELECT a FROM t")), 2)
                with self.subTest(mention), self.refused(mention, 1):
                    back({"a": [1, 2], "b": values}, ranks)

    def test_one_long_string_does_not_pad_all_others(self):
        got = relmr.sql(
            "SELECT CASE WHEN i = 7 THEN $long ELSE 'a' END AS s FROM range(1000)", params={"long": "x" * 200000}
        )
        self.assertEqual(got.to_numpy()["s"].dtype, object)
        self.assertEqual(got.to_numpy()["s"][6:8].tolist(), ["a", "x" * 200000])

    def test_sums_past_int64_and_bytes_are_known_only_at_the_end(self):
        given = {"k": np.arange(400000) // 2, "v": np.r_[np.ones(399998, "u8"), np.array([2**63, 5], "u8")]}
        for ranks in WAYS:
            query = "SELECT sum(v) AS s, CASE WHEN k = 199999 THEN $odd ELSE 'a' END AS b FROM t GROUP BY k ORDER BY k"
            got = back(given, ranks, query, params={"odd": b"\xff"}).to_numpy()
            self.assertEqual(
                (got["s"][[0, -1]].tolist(), got["b"][[0, -1]].tolist()), ([2, 2**63 + 5], [b"a", b"\xff"])
            )

    def test_strings_of_any_length(self):
        if not hasattr(np, "dtypes") or not hasattr(np.dtypes, "StringDType"):
            self.skipTest("this NumPy has no such dtype")
        given = {
            "long": np.array(["a", "é" * 100, ""], "T"),
            "short": np.array(["a", "é", ""], "T"),
            "nul": np.array(["a\0", "", ""], "T"),
        }
        self.assert_equal(back(given, None).to_numpy(), given)
