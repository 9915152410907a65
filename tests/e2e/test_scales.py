"""How queries treat ordered categories, counts in other calendars, and numerals that keep their spelling."""

import h5py
import numpy as np
from harness import strings
from sql_harness import SqlTest

GRADES = ["low", "medium", "high"]


class Scales(SqlTest):
    def check(self, expected, *options):
        queries = list(expected)
        for ranks, settings in ((1, []), (3, []), (3, ["--set", "rewrites=off", "--set", "join=hash"])):
            for position, table in self.answers(queries, *options, *settings, suffix="h5", ranks=ranks):
                query = queries[position]
                with self.subTest(query, ranks=ranks, settings=settings):
                    self.assert_rows(table, expected[query], ordered="ORDER BY" in query)

    def categories(self, name, labels, codes):
        """A frame as AnnData stores it, with the columns `id` and `grade`."""
        with h5py.File(self.folder / name, "w") as file:
            frame = file.create_group("obs")
            frame.attrs.update({"encoding-type": "dataframe", "_index": "id", "column-order": ["grade"]})
            frame["id"] = np.arange(len(codes))
            grade = frame.create_group("grade")
            grade.attrs.update({"encoding-type": "categorical", "ordered": True})
            grade["categories"], grade["codes"] = strings(labels), np.array(codes, "int8")
        return f"{name}:/obs"

    def test_ordered_categories_keep_their_order_in_every_clause(self):
        tables = ["-t", "t=" + self.categories("t.h5ad", GRADES, [2, 0, -1, 1, 0])]
        tables += ["-t", "other=" + self.categories("other.h5ad", GRADES[::-1], [0, 1])]
        self.check(
            {
                "SELECT grade FROM t ORDER BY grade": [("low",), ("low",), ("medium",), ("high",), (None,)],
                "SELECT DISTINCT grade FROM t ORDER BY 1 DESC LIMIT 2": [("high",), ("medium",)],
                "SELECT grade, count(*) FROM t GROUP BY 1 ORDER BY ALL LIMIT 2": [("low", 2), ("medium", 1)],
                "SELECT min(grade), max(grade), max(CAST(grade AS VARCHAR)) FROM t": [("low", "high", "medium")],
                "SELECT median(grade), quantile(grade, 0.7), mode(DISTINCT grade) FROM t": [("low", "medium", "low")],
                "SELECT string_agg(DISTINCT grade ORDER BY grade) FROM t": [("low,medium,high",)],
                "SELECT max(g) FROM (SELECT min(grade) g FROM t GROUP BY id % 4)": [("medium",)],
                "SELECT id FROM t WHERE grade BETWEEN 'medium' AND 'high'": [(0,), (3,)],
                "SELECT id FROM t WHERE grade = 'other' OR grade IN ('high', 'none')": [(0,)],
                "SELECT least(grade, 'medium') FROM t WHERE id < 2": [("medium",), ("low",)],
                "SELECT id FROM t WHERE grade > ALL (SELECT grade FROM t WHERE id IN (1, 3))": [(0,)],
                "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.id % 3 = a.id % 3 AND b.grade > a.grade)": [
                    (3,)
                ],
                "SELECT * FROM (SELECT grade FROM t UNION SELECT 'high') WHERE grade > 'low' ORDER BY 1": [
                    ("medium",),
                    ("high",),
                ],
                "SELECT t.id, other.id FROM t JOIN other USING (grade)": [(0, 0), (3, 1)],
                "SELECT id FROM t WHERE grade < (SELECT max(grade) FROM t) AND id > 1": [(3,), (4,)],
            },
            *tables,
        )
        self.refuse(
            "sql", *tables, "SELECT id FROM t WHERE grade < 'meduim'", status=1, mentions=["categories", "meduim"]
        )
        for query in (
            "SELECT 1 FROM t, other WHERE t.grade < other.grade",
            "SELECT grade FROM t UNION SELECT grade FROM other ORDER BY 1",
        ):
            self.refuse("sql", *tables, query, status=2, mentions=["order", "--type"])

    def test_counts_meet_only_in_one_calendar(self):
        for name, origin, calendar in (
            ("a", 2000, "360_day"),
            ("same", 2000, "360_day"),
            ("later", 2001, "360_day"),
            ("other", 2000, "noleap"),
        ):
            self.table(f"{name}.h5", {"time": [0, 30, 60]})
            with h5py.File(self.folder / f"{name}.h5", "a") as file:
                file["t/time"].attrs.update(units=f"days since {origin}-01-01", calendar=calendar)
        self.check(
            {
                "SELECT count(*), max(b.time - a.time) FROM 'a.h5' a JOIN 'same.h5' b ON a.time + 30 = b.time": [
                    (2, 30)
                ],
                "SELECT count(*) FROM 'a.h5' a JOIN 'later.h5' b ON 60 - a.time = 60 - b.time": [(3,)],
                "SELECT sum(time / 30) FROM 'a.h5' WHERE time > 0": [(3.0,)],
                "SELECT count(*) FROM 'a.h5' a JOIN 'later.h5' b ON a.time = CAST(b.time AS BIGINT) + 360": [(0,)],
            }
        )
        for query in (
            "SELECT * FROM 'a.h5' JOIN 'later.h5' USING (time)",
            "SELECT a.time - b.time FROM 'a.h5' a, 'other.h5' b",
            "SELECT * FROM 'a.h5' WHERE time + 1 < (SELECT max(time) FROM 'later.h5')",
            "SELECT time AS t FROM 'a.h5' EXCEPT SELECT time FROM 'other.h5'",
            "SELECT * FROM 'a.h5' a, 'later.h5' b WHERE floor(a.time + 0.5) = round(b.time, -1)",
            "SELECT * FROM 'a.h5' WHERE time < (SELECT avg(time) FROM 'later.h5')",
            "SELECT * FROM 'a.h5' WHERE time > '2000-02-01'",
            "SELECT year(time) FROM 'a.h5'",
        ):
            self.refuse("sql", query, status=2, mentions="360_day")

    def test_numerals_equal_the_numbers_that_they_spell(self):
        (self.folder / "sizes.csv").write_text("chrom,code\n4,007\nX,010\n5,011\nY,012\n,013\nMT,014\n")
        (self.folder / "hits.csv").write_text("id,chrom\n1,4\n2,6\n3,\n")
        self.check(
            {
                "SELECT id, code FROM 'hits.csv' JOIN 'sizes.csv' USING (chrom)": [(1, "007")],
                "SELECT chrom FROM 'hits.csv' FULL JOIN 'sizes.csv' USING (chrom) WHERE code < '011' OR id = 2": [
                    ("4",),
                    ("X",),
                    ("6",),
                ],
                "SELECT chrom FROM 'sizes.csv' WHERE chrom <> 4": [("X",), ("5",), ("Y",), ("MT",)],
                "SELECT chrom FROM 'sizes.csv' WHERE chrom NOT IN (4, 'X', 5.0)": [("Y",), ("MT",)],
                "SELECT code FROM 'sizes.csv' WHERE code = 7 OR code > 13": [("007",), ("014",)],
                "SELECT greatest(code, 9), day(make_date(2020, 1, code)), "
                "second(make_timestamp(2020, 1, 1, code, 0, code)) FROM 'sizes.csv' WHERE code < 11": [
                    (9.0, 7, 7),
                    (10.0, 10, 10),
                ],
                "SELECT id FROM 'hits.csv' WHERE chrom IN (SELECT chrom FROM 'sizes.csv')": [(1,)],
                "SELECT id FROM 'hits.csv' WHERE chrom NOT IN "
                "(SELECT chrom FROM 'sizes.csv' WHERE chrom IS NOT NULL)": [(2,)],
                "SELECT s.chrom = h.chrom FROM 'sizes.csv' s, 'hits.csv' h WHERE code = 10 ORDER BY id": [
                    (False,),
                    (False,),
                    (None,),
                ],
                "SELECT code FROM 'sizes.csv' s JOIN 'hits.csv' h ON s.chrom IS NOT DISTINCT FROM h.chrom": [
                    ("007",),
                    ("013",),
                ],
            }
        )
        self.refuse("select", "sizes.csv", "--where", "chrom < 5", status=1, mentions=["not a number", "'X'"])
        self.refuse("sql", "SELECT max(if(chrom = 4, 9, code)) FROM 'sizes.csv'", status=2, mentions="widths")

    def test_amounts_are_text_without_an_order(self):
        (self.folder / "t.csv").write_text('share,price,note\n9%,"$1,200.50",5%\n100 %,30 €,some\n-,£7,9%\n')
        query = "SELECT max(CAST(trim(share, '$%') AS DOUBLE)), max(note) FROM 't.csv' WHERE share <> '-'"
        self.check({query: [(100.0, "some")]})
        for column in ("share", "price"):
            self.refuse("sql", f"SELECT max({column}) FROM 't.csv'", status=2, mentions=["amounts", "--type"])
