"""--limit, SUMMARIZE of a wide table, and long lists of VALUES."""

import numpy as np
from sql_harness import SqlTest


class Looking(SqlTest):
    def test_limit_on_every_verb(self):
        r = self.table("r.h5", {"k": np.arange(100)})
        s = self.table("s.h5", {"k": np.arange(50, 150)})
        for words, allowed in (
            (["project", r], range(100)),
            (["union", r, s], range(150)),
            (["intersect", r, s], range(50, 100)),
            (["difference", r, s], range(50)),
            (["join", r, s], range(50, 100)),
            (["copy", r], range(7)),
            (["select", r, "--where", "k > 29"], range(30, 37)),
            (["sql", "SELECT * FROM range(1000000000000000)"], range(7)),
            (["sql", "SELECT * FROM range(100) ORDER BY i DESC LIMIT 50"], range(93, 100)),
        ):
            with self.subTest(words):
                ranks = 3 if words[0] in ("join", "select") else None
                keys = {key for (key,) in self.result(*words, "--limit", "7", ranks=ranks).rows}
                self.assertEqual(len(keys), 7)
                self.assertLessEqual(keys, set(allowed))
        self.assertEqual(self.result("select", r, "--limit", "0").rows, [])
        self.refuse("select", r, "--limit", "-1", status=2, mentions=["--limit takes a number"])

    def test_limit_leaves_copy_alone_and_makes_an_output_stale(self):
        job = "COPY (FROM range(5)) TO 'all.csv'; FROM 'all.csv'"
        for limit in (2, 3):
            self.succeed("sql", job, "--limit", str(limit), "--resume", "-o", "first.csv")
            self.assertEqual((self.folder / "all.csv").read_text().split(), list("i01234"))
            self.assertEqual((self.folder / "first.csv").read_text().split(), list("i01234")[: limit + 1])
        self.refuse("sql", "COPY (SELECT 1) TO 'x.csv'", "--limit", "1", status=2, mentions=["outside COPY"])

    def test_a_summary_orders_numerals_of_several_widths_as_text(self):
        (self.folder / "codes.csv").write_text("code,n\n07,1\n100,2\n9,3\n")
        self.assertEqual(self.result("sql", "SUMMARIZE 'codes.csv'").rows[0][:5], ("code", "string", "07", "9", 3))

    def test_a_summary_of_hundreds_of_columns(self):
        rng = np.random.default_rng(1)
        kinds = ["int16", "float64", "uint32"]
        columns = {f"c{i}": rng.integers(0, 5 + i, 200).astype(kinds[i % 3]) for i in range(300)}
        rows = self.result("sql", f"SUMMARIZE '{self.table('wide.h5', columns)}'", ranks=3).rows
        self.assertEqual([row[:2] for row in rows], [(name, str(values.dtype)) for name, values in columns.items()])
        for row, values in zip(rows, columns.values()):
            expected = [values.min(), values.max(), len(set(values)), values.mean(), values.std(ddof=1)]
            expected += [*np.quantile(values, [0.25, 0.5, 0.75]), 200, 0]
            np.testing.assert_allclose([float(value) for value in row[2:]], expected, rtol=1e-12)

    def test_a_long_list_of_values(self):
        rows = [(i - 9, i / 4 if i % 3 else None, f"n{i}" if i > 70 else None, None) for i in range(193)]
        text = ", ".join(str(row).replace("None", "NULL").replace(".0,", ",") for row in rows)
        self.assertEqual(self.result("sql", f"VALUES {text}", ranks=3).rows, rows)
        self.assertEqual(len(self.result("sql", f"VALUES {text}, ((SELECT 1), 2, 'a', 3)").rows), 194)
        self.refuse("sql", f"VALUES {text}, ('a', 2, 'a', 3)", status=2, mentions=["column 1 of this row"])
        self.refuse("sql", "VALUES " + "(1), " * 4096 + "((SELECT 1))", status=2, mentions=["limit of 4096 rows"])
        (self.folder / "long.sql").write_text("VALUES " + ", ".join([str((1,) * 100)] * 3001))
        self.refuse("sql", "-f", "long.sql", status=2, mentions=["limit of 300000 values"])
