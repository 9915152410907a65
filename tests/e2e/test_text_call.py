"""text('FILE', option = value): the text options of one table, in SQL and as a TABLE."""

import h5py
from harness import RelmrTest, read_csv

IDS = "text('ids.csv', header = false, delimiter = ';')"


class TableCall(RelmrTest):
    def setUp(self):
        super().setUp()
        self.write("ids.csv", "a;b\nc;d\n")
        self.write("depths.csv", "id,depth,code\na,-999,7\nc,5,-999\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def check_job(self, cases, *options, before="", **launch):
        """Each case is a query and the lines of its result. One launch runs them all."""
        copies = [f"COPY ({query}) TO 'out{i}.csv'" for i, (query, _) in enumerate(cases)]
        self.succeed("sql", before + ";".join(copies), "--overwrite", *options, **launch)
        for i, (query, lines) in enumerate(cases):
            self.assertEqual((self.folder / f"out{i}.csv").read_text().splitlines(), lines.split(), query)

    def test_each_spelling_of_each_option(self):
        self.write("odd.txt", "title\nx|y\n1,5|~a|b~\n%1|2\n|\n2,5\n9|end\n")
        (self.folder / "latin.csv").write_bytes(b"name\n\xe9\n")
        self.write("it's.csv", "a=b,c d\n1,2\n")
        self.write("days.csv", "d,n\n04/03/2020,1\n05/03/2020,2\n")
        self.write("part.1.csv", "p\n")
        self.write("part.2.csv", "q\n")
        self.write("list", "part.2.csv\npart.1.csv\n")
        odd = "skip = 1, sep = '|', decimal = comma, quote = '~', comment = '%', ragged = pad, keep-empty-rows, header"
        depths = "SELECT depth, code FROM text('depths.csv', {})".format
        cases = [
            (f"SELECT * FROM {IDS}", "c0,c1 a,b c,d"),
            ("SELECT * FROM TEXT ('ids.csv', NO_HEADER, Delim := ';',)", "c0,c1 a,b c,d"),
            ('SELECT * FROM text("ids.csv", no_header => false, delimiter = semicolon)', "a,b c,d"),
            (f"SELECT count(*) n, sum(x) x, min(y) y FROM text('odd.txt', {odd}, footer = 1)", "n,x,y 3,4.0,a|b"),
            ("SELECT * FROM text('latin.csv', encoding = latin1, header = 1)", "name é"),
            ("SELECT max(d) d FROM text('days.csv', date_format = '%m/%d/%Y')", "d 2020-05-03"),
            ("SELECT max(d) d FROM text('days.csv', dateformat = 'd=%d/%m/%Y')", "d 2020-03-05"),
            (depths("null = -999"), "depth,code ,7 5,"),
            (depths("nullstr = ['7', 5]"), "depth,code -999, ,-999"),
            (depths("null = 'depth=-999', null = {code: 7}"), '"depth",code , 5,-999'),
            (depths("nulls = ['depth=5', 'code=7'], types = []"), "depth,code -999, ,-999"),
            (depths("type = float64, type = 'id=string'"), "depth,code -999.0,7.0 5.0,-999.0"),
            (depths("types = {'code': 'DOUBLE'}"), "depth,code -999,7.0 5,-999.0"),
            (depths("types = ['VARCHAR', 'DOUBLE']"), "depth,code -999.0,7 5.0,-999"),
            ("SELECT c0 a, c1 b FROM text('it''s.csv', null = {'a=b': 1}, type = {'c d': float64})", "a,b ,2.0"),
            ("SELECT * FROM text('part.*.csv', header = false)", "c0 p q"),
            ("SELECT * FROM text('@list', header = false)", "c0 q p"),
        ]
        for ranks in (None, 3):
            self.check_job(cases, ranks=ranks)

    def test_names_views_and_parameters(self):
        self.write("text(1).csv", "n\n1\n")
        self.write("text('ids.csv')", "n\n2\n")
        self.write("named.csv", "text\n3\n")
        both = "text('ids.csv', sep = ';', header = true) x, text('ids.csv', sep = ';', header = false) y"
        cases = [
            (f"SELECT x.a, y.c0 FROM {both} ORDER BY 2", "a,c0 c,a c,c"),
            (f"SELECT text.c1 FROM {IDS}", "c1 b d"),
            (f"SELECT t.v FROM {IDS} t(k, v)", "v b d"),
            (f"SELECT count(*) n FROM {IDS} JOIN {IDS} USING (c0)", "n 2"),
            ("SELECT * FROM v", "c0,c1 a, c,d"),
            ("SELECT * FROM t", "c0,c1 a,b c,d"),
            ("SELECT c1 FROM t WHERE c0 = 'c'", "c1 d"),
            ("SELECT * FROM $table", "c0,c1 a,b c,d"),
            ("SELECT text.text FROM text", "text 3"),
            ("WITH text(text) AS (SELECT 4) SELECT text FROM text", "text 4"),
            ("SELECT * FROM 'text(1).csv'", "n 1"),
            ("SELECT n FROM 'text(''ids.csv'')', text('ids.csv') WHERE text.c0 = 'c'", "n 2"),
        ]
        view = "CREATE VIEW v AS SELECT * FROM text($file, header = $names, sep = $mark, null = {$column: $word});"
        values = ["file=ids.csv", "names=false", "mark=;", "column=c1", "word=b", f"table={IDS}"]
        options = [f"-D{value}" for value in values] + ["-t", f"t={IDS}", "-t", "text=named.csv"]
        self.check_job(cases, *options, before=view, ranks=2)

    def test_verbs_and_the_commands_own_options(self):
        options = ("--delimiter", ",", "--header", "--null", "c1=d", "--type", "depth=float64", "--on", "c0=id")
        depths = "text('depths.csv', null = 'code=7')"
        joined = self.csv_result("join", IDS, depths, *options, ranks=2)
        self.assert_rows(joined, [("a", "b", "-999.0", ""), ("c", "", "5.0", "-999")])
        own = self.csv_result("copy", "text('depths.csv', type = 'depth=int32')", "--type", "depth=float64")
        self.assertEqual(own.column("depth"), ["-999", "5"])
        self.write("days.csv", "d\n04/03/2020\n05/03/2020\n")
        days = ("days.csv", "text('days.csv', date-format = '%m/%d/%Y')", "--date-format", "%d/%m/%Y", "--footer", 1)
        self.assert_rows(self.csv_result("union", *days), [("2020-03-04",), ("2020-04-03",)])
        self.assertIn("2 rows, 2 columns", self.succeed("ls", IDS).stdout)

    def test_a_result_knows_its_inputs(self):
        def run(names):
            query = "SELECT * FROM text($file, header = $names, delim = ';', type = {c0: string})"
            arguments = ("sql", query, "-Dfile=ids.csv", f"-Dnames={names}", "-o", "r.h5", "--resume")
            is_current = "up to date" in self.succeed(*arguments).stderr
            with h5py.File(self.folder / "r.h5") as file:
                return is_current, len(next(iter(file["result"].values()))), *file["result"].attrs["relmr_inputs"]

        spelt = "text('ids.csv', header = {}, delim = ';', type = {{'c0': 'string'}})".format
        self.assertEqual(run("true"), (False, 1, spelt("true")))
        self.assertEqual(run("true"), (True, 1, spelt("true")))
        self.assertEqual(run("false"), (False, 2, spelt("false")))
        self.write("ids.csv", "a;b\nc;d\ne;f\n")
        self.assertEqual(run("false"), (False, 3, spelt("false")))
        self.assertEqual(len(read_csv(self.succeed("copy", spelt("false"), "-o", "-").stdout).rows), 3)

    def test_refusals(self):
        self.table("t.h5", {"x": [1]})
        self.write("list.csv", "ids.csv\n")
        for table, mentions in (
            ("text('ids.csv', heder = false)", ("no option 'heder'; did you mean header?", "column 17")),
            ("text('ids.csv', compression = gzip)", "it takes delimiter, header,"),
            ("text('ids.csv', skip = 1, skip = 1)", "skip twice"),
            ("text('ids.csv', sep = ';', delim = ';')", "delimiter twice, as sep and as delim"),
            ("text('ids.csv', skip)", "skip needs a value"),
            ("text('ids.csv', skip = [1])", "one value"),
            ("text('ids.csv', skip = -1)", "a number of lines"),
            ("text('ids.csv', no_header = 2)", "true or false"),
            ("text('ids.csv', 'depths.csv')", "a pattern or an @LIST"),
            ("text(ids.csv, header = false)", "in single quotes"),
            ("text('ids.csv', header = $names)", "not in a TABLE"),
            ("text('ids.csv') x", "the end of the table"),
            ("text('depths.csv', type = {deep: int32})", ("'deep'", "no column of text('depths.csv'")),
            ("text('depths.csv', null = {deep: 1})", ("deep=1", "no column of text('depths.csv'")),
            ("text('t.h5:/t')", "t.h5 is an HDF5 file"),
        ):
            self.refuse("select", table, status=2, mentions=mentions)
        self.refuse("sql", "SELECT * FROM text('ids.csv', ragged = 1)", status=2, mentions="column 20", ranks=2)
        self.refuse("select", IDS, "--null", "deep=1", status=2, mentions="no column of any input")
        self.refuse("select", "text(2).csv", status=1, mentions="cannot open text(2).csv")
        for output in ("ids.csv", "list.csv"):
            table = "text('@list.csv', header = false)"
            self.refuse("copy", table, "-o", output, "--overwrite", status=2, mentions="is also an input")
        job = "SELECT * FROM text('@list.csv', no_header); COPY (SELECT 1) TO 'list.csv'"
        self.refuse("sql", job, "--overwrite", status=2, mentions="an input of an earlier statement")
