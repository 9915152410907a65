"""Files of SQLite's sqllogictest suite, which are not ours to ship.

RELMR_CORPUS names a folder with select4.test, and RELMR_SQLLOGICTEST any other file of the suite. SQLite runs the
file's statements, and its tables are converted to HDF5. relmr runs the queries between two statements as one job.
"""

import hashlib
import itertools
import os
import re
import sqlite3
import unittest
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from harness import column_of
from sql_harness import SqlTest, table_options

SELECT4 = Path(os.environ.get("RELMR_CORPUS", "no corpus"), "select4.test")
OTHER_FILE = os.environ.get("RELMR_SQLLOGICTEST")
ENGINE = "relmr"  # for the lines skipif and onlyif


@dataclass
class Record:
    header: list  # such as ["query", "IT", "rowsort"]
    sql: str
    expected: list


def read_records(path):
    for block in re.split(r"\n\s*\n", Path(path).read_text(encoding="utf-8")):
        lines = [line for line in block.splitlines() if line and not line.startswith("#")]
        wanted = True
        while lines and lines[0].startswith(("skipif", "onlyif")):
            keyword, engine = lines.pop(0).split()[:2]
            wanted &= (engine == ENGINE) == (keyword == "onlyif")
        header = lines[0].split() if lines and wanted else []
        if header == ["halt"]:
            return
        if header[:1] == ["query"] or header[:2] == ["statement", "ok"]:
            rule = lines.index("----") if "----" in lines else len(lines)
            yield Record(header, "\n".join(lines[1:rule]), lines[rule + 1 :])


def printed(value, kind):
    if value is None:
        return "NULL"
    if kind == "T":
        return re.sub(r"[^ -~]", "@", str(value)) or "(empty)"
    number = 0 if isinstance(value, str) else value
    return str(int(number)) if kind == "I" else f"{number:.3f}"


def result_lines(record, rows):
    """`rows` as the file would give them: a value a line, or a digest of those lines."""
    kinds, order = record.header[1], record.header[2:3]
    texts = [[printed(value, kind) for value, kind in zip(row, kinds)] for row in rows]
    values = [text for row in (sorted(texts) if order == ["rowsort"] else texts) for text in row]
    if order == ["valuesort"]:
        values.sort()
    if " values hashing to " not in "".join(record.expected[:1]):
        return values
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return [f"{len(values)} values hashing to {digest}"]


def stored_type(declared):
    return "i8" if "INT" in declared else str if re.search("CHAR|TEXT|CLOB", declared) else "f8"


class SqlLogicTest(SqlTest):
    def convert(self, database):
        """Writes the tables and views of `database` to one file, and returns the options that name them."""
        (self.folder / "tables.h5").unlink(missing_ok=True)
        tables = {}
        for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall():
            rows = database.execute(f'SELECT * FROM "{name}"').fetchall()
            columns = {
                column: column_of([row[position] for row in rows], stored_type(declared.upper()))
                for position, column, declared, *_ in database.execute(f'PRAGMA table_info("{name}")')
            }
            tables[name] = self.table("tables.h5", columns, path=f"/{name}")
        return table_options(tables)

    def count_right(self, records, options):
        right = 0
        for position, table in self.answers([record.sql for record in records], *options, ranks=2, timeout=900):
            record = records[position]
            with self.subTest(record.sql):
                self.assertEqual(len(table.names), len(record.header[1]))
                self.assertEqual(result_lines(record, table.rows), record.expected)
                right += 1
        return right

    def score(self, path):
        """How many queries were right, and how many there are."""
        right = total = 0
        with closing(sqlite3.connect(":memory:")) as database:
            for kind, group in itertools.groupby(read_records(path), lambda record: record.header[0]):
                records = list(group)
                if kind == "statement":
                    for record in records:
                        database.execute(record.sql)
                else:
                    right += self.count_right(records, self.convert(database))
                    total += len(records)
        return right, total

    @unittest.skipUnless(SELECT4.exists(), "RELMR_CORPUS holds no select4.test")
    def test_select4(self):
        self.assertEqual(self.score(SELECT4), (2832, 2832))

    @unittest.skipUnless(OTHER_FILE, "RELMR_SQLLOGICTEST is not set")
    def test_another_file(self):
        right, total = self.score(OTHER_FILE)
        self.assertGreater(total, 0)
        self.assertEqual(right, total)
