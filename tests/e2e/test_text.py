"""Text files as tables: the ways in which people save them, their types, and what is refused."""

import lzma
import math
import random

import numpy as np
from harness import RelmrTest

NAMES = ["id", "name", "mass"]
ROWS = [(1, "Sirius A", 2.06), (2, "Vega", None), (30, "α Cen", -1.1), (4, "Deneb", 19.0)]


def lines(delimiter=",", decimal=".", form="{}", header=True):
    rows = [NAMES] * header + [["" if value is None else str(value) for value in row] for row in ROWS]
    return [delimiter.join(form.format(field.replace(".", decimal)) for field in row) for row in rows]


def text(parts, end="\n"):
    return "".join(part + end for part in parts)


class TextTest(RelmrTest):
    def file(self, content, name="t.csv"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read(self, content, *options, name="t.csv", **launch):
        return self.result("copy", self.file(content, name), *options, **launch)

    def expect(self, content, names, rows, *options, **launch):
        table = self.read(content, *options, **launch)
        self.assertEqual(table.names, names)
        self.assert_rows(table, rows, ordered=True)

    def expect_error(self, content, *mentions, options=(), name="t.csv"):
        for cut in ([], ["--set", "text_bytes=3"]):
            self.refuse("select", self.file(content, name), *options, *cut, status=1, mentions=mentions)


class Variants(TextTest):
    def test_the_same_table_however_it_is_saved(self):
        clean = lines()
        variants = {
            "clean": text(clean),
            "semicolons": text(lines(";")),
            "decimal commas": text(lines(";", ",")),
            "tabs": text(lines("\t")),
            "tabs and decimal commas": text(lines("\t", ",")),
            "bars": text(lines("|")),
            "CRLF": text(clean, "\r\n"),
            "CR": text(clean, "\r"),
            "mark": "\ufeff" + text(clean),
            "no last newline": "\n".join(clean),
            "comments": text(["# made, by; hand", clean[0], "# it's \"odd", *clean[1:], "#"]),
            "title": text(["Bright stars", *clean]),
            "title with commas": text(["Bright stars, north, and south, 2024", "", *clean]),
            "title with commas, over semicolons": text(["Bright stars, north", *lines(";", ",")]),
            "title as wide as the table": text(["Bright stars, north, 2nd run", "", *clean]),
            "padded title": text(["Bright stars,,", ",,", *clean]),
            "metadata": text(["Exported,2024-01-01,", "Rows,4,", *clean]),
            "long preamble": text([f"note number {i}" for i in range(30)] + clean),
            "empty rows": text(["", clean[0], "", clean[1], ",,", " ", *clean[2:], "", ""]),
            "blanks": text(lines(form=" {}\t")),
            "all quoted": text(lines(form='"{}"')),
            "all quoted, under a title": text(["Bright stars", *lines(";", ",", '"{}"')]),
            "trailing delimiters": text(clean, ",\n"),
            "trailing delimiters after the header": clean[0] + "\n" + text(clean[1:], ",\n"),
            "sep line": text(["sep=;", *lines(";")]),
            "header in a comment": "#" + text(clean),
            "NA": text(clean).replace("Vega,", "Vega,NA"),
            "other spellings": text(clean).replace("2.06", "+2.06E0").replace("-1.1", "\u22120.11D+01"),
        }
        for variant, content in variants.items():
            for name in ("t.csv", "t.txt"):
                with self.subTest(variant, name=name):
                    self.expect(content, NAMES, ROWS, name=name)

    def test_without_a_header(self):
        rows = [(1, 2.5), (30, -4.0), (5, 6e20)]
        variants = {
            "1,2.5\n30,-4\n5,6e20\n": ["c0", "c1"],
            "Some title\n1,2.5\n30,-4\n5,6e20\n": ["c0", "c1"],
            "A title of four\n\n  1   2.5\n 30  -4 # a remark\n  5\t6e20  \n": ["c0", "c1"],
            "# a graph, of sorts\n# From\tTo\n1\t2.5\n30\t-4\n5\t6e20\n": ["From", "To"],
            "# x y\n#-----\n1 2.5\n30 -4\n5 6e20\n": ["x", "y"],
            "# three words here\n1 2.5\n30 -4\n5 6e20\n": ["c0", "c1"],
            "1;2,5\n30;-4\n5;6e20\n": ["c0", "c1"],
            '"1","2.5"\n"30","-4"\n"5","6e20"\n': ["c0", "c1"],
        }
        for content, names in variants.items():
            with self.subTest(content):
                self.expect(content, names, rows, name="t.txt")

    def test_lists_of_one_column(self):
        self.expect("7\n8\n", ["c0"], [(7,), (8,)], name="ids")
        self.expect("My own list\n\nid\n7\n8\n", ["id"], [(7,), (8,)], name="ids")
        self.expect("name\nHD 1\nHD 22\n", ["name"], [("HD 1",), ("HD 22",)])
        self.expect("name\nJohn Smith\nJane Doe\n", ["name"], [("John Smith",), ("Jane Doe",)], name="t.txt")
        self.expect("x\n1,5\n2,25\n", ["x"], [(1.5,), (2.25,)], "--delimiter", "none")
        self.expect("a\nb\n", ["c0"], [("a",), ("b",)], "--no-header")

    def test_names(self):
        self.expect(',a,a,"b ""c""",\n0,1,2,3,\n', ["c0", "a", "a_2", 'b "c"'], [(0, 1, 2, 3)])
        self.expect("x,c0,z\n1,2,3\n", ["c0", "c1", "c2", "rowid"], [(2, 2, 3, 0)], "--columns", "c0,c1,c2,rowid")
        self.expect("a,b\n", ["a", "b"], [])

    def test_options_override_the_guesses(self):
        self.expect("x:y\n1:'a:b'\n", ["x", "y"], [(1, "a:b")], "--delimiter", ":", "--quote", "'")
        self.expect("3\n1 2\n% no\n3 4\n", ["c0", "c1"], [(1, 2), (3, 4)], "--skip", 1, "--comment", "%")
        self.expect("id,2019\n1,5\n", ["id", "2019"], [(1, 5)], "--header")
        self.expect("m,l\nkg,cm\n1,5\n", ["m", "l"], [(1, 5)], "--header=2")
        self.expect("a\tb\n1,234\tx\n", ["a", "b"], [(1234, "x")], "--decimal", "point")
        self.expect("a;b\n1.234;2.000,5\n", ["a", "b"], [(1234, 2000.5)])
        self.expect("a;b\n1\u00a0234;2\u202f000,5\n", ["a", "b"], [(1234, 2000.5)])
        self.expect("a,b\n1,2\n3\n", ["a", "b"], [(1, 2), (3, None)], "--ragged", "pad")
        self.expect("a,b\n1,2\n3,4\n(2 rows)\n", ["a", "b"], [(1, 2), (3, 4)], "--ragged", "skip")
        self.expect("k,v\n#f00,1\nx,2\n", ["k", "v"], [("#f00", 1), ("x", 2)], "--comment", "none")
        self.expect("a,b\n1,-\n-9,2\n", ["a", "b"], [(1, None), (None, 2)], "--null", "b=-", "--null", "c0=-9")
        table = self.read('a,b,c\n001,2,"0.1"\n', "--type", "a=uint8", "--type", "*=string", "--type", "c2=float32")
        self.assert_rows(table, [(1, "2", float(np.float32(0.1)))])

    def test_encodings(self):
        content = text(["k,v", *(f"{i},größe {i}" for i in range(20_000))])
        rows = [(i, f"größe {i}") for i in range(20_000)]
        for encoding in ("latin1", "UTF-16"):
            with self.subTest(encoding):
                self.expect(content.encode(encoding), ["k", "v"], rows, "--encoding", encoding, ranks=3)
        self.expect(b"k\n\xff\n", ["k"], [("\udcff",)], "--encoding", "bytes")
        self.expect_error(content.encode("latin1"), "line 2", "--encoding")
        self.expect_error(content.encode("utf-16"), "--encoding")
        self.expect_error(b"k\n\xff\n", "byte 3", options=["--encoding", "ASCII"])
        self.expect_error(lzma.compress(content.encode()), "unxz", name="t.csv.xz")

    def test_ls_shows_the_guesses(self):
        listing = self.succeed("ls", self.file(text(["Stars", *lines(";", ",")])), ranks=2).stdout
        for guess in ("4 rows, 3 columns", "delimiter ';'", "header in line 2", "decimal comma", "float64, nullable"):
            self.assertIn(guess, listing)


class Types(TextTest):
    def test_a_type_comes_from_all_rows(self):
        cases = {
            "2": (np.int64, 2),
            "-9223372036854775808": (np.int64, -(1 << 63)),
            "18446744073709551615": (np.uint64, (1 << 64) - 1),
            "2.5": (np.float64, 2.5),
            "-inf": (np.float64, -math.inf),
            "NaN": (np.float64, math.nan),
            "": (np.int64, None),
            **dict.fromkeys(("001", "18446744073709551616")),
        }
        header = ",".join(f"k{i}" for i in range(len(cases))) + ",quoted"
        content = text([header, *[",".join("1" * (len(cases) + 1))] * 30_000, ",".join(cases) + ',"2"'])
        for ranks in (None, 3):
            table = self.read(content, ranks=ranks)
            self.assertEqual(table.rows[-1][-1], 2)
            for position, (field, expected) in enumerate(cases.items()):
                with self.subTest(field, ranks=ranks):
                    self.assert_rows([table.rows[-1][position : position + 1]], [(expected[1] if expected else field,)])
                    if expected:
                        self.assertEqual(table.dtypes[f"k{position}"], expected[0])

    def test_quoted_fields_stay_as_they_are(self):
        self.expect('a,b\n" x ",""\n y ,\nNA,"NA"\n', ["a", "b"], [(" x ", ""), ("y", None), ("NA", "NA")])
        self.expect(text(['"a"', *['"1"'] * 2000, "2"]), ["a"], [(1,)] * 2000 + [(2,)])

    def test_pieces_share_their_types(self):
        self.file("id,x\n1,5\n", "p1.csv")
        self.file("x;id\n2,5;007\n", "p2.csv")
        self.file("", "p3.csv")
        table = self.result("copy", "p*.csv", "--columns", "id,x,_file", ranks=3)
        self.assert_rows(table, [("1", 5.0, "p1.csv"), ("007", 2.5, "p2.csv")], ordered=True)

    def test_an_array_whose_item_is_always_null_reads_back(self):
        rows = "SELECT [NULL, i, NULL] a, [i / 2, NULL] b, [NULL, DATE '2020-01-01' + i] c FROM range(3)"
        self.succeed("sql", rows, "-o", "arrays.csv")
        types = self.result("sql", "SELECT column_type FROM (DESCRIBE 'arrays.csv')").rows
        self.assertEqual(types, [("int64[3]",), ("float64[2]",), ("date[2]",)])
        self.assertEqual(self.result("sql", f"SELECT count(*) FROM ({rows} INTERSECT FROM 'arrays.csv')").rows, [(3,)])

    def test_a_nameless_column_that_null_empties_is_still_a_column(self):
        self.file("1,-99,\n2,-99,\n")
        for ranks in (None, 3):
            table = self.result("copy", "t.csv", "--no-header", "--null", "*=-99", ranks=ranks)
            self.assert_rows(table, [(1, None), (2, None)], ordered=True)

    def test_text_beside_hdf5(self):
        stored = self.table("s.h5", {"id": np.array([2, 3], np.uint8), "x": [0.5, 1.5]})
        self.file("id,x\n2,7\n", "p.csv")
        self.file(f"p.csv\n{stored}\n", "list")
        self.assert_rows(self.result("copy", "@list", ranks=2), [(2, 7.0), (2, 0.5), (3, 1.5)], ordered=True)
        query = f"SELECT s.x FROM '{stored}' s JOIN 'p.csv' USING (id)"
        self.assert_rows(self.result("sql", query, ranks=3), [(0.5,)])


class Messages(TextTest):
    def test_what_is_ragged_or_ambiguous_names_its_line_and_an_option(self):
        cases = {
            'a,b\n1,"x\ny"\n\n2\n3,4\n': ("line 5", "1 field", "--ragged pad"),
            "a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n": ("line 3", "3 fields", "--ragged skip"),
            "a,b,c\n1,2\n3,4\n5,6\n": ("line 1", "--skip 1"),
            "3\n1 2\n3 4\n5 6\n": ("line 1", "--skip 1"),
            'a,b\n1,2\n3,"open\n4,5\n': ("line 3", "--quote none"),
            'a,b\n1,2\n3,"x"y\n': ("line 3", "--quote none"),
            "id,2019\n1,5\n2,6\n": ("line 1", "--header", "--no-header"),
            "m,l\nlow,high\n1,5\n": ("line 2", "--header=2"),
            "id,m,l\n,-,-\n7,1,5\n": ("line 2", "--header=2"),
            "a\tb\n1\t1,234\n": ("line 2", "--decimal"),
            "a;b\n1.5;2\n3;4,5\n": ("line 3", "--decimal"),
            "x\n1,5\n2,25\n": ("line 1", "--delimiter none"),
            "a;b|c\nd;e|f\n": ("line 1", "--delimiter"),
            "id\n9007199254740993\n0.5\n": ("line 2", "--type"),
            "# only a comment\n": ("empty",),
        }
        for content, mentions in cases.items():
            with self.subTest(content):
                self.expect_error(content, *mentions, name="t.txt")
        self.expect_error("a\n1\n300\n", "line 3", "'300'", "uint8", options=["--type", "a=uint8"])

    def test_a_flaw_far_down_on_many_ranks(self):
        content = text(["a,b", *["1,2"] * 300_000, "3", *["1,2"] * 100_000])
        self.refuse("select", self.file(content), status=1, mentions="line 300002", ranks=3)

    def test_wrong_options(self):
        for option in ("--delimiter=ab", "--type=a=colour", "--type=z=int64", "--encoding=klingon", "--skip=-1"):
            with self.subTest(option):
                self.refuse("select", self.file("a\n1\n"), option, status=2, mentions=option.split("=")[0])

    def test_limits(self):
        self.refuse("select", self.file("a\nb\n" + "x" * (17 << 20)), status=1, mentions=["line 3", "16 MiB"])
        self.refuse(
            "select",
            self.file(text(["a,b", *["1,2"] * 9]) + '3,"' + "x\n" * (40 << 20)),
            status=1,
            mentions=["line 11", "64 MiB"],
        )
        self.refuse("select", self.file("1," * 70_000 + "1\n"), status=1, mentions="65,536")


class Cuts(TextTest):
    """Ranges of one byte put a rank's boundary at every place in the file."""

    PARTS = ("x", "7", ",", '"', "\n", "\r\n", " ", "#", "é", "1,2,3\n", '","')

    def random_file(self, rng):
        end = rng.choice(["\n", "\r\n", "\r"])
        rows = [
            (i, rng.choice([None, "".join(rng.choices(self.PARTS, k=rng.randrange(6)))]), rng.choice([None, i / 4]))
            for i in range(rng.randrange(1, 25))
        ]
        content = "id,word,real" + end
        for number, word, real in rows:
            quoted = "" if word is None else '"' + word.replace('"', '""') + '"'
            content += rng.choice(["", "", end, '# "a, comment' + end])
            content += f"{number},{quoted},{'' if real is None else real}{end}"
        return content.removesuffix(rng.choice(["", end])), rows

    def test_random_files_cut_anywhere(self):
        rng = random.Random(7)
        rows = []
        for number in range(40):
            content, more = self.random_file(rng)
            self.file(content, f"{number}.csv")
            rows += more
        for ranks, size in ((None, 1), (2, 2), (3, 1), (3, 17), (7, 5), (7, 200)):
            with self.subTest(ranks=ranks, size=size):
                table = self.result("copy", "*.csv", "--set", f"text_bytes={size}", ranks=ranks)
                self.assert_rows(table, rows, ordered=True)

    def test_a_field_that_spans_several_ranks(self):
        rows = [(1, "2,inside\n" * 150_000), (3, "after")]
        self.expect(text(["k,v", *(f'{k},"{v}"' for k, v in rows)]), ["k", "v"], rows, ranks=7)
