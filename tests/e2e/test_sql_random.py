"""Seeded random queries, compared with SQLite. RELMR_TEST_SEED gives other queries."""

import itertools
import os
import sqlite3
import unittest
from contextlib import closing

from harness import HOSTILE_SETTINGS, RANK_COUNTS, decode, set_options
from random_sql import Generator, World
from sql_harness import SqlTest, rounded, table_options

SEED = os.environ.get("RELMR_TEST_SEED", "1")
SMALL = World(sizes=(0, 1, 4, 5, 6, 7, 8, 9))
LARGE = World(sizes=(40, 900, 2500, 5000), large=True)
MOST_STEPS = 5_000_000  # of SQLite's machine. A query that needs more is left out, which keeps the test quick


def sqlite_database(tables):
    database = sqlite3.connect(":memory:")
    for name, columns in tables.items():
        values = [[decode(v) if isinstance(v, bytes) else v for v in column.tolist()] for column in columns.values()]
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", zip(*values))
    return database


def sqlite_rows(database, sql):
    """None if the query is too much work."""
    thousands = itertools.count()
    database.set_progress_handler(lambda: next(thousands) * 1000 > MOST_STEPS, 1000)
    try:
        return database.execute(sql).fetchall()
    except sqlite3.OperationalError as error:
        if str(error) != "interrupted":
            raise AssertionError(sql) from error
        return None


def random_cases(seed, world, tables, count):
    """Each case is a query and its rows. Most queries without rows are left out, since they show little."""
    cases = []
    with closing(sqlite_database(tables)) as database:
        for number in itertools.takewhile(lambda _: len(cases) < count, itertools.count()):
            ours, theirs = (Generator(f"{seed} {number}", world, sqlite).statement() for sqlite in (False, True))
            rows = sqlite_rows(database, theirs.sql)
            if rows or (rows is not None and number % 6 == 0):
                cases.append((ours, rows))
    return cases


@unittest.skipIf(sqlite3.sqlite_version_info < (3, 39), "this SQLite has no RIGHT or FULL join")
class RandomSql(SqlTest):
    def compare(self, world, count, ranks, settings):
        seed = f"{SEED} {ranks} {settings}"
        tables = world.tables(seed)
        for file in self.folder.glob("*.h5"):
            file.unlink()
        options = table_options({name: self.table(f"{name}.h5", columns) for name, columns in tables.items()})
        cases = random_cases(seed, world, tables, count)
        with self.subTest(ranks=ranks, settings=settings):
            queries = [query.sql for query, _ in cases]
            for position, table in self.answers(queries, *options, *set_options(settings), ranks=ranks):
                query, rows = cases[position]
                with self.subTest(query.sql):
                    self.assert_rows(rounded(table.rows), rounded(rows), query.ordered)

    def test_small_tables(self):
        for ranks, rewrites in itertools.product(RANK_COUNTS, ("on", "off")):
            self.compare(SMALL, 300, ranks, [f"rewrites={rewrites}"])

    def test_small_tables_under_hostile_settings(self):
        for ranks, setting in zip(itertools.cycle((2, 3)), HOSTILE_SETTINGS):
            self.compare(SMALL, 200, ranks, [setting])

    def test_shuffles_that_are_skipped(self):
        """Small tables are mostly broadcast. Only hashed joins leave rows placed by their key for the next stage."""
        for ranks in RANK_COUNTS[1:]:
            self.compare(SMALL, 300, ranks, ["join=hash"])

    def test_large_tables(self):
        for ranks in RANK_COUNTS:
            self.compare(LARGE, 50, ranks, [])
        self.compare(LARGE, 50, 3, ["join=hash", "round_bytes=4K", "bucket_bytes=256", "rewrites=off"])
        self.compare(LARGE, 50, 2, ["join=broadcast", "combine=off"])
