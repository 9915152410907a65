"""Seeded random queries, compared with SQLite. RELMR_TEST_SEED gives other queries."""

import itertools
import os
import sqlite3
import unittest
from contextlib import closing

import numpy as np
from harness import HOSTILE_SETTINGS, RANK_COUNTS, decode, set_options
from random_sql import Generator, World
from sql_harness import SqlTest, rounded, table_options

SEED = os.environ.get("RELMR_TEST_SEED", "1")
SMALL = World(sizes=(0, 1, 4, 5, 6, 7, 8, 9))
LARGE = World(sizes=(40, 900, 2500, 5000), large=True)
FORCED = [*(f"{name}=always" for name in ("spill", "skew", "sieve", "order", "eager", "early")), "work_bytes=1K"]
MOST_STEPS = 5_000_000  # of SQLite's machine. A query that needs more is left out, which keeps the test quick


def sqlite_database(tables):
    database = sqlite3.connect(":memory:")
    for name, columns in tables.items():
        values = [[decode(v) if isinstance(v, bytes) else v for v in column.tolist()] for column in columns.values()]
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", zip(*values))
    return database


def sqlite_rows(database, sql):
    """None if the query is too much work, or one of the few valid ones with a RIGHT JOIN that SQLite refuses."""
    thousands = itertools.count()
    database.set_progress_handler(lambda: next(thousands) * 1000 > MOST_STEPS, 1000)
    try:
        return database.execute(sql).fetchall()
    except sqlite3.OperationalError as error:
        if str(error) not in ("interrupted", "ON clause references tables to its right"):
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


def join_cases(tables, left, right):
    """Every kind of join, with and without a further condition, and its totals. SQLite would take too long."""
    (left_keys, left_values), (right_keys, right_values) = tables[left].values(), tables[right].values()
    equal = (left_keys[:, None] == right_keys).filled(False)
    # Few pairs meet this, so many rows have a partner in one block only, or in none.
    rare = equal & (left_values[:, None] == right_values + 1)
    for further, pairs in (("", equal), (" AND l.v - r.v = 1", rare)):
        source = f"FROM {left} l {{}} JOIN {right} r ON l.k = r.k{further}"
        left_partners, right_partners = pairs.sum(1), pairs.sum(0)
        for kind, kept in (("SEMI", left_partners > 0), ("ANTI", left_partners == 0)):
            yield f"SELECT count(*), sum(l.v) {source.format(kind)}", (kept.sum(), left_values[kept].sum())
        for kind in ("INNER", "LEFT", "RIGHT", "FULL"):
            left_copies = np.maximum(left_partners, kind in ("LEFT", "FULL"))
            right_copies = np.maximum(right_partners, kind in ("RIGHT", "FULL"))
            rows = left_copies.sum() + right_copies.sum() - pairs.sum()
            totals = (rows, left_copies @ left_values, right_copies @ right_values)
            yield f"SELECT count(*), sum(l.v), sum(r.v) {source.format(kind)}", totals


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
        for ranks, rewrites in zip(RANK_COUNTS * 2, ("on", "on", "on", "on", "off", "off", "off")):
            self.compare(SMALL, 100 if ranks > 3 else 200, ranks, [f"rewrites={rewrites}"])

    def test_small_tables_under_hostile_settings(self):
        for ranks, setting in zip(itertools.cycle((2, 3)), HOSTILE_SETTINGS):
            self.compare(SMALL, 80, ranks, ["join=hash", setting] if setting in FORCED else [setting])

    def test_shuffles_that_are_skipped(self):
        """Small tables are mostly broadcast. Only hashed joins leave rows placed by their key for the next stage."""
        for ranks in RANK_COUNTS[1:]:
            self.compare(SMALL, 100 if ranks > 3 else 200, ranks, ["join=hash"])

    def test_large_tables(self):
        for ranks in RANK_COUNTS:
            self.compare(LARGE, 25, ranks, [])
        self.compare(LARGE, 25, 3, ["join=hash", "round_bytes=4K", "bucket_bytes=256", "rewrites=off"])
        self.compare(LARGE, 25, 2, ["join=broadcast", "combine=off"])
        self.compare(LARGE, 25, 3, ["join=hash", *FORCED])
        self.compare(LARGE, 25, 4, ["join=shares", "spill=always"])

    def test_joins_in_several_blocks(self):
        """Key 0 has more than a batch of rows on both sides, and with work_bytes=1K each batch is a block."""
        rng = np.random.default_rng(list(SEED.encode()))
        tables = {}
        for name, rows in (("a", 2900), ("b", 3300)):
            keys = np.where(rng.random(rows) < 0.45, 0, rng.integers(1, 2000, rows))
            tables[name] = {"k": np.ma.masked_array(keys, rng.random(rows) < 0.1), "v": rng.integers(1, 9000, rows)}
        options = table_options({name: self.table(f"{name}.h5", columns) for name, columns in tables.items()})
        cases = [case for left, right in ("ab", "ba") for case in join_cases(tables, left, right)]
        mixes = [(None, ["work_bytes=1K"]), (2, ["join=broadcast", "work_bytes=1K", "spill=always"])]
        mixes += [(3, ["join=hash", "skew=off", "work_bytes=1K"]), (2, ["join=hash", *FORCED])]
        for ranks, settings in mixes:
            queries = [query for query, _ in cases]
            for position, table in self.answers(queries, *options, *set_options(settings), ranks=ranks):
                with self.subTest(queries[position], seed=SEED, ranks=ranks, settings=settings):
                    self.assert_rows(table, [cases[position][1]])
