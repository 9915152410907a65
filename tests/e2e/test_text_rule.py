"""A guess about a text file stands only where the file proves it. Otherwise the error names a line and an option."""

import math
import re
from datetime import date, datetime, timedelta

import h5py
from text_harness import ManyTextsTest

ECSV = """# %ECSV 1.0
# ---
# delimiter: ','
# datatype:
# - {name: id, datatype: string}
# - name: flux
#   unit: mJy
#   datatype: float32
#   description: 'two
#     lines: here'
# - {name: n, datatype: int16}
# - {name: seen, datatype: bool}
# meta: !!omap
# - {comments: [a, b]}
id,flux,n,seen
7,1,,True
"",2.5,,False
,,,
"""

IPAC = """\\fixlen = T
\\ A remark
|   name    |  ra   |-n--| when     |
|   char    | doub  |-i--| date     |
|           |  deg  |    |          |
|   null    | null  | -99|          |
 Alpha Cen    219.9    3  2020-03-04
 null          null  -99  2020-03-05
 12               1    4
"""

VCF = """##fileformat=VCFv4.3
##contig=<ID=4,length=900>
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1
4\t15\t.\tA\tT\t.\tPASS\tX="a\tGT\t1
4\t25\t17\tA\t.\t9\t.\t.\tGT\t.
"""

BED12 = ["chrom", "chromStart", "chromEnd", "name", "score", "strand"]
BED12 += ["thickStart", "thickEnd", "itemRgb", "blockCount", "blockSizes", "blockStarts"]


class RuleTest(ManyTextsTest):
    def check(self, cases, *options, name=".csv"):
        """`cases` maps a text to its names and rows."""
        for launch in ({}, {"ranks": 3}):
            files = [(name, text) for text in cases]
            found = self.read_all(files, *options, *["--set", "text_bytes=5"] * len(launch), **launch)
            for (text, (names, *rows)), table in zip(cases.items(), found):
                with self.subTest(text, **launch):
                    self.assertNotIsInstance(table, str)
                    self.assertEqual(table.names, names.split("|"))
                    self.assert_rows(table, rows, ordered=True)

    def check_refused(self, cases, *options, name=".csv"):
        for (text, mentions), error in zip(cases.items(), self.read_all([(name, text) for text in cases], *options)):
            with self.subTest(text):
                self.assertIsInstance(error, str)
                for mention in mentions:
                    self.assertIn(mention, error)

    def column(self, values, delimiter=","):
        return "".join(f"{number or 'k'}{delimiter}{value}\n" for number, value in enumerate(["v", *values]))

    def check_columns(self, cases, *options, delimiter=","):
        """`cases` pairs the fields of a column with its values."""
        texts = {self.column(fields, delimiter): ("k|v", *enumerate(values, 1)) for fields, values in cases}
        self.check(texts, *options)

    def check_problems(self, cases, delimiter=","):
        """`cases` pairs the fields of a column with what its error says. The other column must read."""
        names = [self.file(self.column(fields, delimiter), f"p{i}.csv") for i, (fields, _) in enumerate(cases)]
        listing = self.succeed("ls", *names, "--set", "text_bytes=5", ranks=2).stdout
        for (fields, mentions), entry in zip(cases, re.split(r"\n(?=p\d)", listing), strict=True):
            with self.subTest(fields):
                for mention in ("k  int64", "v  cannot be read", *mentions):
                    self.assertIn(mention, entry)


class Rows(RuleTest):
    def test_what_the_file_proves(self):
        self.check(
            {
                "a b,c d\nS 1,dry\n\nS3,wet\n": ("a b|c d", ("S 1", "dry"), ("S3", "wet")),
                "a b,c\r\r\nAnn,1\r\r\nBob,2\r\r\n": ("a b|c", ("Ann", 1), ("Bob", 2)),
                "k,v\nAnn,\nBob,2\n": ("k|v", ("Ann", None), ("Bob", 2)),
                "k,v\n1,2\n# so far, so good\n3,4\n": ("k|v", (1, 2), (3, 4)),
                "land,2019,2020\nx,1.5,2.5\n": ("land|2019|2020", ("x", 1.5, 2.5)),
                "land,2020-01-01\nx,1\ny,2\n": ("land|2020-01-01", ("x", 1), ("y", 2)),
                ",0,1\n0,0.5,1.5\n1,2.5,3.5\n": ("c0|0|1", (0, 0.5, 1.5), (1, 2.5, 3.5)),
                "HD 123,a\nHD 456,b\n": ("c0|c1", ("HD 123", "a"), ("HD 456", "b")),
                "X,5\n4,6\nX,7\n4,8\n": ("c0|c1", ("X", 5), ("4", 6), ("X", 7), ("4", 8)),
                'v\n1\n""\n2\n\n': ("v", (1,), (None,), (2,)),
                "v\r\r\n1\r\r\n2\r\r\n": ("v", (1,), (2,)),
                "x,mass\n-,-\n1,2\n": ("x|mass", (1, 2)),
                "id,cost\n,€\n1,2\n": ("id|cost", (1, 2)),
                "x;mass\n1;1\u00a0802,172\n": ("x|mass", (1, 1802.172)),
                "1\n\n2\n": ("c0", (1,), (2,)),
                "# of nuts,size\n3,4\n": ("# of nuts|size", (3, 4)),
                'a,b\n"1","x"\n"20","y"\n': ("a|b", (1, "x"), (20, "y")),
                "| a | b |\n|---|---|\n| 1 | x |\n": ("a|b", (1, "x")),
                " a | b\n---+---\n 1 | x\n 2 | y\n": ("a|b", (1, "x"), (2, "y")),
                "m,l\nkg,cm\n1,5\n": ("m|l", (1, 5)),
                "id,m\n,[g/l]\nx,1\n": ("id|m", ("x", 1)),
                "t\n2020-03-04 12:00\n2020-03-05 13:00\n": (
                    "t",
                    (datetime(2020, 3, 4, 12),),
                    (datetime(2020, 3, 5, 13),),
                ),
            }
        )
        self.check(
            {
                '"x" "y"\n"g1" 1.5 10\n"g2" 2.5 20\n': ("c0|x|y", ("g1", 1.5, 10), ("g2", 2.5, 20)),
                "x\ty\ng1\t1.5\t10\ng2\t2.5\t20\n": ("c0|x|y", ("g1", 1.5, 10), ("g2", 2.5, 20)),
                '"x"\n"1" "a"\n"2" "b"\n': ("c0|x", (1, "a"), (2, "b")),
                "   x  y\n0  1.5  3\n1  2.5  4\n": ("c0|x|y", (0, 1.5, 3), (1, 2.5, 4)),
                "=== ===\nk n\n=== ===\na 1\nb 2\n--- ---\nTotal 3\n=== ===\n": ("k|n", ("a", 1), ("b", 2)),
                "+---+---+\n| k | n |\n+---+---+\n| a | 1 |\n+---+---+\n": ("k|n", ("a", 1)),
                "id  x\n--  -\n 1  2\n": ("id|x", (1, 2)),
                "#YY WSPD\n#yr m/s\n2019 4.5\n": ("YY|WSPD", (2019, 4.5)),
                "1 2\n#3 4\n# a b\n5 6\n": ("c0|c1", (1, 2), (5, 6)),
                "gene\nEGFR\nTP53\n": ("gene", ("EGFR",), ("TP53",)),
                "ENSG001\nENSG002\n": ("c0", ("ENSG001",), ("ENSG002",)),
            },
            name=".txt",
        )

    def test_what_it_does_not(self):
        self.check_refused(
            {
                "k,n\n#ff0000,1\nred,3\n": ("line 2", "--comment none"),
                'k,n\n"a\nb",3\n# of nuts,2\n': ("line 4", "--comment none"),
                "# of nuts,2\nred,3\nblue,4\n": ("line 1", "--comment none"),
                "#ff0000,red\nsky,blue\n": ("line 1", "--comment none"),
                "v\n1\n#DIV/0!\n2\n": ("line 3", "--null"),
                "ash,NA\nelm,3\noak,4\n": ("line 1", "--no-header"),
                "ash,\nelm,3\noak,4\n": ("line 1", "--skip"),
                "part name\nbig bolt\n400\n500\n": ("line 2", "--header=1"),
                "big bolt\nnut,3\npin,4\n": ("line 1", "--skip 1"),
                "chr1,ash\nchr2,elm\n": ("line 1", "--no-header"),
                "0,1,2\n0.5,1.5,2.5\n": ("line 1", "--header"),
                "Who,,Size\nid,name,mass\nK7,x,1.5\n": ("line 2", "--skip 1"),
                "mass\n-\n1\n2\n": ("line 2", "--header=1"),
                "v\n1\n\n2\n": ("line 3", "--keep-empty-rows", "--ragged skip"),
                "a,b\n1,2\na,b\n3,4\n": ("line 3", "repeats the first row"),
            }
        )
        self.check({"v\n1\n\n2\n": ("v", (1,), (None,), (2,))}, "--keep-empty-rows")
        self.check({"v\n1\n\n2\n": ("v", (1,), (2,))}, "--ragged", "skip")
        self.check_refused({"alpha\nbeta\n": ("line 1", "--header", "--no-header")}, name=".txt")
        self.check({"k,n\n#ff0000,1\nred,3\n": ("k|n", ("red", 3))}, "--comment", "#")

    def test_totals(self):
        table = "k,n,x\na,1,0.1\nb,2,0.2\nc,4,\n"
        rows = ("k|n|x", ("a", 1, 0.1), ("b", 2, 0.2), ("c", 4, None))
        self.check(
            {
                table + "Total,7,0.3\n": rows,
                table + ",,\nGRAND TOTAL:,,0.3\n,,\n# the end\n": rows,
                "k;n\n1;1,5\n2;2\nSumme;3,5": ("k|n", (1, 1.5), (2, 2)),
                table + ",5,\n": (*rows, (None, 5, None)),
                table + "Total Recall,5,\n": (*rows, ("Total Recall", 5, None)),
                "k,n\nTotal,1\nb,2\nTotal,5\n": ("k|n", ("Total", 1), ("b", 2), ("Total", 5)),
                'k,n\na,1\n"b\nTotal,1\n",2\n': ("k|n", ("a", 1), ("b\nTotal,1\n", 2)),
            }
        )
        doubt = ("line 5", "--footer 1", "--footer 0")
        more = ("line 5", "--footer 2")
        self.check_refused({table + "Total,8,9\n": doubt, table + ",7,\n": doubt, table + "Total,7,\nMean,2,\n": more})
        self.check({table + "Total,7,\n\n(3 rows)\n": rows}, "--footer", 2)
        self.check({table + "Total,7,\n": (*rows, ("Total", 7, None))}, "--footer", 0)


class Values(RuleTest):
    def test_numbers_marks_and_words(self):
        marks = ["-", "--", ".", "?", "NA", "n/a", '""', "\u2014"]
        words = [f"w{i}" for i in range(99)]
        kept = [
            ["4", "5", "X"],
            ["4", "4", "2L"],
            ["06", "12"],
            ["9", "100", "07"],
            ["0042.10", "0042.1"],
            ["05.10", "05.1"],
            ["+", "-", "."],
        ]
        kept += [
            ["Ann", "Bob", "7"],
            [*words, *map(str, range(99))],
            ["10.0.0.1", "192.168.100.200"],
            ["1.2.10", "1.2.3"],
        ]
        self.check_columns(
            [
                (["9", *marks], [9, *[None] * len(marks)]),
                (["2.5", '"1,234.5"'], [2.5, 1234.5]),
                (['"12,000"', '"100,200"'], [12000, 100200]),
                (["2.50000E+00", "4.00000-120", "-0.1000+101"], [2.5, 4e-120, -1e100]),
                (["05.25", "-07.5", "nan"], [5.25, -7.5, math.nan]),
                (["06", "NA"], ["06", None]),
                (["true", "-", "nan"], [True, None, None]),
                (['"9"', '"100"'], ["9", "100"]),
                *((fields, fields) for fields in kept),
            ]
        )
        self.check_problems(
            [
                (["9", "100", "broken"], ["line 4", "'broken'", "--null 'v=broken'", "--type 'v=string'"]),
                (["MM"] * 50 + ["1.5"], ["line 2", "'MM'"]),
                (["9", "100", "X"], ["'X'"]),
                (["<1", "<2", "<3", "<4", "<5", "7"], ["'<1'"]),
                ([*map(str, range(2000)), *words], ["line 2002", "'w0'"]),
                (["1.5", *(f"({i}.5)" for i in range(99))], ["'(0.5)'"]),
                (["1", "true"], ["line 3", "--type"]),
                (['"2,5"', "3"], ["line 2", "--decimal comma"]),
            ]
        )
        self.check_problems([(["1.200", "950"], ["line 2", "--decimal"]), (["100,200,300", "120"], ["list"])], ";")
        self.check_columns([(["100,200,300", "120"], [100200300, 120])], "--decimal", "point", delimiter=";")
        self.check_columns([(["MM", "1.5"], [None, 1.5])], "--null", "v=MM")

    def test_numerals_meet_numbers_and_never_order_as_text(self):
        self.file("chrom,month,v\n4,06,9\nX,12,100\n4,01,07\n")
        self.file("chrom,size\n4,900\n", "sizes.csv")
        *found, ordered, greatest = self.outcomes(
            [
                "SELECT month, size FROM 't.csv' JOIN 'sizes.csv' USING (chrom) ORDER BY month",
                "SELECT v FROM 't.csv' WHERE month = 6 OR v = 7 OR v > 99",
                "SELECT v FROM 't.csv' ORDER BY v",
                "SELECT max(v) FROM 't.csv'",
            ]
        )
        self.assertEqual([table.rows for table in found], [[("01", 900), ("06", 900)], [("9",), ("100",), ("07",)]])
        self.assertIn("--type", ordered)
        self.assertIn("--type", greatest)
        self.assert_rows(self.result("sql", "SELECT max(v) FROM 't.csv'", "--type", "v=int64"), [(100,)])

    def test_times(self):
        day, christmas = date(2020, 3, 4), date(2020, 12, 25)
        spellings = ["2020-03-04", "2020/03/04", "04.03.2020", "4 Mar 2020", '"March 4, 2020"']
        self.check_columns(
            [
                ([*spellings, "", "NaT", "-"], [day] * len(spellings) + [None] * 3),
                (["04/03/2020", "25/12/2020"], [day, christmas]),
                (["3/4/2020", "12/25/2020"], [day, christmas]),
                (
                    ["2020-03-04", "2020-03-04T12:30:00.25+01:00"],
                    [datetime(2020, 3, 4), datetime(2020, 3, 4, 11, 30, 0, 250000)],
                ),
                (["1 day 02:00:00", "-00:00:05"], [timedelta(1, 7200), timedelta(0, -5)]),
                (["0 days 00:00:05", "-1 days +23:59:59.500000", "NaT"], [timedelta(0, 5), timedelta(0, -0.5), None]),
                *((fields, fields) for fields in (["05:34:31.94", "12:30:00"], ["1 day", "1 week"])),
            ]
        )
        self.check_problems(
            [
                (["01/01/2020", "04/03/2020"], ["line 3", "--date-format"]),
                (["25/12/2020", "12/25/2020"], ["line 3", "--date-format"]),
                (["3/4/20"], ["line 2", "--date-format"]),
                (["2020-03-04", "2020-02-30"], ["line 3", "'2020-02-30' among times", "--null"]),
                (["2020-03-04", "2020"], ["line 3", "--type"]),
            ]
        )
        self.check_columns([(["3/4/20", "2020-12-25"], [day, christmas])], "--date-format", "%m/%d/%y")
        self.check({"k,v\n20200304,20200304\n": ("k|v", (20200304, day))}, "--date-format", "v=%Y%m%d")
        types = ["--type", "a=timestamp", "--type", "b=interval", "--type", "c=string", "--null", "d=-999"]
        row = (datetime(2020, 3, 4), timedelta(0, 0.5), "04/03/2020")
        text = "a,b,c,d\n2020-03-04,500 ms,04/03/2020,-999\n2020-03-04,500 ms,04/03/2020,2020-03-04\n"
        self.check({text: ("a|b|c|d", (*row, None), (*row, day))}, *types)

    def test_all_files_of_a_table_prove_the_order_and_the_unit(self):
        self.file("d,t\n04/03/2020,2020-03-04 00:00:00\n", "a.csv")
        self.file("d,t\n25/12/2020,2020-03-04 00:00:00.000000001\n", "b.csv")
        (table,) = self.outcomes(["SELECT * FROM '?.csv'"], ranks=2)
        self.assertEqual(table.column("d"), [date(2020, 3, 4), date(2020, 12, 25)])
        self.assertEqual(table.dtypes, {"d": "date", "t": "timestamp(ns)"})


class Declared(RuleTest):
    def test_files_that_describe_themselves(self):
        self.check(
            {
                ECSV: ("id|flux|n|seen", ("7", 1, None, True), (None, 2.5, None, False), (None,) * 4),
                IPAC: (
                    "name|ra|n|when",
                    ("Alpha Cen", 219.9, 3, date(2020, 3, 4)),
                    (None, None, None, date(2020, 3, 5)),
                    ("12", 1, 4, None),
                ),
                VCF: (
                    "CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|S1",
                    ("4", 15, None, "A", "T", None, "PASS", 'X="a', "GT", "1"),
                    ("4", 25, "17", "A", None, 9, None, None, "GT", "."),
                ),
            },
            name=".txt",
        )
        self.check(
            {
                'track name="a b"\nX\t1\t5\n#X\t1\t6\ntrack name=c\n4\t2\t6\n': (
                    "|".join(BED12[:3]),
                    ("X", 1, 5),
                    ("4", 2, 6),
                ),
                "c2\t1\t5\ta\t.\t+\t1\t5\t0\t2\t567,488\t0,3512\nc2\t2\t6\tb\t9\t-\t2\t6\t0\t1\t4\t0\n": (
                    "|".join(BED12),
                    ("c2", 1, 5, "a", None, "+", 1, 5, "0", 2, "567,488", "0,3512"),
                    ("c2", 2, 6, "b", 9, "-", 2, 6, "0", 1, "4", "0"),
                ),
            },
            name=".bed",
        )
        self.check_refused(
            {
                ECSV.replace("datatype: bool}", "datatype: bool"): ("line 1", "YAML"),
                ECSV.replace("n,seen", "n"): ("line 15", "datatype"),
                ECSV.replace("2.5,,", "2.5,1.5,"): ("line 17", "int16"),
                IPAC.replace("Alpha Cen    2", "Alpha Centauri"): ("line 7", "bar"),
                VCF.replace("#CHROM", "CHROM"): ("line 3", "#CHROM"),
            }
        )

    def test_units_and_types_reach_the_result(self):
        for text, name, unit, kind in (
            (ECSV, "flux", "mJy", "float32"),
            (IPAC, "ra", "deg", "float64"),
            ("m\n[kg]\n1\n", "m", "kg", "int64"),
        ):
            self.succeed("copy", self.file(text), "-o", "out.h5", "--overwrite")
            with h5py.File(self.folder / "out.h5") as file:
                self.assertEqual((file["result"][name].attrs["units"], file["result"][name].dtype), (unit, kind))
        self.file("m\ng\n1\n", "u.csv")
        self.refuse("select", "[tu].csv", status=1, mentions=["'g'", "'kg'"])
