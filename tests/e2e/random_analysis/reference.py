"""DuckDB's answers, and how far relmr's may differ from them."""

import math
import subprocess

from sql_harness import read_typed_csv

from .tables import ARRAY, TEXT, write_for_duckdb
from .values import MACROS

# DuckDB has faults of its own, most of them in its optimizer and its fast ways through frames.
PLAINLY = "PRAGMA disable_optimizer; SET debug_window_mode = 'separate';"
TOLERANCE = 1e-6  # a quantile of float32 is a float32


class Reference:
    def __init__(self, folder, tables):
        self.folder = folder
        self.database = folder / "reference.duckdb"
        self.database.unlink(missing_ok=True)
        reads = {name: write_for_duckdb(folder / f"{name}.csv", table) for name, table in tables.items()}
        script = MACROS + "".join(f"CREATE TABLE {name} AS {query};" for name, query in reads.items())
        subprocess.run(["duckdb", "-bail", self.database], input=script, text=True, check=True)

    def answers(self, cases, settings=""):
        """The rows of each case, with an array as three columns; or None where DuckDB fails."""
        files = [self.folder / f"reference{position}.csv" for position in range(len(cases))]
        for file in files:
            file.unlink(missing_ok=True)
        statements = [self.statement(case, file) for case, file in zip(cases, files)]
        first, self.errors = 0, []
        while first < len(cases):
            script = f"SET threads = 1; {settings}\n{''.join(statements[first:])}"
            command = ["duckdb", "-bail", "-readonly", "-csv", "-noheader", self.database]
            run = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
            first += run.stdout.count("done") + 1
            if run.returncode:
                files[first - 1].unlink(missing_ok=True)
                self.errors.append(run.stderr)
        return [read_typed_csv(file).rows if file.exists() else None for file in files]

    @staticmethod
    def statement(case, file):
        items, quoted = [], []
        for position, kind in enumerate(case.kinds):
            items += [f"c{position}[{item}]" for item in (1, 2, 3)] if kind == ARRAY else [f"c{position}"]
            quoted += [f"c{position}"] * (kind == TEXT)
        names = ", ".join(f"c{position}" for position in range(len(case.kinds)))
        options = f" (FORCE_QUOTE ({', '.join(quoted)}))" * bool(quoted)
        views = case.views[1].replace("CREATE VIEW", "CREATE TEMP VIEW")
        query = f"SELECT {', '.join(items)} FROM ({case.query[1]}) q({names})"
        return f"{views}COPY ({query}) TO '{file}'{options}; SELECT 'done';\n"


def close(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, (int, float)):
        return math.isclose(ours, theirs, rel_tol=TOLERANCE, abs_tol=TOLERANCE) or (
            math.isnan(ours) and math.isnan(theirs)
        )
    return ours == theirs


def difference(ours, theirs, ordered):
    """In words, or None. Further columns of ours do not count."""
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, and DuckDB has {len(theirs)}"
    unequal = [(row, wanted) for row, wanted in zip(ours, theirs) if not all(map(close, row, wanted))]
    left = [wanted for _, wanted in unequal]
    for row, wanted in unequal:
        partner = None if ordered else next((other for other in left if all(map(close, row, other))), None)
        if partner is None:
            column = list(map(close, row, wanted)).index(False)
            return f"{len(unequal)} of {len(ours)} rows differ. Column {column} of {row} is {wanted[column]} in DuckDB"
        left.remove(partner)
    return None
