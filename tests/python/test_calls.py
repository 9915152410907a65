"""Parameters, options, errors, and what a result can do."""

import contextlib
import datetime
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import relmr
from harness import ROOT, needs_format
from support import WAYS, PackageTest, back


def value_of(query, ranks=None, **params):
    (column,) = relmr.sql(query, params=params, ranks=ranks).to_numpy().values()
    return column.tolist()[0]


class Parameters(PackageTest):
    def test_a_value_comes_back_as_it_is(self):
        strings = [
            "5",
            "007",
            "1e3",
            "NULL",
            "",
            "'; DROP VIEW v; --",
            "$x",
            "a=b:c",
            "a\0b",
            "--help",
            "é\n",
            "x" * 300000,
        ]
        numbers = [0, -(2**63), 2**64 - 1, 0.1, -0.0, 1e300, 5e-324, 3.0, float("inf"), float("nan"), True, None]
        times = [datetime.date(1, 1, 1), datetime.datetime(2020, 3, 4, 5, 6, 7, 8), datetime.timedelta(-1, 0, 1)]
        values = [*strings, *numbers, *times, b"\xff\0", [1, 2], [0.5, float("inf")], [True]]
        query = "SELECT " + ", ".join(f"$p{i} AS c{i}" for i in range(len(values)))
        for ranks in WAYS:
            got = relmr.sql(query, params={f"p{i}": value for i, value in enumerate(values)}, ranks=ranks).to_numpy()
            self.assertEqual([repr(column.tolist()[0]) for column in got.values()], list(map(repr, values)))

    def test_numpy_s_scalars(self):
        for value in (
            np.uint64(2**63),
            np.float32(0.1),
            np.bool_(False),
            np.datetime64(10**18 + 1, "ns"),
            np.timedelta64(3, "M"),
            np.str_("1"),
        ):
            self.assertEqual(relmr.sql("SELECT $x AS x", params={"x": value}).to_numpy()["x"][0], value)
        self.assertIsNone(value_of("SELECT $x", x=np.datetime64("NaT", "s")))

    def test_floats_are_no_decimal_literals(self):
        self.assertEqual(value_of("SELECT $a + $b", a=0.1, b=0.2), 0.1 + 0.2)
        self.assertEqual(
            len(back({"x": np.array([0.1], "f4")}, None, "SELECT * FROM t WHERE x = $a", params={"a": 0.1})), 1
        )

    def test_tables_outputs_and_limits(self):
        relmr.sql("COPY (SELECT i FROM range(9) LIMIT $n) TO $file", params={"n": 4, "file": Path("it's.h5")})
        self.assertEqual(value_of("SELECT count(*) FROM $file", file="it's.h5"), 4)
        with self.refused("must be text"):
            relmr.sql("SELECT * FROM $file", params={"file": None})

    def test_what_is_no_value_is_refused(self):
        for value in ({}, object(), ["a"], [], 1j, [[1]]):
            with self.subTest(value), self.refused("the parameter 'x'"):
                relmr.sql("SELECT $x", params={"x": value})
        with self.refused("cannot name a parameter"):
            relmr.sql("SELECT $x", params={"x:int8": 1})


class Calls(PackageTest):
    def test_options_are_the_command_s(self):
        Path("t.txt").write_text("007|-99|5\n8|2|-1\n")
        for ranks in WAYS:
            got = relmr.read(
                "t.txt",
                ranks=ranks,
                header=False,
                delimiter="|",
                null={"c1": -99, "c2": np.array([-1, 5])},
                type={"c0": str},
                limit=1,
                set=["join=hash"],
                memory="64M",
                stats=Path("stats.json"),
                overwrite=True,
                quiet=True,
                skip=None,
            )
            self.assertEqual([values.tolist() for values in got.to_numpy().values()], [["007"], [None], [None]])
            self.assertEqual(json.loads(Path("stats.json").read_text())["ranks"], ranks or 1)
        self.assertEqual(
            relmr.read({'a,"b"': [1, 2], "c": [3, 4]}, columns=['a,"b"'], where="c = 4").to_numpy()['a,"b"'], [2]
        )

    def test_errors_are_the_command_s(self):
        for query, status in (
            ("SELECT nope", 2),
            ("SELECT * FROM 'none.h5'", 1),
            ("SELECT CAST(i AS TINYINT) FROM range(999)", 1),
        ):
            said = self.launch("sql", query).stderr.removeprefix("relmr: error: ").rstrip()
            with self.refused(said, status):
                relmr.sql(query)
            with self.refused(said[:15], status):
                relmr.sql(query, ranks=3)

    def test_wrong_calls(self):
        calls = {
            "did you mean --memory": lambda: relmr.sql("SELECT 1", memroy="1G"),
            "does not apply to sql": lambda: relmr.sql("SELECT 1", where="true"),
            "ranks= takes": lambda: relmr.sql("SELECT 1", ranks=0),
            "use ranks=": lambda: relmr.sql("SELECT 1", rank=2),
            "name of a file": lambda: relmr.sql("SELECT 1").write(None),
            "second query": lambda: relmr.sql("SELECT 1; SELECT 2"),
            "holds a NUL": lambda: relmr.sql("SELECT 1\0 garbage"),
            "the query is a int": lambda: relmr.sql(5),
            "the table 't' is a list": lambda: back([1], None),
            "has 1 rows, but 'a' has 2": lambda: back({"a": [1, 2], "b": [1]}, None),
            "is a single str": lambda: back({"a": "text"}, None),
            "has no fields": lambda: back({}, 2),
            "did you mean halo": lambda: relmr.sql("SELECT * FROM hallo", tables={"halo": {"a": [1]}}),
            "has given no rows": lambda: relmr.sql("SELECT 1", output="one.csv").to_numpy(),
        }
        for mention, call in calls.items():
            with self.subTest(mention), self.refused(mention):
                call()

    def test_a_job_from_a_file_and_printed_text(self):
        Path("job.sql").write_text(
            "CREATE VIEW v AS SELECT 4 AS x; COPY (SELECT * FROM v) TO '-'; SELECT x + 1 AS y FROM v"
        )
        for ranks in WAYS:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                self.assertEqual(relmr.sql(Path("job.sql"), ranks=ranks).to_numpy()["y"], [5])
            self.assertEqual(printed.getvalue(), "x\n4\n")
            self.assertIn(f"Plan for {ranks or 1} rank", str(relmr.sql("-- why\nSELECT 1", explain=True, ranks=ranks)))
            self.assertEqual(
                relmr.ls(ROOT / "data/sky.h5", ranks=ranks), self.succeed("ls", ROOT / "data/sky.h5").stdout
            )

    def test_warnings_point_at_the_caller(self):
        Path("t.csv").write_text("a,b\n1,2\n3\n4,5\n")
        for ranks in WAYS:
            with self.assertWarns(relmr.QueryWarning) as caught:
                self.assertEqual(len(relmr.read("t.csv", ragged="skip", ranks=ranks)), 2)
            self.assertEqual(caught.filename, __file__)

    @needs_format("classic netCDF")
    def test_classic_netcdf_gets_the_mpi_that_it_needs(self):
        header = (
            b"CDF\1"
            + np.array(
                [0, 10, 1, 1, 0x78000000, 1, 0, 0, 11, 1, 1, 0x76000000, 1, 0, 0, 0, 4, 4, 80, 42], ">i4"
            ).tobytes()
        )
        Path("old.nc").write_bytes(header)
        self.assertIn("1 row", relmr.ls("old.nc"))
        job = "COPY (SELECT 1 AS one) TO 'first.csv'; SELECT v FROM 'old.nc'"
        self.assertEqual(relmr.sql(job).to_numpy()["v"], [42])
        Path("first.csv").write_text("mine")
        for resume in (False, True):
            for query, output in ((job, None), ("SELECT v FROM 'old.nc'", "first.csv")):
                with self.refused("first.csv", 1):
                    relmr.sql(query, output=output, resume=resume)
                self.assertEqual(Path("first.csv").read_text(), "mine")
        self.assertEqual(relmr.sql(job.replace("first", "second"), resume=True).to_numpy()["v"], [42])

    def test_resume_never_skips_a_table_in_memory(self):
        for value in (1, 2):
            back({"a": [value]}, None, output="out.h5", resume=True)
            self.assertEqual(value_of("SELECT a FROM 'out.h5'"), value)

    def test_threads_may_call_at_once(self):
        with ThreadPoolExecutor(4) as pool:
            got = pool.map(
                lambda n: value_of("SELECT count(*) FROM range($n)", 2 if n % 10 == 0 else None, n=n), range(40)
            )
            self.assertEqual(list(got), list(range(40)))


class Results(PackageTest):
    def test_a_result_is_written_as_the_command_writes_it(self):
        self.table("in.h5", {"mass": np.arange(5.0), "id": np.arange(5)})
        attributes = {
            "units": "kg",
            "long_name": np.bytes_("a, b"),
            "a_scaling": np.array(-1.5, ">f4"),
            "range": np.array([1, 2**64 - 1], "u8"),
        }
        with h5py.File("in.h5", "r+") as file:
            file["t/mass"].attrs.update(attributes)
        for ranks in WAYS:
            relmr.read("in.h5", ranks=ranks).write("out.h5:/mine", overwrite=True, compress="gzip")
            with h5py.File("out.h5") as file:
                self.assertEqual(
                    (file["mine/mass"][:].tolist(), file["mine/mass"].compression), ([0, 1, 2, 3, 4], "gzip")
                )
                kept = {name: np.asarray(value).tolist() for name, value in file["mine/mass"].attrs.items()}
                self.assertEqual(kept, {"units": "kg", "long_name": "a, b", "a_scaling": -1.5, "range": [1, 2**64 - 1]})
        with self.refused("exists", 1):
            relmr.read("in.h5").write("out.h5")
        relmr.read({"a": ["=1+1"]}).write("out.csv", ranks=2)
        self.assertEqual(Path("out.csv").read_text(), 'a\n"\'=1+1"\n')

    def test_a_scale_lasts_from_one_query_to_the_next(self):
        Path("t.csv").write_text("chrom\n4\nX\n06\n")
        self.assertEqual(len(back(relmr.read("t.csv"), None, "SELECT * FROM t WHERE chrom = 6")), 1)

    def test_a_result_can_be_pickled(self):
        result = relmr.sql("SELECT i, CAST(nullif(i, 5) AS VARCHAR) AS s FROM range(300000)", ranks=2)
        self.assertEqual(pickle.loads(pickle.dumps(result)).to_numpy()["s"].tolist(), result.to_numpy()["s"].tolist())

    def test_batches_are_the_rows_in_order(self):
        for ranks in WAYS:
            result = relmr.sql("SELECT i FROM range(1000000) ORDER BY i DESC", ranks=ranks)
            batches = [batch.to_numpy()["i"] for batch in result.batches()]
            self.assertGreater(len(batches), 2)
            np.testing.assert_array_equal(np.concatenate(batches), np.arange(1000000)[::-1])
            self.assertEqual(len(result), 1000000)

    def test_it_shows_as_a_table_whose_text_stays_text(self):
        result = back({"<b>": ["<script>&\x1b[2J\n$x$", None] * 15, "n": np.arange(30)}, None)
        self.assertEqual(
            repr(result).splitlines()[:4],
            ["<b>                  n", "------------------  --", "<script>&?[2J\\n$x$   0", "NULL                 1"],
        )
        self.assertTrue(repr(result).endswith("(the first 20 of 30 rows)"))
        page = result._repr_html_()
        self.assertIn("<th>&lt;b&gt;</th><th>n</th></tr></thead><tbody><tr><td>&lt;script&gt;&amp;?[2J", page)
        self.assertEqual(page.count("<tr>"), 21)
        self.assertIn("&lt;i&gt;", relmr.sql("EXPLAIN SELECT '<i>'")._repr_html_())
        shown = relmr.sql(
            "SELECT TIMESTAMP '2020-03-04 12:30:00.500' AS t, [1.5, NULL] AS a, true AS b, DATE '2020-03-10' AS d"
        )
        self.assertEqual(
            repr(shown).splitlines()[2:], ["2020-03-04 12:30:00.5  [1.5, NULL]  true  2020-03-10", "(1 row)"]
        )
        self.assertEqual(repr(relmr.sql("SELECT 'a' AS s WHERE false")), "s\n-\n(0 rows)")
