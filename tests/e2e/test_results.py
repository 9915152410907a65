"""Result format 1, text output, the preview, and the rules for existing files."""

import fcntl
import math
import os
import resource
import signal

import h5py
import numpy as np
from harness import RANK_COUNTS, ROOT, RelmrTest, column_of, read_csv, read_result

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")

# Written by release 0.1.0, and never to be written again: later releases must go on reading it.
FORMAT_1_FILE = ROOT / "tests" / "formats" / "result-1.h5"
FORMAT_1_TEXT = """\
int8,int16,int32,int64,uint8,uint16,uint32,uint64,f32,f64,flag,text,raw,pos[0],pos[1],\
grid[0],grid[1],grid[2],grid[3],a/b,text.mask
-128,-32768,-2147483648,-9223372036854775808,0,0,0,0,0.10000000149011612,-0.0,true,Zürich,"a\0b",0.5,1.0,0,1,2,3,1,true
127,32767,2147483647,9223372036854775807,255,65535,4294967295,18446744073709551615,inf,nan,false,"",c,2.0,,4,5,6,7,2,false
,,,,,,,,,,,,,,,8,9,10,11,3,false
"""


def every_kind():
    columns = {name: column_of([np.iinfo(name).min, np.iinfo(name).max, None], name) for name in INTEGERS}
    return {
        **columns,
        "f32": column_of([0.1, math.inf, None], "float32"),
        "f64": column_of([-0.0, math.nan, None]),
        "flag": column_of([True, False, None], bool),
        "text": ["Zürich", "", None],
        "pos": np.ma.masked_array([[0.5, 1], [2, 9], [9, 9]], [[0, 0], [0, 1], [1, 1]]),
        "grid": np.arange(12, dtype="int16").reshape(3, 2, 2),
    }


class Format(RelmrTest):
    def test_every_kind_keeps_its_type_shape_and_nulls(self):
        columns = every_kind()
        table = self.table("in.h5", columns)
        columns["text"] = column_of(columns["text"])
        for ranks in RANK_COUNTS:
            self.succeed("copy", table, "-o", f"{ranks}.h5", ranks=ranks)
            with self.subTest(ranks=ranks), h5py.File(self.folder / f"{ranks}.h5") as file:
                group = file["result"]
                self.assertEqual([name for name in group if not name.endswith(".mask")], list(columns))
                self.assertEqual(list(group.attrs["relmr_columns"]), list(columns))
                self.assertEqual(list(group.attrs["relmr_kinds"][-4:]), ["bool", "string", "float64[2]", "int16[4]"])
                self.assertEqual(list(group.attrs["relmr_inputs"]), [table])
                self.assertIn("copy", group.attrs["relmr_statement"])
                self.assertNotIn("grid.mask", group)
                for name, values in columns.items():
                    blank = {"f": math.nan, "S": b""}.get(values.dtype.kind, 0)
                    self.assertEqual((group[name].dtype, group[name].chunks), (values.dtype, None))
                    np.testing.assert_array_equal(group[name][:], np.ma.filled(values, blank))
                    if np.ma.is_masked(values):
                        np.testing.assert_array_equal(group[f"{name}.mask"][:], values.mask)

    def test_the_stored_file_still_reads_and_copies(self):
        self.succeed("copy", FORMAT_1_FILE, "-o", "again.h5:/a/b", ranks=2)
        for file in (FORMAT_1_FILE, "again.h5"):
            self.assertEqual(self.succeed("copy", file, "-o", "-").stdout, FORMAT_1_TEXT)

    def test_many_pages_with_one_late_null(self):
        rows = 400_000
        numbers = np.ma.masked_array(np.arange(rows), np.arange(rows) == 250_000)
        table = self.table("in.h5", {"n": numbers, "s": np.arange(rows).astype("S")})
        self.succeed("copy", table, "-o", "out.h5", ranks=3)
        with h5py.File(self.folder / "out.h5") as file:
            np.testing.assert_array_equal(file["result/n"][:], numbers.filled(0))
            np.testing.assert_array_equal(file["result/n.mask"][:], numbers.mask)
            np.testing.assert_array_equal(file["result/s"][:], np.arange(rows).astype("S"))
        text = "n,s\n" + "".join(f'{"" if n is None else n},"{i}"\n' for i, n in enumerate(numbers.tolist()))
        self.succeed("copy", table, "-o", "out.csv", ranks=3)
        self.assertTrue((self.folder / "out.csv").read_text() == text)
        self.assertTrue(self.succeed("copy", table, "-o", "-", ranks=3).stdout == text)

    def test_one_long_string_is_not_padded(self):
        values = [str(i) for i in range(1000)]
        values[500] = "x" * 100_000
        table = self.table("in.h5", {"s": np.array(values, dtype=h5py.string_dtype())})
        result = self.result("copy", table, "--null", "s=7", ranks=3)
        values[7] = None
        self.assertEqual((result.column("s"), result.dtypes["s"]), (values, object))

    def test_no_rows_and_only_empty_strings(self):
        for rows in (0, 2):
            table = self.table(f"{rows}.h5", {"s": np.zeros(rows, "S4"), "pos": np.zeros((rows, 2))})
            self.assert_rows(self.result("copy", table, ranks=3), [("", (0, 0))] * rows)

    def test_a_nul_byte_is_seen_at_any_place_in_a_string(self):
        places = [(size, at) for size in range(2, 19) for at in range(size - 1)]
        columns = {f"c{size}_{at}": np.array([b"\x01" * at + b"\0" + b"x" * (size - at - 1)]) for size, at in places}
        columns |= {f"whole{size}": np.array([b"\x01" * size]) for size in range(1, 19)}
        result = self.result("copy", self.table("in.h5", columns))
        self.assertEqual(dict(zip(result.names, result.rows[0])), {name: v[0].decode() for name, v in columns.items()})
        for name, dtype in result.dtypes.items():
            self.assertEqual(dtype.kind, "S" if name.startswith("whole") else "O", name)

    def test_attributes_come_along(self):
        table = self.table("in.h5", {"v": [1, -9]})
        kept = {"units": "M☉", "fixed": np.bytes_("km"), "range": [0.5, 2], "labels": ["a", ""], "NAME": "mine"}
        kept["large"] = np.arange(20_000)
        with h5py.File(self.folder / "in.h5", "a", libver="v108") as file:
            del file["t/v"]
            dataset = file.create_dataset("t/v", data=[1, -9])
            dataset.attrs.update(kept, _FillValue=-9, link=file["t"].ref, nothing=h5py.Empty("f4"))
        self.succeed("copy", table, "-o", "out.h5", ranks=2)
        with h5py.File(self.folder / "out.h5") as file:
            attributes = dict(file["result/v"].attrs)
        self.assertEqual(attributes.pop("nothing"), h5py.Empty("f4"))
        self.assertEqual(attributes.keys(), kept.keys())
        for name, value in kept.items():
            np.testing.assert_array_equal(attributes[name], value)

    def test_as_many_columns_as_the_limit(self):
        names = [f"a_rather_long_column_name_{i}" for i in range(4096)]
        table = self.table("in.h5", {name: np.array([i]) for i, name in enumerate(names)})
        self.succeed("copy", table, "-o", "out.h5", ranks=2)
        result = self.csv_result("copy", "out.h5")
        self.assertEqual((result.names, result.rows), (names, [tuple(map(str, range(4096)))]))
        self.table("in.h5", {"more": [1]})
        self.refuse("copy", table, "-o", "-", status=2, mentions="4096")

    def test_ranks_agree_on_how_wide_integers_narrow(self):
        large = self.table("large.h5", {"v": np.array([2**64 - 1], "uint64")})
        signed = self.table("signed.h5", {"v": [5, -1]})
        result = self.result("union", large, signed, "--where", "v > 0", ranks=3)
        self.assert_rows(result, [(5,), (2**64 - 1,)])
        self.refuse("union", large, signed, "-o", "out.h5", ranks=3, status=1, mentions="neither int64 nor uint64")


class Text(RelmrTest):
    def lines(self, values, *options):
        table = self.table("in.h5", {"s": values, "=n": [-1] * len(values)})
        return self.succeed("copy", table, "-o", "-", *options, ranks=2).stdout

    def test_strings_that_would_read_back_as_something_else_are_quoted(self):
        quoted = ["", "007", "-1.5e3", "1D5", " a", "a ", "a,b", "a\nb", "a\rb", "nan", "-Inf", "TRUE", "NA", "#a"]
        quoted += ["2012-03-16", "1 day", "--"]
        plain = ["a b", "1234AX", "e5", "-", "=1", "nano", "é"]
        fields = [f'"{text}"' for text in quoted] + plain + ['"a""b"', ""]
        expected = "s,=n\n" + "".join(f"{field},-1\n" for field in fields)
        self.assertEqual(self.lines([*quoted, *plain, 'a"b', None]), expected)

    def test_formulas_stay_text(self):
        formulas = ["=1+1", "+a", "-a", "@a", " =a", "\ta"]
        result = read_csv(self.lines([*formulas, "a=b"], "--escape-formulas"))
        self.assertEqual(result.names, ["s", "'=n"])
        self.assertEqual(result.rows, [(f"'{text}", "-1") for text in formulas] + [("a=b", "-1")])

    def test_files_keep_formulas_text_and_read_back_unchanged(self):
        formulas = ["=cmd(1)", " =a", "\t=a", '=a&"b"', "@SUM(A1)", "+cmd|'x'!A0", "-2+3", "-A1", "'=a", "''-1*2"]
        plain = ["=", "+", "-", "@", "-3.5", "-1e-3", "+44 20", "-strand", "+/-", "--", "'a", "'-1", "a=b"]
        table = self.table("in.h5", {"=n": [*formulas, *plain], "-x": [-1] * len(formulas + plain)})
        exact = self.succeed("copy", table, "-o", "-").stdout
        self.assertEqual(read_csv(exact).column("=n"), formulas + plain)
        for name, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
            self.succeed("copy", table, "-o", name, ranks=2)
            written = read_csv((self.folder / name).read_text(), delimiter)
            self.assertEqual(written.names, ["'=n", "-x"])
            self.assertEqual(written.column("'=n"), [f"'{text}" for text in formulas] + plain)
            self.assertEqual(self.succeed("copy", name, "-o", "-").stdout, exact)
        twice = self.csv_result("sql", """SELECT "=n", c0 FROM 'out.csv'""")
        self.assertEqual(twice.rows, [(text, text) for text in formulas + plain])
        self.succeed("copy", table, "-o", "exact.csv", "--no-escape-formulas")
        self.assertEqual((self.folder / "exact.csv").read_text(), exact)

    def test_a_job_goes_on_when_its_reader_has_left(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        job = "SELECT * FROM range(100000); SELECT 1; COPY (SELECT 2 AS x) TO 'out.csv'"
        for options in (("-o", "-"), ("--overwrite",)):
            self.succeed("sql", job, *options, stdout=writer)
            self.assertEqual((self.folder / "out.csv").read_text(), "x\n2\n")
            (self.folder / "out.csv").unlink()
        self.refuse("sql", "SELECT 1; SELECT * FROM 'missing.h5'", stdout=writer, status=1, mentions="missing.h5")

    def test_tsv_and_a_lone_null(self):
        table = self.table("in.h5", {"s": ["a,b", "a\tb", None], "n": [1, 2, 3]})
        self.succeed("copy", table, "-o", "out.TSV", ranks=7)
        self.assertEqual((self.folder / "out.TSV").read_text(), 's\tn\na,b\t1\n"a\tb"\t2\n\t3\n')
        self.assertEqual(self.succeed("copy", table, "--columns", "s", "-o", "-").stdout, '"s"\n"a,b"\n"a\tb"\n\n')

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.refuse("copy", self.table("in.h5", {"v": [1]}), "-o", "-", stdout=full, status=1, mentions="No space")


class Preview(RelmrTest):
    def test_columns_line_up(self):
        table = self.table("in.h5", {"s": ["日本", "\x1b[2J\n", None, "NULL"], "n": [1, 200, None, 4]})
        expected = """\
s             n
---------  ----
日本          1
\\x1b[2J\\n   200
NULL       NULL
"NULL"        4
(4 rows)
"""
        self.assertEqual(
            self.succeed("select", table, "--where", "true", ranks=3, env={"LC_ALL": "C"}).stdout, expected
        )

    def test_only_the_first_rows_and_the_start_of_long_values(self):
        table = self.table("in.h5", {"n": np.arange(100), "a": np.zeros((100, 50), int), "s": ["x" * 999] * 100})
        for ranks in (1, 7):
            lines = self.succeed("select", table, "--where", "true", ranks=ranks).stdout.splitlines()
            self.assertEqual(lines[2:-1], [f"{n:2}  [0, 0, 0, 0, ...]  {'x' * 60}..." for n in range(40)])
            self.assertEqual(lines[-1], "(100 rows, the first 40 shown)")


class ExistingFiles(RelmrTest):
    def setUp(self):
        super().setUp()
        self.input = self.table("in.h5", {"v": [1, 2]})

    def contents(self):
        return {path.name: path.is_file() and path.read_bytes() for path in self.folder.iterdir()}

    def refuse_output(self, *args, status=1, **options):
        before = self.contents()
        self.refuse("copy", self.input, "-o", *args, status=status, **options)
        self.assertEqual(self.contents(), before)

    def test_replacing_needs_overwrite_and_keeps_links_and_permissions(self):
        self.succeed("select", self.input, "--where", "v = 1", "-o", "out.h5")
        (self.folder / "out.h5").chmod(0o640)
        (self.folder / "link.h5").symlink_to("out.h5")
        self.refuse_output("out.h5", ranks=3, mentions=("out.h5", "--overwrite"))
        self.succeed("copy", self.input, "-o", "link.h5", "--overwrite", ranks=3)
        self.assert_rows(read_result(self.folder / "out.h5"), [(1,), (2,)])
        self.assertEqual((self.folder / "out.h5").stat().st_mode & 0o777, 0o640)

    def test_an_input_is_never_replaced(self):
        (self.folder / "soft.h5").symlink_to("in.h5")
        os.link(self.folder / "in.h5", self.folder / "hard.h5")
        for name in ("./in.h5:/t", "soft.h5:/t", "hard.h5:/t"):
            self.refuse_output(name, "--overwrite", status=2, mentions="input")

    def test_other_data_is_never_replaced(self):
        self.table("raw.h5", {"events": [1], "calibration": [2]}, "/run")
        self.table("two.h5", {"v": [1]}, "/a/result")
        self.table("two.h5", {"v": [1]}, "/a/precious")
        self.table("noted.h5", {"v": [1]}, "/result")
        with h5py.File(self.folder / "noted.h5", "a") as file:
            file.attrs["history"] = "mine"
        self.table("hdf5.csv", {"v": [1]})
        (self.folder / "text.h5").write_text("notes")
        (self.folder / "folder.h5").mkdir()
        causes = {
            "raw.h5:/run": "'events'",
            "two.h5:/a/result": "precious",
            "two.h5": "'a'",
            "two.h5:/": "'a'",
            "noted.h5": "history",
            "hdf5.csv": "is an HDF5 file",
            "text.h5": "not an HDF5 file",
            "folder.h5": "folder",
        }
        for target, cause in causes.items():
            self.refuse_output(target, "--overwrite", mentions=cause)
            self.assertNotIn("add --overwrite", self.launch("copy", self.input, "-o", target).stderr)

    def test_what_was_added_to_a_result_is_never_replaced(self):
        additions = {
            "'mine'": lambda group: group.create_dataset("mine", data=[1]),
            "'plots'": lambda group: group.create_group("plots"),
            "'alias'": lambda group: group.update(alias=h5py.SoftLink("v")),
            "'note'": lambda group: group.attrs.create("note", 1),
        }
        for cause, add in additions.items():
            self.succeed("sql", "SELECT 1 AS v", "-o", "out.h5")
            with h5py.File(self.folder / "out.h5", "a") as file:
                add(file["result"])
            for option in ("--resume", "--overwrite"):
                self.refuse_output("out.h5", option, mentions=cause)
            (self.folder / "out.h5").unlink()

    def test_resuming_keeps_a_result_that_was_edited(self):
        output = self.folder / "out.h5"
        self.succeed("sql", "SELECT 1 AS v", "-o", output)
        if "user.relmr" not in os.listxattr(output):
            self.skipTest("the file system has no extended attributes")
        with h5py.File(output, "a") as file:
            file["result/v"].attrs["units"] = "kg"
        self.refuse_output("out.h5", "--resume", mentions="add --overwrite")
        self.succeed("copy", self.input, "-o", "out.h5", "--resume", "--overwrite")

    def test_statistics_replace_only_their_own(self):
        (self.folder / "config.json").write_text('{\n  "version": "1",\n  "ranks": 2\n}\n')
        (self.folder / "data.bin").write_bytes(b"{\0\1")
        self.table("other.h5", {"v": [1]})
        self.refuse_output("-", "--stats", "config.json", mentions="add --overwrite")
        for name in ("other.h5", "data.bin"):
            self.refuse_output("-", "--stats", name, "--overwrite", mentions="not even --overwrite")
        self.refuse_output("new.h5:/a", "--stats", "./new.h5", status=2, mentions="both name")
        for options in (["--overwrite"], []):
            self.succeed("copy", self.input, "-o", "-", "--stats", "config.json", *options)
        self.assertIn("rows_out", (self.folder / "config.json").read_text())
        self.assertIn("rows_out", self.succeed("copy", self.input, "-o", "-", "--stats", "/dev/stderr").stderr)

    def test_the_root_as_the_result(self):
        for _ in range(2):
            self.succeed("copy", self.input, "-o", "out.hdf5:/", "--overwrite")
        self.assert_rows(read_result(self.folder / "out.hdf5", "/"), [(1,), (2,)])

    def test_outputs_that_cannot_be_made(self):
        self.refuse_output("missing/out.h5", ranks=2, mentions=("missing/out.h5", "No such file"))
        self.refuse_output("out.parquet", ranks=2, status=2, mentions=".csv")

    def test_the_old_result_survives_a_failed_write(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

        for name in ("out.h5", "out.csv"):
            self.succeed("copy", self.input, "-o", name)
        self.input = self.table("large.h5", {"v": np.full(1_200_000, 10**9)}, compression="gzip")
        for name in ("out.h5", "out.csv"):
            self.refuse_output(name, "--overwrite", preexec_fn=limit_file_size, mentions=(name, "File too large"))

    def test_the_draft_of_a_killed_run_is_cleared(self):
        dead, live = (self.folder / f".out.h5.relmr-{digit * 16}" for digit in "01")
        dead.write_text("half a result")
        with live.open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            self.succeed("copy", self.input, "-o", "out.h5", ranks=2)
        self.assertEqual(set(self.contents()), {"in.h5", "out.h5", live.name})
