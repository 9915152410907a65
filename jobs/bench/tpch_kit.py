"""What comes from the TPC-H kit: the tables' definitions, their rows, and the text of the queries."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError

QUERY_NUMBERS = range(1, 23)

# qgen puts the number of rows to show after the last statement, in the words of the database that it was built for.
ROW_COUNT = re.compile(
    r"(?:\blimit|\bfirst|\bwhere rownum <=|\bset rowcount|--#SET ROWS_FETCH) (-?\d+);?(?:\s+go)?\s*\Z", re.I
)


@dataclass(frozen=True)
class Query:
    statements: str
    rows: int  # to show, or -1 for all

    @property
    def text(self) -> str:
        """As a kit that was built for PostgreSQL prints it."""
        return f"{self.statements}limit {self.rows};\n"


@dataclass(frozen=True)
class Kit:
    folder: Path

    @staticmethod
    def find(given: Path) -> Kit:
        for folder in (given / "dbgen", given):
            if (folder / "dbgen").is_file() and (folder / "qgen").is_file():
                return Kit(folder.resolve())
        raise BenchError(
            f"neither {given} nor {given / 'dbgen'} holds the programs dbgen and qgen; build the kit first"
        )

    def run(self, program: str, *arguments: str, **variables: str) -> str:
        environment = (
            os.environ | {"DSS_CONFIG": str(self.folder), "DSS_QUERY": str(self.folder / "queries")} | variables
        )
        done = subprocess.run([self.folder / program, *arguments], env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(f"{done.stderr}exit status {done.returncode} from {program}")
        return done.stdout

    def definitions(self) -> str:
        return (self.folder / "dss.ddl").read_text().lower()

    def write_rows(self, scale: float, folder: Path) -> None:
        """Makes TABLE.tbl for each table."""
        self.run("dbgen", "-q", "-f", "-s", f"{scale:g}", DSS_PATH=str(folder))

    def query(self, number: int, scale: float, seed: int | None) -> Query:
        """Without a seed, it has the parameters of the kit's validation run."""
        text = self.run("qgen", "-s", f"{scale:g}", *(["-d"] if seed is None else ["-r", str(seed)]), str(number))
        count = ROW_COUNT.search(text)
        return Query(text[: count.start()], int(count[1])) if count else Query(text, -1)
