"""Runs random cases in DuckDB once, and in relmr under many conditions, each time on rows in another order."""

import itertools
import os
import shutil
import unittest

import numpy as np
from harness import set_options
from sql_harness import SqlTest, table_options

from .coverage import EVERYTHING, forms_of
from .queries import Generator
from .reference import PLAINLY, Reference, difference
from .tables import ROUGH, random_table, write_for_relmr

SEED = os.environ.get("RELMR_TEST_SEED", "1")
SMALL = {"t0": 0, "t1": 1, "t3": 3, "t8": 8, "t20": 20, "t50": 50, "t200": 200}
BATCHES = {"big": 7000, "t0": 0, "t20": 20}
SPILLING = {"big": 160_000, "t0": 0, "t20": 20}
MOST_ROUNDS = 30
TIGHT = ["--memory", "16M"]


def hostile(*settings):
    return [*TIGHT, *set_options(settings)]


@unittest.skipUnless(shutil.which("duckdb"), "DuckDB's program is not on the PATH")
class Trial(SqlTest):
    def prepare(self, seed, sizes):
        self.seed, self.sizes, self.numbers = seed, sizes, itertools.count()
        self.rng = np.random.default_rng(list(seed.encode()))
        self.tables = {name: random_table(self.rng, rows) for name, rows in sizes.items()}
        self.reference = Reference(self.folder, self.tables)

    def cases(self, count, determined, **options):
        return [
            Generator(f"{self.seed} {number}", determined, self.sizes, "big" in self.sizes).case(number, **options)
            for number in itertools.islice(self.numbers, count)
        ]

    def answered(self, cases):
        """Cases with DuckDB's rows. Most without rows are left out, since they show little."""
        answers = self.reference.answers(cases)
        self.assertLessEqual(len(self.reference.errors), 2 + len(cases) // 10, self.reference.errors)
        pairs = enumerate(zip(cases, answers))
        return [(case, rows) for number, (case, rows) in pairs if rows or (rows is not None and number % 3 == 0)]

    def small_tables(self, seed, count, runs):
        """Compares `count` cases, half as many open ones, and further ones until every form has been seen."""
        self.prepare(seed, SMALL)
        answered = self.answered(self.cases(count, determined=True))
        for _ in range(MOST_ROUNDS):
            missing = EVERYTHING.difference(*(forms_of(case) for case, rows in answered if rows))
            if not missing:
                break
            answered += self.answered([case for case in self.cases(100, determined=True) if forms_of(case) & missing])
        self.assertFalse(missing, "no query with rows has these")
        self.compare(answered, self.cases(count // 2, determined=False), runs)

    def large_table(self, seed, sizes, count, runs):
        self.prepare(seed, sizes)
        open_cases = self.cases(count, determined=False) + self.cases(1 + count // 4, determined=False, sorts_all=True)
        self.compare(self.answered(self.cases(count, determined=True)), open_cases, runs)

    def order_of(self, table, run_number):
        """Shuffled; but every third run has the rows sorted by one column, which lets some sorts be skipped."""
        order = self.rng.permutation(len(table["id"]))
        if run_number % 3 == 0:
            key = table[self.rng.choice(["id", "k", "a", "x"])][order]
            return order[np.lexsort((key.filled(0), np.ma.getmaskarray(key)))]
        return order

    def run_cases(self, cases, ranks, options, run_number):
        """The position, the rows and the bytes of each answer."""
        for name, table in self.tables.items():
            write_for_relmr(self.folder / f"{name}.h5", table, self.order_of(table, run_number))
        options = [*table_options({name: f"{name}.h5:/t" for name in self.tables}), "--no-escape-formulas", *options]
        queries, views = [case.query[0] for case in cases], "".join(case.views[0] for case in cases)
        for position, table in self.answers(queries, *options, prelude=views, ranks=ranks):
            yield position, table.rows, (self.folder / "answers" / f"{position}.csv").read_bytes()

    def compare(self, answered, open_cases, runs):
        """One rank must agree with DuckDB. A run is (ranks, options, n), and must give its bytes for every nth case."""
        cases, first = [case for case, _ in answered] + open_cases, {}
        for position, rows, text in self.run_cases(cases, 1, [], 0):
            case = cases[position]
            first[position] = text
            if case.determined and (wrong := difference(rows, answered[position][1], ROUGH not in case.kinds)):
                [again] = self.reference.answers([case], PLAINLY)
                with self.subTest(case.views[0] + case.query[0], seed=self.seed):
                    self.assertTrue(again is not None and not difference(rows, again, ROUGH not in case.kinds), wrong)
        for number, (ranks, options, step) in enumerate(runs, 1):
            chosen = list(first)[number % step :: step]
            for position, _, text in self.run_cases([cases[each] for each in chosen], ranks, options, number):
                case = cases[chosen[position]]
                lines = itertools.zip_longest(first[chosen[position]].splitlines(), text.splitlines())
                with self.subTest(case.views[0] + case.query[0], seed=self.seed, ranks=ranks, options=options):
                    self.assertIsNone(next((pair for pair in lines if pair[0] != pair[1]), None))
