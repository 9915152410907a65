"""The functions of times give what DuckDB's do, on seeded random values. It needs the program `duckdb`."""

import csv
import datetime
import math
import random
import shutil
import subprocess
import unittest

from sql_harness import SqlTest

ROWS = 3000
EPOCH = datetime.datetime(1970, 1, 1)
SECOND = 10**6
DAY = 86400 * SECOND

# a and b are in microseconds and span the years 1 to 9999. The others are dates, and coarser or finer timestamps.
VIEW = """CREATE VIEW t AS SELECT id, n::INTEGER n, x, make_timestamp(a) a, make_timestamp(b) b,
    CAST(make_timestamp(a) AS DATE) d, CAST(make_timestamp(b) AS DATE) e, CAST(make_timestamp(b) AS TIMESTAMP_S) s,
    CAST(make_timestamp(b) AS TIMESTAMP_MS) ms, make_timestamp_ns(near * 1000) ns, make_timestamp(near) AS near
    FROM 'values.csv';
"""
SPANS = ["microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"]
SPANS += ["decade", "century", "millennium"]
PARTS = [*SPANS, "isoyear", "yearweek", "dayofweek", "isodow", "dayofyear", "epoch"]
WIDTHS = ["7 microseconds", "250 ms", "90 seconds", "5 hours", "1 day", "2 weeks", "1 month", "5 months", "3 years"]
FORMATS = ["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %I:%M:%S.%g %p", "%a %-d %b %Y %T", "%A, %B %d, %Y", "%Y %j", "%c", "%x"]

EXPRESSIONS = [
    *("a", "d", "s", "ms", "ns"),
    *(f"{part}({time})" for part in PARTS for time in ("a", "d", "s", "ms", "ns")),
    *(f"EXTRACT({part} FROM b)" for part in [*PARTS, "dow", "doy"]),
    *(f"date_part('{span}s', a - b)" for span in SPANS[:6]),
    *(f"date_part('{part}', to_months(n))" for part in ("month", "quarter", "year", "decade")),
    *(f"date_trunc('{span}', {time})" for span in SPANS[:-3] for time in ("a", "d", "ms", "ns")),
    *(f"date_trunc('{span}', near)" for span in SPANS[-3:]),
    *(f"date_diff('{span}', {pair})" for span in SPANS for pair in ("a, b", "d, e", "d, ms", "near, b")),
    *(f"time_bucket(INTERVAL '{width}', {time})" for width in WIDTHS for time in ("a", "d", "near")),
    *(f"time_bucket(INTERVAL '{width}', near, {third})" for width in WIDTHS for third in ("b", "INTERVAL 100 MINUTE")),
    *(f"strftime({time}, '{format}')" for format in [*FORMATS, "%G %V %u %w %U %W %y %-H %z"] for time in "ad"),
    *(f"strptime(strftime(a, '{format}'), '{format}')" for format in FORMATS),
    *(f"{left} {op} {right}" for op in ("=", "<", ">=") for left, right in (("a", "d"), ("s", "b"), ("ns", "near"))),
    *(f"near {op} to_{span}s(n)" for op in "+-" for span in SPANS[:-3]),
    *(f"d {op} INTERVAL {amount}" for op in "+-" for amount in ("'90' DAY", "1 YEAR", "(n) MONTH", "'1 year 2 days'")),
    *"""a - b; d - e; d - b; s - ms; d + n; n + d; d - n; -(a - b); epoch(a - b); last_day(a); dayname(a); monthname(d)
    epoch_ms(a); epoch_us(a); epoch_us(d); epoch_ns(ns); epoch_ns(near); epoch_ms(n); make_date(n); to_seconds(x)
    CAST(to_timestamp(x * 1e5) AS TIMESTAMP); CAST(to_timestamp(epoch(near)) AS TIMESTAMP); to_seconds(n) * 3
    to_seconds(n) / 7; make_date(year(a), month(a), day(a)); CAST(CAST(a AS VARCHAR) AS TIMESTAMP)
    make_timestamp(year(a), month(a), day(a), hour(b), minute(b), microsecond(b) / 1e6)
    CAST(CAST(d AS VARCHAR) AS DATE)
    CAST(CAST(a - b AS VARCHAR) AS INTERVAL); least(a, e); greatest(s, ms); coalesce(nullif(d, e), b); CAST(ns AS DATE)
    a BETWEEN '1969-12-31 12:00' AND '2000-02-29'; d IN ('2000-02-29', '1900-03-01', '1969-12-31')""".replace(
        "\n    ", "; "
    ).split("; "),
]

QUERIES = [
    "SELECT year(a) y, count(*), min(a), max(d), min(a - b) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT date_trunc('month', near) m, count(DISTINCT d), avg(s) FROM t GROUP BY 1 HAVING count(s) < 3 ORDER BY 1",
    "SELECT t.id, u.id FROM t JOIN t u ON t.d = u.b ORDER BY 1, 2",
    "SELECT t.id, u.id FROM t JOIN t u ON t.s = u.a OR t.ns = u.near ORDER BY 1, 2",
    "SELECT id FROM t WHERE a IN (SELECT s FROM t) ORDER BY a DESC, id",
    "SELECT d FROM t UNION SELECT s FROM t ORDER BY 1",
    "SELECT a FROM t INTERSECT SELECT ms FROM t ORDER BY 1",
]


def microseconds(*parts):
    return (datetime.datetime(*parts) - EPOCH) // datetime.timedelta(microseconds=1)


def random_instant(rng, first_year, last_year):
    """Half lie within days of 1970's start, a new year, or the end of a February."""
    if rng.random() < 0.5:
        return rng.randrange(microseconds(first_year, 1, 1), microseconds(last_year, 1, 1))
    year = rng.choice([1970, 1900, 2000, 2100, 1968, 2024, rng.randrange(first_year + 1, last_year)])
    step = rng.choice([1, 1000, SECOND, 3600 * SECOND, DAY])
    return microseconds(year, rng.choice([1, 3]), 1) + rng.randrange(-2, 3) * DAY + rng.randrange(-3, 4) * step


def agree(expression, ours, theirs):
    """DuckDB rounds twice where it turns over 2^53 microseconds into seconds."""
    is_seconds = expression.startswith(("epoch(", "EXTRACT(epoch")) and ours and theirs
    return abs(float(ours) - float(theirs)) <= math.ulp(float(ours)) if is_seconds else ours == theirs


@unittest.skipUnless(shutil.which("duckdb"), "DuckDB's program is not on the PATH")
class AgainstDuckDB(SqlTest):
    def rows_of(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.reader(file))[1:]

    def test_functions_and_queries(self):
        rng = random.Random(14)
        with open(self.folder / "values.csv", "w") as file:
            print("id,a,b,near,n,x", file=file)
            for row in range(ROWS):
                values = [random_instant(rng, *years) for years in ((101, 9800), (101, 9800), (1700, 2200))]
                values += [rng.randrange(-900, 900), rng.uniform(-1e4, 1e4)]
                print(row, *("" if rng.random() < 0.02 else value for value in values), sep=",", file=file)
        items = ", ".join(f"{expression} AS c{position}" for position, expression in enumerate(EXPRESSIONS))
        queries = [f"SELECT {items} FROM t ORDER BY id", *QUERIES]

        def job(prefix):
            return VIEW + "".join(f"COPY ({query}) TO '{prefix}{i}.csv';\n" for i, query in enumerate(queries))

        script = "SET TimeZone = 'UTC';" + job("duck")
        subprocess.run(["duckdb", "-bail"], input=script, text=True, cwd=self.folder, check=True)
        for ranks in (1, 3):
            self.succeed("sql", job(f"on{ranks}_"), "--no-escape-formulas", ranks=ranks)
            columns = zip(EXPRESSIONS, zip(*self.rows_of(f"on{ranks}_0.csv")), zip(*self.rows_of("duck0.csv")))
            for expression, ours, theirs in columns:
                with self.subTest(expression, ranks=ranks):
                    self.assertEqual(len(ours), ROWS)
                    self.assertEqual([pair for pair in zip(ours, theirs) if not agree(expression, *pair)][:3], [])
            for i, query in enumerate(QUERIES, 1):
                with self.subTest(query, ranks=ranks):
                    expected = self.rows_of(f"duck{i}.csv")
                    self.assertTrue(expected)
                    self.assert_rows(self.rows_of(f"on{ranks}_{i}.csv"), expected, ordered=True)
