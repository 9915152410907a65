"""The queries in tests/sql/*.test. Each file is a test, so `-k joins` runs joins.test."""

import os

from harness import HOSTILE_SETTINGS, RANK_COUNTS, ROOT, set_options
from sql_harness import SqlTest, rounded, table_options
from sql_text import read_script

# Neighbours in HOSTILE_SETTINGS, such as the join methods, go to different runs.
MIXES = 3
RUNS = [(ranks, []) for ranks in RANK_COUNTS] + [(3, HOSTILE_SETTINGS[first::MIXES]) for first in range(MIXES)]
RUNS += [(3, ["join=hash", "skew=always"]), (4, ["join=shares"])]
if os.environ.get("RELMR_TEST_BRIEF"):
    RUNS = [(None, []), (2, HOSTILE_SETTINGS[0::2]), (3, HOSTILE_SETTINGS[1::2])]


class SqlText(SqlTest):
    def check_rows(self, cases, views, options, ranks):
        queries = [case.query for case in cases]
        for position, table in self.answers(queries, *options, prelude=views, suffix="h5", ranks=ranks):
            case = cases[position]
            with self.subTest(f"{case.place}: {case.query}"):
                self.assertEqual(table.names, case.names or table.names)
                self.assert_rows(rounded(table.rows), rounded(case.rows), case.ordered)

    def check_error(self, case, views, options):
        # A wrong query is refused before the ranks differ, but a wrong row is found by only one of them.
        for ranks in (None, 3) if case.status == 1 else (None,):
            with self.subTest(f"{case.place}: {case.query}", ranks=ranks):
                self.refuse(
                    "sql", *options, views + case.query, status=case.status, mentions=case.mentions, ranks=ranks
                )

    def check_file(self, path):
        script = read_script(path)
        self.assertTrue(script.cases)
        tables = table_options({name: self.table(f"{name}.h5", columns) for name, columns in script.tables.items()})
        for case in script.cases:
            if case.status:
                self.check_error(case, script.views, tables)
        cases = [case for case in script.cases if not case.status]
        for ranks, settings in RUNS if cases else []:
            with self.subTest(ranks=ranks, settings=settings):
                self.check_rows(cases, script.views, tables + set_options(settings), ranks)


for file in sorted((ROOT / "tests" / "sql").glob("*.test")):
    setattr(SqlText, f"test_{file.stem}", lambda self, path=file: self.check_file(path))
