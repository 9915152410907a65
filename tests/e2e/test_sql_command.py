"""`relmr sql` as a command: jobs, views, -t and -D, COPY, errors and limits."""

import json

from harness import RelmrTest, read_csv, read_result


class SqlCommandTest(RelmrTest):
    def setUp(self):
        super().setUp()
        self.t = self.table("t.h5", {"k": [1, 2, 3, 4], "s": ["a", "b", "it's", "b"]})

    def job(self, text, name="job.sql"):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_statistics_replace_no_data_even_if_no_statement_runs(self):
        (self.folder / "mine.csv").write_text("mine\n")
        self.refuse("sql", "CREATE VIEW v AS SELECT 1", "--stats", "mine.csv", status=1, mentions="not relmr's")
        self.assertEqual((self.folder / "mine.csv").read_text(), "mine\n")

    def test_a_job_reads_its_own_outputs_and_can_be_run_again(self):
        job = self.job(
            "\ufeff-- Saved on Windows; with a mark.\r\n"
            "CREATE VIEW big(n) AS SELECT k FROM t WHERE k >= $least;;\r\n"
            "COPY big TO $middle;\r\n"
            "COPY (SELECT n * 10 AS m FROM $middle) TO 'last.csv';\r\n"
            "SELECT sum(n) AS total FROM 'middle.h5' /* done */\r\n"
        )
        args = ["sql", "-f", job, "-t", f"t={self.t}", "-D", "middle=middle.h5", "--stats", "s.json"]
        self.assert_rows(self.result(*args, "-D", "least=3"), [(7,)])
        self.assert_rows(self.result(*args, "-D", "least=2", "--overwrite", ranks=3), [(9,)])
        self.assertEqual((self.folder / "last.csv").read_text(), "m\n20\n30\n40\n")
        self.assertEqual(json.loads((self.folder / "s.json").read_text())["rows_out"], 7)

    def test_a_dropped_view_is_gone_and_its_name_is_free(self):
        view = "CREATE VIEW v AS SELECT 1; DROP VIEW V;"
        job = f"{view} DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT 2; SELECT * FROM v; DROP VIEW v; LIMIT -1;"
        self.assert_rows(self.result("sql", job), [(2,)])
        self.refuse("sql", f"{view} SELECT * FROM v", status=2, mentions="has been dropped")
        self.refuse("sql", f"{view} DROP VIEW v", status=2, mentions="no view 'v'")

    def test_a_limit_may_follow_the_semicolon(self):
        job = "SELECT i FROM range(5) ORDER BY i DESC;\nLIMIT 2;\nSELECT i FROM range(2);\nLIMIT -1;"
        self.assertEqual(self.succeed("sql", job, "-o", "-").stdout.split(), ["i", "4", "3", "i", "0", "1"])
        self.refuse("sql", "SELECT 1 LIMIT 1; LIMIT 2", status=2, mentions="a query that has none")

    def test_standard_input_and_output(self):
        with open(self.folder / self.job("COPY (SELECT i FROM range(2, 9, 3)) TO '-'")) as text:
            self.assertEqual(self.succeed("sql", "-f", "-", stdin=text, ranks=2).stdout, "i\n2\n5\n8\n")

    def test_a_query_may_begin_with_a_comment(self):
        self.assert_rows(self.result("sql", "-- x=1\nSELECT 5"), [(5,)])

    def test_parameters_are_never_sql(self):
        query = "SELECT k FROM 't.h5' WHERE s = $s"
        self.assert_rows(self.result("sql", query, "-D", "s=it's"), [(3,)])
        self.assert_rows(self.result("sql", query, "-D", "s=a' OR 'x'='x"), [])
        self.refuse("sql", query, status=2, mentions="-D")

    def test_a_parameter_may_say_its_type(self):
        given = ["a:string=007", "b:bytes=41003d", "c:null=", "d:float32[]=1,.5", "e:date=2020-02-29", "f:bool=true"]
        query = "SELECT $a, $b, $c, $d, year($e), $f"
        got = self.result("sql", query, *(f"-D{each}" for each in given))
        self.assert_rows(got, [("007", "A\0=", None, (1.0, 0.5), 2020, True)])
        for wrong, mention in (("x:text=a", "no type"), ("x:bytes=4", "hexadecimal"), ("x:null=1", "no value")):
            self.refuse("sql", "SELECT $x", "-D", wrong, status=2, mentions=mention)
        for kind, value in (("string", "1"), ("int8", 1)):
            self.succeed("sql", "SELECT $x AS x", "-D", f"x:{kind}=1", "-o", "kept.h5", "--resume")
            self.assert_rows(self.result("copy", "kept.h5"), [(value,)])

    def test_calls_spelt_with_keywords(self):
        query = """SELECT substring('abcdef' FROM 2 FOR 3), substring('abcdef' FOR 2), trim(BOTH 'x' FROM 'xax'),
            trim(LEADING FROM ' a '), trim(TRAILING 'x' FROM 'xax'), position('c' IN 'abc'),
            count(*) FILTER (WHERE k > 1), sum(k) FILTER (WHERE s = 'b'), count(DISTINCT s) FILTER (WHERE k <> 3)
            FROM 't.h5'"""
        self.assert_rows(self.result("sql", query), [("bcd", "ab", "a", "a ", "xa", 3, 3, 6, 2)])
        self.refuse("sql", "SELECT abs(k) FILTER (WHERE k > 1) FROM 't.h5'", status=2, mentions="FILTER")

    def test_what_is_known_early_is_refused_before_any_work(self):
        (self.folder / "there.csv").write_text("kept")
        before = self.files()
        for rest, options, status, mention in [
            ("SELECT 1 +", [], 2, "syntax error"),
            ("COPY (SELECT 2) TO 'there.csv'", [], 1, "--overwrite"),
            ("COPY (SELECT 2) TO 'nowhere/b.csv'", [], 1, "No such file"),
            ("COPY (SELECT 2) TO './a.csv'", ["--overwrite"], 2, "two statements"),
            ("COPY (SELECT 2) TO 'b.parquet'", [], 2, "format"),
            ("COPY (SELECT 2) TO $b", [], 2, "-D"),
            ("COPY (SELECT 2) TO 'b.csv'", ["--stats", "b.csv"], 2, "--stats"),
            ("SELECT 1; SELECT 2", ["-o", "b.csv"], 2, "second query"),
            ("", ["-o", "b.csv"], 2, "would get nothing"),
        ]:
            with self.subTest(rest):
                job = f"COPY (SELECT 1) TO 'a.csv'; {rest}"
                self.refuse("sql", job, *options, status=status, mentions=mention, ranks=2)
                self.assertEqual(self.files(), before)

    def test_inputs_and_the_job_are_never_replaced(self):
        self.succeed("sql", "COPY (SELECT 1 AS x) TO 'r.h5'")
        self.refuse("sql", "COPY 'r.h5' TO 'r.h5'", status=2, mentions="input")
        self.refuse(
            "sql", "SELECT * FROM 'r.h5'; COPY (SELECT 2) TO 'r.h5'", "--overwrite", status=2, mentions="input", ranks=2
        )
        self.assert_rows(read_result(self.folder / "r.h5"), [(1,)])
        job = self.job("COPY (SELECT 1) TO 'job.csv'", "job.csv")
        self.refuse("sql", "-f", job, "--overwrite", status=2, mentions="job's own")
        self.refuse(
            "sql", "-f", self.job("SELECT 1"), "--stats", "job.sql", "--overwrite", status=2, mentions="job's own"
        )

    def test_a_failure_names_its_statement_and_keeps_earlier_outputs(self):
        job = self.job("COPY (SELECT 1) TO 'a.csv';\nCOPY (SELECT CAST(s AS INT) FROM 't.h5') TO 'b.csv';")
        self.refuse("sql", "-f", job, status=1, mentions="in job.sql, line 2", ranks=3)
        self.assertEqual(self.files(), ["a.csv", "job.sql", "t.h5"])

    def test_explain_runs_nothing(self):
        job = "COPY 't.h5' TO 'a.h5'; SELECT * FROM 'a.h5'; SELECT k FROM 't.h5'"
        run = self.succeed("sql", job, "--explain", "--stats", "s.json", ranks=2)
        self.assertEqual(run.stdout.count("No plan until"), 1)
        self.assertIn("Query 3 of 3", run.stdout)
        self.assertEqual(self.files(), ["t.h5"])

    def test_an_error_has_a_caret(self):
        job = self.job("SELECT 1;\r\nSELECT k FROM t WHERE k > > 2;\r\n")
        place = "in job.sql, line 2, column 27:\n    SELECT k FROM t WHERE k > > 2;\n" + " " * 30 + "^"
        self.refuse("sql", "-f", job, status=2, mentions=place, ranks=2)

    def test_wrong_command_lines(self):
        for args, status, mention in [
            ([], 2, "needs a query"),
            (["SELECT", "1"], 2, "in quotes"),
            (["job.sql"], 2, "-f job.sql"),
            (["SELECT 1", "-f", "job.sql"], 2, "not both"),
            ([" ; -- nothing"], 2, "no statement"),
            (["SELECT 1", "-t", "t.h5"], 2, "NAME=TABLE"),
            (["SELECT 1", "-D", "a=1", "-D", "a=2"], 2, "twice"),
            (["SELECT 1", "--where", "a"], 2, "does not apply"),
            (["SELECT k FROM 't.h5'", "--null", "kk=1"], 2, "names no column"),
            (["-f", "missing.sql"], 1, "No such file"),
            (["-f", self.job("SELECT 1".encode("utf-16"), "wide.sql")], 2, "UTF-16"),
        ]:
            with self.subTest(args):
                self.refuse("sql", *args, status=status, mentions=mention)

    def test_limits(self):
        for text, mention in [
            ("SELECT 1" + " " * (16 << 20), "16 MiB"),
            ("SELECT " + "(" * 10**6, "200"),
            ("SELECT * FROM " + "(SELECT * FROM " * 10**5, "200"),
            ("SELECT 1 FROM " + ", ".join(f"range(1) r{i}" for i in range(129)), "128"),
            ("SELECT 1" + ", 1" * 4096, "4096"),
        ]:
            with self.subTest(text[:30]):
                self.refuse("sql", "-f", self.job(text), status=2, mentions=mention)

    def test_a_long_job(self):
        job = self.job("".join(f"SELECT {i} AS n;\n" for i in range(3000)))
        rows = read_csv(self.succeed("sql", "-f", job, "-o", "-").stdout).rows
        self.assertEqual(rows[::2], [(str(i),) for i in range(3000)])
