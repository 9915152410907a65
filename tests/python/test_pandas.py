"""Frames go in and come back equal, with or without pyarrow."""

import datetime

import numpy as np
import relmr
from harness import ROOT
from support import WAYS, PackageTest, back, needs, optional

pd = optional("pandas")
pa = optional("pyarrow")


def every_type():
    moments = pd.to_datetime(["2020-03-29 00:30:00.000000001", None, "1900-01-01 00:00:00.000000000"])
    frame = pd.DataFrame(
        {
            "int": [2**63 - 1, -(2**63), 0],
            "small": np.array([1, 2, 3], "u1"),
            "nullable": pd.array([2**62 + 1, None, -1], "Int64"),
            "unsigned": pd.array([2**64 - 1, None, 0], "UInt64"),
            "whole": pd.array([1, 2, 3], "Int16"),
            "real": [0.1, np.nan, np.inf],
            "single": np.array([0.1, np.nan, 1], "f4"),
            "half": np.array([0.1, np.nan, 1], "f2"),
            "masked_real": pd.array([0.5, None, 1], "Float32"),
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False], "boolean"),
            "text": ["é", None, ""],
            "objects": pd.Series(["a", None, "b"], dtype=object),
            "string": pd.array(["a", None, "b"], "string[python]"),
            "bytes": [b"a", None, b"\xff"],
            "kind": pd.Categorical(["z", None, "a"], ["z", "unused", "a"]),
            "grade": pd.Categorical(["mid", "low", None], ["low", "mid", "high"], ordered=True),
            "time": moments,
            "paris": moments.tz_localize("UTC").tz_convert("Europe/Paris"),
            "utc": moments.tz_localize("UTC"),
            "offset": moments.tz_localize(datetime.timezone(-datetime.timedelta(hours=3, minutes=30))),
            "wait": pd.to_timedelta([1, None, -(10**15)]),
            "day": [datetime.date(2020, 2, 29), None, datetime.date(1, 1, 1)],
            "month": pd.PeriodIndex(["2020-01", None, "1969-12"], freq="M"),
            "list": [np.array([1.5, 2]), None, np.array([])],
        }
    )
    if pa:
        frame["arrow"] = pd.array([1, None, 2**62 + 1], pd.ArrowDtype(pa.int64()))
        frame["arrow_text"] = pd.array(["a", None, ""], "string[pyarrow]")
        frame["array"] = pd.array([[1, 2], None, [3, None]], pd.ArrowDtype(pa.list_(pa.float32(), 2)))
        frame["seconds"] = frame["time"].dt.floor("s").astype("M8[s]")
    return frame


@needs(pd)
class Pandas(PackageTest):
    def test_every_type_comes_back(self):
        for rows in (3, 20000):
            given = every_type().iloc[np.arange(rows) % 3].reset_index(drop=True)
            for ranks in WAYS:
                got = back(given, ranks).to_pandas()
                lists = [[None if row is None else row.tolist() for row in frame["list"]] for frame in (got, given)]
                self.assertEqual(*lists)
                pd.testing.assert_frame_equal(got.drop(columns="list"), given.drop(columns="list"), check_exact=True)

    def test_an_empty_result_keeps_its_dtypes(self):
        for ranks in WAYS:
            pd.testing.assert_frame_equal(
                back(every_type(), ranks, "SELECT * FROM t WHERE int = 5").to_pandas(),
                every_type().iloc[:0],
                check_index_type=False,
            )

    def test_nan_is_null_and_new_nulls_keep_integers_exact(self):
        query = """SELECT b.int, b.flag, (SELECT count(real) FROM t) AS n
            FROM t a LEFT JOIN t b ON a.small = b.small + 2 ORDER BY a.small"""
        got = back(every_type(), None, query).to_pandas()
        self.assertEqual(got.dtypes.astype(str).tolist()[:2], ["Int64", "boolean"])
        self.assertEqual(got["int"].tolist(), [pd.NA, pd.NA, 2**63 - 1])
        self.assertEqual(got["n"][0], 2)

    def test_categories_keep_their_order_through_a_query(self):
        for ranks in WAYS:
            got = back(
                every_type(), ranks, "SELECT grade, max(grade) AS top FROM t WHERE grade >= 'low' GROUP BY 1 ORDER BY 1"
            ).to_pandas()
            self.assertEqual(got["grade"].tolist(), ["low", "mid"])
            self.assertEqual(got.dtypes.tolist(), [every_type()["grade"].dtype] * 2)

    def test_new_labels_follow_the_known_ones(self):
        query = "SELECT kind FROM t UNION ALL SELECT CAST(999 - i AS VARCHAR) FROM range(300)"
        for ranks in WAYS:
            got = back(every_type(), ranks, query).to_pandas()["kind"]
            self.assertEqual(got.cat.categories.tolist(), ["z", "unused", "a", *map(str, range(700, 1000))])
            self.assertEqual(sorted(got.dropna()), [*map(str, range(700, 1000)), "a", "z"])

    def test_categories_of_other_values(self):
        given = pd.DataFrame({"bin": pd.cut([15, 2, 150], [0, 5, 20, 200]), "n": pd.Categorical([7, None, 2**62 + 1])})
        given["down"] = pd.Categorical([1, 2, 3], [3, 2, 1], ordered=True)
        given["n"] = pd.Categorical.from_codes([0, -1, 1], [7, 2**62 + 1])
        for ranks in WAYS:
            got = back(given, ranks, "SELECT * FROM t ORDER BY bin").to_pandas()
            self.assertEqual(got["bin"].tolist(), ["(0, 5]", "(5, 20]", "(20, 200]"])
            self.assertEqual(got["n"].tolist(), [pd.NA, 7, 2**62 + 1])
            self.assertEqual(back(given, ranks, "SELECT min(down) AS m FROM t").to_pandas()["m"][0], "3")

    def test_a_file_s_categories_arrive_as_such(self):
        got = relmr.read(f"{ROOT}/tests/producers/anndata.h5ad:/obs").to_pandas()
        listed = relmr.ls(f"{ROOT}/tests/producers/anndata.h5ad:/obs").splitlines()
        names = [line.split()[0] for line in listed if "string" in line and "categories" in line]
        self.assertTrue(names)
        self.assertEqual(got.select_dtypes("category").columns.tolist(), names)

    def test_only_a_named_index_is_a_column(self):
        frame = pd.DataFrame({"k": [1, 1, 2], 7: [1.0, 2, 4]})
        self.assertEqual(back(frame[frame.k == 1], None).columns, ["k", "7"])
        self.assertEqual(
            back(frame.groupby("k")[7].sum(), None).to_pandas().to_dict("list"), {"k": [1, 2], "7": [3, 4]}
        )

    def test_an_index_and_a_column_of_one_name(self):
        frame = pd.DataFrame({"k": [5, 5, 7]})
        self.assertEqual(back(frame.set_index("k", drop=False), None).columns, ["k"])
        with self.refused("two fields named 'k'"):
            back(frame.groupby("k").k.count(), None)

    def test_its_missing_values_and_its_own_results_are_read(self):
        late = datetime.datetime(9999, 12, 31)
        got = back({"t": [late, pd.NaT], "n": [1, pd.NA]}, None).to_numpy()
        self.assertEqual((got["t"].tolist(), got["n"].tolist()), ([late, None], [1, None]))
        given = {"months": np.array([3, -1], "m8[M]"), "grids": np.arange(8).reshape(2, 2, 2)}
        np.testing.assert_equal(back(back(given, None).to_pandas(), None).to_numpy(), given)
        self.assertEqual(
            back(every_type(), None, "SELECT max(month) AS m FROM t").to_pandas()["m"][0], pd.Period("2020-01")
        )

    def test_units_arrays_and_months(self):
        got = relmr.read(f"{ROOT}/data/snap_098.0.h5:/PartType1", columns=["Coordinates"], limit=2)
        frame = got.to_pandas()
        self.assertEqual(frame.attrs, {"units": {"Coordinates": "Mpc"}})
        np.testing.assert_array_equal(np.array(frame["Coordinates"].tolist(), "f4"), got.to_numpy()["Coordinates"])
        self.assertEqual(back(frame, None).units, {"Coordinates": "Mpc"})
        months = relmr.sql("SELECT INTERVAL 3 MONTH AS m, DATE '2020-03-04' AS d").to_pandas()
        self.assertEqual(months["d"][0] + months["m"][0], pd.Timestamp("2020-06-04"))

    def test_a_frame_is_the_caller_s_own(self):
        result = relmr.sql("SELECT i FROM range(3)")
        frame = result.to_pandas()
        frame.loc[0, "i"] = 9
        self.assertEqual(result.to_pandas()["i"].tolist(), [0, 1, 2])
